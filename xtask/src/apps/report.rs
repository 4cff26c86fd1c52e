//! Holds the figures of `bench apps`, and prints them as Markdown.

use std::{cmp::Reverse, collections::BTreeMap};

use crate::quality::report::Share;

const REASONS_SHOWN: usize = 5;

/// The figures of one program in one mode.
#[derive(Default)]
pub struct Column {
    pub title: String,
    pub behaviours: usize,
    pub verified: Share,
    pub with_reflection: Share,
    pub branches: Share,
    /// The whole of this share is the bundle's tests, with its findings.
    pub as_promised: Share,
    /// This and the next three fields are the seconds that the analysis, a fresh `javac` and JUnit, and the workload take.
    pub seconds: u64,
    pub fresh_run: f64,
    pub under_jacoco: f64,
    pub under_record: Option<f64>,
    pub killed: Share,
    /// How many new behaviours have no test, by the reason's code.
    pub reasons: BTreeMap<String, usize>,
}

pub fn text(columns: &[Column]) -> String {
    let row = |name: &str, cell: fn(&Column) -> String| {
        let cells: String = columns.iter().map(|column| format!(" {} |", cell(column))).collect();
        format!("| {name} |{cells}\n")
    };
    [
        row("", |column| column.title.clone()),
        format!("{}|\n", "|---".repeat(columns.len() + 1)),
        row("behaviours recorded", |column| column.behaviours.to_string()),
        row("new behaviours with a verified test", |column| column.verified.to_string()),
        row("tests in the bundle", |column| column.as_promised.whole.to_string()),
        row("those that use reflection", |column| column.with_reflection.to_string()),
        row("the workload's branches that they cover", |column| column.branches.to_string()),
        row("tests that do as promised", |column| {
            format!("{} of {}", column.as_promised.part, column.as_promised.whole)
        }),
        row("seconds to analyze", |column| column.seconds.to_string()),
        row("each behaviour, in fresh runs of javac and JUnit", |column| {
            format!("{:.2}", column.seconds as f64 / column.behaviours as f64 / column.fresh_run)
        }),
        row("seconds under `record`, and under JaCoCo", |column| {
            column.under_record.map(|it| format!("{it:.1}, {:.1}", column.under_jacoco)).unwrap_or_default()
        }),
        row("mutants that they kill", |column| column.killed.to_string()),
        row("commonest reasons for no test", |column| commonest(&column.reasons)),
    ]
    .concat()
}

fn commonest(reasons: &BTreeMap<String, usize>) -> String {
    let mut reasons = Vec::from_iter(reasons);
    reasons.sort_by_key(|(_, count)| Reverse(**count));
    Vec::from_iter(reasons.iter().take(REASONS_SHOWN).map(|(code, count)| format!("`{code}` {count}"))).join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_commonest_reasons_are_shown_and_ties_go_by_name() {
        let counts = [("a", 1), ("b", 7), ("c", 3), ("d", 7), ("e", 2), ("f", 9)];
        let reasons = BTreeMap::from(counts.map(|(code, count)| (code.to_owned(), count)));
        assert_eq!(commonest(&reasons), "`f` 9, `b` 7, `d` 7, `c` 3, `e` 2");
    }
}
