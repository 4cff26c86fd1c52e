//! One agent's stream.

use std::sync::Arc;

use evertest_proto::{
    AgentMessage, CollectorMessage, Rules, agent_message, collector_message, collector_server, digest,
};
use tokio::sync::{mpsc, oneshot, watch};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use crate::writer::Job;

type Replies = mpsc::Sender<Result<CollectorMessage, Status>>;

#[derive(Clone)]
pub struct Service {
    pub jobs: mpsc::Sender<Job>,
    pub rules: Rules,
    pub token: Option<String>,
    pub closing: watch::Receiver<bool>,
}

#[tonic::async_trait]
impl collector_server::Collector for Service {
    type StreamStream = ReceiverStream<Result<CollectorMessage, Status>>;

    async fn stream(&self, request: Request<Streaming<AgentMessage>>) -> Result<Response<Self::StreamStream>, Status> {
        if let Some(token) = &self.token {
            let given = request.metadata().get("authorization").map_or(&[][..], |value| value.as_bytes());
            // Comparing digests takes a time that says nothing about the token.
            if digest([given]) != digest([format!("Bearer {token}")]) {
                return Err(Status::unauthenticated("this collector needs its token: set the agent's token_file"));
            }
        }
        let (replies, outgoing) = mpsc::channel(4);
        let (service, mut closing) = (self.clone(), self.closing.clone());
        tokio::spawn(async move {
            let outcome = tokio::select! {
                outcome = service.converse(request.into_inner(), &replies) => outcome,
                _ = closing.wait_for(|&closing| closing) => Err(stopping()),
            };
            if let Err(status) = outcome {
                let _ = replies.try_send(Err(status));
            }
        });
        Ok(Response::new(ReceiverStream::new(outgoing)))
    }
}

impl Service {
    /// Batches are taken one at a time, so acknowledgements are in order and a failed batch is never passed over.
    async fn converse(&self, mut incoming: Streaming<AgentMessage>, replies: &Replies) -> Result<(), Status> {
        let agent = match incoming.message().await?.and_then(|message| message.kind) {
            Some(agent_message::Kind::Hello(hello)) if !hello.service.is_empty() => Arc::new(hello),
            _ => return Err(Status::invalid_argument("a stream must open with a hello that names the service")),
        };
        reply(replies, collector_message::Kind::Rules(self.rules.clone())).await?;
        while let Some(message) = incoming.message().await? {
            // A newer agent may send kinds that this collector does not know.
            if let Some(agent_message::Kind::Batch(batch)) = message.kind {
                let (done, written) = oneshot::channel();
                self.jobs.send(Job { agent: agent.clone(), batch, done }).await.map_err(|_| stopping())?;
                let acknowledgement = written.await.map_err(|_| stopping())??;
                reply(replies, collector_message::Kind::Acknowledgement(acknowledgement)).await?;
            }
        }
        Ok(())
    }
}

async fn reply(replies: &Replies, kind: collector_message::Kind) -> Result<(), Status> {
    replies.send(Ok(CollectorMessage { kind: Some(kind) })).await.map_err(|_| Status::cancelled("the agent has gone"))
}

fn stopping() -> Status {
    Status::unavailable("the collector is stopping")
}
