//! Leads a batch of jobs through the stages.
//!
//! There are three ways back to an earlier stage, and all are in this file:
//!
//! - [`Pipeline::judge_again_after_replay`], for a scenario that was recorded on other code.
//! - [`Pipeline::prove_or_redraft`], for a draft that javac rejects.
//! - [`Pipeline::withdraw_dependent_tests`], for a proved test that ends differently among the module's other tests.

use std::{
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
};

use anyhow::{Context, Result};
use evertest_core::{
    java::{Jvm, classes::flag},
    judge::{suite::Suite, verdict::keep_gains_of},
    synthesis::shows_little,
    test::{Draft, Skip},
};
use evertest_metrics::DropReason;
use evertest_proto::{Analysis, BehaviourId, Origin, Scenario, Verdict};
use indicatif::ProgressBar;

use super::{
    Case, Demand, Job, Judge, LlmAssistant, SourceTestProver, TestWriter, Types,
    assistant::Opinion,
    case::set_skip,
    prove::{Isolation, Proof, Prover, check_isolation},
    write::Written,
};
use crate::{ModuleSession, jvm::Dependencies};

/// How many scenarios of one behaviour are tried before it is skipped.
const MAX_SCENARIOS_TRIED: usize = 3;

/// The stages, set up on one session.
pub struct Pipeline<'a> {
    session: &'a ModuleSession<'a>,
    suite: Option<&'a Suite>,
    judge: Judge<'a>,
    writer: TestWriter<'a>,
    assistant: Option<&'a LlmAssistant<'a>>,
}

/// A job between the stages.
struct Item<'a> {
    job: &'a Job,
    case: Case,
    /// The test that is still to be proved.
    draft: Option<Draft>,
    /// Whether to ask the model for a test if the job ends up without one.
    model_may_write: bool,
}

/// One of a job's scenarios, after the judge stage.
struct Judged {
    case: Case,
    /// Whether the scenario was recorded on the code as it is now.
    is_current: bool,
}

/// One of a job's scenarios, after the write stage.
struct Drafted {
    case: Case,
    written: Written,
}

impl<'a> Pipeline<'a> {
    pub fn new(
        session: &'a ModuleSession<'a>,
        suite: Option<&'a Suite>,
        assistant: Option<&'a LlmAssistant<'a>>,
    ) -> Self {
        let writer = match assistant {
            Some(assistant) if assistant.checks_intent() => TestWriter::with_spare_assertions(session),
            _ => TestWriter::new(session),
        };
        Pipeline { session, suite, judge: Judge::new(session, suite), writer, assistant }
    }

    /// Returns a finished case for each job, in the same order.
    pub fn run(&self, jobs: &[Job], progress: &ProgressBar) -> Result<Vec<Case>> {
        let mut items = Vec::new();
        for (job, opinion) in jobs.iter().zip(self.ask_for_opinions(jobs)?) {
            progress.set_message(job.method.clone());
            let mut dependencies = Dependencies::default();
            let mut item = self.session.tracking(&mut dependencies, || self.judge_and_write(job, opinion.as_ref()))?;
            item.case.dependencies = dependencies;
            items.push(item);
            progress.inc(1);
        }
        self.find_contradictions(&mut items, progress)?;
        self.prove_or_redraft(&mut items)?;
        self.ask_for_missing_tests(&mut items, progress)?;
        items.into_iter().map(|item| self.follow_up_crash(item)).collect()
    }

    /// Runs all of the module's proved tests together, and takes the test from each analysis whose test then ends
    /// differently. Returns the ids of those analyses.
    pub fn withdraw_dependent_tests(&self, analyses: &mut BTreeMap<BehaviourId, Analysis>) -> Result<Vec<BehaviourId>> {
        let module = &self.session.context.module.folder;
        let shipped = Vec::from_iter(analyses.iter_mut().filter(|(_, analysis)| {
            analysis.test.is_some() && analysis.verdict() != Verdict::AlreadyTested && analysis.module == *module
        }));
        let tests = Vec::from_iter(shipped.iter().flat_map(|(_, analysis)| &analysis.test));
        let results = check_isolation(self.session, &tests)?;
        let mut withdrawn = Vec::new();
        for ((id, analysis), isolation) in shipped.into_iter().zip(results) {
            if isolation == Isolation::Dependent {
                // The reason lies in other tests, so the next version of the code gets another try.
                (analysis.test, analysis.dependencies_digest) = (None, String::new());
                set_skip(analysis, Some(&Skip::NotIsolated));
                withdrawn.push(id.clone());
            }
        }
        Ok(withdrawn)
    }

    /// Asks the model about each job's first recorded scenario of the current code. All are asked at once, before any
    /// test is written, because a model is slow and answers several questions in parallel.
    fn ask_for_opinions(&self, jobs: &[Job]) -> Result<Vec<Option<Opinion>>> {
        let Some(assistant) = self.assistant else { return Ok(jobs.iter().map(|_| None).collect()) };
        let mut cases = Vec::new();
        for job in jobs {
            let is_usable = |it: &&Scenario| it.origin() == Origin::Recorded && it.has_values() && self.is_current(it);
            let first = job.scenarios.iter().find(is_usable).cloned();
            cases.push(first.map(|it| self.judge.judge_for(job, it, Demand::UnlessAlreadyTested)).transpose()?);
        }
        assistant.opinions(self.session, self.suite, &Vec::from_iter(cases.iter().map(Option::as_ref)))
    }

    /// Takes one job through the first two stages.
    fn judge_and_write<'j>(&self, job: &'j Job, opinion: Option<&Opinion>) -> Result<Item<'j>> {
        self.session.verifier.begin_behaviour();
        // A scenario that makes the analyzer panic must not hold up the others for ever.
        let Drafted { mut case, written } = catch_unwind(AssertUnwindSafe(|| self.best_scenario(job, opinion)))
            .unwrap_or_else(|_| Ok(given_up(job)))?;
        let draft = match written {
            Written::Draft(draft) => {
                keep_gains_of(&draft.behaviour.paths, &mut case.analysis.gains);
                (case.null_from, case.analysis.returns_null) = (draft.null_from.clone(), draft.returns_null);
                Some(*draft)
            }
            Written::NotNeeded => None,
            Written::Skipped(skip) => {
                case.skip(&skip);
                None
            }
        };
        let model_may_write = self.assistant.is_some() && self.model_may_write(&case);
        Ok(Item { job, case, draft, model_may_write })
    }

    /// Chooses the scenario that stands for the behaviour: one that breaks a contract, or else the first that is not
    /// skipped, or else the first of all.
    fn best_scenario(&self, job: &Job, opinion: Option<&Opinion>) -> Result<Drafted> {
        // A recorded scenario is preferred to an explored one, and both to a test that a model wrote.
        let origin = job.scenarios.iter().map(Scenario::origin).min().unwrap_or_default();
        let mut judged = Vec::new();
        for scenario in job.scenarios.iter().filter(|scenario| scenario.origin() == origin).cloned() {
            if origin == Origin::Model {
                let case = SourceTestProver::new(self.session, self.suite).prove_stored(scenario)?;
                return Ok(Drafted { case, written: Written::NotNeeded });
            }
            judged.push(self.judge_scenario(job, scenario, opinion)?);
        }
        // Crashes come first, because an exception that one caller handles is still a bug where another does not.
        judged.sort_by_key(|Judged { case, is_current }| {
            let is_late = case.scenario.capture.as_ref().is_some_and(|capture| capture.late);
            (!is_current, case.crash().is_none(), is_late, shows_little(&case.scenario))
        });
        if judged.iter().all(|it| it.case.needs_contract_check())
            && let Some(finding) = self.first_broken_contract(job)?
        {
            return Ok(finding);
        }
        let verdict = judged.first().map(|it| it.case.analysis.verdict);
        judged.retain(|it| Some(it.case.analysis.verdict) == verdict);
        let mut first_skipped = None;
        for scenario in judged.into_iter().take(MAX_SCENARIOS_TRIED) {
            let drafted = self.write_scenario(job, scenario)?;
            if !drafted.written.is_skipped() {
                return Ok(drafted);
            }
            first_skipped.get_or_insert(drafted);
            if self.session.verifier.has_ended() {
                // Another scenario would hang as well, and each hang costs a whole timeout.
                break;
            }
        }
        first_skipped.context("a job has no scenario")
    }

    fn judge_scenario(&self, job: &Job, scenario: Scenario, opinion: Option<&Opinion>) -> Result<Judged> {
        let is_current = self.is_current(&scenario);
        // The model may overturn "already tested", and the test then needs its hints.
        let mut case = self.judge.judge_for(job, scenario, job.demand.or_always_if(opinion.is_some()))?;
        case.analysis.scenario = case.scenario.id();
        if is_current && let (Some(assistant), Some(opinion)) = (self.assistant, opinion) {
            assistant.apply_opinion(opinion, &mut case);
        }
        Ok(Judged { case, is_current })
    }

    /// Looks for a scenario that breaks a contract of its method. Explored scenarios count even if there are recorded
    /// ones, because a Javadoc's example often takes the same path as a recorded call.
    fn first_broken_contract(&self, job: &Job) -> Result<Option<Drafted>> {
        for scenario in job.scenarios.iter().filter(|it| it.origin() != Origin::Model && self.is_current(it)) {
            if !self.writer.may_break_a_contract(scenario)? {
                continue;
            }
            let mut case = self.judge.judge_for(job, scenario.clone(), Demand::Always)?;
            case.analysis.scenario = case.scenario.id();
            if let Some(draft) = self.writer.write_contract_finding(&case, &job.siblings, Types::Generic)? {
                return Ok(Some(Drafted { case, written: Written::Draft(draft.into()) }));
            }
        }
        Ok(None)
    }

    fn write_scenario(&self, job: &Job, Judged { mut case, is_current }: Judged) -> Result<Drafted> {
        if !is_current {
            self.session.compile_helpers()?;
            return self.judge_again_after_replay(job, case);
        }
        case.mark_fixed_if_gone(job.history.symptom.clone());
        if job.demand.wants_test(case.analysis.verdict()) {
            self.session.compile_helpers()?;
        }
        let written = self.writer.write(&case, job);
        if written.is_skipped() && job.history.replays_well {
            // The methods on its path are unchanged, but its bug may have been fixed in a method that they call.
            return self.judge_again_after_replay(job, case);
        }
        Ok(Drafted { case, written })
    }

    /// The first way back. It replays a scenario on the current code, judges what the call does now, and writes the test
    /// for that. This is also how a crash is found to be fixed.
    fn judge_again_after_replay(&self, job: &Job, mut recorded: Case) -> Result<Drafted> {
        let known_crash = recorded.known_crash(&job.history);
        let scenario = match self.writer.replay_on_current_code(&recorded, &job.siblings) {
            Ok(scenario) => scenario,
            Err(skip) => {
                if let Some(crash) = known_crash
                    && (job.history.is_fixed() || self.judge.crashing_code_has_changed(&recorded)?)
                {
                    recorded.mark_fixed(crash);
                }
                return Ok(Drafted { case: recorded, written: Written::Skipped(skip) });
            }
        };
        let mut case = self.judge.judge_for(job, scenario, job.demand.or_always_if(known_crash.is_some()))?;
        (case.analysis.scenario, case.analysis.replayed) = (recorded.analysis.scenario, true);
        if case.scenario.origin() == Origin::Recorded
            && let Some(assistant) = self.assistant
            && let Some(opinion) = assistant.opinions(self.session, self.suite, &[Some(&case)])?.pop().flatten()
        {
            assistant.apply_opinion(&opinion, &mut case);
        }
        if case.needs_contract_check()
            && let Some(draft) = self.writer.write_contract_finding(&case, &job.siblings, Types::Generic)?
        {
            return Ok(Drafted { case, written: Written::Draft(draft.into()) });
        }
        case.mark_fixed_if_gone(known_crash);
        Ok(Drafted { written: self.writer.write(&case, job), case })
    }

    /// Tells whether a model could succeed where the write stage fails. This must be asked before the next behaviour
    /// begins, while the verifier still knows whether this one met a guard, hung or crashed.
    fn model_may_write(&self, case: &Case) -> bool {
        let (focal, verifier) = (case.behaviour().focal(), &self.session.verifier);
        let is_abstract = verifier.class(&focal.class_name).is_some_and(|class| class.modifiers & flag::ABSTRACT != 0);
        !verifier.run_has_failed()
            && case.scenario.origin() == Origin::Recorded
            && case.scenario.has_values()
            && self.session.style().is_ok()
            && self.session.context.watched.watches(&focal.class_name)
            && self.is_current(&case.scenario)
            && !(is_abstract && focal.is_constructor())
    }

    /// Has the model check the drafts' assertions. Then makes each case error-prone whose draft contradicts a contract or
    /// the model.
    fn find_contradictions(&self, items: &mut [Item], progress: &ProgressBar) -> Result<()> {
        if let Some(assistant) = self.assistant.filter(|assistant| assistant.checks_intent()) {
            progress.set_message("asking the model what the methods are meant to do");
            let drafted = items.iter_mut().filter_map(|item| Some((&mut item.case, item.draft.as_mut()?)));
            assistant.check_intent(self.session, drafted.collect())?;
        }
        for Item { case, draft, .. } in items {
            if let Some(contradiction) = draft.as_ref().and_then(|draft| draft.contradiction.as_ref()) {
                case.contradict(contradiction);
            }
        }
        Ok(())
    }

    /// The second way back. It proves the drafts, and writes each that javac rejects once more, with raw types.
    fn prove_or_redraft(&self, items: &mut [Item]) -> Result<()> {
        let mut rejected = self.prove(items.iter_mut().collect(), Types::Generic)?;
        for item in &mut rejected {
            self.session.verifier.begin_behaviour();
            item.draft = self.writer.rewrite_with_raw_types(&item.case, &item.job.siblings)?;
        }
        self.prove(rejected, Types::Raw)?;
        Ok(())
    }

    /// Gives each item that has a draft its test or its reason. Returns the items whose draft does not compile.
    fn prove<'i, 'j>(&self, mut items: Vec<&'i mut Item<'j>>, types: Types) -> Result<Vec<&'i mut Item<'j>>> {
        items.retain(|item| item.draft.is_some());
        if items.is_empty() {
            return Ok(items);
        }
        let drafts =
            items.iter_mut().filter_map(|item| Some((item.draft.take()?, &mut item.case.dependencies))).collect();
        let proofs = Prover::new(self.session, self.suite)?.prove(drafts, types)?;
        let mut rejected = Vec::new();
        for (item, proof) in items.into_iter().zip(proofs) {
            match proof {
                Proof::Proved(mut test) => {
                    test.problem = item.case.problem();
                    item.case.set_test(*test);
                }
                Proof::Failed(skip) => item.case.skip(&skip),
                Proof::DoesNotCompile(skip) => {
                    item.case.skip(&skip);
                    rejected.push(item);
                }
            }
        }
        Ok(rejected)
    }

    fn ask_for_missing_tests(&self, items: &mut [Item], progress: &ProgressBar) -> Result<()> {
        let Some(assistant) = self.assistant else { return Ok(()) };
        progress.set_message("asking the model for tests");
        let missing = items.iter_mut().filter(|item| {
            item.model_may_write && item.case.is_skipped() && item.case.analysis.contradiction.is_none()
        });
        assistant.write_tests(self.session, self.suite, missing.map(|item| &mut item.case).collect())
    }

    /// Records the crash that a case shows. For a crash that is fixed, also runs its old finding to see whether it passes.
    fn follow_up_crash(&self, Item { job, mut case, .. }: Item) -> Result<Case> {
        case.record_symptom(&job.history);
        if let (Some(symptom), Some(finding)) = (&mut case.analysis.symptom, &job.history.finding) {
            if symptom.is_fixed() && self.session.style().is_ok() {
                symptom.finding_passes = Prover::new(self.session, self.suite)?.finding_passes(finding)?;
            }
            case.analysis.earlier_finding = Some(finding.clone()).filter(|it| Some(it) != case.analysis.test.as_ref());
        }
        Ok(case)
    }

    fn is_current(&self, scenario: &Scenario) -> bool {
        scenario.behaviour.as_ref().is_some_and(|behaviour| self.session.is_current(behaviour))
    }
}

/// Returns the result for a job that made the analyzer panic.
fn given_up(job: &Job) -> Drafted {
    DropReason::ScenarioNotAnalyzable.count(1);
    let scenario = job.scenarios.first().cloned().unwrap_or_default();
    let analysis = Analysis {
        scenario: scenario.id(),
        behaviour: scenario.behaviour.clone(),
        verdict: Verdict::NeedTest.into(),
        ..Analysis::default()
    };
    Drafted { case: Case::new(scenario, analysis), written: Written::Skipped(Skip::Internal) }
}
