//! Defines the command line, and finds the config and the API that its global options select.
//!
//! The doc comments on these types are the text of `--help`. A command with many options defines them in its own module.

use std::{ffi::OsString, path::PathBuf};

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};
use evertest_config::{Config, ConfigError};
use evertest_store::{Store, engine};

use crate::{
    api::{Api, Remote},
    commands::{analyze, dataset, eval, evolve, explore, generate, sampling, scenarios},
    daemon,
};

/// Turns what Java code does in production into the tests it lacks.
#[derive(Parser)]
#[command(
    version,
    after_help = "New here? `evertest demo` shows the whole job. In your project: init, record, baseline, analyze, bundle, apply."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// The config file. Data is kept in .evertest/ beside it
    #[arg(long, global = true, value_name = "FILE", default_value = Config::FILE_NAME)]
    pub config: PathBuf,
    /// The service whose data to use [default: the project's name]
    #[arg(long, global = true, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub service: Option<String>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[command(flatten)]
    pub remote: Remote,
}

#[derive(Subcommand)]
pub enum Command {
    /// Record, analyze and bundle tests for a built-in example project
    Demo {
        /// A new or empty folder for the example [default: a new temporary folder, which is kept]
        #[arg(long)]
        dir: Option<PathBuf>,
    },
    /// Write evertest.toml for a Maven or Gradle project
    Init,
    /// Check the config, the JDK, the project, the store, Kafka and the language model
    Doctor,
    /// Run a command with the agent in every JVM that it starts, and store the calls that are seen
    Record {
        /// The command to run, as in: evertest record -- java -jar app.jar
        #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
        command: Vec<OsString>,
    },
    /// Run the project's own tests, to learn what they already cover
    Baseline {
        /// The command that runs the tests [default: `project.test`, or else Maven's or Gradle's]
        #[arg(trailing_var_arg = true, value_name = "CMD")]
        command: Vec<OsString>,
    },
    /// Judge the newly recorded behaviours, and write and verify tests for them
    Analyze {
        /// Behaviours to analyze again. Each gets a test even if it is already tested
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        #[command(flatten)]
        only: analyze::Scopes,
    },
    /// List the crashes that were found, with the state of each and how often it happened
    Findings,
    /// List the recorded scenarios, one for each behaviour
    Scenarios(scenarios::Options),
    /// Show a scenario's values, the evidence for its verdict, and its test or why it has none
    Explain {
        /// The scenario's id, or its first few digits
        id: String,
    },
    /// Write the pending tests, or a week's bundle, to a folder
    Bundle {
        /// The folder to write to. It must be new, empty or an earlier bundle
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Write this weekly bundle, as in 2026-W52 or `latest`, and not the pending tests
        #[arg(long)]
        week: Option<String>,
    },
    /// Merge a bundle into the project's tests
    Apply {
        /// The bundle's folder, or its downloaded zip file
        #[arg(value_name = "BUNDLE")]
        bundle: PathBuf,
    },
    /// Keep tests, or crashes and their findings, out of later bundles
    Dismiss {
        /// The ids of the tests or crashes
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// Allow them in bundles again
        #[arg(long)]
        undo: bool,
    },
    /// Delete a service's data, or that of one method, class or package, from stored bundles too
    Erase {
        /// Erase only this method, as in com.acme.Pricing#total, or this class or package
        #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
        method: Option<String>,
    },
    /// Show or change what running agents capture
    Sampling(sampling::Options),
    /// Search for inputs that take branches which neither the tests nor production take
    Explore(explore::Options),
    /// Have the language model write tests from source alone, for methods that nothing has called
    Generate(generate::Options),
    /// Repair the tests that changes since a git revision have broken, and replay production's calls on both versions
    Evolve(evolve::Options),
    /// Serve findings, tests and replays to a coding agent, by the Model Context Protocol on standard input and output
    Mcp,
    /// Export data for fine-tuning a language model
    Dataset(dataset::Options),
    /// Score the language model's verdicts on labelled scenarios
    Eval(eval::Options),
    /// Write the Java agent's jar, for use with -javaagent
    Agent {
        /// Where to write the jar
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Start the agent in a running JVM. It sends to `evertest serve` or `evertest collector`
    Attach {
        /// The JVM's process id, as `jps` lists it
        pid: u32,
        /// The collector's address, as the JVM reaches it [default: `collector.listen`]
        #[arg(long, value_name = "URL")]
        collector: Option<String>,
    },
    /// Run the collector, the analyzer and the web pages in one process, until stopped
    Serve(daemon::Options),
    /// Run the collector, which stores what agents send, until stopped
    Collector(daemon::Options),
    /// Run the analyzer, which judges what is stored and makes the weekly bundles, until stopped
    Analyzer(daemon::Options),
    #[command(name = engine::SUBCOMMAND, hide = true)]
    Engine { library: PathBuf, folder: PathBuf },
}

impl Arguments {
    /// Loads the config, with `--service` in place of the project's name.
    pub fn load_config(&self) -> Result<Config> {
        let mut config = Config::load(&self.config)?;
        config.project.name = self.service.clone().unwrap_or(config.project.name);
        Ok(config)
    }

    /// Loads the config for a command that needs its `[project]` section.
    pub fn project_config(&self) -> Result<Config> {
        let (config, file) = (self.load_config()?, self.config.display());
        ensure!(
            config.has_project(),
            ConfigError(format!("{file} has no [project], with its `name` and `include`. Run this in your project"))
        );
        Ok(config)
    }

    /// Loads the config for a command that can work on an uploaded build if `--service` names one.
    pub fn service_or_project_config(&self) -> Result<Config> {
        if self.service.is_some() { self.load_config() } else { self.project_config() }
    }

    /// Connects to the server that `--server` names, or else to the local store. With a server, the config is read only
    /// for the service's name.
    pub async fn api(&self) -> Result<Api> {
        let skips_config =
            self.service.is_some() || (self.config.as_os_str() == Config::FILE_NAME && !self.config.exists());
        let name_in = |config: &Config| Some(config.project.name.clone()).filter(|name| !name.is_empty());
        match &self.remote.server {
            Some(url) if skips_config => Api::remote(url, &self.remote, self.service.clone()),
            Some(url) => Api::remote(url, &self.remote, name_in(&self.load_config()?)),
            None => {
                let config = self.load_config()?;
                Ok(Api::local(&config, Store::open(&config).await?, name_in(&config)))
            }
        }
    }
}
