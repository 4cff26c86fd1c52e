//! Runs a program's workload: under JaCoCo, under `evertest record`, or with the agent as in production.

use std::{fmt, path::Path};

use anyhow::Result;
use clap::ValueEnum;

use crate::{collector_process::CollectorProcess, quality::project::LibraryProject, subject::Subject};

/// Each workload has this main class. It runs one round, and then more until the seconds in its argument have passed.
const MAIN_CLASS: &str = "workload.Main";
const AGENT: &str = "evertest-agent.jar";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Mode {
    /// Run the workload once under `evertest record`
    Record,
    /// Repeat the workload, while the agent samples by its defaults and sends to a collector
    Production,
}

/// Leaves the coverage of one round in `production.exec`. evertest is not attached, so both modes are held to the same
/// branches.
pub fn measure_coverage(project: &LibraryProject) -> Result<()> {
    project.succeed("workload", project.command("java").arg(project.jacoco("production")).args(workload(project, 0)?))
}

pub fn under_record(project: &LibraryProject) -> Result<()> {
    project.succeed("record", project.evertest(&["record", "--", "java"]).args(workload(project, 0)?))
}

pub fn in_production(project: &LibraryProject, evertest: &Path, seconds: u32) -> Result<()> {
    project.succeed("agent", &mut project.evertest(&["agent", "--out", AGENT]))?;
    // The collector acknowledges only what it has stored, so it may be killed once the JVM has ended.
    let collector = CollectorProcess::start(evertest, &project.path(""))?;
    let Subject { name, package } = project.subject;
    let agent = format!("-javaagent:{AGENT}=collector={},service={name},include={package}", collector.agents);
    project.succeed("production", project.command("java").arg(agent).args(workload(project, seconds)?))
}

/// Returns the arguments with which `java` runs the workload.
fn workload(project: &LibraryProject, seconds: u32) -> Result<[String; 4]> {
    Ok(["-cp".into(), project.classpath(&[])?, MAIN_CLASS.into(), seconds.to_string()])
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Mode::Record => "record",
            Mode::Production => "production",
        })
    }
}
