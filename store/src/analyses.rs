//! Stores analyses and the sources that they refer to, why an analyzer is stuck, and which tests were dismissed.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use clickhouse::Row;
use evertest_proto::{Analysis, BehaviourId, Origin, TakenBranch, Verdict};
use prost::Message;
use serde::{Deserialize, Serialize};

use crate::{BehaviourMessageRow, Store, fetch, with_retries, with_timeout};

type Analyses = BTreeMap<BehaviourId, Analysis>;

pub struct AnalyzedBehaviour {
    pub id: BehaviourId,
    pub method: String,
    pub analysis: Analysis,
    /// The estimated number of calls, or `None` if no agent has counted any.
    pub calls: Option<u64>,
}

/// A row of `analyses`. Apart from the key, the columns repeat what queries need of `message`.
#[derive(Row, Serialize)]
struct AnalysisRow {
    service: String,
    behaviour: String,
    method: String,
    context: String,
    verdict: i32,
    has_test: bool,
    root_cause: String,
    depth: u32,
    branches: Vec<u64>,
    untested: Vec<u64>,
    #[serde(with = "serde_bytes")]
    message: Vec<u8>,
    counted_as: String,
    handling: i32,
    #[serde(with = "serde_bytes")]
    symptom: Vec<u8>,
}

impl Store {
    /// Stores analyses. Each replaces its behaviour's earlier analysis.
    pub async fn put_analyses(&self, service: &str, analyses: &[(BehaviourId, Analysis)]) -> Result<()> {
        let row = |(id, analysis): &(BehaviourId, Analysis)| AnalysisRow {
            service: service.into(),
            behaviour: id.0.clone(),
            method: analysis.behaviour.as_ref().map(|behaviour| behaviour.focal().to_string()).unwrap_or_default(),
            context: analysis.context.clone(),
            verdict: analysis.verdict,
            has_test: analysis.test.is_some() && analysis.verdict() != Verdict::AlreadyTested,
            root_cause: analysis.root_cause.clone(),
            depth: analysis.depth,
            branches: recorded_branches(analysis).map(|branch| branch.key).collect(),
            untested: recorded_branches(analysis).filter(|branch| !branch.tested).map(|branch| branch.key).collect(),
            message: analysis.encode_to_vec(),
            counted_as: analysis.counted_as.clone(),
            handling: analysis.handling,
            symptom: analysis.symptom.as_ref().map(Message::encode_to_vec).unwrap_or_default(),
        };
        self.insert("analyses", &analyses.iter().map(row).collect::<Vec<_>>()).await
    }

    pub async fn analyses(&self, service: &str, behaviours: &[&str]) -> Result<Analyses> {
        let sql = "SELECT behaviour, message FROM analyses FINAL WHERE service = ? AND behaviour IN ?";
        decode_analyses(self.fetch_by_ids(sql, service, behaviours).await?)
    }

    /// Returns the analyses whose context starts with `code`, and that have a test for a bundle.
    pub async fn analyses_with_tests(&self, service: &str, code: &str) -> Result<Analyses> {
        let sql =
            "SELECT behaviour, message FROM analyses FINAL WHERE service = ? AND startsWith(context, ?) AND has_test";
        decode_analyses(fetch(self.query(sql).bind(service).bind(code)).await?)
    }

    /// Visits, one at a time, the behaviours that were first recorded no later than `until` and have an analysis whose context
    /// starts with `code`. Returns how many such behaviours have no such analysis.
    pub async fn visit_analyses(
        &self,
        service: &str,
        code: &str,
        until: i64,
        mut visit: impl FnMut(AnalyzedBehaviour),
    ) -> Result<u64> {
        #[derive(Row, Deserialize)]
        struct JoinedRow {
            behaviour: String,
            name: String,
            estimate: u64,
            #[serde(with = "serde_bytes")]
            message: Vec<u8>,
        }
        let recorded = "SELECT behaviour, toString(any(method)) AS name FROM scenarios WHERE service = ?
            GROUP BY behaviour HAVING toInt64(min(recorded_at)) <= ?";
        let count = self.query(&format!("SELECT count() FROM ({recorded})")).bind(service).bind(until);
        let mut not_analyzed: u64 = fetch::<u64>(count).await?.into_iter().sum();
        let sql = format!(
            "SELECT judged.behaviour AS behaviour, name, estimate, message FROM (
                SELECT behaviour, message FROM analyses FINAL WHERE service = ? AND startsWith(context, ?)
            ) AS judged JOIN ({recorded}) AS recorded ON judged.behaviour = recorded.behaviour LEFT JOIN (
                SELECT behaviour, greatest(sum(calls), 1) AS estimate FROM calls FINAL WHERE service = ? GROUP BY behaviour
            ) AS counted ON judged.behaviour = counted.behaviour SETTINGS max_block_size = 2000"
        );
        let query = self.query(&sql).bind(service).bind(code).bind(service).bind(until).bind(service);
        let start = || async {
            let mut rows = query.clone().fetch::<JoinedRow>()?;
            Ok((rows.next().await?, rows))
        };
        let (mut row, mut rows) = with_retries(start).await.context("cannot read from the store")?;
        while let Some(JoinedRow { behaviour, name, estimate, message }) = row {
            row = with_timeout(rows.next()).await.context("cannot read from the store")?;
            not_analyzed = not_analyzed.saturating_sub(1);
            let (analysis, calls) = (Analysis::decode(&*message)?, Some(estimate).filter(|&calls| calls > 0));
            visit(AnalyzedBehaviour { id: BehaviourId(behaviour), method: name, analysis, calls });
        }
        Ok(not_analyzed)
    }

    /// Stores source files as they are in `code`. `files` maps each path to its text.
    pub async fn put_sources(&self, service: &str, code: &str, files: BTreeMap<String, String>) -> Result<()> {
        #[derive(Row, Serialize)]
        struct SourceRow {
            service: String,
            file: String,
            code: String,
            text: String,
        }
        let row = |(file, text)| SourceRow { service: service.into(), file, code: code.into(), text };
        self.insert("sources", &files.into_iter().map(row).collect::<Vec<_>>()).await
    }

    /// Returns the text of an analysis's source file, or `None` if the stored file is from another version of the code.
    pub async fn source(&self, service: &str, analysis: &Analysis) -> Result<Option<String>> {
        let sql = "SELECT text FROM sources FINAL WHERE service = ? AND file = ? AND startsWith(?, code)";
        Ok(fetch(self.query(sql).bind(service).bind(&analysis.source_file).bind(&analysis.context)).await?.pop())
    }

    /// Stores why the analyzer cannot work on a service. The empty text says that it can.
    pub async fn set_analyzer_error(&self, service: &str, trouble: &str) -> Result<()> {
        #[derive(Row, Serialize)]
        struct TroubleRow {
            service: String,
            trouble: String,
        }
        if self.analyzer_error(service).await? == trouble {
            return Ok(());
        }
        self.insert("troubles", &[TroubleRow { service: service.into(), trouble: trouble.into() }]).await
    }

    /// Returns why the analyzer cannot work on a service, or the empty text if it can.
    pub async fn analyzer_error(&self, service: &str) -> Result<String> {
        Ok(fetch::<String>(
            self.query("SELECT trouble FROM troubles FINAL WHERE service = ? AND service != ''").bind(service),
        )
        .await?
        .concat())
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

    /// Returns the dismissed behaviours, each with when it was dismissed, in seconds since 1970.
    pub async fn dismissed(&self, service: &str) -> Result<BTreeMap<BehaviourId, i64>> {
        let sql = "SELECT behaviour, toInt64(changed_at) FROM dismissals FINAL WHERE service = ? AND dismissed";
        let rows = fetch::<(String, i64)>(self.query(sql).bind(service)).await?;
        Ok(rows.into_iter().map(|(id, at)| (BehaviourId(id), at)).collect())
    }
}

/// Returns the branches that production took. An invented scenario has none.
fn recorded_branches(analysis: &Analysis) -> impl Iterator<Item = &TakenBranch> {
    analysis.branches.iter().filter(|_| analysis.origin() == Origin::Recorded)
}

fn decode_analyses(rows: Vec<BehaviourMessageRow>) -> Result<Analyses> {
    rows.into_iter().map(|row| Ok((BehaviourId(row.behaviour), Analysis::decode(&*row.message)?))).collect()
}
