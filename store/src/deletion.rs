//! Deletes data on request and by age. Tables are rewritten without the rows, so that those are not merely hidden.

use std::collections::HashSet;

use anyhow::{Context, Result};
use clickhouse::{query::Query, sql::Identifier};
use jiff::Timestamp;

use crate::{Store, fetch, now, with_timeout};

/// The tables that erasing a service empties, with `scenarios` first. `changes` is not among them, so that what a live
/// rule turned off or redacted stays so.
const SERVICE_TABLES: [&str; 12] = [
    "scenarios",
    "analyses",
    "calls",
    "exceptions",
    "replies",
    "bundles",
    "baselines",
    "chunks",
    "sources",
    "runs",
    "troubles",
    "dismissals",
];

/// This many of `SERVICE_TABLES`, from the start, have a `method` column.
const TABLES_WITH_METHODS: usize = 5;

/// The SQL form of `evertest_proto::covers` for the column `method`. Each of its three placeholders is the scope.
const IN_SCOPE: &str = "(method = ? OR (position(?, '#') = 0 AND arrayExists(next -> startsWith(method, concat(?, next)), ['.', '$', '#'])))";

/// Identifies a behaviour in one version of the code.
const VERSION_KEY: &str = "concat(behaviour, ' ', code)";

/// Replicas keep a deletion's text in one node of ZooKeeper, which holds 1 MB.
const MAX_KEYS_PER_DELETION: usize = 20_000;

/// A chunk that no baseline names is kept for this long, since its upload may still be under way.
const MAX_UPLOAD_SECONDS: i64 = 24 * 3_600;

impl Store {
    /// Deletes a service's data, and returns how many scenarios it had.
    pub async fn erase_service(&self, service: &str) -> Result<u64> {
        let mut counts = Vec::new();
        for table in SERVICE_TABLES {
            counts.push(self.delete(table, service, "true", |query| query).await?);
        }
        Ok(counts[0])
    }

    /// Deletes the scenarios, counts, analyses and model replies of a package, a class or a method. Returns how many
    /// scenarios there were.
    pub async fn erase_scope(&self, service: &str, scope: &str) -> Result<u64> {
        let mut counts = Vec::new();
        for table in &SERVICE_TABLES[..TABLES_WITH_METHODS] {
            counts
                .push(self.delete(table, service, IN_SCOPE, |query| query.bind(scope).bind(scope).bind(scope)).await?);
        }
        Ok(counts[0])
    }

    /// Deletes what was last seen before a moment, except the latest bundle and the scenarios of the behaviours in
    /// `keep`. Returns how many scenarios were deleted.
    pub async fn expire(&self, service: &str, before: Timestamp, keep: &[&str]) -> Result<u64> {
        let before = before.as_second();
        let unseen = format!(
            "SELECT DISTINCT {VERSION_KEY} FROM scenarios WHERE service = ? AND recorded_at < ?
            AND (behaviour, code) NOT IN (SELECT behaviour, code FROM calls WHERE service = ? AND counted_at >= ?)"
        );
        let unseen = self.query(&unseen).bind(service).bind(before).bind(service).bind(before);
        let (mut unseen, keep) = (fetch::<String>(unseen).await?, HashSet::<_>::from_iter(keep));
        unseen.retain(|key| key.split_once(' ').is_some_and(|(behaviour, _)| !keep.contains(&behaviour)));
        let (old, mut scenarios) = (format!("recorded_at < ? AND {VERSION_KEY} IN ?"), 0);
        for keys in unseen.chunks(MAX_KEYS_PER_DELETION) {
            scenarios += self.delete("scenarios", service, &old, |query| query.bind(before).bind(keys)).await?;
        }
        self.delete("exceptions", service, "counted_at < ?", |query| query.bind(before)).await?;
        self.delete("calls", service, "counted_at < ?", |query| query.bind(before)).await?;
        self.delete("runs", service, "heard_at < ?", |query| query.bind(before)).await?;
        if let Some(latest) = self.bundles(service).await?.first() {
            self.delete("bundles", service, "cut_at < ? AND week < ?", |query| query.bind(before).bind(&latest.week))
                .await?;
        }
        let baseline = self.baseline(service).await?.unwrap_or_default();
        let (used, abandoned) = (Vec::from_iter(baseline.chunks()), now() - MAX_UPLOAD_SECONDS);
        self.delete("chunks", service, "stored_at < ? AND id NOT IN ?", |query| query.bind(abandoned).bind(&used))
            .await?;
        self.delete_orphans(service).await?;
        Ok(scenarios)
    }

    /// Deletes old model replies, including those that belong to no service, as `evertest eval`'s do.
    pub async fn expire_replies(&self, before: Timestamp) -> Result<()> {
        let sql = "SELECT DISTINCT service FROM replies WHERE stored_at < ?";
        for service in fetch::<String>(self.query(sql).bind(before.as_second())).await? {
            self.delete("replies", &service, "stored_at < ?", |query| query.bind(before.as_second())).await?;
        }
        Ok(())
    }

    /// Deletes the analyses whose scenarios are gone. An analysis holds values of its scenarios, so it must not outlast
    /// them.
    pub async fn delete_orphans(&self, service: &str) -> Result<()> {
        let sql = "SELECT DISTINCT behaviour FROM analyses
            WHERE service = ? AND behaviour NOT IN (SELECT behaviour FROM scenarios WHERE service = ?)";
        for orphans in fetch::<String>(self.query(sql).bind(service).bind(service)).await?.chunks(MAX_KEYS_PER_DELETION)
        {
            self.delete("analyses", service, "behaviour IN ?", |query| query.bind(orphans)).await?;
        }
        Ok(())
    }

    /// Deletes a service's rows that meet `condition`, whose placeholders `fill` binds, and returns their number.
    /// Deleting rewrites the table, so it is done only if there are such rows. The condition must have no subquery,
    /// which replicated tables refuse.
    async fn delete(&self, table: &str, service: &str, condition: &str, fill: impl Fn(Query) -> Query) -> Result<u64> {
        let query = |start: &str| {
            let query = self.query(&format!("{start} WHERE service = ? AND {condition}"));
            let query = query.with_setting("max_query_size", "16000000").with_setting("mutations_sync", "2");
            fill(query.bind(Identifier(table)).bind(service))
        };
        let rows = fetch::<u64>(query("SELECT count() FROM ?")).await?.into_iter().sum();
        if rows > 0 {
            with_timeout(query("ALTER TABLE ? DELETE").execute())
                .await
                .with_context(|| format!("cannot delete from {table}"))?;
        }
        Ok(rows)
    }
}
