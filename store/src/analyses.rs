//! Verdicts, tests, and what testers said of them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use clickhouse::Row;
use evertest_proto::{Analysis, BehaviourId};
use prost::Message;
use serde::Serialize;

use crate::{Store, fetch, scenarios::MessageRow};

impl Store {
    /// Each replaces its behaviour's earlier analysis.
    pub async fn put_analyses(&self, service: &str, analyses: &[(BehaviourId, Analysis)]) -> Result<()> {
        #[derive(Row, Serialize)]
        struct AnalysisRow {
            service: String,
            behaviour: String,
            #[serde(with = "serde_bytes")]
            message: Vec<u8>,
        }
        let row = |(id, analysis): &(BehaviourId, Analysis)| AnalysisRow {
            service: service.into(),
            behaviour: id.0.clone(),
            message: analysis.encode_to_vec(),
        };
        self.insert("analyses", &analyses.iter().map(row).collect::<Vec<_>>()).await
    }

    pub async fn analyses(&self, service: &str) -> Result<BTreeMap<BehaviourId, Analysis>> {
        let query = self.client.query("SELECT behaviour, message FROM analyses FINAL WHERE service = ?").bind(service);
        let rows = fetch::<MessageRow>(query).await?;
        rows.into_iter().map(|row| Ok((BehaviourId(row.behaviour), Analysis::decode(&*row.message)?))).collect()
    }

    pub async fn set_dismissed(&self, service: &str, ids: &[BehaviourId], dismissed: bool) -> Result<()> {
        #[derive(Row, Serialize)]
        struct DismissalRow {
            service: String,
            behaviour: String,
            dismissed: bool,
        }
        let row = |id: &BehaviourId| DismissalRow { service: service.into(), behaviour: id.0.clone(), dismissed };
        self.insert("dismissals", &ids.iter().map(row).collect::<Vec<_>>()).await
    }

    pub async fn dismissed(&self, service: &str) -> Result<BTreeSet<BehaviourId>> {
        let query =
            self.client.query("SELECT behaviour FROM dismissals FINAL WHERE service = ? AND dismissed").bind(service);
        Ok(fetch::<String>(query).await?.into_iter().map(BehaviourId).collect())
    }
}
