//! Serves one agent's gRPC stream: it sends the rules, reads batches, and acknowledges each once it is durable.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use evertest_config::Role;
use evertest_metrics::{BATCH_SECONDS, DropReason};
use evertest_proto::{
    CollectorMessage, Health, Hello, Rules, collector_message,
    raw::{AgentMessage, Batch, Kind, collector_server},
};
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Request, Response, Status, Streaming};

use crate::{
    batch_filter::BatchFilter,
    dedupe_cache::DedupeCache,
    limiter::{AgentPermit, Limiter},
    rules::RulesSnapshot,
    stored_keys::StoredKeys,
    validate,
    write_queue::{PendingReceipt, WriteQueue},
};

const HELLO_TIMEOUT: Duration = Duration::from_secs(10);
/// An agent that has stopped reading must not keep its stream's task alive.
const ERROR_REPLY_TIMEOUT: Duration = Duration::from_secs(10);
/// How many of one agent's batches may have been read and not yet acknowledged.
const MAX_BATCHES_IN_FLIGHT: usize = 64;

/// The gRPC service, with the state that all streams share.
#[derive(Clone)]
pub struct StreamService {
    pub write_queue: WriteQueue,
    pub cache: DedupeCache,
    /// This is `None` for a baseline, which has no store.
    pub stored_keys: Option<StoredKeys>,
    pub current_rules: watch::Receiver<Arc<RulesSnapshot>>,
    pub limiter: Arc<Limiter>,
    /// Publishes the address of the last agent whose token was refused.
    pub refused_address: watch::Sender<String>,
    pub is_for_baseline: bool,
    /// Becomes true when the collector stops reading batches.
    pub closing: watch::Receiver<bool>,
}

/// One agent that has said hello and been let in.
struct Connection<'a> {
    service: &'a StreamService,
    agent: Arc<Hello>,
    permit: AgentPermit,
    replies: &'a Replies,
    /// The rules that the agent was last sent. This is a `watch::Sender` only to share it between the loops.
    rules: watch::Sender<Arc<Rules>>,
}

/// A batch that has been read and not yet acknowledged.
struct InFlight {
    arrived_at: Instant,
    receipt: PendingReceipt,
}

type Replies = mpsc::Sender<Result<CollectorMessage, Status>>;

#[tonic::async_trait]
impl collector_server::Collector for StreamService {
    type StreamStream = ReceiverStream<Result<CollectorMessage, Status>>;

    async fn stream(&self, request: Request<Streaming<AgentMessage>>) -> Result<Response<Self::StreamStream>, Status> {
        if request.metadata().contains_key("origin") {
            return Err(Status::permission_denied("a web page cannot be an agent"));
        }
        let bearer =
            request.metadata().get("authorization").and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        let token = bearer.unwrap_or_default().to_owned();
        authorize(&self.current_rules.borrow(), &token).inspect_err(|_| {
            self.refused_address.send_replace(peer_address(&request));
        })?;
        let (replies, outgoing) = mpsc::channel(4);
        let service = self.clone();
        tokio::spawn(async move {
            if let Err(status) = service.serve(request, &token, &replies).await {
                let _ = tokio::time::timeout(ERROR_REPLY_TIMEOUT, replies.send(Err(status))).await;
            }
        });
        Ok(Response::new(ReceiverStream::new(outgoing)))
    }
}

impl StreamService {
    /// Runs a stream from the agent's hello to its end.
    async fn serve(
        &self,
        request: Request<Streaming<AgentMessage>>,
        token: &str,
        replies: &Replies,
    ) -> Result<(), Status> {
        let (peer, mut incoming) = (peer_address(&request), request.into_inner());
        let first = tokio::time::timeout(HELLO_TIMEOUT, self.next_message(&mut incoming)).await.unwrap_or(Ok(None))?;
        let mut agent = validate::hello(first)?;
        if agent.host.is_empty() {
            agent.host = peer;
        }
        let mut rule_changes = self.current_rules.clone();
        let snapshot = rule_changes.borrow_and_update().clone();
        let permit = self.limiter.connect(&agent.service, snapshot.loaded.config.collector.agents)?;
        if let Some(keys) = &self.stored_keys
            && let Some(stored) = keys.for_agent(&agent, snapshot.erasures).await
        {
            reply(replies, collector_message::Kind::Stored(stored)).await?;
        }
        let rules = snapshot.rules(&agent.service);
        reply(replies, collector_message::Kind::Rules(rules.clone())).await?;
        let rules = watch::Sender::new(Arc::new(rules));
        let connection = Connection { service: self, agent: Arc::new(agent), permit, replies, rules };
        connection.run(incoming, rule_changes, token).await
    }

    /// Returns the agent's next message, or `None` if it has ended the stream.
    async fn next_message(&self, incoming: &mut Streaming<AgentMessage>) -> Result<Option<AgentMessage>, Status> {
        let mut closing = self.closing.clone();
        tokio::select! {
            biased;
            _ = closing.wait_for(|&closing| closing) => Err(stopping()),
            message = incoming.message() => message.inspect_err(|status| match status.code() {
                Code::OutOfRange => DropReason::MessageTooLarge.count(1),
                Code::InvalidArgument => DropReason::MessageUnreadable.count(1),
                _ => {}
            }),
        }
    }
}

impl Connection<'_> {
    /// Runs three loops side by side, so that a slow store holds back neither new rules nor the reading of batches.
    async fn run(
        &self,
        mut incoming: Streaming<AgentMessage>,
        rule_changes: watch::Receiver<Arc<RulesSnapshot>>,
        token: &str,
    ) -> Result<(), Status> {
        let mut last_health = None;
        let (in_flight, unacknowledged) = mpsc::channel(MAX_BATCHES_IN_FLIGHT);
        // An error in reading is wrapped in `Ok`, so that the batches in flight are acknowledged before it ends the stream.
        let read = async { Ok(self.read_batches(&mut incoming, in_flight, &mut last_health).await) };
        let batches = async { tokio::try_join!(read, self.acknowledge(unacknowledged))?.0 };
        let outcome = tokio::select! {
            outcome = self.send_rule_changes(rule_changes, token) => outcome,
            outcome = batches => outcome,
        };
        if let Some((sequence, health)) = last_health {
            self.mark_gone(sequence, health).await;
        }
        outcome
    }

    /// Sends the agent its rules whenever they change, and ends the stream if its token is revoked.
    async fn send_rule_changes(
        &self,
        mut changes: watch::Receiver<Arc<RulesSnapshot>>,
        token: &str,
    ) -> Result<(), Status> {
        while changes.changed().await.is_ok() {
            let snapshot = changes.borrow_and_update().clone();
            authorize(&snapshot, token)?;
            let new = snapshot.rules(&self.agent.service);
            if *self.rules.send_replace(new.clone().into()) != new {
                reply(self.replies, collector_message::Kind::Rules(new)).await?;
            }
        }
        Err(stopping())
    }

    /// Submits batches until the stream ends. `last_health` receives each health report with its batch's number.
    async fn read_batches(
        &self,
        incoming: &mut Streaming<AgentMessage>,
        in_flight: mpsc::Sender<InFlight>,
        last_health: &mut Option<(u64, Health)>,
    ) -> Result<(), Status> {
        let mut filter = BatchFilter::new(self.service.cache.clone());
        while let Some(message) = self.service.next_message(incoming).await? {
            // A newer agent may send kinds of message that this collector does not know.
            if let Some(Kind::Batch(batch)) = message.kind {
                if let Some(health) = &batch.health {
                    *last_health = Some((batch.sequence, health.clone()));
                }
                let _ = in_flight.send(self.submit(&mut filter, batch).await?).await;
            }
        }
        Ok(())
    }

    /// Acknowledges batches in the order of their arrival. An acknowledgement covers all earlier batches too, so a
    /// failed one must never be passed over.
    async fn acknowledge(&self, mut unacknowledged: mpsc::Receiver<InFlight>) -> Result<(), Status> {
        while let Some(InFlight { arrived_at, receipt }) = unacknowledged.recv().await {
            let receipt = receipt.await.map_err(|_| stopping())??;
            receipt.refused.iter().for_each(|(reason, &count)| reason.count(count));
            BATCH_SECONDS.record("", arrived_at.elapsed());
            reply(self.replies, collector_message::Kind::Acknowledgement(receipt.into())).await?;
        }
        Ok(())
    }

    /// Stores the agent's last health report again, marked as gone. If the agent comes back, here or at another
    /// collector, its next batch has a higher number and so replaces this one.
    async fn mark_gone(&self, sequence: u64, health: Health) {
        if self.service.is_for_baseline || *self.service.closing.borrow() {
            return;
        }
        let batch = Batch { sequence, health: Some(Health { gone: true, ..health }), ..Batch::default() };
        let _ = self.submit(&mut BatchFilter::new(self.service.cache.clone()), batch).await;
    }

    /// Checks a batch against the rate limit, filters it, and queues what is left for the writer.
    async fn submit(&self, filter: &mut BatchFilter, batch: Batch) -> Result<InFlight, Status> {
        let arrived_at = Instant::now();
        if !batch.tests.is_empty() && !self.service.is_for_baseline {
            return Err(Status::failed_precondition(
                "this collector takes no baseline. Use `evertest baseline --server URL`",
            ));
        }
        let (snapshot, rules) = (self.service.current_rules.borrow().clone(), self.rules.borrow().clone());
        let items = batch.scenarios.len() + batch.calls.len() + batch.exceptions.len();
        self.permit.charge(items, snapshot.loaded.config.collector.items_per_second)?;
        let (batch, receipt) = filter.filter(&self.agent, &rules, snapshot.erasures, batch)?;
        let receipt = self.service.write_queue.push(&self.agent, rules, batch, receipt).await.ok_or_else(stopping)?;
        Ok(InFlight { arrived_at, receipt })
    }
}

fn authorize(snapshot: &RulesSnapshot, token: &str) -> Result<(), Status> {
    let tokens = &snapshot.loaded.tokens;
    if !tokens.required_by_collector() || tokens.holder(token).is_some_and(|holder| holder.role == Role::Agent) {
        return Ok(());
    }
    DropReason::AgentTokenInvalid.count(1);
    Err(Status::unauthenticated("this collector needs an agent's token: set the agent's token_file"))
}

fn peer_address<T>(request: &Request<T>) -> String {
    request.remote_addr().map(|peer| peer.ip().to_string()).unwrap_or_default()
}

async fn reply(replies: &Replies, kind: collector_message::Kind) -> Result<(), Status> {
    replies.send(Ok(CollectorMessage { kind: Some(kind) })).await.map_err(|_| Status::cancelled("the agent has gone"))
}

fn stopping() -> Status {
    Status::unavailable("the collector is stopping")
}
