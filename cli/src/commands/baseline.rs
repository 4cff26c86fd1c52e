//! `evertest baseline`: runs the project's tests under the agent, and stores what they cover.

use std::{collections::BTreeSet, ffi::OsString, process::Stdio};

use anyhow::{Context, Result, bail};
use axum::http::Method;
use evertest_analyzer::upload::{jar_of, pack};
use evertest_collector::Destination;
use evertest_config::Config;
use evertest_core::words::count;
use evertest_project::test_command;
use evertest_proto::{Baseline, Blob, SuiteRun, chunk_id};
use evertest_web::api::baseline::NewBaseline;
use prost::Message;
use serde_json::json;
use tokio::process::Command;

use crate::{agent_run, api::Api, output::Output};

/// The agent gets a large queue, because a dropped report would make tested code look untested.
const QUEUE_MIB: u32 = 512;

pub async fn run(config: &Config, api: &Api, words: &[OsString], output: Output) -> Result<()> {
    let mut command = agent_run::command(&if words.is_empty() { test_command(config)? } else { words.into() })?;
    if words.is_empty() {
        command.current_dir(&config.root);
    }
    command.stdin(Stdio::null()).stdout(std::io::stderr());
    let (tests, sent) = record_and_store(config, api, command).await.context("the baseline is unchanged")?;
    let next = match api.is_remote() {
        true => format!(
            "Uploaded {:.1} MiB that the server lacked. It now judges its scenarios by this build",
            sent as f64 / 1_048_576.0
        ),
        false => "Next: evertest analyze".into(),
    };
    output.print(
        json!({ "tests": tests, "bytes_sent": sent }),
        &format!("The baseline has {}. {next}", count(tests, "test")),
    )
}

/// Runs the suite and stores the baseline, along with the build if the server is remote. Returns how many tests ran and
/// how many bytes the store lacked.
pub async fn record_and_store(config: &Config, api: &Api, suite: Command) -> Result<(u64, usize)> {
    // This request reveals a wrong address or token before the time for the suite is spent.
    missing_chunks(api, &Baseline::default()).await?;
    let (suite_run, tests) = run_suite(config, suite).await?;
    let suite_run = suite_run.encode_to_vec();
    let (upload, parts) = api.is_remote().then(|| pack(config)).transpose()?.map(|all| (all.upload, all.parts)).unzip();
    let baseline = Baseline { suite_run: Some(Blob::of(&suite_run)), tests, upload };
    let mut wanted = missing_chunks(api, &baseline).await?;
    let mut sent = upload_chunks(api, &suite_run, &mut wanted).await?;
    for (entry, blob) in parts.unwrap_or_default() {
        if blob.chunks.iter().any(|id| wanted.contains(id)) {
            sent += upload_chunks(api, &jar_of(&entry)?, &mut wanted).await?;
        }
    }
    api.send(Method::PUT, "/baseline", &[], serde_json::to_vec(&NewBaseline(baseline))?).await?;
    Ok((tests, sent))
}

/// Returns the ids of the baseline's chunks that the store lacks.
async fn missing_chunks(api: &Api, baseline: &Baseline) -> Result<BTreeSet<String>> {
    api.post("/chunks/missing", &baseline.chunks().collect::<BTreeSet<_>>()).await
}

/// Uploads those chunks of `content` that are still `wanted`, and returns their size in bytes.
async fn upload_chunks(api: &Api, content: &[u8], wanted: &mut BTreeSet<String>) -> Result<usize> {
    let mut sent = 0;
    for chunk in content.chunks(Blob::CHUNK_BYTES) {
        if let Some(id) = wanted.take(&chunk_id(chunk)) {
            api.send(Method::PUT, &format!("/chunks/{id}"), &[], chunk.into()).await?;
            sent += chunk.len();
        }
    }
    Ok(sent)
}

async fn run_suite(config: &Config, suite: Command) -> Result<(SuiteRun, u64)> {
    let mut config = Config { sampling: Default::default(), ..config.clone() };
    config.sampling.queue_mib = Some(QUEUE_MIB);
    let finished = agent_run::run(&config, suite, Destination::Baseline).await?;
    let run = finished.totals.suite_run;
    match (run.tests.iter().filter(|test| !test.is_empty()).count() as u64, finished.exit_code) {
        _ if finished.was_interrupted => bail!("the suite was interrupted"),
        (0, 0) => bail!(
            "the suite ran no tests. Check that tests are not skipped, or name the command: `evertest baseline -- CMD…`"
        ),
        (0, code) => {
            bail!("the suite ran no tests, and ended with exit code {code}. Make it run without evertest first")
        }
        _ if run.behaviours.is_empty() => {
            bail!(
                "the tests called no class that matches include = {:?}. Check that under [project] against your packages",
                config.project.include
            )
        }
        (tests, 0) => Ok((run, tests)),
        (tests, code) => {
            eprintln!("warning: the suite ended with exit code {code}. The baseline has the tests that ran");
            Ok((run, tests))
        }
    }
}
