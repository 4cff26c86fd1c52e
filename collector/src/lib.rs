//! Takes agents' streams, keeps a few scenarios of each behaviour, and acknowledges a batch once it is durable.
//!
//! A batch passes through these modules in order:
//!
//! 1. `stream` reads it, and `limiter` checks it against its service's rate.
//! 2. `batch_filter` takes out what is invalid, and what `dedupe_cache` knows to be stored already.
//! 3. `write_queue` carries the rest to a single task.
//! 4. That task is `writer`, which stores what `quota` admits and then updates the cache. Under `evertest baseline` it
//!    is `baseline`, which stores nothing.
//! 5. `stream` acknowledges the batch.

mod baseline;
mod batch_filter;
mod dedupe_cache;
mod limiter;
mod quota;
mod rules;
mod stored_keys;
mod stream;
mod totals;
mod validate;
mod write_queue;
mod writer;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use evertest_config::{ConfigError, LoadedConfig};
use evertest_metrics::DropReason;
use evertest_proto::raw::collector_server::CollectorServer;
use evertest_queue::NoticeProducer;
use evertest_store::Store;
use tokio::{
    net::TcpListener,
    sync::{oneshot, watch},
    task::JoinHandle,
};
use tonic::transport::{Identity, Server, ServerTlsConfig, server::TcpIncoming};

pub use rules::RulesSnapshot;
pub use totals::Totals;

use self::{
    dedupe_cache::DedupeCache, stored_keys::StoredKeys, stream::StreamService, write_queue::WriteQueue, writer::Writer,
};

/// The HTTP/2 flow-control window, which bounds what an agent may have sent that is not read yet.
const STREAM_WINDOW_BYTES: u32 = 128 << 10;

/// Where a collector puts what it receives.
pub enum Destination {
    /// Scenarios go to the store and, if Kafka is configured, notices of them go to the analyzers.
    Store(Store, Option<NoticeProducer>),
    /// The agents run a test suite, and what it exercises is gathered in memory.
    Baseline,
}

/// A running collector.
pub struct Collector {
    address: SocketAddr,
    stop_accepting: oneshot::Sender<()>,
    close_streams: watch::Sender<bool>,
    server: JoinHandle<Result<(), tonic::transport::Error>>,
    writer: JoinHandle<Totals>,
    rules_poller: JoinHandle<()>,
}

impl Collector {
    /// Starts listening. The collector follows changes to `loaded`, except those to its address and its certificate.
    pub async fn start(loaded: watch::Receiver<Arc<LoadedConfig>>, destination: Destination) -> Result<Collector> {
        let config = loaded.borrow().config.clone();
        let mut server = Server::builder()
            .initial_stream_window_size(STREAM_WINDOW_BYTES)
            .http2_keepalive_interval(Some(Duration::from_secs(30)));
        if let Some(tls) = &config.tls {
            let (certificate, key) = tls.read()?;
            let tls = ServerTlsConfig::new().identity(Identity::from_pem(certificate, key));
            server =
                server.tls_config(tls).context(ConfigError("[tls] must name a PEM certificate and its key".into()))?;
        }
        let listener = listen(config.collector.listen).await?;
        let address = listener.local_addr()?;
        let store = if let Destination::Store(store, _) = &destination { Some(store.clone()) } else { None };
        let (refused_address, refusals) = watch::channel(String::new());
        if let Some(store) = store.clone() {
            tokio::spawn(record_refusals(refusals, store));
        }
        let stored_keys = store.clone().map(StoredKeys::new);
        let (current_rules, rules_poller) = rules::follow(loaded, store).await?;
        let (write_queue, jobs) = WriteQueue::open();
        let cache = DedupeCache::new();
        let (close_streams, closing) = watch::channel(false);
        let (stop_accepting, stopped) = oneshot::channel();
        let is_for_baseline = matches!(destination, Destination::Baseline);
        let writer = match destination {
            Destination::Store(store, kafka) => {
                tokio::spawn(Writer::new(store, kafka, current_rules.clone(), cache.clone()).run(jobs))
            }
            Destination::Baseline => tokio::spawn(baseline::gather(jobs)),
        };
        let limiter = Arc::default();
        let service = StreamService {
            write_queue,
            cache,
            stored_keys,
            current_rules,
            limiter,
            refused_address,
            is_for_baseline,
            closing,
        };
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        let server = server.add_service(CollectorServer::new(service)).serve_with_incoming_shutdown(incoming, async {
            let _ = stopped.await;
        });
        Ok(Collector { address, stop_accepting, close_streams, server: tokio::spawn(server), writer, rules_poller })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Gives connected agents `grace` to finish, and then ends each stream once its batches in flight are acknowledged.
    /// Returns when everything that was received has been written.
    pub async fn stop(mut self, grace: Duration) -> Result<Totals> {
        let _ = self.stop_accepting.send(());
        let has_ended = tokio::time::timeout(grace, &mut self.server).await.is_ok();
        let _ = self.close_streams.send(true);
        // tonic would wait without limit for a client that keeps its connection.
        if !has_ended && tokio::time::timeout(Duration::from_secs(2), &mut self.server).await.is_err() {
            self.server.abort();
        }
        self.rules_poller.abort();
        Ok(self.writer.await?)
    }
}

/// Stores the address of the last refused agent for the pages, which another process may serve. Anyone can cause a
/// refusal, so this writes at most once in ten seconds.
async fn record_refusals(mut refusals: watch::Receiver<String>, store: Store) {
    while refusals.changed().await.is_ok() {
        let address = refusals.borrow_and_update().clone();
        let reason = DropReason::AgentTokenInvalid;
        tracing::warn!(
            address,
            code = reason.code(),
            advice = reason.advice(),
            "refused an agent that has no valid token"
        );
        let _ = store.set_refused_agent(&address).await;
        tokio::time::sleep(Duration::from_secs(10)).await;
    }
}

async fn listen(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| {
        format!(
            "cannot listen on {address}. Stop the program that uses this port, or set another in `collector.listen`"
        )
    })
}
