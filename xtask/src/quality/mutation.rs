//! Counts the mutants of PIT's that the bundle's tests kill, on the lines that the bundle newly covers.

use std::{collections::BTreeSet, fs};

use anyhow::Result;

use super::{
    coverage::{self, Gaps},
    project::{LIBRARY, LibraryProject, QUICK_START, SHIPPED},
    report::Share,
    shuffled,
};
use crate::subject::JVM_OPTIONS;

/// PIT takes about a second for each mutant, so any more lines than this are sampled.
const MAX_LINES: usize = 150;

/// Returns the share of mutants killed by the bundle's tests, and by the tests that played production.
pub fn kills(project: &LibraryProject) -> Result<(Share, Share)> {
    let lines = sample(&coverage::gaps(project, &["suite"])?);
    let classpath = project.classpath(&[&format!("{SHIPPED}/target/test-classes")])?;
    let pit = |name: &str, tests: &str| killed(project, name, &lines, tests, &classpath);
    Ok((pit("pit-bundle", "*RecordedTest")?, pit("pit-production", &project.halves()?.0.join(","))?))
}

/// Draws lines on which the bundle closes some of the gap.
pub fn sample(gaps: &Gaps) -> Vec<String> {
    let closed = gaps.iter().filter(|(_, gap)| gap.branches.part + gap.instructions.part > 0);
    let mut lines = shuffled(closed.map(|(line, _)| line.clone()).collect(), String::clone);
    lines.truncate(MAX_LINES);
    lines
}

/// Returns the share of these lines' mutants that the test classes matching `tests` kill. PIT reports to the folder
/// `name`.
pub fn killed(project: &LibraryProject, name: &str, lines: &[String], tests: &str, classpath: &str) -> Result<Share> {
    fs::write(project.path("lines.txt"), lines.join("\n"))?;
    let classes: BTreeSet<_> =
        lines.iter().filter_map(|line| line.split(".java:").next()).map(|file| file.replace('/', ".")).collect();
    let classes: Vec<_> = classes.iter().map(|class| format!("{class},{class}$*")).collect();
    let mut pit = project.tool(&[], classpath, "org.pitest.mutationtest.commandline.MutationCoverageReport");
    pit.args([
        "--reportDir",
        name,
        "--sourceDirs",
        "sources",
        "--outputFormats",
        "XML",
        "--threads",
        "2",
        "--skipFailingTests",
        "true",
    ]);
    pit.args([
        "--targetClasses",
        &classes.join(","),
        "--targetTests",
        tests,
        "--jvmArgs",
        &format!("{QUICK_START},{}", JVM_OPTIONS.join(",")),
    ]);
    project.succeed(name, pit.arg("--mutableCodePaths").arg(project.path(LIBRARY)))?;
    let xml = fs::read_to_string(project.path(name).join("mutations.xml"))?;
    let document = roxmltree::Document::parse(&xml)?;
    Ok(Share::of(
        document.descendants().filter_map(|node| node.attribute("detected")).map(|detected| detected == "true"),
    ))
}
