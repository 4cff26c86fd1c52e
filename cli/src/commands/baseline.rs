use std::{ffi::OsString, process::Stdio};

use anyhow::{Result, bail};
use evertest_config::Config;
use evertest_core::words::count;
use evertest_project::test_command;
use evertest_store::{Baseline, BaselineId, Store};
use serde_json::json;
use tokio::process::Command;

use super::Opened;
use crate::{agent_run, output::Output};

/// A report that is dropped would make tested code look untested.
const QUEUE_BYTES: u64 = 512 << 20;

pub async fn run((config, store): &Opened, words: &[OsString], output: Output) -> Result<()> {
    let mut command = agent_run::command(&if words.is_empty() { test_command(config)? } else { words.into() })?;
    if words.is_empty() {
        command.current_dir(&config.root);
    }
    command.stdin(Stdio::null()).stdout(std::io::stderr());
    let tests = take(config, store, command).await?;
    output
        .print(json!({ "tests": tests }), &format!("The baseline has {}. Next: evertest analyze", count(tests, "test")))
}

/// Returns how many tests ran.
pub async fn take(config: &Config, store: &Store, suite: Command) -> Result<u64> {
    let id = BaselineId::new()?;
    match run_suite(config, store, suite, &id).await {
        Ok(tests) => store.commit_baseline(&config.project.name, &Baseline { id, tests }).await.map(|()| tests),
        Err(error) => {
            // No baseline names these rows, so they do no harm if they stay.
            let _ = store.discard_baseline(&id).await;
            Err(error.context("the baseline is unchanged"))
        }
    }
}

async fn run_suite(config: &Config, store: &Store, suite: Command, id: &BaselineId) -> Result<u64> {
    let mut rules = config.rules(0);
    rules.limits.get_or_insert_default().queue_bytes = QUEUE_BYTES;
    let finished = agent_run::run(config, store, suite, rules, Some(id.clone())).await?;
    match (finished.totals.tests.len() as u64, finished.exit_code) {
        _ if finished.was_interrupted => bail!("the suite was interrupted"),
        (0, 0) => bail!(
            "the suite ran no tests. Check that tests are not skipped, or name the command: `evertest baseline -- CMD…`"
        ),
        (0, code) => {
            bail!("the suite ran no tests, and ended with exit code {code}. Make it run without evertest first")
        }
        _ if finished.totals.suite_behaviours == 0 => {
            bail!(
                "the tests called no class that matches include = {:?}. Check that under [project] against your packages",
                config.project.include
            )
        }
        (tests, 0) => Ok(tests),
        (tests, code) => {
            eprintln!("warning: the suite ended with exit code {code}. The baseline has the tests that ran");
            Ok(tests)
        }
    }
}
