//! Compares the agent's overhead with JaCoCo's when a whole library is watched.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
};

use anyhow::{Context, Result};
use evertest_project::Jdk;
use evertest_store::{BehaviourSelector, Store};

use super::{Bench, output, samples::Samples, variant::AgentVariant};
use crate::collector_process::CollectorProcess;

pub(super) struct Workload {
    pub name: &'static str,
    include: &'static str,
    /// How long the workload takes to warm up under evertest. The other variants are steady in a third of that.
    warm_seconds: usize,
}

pub(super) const WORKLOADS: [Workload; 3] = [
    Workload { name: "jsoup", include: "org.jsoup", warm_seconds: 45 },
    Workload { name: "gson", include: "com.google.gson", warm_seconds: 18 },
    Workload { name: "commons", include: "org.apache.commons.lang3;org.apache.commons.csv", warm_seconds: 18 },
];
pub(super) const VARIANTS: [AgentVariant; 3] = [AgentVariant::Plain, AgentVariant::JaCoCo, AgentVariant::Evertest];
pub(super) const ROUNDS: usize = 3;

/// The input of the late call holds this word. The agent is told to keep it, so that the call can be found in the
/// store. One workload writes it after `0x`, which makes the `x` part of the word.
pub(super) const LATE_CALL_WORD: &str = "latecomer";

pub(super) struct Jvm {
    process: Child,
    rates: BufReader<ChildStdout>,
}

/// Each pair holds the time under JaCoCo and under evertest, relative to the time with no agent.
#[derive(Default)]
struct Figures {
    /// The warm times, with one thread and with two.
    steady: [[Samples; 2]; 2],
    first_minute: [Samples; 2],
    /// The times of the second that follows the late call, which takes a new branch in a hot method.
    late: [Samples; 2],
    captured: usize,
    pause_millis: Samples,
    wake_seconds: Samples,
}

pub(super) fn measure(bench: &Bench) -> Result<()> {
    let mut javas: Vec<_> = bench.options.jdk.iter().map(|home| home.join("bin/java")).collect();
    if javas.is_empty() {
        javas.push(Jdk::find()?.tool("java"));
    }
    for java in &javas {
        println!("\nTime against no agent, with {}\n\n| | | JaCoCo | evertest | of JaCoCo's added |", java.display());
        for workload in &WORKLOADS {
            let mut figures = Figures::default();
            (0..bench.options.forks).try_for_each(|_| fork(bench, java, workload, &mut figures))?;
            let Figures { steady: [one, two], first_minute, late, captured, pause_millis, wake_seconds } = figures;
            for (row, [jacoco, ours]) in
                [("1 thread", one), ("2 threads", two), ("first minute", first_minute), ("late branch", late)]
            {
                let share = (ours.median() - 1.0) / (jacoco.median() - 1.0);
                println!("| {} | {row} | {jacoco} | {ours} | {share:.2} |", workload.name);
            }
            println!(
                "Late branch captured in {captured} of {}. Longest pause {pause_millis:.0} ms. Waking all loses {wake_seconds:.1} s.",
                bench.options.forks
            );
        }
    }
    Ok(())
}

/// The JVMs warm up one after the other, and then take turns by the second, since the machine's speed drifts.
fn fork(bench: &Bench, java: &Path, workload: &Workload, figures: &mut Figures) -> Result<()> {
    let (folder, pauses) = (bench.folder.join("collector"), bench.folder.join("pauses.log"));
    let collector = CollectorProcess::start_empty(bench.evertest, folder.clone())?;
    let (mut jvms, mut first_minute) = (Vec::new(), Vec::new());
    for variant in VARIANTS {
        let is_ours = variant == AgentVariant::Evertest;
        let mut command = Command::new(java);
        command.args(is_ours.then(|| format!("-Xlog:safepoint:file={}", pauses.display())));
        let mut jvm = Jvm::start(command, bench, &collector, variant, workload)?;
        let rates = jvm.seconds(workload.warm_seconds / if is_ours { 1 } else { 3 })?;
        let last = Samples(rates[rates.len() * 2 / 3..].into()).median();
        first_minute.push(rates.iter().sum::<f64>() + last * (60 - rates.len()) as f64);
        jvms.push(jvm);
    }
    compare(&[first_minute], &mut figures.first_minute);

    let mut round = |threads| jvms.iter_mut().map(|jvm| jvm.run(threads)).collect::<Result<Vec<_>>>();
    let [one, two] = [1, 2].map(|threads| (0..ROUNDS).map(|_| round(threads)).collect::<Result<Vec<_>>>());
    let one = one?;
    compare(&one, &mut figures.steady[0]);
    compare(&two?, &mut figures.steady[1]);
    let late = jvms.iter_mut().map(|jvm| jvm.send("late-call").and_then(|()| jvm.run(1))).collect::<Result<_>>()?;
    compare(&[late], &mut figures.late);
    figures.captured += usize::from(has_late_call(&collector)?);

    let rule = ["--service", "bench", "sampling", "set", "scenarios_per_behaviour=4"];
    output(Command::new(bench.evertest).args(rule).current_dir(&folder))?;
    let steady = Samples(one.iter().map(|rates| rates[2]).collect()).median();
    let woken = jvms[2].seconds(workload.warm_seconds / 2)?;
    figures.wake_seconds.0.push(woken.iter().map(|rate| 1.0 - rate / steady).sum());
    figures.pause_millis.0.push(longest_redefinition(&fs::read_to_string(pauses)?));
    Ok(())
}

/// Adds the median ratios to `times`. Each round holds the rates of all variants, with that of no agent first.
pub(super) fn compare(rounds: &[Vec<f64>], times: &mut [Samples; 2]) {
    for (peer, times) in (1..).zip(times) {
        times.0.push(Samples(rounds.iter().map(|rates| rates[0] / rates[peer]).collect()).median());
    }
}

fn longest_redefinition(log: &str) -> f64 {
    let nanos = |line: &str| line.split("Total: ").nth(1)?.split(' ').next()?.parse::<f64>().ok();
    log.lines().filter(|line| line.contains("RedefineClasses")).filter_map(nanos).fold(0.0, f64::max) / 1e6
}

impl Jvm {
    /// `command` is `java` with any options of the caller's.
    pub fn start(
        mut command: Command,
        bench: &Bench,
        collector: &CollectorProcess,
        variant: AgentVariant,
        workload: &Workload,
    ) -> Result<Jvm> {
        command.args(variant.options(bench, collector, workload.include));
        command.args(["-Xms512m", "-Xmx512m", "-cp", &bench.classpath(), "speed.libraries.Main", workload.name]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        Ok(Jvm { rates: BufReader::new(process.stdout.take().context("no output")?), process })
    }

    fn send(&mut self, line: &str) -> Result<()> {
        Ok(writeln!(self.process.stdin.as_mut().context("no input")?, "{line}")?)
    }

    /// Runs the workload for one second, and returns its rate.
    pub fn run(&mut self, threads: u8) -> Result<f64> {
        self.send(&format!("{threads} 1000"))?;
        let mut rate = String::new();
        self.rates.read_line(&mut rate)?;
        rate.trim().parse().context("the workload has failed")
    }

    pub fn seconds(&mut self, count: usize) -> Result<Vec<f64>> {
        (0..count).map(|_| self.run(1)).collect()
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn has_late_call(collector: &CollectorProcess) -> Result<bool> {
    tokio::runtime::Runtime::new()?.block_on(async {
        let store = Store::open(&collector.config).await?;
        let behaviours = store.behaviours("bench", BehaviourSelector::All).await?;
        let ids: Vec<_> = behaviours.iter().map(|behaviour| behaviour.id.0.as_str()).collect();
        Ok(store
            .scenarios("bench", &ids)
            .await?
            .values()
            .flatten()
            .any(|each| format!("{each:?}").contains(LATE_CALL_WORD)))
    })
}
