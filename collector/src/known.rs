//! What the store is known to hold. Streams ask it, to drop duplicates at once, and the writer adds what is durable.

use std::{
    collections::HashMap,
    num::NonZeroUsize,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use lru::LruCache;

use crate::dedupe::{Holdings, Stock};

const REMEMBERED_BEHAVIOURS: NonZeroUsize = NonZeroUsize::new(100_000).unwrap();
const MARK_WORDS: usize = 1 << 20;
/// Other collectors add to the store, and retention takes from it.
const TRUSTED_FOR: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct Known(Arc<Mutex<Memory>>);

pub struct Memory {
    /// By behaviour and service, written together. A behaviour's id has a fixed length.
    holdings: LruCache<String, Holdings>,
    /// How many behaviours each service has, for those that have been surveyed.
    counts: HashMap<String, u64>,
    /// A bit for each behaviour of theirs, by its checksum. Most new ones find theirs unset, and need no query.
    marks: Vec<u64>,
    /// When it was emptied, and after how many erasures.
    since: (Instant, u64),
}

impl Known {
    pub fn new() -> Known {
        let holdings = LruCache::new(REMEMBERED_BEHAVIOURS);
        Known(Arc::new(
            Memory { holdings, counts: HashMap::new(), marks: vec![0; MARK_WORDS], since: (Instant::now(), 0) }.into(),
        ))
    }

    /// It holds only what was learnt after just so many erasures.
    pub fn after(&self, erasures: u64) -> MutexGuard<'_, Memory> {
        let mut memory = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if memory.since.1 != erasures || memory.since.0.elapsed() > TRUSTED_FOR {
            memory.holdings.clear();
            memory.counts.clear();
            memory.marks = vec![0; MARK_WORDS];
            memory.since = (Instant::now(), erasures);
        }
        memory
    }
}

impl Memory {
    pub fn holdings(&mut self, service: &str, behaviour: &str) -> Option<&Holdings> {
        self.holdings.get(&[behaviour, service].concat())
    }

    pub fn count(&self, service: &str) -> Option<u64> {
        self.counts.get(service).copied()
    }

    /// Takes `Store::behaviour_checksums`.
    pub fn survey(&mut self, service: &str, checksums: &[u32]) {
        checksums.iter().for_each(|&checksum| self.mark(checksum));
        self.counts.insert(service.into(), checksums.len() as u64);
    }

    pub fn may_be_stored(&self, service: &str, behaviour: &str) -> bool {
        let (word, bit) = place(crc32fast::hash(behaviour.as_bytes()));
        self.marks[word] & bit != 0 || !self.counts.contains_key(service)
    }

    pub fn learn(&mut self, service: &str, stock: Stock) {
        self.counts.entry(service.into()).and_modify(|count| *count = stock.count);
        for (behaviour, mut holdings) in stock.holdings.into_iter().filter(|(_, holdings)| !holdings.is_empty()) {
            holdings.shrink_to_fit();
            self.mark(crc32fast::hash(behaviour.as_bytes()));
            self.holdings.put(behaviour + service, holdings);
        }
    }

    fn mark(&mut self, checksum: u32) {
        let (word, bit) = place(checksum);
        self.marks[word] |= bit;
    }
}

fn place(checksum: u32) -> (usize, u64) {
    (checksum as usize / 64 % MARK_WORDS, 1 << (checksum % 64))
}
