//! What the pages and the lists ask. Each answer is small, however many scenarios there are.

use anyhow::Result;
use clickhouse::Row;
use evertest_proto::Verdict;
use serde::{Deserialize, Serialize};

use crate::{Store, fetch};

#[derive(Default)]
pub struct Filter<'a> {
    pub verdict: Option<Verdict>,
    /// A part of the method's name, in either case.
    pub method: &'a str,
    /// The method and the id that the page before ended on.
    pub after: (&'a str, &'a str),
}

#[derive(Row, Deserialize)]
pub struct VerdictCount {
    pub verdict: i32,
    pub behaviours: u64,
    pub with_test: u64,
}

#[derive(Row, Serialize, Deserialize)]
pub struct PackageBranches {
    pub package: String,
    /// How many production takes, and how many of those the suite does not.
    pub production: u64,
    pub missed: u64,
}

impl Store {
    /// Those that have scenarios, agents or a baseline.
    pub async fn services(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT service FROM (SELECT DISTINCT service FROM scenarios
            UNION ALL SELECT DISTINCT service FROM runs UNION ALL SELECT service FROM baselines) ORDER BY service";
        fetch(self.query(sql)).await
    }

    /// The ids of the first behaviours that fit, by method.
    pub async fn list(&self, service: &str, filter: &Filter<'_>, most: usize) -> Result<Vec<String>> {
        let fits = "service = ? AND positionCaseInsensitiveUTF8(method, ?) > 0
            AND (method > ? OR (method = ? AND behaviour > ?))";
        let sql = match filter.verdict {
            Some(verdict) => format!("analyses FINAL WHERE verdict = {} AND {fits}", verdict as i32),
            None => format!("scenarios WHERE {fits} GROUP BY method, behaviour"),
        };
        let query = self.query(&format!("SELECT behaviour FROM {sql} ORDER BY method, behaviour LIMIT ?"));
        let (method, id) = filter.after;
        fetch(query.bind(service).bind(filter.method).bind(method).bind(method).bind(id).bind(most)).await
    }

    pub async fn ids_starting(&self, service: &str, start: &str, most: usize) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT behaviour FROM scenarios WHERE service = ? AND startsWith(behaviour, ?) LIMIT ?";
        fetch(self.query(sql).bind(service).bind(start).bind(most)).await
    }

    /// For each root cause that is not dismissed, the outermost behaviour that has a finding, or else the outermost.
    pub async fn findings(&self, service: &str, most: usize) -> Result<Vec<String>> {
        let sql = "SELECT argMin(behaviour, (NOT has_test, depth, behaviour)) FROM analyses FINAL
            WHERE service = ? AND verdict = ? GROUP BY root_cause
            HAVING countIf(behaviour IN (SELECT behaviour FROM dismissals FINAL WHERE service = ? AND dismissed)) = 0
            ORDER BY count() DESC, root_cause LIMIT ?";
        fetch(self.query(sql).bind(service).bind(Verdict::ErrorProne as i32).bind(service).bind(most)).await
    }

    pub async fn count_verdicts(&self, service: &str) -> Result<Vec<VerdictCount>> {
        let sql = "SELECT verdict, count() AS behaviours, countIf(has_test) AS with_test
            FROM analyses FINAL WHERE service = ? GROUP BY verdict";
        fetch(self.query(sql).bind(service)).await
    }

    /// The packages with the most branches that the suite misses.
    pub async fn branches_by_package(&self, service: &str, most: usize) -> Result<Vec<PackageBranches>> {
        let sql = "SELECT toString(extract(method, '^(.*)[.]')) AS package, uniqExactArray(branches) AS production,
                uniqExactArray(untested) AS missed
            FROM analyses FINAL WHERE service = ? GROUP BY package HAVING production > 0
            ORDER BY missed DESC, production DESC, package LIMIT ?";
        fetch(self.query(sql).bind(service).bind(most)).await
    }
}
