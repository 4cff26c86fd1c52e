//! `bench explore`: measures with JaCoCo how much of a class is covered by the tests that a search finds.

use std::{collections::BTreeMap, fs, path::Path, process::Command, sync::Mutex, thread};

use anyhow::{Context, Result, anyhow};
use clap::{Args, ValueEnum};
use roxmltree::{Document, Node, ParsingOptions};

use crate::{
    quality::{
        bundle::Bundle,
        project::{LibraryProject, build_tools},
        shuffled,
    },
    run,
    subject::{JVM_OPTIONS, SUBJECTS, Subject, chosen},
};

/// A class with fewer branches than this leaves nothing to search for.
const MIN_BRANCHES: usize = 10;
const PARALLEL_LIBRARIES: usize = 2;

#[derive(Args)]
pub struct Options {
    /// Run only these libraries, such as commons-csv
    libraries: Vec<String>,
    /// How long to search each class
    #[arg(long, default_value = "30s")]
    budget: String,
    /// How many classes to draw from each library
    #[arg(long, default_value_t = 6)]
    classes: usize,
    #[arg(long, value_enum, value_delimiter = ',', default_value = "recorded,full,no-entropy,no-seeds,random")]
    variants: Vec<Variant>,
    /// The threshold for the variant `full`, in place of evertest's default
    #[arg(long)]
    entropy_threshold: Option<String>,
    /// Keep the recordings in target/explore, and their analyses
    #[arg(long)]
    recorded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Variant {
    /// Do not search, and measure only the tests of the recording
    Recorded,
    Full,
    NoEntropy,
    /// Search without the recording
    NoSeeds,
    /// Try random inputs, without the recording
    Random,
}

/// The number of covered branches and of all branches, for each top-level class.
type Branches = BTreeMap<String, [usize; 2]>;

struct Outcome {
    branches: Branches,
    tests: usize,
    findings: usize,
    /// How many tests and findings did not end as the manifest says.
    broken: usize,
}

pub fn bench(evertest: &Path, options: &Options) -> Result<()> {
    build_tools()?;
    let (waiting, done) = (Mutex::new(chosen(&SUBJECTS, &options.libraries)?), Mutex::new(Vec::new()));
    let work = || -> Result<()> {
        while let Some(subject) = waiting.lock().ok().and_then(|mut all| all.pop()) {
            let outcomes = library(subject, evertest, options)?;
            done.lock().map_err(|_| anyhow!("another library has failed"))?.push(outcomes);
        }
        Ok(())
    };
    thread::scope(|scope| {
        [(); PARALLEL_LIBRARIES]
            .map(|()| scope.spawn(work))
            .into_iter()
            .try_for_each(|it| it.join().ok().context("it panicked")?)
    })?;
    let done = done.into_inner()?;
    println!("| | branches | mean of the classes | tests | findings | not as promised |\n|---|---|---|---|---|---|");
    for (position, variant) in options.variants.iter().enumerate() {
        let outcomes = Vec::from_iter(done.iter().map(|all| &all[position]));
        let classes = Vec::from_iter(outcomes.iter().flat_map(|outcome| outcome.branches.values()));
        let [covered, all] = [0, 1].map(|side| classes.iter().map(|counts| counts[side]).sum::<usize>());
        let mean = classes.iter().map(|[covered, all]| 100.0 * *covered as f64 / *all as f64).sum::<f64>()
            / classes.len() as f64;
        let [tests, findings, broken] = [|it: &Outcome| it.tests, |it: &Outcome| it.findings, |it: &Outcome| it.broken]
            .map(|count| outcomes.iter().map(|it| count(it)).sum::<usize>());
        println!(
            "| {variant:?} | {covered} of {all}, {:.1}% | {mean:.1}% | {tests} | {findings} | {broken} |",
            100.0 * covered as f64 / all as f64
        );
    }
    Ok(())
}

fn library(subject: Subject, evertest: &Path, options: &Options) -> Result<Vec<Outcome>> {
    let project = LibraryProject::within("target/explore", subject, evertest);
    if !options.recorded {
        project.prepare()?;
    }
    let sizeable = branches(&project, &[])?.into_iter().filter(|(_, [_, all])| *all >= MIN_BRANCHES);
    let mut classes = shuffled(sizeable.map(|(class, _)| class).collect(), String::clone);
    classes.truncate(options.classes);
    if !options.recorded {
        project.run_tests("record", "production", &project.halves()?.0, &[])?;
        for class in &classes {
            project.succeed("analyze", &mut project.evertest(&["analyze", "--method", class]))?;
        }
        fs::rename(project.path(".evertest"), project.path("recording"))?;
    }
    let outcome = |&variant: &Variant| {
        search(&project, variant, &classes, options)?;
        let mut outcome = measure(&project, &format!("{variant:?}"))?;
        outcome.branches.retain(|class, _| classes.contains(class));
        outcome
            .branches
            .iter()
            .for_each(|(class, [covered, all])| eprintln!("{variant:?} {class}: {covered} of {all}"));
        Ok(outcome)
    };
    options.variants.iter().map(outcome).collect()
}

fn search(project: &LibraryProject, variant: Variant, classes: &[String], options: &Options) -> Result<()> {
    let _ = fs::remove_dir_all(project.path(".evertest"));
    if ![Variant::NoSeeds, Variant::Random].contains(&variant) {
        run(Command::new("cp").arg("-a").args(["recording", ".evertest"].map(|name| project.path(name))))?;
    }
    let flags = match (variant, &options.entropy_threshold) {
        (Variant::NoEntropy, _) => vec!["--entropy-threshold", "0"],
        (Variant::Random, _) => vec!["--random"],
        (_, Some(threshold)) => vec!["--entropy-threshold", threshold],
        _ => Vec::new(),
    };
    for class in classes.iter().filter(|_| variant != Variant::Recorded) {
        let command = [&["explore", "--method", class, "--budget", &options.budget], &flags[..]].concat();
        // The command's failure is ignored, since a class may have no method that a test can call.
        project.logged(&format!("{variant:?}-{class}"), &mut project.evertest(&command))?;
    }
    Ok(())
}

/// Bundles and runs the tests. Findings are left out of the coverage, since `apply` disables them.
fn measure(project: &LibraryProject, name: &str) -> Result<Outcome> {
    let bundle = Bundle::write(project, &format!("bundle-{name}"))?;
    let as_promised = bundle.run(name, &JVM_OPTIONS)?;
    let findings = bundle.tests.iter().filter(|test| test.is_finding()).count();
    Ok(Outcome {
        branches: branches(project, &[name])?,
        tests: bundle.tests.len() - findings,
        findings,
        broken: as_promised.whole - as_promised.part,
    })
}

fn branches(project: &LibraryProject, runs: &[&str]) -> Result<Branches> {
    let xml = project.coverage_xml(runs)?;
    let document = Document::parse_with_options(&xml, ParsingOptions { allow_dtd: true, ..Default::default() })?;
    let mut branches = Branches::new();
    for class in document.descendants().filter(|node| node.has_tag_name("class")) {
        let name = class.attribute("name").unwrap_or_default().split('$').next().unwrap_or_default().replace('/', ".");
        if let Some(counter) = class.children().find(|node: &Node| node.attribute("type") == Some("BRANCH")) {
            let [covered, missed] =
                ["covered", "missed"].map(|side| counter.attribute(side).unwrap_or_default().parse::<usize>());
            let (counts, covered) = (branches.entry(name).or_default(), covered?);
            *counts = [counts[0] + covered, counts[1] + covered + missed?];
        }
    }
    Ok(branches)
}
