//! One run's questions: each is asked only once, within the run's budget, and not at all of a model that is down.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use anyhow::Result;
use evertest_config::Model;
use evertest_proto::chunk_id;
use evertest_store::Store;
use serde::Serialize;
use tokio::sync::Semaphore;

use crate::{
    Failure, Question,
    chat::{Completion, Dialect},
    http::Server,
};

/// After so many questions in a row without a word, the run asks no more.
const MOST_SILENCES: u32 = 3;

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

#[derive(Clone, Copy, Default, Serialize)]
pub struct Usage {
    pub asked: u64,
    /// Those that the store had the answer to, which are not among the asked.
    pub remembered: u64,
    pub prompt_tokens: u64,
    pub reply_tokens: u64,
    /// Of all questions together, also those that overlap.
    pub seconds: f64,
}

#[derive(Default)]
struct State {
    usage: Usage,
    /// What the questions that are under way may cost.
    reserved: u64,
    dialect: Dialect,
    silences: u32,
    given_up: Option<Failure>,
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
        self.state().usage
    }

    /// `read` gives nothing for a reply that makes no sense, which is not remembered.
    pub async fn ask<T>(
        &self,
        topic: Topic<'_>,
        question: &Question,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<T, Failure> {
        let _turn = self.turns.acquire().await;
        let key =
            chunk_id(format!("{} {}", self.model.url, question.request(&self.model, Dialect::default())).as_bytes());
        let without_store = |error: &anyhow::Error| tracing::warn!("the model's replies are not kept: {error:#}");
        let remembered = self.store.reply(topic.service, &key).await.inspect_err(without_store).unwrap_or_default();
        if let Some(answer) = remembered.as_deref().and_then(&read) {
            self.state().usage.remembered += 1;
            return Ok(answer);
        }
        let text = self.pay_for(question).await?.text(question)?;
        let answer = read(&text).ok_or(Failure::Nonsense)?;
        let _ = self.store.put_reply(topic.service, topic.method, &key, &text).await.inspect_err(without_store);
        Ok(answer)
    }

    async fn pay_for(&self, question: &Question) -> Result<Completion, Failure> {
        let (most, started) = (question.estimated_tokens() + question.most_tokens, Instant::now());
        self.state().reserve(most, self.model.token_budget.into())?;
        let outcome = self.complete(question).await;
        let mut state = self.state();
        state.reserved -= most;
        state.note(&outcome, question);
        state.usage.seconds += started.elapsed().as_secs_f64();
        outcome
    }

    async fn complete(&self, question: &Question) -> Result<Completion, Failure> {
        let mut dialect = self.state().dialect;
        loop {
            match self.server.post("chat/completions", &question.request(&self.model, dialect)).await {
                Ok(body) => {
                    self.state().dialect = dialect;
                    return serde_json::from_slice(&body).map_err(|_| Failure::Nonsense);
                }
                Err(Failure::Refused(complaint)) => {
                    dialect = dialect.after(&complaint).ok_or(Failure::Refused(complaint))?
                }
                Err(failure) => return Err(failure),
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn reserve(&mut self, tokens: u64, budget: u64) -> Result<(), Failure> {
        self.given_up.clone().map_or(Ok(()), Err)?;
        if self.usage.prompt_tokens + self.usage.reply_tokens + self.reserved + tokens > budget {
            return Err(Failure::OverBudget);
        }
        self.reserved += tokens;
        Ok(())
    }

    fn note(&mut self, outcome: &Result<Completion, Failure>, question: &Question) {
        self.usage.asked += 1;
        self.silences = if matches!(outcome, Err(Failure::Silent(_))) { self.silences + 1 } else { 0 };
        match outcome {
            Ok(completion) => {
                let (prompt, reply) = completion.tokens(question);
                self.usage.prompt_tokens += prompt;
                self.usage.reply_tokens += reply;
            }
            Err(failure) if matches!(failure, Failure::Unusable(_)) || self.silences >= MOST_SILENCES => {
                self.given_up = Some(failure.clone())
            }
            Err(_) => {}
        }
    }
}
