//! What the project's own suite exercises.

use anyhow::Result;
use clickhouse::Row;
use evertest_proto::Behaviour;
use prost::Message;
use serde::{Deserialize, Serialize};

use crate::{Store, fetch, in_time, random_token};

/// Names one run of the suite.
#[derive(Clone, Debug)]
pub struct BaselineId(String);

#[derive(Clone, Debug)]
pub struct Baseline {
    pub id: BaselineId,
    pub tests: u64,
}

#[derive(Clone, Row, Serialize)]
pub struct BaselineRow {
    service: String,
    baseline: String,
    behaviour: String,
    code: String,
    test: String,
    #[serde(with = "serde_bytes")]
    message: Vec<u8>,
}

pub struct SuiteBehaviour {
    pub behaviour: Behaviour,
    /// The first few by name.
    pub tests: Vec<String>,
}

impl BaselineId {
    pub fn new() -> Result<Self> {
        random_token().map(BaselineId)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl BaselineRow {
    pub fn new(service: &str, baseline: &BaselineId, test: &str, behaviour: &Behaviour) -> Self {
        BaselineRow {
            service: service.into(),
            baseline: baseline.0.clone(),
            behaviour: behaviour.id().0,
            code: behaviour.code(),
            test: test.into(),
            message: behaviour.encode_to_vec(),
        }
    }
}

impl Store {
    pub async fn add_baseline_rows(&self, rows: &[BaselineRow]) -> Result<()> {
        self.insert("baseline_behaviours", rows).await
    }

    /// Makes this the service's baseline, and deletes the one before.
    pub async fn commit_baseline(&self, service: &str, baseline: &Baseline) -> Result<()> {
        let earlier = self.baseline(service).await?;
        let sql = "INSERT INTO baselines (service, baseline, tests) VALUES (?, ?, ?)";
        in_time(self.client.query(sql).bind(service).bind(&baseline.id.0).bind(baseline.tests).execute()).await?;
        match earlier {
            Some(earlier) => self.discard_baseline(&earlier.id).await,
            None => Ok(()),
        }
    }

    pub async fn discard_baseline(&self, id: &BaselineId) -> Result<()> {
        in_time(self.client.query("ALTER TABLE baseline_behaviours DROP PARTITION ?").bind(&id.0).execute()).await
    }

    pub async fn baseline(&self, service: &str) -> Result<Option<Baseline>> {
        #[derive(Row, Deserialize)]
        struct Current {
            baseline: String,
            tests: u64,
        }
        let query = self.client.query("SELECT baseline, tests FROM baselines FINAL WHERE service = ?").bind(service);
        Ok(fetch::<Current>(query).await?.pop().map(|row| Baseline { id: BaselineId(row.baseline), tests: row.tests }))
    }

    pub async fn suite_behaviours(&self, id: &BaselineId) -> Result<Vec<SuiteBehaviour>> {
        #[derive(Row, Deserialize)]
        struct Grouped {
            #[serde(with = "serde_bytes")]
            message: Vec<u8>,
            tests: Vec<String>,
        }
        let sql = "SELECT message, arraySlice(arraySort(groupUniqArray(test)), 1, 5) AS tests
            FROM baseline_behaviours WHERE baseline = ? GROUP BY message ORDER BY message";
        let rows = fetch::<Grouped>(self.client.query(sql).bind(&id.0)).await?;
        rows.into_iter()
            .map(|row| Ok(SuiteBehaviour { behaviour: Behaviour::decode(&*row.message)?, tests: row.tests }))
            .collect()
    }
}
