//! What a model's repair must keep of a test, so that it cannot make it pass by asking less of the code.

use evertest_project::syntax::{Node, Syntax, arguments, descendants};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::{
    code::ancestors,
    source::{assertions, is_literal},
};

/// With one more of these, an assertion could be passed over, or its value be bent.
const NEVER_ADDED: [&str; 12] = [
    "if_statement",
    "ternary_expression",
    "switch_expression",
    "while_statement",
    "for_statement",
    "enhanced_for_statement",
    "catch_clause",
    "return_statement",
    "binary_expression",
    "update_expression",
    "assignment_expression",
    "class_body",
];

/// What the new method has lost or gained that it may not.
pub fn objection(old: &str, new: &str) -> Option<String> {
    let both = [old, new].map(|code| Syntax::parse(format!("class A {{\n{code}\n}}")));
    let all = |describe: &dyn Fn(&Syntax, Node) -> Option<String>| {
        both.each_ref().map(|it| Vec::from_iter(descendants(it.root()).filter_map(|node| describe(it, node))))
    };
    let text = |syntax: &Syntax, node: Node| Vec::from_iter(syntax.text_of(node).split_whitespace()).join(" ");
    let [old, new] =
        both.each_ref().map(|it| Vec::from_iter(assertions(it, it.root()).into_iter().map(|call| essence(it, call))));
    if let Some(assertion) = lacking(old, new) {
        return Some(format!("it must keep each assertion with its expected value, and has lost {assertion}"));
    }
    let is_kept = |node: Node| is_literal(node) || node.is_extra() || node.kind() == "annotation";
    let [old, new] = all(&|syntax, node| is_kept(node).then(|| text(syntax, node)));
    if let Some(lost) = lacking(old, new) {
        return Some(format!("it must keep the test's inputs, annotations and comments, and has lost {lost}"));
    }
    let [old, new] = all(&|syntax, node| match node.kind() {
        "annotation" | "marker_annotation" => Some(text(syntax, node)),
        "method_invocation" if syntax.name_of(node).starts_with("assum") => Some("an assumption".into()),
        kind => NEVER_ADDED.contains(&kind).then(|| kind.replace('_', " ")),
    });
    lacking(new, old).map(|added| format!("it may not add this: {added}"))
}

/// The new method, with the old one's lines where they differ only in space.
pub fn in_old_layout(old: &str, new: &str) -> String {
    let lines = [old, new].map(|code| Vec::from_iter(code.lines()));
    let [before, after] =
        lines.each_ref().map(|all| Vec::from_iter(all.iter().map(|it| it.replace(char::is_whitespace, ""))));
    let step = |lines: &[&str]| {
        let margins = lines.iter().filter(|it| !it.trim().is_empty()).map(|it| &it[..it.len() - it.trim_start().len()]);
        margins.filter(|it| !it.is_empty()).min_by_key(|it| it.len()).unwrap_or("    ").to_owned()
    };
    let (old_step, new_step) = (step(&lines[0]), step(&lines[1]));
    let mut merged = Vec::new();
    for edit in capture_diff_slices(Algorithm::Patience, &before, &after) {
        let (kept, written) = (&lines[0][edit.old_range()], &lines[1][edit.new_range()]);
        let indented = |line: &&str| {
            let code = line.trim_start();
            old_step.repeat((line.len() - code.len()) / new_step.len()) + code
        };
        match edit {
            DiffOp::Equal { .. } => merged.extend(kept.iter().map(|it| it.to_string())),
            _ => {
                merged.extend(written.iter().filter(|it| !it.trim().is_empty()).map(indented));
                merged.extend(kept.iter().filter(|it| it.trim().is_empty()).map(|it| it.to_string()));
            }
        }
    }
    merged.join("\n")
}

/// Its name and those of the calls chained to it, each with the constants among its arguments.
fn essence(syntax: &Syntax, assertion: Node) -> String {
    let chain = ancestors(assertion).take_while(|it| it.kind() == "method_invocation");
    let is_check = |call: &Node| *call == assertion || syntax.name_of(assertion) == "assertThat";
    let describe = |call: Node| {
        let argument =
            |it: Node| if is_literal(it) || it.kind() == "class_literal" { syntax.text_of(it) } else { "…" };
        let given = Vec::from_iter(arguments(call).into_iter().map(argument));
        let texts = Vec::from_iter(arguments(call).into_iter().map(|it| syntax.text_of(it)));
        let is_idle = texts.windows(2).any(|pair| pair[0] == pair[1]);
        format!("{}({}){}", syntax.name_of(call), given.join(", "), if is_idle { " of one value" } else { "" })
    };
    Vec::from_iter(chain.filter(is_check).map(describe)).join(".")
}

/// One of `wanted` that `present` has fewer of.
fn lacking(wanted: Vec<String>, mut present: Vec<String>) -> Option<String> {
    wanted.into_iter().find(|item| present.iter().position(|it| it == item).map(|at| present.swap_remove(at)).is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "@Test\nvoid sums() {\n\t// Two.\n\tint sum = till.add(2,3);\n\n\tassertEquals(5, sum);\n}";

    #[test]
    fn only_the_way_to_the_call_may_change() {
        assert_eq!(objection(OLD, &OLD.replace("till.add(2,3)", "till.add(Pair.of(2, 3), true).total()")), None);
        for (old, new, lost) in [
            ("assertEquals(5, sum)", "assertEquals(6, sum)", "assertEquals(5, …)"),
            ("assertEquals(5, sum)", "assertEquals(5, 5)", "assertEquals(5, …)"),
            ("assertEquals(5, sum)", "assertNotEquals(5, sum)", "assertEquals(5, …)"),
            ("assertEquals(5, sum)", "assertEquals(5, sum + 1)", "binary expression"),
            ("assertEquals(5, sum)", "if (no) assertEquals(5, sum)", "if statement"),
            ("assertEquals(5, sum)", "sum = 5; assertEquals(5, sum)", "assignment"),
            ("add(2,3)", "add(2, 4)", "lost 3"),
            ("// Two.", "", "// Two."),
            ("@Test", "@Test @Disabled", "@Disabled"),
        ] {
            let said = objection(OLD, &OLD.replace(old, new)).unwrap_or_default();
            assert!(said.contains(lost), "{new}: {said}");
        }
        let said = objection(&OLD.replace("@Test", "@Test(expected = Odd.class)"), OLD).unwrap_or_default();
        assert!(said.ends_with("has lost @Test(expected = Odd.class)"), "{said}");
    }

    #[test]
    fn lines_that_have_not_changed_keep_their_layout() {
        let new = "@Test\nvoid sums() {\n  // Two.\n  int sum = till.add(2, 3);\n  till.close();\n  assertEquals( 5, sum );\n}";
        assert_eq!(in_old_layout(OLD, new), OLD.replace("3);\n", "3);\n\ttill.close();\n"));
    }
}
