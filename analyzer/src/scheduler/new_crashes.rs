//! Analyzes new crashes while the daemon's main loop is in a long pass, so that no backlog holds up a finding.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::Result;
use evertest_config::{LoadedConfig, now};
use evertest_queue::Assignment;
use evertest_store::{ServiceSummary, Store};
use indicatif::ProgressBar;
use tokio::sync::watch;

use crate::{Analyzer, Code, Portion, Redo};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Most of the main loop's rounds end sooner than this, and the next then comes to a new crash.
const LONG_ROUND: Duration = Duration::from_secs(10);

/// The pass that the main loop is in.
#[derive(Clone)]
pub struct CurrentPass {
    service: String,
    assignment: Assignment,
    round_started: Instant,
    /// When the pass began, in seconds since 1970. It begins with the crashes that were recorded before.
    started_at: i64,
}

pub struct CrashAnalyzer {
    pub loaded: watch::Receiver<Arc<LoadedConfig>>,
    pub store: Store,
    pub verifier_jar: &'static [u8],
    pub stop: Arc<AtomicBool>,
    pub current_pass: watch::Receiver<Option<CurrentPass>>,
}

impl CurrentPass {
    pub fn begin(service: &str, assignment: &Assignment, round_started: Instant) -> CurrentPass {
        let (service, assignment) = (service.into(), assignment.clone());
        CurrentPass { service, assignment, round_started, started_at: now().as_second() }
    }
}

impl CrashAnalyzer {
    /// Runs until `stop` is set.
    pub async fn run(self) {
        // Maps each service to how it was when it last had no new crash.
        let mut settled = HashMap::<String, ServiceSummary>::new();
        while !self.stop.load(Ordering::Relaxed) {
            tokio::time::sleep(POLL_INTERVAL).await;
            let pass = self.current_pass.borrow().clone();
            let Some(pass) = pass.filter(|pass| pass.round_started.elapsed() > LONG_ROUND) else { continue };
            for summary in self.store.service_summaries().await.unwrap_or_default() {
                // An error is left to the main loop, which will meet it too, and report it.
                if settled.get(&summary.service) != Some(&summary)
                    && self.analyze(&pass, &summary.service).await.unwrap_or(0) == 0
                {
                    settled.insert(summary.service.clone(), summary);
                }
            }
        }
    }

    async fn analyze(&self, pass: &CurrentPass, service: &str) -> Result<usize> {
        let config = self.loaded.borrow().config.clone();
        let analyzer = Analyzer {
            config: &config,
            store: &self.store,
            verifier_jar: self.verifier_jar,
            assignment: &pass.assignment,
            stop: &self.stop,
            progress: &ProgressBar::hidden(),
            model: None,
            redo: Redo::Nothing,
            portion: Portion::NewCrashes { since: if service == pass.service { pass.started_at } else { 0 } },
            scopes: &[],
        };
        analyzer.analyze(&Code::of(&config, &self.store, service).await?, &[]).await
    }
}
