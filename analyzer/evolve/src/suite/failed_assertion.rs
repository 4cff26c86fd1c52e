//! Finds the assertion at which a test failed, and the values that it expected and got.

use evertest_project::syntax::{Node, Syntax, descendants};
use evertest_proto::JUnitEvent;

use crate::syntax::{ancestors, assertions};

/// Pairs of assertions on a boolean, of which each expects the opposite of the other.
pub const OPPOSITES: [(&str, &str); 2] = [("assertTrue", "assertFalse"), ("isTrue", "isFalse")];
/// These methods take an expected value, either chained to an assertion or as its argument.
const MATCHERS: [&str; 7] = ["isEqualTo", "hasSize", "hasMessage", "isInstanceOf", "is", "equalTo", "hasToString"];

/// Returns the assertion and matcher calls in the statement at which the test failed.
pub fn failing_calls<'a>(syntax: &'a Syntax, within: Node<'a>, file: &str, failure: &JUnitEvent) -> Vec<Node<'a>> {
    let Some(frame) = failure.frames.iter().find(|it| it.file == file) else { return Vec::new() };
    let is_there =
        |it: &Node| (it.start_position().row..=it.end_position().row).contains(&(frame.line.max(1) as usize - 1));
    let statements = assertions(syntax, within).into_iter().filter_map(|it| {
        ancestors(it).find(|it| it.kind().ends_with("_statement") || it.kind().ends_with("_declaration"))
    });
    let calls =
        statements.rev().find(is_there).into_iter().flat_map(descendants).filter(|it| it.kind() == "method_invocation");
    calls
        .filter(|it| {
            syntax.name_of(*it).starts_with("assert")
                || MATCHERS.contains(&syntax.name_of(*it))
                || OPPOSITES.iter().any(|(yes, no)| [*yes, *no].contains(&syntax.name_of(*it)))
        })
        .collect()
}

/// Returns the expected and the actual value of a failure: from the exception's fields, or else from its message, or
/// else from the name of the assertion.
pub fn expected_and_actual(syntax: &Syntax, calls: &[Node], failure: &JUnitEvent) -> Option<[String; 2]> {
    let message = failure.failures.first()?;
    let in_brackets = || {
        let (expected, actual) = message.rsplit_once("but was")?;
        let within = |text: &str| Some(text.split_once('<')?.1.rsplit_once('>')?.0.to_owned());
        Some([within(expected.rsplit_once("xpected")?.1)?, within(actual)?])
    };
    let from_testng = || {
        let (expected, actual) = message.rsplit_once("] but found [")?;
        Some([expected.split_once("expected [")?.1, actual.strip_suffix(']')?].map(String::from))
    };
    let by_name = || match syntax.name_of(*calls.first().filter(|_| message.contains("Assertion"))?) {
        "assertTrue" => Some(["true", "false"].map(String::from)),
        "assertFalse" => Some(["false", "true"].map(String::from)),
        _ => None,
    };
    let both = <[String; 2]>::try_from(failure.values.clone())
        .ok()
        .or_else(in_brackets)
        .or_else(from_testng)
        .or_else(by_name)?;
    let is_type = message.to_lowercase().contains("unexpected exception");
    Some(both.map(|it| if is_type { it.trim_start_matches("class ").into() } else { it }))
}
