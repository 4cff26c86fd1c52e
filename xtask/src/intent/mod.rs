//! How many injected defects contradict what their methods' declarations promise, and how much unchanged code seems to.

pub mod defects;

use std::{collections::BTreeSet, fs, path::Path};

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::Value;

use self::defects::{Defect, KINDS};
use crate::{
    model::Choice,
    quality::{
        shuffled,
        trial::{QUICK_START, Trial, build_tools},
    },
    subject::SUBJECTS,
};

/// A defect may make a loop endless.
const TEST_OPTIONS: [&str; 3] = [
    QUICK_START,
    "-Djunit.jupiter.execution.timeout.default=3s",
    "-Djunit.jupiter.execution.timeout.thread.mode.default=SEPARATE_THREAD",
];

#[derive(Args)]
pub struct Options {
    #[arg(long, default_value_t = 150)]
    defects: usize,
    /// Another number draws other methods
    #[arg(long, default_value_t = 1)]
    draw: u32,
    /// Ask a model about so many defects too, with and without their bodies
    #[arg(long, default_value_t = 0)]
    sample: usize,
    #[command(flatten)]
    model: Choice,
    /// Only ask the model, about what is in target/intent
    #[arg(long, requires = "sample")]
    recorded: bool,
}

pub fn bench(evertest: &Path, options: &Options) -> Result<()> {
    let [sound, defective] =
        ["sound", "defective"].map(|name| Trial::within(&format!("target/intent/{name}"), SUBJECTS[2], evertest));
    if !options.recorded {
        without_a_model(&sound, &defective, options)?;
    }
    if options.sample > 0 { with_a_model(&sound, &defective, options) } else { Ok(()) }
}

fn without_a_model(sound: &Trial, defective: &Trial, options: &Options) -> Result<()> {
    build_tools()?;
    sound.prepare().and_then(|()| defective.prepare())?;
    let mut defects = defects::draw(defective, options.defects, options.draw)?;
    defects::inject(defective, &mut defects)?;
    let (first, second) = sound.halves()?;
    let is_theirs = |test: &String| {
        defects.iter().any(|it| it.method.split(['#', '$']).next().is_some_and(|class| test.starts_with(class)))
    };
    let tests = Vec::from_iter(first.into_iter().chain(second).filter(is_theirs));
    let scopes = Vec::from_iter(defects.iter().flat_map(|defect| ["--method", &defect.method]));
    let run = |trial: &Trial| -> Result<_> {
        trial.run_tests("record", "production", &tests, &TEST_OPTIONS)?;
        trial.json(&[&["analyze"], &scopes[..]].concat())?;
        let recorded = trial.json(&["scenarios"])?;
        // A method that only moves values is no focal method.
        let focal = methods(&recorded, |_| true);
        let scopes = defects.iter().filter(|it| focal.contains(&it.method)).flat_map(|it| ["--method", &it.method]);
        trial.json(&[vec!["explore", "--budget", "30s"], scopes.collect()].concat())?;
        Ok([recorded, trial.json(&["scenarios"])?])
    };
    let (clean, spoilt) = std::thread::scope(|scope| {
        let (clean, spoilt) = (scope.spawn(|| run(sound)), run(defective));
        anyhow::Ok((clean.join().map_err(|_| anyhow::anyhow!("it panicked"))??, spoilt?))
    })?;
    report(&defects, &clean, &spoilt);
    Ok(())
}

/// Of the recording alone, and with a search after it. A method that has the same alarm when unchanged is not caught.
fn report(defects: &[Defect], clean: &[Value; 2], spoilt: &[Value; 2]) {
    let recorded = methods(&spoilt[0], |_| true);
    println!(
        "{} defects, of which the tests call {}.",
        defects.len(),
        defects.iter().filter(|it| recorded.contains(&it.method)).count()
    );
    println!(
        "| | caught by intent | {} | or as a new crash | false alarms |\n|{}",
        KINDS.join(" | "),
        "---|".repeat(KINDS.len() + 4)
    );
    for ((name, clean), spoilt) in ["recorded", "and explored"].into_iter().zip(clean).zip(spoilt) {
        let alarms = methods(clean, contradicts);
        let caught = &methods(spoilt, contradicts) - &alarms;
        let crashed = &(&methods(spoilt, is_finding) - &methods(clean, is_finding)) | &caught;
        let count = |among: &BTreeSet<String>, kind: &str| {
            let own = Vec::from_iter(defects.iter().filter(|it| kind.is_empty() || it.kind == kind));
            format!("{} of {}", own.iter().filter(|it| among.contains(&it.method)).count(), own.len())
        };
        let by_kind = KINDS.map(|kind| count(&caught, kind)).join(" | ");
        println!("| {name} | {} | {by_kind} | {} | {} |", count(&caught, ""), count(&crashed, ""), count(&alarms, ""));
        eprintln!("{name}, false alarms: {alarms:?}");
    }
}

/// One behaviour of each sampled method: one whose test is not what it is on the unchanged code.
fn with_a_model(sound: &Trial, defective: &Trial, options: &Options) -> Result<()> {
    let (clean, spoilt) = (sound.json(&["scenarios"])?, defective.json(&["scenarios"])?);
    let code = |entry: &Value| entry["analysis"]["test"]["code"].clone();
    let (unchanged, mut seen) = (Vec::from_iter(entries(&clean).map(code)), BTreeSet::new());
    let shows = |it: &&Value| {
        it["verdict"] == "need-test"
            && it["behaviour"]["thrown"].is_null()
            && code(it).is_string()
            && !unchanged.contains(&code(it))
    };
    let mut sample = shuffled(entries(&spoilt).filter(shows).collect(), |entry| entry["id"].to_string());
    sample.retain(|entry| seen.insert(entry["method"].to_string()));
    let ids = Vec::from_iter(sample.iter().take(options.sample).filter_map(|entry| entry["id"].as_str()));
    ensure!(!ids.is_empty(), "no behaviour shows a defect");
    let (table, _server) = options.model.start()?;
    for intent in ["declaration", "body"] {
        let config = fs::read_to_string(defective.path("evertest.toml"))? + &table + &format!("intent = {intent:?}\n");
        fs::write(defective.path("model.toml"), config)?;
        // The scope is empty, so that only these are analyzed.
        defective.json(&[&["--config", "model.toml", "analyze", "--method", "none"], &ids[..]].concat())?;
        let caught =
            methods(&defective.json(&["scenarios"])?, |it| contradicts(it) && ids.iter().any(|id| it["id"] == *id));
        println!("From the {intent}: {} of {} are suspected.", caught.len(), ids.len());
    }
    Ok(())
}

fn entries(scenarios: &Value) -> impl Iterator<Item = &Value> {
    scenarios.as_array().into_iter().flatten()
}

fn methods(scenarios: &Value, wanted: impl Fn(&Value) -> bool) -> BTreeSet<String> {
    entries(scenarios)
        .filter(|entry| wanted(entry))
        .filter_map(|entry| entry["method"].as_str().map(String::from))
        .collect()
}

fn is_finding(entry: &Value) -> bool {
    entry["verdict"] == "error-prone" && entry["analysis"]["test"].is_object()
}

fn contradicts(entry: &Value) -> bool {
    is_finding(entry) && entry["analysis"]["contradiction"].is_object()
}
