//! Keeps every service in this analyzer's assignment analyzed, bundled and within its retention. What is left to do is always
//! read from the store, so a killed analyzer or a lost Kafka notice costs only time.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::Result;
use evertest_config::{Config, ConfigError, LoadedConfig};
use evertest_metrics::{ANALYSIS_SECONDS, RETRIES};
use evertest_model::Client;
use evertest_queue::{Assignment, NoticeConsumer, PendingNotices};
use evertest_store::{ServiceSummary, Store};
use indicatif::ProgressBar;
use jiff::Timestamp;
use tokio::sync::watch;

use super::{
    new_crashes::{CrashAnalyzer, CurrentPass},
    retention, weekly,
};
use crate::{Analyzer, Code, Portion, Redo};

/// How often the loop looks for Kafka notices and for the request to stop.
const TICK: Duration = Duration::from_millis(200);
/// How often the store is asked what has changed.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// With Kafka, polling only makes up for lost notices.
const POLL_INTERVAL_WITH_KAFKA: Duration = Duration::from_secs(15);
/// How often a service is analyzed although the store shows no change. A local project may be rebuilt at any time, while
/// a new upload shows in the store.
const RECHECK_LOCAL_PROJECT: Duration = Duration::from_secs(60);
const RECHECK_UPLOAD: Duration = Duration::from_secs(600);
/// After this long a pass ends with its batch, and the other services have their turns before it goes on.
const TURN: Duration = Duration::from_secs(300);
const MAX_BACK_OFF: Duration = Duration::from_secs(300);
const HOUR: Duration = Duration::from_secs(3_600);

/// The analyzer as a long-running service.
pub struct Daemon {
    pub loaded: watch::Receiver<Arc<LoadedConfig>>,
    pub store: Store,
    pub consumer: Option<NoticeConsumer>,
    pub verifier_jar: &'static [u8],
    pub stop: Arc<AtomicBool>,
}

/// What the daemon remembers between rounds. Losing it only causes repeated work.
#[derive(Default)]
struct State {
    services: HashMap<String, ServiceState>,
    last_expiry: Option<Expiry>,
    model: Option<HourlyClient>,
    current_pass: watch::Sender<Option<CurrentPass>>,
}

#[derive(Default)]
struct ServiceState {
    last_pass: Option<LastPass>,
    /// How many attempts in a row have failed.
    failures: u32,
    /// Since when the weekly cut has waited for verdicts.
    cut_waits_since: Option<Instant>,
    /// When the unanswered behaviours were last tried again.
    redone_at: Option<Instant>,
}

/// What a service's last pass saw, and when the next is due even if none of that changes.
struct LastPass {
    summary: ServiceSummary,
    assignment: Assignment,
    again_at: Instant,
}

/// When retention was last applied, and to which assignment.
struct Expiry {
    at: Instant,
    assignment: Assignment,
}

/// The model's client, which is replaced each hour by one with a full budget.
struct HourlyClient {
    client: Client,
    created_at: Instant,
}

/// The settings of one round over all services.
#[derive(Clone, Copy)]
struct Round<'a> {
    config: &'a Config,
    assignment: &'a Assignment,
    model: Option<&'a Client>,
}

impl Daemon {
    /// Runs until `stop` is set, and returns once the current batch is stored.
    pub async fn run(self) {
        let (mut state, mut work) = (State::default(), PendingNotices::default());
        let crash_analyzer = CrashAnalyzer {
            loaded: self.loaded.clone(),
            store: self.store.clone(),
            verifier_jar: self.verifier_jar,
            stop: self.stop.clone(),
            current_pass: state.current_pass.subscribe(),
        };
        let crash_analyzer = tokio::spawn(crash_analyzer.run());
        let (mut poll_at, mut assignment) = (Instant::now(), Assignment::All);
        while !self.is_stopping() {
            self.consumer.iter().for_each(|consumer| consumer.collect(&mut work));
            let earlier = std::mem::replace(
                &mut assignment,
                self.consumer.as_ref().map_or(Assignment::All, NoticeConsumer::assignment),
            );
            if Instant::now() < poll_at && assignment == earlier && work.is_empty() {
                tokio::time::sleep(TICK).await;
                continue;
            }
            let config = self.loaded.borrow().config.clone();
            match self.run_round(&config, &assignment, &work.services, &mut state).await {
                _ if self.is_stopping() => {}
                Ok(()) => self.consumer.iter().for_each(|consumer| consumer.finish(std::mem::take(&mut work))),
                Err(error) => {
                    RETRIES.add("analysis", 1);
                    tracing::warn!("{error:#}; it will be tried again");
                    tokio::time::sleep(POLL_INTERVAL).await;
                    continue;
                }
            }
            let is_waiting = state.services.values().any(|it| it.failures > 0 || it.cut_waits_since.is_some());
            let interval =
                if self.consumer.is_some() && !is_waiting { POLL_INTERVAL_WITH_KAFKA } else { POLL_INTERVAL };
            poll_at = Instant::now() + interval;
        }
        if let Some(consumer) = self.consumer {
            consumer.close().await;
        }
        let _ = crash_analyzer.await;
    }

    /// Does what is due for each service. An error in one service is noted in the store, and holds up no other.
    /// `noticed` holds the services for which Kafka has delivered a notice.
    async fn run_round(
        &self,
        config: &Config,
        assignment: &Assignment,
        noticed: &BTreeSet<String>,
        state: &mut State,
    ) -> Result<()> {
        self.renew_model(config, state)?;
        let round = Round { config, assignment, model: state.model.as_ref().map(|model| &model.client) };
        let (started, all) = (Instant::now(), self.store.service_summaries().await?);
        state.services.retain(|service, _| all.iter().any(|summary| summary.service == *service));
        for summary in all.into_iter().take_while(|_| !self.is_stopping()) {
            let service = state.services.entry(summary.service.clone()).or_default();
            let is_due = service.is_pass_due(&summary, assignment, noticed);
            if !is_due && service.failures > 0 {
                continue;
            }
            let analyze_and_cut = async {
                if is_due {
                    state.current_pass.send_replace(Some(CurrentPass::begin(&summary.service, assignment, started)));
                    let analyzed = self.analyze(round, &summary, service).await;
                    state.current_pass.send_replace(None);
                    analyzed?;
                }
                self.cut_bundles(round, &summary, service).await
            };
            match analyze_and_cut.await {
                Ok(()) => service.failures = 0,
                Err(_) if self.is_stopping() => {}
                Err(error) => {
                    tracing::warn!(service = summary.service, "{error:#}");
                    RETRIES.add(if error.is::<ConfigError>() { "service without usable code" } else { "analysis" }, 1);
                    self.store.set_analyzer_error(&summary.service, &format!("{error:#}")).await?;
                    service.back_off(summary, assignment);
                }
            }
        }
        if state.last_expiry.as_ref().is_none_or(|last| last.at.elapsed() > HOUR || last.assignment != *assignment) {
            self.apply_retention(round).await?;
            state.last_expiry = Some(Expiry { at: Instant::now(), assignment: assignment.clone() });
        }
        Ok(())
    }

    /// Replaces the model's client if it is an hour old, or if the config names another model or none.
    fn renew_model(&self, config: &Config, state: &mut State) -> Result<()> {
        let current = state.model.as_ref().filter(|it| it.created_at.elapsed() < HOUR).map(|it| it.client.model());
        if current != config.verdict_model() || (current.is_none() && state.model.is_some()) {
            let client = config.verdict_model().map(|model| Client::new(model, self.store.clone())).transpose()?;
            state.model = client.map(|client| HourlyClient { client, created_at: Instant::now() });
            state.services.values_mut().for_each(|service| service.redone_at = None);
        }
        Ok(())
    }

    /// Runs a pass over one service. Once an hour, that includes the behaviours that were left unanswered.
    async fn analyze(
        &self,
        Round { config, assignment, model }: Round<'_>,
        summary: &ServiceSummary,
        state: &mut ServiceState,
    ) -> Result<()> {
        let (store, service) = (&self.store, &summary.service);
        let (started, code) = (Instant::now(), Code::of(config, store, service).await?);
        let is_redo_due = state.redone_at.is_none_or(|at| at.elapsed() > HOUR);
        if is_redo_due {
            state.redone_at = Some(Instant::now());
        }
        let analyzer = Analyzer {
            config,
            store,
            verifier_jar: self.verifier_jar,
            assignment,
            stop: &self.stop,
            progress: &ProgressBar::hidden(),
            model,
            redo: if is_redo_due { Redo::Unanswered } else { Redo::Nothing },
            portion: Portion::Until(started + TURN),
            scopes: &[],
        };
        let behaviours = analyzer.analyze(&code, &[]).await?;
        if behaviours > 0 {
            ANALYSIS_SECONDS.record("", started.elapsed());
            tracing::info!(service, behaviours, "judged");
            model.inspect(|client| tracing::info!("in this hour: {}", client.usage().to_string().trim_end()));
        }
        store.set_analyzer_error(service, "").await?;
        let pause = if code.is_here() { RECHECK_LOCAL_PROJECT } else { RECHECK_UPLOAD };
        let again_at = Instant::now() + if analyzer.portion.has_run_out() { Duration::ZERO } else { pause };
        state.last_pass = Some(LastPass { summary: summary.clone(), assignment: assignment.clone(), again_at });
        Ok(())
    }

    /// Cuts each bundle that is due. A cut waits up to an hour for verdicts, which other analyzers may still owe.
    async fn cut_bundles(
        &self,
        Round { config, assignment, .. }: Round<'_>,
        summary: &ServiceSummary,
        state: &mut ServiceState,
    ) -> Result<()> {
        let (store, service) = (&self.store, &summary.service);
        let (first_recorded, mut last_cut) = (Timestamp::from_second(summary.first_recorded_at)?, None);
        while assignment.holds(service, "")
            && let Some(week) = weekly::week_due(config, store, service, first_recorded).await?
            && last_cut.replace(week) != Some(week)
        {
            let may_wait = state.cut_waits_since.get_or_insert_with(Instant::now).elapsed() < HOUR;
            let code = Code::of(config, store, service).await?;
            if may_wait && !weekly::is_analyzed(config, store, &code, week).await? {
                return Ok(());
            }
            weekly::cut(config, store, &code, week).await?;
        }
        state.cut_waits_since = None;
        Ok(())
    }

    async fn apply_retention(&self, Round { config, assignment, .. }: Round<'_>) -> Result<()> {
        for service in self.store.services().await?.iter().filter(|service| assignment.holds(service, "")) {
            if let Err(error) = retention::expire(config, &self.store, service).await {
                tracing::warn!(service, "retention waits for an hour: {error:#}");
                RETRIES.add("retention", 1);
            }
        }
        self.store.expire_replies(config.retention_cutoff()).await?;
        self.store.end_rehearsal().await
    }

    fn is_stopping(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}

impl ServiceState {
    /// After a failure, new scenarios do not end the back-off. A new baseline does, since it may bring usable code.
    fn is_pass_due(&self, summary: &ServiceSummary, assignment: &Assignment, noticed: &BTreeSet<String>) -> bool {
        self.last_pass.as_ref().is_none_or(|last| {
            let has_new_data = last.summary != *summary || noticed.contains(&summary.service);
            let has_changed = if self.failures > 0 { last.summary.baseline != summary.baseline } else { has_new_data };
            has_changed || last.assignment != *assignment || Instant::now() >= last.again_at
        })
    }

    /// Counts a failure, and doubles the time until the next attempt.
    fn back_off(&mut self, summary: ServiceSummary, assignment: &Assignment) {
        self.failures += 1;
        let wait = MAX_BACK_OFF.min(Duration::from_secs(1 << self.failures.min(10)));
        self.last_pass = Some(LastPass { summary, assignment: assignment.clone(), again_at: Instant::now() + wait });
    }
}
