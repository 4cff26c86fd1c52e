//! One run's questions: each is asked only once, within the run's budget, and not at all of a model that is down.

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
    prompt::BYTES_A_TOKEN,
};

/// After so many questions in a row without a word, the run asks no more.
const MOST_SILENCES: u32 = 3;
const EMBEDDED_AT_ONCE: usize = 32;

pub struct Client {
    model: Model,
    server: Server,
    store: Store,
    turns: Semaphore,
    state: Mutex<State>,
}

/// What a question is about. Erasing that erases the reply.
#[derive(Clone, Copy)]
pub struct Topic<'a> {
    pub service: &'a str,
    pub method: &'a str,
}

pub struct Answered<T> {
    pub outcome: Result<T, Failure>,
    pub exchange: Exchange,
}

#[derive(Default)]
struct State {
    usage: Usage,
    /// What the questions that are under way may cost.
    reserved: u64,
    dialect: Dialect,
    /// Of the chat model and of the embedding model, either of which may be the only one that works.
    health: [Health; 2],
}

#[derive(Default)]
struct Health {
    silences: u32,
    given_up: Option<Failure>,
}

#[derive(Clone, Copy)]
enum Kind {
    Chat,
    Embedding,
}

/// A reply as the store has it.
#[derive(Serialize, Deserialize)]
struct Remembered {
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
        let turns = Semaphore::new(model.concurrency as usize);
        Ok(Client { server: Server::new(model)?, model: model.clone(), store, turns, state: Mutex::default() })
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn usage(&self) -> Usage {
        self.state().usage.clone()
    }

    /// A reply that `read` turns down is not remembered.
    pub async fn ask<T>(
        &self,
        topic: Topic<'_>,
        question: &Question,
        read: impl Fn(&Reply) -> Result<T, Failure>,
    ) -> Answered<T> {
        let _turn = self.turns.acquire().await;
        let key = self.key(&format!(
            "{}{}",
            question.request(&self.model, Dialect::default()),
            question.sample.map(|n| n.to_string()).unwrap_or_default()
        ));
        let remembered =
            self.recall(topic, &[&key]).await.remove(&key).and_then(|json| serde_json::from_str(&json).ok());
        let (is_new, mut sent) = (remembered.is_none(), None);
        let reply = match remembered {
            Some(Remembered { reply, dialect }) => {
                self.state().usage.remembered += 1;
                sent = Some(dialect);
                Ok(reply)
            }
            None => self.complete(question, &mut sent).await,
        };
        let outcome = self.counted(reply.as_ref().map_err(Failure::clone).and_then(read));
        let exchange = Exchange {
            purpose: question.purpose.into(),
            request: sent.map(|dialect| question.request(&self.model, dialect).to_string()).unwrap_or_default(),
            reply: reply.as_ref().map(|reply| reply.text.clone()).unwrap_or_default(),
            failure: outcome.as_ref().err().map(Failure::to_string).unwrap_or_default(),
        };
        if let (true, Ok(reply), Some(dialect)) = (is_new && outcome.is_ok(), reply, sent) {
            self.remember(topic, vec![(key, json!(Remembered { reply, dialect }).to_string())]).await;
        }
        Answered { outcome, exchange }
    }

    /// A vector for each text. They are of the project's source, so only erasing the whole service erases them.
    pub(crate) async fn embed(&self, service: &str, name: &str, texts: &[&str]) -> Result<Vec<Vec<f32>>, Failure> {
        let (_turn, topic) = (self.turns.acquire().await, Topic { service, method: "" });
        let keys = Vec::from_iter(texts.iter().map(|text| self.key(&format!("{name} {text}"))));
        let mut known = self.recall(topic, &Vec::from_iter(keys.iter().map(String::as_str))).await;
        let missing = Vec::from_iter(keys.iter().zip(texts).filter(|(key, _)| !known.contains_key(*key)));
        for batch in missing.chunks(EMBEDDED_AT_ONCE) {
            let vectors =
                self.counted(self.vectors(name, &Vec::from_iter(batch.iter().map(|(_, text)| **text))).await)?;
            let new = batch.iter().zip(vectors).map(|((key, _), vector)| ((*key).clone(), json!(vector).to_string()));
            let new = Vec::from_iter(new);
            known.extend(new.clone());
            self.remember(topic, new).await;
        }
        keys.iter().map(|key| serde_json::from_str(&known[key]).map_err(|_| Failure::Nonsense)).collect()
    }

    /// Whether the models answer now.
    pub async fn check(&self) -> Result<(), Failure> {
        let messages = vec![Message::new("user", "Say OK.")];
        match self
            .complete(&Question { purpose: "check", messages, most_tokens: 16, ..Question::default() }, &mut None)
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

    /// `sent` gets the dialect of the last request that went out.
    async fn complete(&self, question: &Question, sent: &mut Option<Dialect>) -> Result<Reply, Failure> {
        let ask = async {
            let mut dialect = self.state().dialect;
            loop {
                *sent = Some(dialect);
                match self.server.post("chat/completions", &question.request(&self.model, dialect)).await {
                    Ok(body) => {
                        self.state().dialect = dialect;
                        let completion: Completion = serde_json::from_slice(&body).map_err(|_| Failure::Nonsense)?;
                        return Ok((completion.tokens(question), completion));
                    }
                    Err(Failure::Refused(complaint)) => {
                        dialect = dialect.after(&complaint).ok_or(Failure::Refused(complaint))?
                    }
                    Err(failure) => return Err(failure),
                }
            }
        };
        self.pay_for(Kind::Chat, question.estimated_tokens() + question.most_tokens, ask).await?.reply(question)
    }

    async fn vectors(&self, name: &str, texts: &[&str]) -> Result<Vec<Vec<f32>>, Failure> {
        let tokens = texts.iter().map(|text| text.len().div_ceil(BYTES_A_TOKEN) as u64).sum();
        let ask = async {
            let body = self.server.post("embeddings", &json!({"model": name, "input": texts})).await?;
            let mut all: Embeddings = serde_json::from_slice(&body).map_err(|_| Failure::Nonsense)?;
            all.data.sort_by_key(|each| each.index);
            let vectors = Vec::from_iter(all.data.into_iter().map(|each| each.embedding));
            if vectors.len() == texts.len() { Ok(((tokens, 0), vectors)) } else { Err(Failure::Nonsense) }
        };
        self.pay_for(Kind::Embedding, tokens, ask).await
    }

    /// `ask` gives the tokens of its prompt and of its reply, which `most` estimates.
    async fn pay_for<T>(
        &self,
        kind: Kind,
        most: u64,
        ask: impl Future<Output = Result<((u64, u64), T), Failure>>,
    ) -> Result<T, Failure> {
        self.state().reserve(kind, most, self.model.token_budget.into())?;
        let (started, outcome) = (Instant::now(), ask.await);
        let state = &mut *self.state();
        state.reserved -= most;
        state.usage.asked += 1;
        state.usage.seconds += started.elapsed().as_secs_f64();
        state.health[kind as usize].note(outcome.as_ref().err());
        let ((prompt, reply), answer) = outcome?;
        state.usage.prompt_tokens += prompt;
        state.usage.reply_tokens += reply;
        Ok(answer)
    }

    fn counted<T>(&self, outcome: Result<T, Failure>) -> Result<T, Failure> {
        outcome.inspect_err(|failure| *self.state().usage.failures.entry(failure.to_string()).or_default() += 1)
    }

    fn key(&self, request: &str) -> String {
        chunk_id(format!("{} {request}", self.model.url).as_bytes())
    }

    async fn recall(&self, topic: Topic<'_>, keys: &[&str]) -> HashMap<String, String> {
        self.store.replies(topic.service, keys).await.inspect_err(without_store).unwrap_or_default()
    }

    async fn remember(&self, topic: Topic<'_>, replies: Vec<(String, String)>) {
        let _ = self.store.put_replies(topic.service, topic.method, replies).await.inspect_err(without_store);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn reserve(&mut self, kind: Kind, tokens: u64, budget: u64) -> Result<(), Failure> {
        self.health[kind as usize].given_up.clone().map_or(Ok(()), Err)?;
        if self.usage.prompt_tokens + self.usage.reply_tokens + self.reserved + tokens > budget {
            return Err(Failure::OverBudget);
        }
        self.reserved += tokens;
        Ok(())
    }
}

impl Health {
    fn note(&mut self, failure: Option<&Failure>) {
        self.silences = if matches!(failure, Some(Failure::Silent(_))) { self.silences + 1 } else { 0 };
        if matches!(failure, Some(Failure::Unusable(_))) || self.silences >= MOST_SILENCES {
            self.given_up = failure.cloned();
        }
    }
}

fn without_store(error: &anyhow::Error) {
    tracing::warn!("the model's replies are not kept: {error:#}");
}
