//! The `evertest` binary: it parses the arguments, sets up logging, and runs one command.

mod agent_run;
mod api;
mod arguments;
mod commands;
mod daemon;
mod jars;
mod logging;
mod output;
mod platform;

use std::{io::IsTerminal, process::ExitCode, sync::Arc};

use anyhow::{Result, ensure};
use clap::Parser;
use evertest_config::{Config, ConfigError, check_service};
use evertest_store::{Store, engine};

use crate::{
    arguments::{Arguments, Command},
    commands::*,
    daemon::Components,
    output::{Output, escape_for_terminal},
};

/// Decoding messages is mostly allocation, which takes half of the analyzer's time with the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let arguments = Arc::new(Arguments::parse());
    let is_daemon = matches!(arguments.command, Command::Serve(_) | Command::Collector(_) | Command::Analyzer(_));
    let logs_json = is_daemon && (arguments.json || !std::io::stderr().is_terminal());
    let outcome = match &arguments.command {
        Command::Engine { library, folder } => engine::serve(library, folder).map(|()| ExitCode::SUCCESS),
        _ => {
            logging::start(is_daemon, logs_json);
            in_runtime(run(&arguments))
        }
    };
    outcome.unwrap_or_else(|error| {
        if logs_json {
            tracing::error!("{error:#}");
        } else {
            eprintln!("error: {}", escape_for_terminal(&format!("{error:#}")));
        }
        ExitCode::from(if error.is::<ConfigError>() { 2 } else { 1 })
    })
}

fn in_runtime(work: impl Future<Output = Result<ExitCode>>) -> Result<ExitCode> {
    #[allow(deprecated, reason = "gRPC and the store's client use ring too, and its successor is slow to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(work);
    // An analysis that is still running after the daemon's drain is abandoned, and the next start repeats it.
    runtime.shutdown_timeout(std::time::Duration::from_secs(3));
    outcome
}

async fn run(arguments: &Arc<Arguments>) -> Result<ExitCode> {
    use Command::*;
    let output = Output { json: arguments.json };
    arguments.service.iter().try_for_each(|service| check_service(service))?;
    ensure!(
        arguments.remote.server.is_none()
            || matches!(
                arguments.command,
                Baseline { .. }
                    | Findings
                    | Scenarios(_)
                    | Explain { .. }
                    | Bundle { .. }
                    | Dismiss { .. }
                    | Erase { .. }
                    | Sampling(_)
                    | Mcp
            ),
        ConfigError(
            "--server is for baseline, findings, scenarios, explain, bundle, dismiss, erase, sampling and mcp".into()
        )
    );
    match &arguments.command {
        Record { command } => {
            let config = arguments.project_config()?;
            return Ok(record::run(&config, &Store::open(&config).await?, agent_run::command(command)?).await?.into());
        }
        Doctor => return doctor::run(&arguments.load_config()?, output).await,
        Evolve(options) => return evolve::run(&arguments.project_config()?, options, output).await,
        Demo { dir } => demo::run(dir.as_deref(), output).await?,
        Init => init::run(&arguments.config, output)?,
        Agent { out } => {
            let config = if arguments.config.exists() { arguments.load_config()? } else { Config::default() };
            agent::run(&config, out, output)?
        }
        Attach { pid, collector } => attach::run(&arguments.project_config()?, *pid, collector.as_deref(), output)?,
        Apply { bundle } => apply::run(&arguments.project_config()?, bundle, output)?,
        Baseline { command } => {
            baseline::run(&arguments.project_config()?, &arguments.api().await?, command, output).await?
        }
        Analyze { ids, only } => {
            let config = arguments.service_or_project_config()?;
            analyze::run(&config, &Store::open(&config).await?, &only.method, ids, output).await?
        }
        Findings => findings::run(&arguments.api().await?, output).await?,
        Scenarios(options) => scenarios::run(&arguments.api().await?, options, output).await?,
        Explain { id } => explain::run(&arguments.api().await?, id, output).await?,
        Bundle { out, week } => bundle::run(&arguments.api().await?, out, week.as_deref(), output).await?,
        Dismiss { ids, undo } => dismiss::run(&arguments.api().await?, ids, *undo, output).await?,
        Erase { method } => erase::run(&arguments.api().await?, method.as_deref(), output).await?,
        Sampling(options) => sampling::run(&arguments.api().await?, options, output).await?,
        Explore(options) => explore::run(&arguments.service_or_project_config()?, options, output).await?,
        Generate(options) => generate::run(&arguments.service_or_project_config()?, options, output).await?,
        Dataset(options) => dataset::run(&arguments.service_or_project_config()?, options, output).await?,
        Eval(options) => eval::run(&arguments.load_config()?, options, output).await?,
        Mcp => mcp::run(arguments.clone()).await?,
        Serve(options) => daemon::run(&arguments.config, Components::Both, options).await?,
        Collector(options) => daemon::run(&arguments.config, Components::Collector, options).await?,
        Analyzer(options) => daemon::run(&arguments.config, Components::Analyzer, options).await?,
        Engine { .. } => unreachable!("it runs without a runtime"),
    }
    Ok(ExitCode::SUCCESS)
}
