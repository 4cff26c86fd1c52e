//! Compares the agent with JaCoCo in a JVM's first seconds, while the JIT compiler is still at work.

use std::process::Command;

use anyhow::Result;
use evertest_project::Jdk;

use super::{
    Bench,
    libraries::{Jvm, ROUNDS, VARIANTS, WORKLOADS, Workload, compare},
    samples::Samples,
    variant::AgentVariant,
};
use crate::collector_process::CollectorProcess;

const FIRST_SECONDS: usize = 10;
const LATER_SECONDS: usize = 30;
const ROWS: [&str; 3] = ["the first 10 s", "the same after a restart", "after 30 s"];

pub(super) fn measure(bench: &Bench) -> Result<()> {
    println!("\nTime against no agent\n\n| | | JaCoCo | evertest | of JaCoCo's added |");
    for workload in WORKLOADS.iter().filter(|workload| workload.name != "gson") {
        let mut figures = Default::default();
        (0..bench.options.forks).try_for_each(|_| fork(bench, workload, &mut figures))?;
        for (row, [jacoco, ours]) in ROWS.into_iter().zip(figures) {
            let share = (ours.median() - 1.0) / (jacoco.median() - 1.0);
            println!("| {} | {row} | {jacoco} | {ours} | {share:.2} |", workload.name);
        }
    }
    Ok(())
}

/// Adds a time under JaCoCo and one under evertest to each of the `ROWS`. The other variants are steady after their first
/// seconds, so only evertest's JVM runs on before they all take turns.
fn fork(bench: &Bench, workload: &Workload, [first, restarted, later]: &mut [[Samples; 2]; 3]) -> Result<()> {
    let collector = CollectorProcess::start_empty(bench.evertest, bench.folder.join("collector"))?;
    let start = |variant| -> Result<(Jvm, f64)> {
        let mut jvm = Jvm::start(Command::new(Jdk::find()?.tool("java")), bench, &collector, variant, workload)?;
        let runs = jvm.seconds(FIRST_SECONDS)?.iter().sum();
        Ok((jvm, runs))
    };
    let (mut jvms, mut runs): (Vec<_>, Vec<_>) = VARIANTS.into_iter().map(start).collect::<Result<_>>()?;
    compare(&[runs.clone()], first);
    jvms[2].seconds(LATER_SECONDS - FIRST_SECONDS)?;
    let rounds = (0..ROUNDS).map(|_| jvms.iter_mut().map(|jvm| jvm.run(1)).collect());
    compare(&rounds.collect::<Result<Vec<_>>>()?, later);
    drop(jvms);
    runs[2] = start(AgentVariant::Evertest)?.1;
    compare(&[runs], restarted);
    Ok(())
}
