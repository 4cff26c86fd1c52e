//! The behaviours that the threads of one pass have yet to analyze.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Mutex, MutexGuard, PoisonError},
};

use anyhow::Result;
use evertest_proto::Analysis;
use evertest_store::{Store, StoredBehaviour};
use tokio::runtime::Handle;

use crate::{Code, pipeline::History};

/// Ids are spread over the whole table, so reading many scenarios costs little more than reading a few.
const BYTES_PER_READ: u64 = 32 << 20;
const ANALYSES_PER_READ: usize = 5_000;

/// Hands out behaviours in small batches, and reads their scenarios from the store in large ones.
pub struct AnalysisQueue<'a> {
    store: &'a Store,
    code: &'a Code,
    runtime: Handle,
    still_holds: StillHolds<'a>,
    remaining: Mutex<Remaining<'a>>,
}

/// Tells whether a behaviour's last analysis can be kept.
pub type StillHolds<'a> = &'a (dyn Fn(&StoredBehaviour, &Analysis) -> bool + Sync);

#[derive(Default)]
pub struct Batch<'a> {
    pub due: Vec<QueuedBehaviour<'a>>,
    /// Behaviours with analyses that still hold. They take no work, so they do not count against a batch's limit.
    pub unchanged: Vec<(&'a StoredBehaviour, Analysis)>,
}

/// A behaviour with its data from the store.
pub struct QueuedBehaviour<'a> {
    pub behaviour: &'a StoredBehaviour,
    /// These stay encoded until a thread takes them, because decoded scenarios need much more memory.
    pub encoded_scenarios: Vec<Vec<u8>>,
    pub history: History,
}

#[derive(Default)]
struct Remaining<'a> {
    read: VecDeque<QueuedBehaviour<'a>>,
    unread: &'a [&'a StoredBehaviour],
}

impl<'a> AnalysisQueue<'a> {
    pub fn new(
        store: &'a Store,
        code: &'a Code,
        runtime: Handle,
        behaviours: &'a [&'a StoredBehaviour],
        still_holds: StillHolds<'a>,
    ) -> Self {
        let remaining = Remaining { read: VecDeque::new(), unread: behaviours };
        AnalysisQueue { store, code, runtime, still_holds, remaining: remaining.into() }
    }

    /// Returns up to `limit` behaviours, and none once all are taken. One that was erased meanwhile is left out.
    pub fn next_batch(&self, limit: usize) -> Result<Batch<'a>> {
        let (Remaining { read, unread }, mut unchanged) = (&mut *self.remaining(), Vec::new());
        while read.len() < limit && unchanged.is_empty() && !unread.is_empty() {
            let mut bytes = 0;
            let fits = |behaviour: &&&StoredBehaviour| {
                bytes += behaviour.bytes;
                bytes <= BYTES_PER_READ
            };
            let (next, rest) = unread.split_at(unread.iter().take_while(fits).count().max(1));
            *unread = rest;
            let batch = self.runtime.block_on(self.read(next))?;
            read.extend(batch.due);
            unchanged = batch.unchanged;
        }
        Ok(Batch { due: read.drain(..limit.min(read.len())).collect(), unchanged })
    }

    /// Returns how many behaviours no thread has taken yet.
    pub fn len(&self) -> usize {
        let remaining = self.remaining();
        remaining.read.len() + remaining.unread.len()
    }

    /// Empties the queue, so that the other threads stop after their current batch.
    pub fn cancel(&self) {
        *self.remaining() = Remaining::default();
    }

    async fn read(&self, behaviours: &[&'a StoredBehaviour]) -> Result<Batch<'a>> {
        let mut by_id = BTreeMap::from_iter(behaviours.iter().map(|&behaviour| (behaviour.id.0.as_str(), behaviour)));
        let (mut histories, mut unchanged, adopted) = (BTreeMap::new(), Vec::new(), self.code.adopted());
        for ids in Vec::from_iter(by_id.keys().copied()).chunks(ANALYSES_PER_READ) {
            for (id, last) in self.store.analyses(&self.code.service, ids).await? {
                if (self.still_holds)(by_id[id.0.as_str()], &last) {
                    unchanged.extend(by_id.remove(id.0.as_str()).map(|behaviour| (behaviour, last)));
                } else {
                    let history = History::of(last, adopted.contains(&id));
                    histories.insert(id, history);
                }
            }
        }
        let ids = Vec::from_iter(by_id.into_keys());
        let mut scenarios = self.store.encoded_scenarios(&self.code.service, &ids).await?;
        let queued = |&behaviour: &&'a StoredBehaviour| {
            let history = histories.remove(&behaviour.id).unwrap_or_default();
            Some(QueuedBehaviour { behaviour, encoded_scenarios: scenarios.remove(&behaviour.id)?, history })
        };
        Ok(Batch { due: behaviours.iter().filter_map(queued).collect(), unchanged })
    }

    fn remaining(&self) -> MutexGuard<'_, Remaining<'a>> {
        self.remaining.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
