//! The one task that writes. It takes all batches that are waiting at once, so busy agents make few, large inserts.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    num::NonZeroUsize,
    sync::Arc,
};

use anyhow::{Context, Result};
use evertest_proto::{Acknowledgement, Batch, Behaviour, Hello};
use evertest_store::{BaselineId, BaselineRow, CallsRow, Kept, RunRow, ScenarioRow, Store};
use lru::LruCache;
use tokio::sync::{mpsc, oneshot};
use tonic::Status;

use crate::{Totals, WAITING_BATCHES, dedupe};

const REMEMBERED_BEHAVIOURS: NonZeroUsize = NonZeroUsize::new(200_000).unwrap();
const REMEMBERED_AGENTS: usize = 10_000;

pub struct Job {
    pub agent: Arc<Hello>,
    pub batch: Batch,
    pub done: oneshot::Sender<Result<Acknowledgement, Status>>,
}

/// Service, behaviour and code.
type Key = (String, String, String);

pub struct Writer {
    store: Store,
    quota: u64,
    baseline: Option<BaselineId>,
    /// Only what is durable.
    known: LruCache<Key, Kept>,
    totals: Totals,
}

impl Writer {
    pub fn new(store: Store, quota: u32, baseline: Option<BaselineId>) -> Self {
        Writer {
            store,
            quota: quota.into(),
            baseline,
            known: LruCache::new(REMEMBERED_BEHAVIOURS),
            totals: Totals::default(),
        }
    }

    pub async fn run(mut self, mut waiting: mpsc::Receiver<Job>) -> Totals {
        let mut jobs = Vec::new();
        while waiting.recv_many(&mut jobs, WAITING_BATCHES).await > 0 {
            self.totals.error = self.write(&jobs).await.err().map(|error| format!("{error:#}"));
            if let Some(error) = &self.totals.error {
                tracing::warn!("{error}; the agents will send it again");
            }
            for job in jobs.drain(..) {
                let reply = match &self.totals.error {
                    None => Ok(Acknowledgement {
                        sequence: job.batch.sequence,
                        enough: self.enough(&job),
                        ..Default::default()
                    }),
                    Some(_) => Err(Status::unavailable("the collector cannot write to its store")),
                };
                let _ = job.done.send(reply);
            }
        }
        self.totals
    }

    async fn write(&mut self, jobs: &[Job]) -> Result<()> {
        self.write_scenarios(jobs).await?;
        self.write_tests(jobs).await?;
        let (mut calls, mut runs) = (Vec::new(), Vec::new());
        for Job { agent, batch, .. } in jobs {
            for estimate in &batch.calls {
                let (service, behaviour, code) = key(agent, &estimate.behaviour.clone().unwrap_or_default());
                calls.push(CallsRow { service, behaviour, code, run: agent.run.clone(), calls: estimate.calls });
            }
            if let Some(health) = &batch.health {
                runs.push(RunRow::new(agent, batch.sequence, health));
                self.totals.health.insert(agent.run.clone(), health.clone());
                if self.totals.health.len() > REMEMBERED_AGENTS {
                    self.totals.health.pop_first();
                }
            }
        }
        tokio::try_join!(self.store.add_calls(&calls), self.store.add_runs(&runs))?;
        Ok(())
    }

    async fn write_scenarios(&mut self, jobs: &[Job]) -> Result<()> {
        let offered = jobs
            .iter()
            .flat_map(|job| job.batch.scenarios.iter().map(|scenario| ScenarioRow::new(&job.agent, scenario)));
        let mut ids = BTreeSet::new();
        let mut rows: Vec<_> = offered.filter(|row| ids.insert((row.service.clone(), row.id().to_owned()))).collect();
        let mut kept = self.look_up(&rows).await?;
        rows.retain(|row| dedupe::admit(kept.entry(row_key(row)).or_default(), row.late, row.bytes, self.quota));
        self.store.add_scenarios(&rows).await?;
        self.totals.scenarios += rows.len() as u64;
        for (key, kept) in kept {
            self.known.put(key, kept);
        }
        Ok(())
    }

    /// A behaviour that the cache does not know may have been stored by another collector, or before a restart.
    async fn look_up(&mut self, rows: &[ScenarioRow]) -> Result<HashMap<Key, Kept>> {
        let mut kept = HashMap::new();
        let mut unknown = BTreeMap::<&str, Vec<&str>>::new();
        for row in rows {
            match self.known.get(&row_key(row)) {
                Some(known) => drop(kept.insert(row_key(row), known.clone())),
                None => unknown.entry(&row.service).or_default().push(&row.behaviour),
            }
        }
        for (service, behaviours) in unknown {
            for stored in self.store.kept(service, &behaviours).await? {
                kept.insert((service.into(), stored.behaviour.clone(), stored.code.clone()), stored);
            }
        }
        Ok(kept)
    }

    async fn write_tests(&mut self, jobs: &[Job]) -> Result<()> {
        let reports = || jobs.iter().flat_map(|job| job.batch.tests.iter().map(move |report| (&job.agent, report)));
        let Some(baseline) = &self.baseline else {
            return reports()
                .next()
                .is_none()
                .then_some(())
                .context("an agent in baseline mode is sending to this collector");
        };
        let rows: Vec<_> = reports()
            .flat_map(|(agent, report)| {
                report
                    .behaviours
                    .iter()
                    .map(|behaviour| BaselineRow::new(&agent.service, baseline, &report.test, behaviour))
            })
            .collect();
        self.store.add_baseline_rows(&rows).await?;
        self.totals.suite_behaviours += rows.len() as u64;
        self.totals.tests.extend(reports().map(|(_, report)| report.test.clone()).filter(|test| !test.is_empty()));
        Ok(())
    }

    fn enough(&self, job: &Job) -> Vec<Behaviour> {
        let behaviours = job.batch.scenarios.iter().flat_map(|scenario| &scenario.behaviour);
        let is_full = |behaviour: &&Behaviour| {
            self.known.peek(&key(&job.agent, behaviour)).is_some_and(|kept| kept.exact >= self.quota)
        };
        let unique: BTreeMap<_, _> = behaviours.filter(is_full).map(|behaviour| (behaviour.id(), behaviour)).collect();
        unique.into_values().cloned().collect()
    }
}

fn key(agent: &Hello, behaviour: &Behaviour) -> Key {
    (agent.service.clone(), behaviour.id().0, behaviour.code())
}

fn row_key(row: &ScenarioRow) -> Key {
    (row.service.clone(), row.behaviour.clone(), row.code.clone())
}
