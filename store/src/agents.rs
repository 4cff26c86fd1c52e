//! Stores the agents' health reports, and the last agent that was refused.

use anyhow::Result;
use clickhouse::Row;
use evertest_proto::{Health, Hello};
use jiff::Timestamp;
use prost::Message;
use serde::{Deserialize, Serialize};

use crate::{Store, fetch, now, with_retries};

/// A row of `runs`: one health report of one agent.
#[derive(Clone, Row, Serialize, Deserialize)]
pub struct RunRow {
    service: String,
    run: String,
    version: String,
    host: String,
    sequence: u64,
    #[serde(with = "serde_bytes")]
    message: Vec<u8>,
    heard_at: i64,
}

/// One run of one JVM, with its latest health report.
pub struct Agent {
    pub hello: Hello,
    pub health: Health,
    pub heard_at: Timestamp,
}

impl RunRow {
    pub fn new(agent: &Hello, sequence: u64, health: &Health) -> Self {
        let Hello { service, version, run, host, .. } = agent.clone();
        RunRow { service, run, version, host, sequence, message: health.encode_to_vec(), heard_at: now() }
    }
}

impl Store {
    pub async fn add_runs(&self, rows: &[RunRow]) -> Result<()> {
        self.insert("runs", rows).await
    }

    /// Stores the address of an agent whose token was refused. Its service is unknown, so the row has the empty
    /// service.
    pub async fn set_refused_agent(&self, address: &str) -> Result<()> {
        let insert = self.query("INSERT INTO troubles (service, trouble) VALUES ('', ?)").bind(address);
        with_retries(|| insert.clone().execute()).await
    }

    /// Returns the address of an agent whose token was refused in the last two minutes.
    pub async fn refused_agent(&self) -> Result<Option<String>> {
        let sql = "SELECT trouble FROM troubles FINAL WHERE service = '' AND noted_at > now() - INTERVAL 2 MINUTE";
        Ok(fetch(self.query(sql)).await?.pop())
    }

    /// Returns a service's agents, starting with the one that was heard from last.
    pub async fn agents(&self, service: &str, limit: usize) -> Result<Vec<Agent>> {
        let sql = "SELECT ?fields FROM runs FINAL WHERE service = ? ORDER BY heard_at DESC, run LIMIT ?";
        let agent = |RunRow { service, run, version, host, message, heard_at, .. }| {
            let hello = Hello { service, version, run, host, ..Hello::default() };
            Ok(Agent { hello, health: Health::decode(&*message)?, heard_at: Timestamp::from_second(heard_at)? })
        };
        fetch::<RunRow>(self.query(sql).bind(service).bind(limit)).await?.into_iter().map(agent).collect()
    }
}
