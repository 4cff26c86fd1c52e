//! `evertest record`: runs a command under the agent, and stores the scenarios that it captures.

use anyhow::Result;
use evertest_collector::Destination;
use evertest_config::Config;
use evertest_core::words::count;
use evertest_store::Store;
use tokio::process::Command;

use crate::agent_run;

const CAPTURES_PER_SECOND: u32 = 10_000;

/// A program captures faster than its agent redacts, and a short one has no time to capture again what was dropped.
const QUEUE_MIB: u32 = 512;

/// Returns the command's exit code. Standard output belongs to the command, so all messages go to standard error.
pub async fn run(config: &Config, store: &Store, command: Command) -> Result<u8> {
    let mut config = config.clone();
    config.sampling.captures_per_second.get_or_insert(CAPTURES_PER_SECOND);
    config.sampling.queue_mib.get_or_insert(QUEUE_MIB);
    config.sampling.overhead_percent.get_or_insert(0.0);
    let finished = agent_run::run(&config, command, Destination::Store(store.clone(), None)).await?;
    if finished.totals.health.is_empty() {
        eprintln!("evertest: nothing was recorded: {}", agent_run::nothing_watched(&config));
        return Ok(finished.exit_code);
    }
    eprintln!("evertest: stored {}", count(finished.totals.scenarios, "new scenario"));
    match finished.exit_code {
        0 => {}
        // These codes stand for SIGABRT, as when the JVM itself crashes, and for SIGKILL.
        code @ (134 | 137) => {
            eprintln!("evertest: the command was killed (exit code {code}), so its last second of calls may be missing")
        }
        code => eprintln!("evertest: the command ended with exit code {code}; what it did until then is stored"),
    }
    Ok(finished.exit_code)
}
