//! One agent's stream.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use evertest_config::{Role, check_service};
use evertest_metrics::{BATCH_SECONDS, DROPS, QUEUE_DEPTH};
use evertest_proto::{
    AgentMessage, Batch, CollectorMessage, Hello, Rules, agent_message, collector_message, collector_server,
};
use tokio::sync::{mpsc, oneshot, watch};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Request, Response, Status, Streaming};

use crate::{
    Rulebook,
    gate::{Gate, Pass},
    writer::Job,
};

const LONGEST_HELLO: Duration = Duration::from_secs(10);
const LONGEST_LABEL: usize = 256;
const MOST_REASONS: usize = 100;

type Replies = mpsc::Sender<Result<CollectorMessage, Status>>;

#[derive(Clone)]
pub struct Service {
    pub jobs: mpsc::Sender<Job>,
    pub rulebook: watch::Receiver<Arc<Rulebook>>,
    pub gate: Arc<Gate>,
    pub is_for_baseline: bool,
    pub closing: watch::Receiver<bool>,
}

#[tonic::async_trait]
impl collector_server::Collector for Service {
    type StreamStream = ReceiverStream<Result<CollectorMessage, Status>>;

    async fn stream(&self, request: Request<Streaming<AgentMessage>>) -> Result<Response<Self::StreamStream>, Status> {
        if request.metadata().contains_key("origin") {
            return Err(Status::permission_denied("a web page cannot be an agent"));
        }
        let given =
            request.metadata().get("authorization").and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        let token = given.unwrap_or_default().to_owned();
        authorize(&self.rulebook.borrow(), &token)?;
        let (replies, outgoing) = mpsc::channel(4);
        let service = self.clone();
        tokio::spawn(async move {
            if let Err(status) = service.converse(request, &token, &replies).await {
                let _ = tokio::time::timeout(LONGEST_HELLO, replies.send(Err(status))).await;
            }
        });
        Ok(Response::new(ReceiverStream::new(outgoing)))
    }
}

impl Service {
    async fn converse(
        &self,
        request: Request<Streaming<AgentMessage>>,
        token: &str,
        replies: &Replies,
    ) -> Result<(), Status> {
        let (peer, mut incoming) = (request.remote_addr(), request.into_inner());
        let first = tokio::time::timeout(LONGEST_HELLO, self.next(&mut incoming)).await.unwrap_or(Ok(None))?;
        let mut agent = hello(first)?;
        if agent.host.is_empty() {
            agent.host = peer.map(|peer| peer.ip().to_string()).unwrap_or_default();
        }
        let agent = Arc::new(agent);
        let mut rulebook = self.rulebook.clone();
        let book = rulebook.borrow_and_update().clone();
        let pass = self.gate.enter(&agent.service, book.loaded.config.collector.agents)?;
        let rules = watch::Sender::new(Arc::new(book.rules(&agent.service)));
        reply(replies, collector_message::Kind::Rules(book.rules(&agent.service))).await?;
        // Beside the batches, so that a slow store does not hold new rules back.
        let tell_rules = async {
            while rulebook.changed().await.is_ok() {
                let book = rulebook.borrow_and_update().clone();
                authorize(&book, token)?;
                let new = book.rules(&agent.service);
                if *rules.send_replace(new.clone().into()) != new {
                    reply(replies, collector_message::Kind::Rules(new)).await?;
                }
            }
            Err(stopping())
        };
        // One at a time, so acknowledgements are in order and a failed batch is never passed over.
        let take_batches = async {
            while let Some(message) = self.next(&mut incoming).await? {
                // A newer agent may send kinds that this collector does not know.
                if let Some(agent_message::Kind::Batch(batch)) = message.kind {
                    let rules = rules.borrow().clone();
                    reply(replies, self.take(&agent, &pass, rules, batch).await?).await?;
                }
            }
            Ok(())
        };
        tokio::select! {
            outcome = tell_rules => outcome,
            outcome = take_batches => outcome,
        }
    }

    async fn next(&self, incoming: &mut Streaming<AgentMessage>) -> Result<Option<AgentMessage>, Status> {
        let mut closing = self.closing.clone();
        tokio::select! {
            biased;
            _ = closing.wait_for(|&closing| closing) => Err(stopping()),
            message = incoming.message() => message.inspect_err(|status| match status.code() {
                Code::OutOfRange => DROPS.add("message too large", 1),
                Code::InvalidArgument => DROPS.add("unreadable message", 1),
                _ => {}
            }),
        }
    }

    async fn take(
        &self,
        agent: &Arc<Hello>,
        pass: &Pass,
        rules: Arc<Rules>,
        mut batch: Batch,
    ) -> Result<collector_message::Kind, Status> {
        let arrived = Instant::now();
        if !batch.tests.is_empty() && !self.is_for_baseline {
            return Err(Status::failed_precondition(
                "this collector takes no baseline. Use `evertest baseline --server URL`",
            ));
        }
        let per_second = self.rulebook.borrow().loaded.config.collector.items_per_second;
        pass.spend(batch.scenarios.len() + batch.calls.len(), per_second)?;
        let refused = weed(&mut batch);
        let (done, written) = oneshot::channel();
        self.jobs.send(Job { agent: agent.clone(), rules, batch, done }).await.map_err(|_| stopping())?;
        QUEUE_DEPTH.set("batches", (self.jobs.max_capacity() - self.jobs.capacity()) as i64);
        let mut acknowledgement = written.await.map_err(|_| stopping())??;
        acknowledgement.refused.extend(refused);
        acknowledgement.refused.iter().for_each(|(reason, &count)| DROPS.add(reason, count));
        BATCH_SECONDS.record("", arrived.elapsed());
        Ok(collector_message::Kind::Acknowledgement(acknowledgement))
    }
}

fn authorize(rulebook: &Rulebook, token: &str) -> Result<(), Status> {
    let tokens = &rulebook.loaded.tokens;
    if !tokens.guard_collector() || tokens.holder(token).is_some_and(|holder| holder.role == Role::Agent) {
        return Ok(());
    }
    DROPS.add("agent without a valid token", 1);
    Err(Status::unauthenticated("this collector needs an agent's token: set the agent's token_file"))
}

fn hello(first: Option<AgentMessage>) -> Result<Hello, Status> {
    let Some(agent_message::Kind::Hello(hello)) = first.and_then(|message| message.kind) else {
        return Err(Status::invalid_argument("a stream must open with a hello that names the service"));
    };
    check_service(&hello.service).map_err(|mistake| Status::invalid_argument(mistake.0))?;
    if [&hello.version, &hello.run, &hello.host].iter().any(|label| label.len() > LONGEST_LABEL) {
        return Err(Status::invalid_argument(format!(
            "a version, a run and a host have at most {LONGEST_LABEL} bytes"
        )));
    }
    Ok(hello)
}

/// Takes out what no agent would send, and returns how many scenarios that was, by reason.
fn weed(batch: &mut Batch) -> BTreeMap<String, u64> {
    let mut refused = BTreeMap::new();
    batch.scenarios.retain(|scenario| {
        scenario.check().inspect_err(|flaw| *refused.entry(flaw.reason().to_owned()).or_default() += 1).is_ok()
    });
    batch.calls.retain(|estimate| estimate.behaviour.as_ref().is_some_and(|behaviour| behaviour.check().is_ok()));
    if let Some(health) = &mut batch.health {
        let reasons = std::mem::take(&mut health.drops).into_iter();
        health.drops = reasons.filter(|(reason, _)| reason.len() <= LONGEST_LABEL).take(MOST_REASONS).collect();
    }
    refused
}

async fn reply(replies: &Replies, kind: collector_message::Kind) -> Result<(), Status> {
    replies.send(Ok(CollectorMessage { kind: Some(kind) })).await.map_err(|_| Status::cancelled("the agent has gone"))
}

fn stopping() -> Status {
    Status::unavailable("the collector is stopping")
}
