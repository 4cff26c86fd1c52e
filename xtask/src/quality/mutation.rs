//! How many of PIT's mutants, on the lines that the bundle newly covers, its tests kill.

use std::{collections::BTreeSet, fs};

use anyhow::Result;

use super::{
    coverage,
    report::Share,
    shuffled,
    trial::{LIBRARY, QUICK_START, SHIPPED, Trial},
};
use crate::subject::JVM_OPTIONS;

/// PIT takes a second or so for a mutant, so of more lines a sample is taken.
const MOST_LINES: usize = 150;

/// By the bundle's tests, and by those that played production.
pub fn kills(trial: &Trial) -> Result<(Share, Share)> {
    let gaps = coverage::gaps(trial)?.into_iter();
    let mut lines = shuffled(
        gaps.filter(|(_, gap)| gap.branches.part + gap.instructions.part > 0).map(|(line, _)| line).collect(),
        String::clone,
    );
    lines.truncate(MOST_LINES);
    fs::write(trial.path("lines.txt"), lines.join("\n"))?;
    let classes: BTreeSet<_> =
        lines.iter().filter_map(|line| line.split(".java:").next()).map(|file| file.replace('/', ".")).collect();
    let classes: Vec<_> = classes.iter().map(|class| format!("{class},{class}$*")).collect();
    let classpath = trial.classpath(&[&format!("{SHIPPED}/target/test-classes")])?;
    let pit = |name: &str, tests: &str| -> Result<Share> {
        let mut pit = trial.tool(&[], &classpath, "org.pitest.mutationtest.commandline.MutationCoverageReport");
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
        trial.succeed(name, pit.arg("--mutableCodePaths").arg(trial.path(LIBRARY)))?;
        let xml = fs::read_to_string(trial.path(name).join("mutations.xml"))?;
        let document = roxmltree::Document::parse(&xml)?;
        Ok(Share::of(
            document.descendants().filter_map(|node| node.attribute("detected")).map(|detected| detected == "true"),
        ))
    };
    Ok((pit("pit-bundle", "*RecordedTest")?, pit("pit-production", &trial.halves()?.0.join(","))?))
}
