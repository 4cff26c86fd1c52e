//! Tells a JVM that starts which behaviours the store already has, so that it does not capture them again.

use std::{
    num::NonZeroUsize,
    sync::Arc,
    time::{Duration, Instant},
};

use evertest_proto::{Hello, Stored};
use evertest_store::Store;
use lru::LruCache;
use tokio::sync::Mutex;

/// The message stays under the 1 MiB that proxies allow by default.
const MAX_KEYS: usize = 100_000;
const CACHED_SERVICES: NonZeroUsize = NonZeroUsize::new(16).unwrap();
/// A deploy starts many JVMs together, and they share one query.
const TIME_TO_LIVE: Duration = Duration::from_secs(10);
/// An agent sends nothing until it has its rules, and those wait for this answer.
const TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct StoredKeys {
    store: Store,
    by_service: Arc<Mutex<LruCache<String, CachedKeys>>>,
}

struct CachedKeys {
    keys: Vec<u64>,
    read_at: Instant,
    /// How many erasures the store had seen before the keys were read.
    erasures: u64,
}

impl StoredKeys {
    pub fn new(store: Store) -> StoredKeys {
        StoredKeys { store, by_service: Arc::new(Mutex::new(LruCache::new(CACHED_SERVICES))) }
    }

    /// Returns `None` if the agent has not asked, or the store has nothing or is slow. The agent then captures as usual.
    pub async fn for_agent(&self, agent: &Hello, erasures: u64) -> Option<Stored> {
        if agent.max_stored == 0 {
            return None;
        }
        tokio::time::timeout(TIMEOUT, self.read(agent, erasures)).await.ok().flatten()
    }

    async fn read(&self, agent: &Hello, erasures: u64) -> Option<Stored> {
        let mut cache = self.by_service.lock().await;
        let is_current = |cached: &CachedKeys| cached.erasures == erasures && cached.read_at.elapsed() < TIME_TO_LIVE;
        if !cache.get(&agent.service).is_some_and(is_current) {
            let keys = self.store.agent_keys(&agent.service, MAX_KEYS).await.ok().filter(|keys| !keys.is_empty())?;
            cache.put(agent.service.clone(), CachedKeys { keys, read_at: Instant::now(), erasures });
        }
        Some(Stored { keys: cache.get(&agent.service)?.keys.iter().take(agent.max_stored as usize).copied().collect() })
    }
}
