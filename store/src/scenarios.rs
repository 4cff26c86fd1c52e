//! What agents record.

use std::collections::BTreeMap;

use anyhow::Result;
use clickhouse::Row;
use evertest_proto::{BehaviourId, Health, Hello, Scenario};
use prost::Message;
use serde::{Deserialize, Serialize};

use crate::{Store, fetch};

/// A query's text may have 256 KiB.
const IDS_A_QUERY: usize = 5_000;

#[derive(Clone, Row, Serialize)]
pub struct ScenarioRow {
    pub service: String,
    pub behaviour: String,
    id: String,
    method: String,
    pub code: String,
    version: String,
    pub late: bool,
    pub bytes: u32,
    #[serde(with = "serde_bytes")]
    message: Vec<u8>,
}

#[derive(Clone, Row, Serialize)]
pub struct CallsRow {
    pub service: String,
    pub behaviour: String,
    pub code: String,
    pub run: String,
    pub calls: u64,
}

#[derive(Clone, Row, Serialize)]
pub struct RunRow {
    service: String,
    run: String,
    version: String,
    sequence: u64,
    #[serde(with = "serde_bytes")]
    message: Vec<u8>,
}

/// What the store holds of one behaviour, in one version of the code.
#[derive(Clone, Debug, Default, Row, Deserialize)]
pub struct Kept {
    pub behaviour: String,
    pub code: String,
    pub exact: u64,
    pub inexact: u64,
    /// The bytes of the smallest exact scenario.
    pub smallest: u32,
}

/// A behaviour, without its scenarios' values.
#[derive(Clone, Debug)]
pub struct StoredBehaviour {
    pub id: BehaviourId,
    pub method: String,
    /// Their ids, in order.
    pub scenarios: Vec<String>,
    /// An estimate, and at least one.
    pub calls: u64,
}

impl ScenarioRow {
    pub fn new(agent: &Hello, scenario: &Scenario) -> Self {
        let behaviour = scenario.behaviour.clone().unwrap_or_default();
        let message = scenario.encode_to_vec();
        ScenarioRow {
            service: agent.service.clone(),
            behaviour: behaviour.id().0,
            id: scenario.id(),
            method: behaviour.focal().to_string(),
            code: behaviour.code(),
            version: agent.version.clone(),
            late: scenario.capture.as_ref().is_some_and(|capture| capture.late),
            bytes: message.len() as u32,
            message,
        }
    }

    pub fn id(&self) -> &str {
        &self.id
    }
}

impl RunRow {
    pub fn new(agent: &Hello, sequence: u64, health: &Health) -> Self {
        let Hello { service, version, run, .. } = agent.clone();
        RunRow { service, run, version, sequence, message: health.encode_to_vec() }
    }
}

impl Store {
    pub async fn add_scenarios(&self, rows: &[ScenarioRow]) -> Result<()> {
        self.insert("scenarios", rows).await
    }

    pub async fn add_calls(&self, rows: &[CallsRow]) -> Result<()> {
        self.insert("calls", rows).await
    }

    pub async fn add_runs(&self, rows: &[RunRow]) -> Result<()> {
        self.insert("runs", rows).await
    }

    pub async fn kept(&self, service: &str, behaviours: &[&str]) -> Result<Vec<Kept>> {
        let sql = "SELECT behaviour, code, countIf(NOT late) AS exact, countIf(late) AS inexact,
                minIf(bytes, NOT late) AS smallest
            FROM scenarios FINAL WHERE service = ? AND behaviour IN ? GROUP BY behaviour, code";
        let mut kept = Vec::new();
        for ids in behaviours.chunks(IDS_A_QUERY) {
            kept.extend(fetch::<Kept>(self.client.query(sql).bind(service).bind(ids)).await?);
        }
        Ok(kept)
    }

    /// Ordered by method.
    pub async fn behaviours(&self, service: &str) -> Result<Vec<StoredBehaviour>> {
        #[derive(Row, Deserialize)]
        struct Grouped {
            behaviour: String,
            method: String,
            ids: Vec<String>,
            estimate: u64,
        }
        let sql = "SELECT behaviour, method, ids, greatest(total, 1) AS estimate FROM (
                SELECT behaviour, method, arraySort(groupUniqArray(id)) AS ids
                FROM scenarios WHERE service = ? GROUP BY behaviour, method
            ) AS recorded LEFT JOIN (
                SELECT behaviour, sum(calls) AS total FROM calls FINAL WHERE service = ? GROUP BY behaviour
            ) AS counted USING behaviour ORDER BY method, behaviour";
        let rows = fetch::<Grouped>(self.client.query(sql).bind(service).bind(service)).await?;
        let behaviour = |row: Grouped| StoredBehaviour {
            id: BehaviourId(row.behaviour),
            method: row.method,
            scenarios: row.ids,
            calls: row.estimate,
        };
        Ok(rows.into_iter().map(behaviour).collect())
    }

    /// Each behaviour's scenarios, the exact and small ones first.
    pub async fn scenarios(
        &self,
        service: &str,
        behaviours: &[&BehaviourId],
    ) -> Result<BTreeMap<BehaviourId, Vec<Scenario>>> {
        let sql = "SELECT behaviour, message FROM scenarios FINAL WHERE service = ? AND behaviour IN ?
            ORDER BY late, bytes, id";
        let mut scenarios = BTreeMap::<_, Vec<_>>::new();
        for ids in behaviours.chunks(IDS_A_QUERY) {
            let ids: Vec<_> = ids.iter().map(|id| &id.0).collect();
            for row in fetch::<MessageRow>(self.client.query(sql).bind(service).bind(ids)).await? {
                scenarios.entry(BehaviourId(row.behaviour)).or_default().push(Scenario::decode(&*row.message)?);
            }
        }
        Ok(scenarios)
    }
}

#[derive(Row, Deserialize)]
pub(crate) struct MessageRow {
    pub behaviour: String,
    #[serde(with = "serde_bytes")]
    pub message: Vec<u8>,
}
