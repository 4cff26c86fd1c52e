//! Shows a mutant of the bytecode as the edit to a line of source that would have the same effect.

use std::ops::Range;

use evertest_proto::{Mutant, mutant::Kind};
use tree_sitter::Node;

use crate::{
    SourceFile,
    syntax::{children, descendants},
};

const NEGATIONS: [(&str, &str); 6] = [("==", "!="), ("!=", "=="), ("<", ">="), (">=", "<"), (">", "<="), ("<=", ">")];
const BOUNDARIES: [(&str, &str); 4] = [("<", "<="), ("<=", "<"), (">", ">="), (">=", ">")];
/// A literal with fewer letters and digits than this is no secret.
const SHORTEST_SECRET: usize = 4;

/// One line of source, without its indentation, before and after a fault is put into it.
#[derive(Debug, PartialEq)]
pub struct Fault {
    pub line: u32,
    pub before: String,
    pub after: String,
}

/// The bytes to replace, and their replacement.
type Edit = (Range<usize>, String);

impl SourceFile {
    /// Returns `None` if the mutant cannot be told from others on its line, or has no counterpart in the source. A longer
    /// literal could be a password, so it is left out unless `may_show` accepts it.
    pub fn fault(&self, mutant: &Mutant, may_show: &dyn Fn(&str) -> bool) -> Option<Fault> {
        let (range, replacement) = self.edit(mutant)?;
        let text = self.text();
        let start = text[..range.start].rfind('\n').map_or(0, |it| it + 1);
        let end = text[range.start..].find('\n').map_or(text.len(), |it| range.start + it);
        let line = |edit: Option<(Range<usize>, &str)>| {
            let (within, new) = edit.map_or((end..end, ""), |(range, new)| (range.start..range.end.min(end), new));
            without_secrets([&text[start..within.start], new, &text[within.end..end]].concat().trim(), may_show)
        };
        let (before, after) = (line(None), line(Some((range.clone(), &replacement))));
        (before != after).then(|| Fault { line: text[..start].lines().count() as u32 + 1, before, after })
    }

    fn edit(&self, mutant: &Mutant) -> Option<Edit> {
        let (syntax, method, Mutant { token, replacement, .. }) = (&self.syntax, mutant.method.as_ref()?, mutant);
        let of_kind = |accepts: &dyn Fn(Node) -> bool| {
            let mut nodes = Vec::from_iter(self.on_line(method, mutant.line).filter(|node| accepts(*node)));
            nodes.sort_by_key(Node::end_byte);
            pick(nodes, mutant)
        };
        let call = || of_kind(&|it| it.kind() == "method_invocation" && syntax.name_of(it) == token);
        let one_line = |node: Node| Some(syntax.text_of(node)).filter(|text| !text.contains('\n'));
        Some(match mutant.kind() {
            Kind::Body => {
                let brace = self.declaration(method)?.child_by_field_name("body")?.start_byte();
                (brace..brace + 1, format!("{{ if (true) return{};", format!(" {replacement}").trim_end()))
            }
            Kind::Negation => self.negated(pick(self.jumps(method, mutant.line), mutant)?)?,
            Kind::Boundary => {
                let ordered =
                    self.jumps(method, mutant.line).into_iter().filter_map(|it| self.swapped(it, &BOUNDARIES));
                pick(ordered.collect(), mutant)?
            }
            Kind::Operator => {
                let spellings = |symbol: &str| [symbol.to_owned(), format!("{symbol}="), symbol.repeat(2)];
                let written = |node: Node| {
                    let is_arithmetic =
                        ["binary_expression", "assignment_expression", "update_expression"].contains(&node.kind());
                    let count = if node.kind() == "update_expression" { 3 } else { 2 };
                    node.children(&mut node.walk())
                        .find(|it| is_arithmetic && spellings(token)[..count].iter().any(|own| own == it.kind()))
                        .map(|it| (it.byte_range(), it.kind().to_owned()))
                };
                let (range, spelling) = written(of_kind(&|it| written(it).is_some())?)?;
                (range, spellings(replacement)[spellings(token).iter().position(|it| *it == spelling)?].clone())
            }
            Kind::Sign => (
                of_kind(&|it| it.kind() == "unary_expression" && self.operator(it) == "-")?
                    .child_by_field_name("operator")?
                    .byte_range(),
                String::new(),
            ),
            Kind::Number => {
                let value = |node: Node| match syntax.text_of(node) {
                    "true" => Some(1.0),
                    "false" => Some(0.0),
                    text => text
                        .replace('_', "")
                        .trim_end_matches(['L', 'f', 'd'])
                        .parse::<f64>()
                        .ok()
                        .filter(|_| node.kind().ends_with("_literal")),
                };
                let literal = of_kind(&|it| value(it).is_some() && value(it) == token.parse().ok())?;
                let negated =
                    ["true", "false"].iter().position(|it| *it == literal.kind()).map(|it| ["false", "true"][it]);
                (literal.byte_range(), negated.unwrap_or(replacement).into())
            }
            Kind::Text => {
                let literal =
                    of_kind(&|it| it.kind() == "string_literal" && syntax.text_of(it) == format!("\"{token}\""))?;
                (literal.byte_range(), format!("\"{replacement}\""))
            }
            Kind::Concatenation => {
                let is_sum = |node: Node| node.kind() == "binary_expression" && self.operator(node) == "+";
                let has_text = |node: Node| descendants(node).any(|it| it.kind() == "string_literal");
                let whole = of_kind(&|it| is_sum(it) && has_text(it) && !it.parent().is_some_and(is_sum))?;
                (whole.byte_range(), format!("{} + \"x\"", one_line(whole)?))
            }
            Kind::Call => {
                let call = call()?;
                let target = call
                    .child_by_field_name("object")
                    .filter(|it| it.kind() == "method_invocation" || !is_statement(call));
                match target {
                    Some(target) => (
                        call.child_by_field_name("name")?.start_byte().max(target.end_byte() + 1) - 1..call.end_byte(),
                        String::new(),
                    ),
                    None => {
                        commented_out(call.parent().filter(|_| is_statement(call))?, syntax.text_of(call.parent()?))
                    }
                }
            }
            Kind::Sibling => (call()?.child_by_field_name("name")?.byte_range(), replacement.clone()),
            Kind::Assignment => {
                let sets_field = |node: Node| syntax.field(node, "left").rsplit('.').next() == Some(token.as_str());
                let statement =
                    of_kind(&|it| it.kind() == "assignment_expression" && is_statement(it) && sets_field(it))?
                        .parent()?;
                commented_out(statement, syntax.text_of(statement))
            }
            Kind::Result => {
                let value = children(pick(self.returns(method, mutant.line), mutant)?).next()?;
                let text = || one_line(value).map(|text| enclosed(value, text));
                match (replacement.as_str(), value.kind()) {
                    ("null", _) => (value.byte_range(), one_line(value).map(|_| replacement.clone())?),
                    ("!", "true" | "false") => (value.byte_range(), (value.kind() == "false").to_string()),
                    ("!", _) => (value.byte_range(), format!("!{}", text()?)),
                    _ => (value.byte_range(), format!("{} {replacement}", text()?)),
                }
            }
        })
    }

    fn negated(&self, condition: Node) -> Option<Edit> {
        let parent = condition.parent().filter(|it| it.kind() != "enhanced_for_statement")?;
        let text = Some(self.syntax.text_of(condition)).filter(|text| !text.contains('\n'));
        self.swapped(condition, &NEGATIONS).or(match self.operator(parent) {
            "!" => Some((parent.start_byte()..condition.start_byte(), String::new())),
            _ => text.map(|text| (condition.byte_range(), format!("!{}", enclosed(condition, text)))),
        })
    }

    fn swapped(&self, comparison: Node, pairs: &[(&str, &str)]) -> Option<Edit> {
        let (_, other) = pairs.iter().find(|(own, _)| *own == self.operator(comparison))?;
        Some((comparison.child_by_field_name("operator")?.byte_range(), (*other).into()))
    }
}

/// Takes the mutant's place among the candidates on its line, if the source has as many as the bytecode.
fn pick<T>(candidates: Vec<T>, mutant: &Mutant) -> Option<T> {
    (candidates.len() == mutant.on_line as usize).then(|| candidates.into_iter().nth(mutant.position as usize))?
}

fn is_statement(expression: Node) -> bool {
    expression.parent().is_some_and(|parent| parent.kind() == "expression_statement")
}

fn commented_out(statement: Node, text: &str) -> Edit {
    let first_line = text.lines().next().unwrap_or_default();
    (statement.byte_range(), format!("/* {first_line}{} */", if first_line == text { "" } else { " …" }))
}

fn enclosed(expression: Node, text: &str) -> String {
    let has_operator =
        ["binary", "ternary", "instanceof", "assignment", "cast"].iter().any(|it| expression.kind().starts_with(it));
    if has_operator { format!("({text})") } else { text.into() }
}

/// Replaces the content of each longer string or number on a line by an ellipsis, and drops a comment at its end.
fn without_secrets(line: &str, may_show: &dyn Fn(&str) -> bool) -> String {
    let file = SourceFile::parse(line);
    let hidden = |node: Node| {
        let text = file.syntax.text_of(node);
        let is_harmless = text.chars().filter(|it| it.is_alphanumeric()).count()
            < SHORTEST_SECRET + usize::from(!text.starts_with('"'));
        match node.kind() {
            "line_comment" => Some(String::new()),
            "block_comment" => {
                Some(format!("/* {} */", without_secrets(text.trim_matches(['/', '*']).trim(), may_show)))
            }
            kind if !kind.ends_with("_literal") || ["null_literal", "class_literal"].contains(&kind) => None,
            _ if is_harmless || may_show(text.trim_matches('"')) => None,
            "string_literal" => Some("\"…\"".into()),
            _ => Some("…".into()),
        }
    };
    file.syntax.rewritten(hidden).trim().into()
}
