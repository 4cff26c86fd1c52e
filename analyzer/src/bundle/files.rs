//! Turns a bundle into its files: the Java tests, the manifest and the report.

use std::collections::BTreeMap;

use anyhow::Result;
use evertest_core::{
    judge::crash::State,
    test::{Framework, helpers_of},
    words::{seen_counted, thousands, times},
};
use evertest_project::{MARKER, TestFile, TestMethod};
use evertest_proto::{
    Analysis, BehaviourId, Bundle, BundledTest, Contradiction, GeneratedTest, LeftOut, Origin, Verdict, redaction::Mode,
};
use evertest_report::{Report, ReportedCatch, ReportedSkip, ReportedTest};
use textwrap::{Options, WordSplitter};

use super::{
    Files, REPORT,
    manifest::{self, CatchEntry, ContradictionEntry, Expect, Manifest, SkippedEntry, TestEntry, source_path},
    tables::tables,
};

/// The most columns that a Javadoc line may have, without the indentation within its class.
const JAVADOC_WIDTH: usize = 116;

/// The method of each test, by its id. The rows of a parameterized test share one.
type Methods<'a> = BTreeMap<&'a String, TestMethod>;

pub fn files(bundle: &Bundle) -> Result<Files> {
    let entries = |list: &[LeftOut]| {
        let entry = |LeftOut { id, method, code, reason, advice }| SkippedEntry { id, method, code, reason, advice };
        list.iter().cloned().map(entry).collect()
    };
    let (mut files, methods) = (Files::new(), methods_of(bundle));
    let manifest = Manifest {
        format: manifest::FORMAT,
        service: bundle.service.clone(),
        week: bundle.week.clone(),
        revision: bundle.revision.clone(),
        tests: add_tests(bundle, &methods, &mut files),
        skipped: entries(&bundle.skipped),
        waiting: bundle.waiting,
        not_analyzed: bundle.not_analyzed,
        since: Some(bundle.since.clone()).filter(|week| !week.is_empty()),
        retired: entries(&bundle.retired),
        passing_findings: bundle.passing_findings.clone(),
    };
    files.insert(REPORT.into(), report(&manifest, bundle, &methods).html()?.into());
    files.insert(manifest::FILE.into(), (serde_json::to_string_pretty(&manifest)? + "\n").into());
    Ok(files)
}

/// Adds the test classes, with their helpers and resources, to `files`. Returns the manifest's entry for each test.
fn add_tests(bundle: &Bundle, methods: &Methods, files: &mut Files) -> Vec<TestEntry> {
    let mut classes = BTreeMap::new();
    let (mut entries, mut names) = (BTreeMap::new(), BTreeMap::new());
    // In a class the tests of one method stand together.
    let mut by_method = Vec::from_iter(bundle.tests.iter().enumerate());
    by_method.sort_by_key(|(_, bundled)| &bundled.method);
    for (position, bundled) in by_method {
        let analysis = analysis_of(bundled);
        let redaction = RedactionHistory::of(&analysis);
        let (verdict, origin, test) = (analysis.verdict(), origin_of(&analysis), analysis.test.unwrap_or_default());
        let is_finding = verdict == Verdict::ErrorProne;
        let class = format!("{}{}", test.subject, if is_finding { "FindingTest" } else { "RecordedTest" });
        let class_name = format!("{}.{class}", test.package_name).trim_start_matches('.').to_owned();
        let is_public = Framework::of(&test.imports).needs_public_tests();
        let file =
            classes.entry(class_name.clone()).or_insert_with(|| TestFile::empty(&test.package_name, &class, is_public));
        let method = &methods[&bundled.id];
        let name = names.entry(&method.id).or_insert_with(|| file.add(method));
        files.extend(
            test.resources.iter().map(|resource| (format!("resources/{}", resource.path), resource.content.clone())),
        );
        let helpers = helpers_of(&test.imports, &test.code);
        files.extend(helpers.map(|(class, source)| (format!("java/{}", source_path(class)), source.into())));
        entries.insert(
            position,
            TestEntry {
                id: bundled.id.clone(),
                method: bundled.method.clone(),
                signature: analysis.behaviour.unwrap_or_default().focal().signature(),
                module: analysis.module,
                verdict: verdict.to_string(),
                expect: if is_finding { Expect::Fail } else { Expect::Pass },
                origin: origin.as_str_name().to_lowercase(),
                recorded_under: match redaction {
                    RedactionHistory::Strict => "strict".into(),
                    RedactionHistory::RulesThenStrict | RedactionHistory::Rules => "rules".into(),
                    RedactionHistory::NotRecorded => String::new(),
                },
                suspected: analysis.suspected,
                test: format!("{class_name}#{name}"),
                calls: bundled.calls,
                change: bundled.change().as_str_name().to_lowercase(),
                crash: bundled.crash.clone(),
                mutants_caught: test.mutants_caught(),
                catches: test.catches.into_iter().map(CatchEntry::from).collect(),
                problem: test.problem,
                contradiction: analysis.contradiction.map(|Contradiction { intent, source, expected, actual }| {
                    ContradictionEntry { intent, source, expected, actual }
                }),
            },
        );
    }
    files.extend(
        classes
            .into_iter()
            .map(|(class_name, file)| (format!("java/{}", source_path(&class_name)), file.text().into())),
    );
    entries.into_values().collect()
}

fn analysis_of(bundled: &BundledTest) -> Analysis {
    bundled.analysis.clone().unwrap_or_default()
}

fn test_of(bundled: &BundledTest) -> GeneratedTest {
    analysis_of(bundled).test.unwrap_or_default()
}

fn methods_of(bundle: &Bundle) -> Methods<'_> {
    let mut methods = Methods::from_iter(bundle.tests.iter().map(|bundled| (&bundled.id, method_of(bundled))));
    for table in tables(&bundle.tests) {
        let calls = table.rows.iter().fold(0, |sum: u64, (bundled, _)| sum.saturating_add(bundled.calls));
        let method = table.method(&javadoc(&format!("{}.", seen_in_production(calls, false))));
        methods.extend(table.rows.iter().map(|(bundled, _)| (&bundled.id, method.clone())));
    }
    methods
}

fn seen_in_production(calls: u64, is_exact: bool) -> String {
    match calls {
        0 => "Not seen in production".into(),
        2.. if is_exact => format!("Seen in production {} times", thousands(calls)),
        _ => format!("Seen in production {}", times(calls)),
    }
}

/// Returns a test method with a Javadoc that says how often production ran it, and which failure it is about. That is still
/// true once the test is merged and the code has moved on.
fn method_of(bundled: &BundledTest) -> TestMethod {
    let Analysis { test, suspected, symptom, .. } = analysis_of(bundled);
    let fixed = symptom.filter(|it| it.reproduced && !it.problem.is_empty()).map(|it| it.problem);
    let test = test.unwrap_or_default();
    let why = match (test.problem.as_str(), fixed) {
        ("", Some(problem)) => format!("; it used to fail with {}", without_line_numbers(&problem)),
        ("", None) => String::new(),
        (problem, _) => format!("; written to reproduce {}", without_line_numbers(problem)),
    };
    let seen = seen_in_production(bundled.calls, bundled.calls_are_exact);
    let by = match (test.by_model, suspected) {
        (true, _) => ", and written by a language model",
        (_, true) => ", and suspected by a language model",
        _ => "",
    };
    let javadoc = javadoc(&format!("{seen}{by}{why}."));
    let method = TestMethod::new(BehaviourId(bundled.id.clone()), test.imports, &javadoc, &test.code);
    TestMethod { class_annotations: test.class_annotations, members: test.members, ..method }
}

/// Turns `at Pricing.java:41` into `in Pricing.java`.
fn without_line_numbers(problem: &str) -> String {
    let mut words = Vec::<String>::new();
    for word in problem.split(' ') {
        let is_source = |(file, _): &(&str, &str)| file.ends_with(".java") || file.ends_with(".kt");
        let Some((file, rest)) = word.split_once(':').filter(is_source) else {
            words.push(word.into());
            continue;
        };
        if let Some(preposition) = words.last_mut().filter(|last| *last == "at") {
            *preposition = "in".into();
        }
        words.push(format!("{file}{}", rest.trim_start_matches(|it: char| it.is_ascii_digit())));
    }
    words.join(" ")
}

/// Wraps text in a Javadoc comment. The text holds names from class files, which may be anything, so characters that would
/// end the comment, or start a Unicode escape or a tag, are replaced.
fn javadoc(text: &str) -> String {
    let text = text.replace(['*', '\\', '\n', '\r'], "_").replace("<init>", "new").replace(MARKER, "evertest ");
    if text.len() + "/**  */".len() <= JAVADOC_WIDTH {
        return format!("/** {text} */");
    }
    let lines = Options::new(JAVADOC_WIDTH).initial_indent(" * ").subsequent_indent(" * ").break_words(false);
    let text = textwrap::fill(&text.replacen("; ", ";\n", 1), lines.word_splitter(WordSplitter::NoHyphenation));
    format!("/**\n{}\n */", text.replace("* @", "* &#64;"))
}

fn report(manifest: &Manifest, bundle: &Bundle, methods: &Methods) -> Report {
    let catch = |it: &CatchEntry| ReportedCatch {
        place: it.place.clone(),
        before: it.before.clone(),
        after: it.after.clone(),
        is_new: it.new,
    };
    let reported = |(entry, bundled): (&TestEntry, &BundledTest)| ReportedTest {
        id: entry.id.clone(),
        method: entry.method.clone(),
        name: entry.test.clone(),
        seen: seen_counted(entry.calls, bundled.calls_are_exact),
        marks: marks(bundled),
        redaction: match RedactionHistory::of(&analysis_of(bundled)) {
            RedactionHistory::Strict => "Recorded in strict mode.",
            RedactionHistory::RulesThenStrict => {
                "Recorded in rules mode, and redacted in strict mode before the test was written."
            }
            RedactionHistory::Rules => "Recorded in rules mode.",
            RedactionHistory::NotRecorded => "",
        },
        change: entry.change.clone(),
        problem: entry.problem.clone(),
        code: methods[&bundled.id].code.clone(),
        mutants_caught: entry.mutants_caught,
        catches: entry.catches.iter().map(catch).collect(),
        production_text: test_of(bundled).production_text,
    };
    let (findings, tests) =
        manifest.tests.iter().zip(&bundle.tests).map(reported).partition(|test| !test.problem.is_empty());
    let skipped = |entry: &SkippedEntry| ReportedSkip {
        id: entry.id.clone(),
        method: entry.method.clone(),
        reason: entry.reason.clone(),
        code: entry.code.clone(),
    };
    Report {
        service: manifest.service.clone(),
        week: manifest.week.clone(),
        revision: manifest.revision.clone(),
        findings,
        tests,
        skipped: manifest.skipped.iter().map(skipped).collect(),
        waiting: manifest.waiting,
        not_analyzed: manifest.not_analyzed,
        since: manifest.since.clone(),
        retired: manifest.retired.iter().map(skipped).collect(),
    }
}

/// Returns the labels that the report shows beside a test.
fn marks(bundled: &BundledTest) -> Vec<&'static str> {
    let analysis = analysis_of(bundled);
    let marks = [
        (bundled.crash == State::Regressed.to_string(), "regressed"),
        (bundled.crash == State::Fixed.to_string(), "guards a fix"),
        (origin_of(&analysis) == Origin::Explored, "explored"),
        (origin_of(&analysis) == Origin::Model, "model-written"),
        (analysis.suspected, "suspected"),
        (RedactionHistory::of(&analysis) == RedactionHistory::Rules, "rules mode"),
    ];
    marks.into_iter().filter_map(|(applies, label)| applies.then_some(label)).collect()
}

/// Returns `Model` if a model wrote the test, and otherwise where its input comes from.
fn origin_of(analysis: &Analysis) -> Origin {
    if analysis.test.as_ref().is_some_and(|test| test.by_model) { Origin::Model } else { analysis.origin() }
}

/// The redaction that a test's values have been through.
#[derive(PartialEq)]
enum RedactionHistory {
    Strict,
    /// The agent redacted by rules, and the analyzer redacted strictly before it wrote the test.
    RulesThenStrict,
    Rules,
    NotRecorded,
}

impl RedactionHistory {
    /// A scenario without a mode comes from an older agent, which always redacted by rules.
    fn of(analysis: &Analysis) -> RedactionHistory {
        match (analysis.origin(), analysis.recorded_under(), analysis.redacted_in()) {
            (Origin::Recorded, Mode::Strict, _) => RedactionHistory::Strict,
            (Origin::Recorded, _, Mode::Strict) => RedactionHistory::RulesThenStrict,
            (Origin::Recorded, ..) => RedactionHistory::Rules,
            _ => RedactionHistory::NotRecorded,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_holds_no_line_number() {
        let plain = without_line_numbers("NumberFormatException from Integer#parseInt at Vouchers.java:15");
        assert_eq!(plain, "NumberFormatException from Integer#parseInt in Vouchers.java");
        assert_eq!(without_line_numbers("3, against its Javadoc (Sums.java:7)"), "3, against its Javadoc (Sums.java)");
    }

    #[test]
    fn a_long_comment_is_wrapped_and_stays_text() {
        let comment = javadoc(&format!("Seen once; fails with {}*/ \\u000a.", "@deprecated ".repeat(20)));
        assert!(comment.starts_with("/**\n * Seen once;\n * fails with @deprecated "), "{comment}");
        assert!(comment.ends_with(" _/ _u000a.\n */"), "{comment}");
        assert!(comment.lines().all(|line| line.len() <= JAVADOC_WIDTH && !line.starts_with(" * @")), "{comment}");
    }
}
