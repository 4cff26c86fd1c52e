//! Writes the tests that are pending: verified, and neither adopted nor dismissed.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result, bail};
use evertest_config::{Config, ConfigError};
use evertest_core::{
    naming::tell_apart,
    render::{Framework, HELPER_CLASS, HELPER_SOURCE},
    select::{Candidate, Caps, Selection, select},
    verdict::places,
    words::{count, some_of, times},
};
use evertest_project::{Project, TestFile, TestMethod, adopted_ids};
use evertest_proto::{GeneratedTest, Verdict};
use evertest_report::{Report, ReportedSkip, ReportedTest};
use evertest_store::Store;

use crate::{
    analyze::code_context,
    manifest::{self, Expect, Manifest, SkippedEntry, TestEntry, source_path},
};

const REPORT: &str = "report.html";

/// The columns that a Javadoc line may have, within its class.
const WIDTH: usize = 116;

/// Paths within the bundle, and their content.
type Files = BTreeMap<String, Vec<u8>>;

pub async fn bundle(config: &Config, store: &Store, out: &Path, week: String) -> Result<Manifest> {
    let is_empty = fs::read_dir(out).map_or(!out.exists(), |mut entries| entries.next().is_none());
    if !is_empty && Manifest::read(out).is_err() {
        bail!(ConfigError(format!(
            "{} exists and is no bundle, so it is left as it is. Choose a new or empty folder",
            out.display()
        )));
    }
    let candidates = candidates(config, store).await?;
    let selection =
        select(&candidates, &Caps { tests_per_method: config.bundle.tests_per_method, tests: config.bundle.tests });
    let skipped = |(candidate, reason): &(&Candidate, String)| SkippedEntry {
        id: candidate.id.0.clone(),
        method: candidate.method.clone(),
        reason: reason.clone(),
    };
    let mut files = Files::new();
    let manifest = Manifest {
        format: manifest::FORMAT,
        service: config.project.name.clone(),
        week,
        revision: Project::revision(config),
        tests: add_tests(&selection, &mut files),
        skipped: selection.skipped.iter().map(skipped).collect(),
        waiting: selection.waiting,
    };
    files.insert(REPORT.into(), report(&manifest, &selection).html()?.into());
    files.insert(manifest::FILE.into(), (serde_json::to_string_pretty(&manifest)? + "\n").into());
    write(out, files).with_context(|| format!("cannot write the bundle to {}", out.display()))?;
    Ok(manifest)
}

async fn candidates(config: &Config, store: &Store) -> Result<Vec<Candidate>> {
    let service = &config.project.name;
    let project = Project::locate(config)?;
    project.classes(config)?;
    let code = code_context(&project)?;
    let mut settled = adopted_ids(&project.all(|module| &module.test_sources))?;
    settled.extend(store.dismissed(service).await?);
    let mut analyses = store.analyses(service).await?;
    let behaviours = store.behaviours(service).await?;
    let total = behaviours.len();
    let mut candidates = Vec::new();
    for behaviour in behaviours {
        if let Some(analysis) = analyses.remove(&behaviour.id).filter(|analysis| analysis.context.starts_with(&code)) {
            candidates.push(Candidate {
                settled: settled.contains(&behaviour.id),
                id: behaviour.id,
                method: behaviour.method,
                analysis,
                calls: behaviour.calls,
            });
        }
    }
    if candidates.len() < total {
        let behind = format!(
            "{} not been analyzed on the code as it is now",
            count(total - candidates.len(), "behaviour") + if total - candidates.len() == 1 { " has" } else { " have" }
        );
        if candidates.is_empty() {
            bail!("{behind}. Run `evertest analyze` first");
        }
        eprintln!("warning: {behind}. Run `evertest analyze` to have them in the bundle");
    }
    Ok(candidates)
}

fn add_tests(selection: &Selection, files: &mut Files) -> Vec<TestEntry> {
    let mut classes = BTreeMap::new();
    let mut entries = Vec::new();
    for (candidate, name) in selection.tests.iter().zip(names(selection)) {
        let (test, method) =
            (test_of(candidate), candidate.analysis.behaviour.clone().unwrap_or_default().focal().clone());
        let is_finding = candidate.analysis.verdict() == Verdict::ErrorProne;
        let class = format!("{}{}", test.subject, if is_finding { "FindingTest" } else { "RecordedTest" });
        let class_name = format!("{}.{class}", test.package_name).trim_start_matches('.').to_owned();
        let is_junit4 = test.imports.iter().any(|import| import == Framework::JUnit4.test_annotation());
        let file =
            classes.entry(class_name.clone()).or_insert_with(|| TestFile::empty(&test.package_name, &class, is_junit4));
        let name = file.add(&method_of(candidate, &name));
        files.extend(
            test.resources.iter().map(|resource| (format!("resources/{}", resource.path), resource.content.clone())),
        );
        if test.needs_helper {
            files.insert(format!("java/{}", source_path(HELPER_CLASS)), HELPER_SOURCE.into());
        }
        entries.push(TestEntry {
            id: candidate.id.0.clone(),
            method: candidate.method.clone(),
            signature: method.signature(),
            module: candidate.analysis.module.clone(),
            verdict: candidate.analysis.verdict().to_string(),
            expect: if is_finding { Expect::Fail } else { Expect::Pass },
            origin: "recorded".into(),
            test: format!("{class_name}#{name}"),
            calls: candidate.calls,
            problem: test.problem,
        });
    }
    files.extend(
        classes
            .into_iter()
            .map(|(class_name, file)| (format!("java/{}", source_path(&class_name)), file.text().into())),
    );
    entries
}

fn test_of(candidate: &Candidate) -> GeneratedTest {
    candidate.analysis.test.clone().unwrap_or_default()
}

/// For each test: its own name, unless another test of its class has that too.
fn names(selection: &Selection) -> Vec<String> {
    let tests: Vec<_> = selection.tests.iter().map(|candidate| test_of(candidate)).collect();
    let mut namesakes = BTreeMap::<_, Vec<_>>::new();
    for (position, test) in tests.iter().enumerate() {
        namesakes.entry((&test.package_name, &test.subject, &test.name)).or_default().push(position);
    }
    let mut names = BTreeMap::new();
    for ((.., name), positions) in namesakes {
        let facts: Vec<_> = positions.iter().map(|&position| &tests[position].facts[..]).collect();
        names.extend(positions.into_iter().zip(tell_apart(name, &facts)));
    }
    names.into_values().collect()
}

fn method_of(candidate: &Candidate, name: &str) -> TestMethod {
    let test = test_of(candidate);
    let places = places(&candidate.analysis.gains);
    let why = match (test.problem.as_str(), &places[..]) {
        ("", []) if candidate.analysis.gains.is_empty() => "no test has an input of this shape".into(),
        ("", []) => "no test ends this way".into(),
        ("", places) => format!("no test takes this path at {}", some_of(places, 2)),
        (problem, _) => format!("fails with {problem}"),
    };
    // A class file may give its source any name, and that must not end the comment or start an escape.
    let text = format!("Seen in production {}; {why}.", times(candidate.calls))
        .replace(['*', '\\', '\n', '\r'], "_")
        .replace("<init>", "new");
    let javadoc = match text.split_once("; ").filter(|_| text.len() + "/**  */".len() > WIDTH) {
        Some((seen, why)) => format!("/**\n * {seen};\n * {why}\n */"),
        None => format!("/** {text} */"),
    };
    let code = test.code.replacen(&format!("void {}(", test.name), &format!("void {name}("), 1);
    let method = TestMethod::new(candidate.id.clone(), test.imports, &javadoc, &code);
    TestMethod { class_annotations: test.class_annotations, members: test.members, ..method }
}

fn report(manifest: &Manifest, selection: &Selection) -> Report {
    let reported = |(entry, candidate): (&TestEntry, &&Candidate)| ReportedTest {
        id: entry.id.clone(),
        method: entry.method.clone(),
        name: entry.test.clone(),
        seen: times(entry.calls),
        problem: entry.problem.clone(),
        code: method_of(candidate, entry.test.rsplit('#').next().unwrap_or_default()).code,
        production_text: test_of(candidate).production_text,
    };
    let (findings, tests) =
        manifest.tests.iter().zip(&selection.tests).map(reported).partition(|test| !test.problem.is_empty());
    let skipped = |entry: &SkippedEntry| ReportedSkip {
        id: entry.id.clone(),
        method: entry.method.clone(),
        reason: entry.reason.clone(),
    };
    Report {
        service: manifest.service.clone(),
        week: manifest.week.clone(),
        revision: manifest.revision.clone(),
        findings,
        tests,
        skipped: manifest.skipped.iter().map(skipped).collect(),
        waiting: manifest.waiting,
    }
}

/// Of an earlier bundle in the same folder, only its own parts are replaced.
fn write(out: &Path, files: Files) -> std::io::Result<()> {
    for folder in ["java", "resources"].map(|folder| out.join(folder)) {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(folder)?;
    }
    for (path, content) in files {
        let path = out.join(path);
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, content)?;
    }
    Ok(())
}
