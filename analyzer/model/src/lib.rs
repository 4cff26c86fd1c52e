//! What evertest asks a language model, and how. Nothing that it answers is trusted.

mod chat;
pub mod classify;
mod client;
pub mod dataset;
pub mod evolve;
mod http;
pub mod intent;
pub mod mend;
mod prompt;
mod retrieve;
pub mod select;
mod usage;
pub mod write;

pub use chat::{Message, Question, Reply};
pub use client::{Answered, Client, Topic};
pub use usage::Usage;

/// Why a question has no answer. None of these ends a run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Failure {
    /// No other question would fare better.
    #[error("the model cannot be used: {0}")]
    Unusable(String),
    #[error("the model does not answer: {0}")]
    Silent(String),
    #[error("the model refused the question: {0}")]
    Refused(String),
    #[error("this run has used up `model.token_budget`")]
    OverBudget,
    #[error("the server cut the prompt short. Give the model a longer context")]
    PromptCut,
    #[error("the reply was cut off")]
    ReplyCut,
    #[error("the reply is not of the form asked for")]
    Nonsense,
}

impl Failure {
    /// Whether another run may well get an answer.
    pub fn may_pass(&self) -> bool {
        matches!(self, Failure::Unusable(_) | Failure::Silent(_) | Failure::OverBudget | Failure::PromptCut)
    }
}
