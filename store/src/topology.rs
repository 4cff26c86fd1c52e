//! Adapts statements and settings to how ClickHouse is run: as one server, as replicas, or as ClickHouse Cloud.

use anyhow::{Result, ensure};
use clickhouse::Client;

use crate::fetch;

/// Every node of the cluster holds all rows, whatever its shard, since any of them may be asked.
const REPLICATED_ENGINE: &str =
    "ReplicatedReplacingMergeTree('/clickhouse/tables/evertest/{database}/{table}', '{shard}-{replica}'";

/// The codes with which replicas refuse a write while another is reaching its quorum, and a read while they lag.
const CATCHING_UP: [&str; 2] = ["Code: 286.", "Code: 289."];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Topology {
    Single,
    /// Replicas with Keeper, in the cluster of this name.
    Cluster(String),
    /// The service replicates every database and table by itself.
    Cloud,
}

impl Topology {
    pub async fn of(server: &Client, cluster: Option<&str>) -> Result<Topology> {
        let sql = "SELECT name FROM system.settings WHERE name = 'cloud_mode' AND value IN ('1', 'true')";
        if !fetch::<String>(server.query(sql)).await?.is_empty() {
            return Ok(Topology::Cloud);
        }
        let Some(cluster) = cluster else { return Ok(Topology::Single) };
        let known = fetch::<String>(server.query("SELECT DISTINCT cluster FROM system.clusters")).await?;
        ensure!(known.iter().any(|it| it == cluster), "`store.cluster` is {cluster:?}, and its clusters are {known:?}");
        Ok(Topology::Cluster(cluster.into()))
    }

    /// Makes a write last once it is acknowledged, and be seen by the next read, whichever replica that goes to.
    pub fn configure(&self, client: Client) -> Client {
        let settings: &[_] = match self {
            Topology::Single => &[],
            Topology::Cloud => &[("select_sequential_consistency", "1")],
            Topology::Cluster(_) => &[
                ("select_sequential_consistency", "1"),
                ("insert_quorum", "auto"),
                ("insert_quorum_parallel", "0"),
                ("insert_quorum_timeout", "30000"),
            ],
        };
        settings.iter().fold(client, |client, (name, value)| client.with_setting(*name, *value))
    }

    /// The placeholder is the database's name.
    pub fn create_database(&self) -> String {
        match self {
            Topology::Single => "CREATE DATABASE IF NOT EXISTS ? ENGINE = Atomic".into(),
            Topology::Cluster(name) => format!("CREATE DATABASE IF NOT EXISTS ? ON CLUSTER `{name}` ENGINE = Atomic"),
            Topology::Cloud => "CREATE DATABASE IF NOT EXISTS ?".into(),
        }
    }

    /// Rewrites a statement of a migration. Replicas pass an `ALTER` on by themselves, so only a new table changes.
    pub fn adapt(&self, statement: &str) -> String {
        const CREATE: &str = "CREATE TABLE IF NOT EXISTS ";
        let (Topology::Cluster(cluster), Some((comment, rest))) = (self, statement.split_once(CREATE)) else {
            return statement.into();
        };
        let rest = rest.replacen(" (", &format!(" ON CLUSTER `{cluster}` ("), 1);
        let rest = match rest.split_once("ReplacingMergeTree(") {
            Some((columns, version)) => format!("{columns}{REPLICATED_ENGINE}, {version}"),
            None => rest.replace("ReplacingMergeTree", &format!("{REPLICATED_ENGINE})")),
        };
        // By default a replicated table drops an insert that repeats an earlier one, even if those rows have been erased.
        let rest = match (rest.contains("non_replicated_deduplication_window"), rest.contains("SETTINGS ")) {
            (true, _) => rest.replace("non_replicated_", "replicated_"),
            (false, true) => rest.replace("SETTINGS ", "SETTINGS replicated_deduplication_window = 0, "),
            (false, false) => rest + " SETTINGS replicated_deduplication_window = 0",
        };
        format!("{comment}{CREATE}{rest}")
    }

    /// Fails if a cluster is named, and the tables were made without one.
    pub async fn check_tables(&self, database: &Client) -> Result<()> {
        let sql = "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'ReplacingMergeTree'";
        ensure!(
            !matches!(self, Topology::Cluster(_)) || fetch::<String>(database.query(sql)).await?.is_empty(),
            "its tables are not replicated. Take `store.cluster` out, or name a new `store.database`"
        );
        Ok(())
    }
}

/// Whether an error only says that replicas are catching up with each other, so that the query may be repeated.
pub(crate) fn is_catching_up(error: &clickhouse::error::Error) -> bool {
    matches!(error, clickhouse::error::Error::BadResponse(text) if CATCHING_UP.iter().any(|code| text.contains(code)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::migrations::statements;

    #[test]
    fn on_a_cluster_every_table_is_replicated_and_only_bundles_drop_a_repeated_insert() {
        let cluster = Topology::Cluster("main".into());
        let tables = Vec::from_iter(statements().filter(|it| it.contains("CREATE TABLE")).map(|it| cluster.adapt(it)));
        assert!(tables.len() > 12);
        for table in tables {
            let window = if table.contains(" bundles ") { "10000" } else { "0" };
            assert!(table.contains(" ON CLUSTER `main` (") && table.contains(REPLICATED_ENGINE), "{table}");
            assert!(table.contains(&format!(" replicated_deduplication_window = {window}")), "{table}");
        }
    }

    #[test]
    fn the_version_column_follows_the_replicas_arguments() {
        let table = "CREATE TABLE IF NOT EXISTS runs (n UInt64) ENGINE = ReplacingMergeTree(n) ORDER BY n";
        assert_eq!(
            Topology::Cluster("main".into()).adapt(table),
            "CREATE TABLE IF NOT EXISTS runs ON CLUSTER `main` (n UInt64) ENGINE = ReplicatedReplacingMergeTree(\
             '/clickhouse/tables/evertest/{database}/{table}', '{shard}-{replica}', n) ORDER BY n \
             SETTINGS replicated_deduplication_window = 0"
        );
        assert_eq!(Topology::Cloud.adapt(table), table);
    }
}
