//! The one task that writes. It takes all batches that are waiting at once, so busy agents make few, large inserts.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    num::NonZeroUsize,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use evertest_metrics::{AGENT_DROPS, DROPS, QUEUE_DEPTH, RETRIES, SCENARIOS};
use evertest_proto::{Acknowledgement, Batch, Behaviour, Health, Hello, Notice, Rules, covers};
use evertest_queue::Outlet;
use evertest_store::{CallsRow, RunRow, ScenarioRow, Store};
use lru::LruCache;
use tokio::sync::{mpsc, oneshot, watch};
use tonic::Status;

use crate::{
    Rulebook, Totals, WAITING_BATCHES,
    dedupe::{Admission, Holdings, Stock},
};

const REMEMBERED_BEHAVIOURS: NonZeroUsize = NonZeroUsize::new(200_000).unwrap();
const REMEMBERED_AGENTS: NonZeroUsize = NonZeroUsize::new(10_000).unwrap();
/// Other collectors add to the store, and retention takes from it.
const TRUSTED_FOR: Duration = Duration::from_secs(600);

pub struct Job {
    pub agent: Arc<Hello>,
    pub rules: Arc<Rules>,
    pub batch: Batch,
    pub done: oneshot::Sender<Result<Acknowledgement, Status>>,
}

pub struct Writer {
    store: Store,
    outlet: Option<Outlet>,
    rulebook: watch::Receiver<Arc<Rulebook>>,
    /// By service and behaviour, and only what is durable.
    known: LruCache<(String, String), Holdings>,
    /// How many behaviours each service has.
    counts: HashMap<String, u64>,
    /// When those two were emptied, and after how many erasures.
    known_since: (Instant, u64),
    health: LruCache<String, Health>,
    totals: Totals,
}

impl Writer {
    pub fn new(store: Store, outlet: Option<Outlet>, rulebook: watch::Receiver<Arc<Rulebook>>) -> Self {
        QUEUE_DEPTH.set("batches", 0);
        Writer {
            store,
            outlet,
            rulebook,
            known: LruCache::new(REMEMBERED_BEHAVIOURS),
            counts: HashMap::new(),
            known_since: (Instant::now(), 0),
            health: LruCache::new(REMEMBERED_AGENTS),
            totals: Totals::default(),
        }
    }

    pub async fn run(mut self, mut waiting: mpsc::Receiver<Job>) -> Totals {
        let mut jobs = Vec::new();
        while waiting.recv_many(&mut jobs, WAITING_BATCHES).await > 0 {
            QUEUE_DEPTH.set("batches", waiting.len() as i64);
            let outcome = self.write(&jobs).await;
            self.totals.error = outcome.as_ref().err().map(|error| format!("{error:#}"));
            if let Some(error) = &self.totals.error {
                let is_full = ["NOT_ENOUGH_SPACE", "No space left"].iter().any(|sign| error.contains(sign));
                RETRIES.add(if is_full { "store full" } else { "store write" }, jobs.len() as u64);
                tracing::warn!("{error}; the agents will send it again");
            }
            for (position, job) in jobs.drain(..).enumerate() {
                let reply = outcome.as_ref().map(|refused| self.acknowledgement(&job, refused[position]));
                let _ =
                    job.done.send(reply.map_err(|_| Status::unavailable("the collector cannot write to its store")));
            }
        }
        Totals { health: self.health.into_iter().collect(), ..self.totals }
    }

    /// Returns, for each job, how many of its scenarios were of one behaviour too many.
    async fn write(&mut self, jobs: &[Job]) -> Result<Vec<u64>> {
        let rulebook = self.rulebook.borrow().clone();
        if self.known_since.0.elapsed() > TRUSTED_FOR || self.known_since.1 != rulebook.erasures {
            self.known.clear();
            self.counts.clear();
            self.known_since = (Instant::now(), rulebook.erasures);
        }
        let mut refused = vec![0; jobs.len()];
        let mut by_service = BTreeMap::<&str, Vec<_>>::new();
        for (job, refused) in jobs.iter().zip(&mut refused) {
            by_service.entry(&job.agent.service).or_default().push((job, refused));
        }
        let (mut scenarios, mut calls, mut stocks) = (Vec::new(), Vec::new(), Vec::new());
        let mut duplicates = 0;
        for (service, jobs) in by_service {
            let offered =
                |job: &Job| Vec::from_iter(job.batch.scenarios.iter().map(|each| ScenarioRow::new(&job.agent, each)));
            let offers: Vec<_> = jobs.iter().map(|(job, _)| offered(job)).collect();
            let mut counted = Vec::new();
            for (job, _) in &jobs {
                counted.extend(job.batch.calls.iter().map(|estimate| CallsRow::new(&job.agent, estimate)));
            }
            let mut stock =
                Stock::new(self.count(service).await?, rulebook.loaded.config.collector.behaviours_per_service);
            self.look_up(service, offers.iter().flatten().map(|row| &row.behaviour), &mut stock).await?;
            for ((job, refused), rows) in jobs.into_iter().zip(offers) {
                for row in rows {
                    match stock.admit(&row, quota(&job.rules, &row.method)) {
                        Admission::Wanted => scenarios.push(row),
                        Admission::Duplicate => duplicates += 1,
                        Admission::TooManyBehaviours => *refused += 1,
                    }
                }
            }
            if stock.is_full() {
                self.look_up(service, counted.iter().map(|row| &row.behaviour), &mut stock).await?;
                let offered = counted.len();
                counted.retain(|row| stock.has(&row.behaviour));
                DROPS.add("count of one behaviour too many", (offered - counted.len()) as u64);
            }
            calls.extend(counted);
            stocks.push((service, stock));
        }
        self.store.add_scenarios(&scenarios).await?;
        self.totals.scenarios += scenarios.len() as u64;
        SCENARIOS.add("stored", scenarios.len() as u64);
        SCENARIOS.add("duplicate", duplicates);
        for (service, stock) in stocks {
            self.counts.insert(service.into(), stock.count);
            for (behaviour, holdings) in stock.holdings.into_iter().filter(|(_, holdings)| !holdings.is_empty()) {
                self.known.put((service.into(), behaviour), holdings);
            }
        }
        self.give_notice(&scenarios);
        let runs = self.note_health(jobs);
        tokio::try_join!(self.store.add_calls(&calls), self.store.add_runs(&runs))?;
        Ok(refused)
    }

    async fn count(&self, service: &str) -> Result<u64> {
        match self.counts.get(service) {
            Some(&count) => Ok(count),
            None => self.store.count_behaviours(service).await,
        }
    }

    /// A behaviour that the cache does not know may have been stored by another collector, or before a restart.
    async fn look_up(&mut self, service: &str, ids: impl Iterator<Item = &String>, stock: &mut Stock) -> Result<()> {
        let mut unknown = Vec::new();
        for id in ids {
            if !stock.holdings.contains_key(id) {
                let known = self.known.get(&(service.into(), id.clone())).cloned();
                unknown.extend(known.is_none().then_some(id.as_str()));
                stock.holdings.insert(id.clone(), known.unwrap_or_default());
            }
        }
        for kept in self.store.kept(service, &unknown).await? {
            stock.holdings.entry(kept.behaviour.clone()).or_default().push(kept);
        }
        Ok(())
    }

    fn give_notice(&self, stored: &[ScenarioRow]) {
        let Some(outlet) = &self.outlet else { return };
        let classes: BTreeSet<_> =
            stored.iter().flat_map(|row| Some((&row.service, row.method.split_once('#')?.0))).collect();
        for (service, class_name) in classes {
            outlet.send(&Notice { service: service.clone(), class_name: class_name.into() });
        }
    }

    fn note_health(&mut self, jobs: &[Job]) -> Vec<RunRow> {
        let mut runs = Vec::new();
        for Job { agent, batch, .. } in jobs {
            let Some(health) = &batch.health else { continue };
            runs.push(RunRow::new(agent, batch.sequence, health));
            let earlier = self.health.put(agent.run.clone(), health.clone()).unwrap_or_default().drops;
            for (reason, count) in &health.drops {
                AGENT_DROPS.add(reason, count.saturating_sub(earlier.get(reason).copied().unwrap_or(0)));
            }
        }
        runs
    }

    fn acknowledgement(&self, job: &Job, refused: u64) -> Acknowledgement {
        let is_full = |behaviour: &&Behaviour| {
            let (code, quota) = (behaviour.code(), quota(&job.rules, &behaviour.focal().to_string()));
            let holdings = self.known.peek(&(job.agent.service.clone(), behaviour.id().0));
            holdings.into_iter().flatten().any(|kept| kept.code == code && kept.exact >= quota)
        };
        let behaviours = job.batch.scenarios.iter().flat_map(|scenario| &scenario.behaviour);
        let unique: BTreeMap<_, _> = behaviours.filter(is_full).map(|behaviour| (behaviour.id(), behaviour)).collect();
        let reason = "too many behaviours (`collector.behaviours_per_service`)";
        Acknowledgement {
            sequence: job.batch.sequence,
            enough: unique.into_values().cloned().collect(),
            refused: (refused > 0).then(|| (reason.into(), refused)).into_iter().collect(),
        }
    }
}

fn quota(rules: &Rules, method: &str) -> u64 {
    let own = rules.scoped.iter().find(|own| covers(&own.scope, method));
    own.map_or(rules.scenarios_per_behaviour, |own| own.scenarios_per_behaviour).into()
}
