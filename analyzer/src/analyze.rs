//! Judges each behaviour that is new, and gives it a verified test or the reason why it has none.

use std::collections::BTreeMap;

use anyhow::Result;
use evertest_config::Config;
use evertest_core::{
    Skip,
    draft::{self, Draft, Request},
    suite::{Exercised, Suite},
};
use evertest_project::Project;
use evertest_proto::{Analysis, BehaviourId, Scenario, Verdict, digest};
use evertest_store::{Store, StoredBehaviour};
use indicatif::ProgressBar;
use serde::Serialize;

use crate::{
    Workshop,
    evidence::Case,
    prove::{Prover, Unproven},
};

/// Compiled together, and stored together, so an interrupted run loses no more than this.
const BEHAVIOURS_AT_ONCE: usize = 40;

const SCENARIOS_TRIED: usize = 3;

/// Of all the service's behaviours, not only the new ones.
#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub analyzed: usize,
    pub already_tested: usize,
    pub need_test: usize,
    pub error_prone: usize,
    /// With a verified test or finding, and without.
    pub verified: usize,
    pub skipped: usize,
    pub has_baseline: bool,
}

/// Names all that a verified test rests on. Each analysis's context starts with it.
pub fn code_context(project: &Project) -> Result<String> {
    Ok(digest([project.digest()?.as_str(), env!("CARGO_PKG_VERSION")]))
}

pub async fn analyze(config: &Config, store: &Store, verifier_jar: &[u8], progress: &ProgressBar) -> Result<Summary> {
    let service = &config.project.name;
    let project = Project::locate(config)?;
    project.class_names(config)?;
    let (code, baseline) = (code_context(&project)?, store.baseline(service).await?);
    let baseline_id = baseline.as_ref().map_or("", |baseline| baseline.id.as_str());
    let context =
        |behaviour: &StoredBehaviour| format!("{code}-{}", digest([baseline_id, &behaviour.scenarios.concat()]));
    let mut analyses = store.analyses(service).await?;
    let mut new = store.behaviours(service).await?;
    new.retain(|behaviour| analyses.get(&behaviour.id).is_none_or(|analysis| analysis.context != context(behaviour)));

    if !new.is_empty() {
        let suite = match &baseline {
            Some(baseline) => {
                let stored = store.suite_behaviours(&baseline.id).await?.into_iter();
                Some(Suite::new(stored.map(|stored| Exercised { behaviour: stored.behaviour, tests: stored.tests })))
            }
            None => None,
        };
        let workshop = Workshop::open(config, &project, verifier_jar)?;
        let mut analyst = Analyst { workshop: &workshop, suite: suite.as_ref(), prover: Prover::new(&workshop)? };
        progress.set_length(new.len() as u64);
        // The last are stored after the run together, so that an interrupted `analyze` still has that to do.
        let mut unsaved = Vec::new();
        for behaviours in new.chunks(BEHAVIOURS_AT_ONCE) {
            store.put_analyses(service, &unsaved).await?;
            let scenarios =
                store.scenarios(service, &behaviours.iter().map(|behaviour| &behaviour.id).collect::<Vec<_>>()).await?;
            let mut done = analyst.analyze(behaviours, scenarios, &analyses, progress)?;
            done.iter_mut()
                .zip(behaviours)
                .for_each(|((_, analysis), behaviour)| analysis.context = context(behaviour));
            analyses.extend(done.clone());
            unsaved = done;
        }
        progress.set_message("running the tests together");
        let withdrawn = analyst.withdraw_disturbed(&analyses)?;
        unsaved.retain(|(id, _)| !withdrawn.contains_key(id));
        unsaved.extend(withdrawn.clone());
        store.put_analyses(service, &unsaved).await?;
        analyses.extend(withdrawn);
    }
    progress.finish_and_clear();
    let count = |test: &dyn Fn(&Analysis) -> bool| analyses.values().filter(|analysis| test(analysis)).count();
    Ok(Summary {
        analyzed: new.len(),
        already_tested: count(&|analysis| analysis.verdict() == Verdict::AlreadyTested),
        need_test: count(&|analysis| analysis.verdict() == Verdict::NeedTest),
        error_prone: count(&|analysis| analysis.verdict() == Verdict::ErrorProne),
        verified: count(&|analysis| analysis.test.is_some()),
        skipped: count(&|analysis| analysis.test.is_none() && analysis.verdict() != Verdict::AlreadyTested),
        has_baseline: baseline.is_some(),
    })
}

struct Analyst<'a> {
    workshop: &'a Workshop,
    suite: Option<&'a Suite>,
    prover: Prover<'a>,
}

impl Analyst<'_> {
    fn analyze(
        &mut self,
        behaviours: &[StoredBehaviour],
        mut scenarios: BTreeMap<BehaviourId, Vec<Scenario>>,
        earlier: &BTreeMap<BehaviourId, Analysis>,
        progress: &ProgressBar,
    ) -> Result<Vec<(BehaviourId, Analysis)>> {
        let (mut cases, mut drafts) = (Vec::new(), Vec::new());
        for behaviour in behaviours {
            progress.set_message(behaviour.method.clone());
            self.workshop.verifier.next_behaviour();
            let had_finding = earlier.get(&behaviour.id).is_some_and(|analysis| {
                analysis.replayed || (analysis.verdict() == Verdict::ErrorProne && analysis.test.is_some())
            });
            let (case, draft) = self.best_case(scenarios.remove(&behaviour.id).unwrap_or_default(), had_finding)?;
            drafts.extend(draft.map(|draft| (cases.len(), draft)));
            cases.push(case);
            progress.inc(1);
        }
        progress.set_message("verifying");
        for generics in [true, false] {
            let (positions, batch): (Vec<_>, Vec<_>) = std::mem::take(&mut drafts).into_iter().unzip();
            for (position, proof) in positions.into_iter().zip(self.prover.prove(batch, generics)?) {
                let case = &mut cases[position];
                match proof {
                    Ok(mut test) => {
                        test.problem = case.bug.as_ref().map(|(problem, _)| problem.clone()).unwrap_or_default();
                        (case.analysis.test, case.analysis.skip_reason) = (Some(test), String::new());
                    }
                    Err(Unproven::DoesNotCompile(Skip(reason))) if generics => {
                        case.analysis.skip_reason = reason;
                        self.workshop.verifier.next_behaviour();
                        drafts.extend(draft::draft(&self.request(case, false)).ok().map(|draft| (position, draft)));
                    }
                    Err(Unproven::DoesNotCompile(Skip(reason)) | Unproven::Failed(Skip(reason))) => {
                        case.analysis.skip_reason = reason
                    }
                }
            }
        }
        Ok(behaviours.iter().zip(cases).map(|(behaviour, case)| (behaviour.id.clone(), case.analysis)).collect())
    }

    /// Takes the test from each analysis whose test another one disturbs.
    fn withdraw_disturbed(
        &mut self,
        analyses: &BTreeMap<BehaviourId, Analysis>,
    ) -> Result<BTreeMap<BehaviourId, Analysis>> {
        let (owners, tests): (Vec<_>, Vec<_>) =
            analyses.iter().filter_map(|(id, analysis)| Some((id, analysis.test.as_ref()?))).unzip();
        let disturbed = if tests.len() > 1 { self.prover.disturbed(&tests)? } else { Vec::new() };
        let skip_reason = "its test ends differently once other tests have run, so it reads static or thread-local state. Test it by hand";
        let withdraw = |id: &BehaviourId| {
            (id.clone(), Analysis { test: None, skip_reason: skip_reason.into(), ..analyses[id].clone() })
        };
        Ok(disturbed.into_iter().map(|position| withdraw(owners[position])).collect())
    }

    /// The first scenario that yields a draft, or else the first of all, with its reason.
    fn best_case(&self, scenarios: Vec<Scenario>, had_finding: bool) -> Result<(Case, Option<Draft>)> {
        let mut cases = Vec::new();
        for scenario in scenarios {
            let is_current = scenario.behaviour.as_ref().is_some_and(|behaviour| self.workshop.is_current(behaviour));
            let mut case = self.workshop.judge(scenario, self.suite)?;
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
            let (mut case, mut outcome) =
                if is_current { self.try_case(case) } else { self.try_on_current_code(case)? };
            if is_current && had_finding && outcome.is_err() {
                // Its bug may have been fixed in a method that it calls.
                (case, outcome) = self.try_on_current_code(case)?;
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
        first.map(|case| (case, None)).ok_or_else(|| {
            anyhow::anyhow!("a behaviour's scenarios were deleted meanwhile. Run `evertest analyze` again")
        })
    }

    fn try_case(&self, case: Case) -> (Case, Result<Option<Draft>, Skip>) {
        let outcome = (case.analysis.verdict() != Verdict::AlreadyTested)
            .then(|| draft::draft(&self.request(&case, true)))
            .transpose();
        (case, outcome)
    }

    fn try_on_current_code(&self, case: Case) -> Result<(Case, Result<Option<Draft>, Skip>)> {
        Ok(match draft::on_current_code(&self.request(&case, true)) {
            Ok(scenario) => {
                let mut replayed = self.workshop.judge(scenario, self.suite)?;
                (replayed.analysis.scenario, replayed.analysis.replayed) = (case.analysis.scenario, true);
                self.try_case(replayed)
            }
            Err(skip) => (case, Err(skip)),
        })
    }

    fn request<'a>(&'a self, case: &'a Case, generics: bool) -> Request<'a> {
        Request {
            lab: &self.workshop.verifier,
            scenario: &case.scenario,
            release: self.workshop.release,
            generics,
            finding: case.bug.as_ref().map(|(_, accepted)| accepted.as_slice()),
            hint: &case.hint,
        }
    }
}
