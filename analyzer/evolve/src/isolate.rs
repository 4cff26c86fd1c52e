//! Takes what does not compile out of a copy of a file, so that its other tests can run. Every line keeps its number.

use std::ops::Range;

use evertest_project::{
    outline::TEST_ANNOTATIONS,
    syntax::{Node, Syntax},
};

use crate::code::{ancestors, node_at};

/// What a stub throws, followed by the number of the complaint that it stands for.
pub const STUB: &str = "evertest: this does not compile, see complaint ";

/// Each complaint is an offset, with its number.
pub fn without(text: &str, complaints: &[(u32, usize)]) -> String {
    let syntax = Syntax::parse(text.into());
    let mut cuts = Vec::from_iter(complaints.iter().map(|&(at, number)| (cut(&syntax, at), number)));
    cuts.sort_by_key(|((range, _), _)| (range.start, std::cmp::Reverse(range.end)));
    let (mut out, mut done) = (String::new(), 0);
    for ((range, is_body), number) in cuts {
        if range.start >= done {
            let lines = "\n".repeat(text[range.clone()].matches('\n').count());
            let stub = format!("{{ throw new java.lang.Error(\"{STUB}{number}\"); {lines}}}");
            out.extend([&text[done..range.start], if is_body { &stub } else { &lines }]);
            done = range.end;
        }
    }
    out + &text[done..]
}

pub fn complaint_in(text: &str) -> Option<usize> {
    text.split_once(STUB)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The smallest part whose loss cannot make another test pass or fail unnoticed, and whether that is a body.
fn cut(syntax: &Syntax, at: u32) -> (Range<usize>, bool) {
    let is_member = |node: &Node| node.kind().ends_with("_declaration");
    let is_class = |node: &Node| {
        is_member(node)
            && !["method", "constructor", "field", "constant", "compact", "local"]
                .iter()
                .any(|it| node.kind().starts_with(it))
    };
    let mut around = Vec::from_iter(ancestors(node_at(syntax, at)).filter(is_member));
    around.reverse();
    let classes = around.iter().take_while(|node| is_class(node)).count();
    let Some(class) = classes.checked_sub(1).map(|n| around[n]) else { return (0..syntax.text.len(), false) };
    let Some(&member) = around.get(classes).filter(|it| !it.kind().starts_with("local")) else {
        return (class.byte_range(), false);
    };
    let annotations = syntax.annotations(member);
    match member.child_by_field_name("body").filter(|body| body.byte_range().contains(&(at as usize))) {
        Some(body) if !syntax.text_of(body).contains(STUB) => (body.byte_range(), true),
        None if member.kind() == "field_declaration"
            || (member.kind() == "method_declaration" && annotations.is_empty())
            || annotations.iter().any(|it| TEST_ANNOTATIONS.contains(it)) =>
        {
            (member.byte_range(), false)
        }
        _ => (class.byte_range(), false),
    }
}
