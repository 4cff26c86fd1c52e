//! Fixes assertions that are misspelt, have the wrong arguments, or come from another test framework.

use evertest_catalog::ASSERTION_CLASSES;
use evertest_project::syntax::{Node, Syntax, arguments, last_segment};

use crate::conventions::Conventions;

/// The assertions that are fixed, each with the number of arguments that it takes besides a message.
const ASSERTIONS: [(&str, usize); 10] = [
    ("assertEquals", 2),
    ("assertNotEquals", 2),
    ("assertArrayEquals", 2),
    ("assertSame", 2),
    ("assertNotSame", 2),
    ("assertThrows", 2),
    ("assertTrue", 1),
    ("assertFalse", 1),
    ("assertNull", 1),
    ("assertNotNull", 1),
];

/// Returns a test's body with its assertions in the form that the project's framework expects.
pub fn fix(body: String, conventions: &Conventions) -> String {
    let syntax = Syntax::parse(body);
    syntax.rewritten(|node| match node.kind() {
        "assert_statement" => Some(format!("assertTrue({});", syntax.text_of(node.named_child(0)?))),
        "method_invocation" => fix_call(&syntax, node, conventions),
        _ => None,
    })
}

fn fix_call(syntax: &Syntax, node: Node, conventions: &Conventions) -> Option<String> {
    let (owner, written) = (syntax.field(node, "object"), syntax.name_of(node));
    if !last_segment(owner).is_empty() && !ASSERTION_CLASSES.matches(owner) {
        return None;
    }
    let stem = |name: &str| name.to_lowercase().trim_start_matches("assert").trim_end_matches('s').to_owned();
    let is_meant = |name: &str| stem(name) == stem(written) && (written.starts_with("assert") || !owner.is_empty());
    let Some((mut name, count)) = ASSERTIONS.into_iter().find(|(name, _)| is_meant(name)) else {
        let is_junits =
            !owner.is_empty() && !owner.contains("assertj") && (written.starts_with("assert") || written == "fail");
        return is_junits.then(|| format!("{written}{}", syntax.field(node, "arguments")));
    };
    let (mut values, is_text) = (arguments(node), |node: &Node| node.kind() == "string_literal");
    let message = match &values[..] {
        [.., last] if values.len() > count && is_text(last) => values.pop(),
        [first, ..] if values.len() > count && is_text(first) => Some(values.remove(0)),
        _ => None,
    };
    let is_array = |node: &Node| node.kind() == "array_creation_expression";
    let is_constant = |node: &Node| {
        is_array(node)
            || (node.kind().ends_with("_literal") && node.kind() != "class_literal")
            || ["true", "false"].contains(&node.kind())
    };
    name = match (name, &values[..]) {
        ("assertEquals", [_]) => "assertTrue",
        ("assertTrue", [first, second]) if is_constant(first) || is_constant(second) => "assertEquals",
        ("assertEquals" | "assertArrayEquals", _) if conventions.has_actual_first => "assertEquals",
        ("assertEquals", [_, _]) if values.iter().any(is_array) => "assertArrayEquals",
        _ => name,
    };
    // A constant is the expected value.
    let is_misplaced = |first: &Node, second: &Node| {
        is_constant(first) != is_constant(second) && is_constant(first) == conventions.has_actual_first
    };
    if matches!(&values[..], [first, second, ..] if name != "assertThrows" && is_misplaced(first, second)) {
        values.swap(0, 1);
    }
    let needs_delta = conventions.needs_tolerance
        && name == "assertEquals"
        && matches!(&values[..], [expected, _] if expected.kind() == "decimal_floating_point_literal");
    let mut texts =
        Vec::from_iter(values.iter().map(|value| syntax.text_of(*value)).chain(needs_delta.then_some("1e-9")));
    if let Some(message) = message {
        texts.insert(if conventions.has_message_first { 0 } else { texts.len() }, syntax.text_of(message));
    }
    Some(format!("{name}({})", texts.join(", ")))
}
