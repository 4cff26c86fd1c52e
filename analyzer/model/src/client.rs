//! Sends one run's questions to the model. The client caches replies in the store, keeps to the run's token budget, and
//! stops asking a model that is down.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use anyhow::Result;
use evertest_config::Model;
use evertest_proto::{Exchange, chunk_id};
use evertest_store::Store;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Semaphore;

use crate::{
    Failure, Message, Question, Reply, Usage,
    chat::{Completion, Dialect},
    http::Server,
    prompt::BYTES_PER_TOKEN,
};

/// After this many questions in a row have found the server unavailable, the run asks no more.
const MAX_FAILURES_IN_A_ROW: u32 = 3;
const EMBEDDING_BATCH_SIZE: usize = 32;

/// The connection to the configured model, shared by all the questions of one run.
pub struct Client {
    model: Model,
    server: Server,
    store: Store,
    /// Limits the questions under way to `model.concurrency`.
    permits: Semaphore,
    state: Mutex<State>,
}

/// What a question is about. Its reply is stored under this, so that erasing the method or the service erases the
/// reply.
#[derive(Clone, Copy)]
pub struct Topic<'a> {
    pub service: &'a str,
    pub method: &'a str,
}

/// The answer to a question, with a record of the request and the reply for `evertest explain`.
pub struct Answered<T> {
    pub outcome: Result<T, Failure>,
    pub exchange: Exchange,
}

#[derive(Default)]
struct State {
    usage: Usage,
    /// The most tokens that the questions under way may still cost.
    reserved: u64,
    dialect: Dialect,
    /// The health of the chat model and of the embedding model, which are kept apart since only one of them may work.
    health: [Health; 2],
}

#[derive(Default)]
struct Health {
    failures_in_a_row: u32,
    given_up: Option<Failure>,
}

#[derive(Clone, Copy)]
enum ModelKind {
    Chat,
    Embedding,
}

/// A cached reply. Its field names are part of the stored JSON.
#[derive(Serialize, Deserialize)]
struct CachedReply {
    reply: Reply,
    dialect: Dialect,
}

#[derive(Deserialize)]
struct Embeddings {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Client {
    pub fn new(model: &Model, store: Store) -> Result<Client> {
        let permits = Semaphore::new(model.concurrency as usize);
        Ok(Client { server: Server::new(model)?, model: model.clone(), store, permits, state: Mutex::default() })
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn usage(&self) -> Usage {
        self.state().usage.clone()
    }

    /// Answers a question from the cache or from the model. A reply that `read` rejects is not cached.
    pub async fn ask<T>(
        &self,
        topic: Topic<'_>,
        question: &Question,
        read: impl Fn(&Reply) -> Result<T, Failure>,
    ) -> Answered<T> {
        let _permit = self.permits.acquire().await;
        let key = self.cache_key(&format!(
            "{}{}",
            question.request(&self.model, Dialect::default()),
            question.sample.map(|n| n.to_string()).unwrap_or_default()
        ));
        let remembered =
            self.read_cache(topic, &[&key]).await.remove(&key).and_then(|json| serde_json::from_str(&json).ok());
        let (is_new, mut sent) = (remembered.is_none(), None);
        let reply = match remembered {
            Some(CachedReply { reply, dialect }) => {
                self.state().usage.remembered += 1;
                sent = Some(dialect);
                Ok(reply)
            }
            None => self.complete(question, &mut sent).await,
        };
        let outcome = self.count_failure(reply.as_ref().map_err(Failure::clone).and_then(read));
        let exchange = Exchange {
            purpose: question.purpose.into(),
            request: sent.map(|dialect| question.request(&self.model, dialect).to_string()).unwrap_or_default(),
            reply: reply.as_ref().map(|reply| reply.text.clone()).unwrap_or_default(),
            failure: outcome.as_ref().err().map(Failure::to_string).unwrap_or_default(),
        };
        if let (true, Ok(reply), Some(dialect)) = (is_new && outcome.is_ok(), reply, sent) {
            self.write_cache(topic, vec![(key, json!(CachedReply { reply, dialect }).to_string())]).await;
        }
        Answered { outcome, exchange }
    }

    /// Returns an embedding for each text. The texts are the project's source and not a scenario's values, so their
    /// cached embeddings are erased only with the whole service.
    pub(crate) async fn embed(&self, service: &str, name: &str, texts: &[&str]) -> Result<Vec<Vec<f32>>, Failure> {
        let (_permit, topic) = (self.permits.acquire().await, Topic { service, method: "" });
        let keys = Vec::from_iter(texts.iter().map(|text| self.cache_key(&format!("{name} {text}"))));
        let mut known = self.read_cache(topic, &Vec::from_iter(keys.iter().map(String::as_str))).await;
        let missing = Vec::from_iter(keys.iter().zip(texts).filter(|(key, _)| !known.contains_key(*key)));
        for batch in missing.chunks(EMBEDDING_BATCH_SIZE) {
            let vectors =
                self.count_failure(self.vectors(name, &Vec::from_iter(batch.iter().map(|(_, text)| **text))).await)?;
            let new = batch.iter().zip(vectors).map(|((key, _), vector)| ((*key).clone(), json!(vector).to_string()));
            let new = Vec::from_iter(new);
            known.extend(new.clone());
            self.write_cache(topic, new).await;
        }
        keys.iter().map(|key| serde_json::from_str(&known[key]).map_err(|_| Failure::Malformed)).collect()
    }

    /// Checks that the configured models answer, without using the cache.
    pub async fn check(&self) -> Result<(), Failure> {
        let messages = vec![Message::new("user", "Say OK.")];
        match self
            .complete(&Question { purpose: "check", messages, max_reply_tokens: 16, ..Question::default() }, &mut None)
            .await
        {
            Ok(_) | Err(Failure::ReplyCut) => {}
            Err(failure) => return Err(failure),
        }
        match &self.model.embedding_name {
            Some(name) => self.vectors(name, &["OK"]).await.map(drop),
            None => Ok(()),
        }
    }

    /// Asks the chat model, and asks again without any parameter that the server rejects, or with room for its
    /// thoughts. `sent` is set to the dialect of the last request that went out.
    async fn complete(&self, question: &Question, sent: &mut Option<Dialect>) -> Result<Reply, Failure> {
        let ask = async {
            let (mut dialect, mut spent) = (self.state().dialect, (0, 0));
            loop {
                *sent = Some(dialect);
                match self.server.post("chat/completions", &question.request(&self.model, dialect)).await {
                    Ok(body) => {
                        self.state().dialect = dialect;
                        let completion: Completion = serde_json::from_slice(&body).map_err(|_| Failure::Malformed)?;
                        let (prompt, reply) = completion.tokens(question);
                        spent = (spent.0 + prompt, spent.1 + reply);
                        if dialect.thinks || !completion.was_cut_by_thinking() {
                            return Ok((spent, completion));
                        }
                        dialect.thinks = true;
                    }
                    Err(Failure::Refused(error)) => dialect = dialect.after(&error).ok_or(Failure::Refused(error))?,
                    Err(failure) => return Err(failure),
                }
            }
        };
        self.within_budget(ModelKind::Chat, question.estimated_tokens() + question.max_reply_tokens, ask)
            .await?
            .reply(question)
    }

    async fn vectors(&self, name: &str, texts: &[&str]) -> Result<Vec<Vec<f32>>, Failure> {
        let tokens = texts.iter().map(|text| text.len().div_ceil(BYTES_PER_TOKEN) as u64).sum();
        let ask = async {
            let body = self.server.post("embeddings", &json!({"model": name, "input": texts})).await?;
            let mut all: Embeddings = serde_json::from_slice(&body).map_err(|_| Failure::Malformed)?;
            all.data.sort_by_key(|each| each.index);
            let vectors = Vec::from_iter(all.data.into_iter().map(|each| each.embedding));
            if vectors.len() == texts.len() { Ok(((tokens, 0), vectors)) } else { Err(Failure::Malformed) }
        };
        self.within_budget(ModelKind::Embedding, tokens, ask).await
    }

    /// Runs `ask` if the budget has room for the `estimate`, and then counts the prompt and reply tokens that `ask`
    /// reports.
    async fn within_budget<T>(
        &self,
        kind: ModelKind,
        estimate: u64,
        ask: impl Future<Output = Result<((u64, u64), T), Failure>>,
    ) -> Result<T, Failure> {
        self.state().reserve(kind, estimate, self.model.token_budget.into())?;
        let (started, outcome) = (Instant::now(), ask.await);
        let state = &mut *self.state();
        state.reserved -= estimate;
        state.usage.asked += 1;
        state.usage.seconds += started.elapsed().as_secs_f64();
        state.health[kind as usize].record(outcome.as_ref().err());
        let ((prompt, reply), answer) = outcome?;
        state.usage.prompt_tokens += prompt;
        state.usage.reply_tokens += reply;
        Ok(answer)
    }

    fn count_failure<T>(&self, outcome: Result<T, Failure>) -> Result<T, Failure> {
        outcome.inspect_err(|failure| *self.state().usage.failures.entry(failure.to_string()).or_default() += 1)
    }

    fn cache_key(&self, request: &str) -> String {
        chunk_id(format!("{} {request}", self.model.url).as_bytes())
    }

    async fn read_cache(&self, topic: Topic<'_>, keys: &[&str]) -> HashMap<String, String> {
        self.store.replies(topic.service, keys).await.inspect_err(warn_not_cached).unwrap_or_default()
    }

    async fn write_cache(&self, topic: Topic<'_>, replies: Vec<(String, String)>) {
        let _ = self.store.put_replies(topic.service, topic.method, replies).await.inspect_err(warn_not_cached);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn reserve(&mut self, kind: ModelKind, tokens: u64, budget: u64) -> Result<(), Failure> {
        self.health[kind as usize].given_up.clone().map_or(Ok(()), Err)?;
        if self.usage.prompt_tokens + self.usage.reply_tokens + self.reserved + tokens > budget {
            return Err(Failure::OverBudget);
        }
        self.reserved += tokens;
        Ok(())
    }
}

impl Health {
    fn record(&mut self, failure: Option<&Failure>) {
        self.failures_in_a_row =
            if matches!(failure, Some(Failure::Unavailable(_))) { self.failures_in_a_row + 1 } else { 0 };
        if matches!(failure, Some(Failure::Unusable(_))) || self.failures_in_a_row >= MAX_FAILURES_IN_A_ROW {
            self.given_up = failure.cloned();
        }
    }
}

fn warn_not_cached(error: &anyhow::Error) {
    tracing::warn!("the model's replies are not kept: {error:#}");
}
