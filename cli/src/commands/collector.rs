use std::{fs, time::Duration};

use anyhow::{Context, Result, ensure};
use evertest_collector::{Collector, Settings};
use evertest_config::ConfigError;
use evertest_core::words::count;
use tokio::signal::unix::{SignalKind, signal};

use super::Opened;

const CAPTURES_A_SECOND: u32 = 100;

/// Agents keep what is not acknowledged, so there is no need to wait long for them.
const GRACE: Duration = Duration::from_secs(1);

pub async fn run((config, store): &Opened) -> Result<()> {
    let read_token = |file: &std::path::PathBuf| -> Result<String> {
        let token = fs::read_to_string(file)
            .context(ConfigError(format!("cannot read `collector.token_file`, {}", file.display())))?;
        ensure!(
            !token.trim().is_empty(),
            ConfigError(format!("{} is empty. Put a long random token in it", file.display()))
        );
        Ok(token.trim().into())
    };
    let token = config.collector.token_file.as_ref().map(read_token).transpose()?;
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let settings =
        Settings { listen: config.collector.listen, rules: config.rules(CAPTURES_A_SECOND), token, baseline: None };
    let collector = Collector::start(store.clone(), settings).await?;
    eprintln!("Listening for agents on http://{}", collector.address());
    tokio::select! {
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
    }
    eprintln!("Stored {}.", count(collector.stop(GRACE).await?.scenarios, "scenario"));
    Ok(())
}
