//! Takes agents' streams, keeps a few scenarios of each behaviour, and acknowledges a batch once it is durable.

mod dedupe;
mod stream;
mod writer;

use std::{
    collections::{BTreeMap, BTreeSet},
    net::SocketAddr,
    time::Duration,
};

use anyhow::{Context, Result};
use evertest_proto::{Health, Rules, collector_server::CollectorServer};
use evertest_store::{BaselineId, Store};
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot, watch},
    task::JoinHandle,
};
use tonic::transport::{Server, server::TcpIncoming};

/// Batches waiting to be written. Beyond this, streams are not read, and agents queue.
const WAITING_BATCHES: usize = 32;

pub struct Settings {
    pub listen: SocketAddr,
    pub rules: Rules,
    /// What agents must present, if anything.
    pub token: Option<String>,
    /// The baseline that reports of tests go to. Without one they are refused.
    pub baseline: Option<BaselineId>,
}

/// What has been stored since the start.
#[derive(Debug, Default)]
pub struct Totals {
    pub scenarios: u64,
    pub tests: BTreeSet<String>,
    pub suite_behaviours: u64,
    /// The latest word of each agent that has ended its stream or was still connected.
    pub health: BTreeMap<String, Health>,
    /// The last write failed, for this reason.
    pub error: Option<String>,
}

pub struct Collector {
    address: SocketAddr,
    stop_accepting: oneshot::Sender<()>,
    close_streams: watch::Sender<bool>,
    server: JoinHandle<Result<(), tonic::transport::Error>>,
    writer: JoinHandle<Totals>,
}

impl Collector {
    pub async fn start(store: Store, settings: Settings) -> Result<Collector> {
        let listener = listen(settings.listen).await?;
        let address = listener.local_addr()?;
        let (jobs, waiting) = mpsc::channel(WAITING_BATCHES);
        let (close_streams, closing) = watch::channel(false);
        let (stop_accepting, stopped) = oneshot::channel();
        let writer = writer::Writer::new(store, settings.rules.scenarios_per_behaviour, settings.baseline);
        let service = stream::Service { jobs, rules: settings.rules, token: settings.token, closing };
        let server = Server::builder()
            .http2_keepalive_interval(Some(Duration::from_secs(30)))
            .add_service(CollectorServer::new(service))
            .serve_with_incoming_shutdown(TcpIncoming::from(listener).with_nodelay(Some(true)), async {
                let _ = stopped.await;
            });
        Ok(Collector {
            address,
            stop_accepting,
            close_streams,
            server: tokio::spawn(server),
            writer: tokio::spawn(writer.run(waiting)),
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Gives connected agents `grace` to finish, ends their streams, and returns once all that came is written.
    pub async fn stop(mut self, grace: Duration) -> Result<Totals> {
        let _ = self.stop_accepting.send(());
        if tokio::time::timeout(grace, &mut self.server).await.is_err() {
            // tonic would wait for open streams without limit.
            self.server.abort();
        }
        let _ = self.close_streams.send(true);
        Ok(self.writer.await?)
    }
}

pub async fn listen(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| {
        format!(
            "cannot listen on {address}. Stop the program that uses this port, or set another in `collector.listen`"
        )
    })
}
