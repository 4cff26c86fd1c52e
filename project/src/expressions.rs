//! Finds the expressions on a line of source that the bytecode's jumps and returns were compiled from.

use evertest_core::java::{Condition, Role, Term};
use evertest_proto::MethodId;
use tree_sitter::Node;

use crate::{
    SourceFile,
    syntax::{arguments, children, descendants},
};

const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];
/// Java's parser misreads a line of Kotlin that holds one of these.
const ONLY_IN_KOTLIN: [&str; 8] = ["?", "!!", "->", "===", "..", " in ", " is ", " as "];
/// A local variable with a name no longer than this is described by its initialiser.
const SHORT_NAME: usize = 3;
/// A method whose name starts with one of these looks something up, and so does a getter with an argument.
const LOOKUPS: [&str; 8] = ["fetch", "find", "load", "lookup", "query", "retrieve", "search", "select"];
const LOOPS: [&str; 4] = ["do_statement", "enhanced_for_statement", "for_statement", "while_statement"];
const DEEPEST: usize = 6;

impl SourceFile {
    /// Returns the conditions of a method on one line, in the order of their jumps.
    pub fn conditions(&self, method: &MethodId, line: u32) -> Vec<Condition> {
        let condition = |leaf: Node| {
            let (mut whole, mut enters_when) = (leaf, true);
            // For each `&&` or `||` that has the leaf on its left: the value of the leaf with which it goes on to its right.
            let mut goes_on_when = Vec::new();
            while let Some(parent) = whole.parent().filter(|parent| self.is_connective(*parent)) {
                if parent.child_by_field_name("left") == Some(whole) {
                    goes_on_when.push((self.operator(parent) == "&&") == enters_when);
                }
                (whole, enters_when) = (parent, enters_when ^ (parent.kind() == "unary_expression"));
            }
            let role = match whole.parent().map(|it| it.kind()) {
                Some("enhanced_for_statement") => Role::ForEach,
                Some("for_statement" | "while_statement" | "do_statement") => Role::Loop,
                _ => Role::Choice,
            };
            let (is_decisive, has_alternative) =
                (!goes_on_when.contains(&enters_when), whole.parent().is_some_and(has_alternative));
            Condition { term: self.term(leaf, 0), enters_when, is_decisive, has_alternative, role }
        };
        self.jumps(method, line).into_iter().map(condition).collect()
    }

    /// Returns what the `return` statement on a line returns, if there is exactly one.
    pub fn returned(&self, method: &MethodId, line: u32) -> Option<Term> {
        let [statement] = self.returns(method, line)[..] else { return None };
        Some(self.term(children(statement).next()?, 0))
    }

    /// Returns the local variables in which a method keeps what its calls of `callee` return.
    pub fn variables_for(&self, method: &MethodId, callee: &str) -> Vec<String> {
        let is_kept = |declarator: &Node| {
            let values = std::iter::successors(Some(*declarator), |it| it.child_by_field_name("value"));
            values.last().is_some_and(|it| it.kind() == "method_invocation" && self.syntax.name_of(it) == callee)
        };
        let nodes = self.declaration(method).into_iter().flat_map(descendants);
        let declarators = nodes.filter(|node| node.kind() == "variable_declarator");
        declarators.filter(is_kept).map(|it| self.syntax.name_of(it).into()).collect()
    }

    pub(crate) fn returns(&self, method: &MethodId, line: u32) -> Vec<Node<'_>> {
        Vec::from_iter(self.around_line(method, line).filter(|node| node.kind() == "return_statement"))
    }

    /// Returns the expressions on a line that each compile to one conditional jump.
    pub(crate) fn jumps(&self, method: &MethodId, line: u32) -> Vec<Node<'_>> {
        let is_tested = |node: Node| {
            let mut around = std::iter::successors(Some(node), Node::parent).skip(1);
            let outer = around.find(|it| !["parenthesized_expression", "unary_expression"].contains(&it.kind()));
            let holds = |field| outer.and_then(|it| it.child_by_field_name(field)).is_some_and(|it| contains(it, node));
            match outer.map_or("", |it| it.kind()) {
                "enhanced_for_statement" => holds("value"),
                "switch_expression" => false,
                _ => holds("condition") || outer.is_some_and(|it| self.is_connective(it)),
            }
        };
        let is_jump = |node: &Node| {
            let is_negated = node.parent().is_some_and(|it| it.kind() == "unary_expression" && self.is_connective(it));
            let compares = node.kind() == "binary_expression" && COMPARISONS.contains(&self.operator(*node));
            !self.is_connective(*node)
                && !node.is_extra()
                && node.kind() != "true"
                && (compares || is_negated || is_tested(*node))
        };
        let mut jumps = Vec::from_iter(self.on_line(method, line).filter(is_jump));
        jumps.sort_by_key(Node::end_byte);
        jumps
    }

    /// Returns the nodes of a method whose operation is on this line, in the order of the text.
    pub(crate) fn on_line(&self, method: &MethodId, line: u32) -> impl Iterator<Item = Node<'_>> {
        let operation = |node: Node| {
            ["arguments", "operator"]
                .iter()
                .find_map(|it| node.child_by_field_name(it))
                .unwrap_or(node)
                .start_position()
        };
        self.around_line(method, line).filter(move |node| operation(*node).row + 1 == line as usize)
    }

    pub(crate) fn operator(&self, node: Node) -> &str {
        self.syntax.field(node, "operator")
    }

    /// A lambda is a method of its own, so its nodes are told from those of the method around it.
    fn around_line(&self, method: &MethodId, line: u32) -> impl Iterator<Item = Node<'_>> {
        let (row, is_lambda) = (line.saturating_sub(1) as usize, method.name.starts_with("lambda$"));
        let is_misread = self.is_kotlin() && ONLY_IN_KOTLIN.iter().any(|part| self.line(line).contains(part));
        let mut pending = Vec::from_iter((!is_misread).then(|| (self.syntax.root(), false)));
        let nodes = std::iter::from_fn(move || {
            let (node, in_lambda) = pending.pop()?;
            let inner = node.kind() == "lambda_expression" || (in_lambda && node.kind() != "class_body");
            let spanning = children(node).filter(|it| (it.start_position().row..=it.end_position().row).contains(&row));
            pending.extend(Vec::from_iter(spanning).into_iter().rev().map(|child| (child, inner)));
            Some((node, in_lambda))
        });
        nodes.filter(move |(_, in_lambda)| *in_lambda == is_lambda).map(|(node, _)| node)
    }

    fn is_connective(&self, node: Node) -> bool {
        node.kind() == "parenthesized_expression" || ["&&", "||", "!"].contains(&self.operator(node))
    }

    fn term(&self, node: Node, depth: usize) -> Term {
        let (syntax, text) = (&self.syntax, self.syntax.text_of(node));
        let part = |field| node.child_by_field_name(field).map(|it| Box::new(self.term(it, depth + 1)));
        let inner = |field| part(field).unwrap_or(Box::new(Term::Other));
        let class = |field| {
            syntax
                .field(node, field)
                .split('<')
                .next()
                .unwrap_or_default()
                .rsplit('.')
                .next()
                .unwrap_or_default()
                .to_owned()
        };
        match node.kind() {
            _ if depth > DEEPEST => Term::Other,
            "parenthesized_expression" => children(node).next().map_or(Term::Other, |it| self.term(it, depth + 1)),
            "cast_expression" => *inner("value"),
            "assignment_expression" => *inner(if self.operator(node) == "=" { "right" } else { "left" }),
            "identifier" if let Some(value) = self.initialiser(node) => self.local(text, value, depth),
            "identifier" | "this" => Term::Name(text.into()),
            "field_access" if syntax.field(node, "object") == "this" => Term::Name(syntax.field(node, "field").into()),
            "field_access" => Term::Field(inner("object"), syntax.field(node, "field").into()),
            "array_access" => Term::Field(inner("array"), "element".into()),
            "method_invocation" => Term::Call {
                target: part("object").filter(|_| !["this", "super"].contains(&syntax.field(node, "object"))),
                name: syntax.name_of(node).into(),
                arguments: arguments(node).into_iter().map(|it| self.term(it, depth + 1)).collect(),
            },
            "binary_expression" => Term::Binary(inner("left"), self.operator(node).into(), inner("right")),
            "ternary_expression" => Term::Either(inner("consequence"), inner("alternative")),
            "instanceof_expression" => Term::InstanceOf(inner("left"), class("right")),
            "object_creation_expression" => Term::New(class("type")),
            "null_literal" => Term::Null,
            "decimal_integer_literal" => Term::Number(text.replace(['_', 'L', 'l'], "")),
            "unary_expression" if text == "-1" => Term::Number(text.into()),
            "decimal_floating_point_literal" => {
                Term::Number(text.trim_end_matches(['d', 'f', 'D', 'F']).trim_end_matches(".0").into())
            }
            "character_literal" => character(text).map_or(Term::Other, Term::Character),
            "string_literal" => Term::Text(text.trim_matches('"').into()),
            _ => Term::Other,
        }
    }

    /// Describes a local variable by its value, unless its name says as much. A reader of the test does not know the name.
    fn local(&self, name: &str, value: Node, depth: usize) -> Term {
        let term = self.term(value, depth + 1);
        let renames_a_property = match &term {
            Term::Call { target: Some(target), name: getter, arguments } if arguments.is_empty() => {
                let property = getter.strip_prefix("get").filter(|property| !property.is_empty());
                matches!(**target, Term::Name(_)) && property.is_some_and(|it| !it.eq_ignore_ascii_case(name))
            }
            _ => false,
        };
        match term {
            _ if is_lookup(&term, name) => Term::Found(name.into()),
            _ if name.len() <= SHORT_NAME || renames_a_property => term,
            _ => Term::Name(name.into()),
        }
    }

    /// Returns the value of a local variable, if that is a call, a field or an element, and is not replaced before this use.
    fn initialiser<'a>(&'a self, identifier: Node<'a>) -> Option<Node<'a>> {
        let name = self.syntax.text_of(identifier);
        let method = std::iter::successors(Some(identifier), Node::parent)
            .find(|it| it.kind().ends_with("_declaration") && it.child_by_field_name("body").is_some())?;
        let is_in_loop = std::iter::successors(Some(identifier), Node::parent).any(|it| LOOPS.contains(&it.kind()));
        let mut writes = descendants(method).filter(|node| match node.kind() {
            _ if node.start_byte() > identifier.start_byte() && !is_in_loop => false,
            "variable_declarator" => self.syntax.name_of(*node) == name,
            "assignment_expression" => self.syntax.field(*node, "left") == name,
            "update_expression" => children(*node).any(|it| self.syntax.text_of(it) == name),
            _ => false,
        });
        let value = writes.next().filter(|_| writes.next().is_none())?.child_by_field_name("value")?;
        ["method_invocation", "field_access", "array_access"].contains(&value.kind()).then_some(value)
    }
}

/// Whether a call looks up what a variable is named for. A short name counts only if the method's name has it too.
fn is_lookup(term: &Term, variable: &str) -> bool {
    let Term::Call { target, name, arguments } = term else { return false };
    if name == "orElse" {
        return arguments[..] == [Term::Null] && target.as_ref().is_some_and(|target| is_lookup(target, variable));
    }
    // A mapper hands on the null or the empty list that a lookup has answered.
    if let [found @ Term::Call { .. }] = &arguments[..]
        && ["to", "map"].iter().any(|verb| name.starts_with(verb))
    {
        return is_lookup(found, variable);
    }
    let looks_up = LOOKUPS.iter().any(|verb| name.starts_with(verb))
        || ((name.starts_with("get") || name == "remove") && !arguments.is_empty());
    let is_in_name = variable.len() == SHORT_NAME && name.to_lowercase().contains(variable);
    looks_up && (variable.len() > SHORT_NAME || is_in_name)
}

fn has_alternative(statement: Node) -> bool {
    let last = statement.child_by_field_name("consequence").and_then(|block| children(block).last());
    statement.kind() == "if_statement"
        && (statement.child_by_field_name("alternative").is_some()
            || last.is_some_and(|it| it.kind() == "return_statement"))
}

fn contains(outer: Node, inner: Node) -> bool {
    outer.start_byte() <= inner.start_byte() && inner.end_byte() <= outer.end_byte()
}

fn character(literal: &str) -> Option<char> {
    match Vec::from_iter(literal.chars())[..] {
        ['\'', plain, '\''] => Some(plain),
        ['\'', '\\', escaped, '\''] => "\n\r\t\0\"'\\".chars().nth("nrt0\"'\\".find(escaped)?),
        _ => None,
    }
}
