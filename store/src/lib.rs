//! Keeps all recorded data in ClickHouse, which is either embedded or a server. ClickHouse has no transactions, so
//! every write here is idempotent. Each module adds the queries of one subject to `Store`.

mod agents;
mod analyses;
mod baselines;
mod browse;
mod bundles;
mod changes;
mod crashes;
mod deletion;
pub mod engine;
mod migrations;
mod rehearsal;
mod replies;
mod scenarios;
mod topology;

use std::{
    sync::{Arc, PoisonError, RwLock},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use clickhouse::{Client, RowOwned, RowRead, RowWrite, query::Query};
use evertest_config::Config;
use evertest_metrics::STORE_SECONDS;
use tokio::task::spawn_blocking;

pub use agents::{Agent, RunRow};
pub use analyses::AnalyzedBehaviour;
pub use browse::{BehaviourFilter, PackageBranches, VerdictCount};
pub use bundles::{CutBundle, StoredBundle};
pub use changes::{Action, Change, LiveRule, LiveRules};
pub use crashes::{CountedExceptions, ExceptionsRow, JudgedHandling, StoredSymptom};
pub use scenarios::{
    BehaviourSelector, CallsRow, PROVISIONAL, ScenarioCounts, ScenarioRow, ServiceSummary, StoredBehaviour, UNANSWERED,
    decode_scenarios,
};

use self::{engine::Engine, topology::Topology};

/// Bounds each query and insert, since the client would otherwise wait for ever.
const QUERY_TIMEOUT: Duration = Duration::from_secs(120);

const REPLICA_PAUSE: Duration = Duration::from_millis(50);

/// Keeps a query's text within ClickHouse's limit of 256 KiB.
const MAX_IDS_PER_QUERY: usize = 5_000;

/// A connection to the store. Clones share it.
#[derive(Clone)]
pub struct Store {
    /// The client is behind a lock because its address changes when the embedded engine is started again.
    client: Arc<RwLock<Client>>,
    /// Keeps the embedded engine running. It stops when the last clone in the last process is dropped.
    engine: Option<Arc<Engine>>,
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
                let (folder, library) = (config.create_data_folder()?, settings.engine.clone());
                let engine = spawn_blocking(move || Engine::join(&folder, library.as_deref())).await??;
                (client.with_user(engine::USER), Some(engine.into()))
            }
        };
        let store = Store { client: Arc::new(client.into()), engine };
        store.keep_engine_running().await?;
        let prepare = async {
            let mut database = settings.database.clone();
            let topology = match &settings.url {
                Some(_) => Topology::of(&store.client(), settings.cluster.as_deref()).await?,
                None => Topology::Single,
            };
            store.update_client(|client| topology.configure(client));
            if evertest_config::is_rehearsal() {
                ensure!(topology == Topology::Single, "$EVERTEST_DAYS_AHEAD cannot copy a replicated store");
                database = rehearsal::copy(&store.client(), &database).await?;
                tracing::warn!("$EVERTEST_DAYS_AHEAD is set, so this works on {database}, a copy of the store");
            }
            migrations::apply(&store.client(), &database, &topology).await.map(|()| database)
        };
        let database = prepare.await.with_context(|| match &settings.url {
            Some(url) => {
                format!("cannot use ClickHouse at {url}. Check [store] in the config, and $EVERTEST_STORE_PASSWORD")
            }
            None => "cannot open the embedded store".into(),
        })?;
        store.update_client(|client| client.with_database(database));
        Ok(store)
    }

    /// Starts the embedded engine, if that is in use and has died.
    pub async fn keep_engine_running(&self) -> Result<()> {
        if let Some(engine) = self.engine.clone() {
            let address = spawn_blocking(move || engine.address()).await??;
            self.update_client(|client| client.with_url(address.url()).with_password(address.password));
        }
        Ok(())
    }

    pub async fn version(&self) -> Result<String> {
        Ok(fetch::<String>(self.query("SELECT version()")).await?.concat())
    }

    fn client(&self) -> Client {
        self.client.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn update_client(&self, change: impl FnOnce(Client) -> Client) {
        let mut client = self.client.write().unwrap_or_else(PoisonError::into_inner);
        *client = change(client.clone());
    }

    fn query(&self, sql: &str) -> Query {
        self.client().query(sql)
    }

    /// Runs a query for any number of ids, a batch at a time. `sql` has two placeholders, for the service and then for
    /// a list of ids.
    async fn fetch_by_ids<R: RowOwned + RowRead>(&self, sql: &str, service: &str, ids: &[&str]) -> Result<Vec<R>> {
        let (mut rows, mut ids) = (Vec::new(), ids.to_vec());
        // With sorted ids, each query reads its own stretch of the table.
        ids.sort_unstable();
        for ids in ids.chunks(MAX_IDS_PER_QUERY) {
            rows.extend(fetch::<R>(self.query(sql).bind(service).bind(ids)).await?);
        }
        Ok(rows)
    }

    async fn insert<R: RowOwned + RowWrite>(&self, table: &str, rows: &[R]) -> Result<()> {
        insert(&self.client(), table, rows).await
    }
}

async fn insert<R: RowOwned + RowWrite>(client: &Client, table: &str, rows: &[R]) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let write = || async {
        let mut insert = client.insert::<R>(table).await?;
        for row in rows {
            insert.write(row).await?;
        }
        insert.end().await
    };
    let started = Instant::now();
    let outcome = with_retries(write).await.with_context(|| format!("cannot write to the table {table}"));
    STORE_SECONDS.record(table, started.elapsed());
    outcome
}

async fn fetch<R: RowOwned + RowRead>(query: Query) -> Result<Vec<R>> {
    with_retries(|| query.clone().fetch_all()).await.context("cannot read from the store")
}

/// Repeats a query for as long as replicas are catching up with each other, within the time that any query gets.
async fn with_retries<T, F: Future<Output = clickhouse::error::Result<T>>>(work: impl Fn() -> F) -> Result<T> {
    with_timeout(async {
        loop {
            match work().await {
                Err(error) if topology::is_catching_up(&error) => tokio::time::sleep(REPLICA_PAUSE).await,
                outcome => return outcome,
            }
        }
    })
    .await
}

async fn with_timeout<T>(work: impl Future<Output = clickhouse::error::Result<T>>) -> Result<T> {
    Ok(tokio::time::timeout(QUERY_TIMEOUT, work).await.context("ClickHouse did not answer in time")??)
}

/// Returns the time in seconds since 1970, as the tables hold it.
fn now() -> i64 {
    evertest_config::now().as_second()
}

/// A row with one column of bytes. A plain `Vec<u8>` would be read as an array of numbers.
#[derive(clickhouse::Row, serde::Deserialize)]
struct MessageRow {
    #[serde(with = "serde_bytes")]
    message: Vec<u8>,
}

#[derive(clickhouse::Row, serde::Deserialize)]
struct BehaviourMessageRow {
    behaviour: String,
    #[serde(with = "serde_bytes")]
    message: Vec<u8>,
}

/// Returns 32 random hexadecimal digits, which are fit for a password.
pub fn random_token() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).context("the system has no random numbers")?;
    Ok(hex::encode(bytes))
}
