//! Follows checked exceptions that a method has gained or lost, from what the compiler says.

use evertest_project::syntax::{Node, Syntax, children};
use evertest_proto::{Complaint, simple_name};

use crate::{
    code::{ancestors, node_at},
    edits::Edits,
    source::margin,
};

const UNREPORTED: &str = "compiler.err.unreported.exception.need.to.catch.or.throw";
const NEVER_THROWN: &str = "compiler.err.except.never.thrown.in.try";

/// The file with at most one edit in each method, and the name of each such method with the reason.
pub fn mend<'c>(syntax: &Syntax, complaints: impl Iterator<Item = &'c Complaint>) -> (String, Vec<(String, String)>) {
    let (mut edits, mut reasons, mut done) = (Edits::new(syntax), Vec::new(), Vec::new());
    let complaints = Vec::from_iter(complaints);
    let others = Vec::from_iter(complaints.iter().filter(|it| ![UNREPORTED, NEVER_THROWN].contains(&it.code.as_str())));
    for complaint in &complaints {
        let node = node_at(syntax, complaint.at);
        let kinds = ["method_declaration", "constructor_declaration"];
        let Some(method) = ancestors(node).find(|it| kinds.contains(&it.kind()) && !done.contains(&it.id())) else {
            continue;
        };
        let mut words = complaint.message.split([' ', ';']).skip_while(|word| *word != "exception");
        let exception = words.nth(1).unwrap_or_default();
        let reason = match complaint.code.as_str() {
            // A call that is unresolved throws nothing, as far as the compiler knows.
            _ if others.iter().any(|it| method.byte_range().contains(&(it.at as usize))) => None,
            UNREPORTED => declare(&mut edits, method, node, exception).map(|()| "may now throw"),
            NEVER_THROWN => uncatch(&mut edits, node).map(|()| "no longer throws"),
            _ => None,
        };
        if let Some(reason) = reason {
            done.extend(ancestors(node).map(|it| it.id()));
            reasons.push((syntax.name_of(method).into(), format!("what it calls {reason} {}", simple_name(exception))));
        }
    }
    (edits.finish(), reasons)
}

fn declare(edits: &mut Edits, method: Node, call: Node, exception: &str) -> Option<()> {
    ancestors(call).take_while(|it| *it != method).all(|it| it.kind() != "lambda_expression").then_some(())?;
    let clause = children(method).find(|it| it.kind() == "throws");
    let before = clause.or(method.child_by_field_name("parameters"))?;
    let (name, text) = (edits.name(exception), edits.syntax.text_of(before));
    edits.replace(before.byte_range(), format!("{text}{}{name}", if clause.is_some() { ", " } else { " throws " }));
    Some(())
}

/// A test that expected the exception then fails, as it should.
fn uncatch(edits: &mut Edits, at: Node) -> Option<()> {
    let syntax = edits.syntax;
    let clause = ancestors(at).find(|it| it.kind() == "catch_clause")?;
    let types = children(children(clause).next()?).find(|it| it.kind() == "catch_type")?;
    (types.named_child_count() == 1).then_some(())?;
    let statement = clause.parent()?;
    if statement.kind() != "try_statement" || children(statement).filter(|it| !it.is_extra()).count() > 2 {
        edits.replace(clause.prev_sibling()?.end_byte()..clause.end_byte(), "");
        return Some(());
    }
    let body = Vec::from_iter(children(statement.child_by_field_name("body")?));
    let code = syntax.unindented(body.first()?.start_byte()..body.last()?.end_byte());
    let lines = code.replace('\n', &format!("\n{}", margin(syntax, statement)));
    edits.replace(statement.byte_range(), syntax.lines(&lines));
    Some(())
}
