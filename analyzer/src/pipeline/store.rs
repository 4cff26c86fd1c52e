//! The store stage, which turns finished cases into analyses and writes them.

use std::{
    collections::{BTreeMap, HashSet},
    mem::take,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use anyhow::Result;
use evertest_core::{judge::handlers::Tallies, values::stand_ins::StandIns};
use evertest_metrics::VERDICTS;
use evertest_project::SourceFile;
use evertest_proto::{Analysis, BehaviourId, Origin};
use evertest_store::{PROVISIONAL, Store, StoredBehaviour, UNANSWERED};
use tokio::runtime::Handle;

use super::{Case, Demand, Job, Versions};
use crate::{Code, ModuleSession};

/// The store prefers few large inserts, and an interrupted run should lose little.
const FLUSH_INTERVAL: Duration = Duration::from_secs(1);

/// Analyses with the ids of their behaviours, in the form that the store takes.
pub type Analyses = Vec<(BehaviourId, Analysis)>;

/// Collects the analyses of all threads that work on one module, and the sources that the pages show beside them.
pub struct ResultStore<'a> {
    store: &'a Store,
    code: &'a Code,
    tallies: &'a Tallies,
    /// This is `None` if the analyses are provisional.
    versions: Option<&'a Versions>,
    runtime: Handle,
    buffer: Mutex<Buffer>,
}

/// What has not been written yet.
struct Buffer {
    analyses: Analyses,
    /// Maps the path of each source file to its text.
    sources: BTreeMap<String, String>,
    /// The paths of all sources that were ever buffered, so that each is written once.
    seen_source_paths: HashSet<String>,
    flushed_at: Instant,
}

impl<'a> ResultStore<'a> {
    pub fn new(
        store: &'a Store,
        code: &'a Code,
        tallies: &'a Tallies,
        versions: Option<&'a Versions>,
        runtime: Handle,
    ) -> Self {
        let buffer = Buffer {
            analyses: Vec::new(),
            sources: BTreeMap::new(),
            seen_source_paths: HashSet::new(),
            flushed_at: Instant::now(),
        };
        ResultStore { store, code, tallies, versions, runtime, buffer: buffer.into() }
    }

    /// Completes a case's analysis with what it rests on, so that a later pass can tell whether it is out of date. This
    /// also buffers the source of the behaviour's class.
    pub fn finish(
        &self,
        session: &ModuleSession,
        behaviour: &StoredBehaviour,
        job: &Job,
        case: Case,
    ) -> Result<Analysis> {
        let Case { mut analysis, scenario, should_retry, mut dependencies, .. } = case;
        analysis.counted_as = job.exception_key();
        analysis.set_handling(self.tallies.handling(&analysis.counted_as));
        let mark = match self.versions {
            None => PROVISIONAL,
            Some(_) if should_retry => UNANSWERED,
            Some(_) => "",
        };
        analysis.context = self.context_of(behaviour) + mark;
        analysis.set_redacted_in(scenario.redaction_mode());
        analysis.set_recorded_under(scenario.redaction_mode());
        if let Some(stored) = job.stored_as.get(&analysis.scenario) {
            analysis.scenario.clone_from(&stored.id);
            analysis.set_recorded_under(stored.mode);
        }
        if let (Some(test), Some(capture)) = (&mut analysis.test, &scenario.capture) {
            test.production_text.retain(|text| !StandIns::of(capture).is_made_up(text));
        }
        analysis.module.clone_from(&session.context.module.folder);
        if let Some(source) = session.tracking(&mut dependencies, || session.source(behaviour.class_name()))? {
            analysis.source_file = source.path.clone();
            self.add_source(&source);
        }
        let Some(versions) = self.versions else { return Ok(analysis) };
        // A model's prompt and a second redaction draw on the whole project.
        let is_self_contained =
            analysis.exchanges.is_empty() && job.stored_as.is_empty() && analysis.origin() != Origin::Model;
        if is_self_contained && !should_retry && job.demand == Demand::UnlessAlreadyTested {
            analysis.dependencies = dependencies.into_iter().collect();
            analysis.dependencies.sort_unstable();
            analysis.dependencies_digest = versions.digest(behaviour, &analysis.dependencies);
        }
        VERDICTS.add(&analysis.verdict().to_string(), 1);
        Ok(analysis)
    }

    /// Makes an analysis of other code, which still holds, an analysis of this code.
    pub fn renew(&self, session: &ModuleSession, behaviour: &StoredBehaviour, analysis: Analysis) -> Result<Analysis> {
        let file_name = analysis.source_file.rsplit('/').next().unwrap_or_default();
        if let Some(source) = session.source_in(behaviour.class_name(), file_name)? {
            self.add_source(&source);
        }
        Ok(Analysis { context: self.context_of(behaviour), ..analysis })
    }

    /// Buffers analyses, and flushes if the last flush is long enough ago.
    pub fn add(&self, analyses: Analyses) -> Result<()> {
        let mut buffer = self.buffer();
        buffer.analyses.extend(analyses);
        let is_due = buffer.flushed_at.elapsed() > FLUSH_INTERVAL;
        drop(buffer);
        if is_due { self.flush() } else { Ok(()) }
    }

    pub fn flush(&self) -> Result<()> {
        let (sources, analyses) = {
            let mut buffer = self.buffer();
            buffer.flushed_at = Instant::now();
            (take(&mut buffer.sources), take(&mut buffer.analyses))
        };
        self.runtime.block_on(async {
            self.store.put_sources(&self.code.service, &self.code.id, sources).await?;
            self.store.put_analyses(&self.code.service, &analyses).await
        })
    }

    fn context_of(&self, behaviour: &StoredBehaviour) -> String {
        self.code.context() + &behaviour.evidence
    }

    fn add_source(&self, source: &SourceFile) {
        let mut buffer = self.buffer();
        if buffer.seen_source_paths.insert(source.path.clone()) {
            buffer.sources.insert(source.path.clone(), source.text().into());
        }
    }

    fn buffer(&self) -> MutexGuard<'_, Buffer> {
        self.buffer.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
