//! Prints the parts of an analysis that a case compares.

use evertest_core::{judge::verdict::QUESTIONS, values::describe};
use evertest_proto::{Analysis, Scenario};

/// Prints the test with what it needs of its class. A finding is headed by its problem.
pub fn test(analysis: &Analysis) -> String {
    let Some(test) = &analysis.test else { return no_test(analysis) };
    let problem = (!test.problem.is_empty()).then(|| format!("// Finding: {}", test.problem));
    let resources = test.resources.iter().map(|it| format!("// Resource: {}, {} bytes", it.path, it.content.len()));
    let class_parts = test.class_annotations.iter().chain(&test.members).cloned();
    Vec::from_iter(problem.into_iter().chain(resources).chain(class_parts).chain([test.code.clone()])).join("\n")
}

pub fn imports(analysis: &Analysis) -> String {
    analysis.test.iter().flat_map(|test| &test.imports).map(|import| format!("import {import};\n")).collect()
}

pub fn name(analysis: &Analysis) -> String {
    analysis.test.as_ref().map_or_else(|| no_test(analysis), |test| test.name.clone())
}

pub fn catches(analysis: &Analysis) -> String {
    let catches = analysis.test.iter().flat_map(|test| &test.catches);
    let lines = catches
        .map(|it| format!("{}{}\n- {}\n+ {}", it.place, if it.is_new { ", new" } else { "" }, it.before, it.after));
    Vec::from_iter(lines).join("\n")
}

pub fn verdict(analysis: &Analysis) -> String {
    let answers = QUESTIONS.iter().zip(&analysis.answers).map(|(question, answer)| {
        format!("\n  {question} {}: {}", if answer.yes { "Yes" } else { "No" }, answer.evidence)
    });
    format!("{}{}", analysis.verdict(), String::from_iter(answers))
}

pub fn description(scenario: &Scenario) -> String {
    let capture = scenario.capture.clone().unwrap_or_default();
    let rows = describe::values(&capture).into_iter().map(|(label, value)| format!("{label}: {value}"));
    Vec::from_iter(rows.chain(describe::caveats(&capture).into_iter().map(String::from))).join("\n")
}

fn no_test(analysis: &Analysis) -> String {
    let reason = if analysis.skip_reason.is_empty() { "none is needed" } else { &analysis.skip_reason };
    format!("No test ({}): {reason}", analysis.verdict())
}
