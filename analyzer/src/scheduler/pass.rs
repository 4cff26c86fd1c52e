//! One pass over a service: feeds the behaviours that are due to the pipeline in batches, module by module and on several
//! threads.

use std::{
    collections::BTreeSet,
    mem::take,
    num::NonZero,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

use anyhow::{Result, ensure};
use evertest_core::{
    judge::{handlers::Tallies, suite::Suite},
    synthesis::lacks_answers,
};
use evertest_metrics::QUEUE_DEPTH;
use evertest_proto::{Analysis, BehaviourId, Scenario};
use evertest_store::{BehaviourSelector, StoredBehaviour, decode_scenarios};
use tokio::{runtime::Handle, task::block_in_place};

use super::{
    due::due,
    queue::{AnalysisQueue, Batch, QueuedBehaviour, StillHolds},
};
use crate::{
    Analyzer, Code, ModuleContext, ModuleSession, Redo, crashes,
    jvm::{join, spawn_with_deep_stack},
    needs_redaction,
    pipeline::{Analyses, Demand, Job, LlmAssistant, Pipeline, ResultStore, StoredAs, Versions},
};

/// The tests of one batch are compiled together, which is much faster than one by one.
const BATCH_SIZE: usize = 100;
const SMALLEST_BATCH: usize = 20;
/// Each thread has a verifier JVM, which may take a gigabyte.
const MAX_THREADS: usize = 4;
const MAX_SIBLINGS: usize = 6;
/// How many of a method's behaviours are read to find siblings.
const MAX_SIBLING_CANDIDATES: usize = 100;

/// Does the work of [`Analyzer::analyze`].
pub async fn run_pass(analyzer: &Analyzer<'_>, code: &Code, asked_for: &[&str]) -> Result<usize> {
    let (store, service) = (analyzer.store, &code.service);
    let tallies = crashes::tallies(store, service).await?;
    let due = due(analyzer, code, &tallies, asked_for).await?;
    let is_provisional = analyzer.portion.is_provisional();
    if !is_provisional {
        QUEUE_DEPTH.set("behaviours", due.len() as i64);
    }
    if due.is_empty() {
        return Ok(0);
    }
    analyzer.progress.set_length(due.len() as u64);
    let (modules, suite) = tokio::try_join!(analyzer.open_modules(code), code.suite(store))?;
    let analyzed = block_in_place(|| -> Result<usize> {
        let pass = Pass {
            analyzer,
            code,
            asked_for,
            versions: (!is_provisional).then(|| Versions::of(code, &modules, suite.as_ref())).transpose()?,
            suite,
            tallies,
            assistant: analyzer.model.map(|client| LlmAssistant::new(client, &modules.project, service)).transpose()?,
            has_one_module: modules.project.modules.len() == 1,
            runtime: Handle::current(),
            analyzed: AtomicUsize::new(0),
        };
        modules.each(&due, StoredBehaviour::class_name, |context, own| pass.analyze_module(context, own))?;
        Ok(pass.analyzed.into_inner())
    })?;
    // Scenarios may have been erased during the pass, and their analyses must not outlive them.
    store.delete_orphans(service).await?;
    Ok(analyzed)
}

/// The last batches are smaller, so that the threads end at about the same time.
fn batch_size(remaining: usize, threads: usize) -> usize {
    if threads == 1 { BATCH_SIZE } else { (remaining / (2 * threads)).clamp(SMALLEST_BATCH, BATCH_SIZE) }
}

/// What all threads of a pass share.
struct Pass<'a> {
    analyzer: &'a Analyzer<'a>,
    code: &'a Code,
    asked_for: &'a [&'a str],
    /// This is `None` if the pass is provisional.
    versions: Option<Versions>,
    suite: Option<Suite>,
    tallies: Tallies,
    assistant: Option<LlmAssistant<'a>>,
    has_one_module: bool,
    runtime: Handle,
    analyzed: AtomicUsize,
}

/// The analyses that are stored only after the isolation check.
#[derive(Default)]
struct HeldBack {
    /// One of each thread, so that an interrupted pass leaves its module with work to do, and the next repeats the check.
    new: Analyses,
    /// Those of other code that still hold, and whose tests have yet to run on this code.
    kept: Analyses,
}

impl Pass<'_> {
    fn analyze_module(&self, context: &ModuleContext, due: &[&StoredBehaviour]) -> Result<()> {
        let session = context.session()?;
        // One module among several may well have no test framework. Its behaviours then say so in their reasons.
        let has_framework = match session.style() {
            Err(error) if self.has_one_module => return Err(error),
            style => style.is_ok(),
        };
        let (store, versions) = (self.analyzer.store, self.versions.as_ref());
        let results = ResultStore::new(store, self.code, &self.tallies, versions, self.runtime.clone());
        let mut held_back = self.analyze_all(&session, &results, due, &|it, last| self.still_holds(it, last))?;
        while has_framework && versions.is_some() {
            let failed = self.check_isolation(&session, &results, take(&mut held_back))?;
            if failed.is_empty() {
                break;
            }
            let again = Vec::from_iter(due.iter().copied().filter(|behaviour| failed.contains(&behaviour.id)));
            held_back = self.analyze_all(&session, &results, &again, &|_, _| false)?;
        }
        results.add([held_back.new, held_back.kept].concat())?;
        results.flush()
    }

    fn still_holds(&self, behaviour: &StoredBehaviour, last: &Analysis) -> bool {
        !matches!(self.analyzer.redo, Redo::All)
            && !self.asked_for.contains(&behaviour.id.0.as_str())
            && last.handling() == self.tallies.handling(&last.counted_as)
            && self.versions.as_ref().is_some_and(|versions| versions.are_same_for(behaviour, last))
    }

    /// Works through the behaviours on several threads.
    fn analyze_all(
        &self,
        session: &ModuleSession,
        results: &ResultStore,
        due: &[&StoredBehaviour],
        still_holds: StillHolds,
    ) -> Result<HeldBack> {
        let queue = AnalysisQueue::new(self.analyzer.store, self.code, self.runtime.clone(), due, still_holds);
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let (threads, context) = (cores.min(MAX_THREADS).min(due.len().div_ceil(BATCH_SIZE)), session.context);
        let work =
            |session: &ModuleSession| self.drain(&queue, threads, session, results).inspect_err(|_| queue.cancel());
        let held_back = thread::scope(|scope| -> Result<HeldBack> {
            let others =
                Vec::from_iter((1..threads).map(|_| spawn_with_deep_stack(scope, || work(&context.session()?))));
            let mut held_back = work(session)?;
            for other in others {
                let HeldBack { new, kept } = join(other?)?;
                held_back.new.extend(new);
                held_back.kept.extend(kept);
            }
            Ok(held_back)
        });
        // What is finished is stored even if a thread has failed.
        results.flush().and(held_back)
    }

    /// Analyzes and stores batches until the queue is empty, or the pass has had its time.
    fn drain(
        &self,
        queue: &AnalysisQueue,
        threads: usize,
        session: &ModuleSession,
        results: &ResultStore,
    ) -> Result<HeldBack> {
        let mut held_back = HeldBack::default();
        while held_back.new.is_empty() || !self.analyzer.portion.has_run_out() {
            let Batch { due, unchanged } = queue.next_batch(batch_size(queue.len(), threads))?;
            if due.is_empty() && unchanged.is_empty() {
                break;
            }
            self.analyzer.progress.dec_length(unchanged.len() as u64);
            let done = due.len() + unchanged.len();
            let mut analyses = Analyses::new();
            for (behaviour, last) in unchanged {
                let list = if last.test.is_some() { &mut held_back.kept } else { &mut analyses };
                list.push((behaviour.id.clone(), results.renew(session, behaviour, last)?));
            }
            if !due.is_empty() {
                analyses.append(&mut held_back.new);
                analyses.extend(self.analyze_batch(session, results, &due)?);
                held_back.new.extend(analyses.pop());
            }
            results.add(analyses)?;
            if self.versions.is_some() {
                QUEUE_DEPTH.add("behaviours", -(done as i64));
            }
        }
        Ok(held_back)
    }

    fn analyze_batch(
        &self,
        session: &ModuleSession,
        results: &ResultStore,
        batch: &[QueuedBehaviour],
    ) -> Result<Analyses> {
        ensure!(!self.analyzer.stop.load(Ordering::Relaxed), "the analyzer is stopping");
        let retried = session.verifier.retrying_if_killed(|| {
            let jobs = batch.iter().map(|queued| self.job(session, queued)).collect::<Result<Vec<_>>>()?;
            let cases = self.pipeline(session).run(&jobs, self.analyzer.progress)?;
            Ok(jobs.into_iter().zip(cases))
        })?;
        let mut analyses = Vec::new();
        for (QueuedBehaviour { behaviour, .. }, (job, mut case)) in batch.iter().zip(retried.value) {
            case.should_retry |= retried.was_killed && case.is_skipped();
            analyses.push((behaviour.id.clone(), results.finish(session, behaviour, &job, case)?));
        }
        self.analyzed.fetch_add(batch.len(), Ordering::Relaxed);
        Ok(analyses)
    }

    /// Checks the tests of this pass together with those of earlier passes on the same code, and stores what was held back
    /// or has lost its test. A kept analysis whose test fails is not stored: its id is returned, for a new analysis.
    fn check_isolation(
        &self,
        session: &ModuleSession,
        results: &ResultStore,
        held_back: HeldBack,
    ) -> Result<BTreeSet<BehaviourId>> {
        self.analyzer.progress.set_message("running the tests together");
        let mut analyses =
            self.runtime.block_on(self.analyzer.store.analyses_with_tests(&self.code.service, &self.code.id))?;
        let ids = |analyses: &Analyses| BTreeSet::from_iter(analyses.iter().map(|(id, _)| id.clone()));
        let (new, kept) = (ids(&held_back.new), ids(&held_back.kept));
        analyses.extend(held_back.new.into_iter().chain(held_back.kept));
        let withdrawn = BTreeSet::from_iter(self.pipeline(session).withdraw_dependent_tests(&mut analyses)?);
        analyses.retain(|id, _| new.contains(id) || kept.contains(id) != withdrawn.contains(id));
        results.add(analyses.into_iter().collect())?;
        Ok(&kept & &withdrawn)
    }

    /// Decodes and redacts a behaviour's scenarios, and adds what else the pipeline needs from the store.
    fn job(&self, session: &ModuleSession, queued: &QueuedBehaviour) -> Result<Job> {
        let QueuedBehaviour { behaviour, encoded_scenarios, history } = queued;
        let mut job = Job {
            method: behaviour.method.clone(),
            scenarios: decode_scenarios(encoded_scenarios)?,
            history: history.clone(),
            demand: Demand::UnlessAlreadyTested.or_always_if(self.asked_for.contains(&behaviour.id.0.as_str())),
            ..Job::default()
        };
        for scenario in job.scenarios.iter_mut().filter(|it| needs_redaction(it, &self.analyzer.config.redact)) {
            let stored_as = StoredAs { id: scenario.id(), mode: scenario.redaction_mode() };
            *scenario = session.redacted(take(scenario));
            job.stored_as.entry(scenario.id()).or_insert(stored_as);
        }
        if job.scenarios.first().is_some_and(lacks_answers) {
            let siblings = self.runtime.block_on(self.siblings(&behaviour.method))?;
            job.siblings = siblings.into_iter().map(|sibling| session.redacted(sibling)).collect();
        }
        job.tally = self.tallies.get(&job.exception_key()).cloned();
        Ok(job)
    }

    /// Returns the best scenario of each of a method's behaviours, unless that was captured late.
    async fn siblings(&self, method: &str) -> Result<Vec<Scenario>> {
        let (store, service) = (self.analyzer.store, &self.code.service);
        let others = store.behaviours(service, BehaviourSelector::OfMethod(method)).await?;
        let ids: Vec<_> = others.iter().map(|other| other.id.0.as_str()).take(MAX_SIBLING_CANDIDATES).collect();
        let best = store.scenarios(service, &ids).await?.into_values().filter_map(|all| all.into_iter().next());
        Ok(best.filter(|it| it.capture.as_ref().is_some_and(|capture| !capture.late)).take(MAX_SIBLINGS).collect())
    }

    fn pipeline<'p>(&'p self, session: &'p ModuleSession<'p>) -> Pipeline<'p> {
        Pipeline::new(session, self.suite.as_ref(), self.assistant.as_ref())
    }
}
