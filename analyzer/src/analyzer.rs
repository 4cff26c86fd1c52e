//! The entry point for commands and for the daemon.

use std::{sync::atomic::AtomicBool, time::Instant};

use anyhow::Result;
use evertest_config::Config;
use evertest_model::{Client, dataset::Example};
use evertest_proto::covers;
use evertest_queue::Assignment;
use evertest_store::Store;
use indicatif::ProgressBar;
use tokio::task::block_in_place;

use crate::{Attempt, Code, Exploration, Explored, Generation, ModuleContexts, dataset, explore, generate, scheduler};

/// The settings and the connections that each kind of work on a service's code needs.
pub struct Analyzer<'a> {
    pub config: &'a Config,
    pub store: &'a Store,
    pub verifier_jar: &'a [u8],
    /// The classes that this analyzer is responsible for, when several divide the work.
    pub assignment: &'a Assignment,
    /// Once this is set, no further batch is begun.
    pub stop: &'a AtomicBool,
    pub progress: &'a ProgressBar,
    /// The language model, if one takes part in verdicts.
    pub model: Option<&'a Client>,
    pub redo: Redo,
    pub portion: Portion,
    /// The packages, classes and methods to work on. An empty list means all.
    pub scopes: &'a [String],
}

/// What is analyzed again although nothing that it rests on has changed.
#[derive(Clone, Copy)]
pub enum Redo {
    Nothing,
    /// The behaviours that were judged while the model was out of reach, or while the verifier kept being killed.
    Unanswered,
    All,
}

/// How much of the waiting work one pass takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Portion {
    All,
    /// No batch is begun after this time. The behaviours that are worth most come first.
    Until(Instant),
    /// Only a few behaviours that end in an exception, and were first recorded since this second. Their analyses are
    /// provisional, so another pass may run at the same time, and the next full one repeats them.
    NewCrashes {
        since: i64,
    },
}

impl Portion {
    pub(crate) fn is_provisional(self) -> bool {
        matches!(self, Portion::NewCrashes { .. })
    }

    pub(crate) fn has_run_out(self) -> bool {
        matches!(self, Portion::Until(end) if Instant::now() > end)
    }
}

impl<'a> Analyzer<'a> {
    /// Gives each behaviour that has no current analysis a verdict, and a proved test or the reason why it has none.
    /// Returns how many behaviours that was. An analysis that no edit has touched is kept, and does not count.
    ///
    /// The behaviours whose ids are in `asked_for` are analyzed in any case, and get a test even if the suite has one.
    pub async fn analyze(&self, code: &Code, asked_for: &[&str]) -> Result<usize> {
        scheduler::run_pass(self, code, asked_for).await
    }

    /// Searches for inputs that take new branches, and stores them as scenarios for the next analysis.
    pub async fn explore(&self, code: &Code, exploration: &Exploration) -> Result<Vec<Explored>> {
        explore::run(self, code, exploration).await
    }

    /// Asks a model for tests of the methods that nothing has reached. The tests are stored as scenarios, which the next
    /// analysis proves again and offers for bundles.
    pub async fn generate(&self, code: &Code, client: &Client, generation: &Generation) -> Result<Vec<Attempt>> {
        generate::run(self, code, client, generation).await
    }

    /// Exports a training example for each recorded behaviour of the current code whose five answers all rest on evidence.
    pub async fn verdict_examples(&self, code: &Code) -> Result<Vec<Example>> {
        dataset::verdicts(self, code).await
    }

    /// Exports the assertions in the project's own tests as training examples.
    pub async fn assertion_examples(&self, code: &Code) -> Result<Vec<Example>> {
        dataset::assertions(self, code).await
    }

    /// Exports the project's own tests as training examples.
    pub async fn test_examples(&self, code: &Code) -> Result<Vec<Example>> {
        dataset::tests(self, code).await
    }

    pub(crate) fn is_in_scope(&self, method: &str) -> bool {
        self.scopes.is_empty() || self.scopes.iter().any(|scope| covers(scope, method))
    }

    pub(crate) async fn open_modules(&self, code: &Code) -> Result<ModuleContexts<'a>> {
        let project = code.project(self.config, self.store).await?;
        if !self.portion.is_provisional() {
            code.remove_other_builds(self.config, &project);
        }
        block_in_place(|| ModuleContexts::of(project, code.watched(), &self.config.redact, self.verifier_jar))
    }
}
