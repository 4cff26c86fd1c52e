//! ClickHouse, embedded or a server. It has no transactions, so every write here is idempotent.

mod analyses;
mod baselines;
pub mod engine;
mod migrations;
mod scenarios;

use std::time::Duration;

use anyhow::{Context, Result};
use clickhouse::{Client, RowOwned, RowRead, RowWrite, query::Query};
use evertest_config::Config;

pub use baselines::{Baseline, BaselineId, BaselineRow, SuiteBehaviour};
pub use scenarios::{CallsRow, Kept, RunRow, ScenarioRow, StoredBehaviour};

/// The client's own default is to wait for ever.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub struct Store {
    client: Client,
    /// Keeps the embedded engine running. It stops when the last clone in the last process is dropped.
    _engine: Option<std::sync::Arc<engine::Engine>>,
}

impl Store {
    /// Starts or joins the embedded engine unless the config names a server, and brings the schema up to date.
    pub async fn open(config: &Config) -> Result<Store> {
        let settings = &config.store;
        let client = Client::default().with_setting("async_insert", "0");
        let (client, engine) = match &settings.url {
            Some(url) => {
                let password = std::env::var("EVERTEST_STORE_PASSWORD").unwrap_or_default();
                (client.with_url(url).with_user(&settings.user).with_password(password), None)
            }
            None => {
                let (folder, library) = (config.data_folder(), settings.engine.clone());
                let engine =
                    tokio::task::spawn_blocking(move || engine::Engine::join(&folder, library.as_deref())).await??;
                let client = client.with_url(engine.url()).with_user(engine::USER).with_password(engine.password());
                (client, Some(engine.into()))
            }
        };
        let store = Store { client: client.clone().with_database(&settings.database), _engine: engine };
        migrations::apply(&client, &store, &settings.database).await.with_context(|| match &settings.url {
            Some(url) => {
                format!("cannot use ClickHouse at {url}. Check [store] in the config, and $EVERTEST_STORE_PASSWORD")
            }
            None => "cannot set up the embedded store".into(),
        })?;
        Ok(store)
    }

    pub async fn version(&self) -> Result<String> {
        Ok(fetch::<String>(self.client.query("SELECT version()")).await?.concat())
    }

    async fn insert<R: RowOwned + RowWrite>(&self, table: &str, rows: &[R]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let write = async {
            let mut insert = self.client.insert::<R>(table).await?;
            for row in rows {
                insert.write(row).await?;
            }
            insert.end().await
        };
        in_time(write).await.with_context(|| format!("cannot write to the table {table}"))
    }
}

async fn fetch<R: RowOwned + RowRead>(query: Query) -> Result<Vec<R>> {
    in_time(query.fetch_all()).await.context("cannot read from the store")
}

async fn in_time<T>(work: impl Future<Output = clickhouse::error::Result<T>>) -> Result<T> {
    Ok(tokio::time::timeout(PATIENCE, work).await.context("ClickHouse did not answer in time")??)
}

/// Thirty-two hexadecimal digits that nobody can guess.
pub fn random_token() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).context("the system has no random numbers")?;
    Ok(hex::encode(bytes))
}
