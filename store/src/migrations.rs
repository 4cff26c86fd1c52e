//! Brings the schema up to date. A migration must be safe to run twice, after a crash or in two processes at once. Once
//! it is released it is never edited.

use anyhow::{Result, ensure};
use clickhouse::{Client, sql::Identifier};

use crate::{fetch, topology::Topology, with_retries, with_timeout};

const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/0001_scenarios.sql"),
    include_str!("../migrations/0002_replies.sql"),
    include_str!("../migrations/0003_crashes.sql"),
    include_str!("../migrations/0004_throws.sql"),
    include_str!("../migrations/0005_agent_keys.sql"),
];

const CREATE_HISTORY_TABLE: &str =
    "CREATE TABLE IF NOT EXISTS migrations (version UInt32, applied_at DateTime DEFAULT now())
    ENGINE = ReplacingMergeTree ORDER BY version";

pub async fn apply(server: &Client, database: &str, topology: &Topology) -> Result<()> {
    let client = server.clone().with_database(database);
    // On a cluster even a statement that creates nothing waits for every replica, so none is sent without need.
    if !has_table(server, database, "migrations").await? {
        with_timeout(server.query(&topology.create_database()).bind(Identifier(database)).execute()).await?;
        with_timeout(client.query_raw(&topology.adapt(CREATE_HISTORY_TABLE)).execute()).await?;
    }
    topology.check_tables(&client).await?;
    let applied =
        fetch::<u32>(client.query("SELECT max(version) FROM migrations")).await?.into_iter().sum::<u32>() as usize;
    ensure!(
        applied <= MIGRATIONS.len(),
        "its schema is version {applied}, and this evertest knows {}. Upgrade evertest",
        MIGRATIONS.len()
    );
    for (version, migration) in (1u32..).zip(MIGRATIONS).skip(applied) {
        for statement in statements_of(migration) {
            with_timeout(client.query_raw(&topology.adapt(statement)).execute()).await?;
        }
        let note = client.query("INSERT INTO migrations (version) VALUES (?)").bind(version);
        with_retries(|| note.clone().execute()).await?;
    }
    ensure!(
        has_table(server, database, "scenarios").await?,
        "it lacks evertest's tables. On a new replica, create each as SHOW CREATE TABLE gives it on another"
    );
    Ok(())
}

async fn has_table(server: &Client, database: &str, table: &str) -> Result<bool> {
    let query = server.query("SELECT name FROM system.tables WHERE database = ? AND name = ?");
    Ok(!fetch::<String>(query.bind(database).bind(table)).await?.is_empty())
}

#[cfg(test)]
pub fn statements() -> impl Iterator<Item = &'static str> {
    MIGRATIONS.iter().flat_map(|migration| statements_of(migration)).chain([CREATE_HISTORY_TABLE])
}

fn statements_of(migration: &str) -> impl Iterator<Item = &str> {
    migration.split(";\n").filter(|statement| !statement.trim().is_empty())
}
