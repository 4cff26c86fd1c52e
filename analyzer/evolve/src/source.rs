//! Reads a test's source.

use evertest_project::syntax::{Node, Syntax, descendants, is_assertion_name};

use crate::code::ancestors;

/// A method by its name and by the names of the classes around it, as in `OrderTest.WhenEmpty`.
pub fn find_method<'a>(syntax: &'a Syntax, classes: &str, name: &str) -> Option<Node<'a>> {
    descendants(syntax.root()).find(|node| {
        let around = ancestors(*node).skip(1).filter(|it| it.kind().ends_with("_declaration"));
        node.kind() == "method_declaration"
            && syntax.name_of(*node) == name
            && around.map(|it| syntax.name_of(it)).eq(classes.rsplit('.'))
    })
}

pub fn is_literal(node: Node) -> bool {
    match node.kind() {
        "unary_expression" => node.child_by_field_name("operand").is_some_and(is_literal),
        "class_literal" => false,
        kind => kind.ends_with("_literal") || ["true", "false"].contains(&kind),
    }
}

pub fn is_assertion(syntax: &Syntax, node: Node) -> bool {
    node.kind() == "method_invocation" && (is_assertion_name(syntax.name_of(node)) || syntax.name_of(node) == "fail")
}

pub fn assertions<'a>(syntax: &Syntax, within: Node<'a>) -> Vec<Node<'a>> {
    descendants(within).filter(|node| is_assertion(syntax, *node)).collect()
}

/// What stands before a node on its line, if that is only space.
pub fn margin<'a>(syntax: &'a Syntax, node: Node) -> &'a str {
    let line = syntax.text[..node.start_byte()].rsplit('\n').next().unwrap_or_default();
    &line[..line.len() - line.trim_start().len()]
}
