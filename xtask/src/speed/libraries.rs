//! Whole libraries in scope, beside JaCoCo.

use std::process::Command;

use anyhow::Result;
use evertest_project::Jdk;
use evertest_store::{Store, Which};

use super::{Bench, contestant::Contestant, output, samples::interleave};
use crate::daemon::Daemon;

const WORKLOADS: [(&str, &str); 3] = [
    ("jsoup", "org.jsoup"),
    ("gson", "com.google.gson"),
    ("commons", "org.apache.commons.lang3;org.apache.commons.csv"),
];

/// In the input of the call that each run ends with.
const SURPRISE: &str = "latecomer";

pub(super) fn measure(bench: &Bench) -> Result<()> {
    let mut javas: Vec<_> = bench.options.jdk.iter().map(|home| home.join("bin/java")).collect();
    if javas.is_empty() {
        javas.push(Jdk::find()?.tool("java"));
    }
    let seconds = bench.options.seconds;
    for java in &javas {
        println!("\nTime against no agent, with {}, in runs of {seconds} s\n", java.display());
        println!(
            "| | threads | no agent | JaCoCo | evertest | of JaCoCo's added | JaCoCo, whole run | evertest, whole run | late branch captured |"
        );
        for ((workload, include), threads) in WORKLOADS.iter().flat_map(|workload| [(workload, "1"), (workload, "2")]) {
            let run = |contestant: &Contestant| {
                let sink = Daemon::afresh(bench.evertest, bench.folder.join("sink"))?;
                let mut command = Command::new(java);
                command.args(contestant.options(bench, &sink, include)).args([
                    "-Xms512m",
                    "-Xmx512m",
                    "-cp",
                    &bench.classpath(),
                ]);
                let printed = output(command.args(["speed.libraries.Main", workload, threads, &seconds.to_string()]))?;
                let rates: Vec<f64> = printed.lines().map(str::parse).collect::<Result<_, _>>()?;
                let time = |rates: &[f64]| rates.len() as f64 / rates.iter().sum::<f64>();
                let captured = *contestant == Contestant::Evertest && has_surprise(&sink)?;
                Ok([time(&rates[rates.len() * 2 / 3..]), time(&rates), f64::from(u8::from(captured))])
            };
            let [[plain, plain_whole, _], [jacoco, jacoco_whole, _], [ours, ours_whole, captured]] =
                interleave(bench.options.forks, &[Contestant::Plain, Contestant::JaCoCo, Contestant::Evertest], run)?;
            println!(
                "| {workload} | {threads} | {} | {} | {} | {:.2} | {:.2} | {:.2} | {} of {} |",
                plain.over(&plain),
                jacoco.over(&plain),
                ours.over(&plain),
                (ours.median() - plain.median()) / (jacoco.median() - plain.median()),
                jacoco_whole.over(&plain_whole).median(),
                ours_whole.over(&plain_whole).median(),
                captured.0.iter().sum::<f64>(),
                captured.0.len(),
            );
        }
    }
    Ok(())
}

fn has_surprise(sink: &Daemon) -> Result<bool> {
    tokio::runtime::Runtime::new()?.block_on(async {
        let store = Store::open(&sink.config).await?;
        let behaviours = store.behaviours("bench", Which::All).await?;
        let ids: Vec<_> = behaviours.iter().map(|behaviour| behaviour.id.0.as_str()).collect();
        Ok(store.scenarios("bench", &ids).await?.values().flatten().any(|each| format!("{each:?}").contains(SURPRISE)))
    })
}
