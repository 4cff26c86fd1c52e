//! `cargo xtask bench`: measures evertest's speed beside comparable tools, in one run. The manual has the method and
//! the figures.

mod analyzer;
mod calls;
mod collector;
mod harm;
mod libraries;
mod samples;
mod spring;
mod variant;
mod warm_up;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use crate::{maven, root, run};

const PEERS: [&str; 3] = [
    "org.jacoco:org.jacoco.agent:0.8.16:jar:runtime",
    "io.opentelemetry.javaagent:opentelemetry-javaagent:2.34.0",
    "org.junit.platform:junit-platform-console-standalone:1.14.5",
];

#[derive(Args)]
pub struct Options {
    /// Run only these parts
    parts: Vec<Part>,
    /// How many times each variant is run
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    forks: u8,
    /// The JDKs that the libraries run on [default: the one in use]
    #[arg(long, value_name = "HOME")]
    jdk: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Libraries,
    WarmUp,
    Calls,
    Captures,
    Harm,
    Spring,
    Collector,
    Analyzer,
    Edit,
    Backlog,
}

/// What every part of the benchmark needs.
struct Bench<'a> {
    evertest: &'a Path,
    folder: PathBuf,
    options: &'a Options,
}

pub fn bench(evertest: &Path, options: &Options) -> Result<()> {
    let bench = Bench { evertest, folder: root().join("target/speed"), options };
    bench.prepare()?;
    for part in Part::value_variants().iter().filter(|part| options.has(part)) {
        match part {
            Part::Libraries => libraries::measure(&bench)?,
            Part::WarmUp => warm_up::measure(&bench)?,
            Part::Calls => calls::calls(&bench)?,
            Part::Captures => calls::captures(&bench)?,
            Part::Harm => harm::measure(&bench)?,
            Part::Spring => spring::measure(&bench)?,
            Part::Collector => collector::measure(&bench)?,
            Part::Analyzer => analyzer::measure(&bench)?,
            Part::Edit => analyzer::after_an_edit(&bench)?,
            Part::Backlog => analyzer::behind_a_backlog(&bench)?,
        }
    }
    Ok(())
}

impl Options {
    pub fn needs_optimising(&self) -> bool {
        self.has(&Part::Collector)
    }

    fn has(&self, part: &Part) -> bool {
        self.parts.is_empty() || self.parts.contains(part)
    }
}

impl Bench<'_> {
    fn prepare(&self) -> Result<()> {
        let build = format!("-Devertest.build={}", self.folder.display());
        let goals = ["package", "dependency:copy-dependencies", "-DincludeScope=runtime", "-DskipTests"];
        run(maven().args(["-q", "-Pspeed", "-pl", ":evertest-speed", "-am", &build]).args(goals))?;
        for peer in PEERS {
            let place = [format!("-Dartifact={peer}"), format!("-DoutputDirectory={}", self.folder.display())];
            run(maven().args(["-q", "-N", "dependency:copy", "-Dmdep.stripVersion"]).args(place))?;
        }
        output(Command::new(self.evertest).args(["agent", "--out"]).arg(self.folder.join("evertest-agent.jar")))
            .map(drop)
    }

    fn classpath(&self) -> String {
        format!("{0}/evertest-speed/evertest-speed.jar:{0}/evertest-speed/dependency/*", self.folder.display())
    }
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// Reads a figure such as `VmRSS` from a process's status, in MB.
pub fn memory_mb(process: u32, name: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let kib = status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().nth(1)?.parse::<f64>().ok());
    Ok(kib.with_context(|| format!("the process has no {name}"))? * 1.024e-3)
}
