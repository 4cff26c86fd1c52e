//! Takes behaviours from their scenarios to their verdicts and verified tests, in one workshop.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result};
use evertest_core::{
    Skip,
    draft::{self, Draft, Request},
    suite::Suite,
    verdict::keep_gains_of,
};
use evertest_metrics::DROPS;
use evertest_proto::{Analysis, Scenario, Verdict};
use indicatif::ProgressBar;

use crate::{
    Workshop,
    evidence::Case,
    prove::{Prover, Unproven},
};

const SCENARIOS_TRIED: usize = 3;

pub struct Analyst<'a> {
    pub workshop: &'a Workshop<'a>,
    pub suite: Option<&'a Suite>,
}

/// One behaviour to analyze.
pub struct Job {
    pub method: String,
    /// The exact and small ones first.
    pub scenarios: Vec<Scenario>,
    /// See `Request::siblings`.
    pub siblings: Vec<Scenario>,
    pub had_finding: bool,
    /// It gets a test even if it is already tested.
    pub is_asked_for: bool,
}

type Outcome = Result<Option<Draft>, Skip>;

impl Analyst<'_> {
    pub fn analyze(&self, jobs: &[Job], progress: &ProgressBar) -> Result<Vec<Analysis>> {
        let (mut cases, mut drafts) = (Vec::new(), Vec::new());
        for job in jobs {
            progress.set_message(job.method.clone());
            self.workshop.verifier.next_behaviour();
            let (mut case, draft) =
                catch_unwind(AssertUnwindSafe(|| self.best_case(job))).unwrap_or_else(|_| Ok((given_up(job), None)))?;
            draft.iter().for_each(|draft| keep_gains_of(&draft.behaviour.paths, &mut case.analysis.gains));
            drafts.extend(draft.map(|draft| (cases.len(), draft)));
            cases.push(case);
            progress.inc(1);
        }
        for generics in [true, false] {
            let (positions, batch): (Vec<_>, Vec<_>) = std::mem::take(&mut drafts).into_iter().unzip();
            let proofs =
                if batch.is_empty() { Vec::new() } else { Prover::new(self.workshop)?.prove(batch, generics)? };
            for (position, proof) in positions.into_iter().zip(proofs) {
                let case = &mut cases[position];
                match proof {
                    Ok(mut test) => {
                        test.problem = case.bug.as_ref().map(|(problem, _)| problem.clone()).unwrap_or_default();
                        (case.analysis.test, case.analysis.skip_reason) = (Some(test), String::new());
                    }
                    Err(Unproven::DoesNotCompile(Skip(reason))) if generics => {
                        case.analysis.skip_reason = reason;
                        self.workshop.verifier.next_behaviour();
                        let again = draft::draft(&self.request(&jobs[position], case, false));
                        drafts.extend(again.ok().map(|draft| (position, draft)));
                    }
                    Err(Unproven::DoesNotCompile(Skip(reason)) | Unproven::Failed(Skip(reason))) => {
                        case.analysis.skip_reason = reason
                    }
                }
            }
        }
        Ok(cases.into_iter().map(|case| case.analysis).collect())
    }

    /// The first scenario that yields a draft, or else the first of all, with its reason.
    fn best_case(&self, job: &Job) -> Result<(Case, Option<Draft>)> {
        let mut cases = Vec::new();
        for scenario in job.scenarios.iter().cloned() {
            let is_current = scenario.behaviour.as_ref().is_some_and(|behaviour| self.workshop.is_current(behaviour));
            let mut case = self.workshop.judge(scenario, self.suite, job.is_asked_for)?;
            case.analysis.scenario = case.scenario.id();
            cases.push((is_current, case));
        }
        // An exception that one caller handles is still a bug where another does not.
        cases.sort_by_key(|(is_current, case)| (!is_current, case.bug.is_none()));
        let verdict = cases.first().map(|(_, case)| case.analysis.verdict);
        let mut first = None;
        for (is_current, case) in
            cases.into_iter().filter(|(_, case)| Some(case.analysis.verdict) == verdict).take(SCENARIOS_TRIED)
        {
            if !is_current || job.is_asked_for || case.analysis.verdict() != Verdict::AlreadyTested {
                self.workshop.compile_helper()?;
            }
            let (mut case, mut outcome) =
                if is_current { self.try_case(job, case) } else { self.try_on_current_code(job, case)? };
            if is_current && job.had_finding && outcome.is_err() {
                // Its bug may have been fixed in a method that it calls.
                (case, outcome) = self.try_on_current_code(job, case)?;
            }
            match outcome {
                Ok(draft) => return Ok((case, draft)),
                Err(Skip(reason)) => case.analysis.skip_reason = reason,
            }
            first.get_or_insert(case);
            if self.workshop.verifier.was_killed() {
                // Another scenario would hang as well, and waiting is slow.
                break;
            }
        }
        first.map(|case| (case, None)).context("a job has no scenario")
    }

    fn try_case(&self, job: &Job, case: Case) -> (Case, Outcome) {
        if let Err(no_junit) = self.workshop.style() {
            return (case, Err(Skip(no_junit.to_string())));
        }
        let outcome = (job.is_asked_for || case.analysis.verdict() != Verdict::AlreadyTested)
            .then(|| draft::draft(&self.request(job, &case, true)))
            .transpose();
        (case, outcome)
    }

    fn try_on_current_code(&self, job: &Job, case: Case) -> Result<(Case, Outcome)> {
        Ok(match draft::on_current_code(&self.request(job, &case, true)) {
            Ok(scenario) => {
                let mut replayed = self.workshop.judge(scenario, self.suite, job.is_asked_for)?;
                (replayed.analysis.scenario, replayed.analysis.replayed) = (case.analysis.scenario, true);
                self.try_case(job, replayed)
            }
            Err(skip) => (case, Err(skip)),
        })
    }

    fn request<'a>(&'a self, job: &'a Job, case: &'a Case, generics: bool) -> Request<'a> {
        Request {
            lab: &self.workshop.verifier,
            scenario: &case.scenario,
            release: self.workshop.release,
            generics,
            finding: case.bug.as_ref().map(|(_, accepted)| accepted.as_slice()),
            hints: &case.hints,
            siblings: &job.siblings,
        }
    }
}

/// A scenario that the analyzer itself trips over must not hold up the others for ever.
fn given_up(job: &Job) -> Case {
    DROPS.add("scenario that the analyzer cannot handle", 1);
    let scenario = job.scenarios.first().cloned().unwrap_or_default();
    let analysis = Analysis {
        scenario: scenario.id(),
        behaviour: scenario.behaviour.clone(),
        verdict: Verdict::NeedTest.into(),
        skip_reason: "evertest cannot handle this scenario. Please report it, with the analyzer's log".into(),
        ..Analysis::default()
    };
    Case { scenario, analysis, bug: None, hints: Vec::new() }
}
