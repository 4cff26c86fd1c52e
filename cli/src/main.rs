//! The one binary.

mod agent_run;
mod commands;
mod jars;
mod output;

use std::{ffi::OsString, path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{Parser, Subcommand};
use evertest_config::{Config, ConfigError};
use evertest_store::{Store, engine};

use crate::{commands::*, output::Output};

/// Turns what Java code does in production into the tests it lacks.
#[derive(Parser)]
#[command(
    version,
    after_help = "New here? `evertest demo` shows the whole job. In your project: init, record, baseline, analyze, bundle, apply."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The configuration. Data is kept in .evertest/ beside it
    #[arg(long, global = true, value_name = "FILE", default_value = Config::FILE_NAME)]
    config: PathBuf,
    /// The service whose data to use [default: the project's name]
    #[arg(long, global = true, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    service: Option<String>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run the whole job on a bundled example
    Demo {
        /// A new or empty folder for the example [default: a temporary one, which is kept]
        #[arg(long)]
        dir: Option<PathBuf>,
    },
    /// Write evertest.toml for a Maven or Gradle project
    Init,
    /// Check the configuration, the JDK, the project and the store
    Doctor,
    /// Run a command, and record every JVM that it starts
    Record {
        #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
        command: Vec<OsString>,
    },
    /// Run the project's own suite, to learn what it already tests
    Baseline {
        /// What runs the suite [default: `project.test`, or Maven's or Gradle's]
        #[arg(trailing_var_arg = true, value_name = "CMD")]
        command: Vec<OsString>,
    },
    /// Judge what is new, and write and verify its tests
    Analyze {
        /// Analyze these again, and write their tests even if they are already tested
        #[arg(value_name = "ID")]
        ids: Vec<String>,
    },
    /// List the recorded scenarios, one for each behaviour
    Scenarios,
    /// Show a scenario with its values, its evidence and its test
    Explain {
        /// An id, or the start of one
        id: String,
    },
    /// Write the pending tests to a folder
    Bundle {
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Merge a bundle into the project's tests
    Apply {
        #[arg(value_name = "DIR")]
        bundle: PathBuf,
    },
    /// Keep tests out of later bundles
    Dismiss {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// Let them in again
        #[arg(long)]
        undo: bool,
    },
    /// Write the Java agent's jar, for use with -javaagent
    Agent {
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Start the agent in a JVM that is running. It sends to `evertest collector`
    Attach {
        pid: u32,
        /// Where the agent finds the collector [default: `collector.listen`]
        #[arg(long, value_name = "URL")]
        collector: Option<String>,
    },
    /// Store what agents send, until stopped
    Collector,
    #[command(name = engine::SUBCOMMAND, hide = true)]
    Engine { library: PathBuf, folder: PathBuf },
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = match &arguments.command {
        Command::Engine { library, folder } => engine::serve(library, folder).map(|()| ExitCode::SUCCESS),
        _ => run(arguments),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(if error.is::<ConfigError>() { 2 } else { 1 })
    })
}

#[tokio::main]
async fn run(arguments: Arguments) -> Result<ExitCode> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_ansi(false).with_target(false).init();
    let output = Output { json: arguments.json };
    let load = || -> Result<Config> {
        let mut config = Config::load(&arguments.config)?;
        config.project.name = arguments.service.clone().unwrap_or(config.project.name);
        Ok(config)
    };
    let open = async || -> Result<(Config, Store)> {
        let config = load()?;
        let store = Store::open(&config).await?;
        Ok((config, store))
    };
    match &arguments.command {
        Command::Record { command } => {
            let (config, store) = open().await?;
            return Ok(record::run(&config, &store, agent_run::command(command)?).await?.into());
        }
        Command::Doctor => return doctor::run(&load()?, output).await,
        Command::Demo { dir } => demo::run(dir.as_deref(), output).await?,
        Command::Init => init::run(&arguments.config, output)?,
        Command::Agent { out } => agent::run(out, output)?,
        Command::Attach { pid, collector } => attach::run(&load()?, *pid, collector.as_deref(), output)?,
        Command::Apply { bundle } => apply::run(&load()?, bundle, output)?,
        Command::Baseline { command } => baseline::run(&open().await?, command, output).await?,
        Command::Analyze { ids } => analyze::run(&open().await?, ids, output).await?,
        Command::Scenarios => scenarios::run(&open().await?, output).await?,
        Command::Explain { id } => explain::run(&open().await?, id, output).await?,
        Command::Bundle { out } => bundle::run(&open().await?, out, output).await?,
        Command::Dismiss { ids, undo } => dismiss::run(&open().await?, ids, *undo, output).await?,
        Command::Collector => collector::run(&open().await?).await?,
        Command::Engine { .. } => unreachable!("it runs without a runtime"),
    }
    Ok(ExitCode::SUCCESS)
}
