//! Stores what agents record: scenarios, and estimates of how often each behaviour is called.

use std::collections::BTreeMap;

use anyhow::Result;
use clickhouse::Row;
use evertest_proto::{Behaviour, BehaviourId, CallEstimate, Hello, Scenario, digest};
use prost::Message;
use serde::{Deserialize, Serialize};

use crate::{BehaviourMessageRow, Store, fetch, now};

/// The columns of `StoredBehaviour`, for a `GROUP BY behaviour`.
const BEHAVIOUR_COLUMNS: &str = "behaviour, any(method) AS name, min(recorded_at) AS first_recorded_at,
    lower(hex(sumDistinct(sipHash64(id)))) AS evidence, sum(bytes) AS size, max(threw) AS throws";

/// Marks the context of an analysis that is incomplete, because the model could not be reached or the verifier kept
/// being killed.
pub const UNANSWERED: &str = "!";

/// Marks the context of an analysis that was made ahead of its turn, and is to be repeated.
pub const PROVISIONAL: &str = "~";

pub type EncodedScenarios = BTreeMap<BehaviourId, Vec<Vec<u8>>>;

/// A row of `scenarios`. `message` is the encoded `Scenario`, and `code` names the version of the code that ran.
#[derive(Clone, Row, Serialize)]
pub struct ScenarioRow {
    pub service: String,
    pub behaviour: String,
    pub id: String,
    pub method: String,
    pub code: String,
    version: String,
    pub late: bool,
    pub bytes: u32,
    #[serde(with = "serde_bytes")]
    pub message: Vec<u8>,
    recorded_at: i64,
    threw: bool,
}

/// A row of `calls`: one run's estimate of one behaviour's calls so far.
#[derive(Clone, Row, Serialize)]
pub struct CallsRow {
    pub service: String,
    pub behaviour: String,
    pub code: String,
    run: String,
    method: String,
    calls: u64,
    counted_at: i64,
    agent_key: u64,
}

/// How many scenarios the store holds of one behaviour, in one version of the code.
#[derive(Clone, Debug, Default, Row, Deserialize)]
pub struct ScenarioCounts {
    pub behaviour: String,
    pub code: String,
    /// How many were captured from the call's start.
    pub exact: u64,
    /// How many were captured late, at the call's exit.
    pub inexact: u64,
    /// The size in bytes of the smallest exact scenario.
    pub smallest: u32,
}

/// A behaviour, without its scenarios' values.
#[derive(Clone, Debug)]
pub struct StoredBehaviour {
    pub id: BehaviourId,
    pub method: String,
    /// When its first scenario was recorded, in seconds since 1970.
    pub first_recorded_at: i64,
    /// A hash of the ids of its scenarios, so it changes whenever one is added or deleted.
    pub evidence: String,
    /// The size of all its scenarios together.
    pub bytes: u64,
    /// Whether it ends in an exception.
    pub throws: bool,
}

/// Selects some of a service's behaviours.
#[derive(Clone, Copy)]
pub enum BehaviourSelector<'a> {
    All,
    These(&'a [&'a str]),
    OfMethod(&'a str),
    /// The behaviours with no analysis whose context is this prefix followed by their evidence.
    Unjudged(&'a str),
    /// The unjudged behaviours, and also those whose analysis is marked with `UNANSWERED`.
    UnjudgedOrUnanswered(&'a str),
    /// The unjudged behaviours that end in an exception, unless their analysis is only marked with `PROVISIONAL`.
    UnjudgedThrowing(&'a str),
}

/// A summary of a service's data that changes whenever there is something new for an analyzer.
#[derive(Clone, Debug, PartialEq, Row, Deserialize)]
pub struct ServiceSummary {
    pub service: String,
    /// A hash of all its scenarios. A count would not do, since a merge may drop as many duplicates as there are new
    /// scenarios.
    fingerprint: u64,
    /// A hash that changes when an exception first ends in some handler, or in none.
    handlers: u64,
    /// When the service's first scenario was recorded, in seconds since 1970.
    pub first_recorded_at: i64,
    /// When the baseline was stored, in microseconds since 1970, or zero if there is none.
    pub baseline: i64,
}

impl ScenarioRow {
    pub fn new(agent: &Hello, scenario: &Scenario) -> Self {
        let behaviour = scenario.behaviour.clone().unwrap_or_default();
        let code = behaviour.code();
        ScenarioRow::of_known_behaviour(agent, scenario, behaviour.into_id().0, code)
    }

    /// Makes the row of a scenario whose behaviour's `id` and `code` have been worked out already.
    pub fn of_known_behaviour(agent: &Hello, scenario: &Scenario, id: String, code: String) -> Self {
        let no_behaviour = Behaviour::default();
        let behaviour = scenario.behaviour.as_ref().unwrap_or(&no_behaviour);
        let message = scenario.encode_to_vec();
        ScenarioRow {
            service: agent.service.clone(),
            id: digest([&message]),
            method: behaviour.focal().to_string(),
            code,
            threw: behaviour.thrown.is_some(),
            behaviour: id,
            version: agent.version.clone(),
            late: scenario.capture.as_ref().is_some_and(|capture| capture.late),
            bytes: message.len() as u32,
            message,
            recorded_at: now(),
        }
    }

    /// Makes the row of a scenario that the search or a model made up. It belongs to no version of the code, so a
    /// collector never takes a recorded scenario for its duplicate.
    pub fn invented(service: &str, scenario: &Scenario) -> Self {
        let row = ScenarioRow::new(&Hello { service: service.into(), ..Hello::default() }, scenario);
        ScenarioRow { code: String::new(), late: true, ..row }
    }
}

impl CallsRow {
    pub fn new(agent: &Hello, estimate: &CallEstimate) -> Self {
        let behaviour = estimate.behaviour.clone().unwrap_or_default();
        CallsRow {
            service: agent.service.clone(),
            behaviour: behaviour.id().0,
            code: behaviour.code(),
            run: agent.run.clone(),
            method: behaviour.focal().to_string(),
            calls: estimate.calls,
            counted_at: now(),
            agent_key: estimate.key,
        }
    }
}

impl StoredBehaviour {
    pub fn class_name(&self) -> &str {
        self.method.split('#').next().unwrap_or_default()
    }
}

impl Store {
    pub async fn add_scenarios(&self, rows: &[ScenarioRow]) -> Result<()> {
        self.insert("scenarios", rows).await
    }

    pub async fn add_calls(&self, rows: &[CallsRow]) -> Result<()> {
        self.insert("calls", rows).await
    }

    /// Returns what is stored of these behaviours, with a row for each version of the code.
    pub async fn scenario_counts(&self, service: &str, behaviours: &[&str]) -> Result<Vec<ScenarioCounts>> {
        let sql = "SELECT behaviour, code, uniqExactIf(id, NOT late) AS exact, uniqExactIf(id, late) AS inexact,
                minIf(bytes, NOT late) AS smallest
            FROM scenarios WHERE service = ? AND behaviour IN ? GROUP BY behaviour, code";
        self.fetch_by_ids(sql, service, behaviours).await
    }

    /// Returns the agents' keys of the behaviours that have an exact scenario, starting with those counted last.
    pub async fn agent_keys(&self, service: &str, limit: usize) -> Result<Vec<u64>> {
        let sql = "SELECT agent_key FROM calls WHERE service = ? AND agent_key != 0 AND sipHash64(behaviour, code) IN (
                SELECT sipHash64(behaviour, code) FROM scenarios WHERE service = ? AND NOT late AND NOT threw)
            GROUP BY agent_key ORDER BY max(counted_at) DESC LIMIT ?";
        fetch(self.query(sql).bind(service).bind(service).bind(limit)).await
    }

    pub async fn count_behaviours(&self, service: &str) -> Result<u64> {
        let query = self.query("SELECT uniqExact(sipHash64(behaviour)) FROM scenarios WHERE service = ?").bind(service);
        Ok(fetch::<u64>(query).await?.into_iter().sum())
    }

    /// Returns the CRC-32 of each behaviour's id.
    pub async fn behaviour_checksums(&self, service: &str) -> Result<Vec<u32>> {
        let sql = "SELECT CRC32(behaviour) FROM (SELECT DISTINCT behaviour FROM scenarios WHERE service = ?)";
        fetch(self.query(sql).bind(service)).await
    }

    /// Returns a summary of each service that has scenarios.
    pub async fn service_summaries(&self) -> Result<Vec<ServiceSummary>> {
        let sql = "SELECT recorded.service AS service, fingerprint, handlers, first_recorded_at, baseline FROM (
                SELECT service, sum(cityHash64(id, recorded_at)) AS fingerprint, min(recorded_at) AS first_recorded_at
                FROM scenarios GROUP BY service
            ) AS recorded LEFT JOIN (
                SELECT service, toUnixTimestamp64Micro(max(finished_at)) AS baseline FROM baselines GROUP BY service
            ) AS taken ON recorded.service = taken.service LEFT JOIN (
                SELECT service, sumDistinct(cityHash64(id)) AS handlers FROM exceptions FINAL WHERE count > 0 GROUP BY service
            ) AS counted ON recorded.service = counted.service ORDER BY service";
        fetch(self.query(sql)).await
    }

    /// Returns the selected behaviours, ordered by method.
    pub async fn behaviours(&self, service: &str, which: BehaviourSelector<'_>) -> Result<Vec<StoredBehaviour>> {
        let grouped = |condition: &str| {
            format!("SELECT {BEHAVIOUR_COLUMNS} FROM scenarios WHERE service = ? {condition} GROUP BY behaviour")
        };
        let rows: Vec<(String, String, i64, String, u64, bool)> = match which {
            BehaviourSelector::All => fetch(self.query(&grouped("")).bind(service)).await?,
            BehaviourSelector::These(ids) => self.fetch_by_ids(&grouped("AND behaviour IN ?"), service, ids).await?,
            BehaviourSelector::OfMethod(method) => {
                fetch(self.query(&grouped("AND method = ?")).bind(service).bind(method)).await?
            }
            BehaviourSelector::Unjudged(context)
            | BehaviourSelector::UnjudgedOrUnanswered(context)
            | BehaviourSelector::UnjudgedThrowing(context) => {
                let (ignored_marks, only) = match which {
                    BehaviourSelector::Unjudged(_) => (vec![UNANSWERED], "true"),
                    BehaviourSelector::UnjudgedThrowing(_) => (vec![UNANSWERED, PROVISIONAL], "throws"),
                    _ => (Vec::new(), "true"),
                };
                let judged = ignored_marks
                    .iter()
                    .fold("context".into(), |text: String, mark| format!("replaceOne({text}, '{mark}', '')"));
                let sql = format!(
                    "{} HAVING {only} AND sipHash64(behaviour, concat(?, evidence)) NOT IN (
                        SELECT sipHash64(behaviour, {judged}) FROM analyses FINAL WHERE service = ?)",
                    grouped("")
                );
                fetch(self.query(&sql).bind(service).bind(context).bind(service)).await?
            }
        };
        let behaviour = |(id, method, first_recorded_at, evidence, bytes, throws)| StoredBehaviour {
            id: BehaviourId(id),
            method,
            first_recorded_at,
            evidence,
            bytes,
            throws,
        };
        let mut behaviours: Vec<_> = rows.into_iter().map(behaviour).collect();
        behaviours.sort_by(|a, b| (&a.method, &a.id).cmp(&(&b.method, &b.id)));
        Ok(behaviours)
    }

    /// Returns the estimated calls of each behaviour. One that has not been counted is left out.
    pub async fn calls(&self, service: &str, behaviours: &[&str]) -> Result<BTreeMap<BehaviourId, u64>> {
        let sql =
            "SELECT behaviour, sum(calls) FROM calls FINAL WHERE service = ? AND behaviour IN ? GROUP BY behaviour";
        let rows = self.fetch_by_ids::<(String, u64)>(sql, service, behaviours).await?;
        Ok(rows.into_iter().map(|(id, calls)| (BehaviourId(id), calls.max(1))).collect())
    }

    /// Returns each behaviour's scenarios, with exact ones before late ones and small ones before large ones.
    pub async fn scenarios(&self, service: &str, behaviours: &[&str]) -> Result<BTreeMap<BehaviourId, Vec<Scenario>>> {
        let decoded = |(id, messages): (_, Vec<_>)| Ok((id, decode_scenarios(&messages)?));
        self.encoded_scenarios(service, behaviours).await?.into_iter().map(decoded).collect()
    }

    /// Returns what `scenarios` does, but still encoded, which takes about a tenth of the memory.
    pub async fn encoded_scenarios(&self, service: &str, behaviours: &[&str]) -> Result<EncodedScenarios> {
        let sql = "SELECT behaviour, message FROM scenarios FINAL WHERE service = ? AND behaviour IN ?
            ORDER BY late, bytes, id";
        let mut scenarios = EncodedScenarios::new();
        for row in self.fetch_by_ids::<BehaviourMessageRow>(sql, service, behaviours).await? {
            scenarios.entry(BehaviourId(row.behaviour)).or_default().push(row.message);
        }
        Ok(scenarios)
    }
}

pub fn decode_scenarios(messages: &[Vec<u8>]) -> Result<Vec<Scenario>> {
    messages.iter().map(|message| Ok(Scenario::decode(message.as_slice())?)).collect()
}
