//! Judges each behaviour that is new, and gives it a verified test or the reason why it has none.

use std::{
    collections::{BTreeMap, BTreeSet},
    num::NonZero,
    sync::Mutex,
    thread,
};

use anyhow::Result;
use evertest_config::Config;
use evertest_core::{
    draft::lacks_answers,
    suite::{Exercised, Suite},
};
use evertest_project::Project;
use evertest_proto::{Analysis, BehaviourId, Verdict, digest};
use evertest_store::{Store, StoredBehaviour};
use indicatif::ProgressBar;
use serde::Serialize;
use tokio::{runtime::Handle, task::block_in_place};

use crate::{
    Site, Workshop,
    analyst::{Analyst, Job},
    prove::Prover,
};

/// Compiled together, and stored together, so an interrupted run loses little.
const BEHAVIOURS_AT_ONCE: usize = 100;
/// Each is a JVM that may take a gigabyte.
const MOST_VERIFIERS: usize = 4;
const MOST_SIBLINGS: usize = 6;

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

/// Those in `asked_for` are analyzed again, and get a test even if they are already tested.
pub async fn analyze(
    config: &Config,
    store: &Store,
    verifier_jar: &[u8],
    asked_for: &BTreeSet<BehaviourId>,
    progress: &ProgressBar,
) -> Result<Summary> {
    let service = &config.project.name;
    let project = Project::locate(config)?;
    let classes = project.classes(config)?;
    let (code, baseline) = (code_context(&project)?, store.baseline(service).await?);
    let (earlier, behaviours) = (store.analyses(service).await?, store.behaviours(service).await?);
    let baseline_id = baseline.as_ref().map_or("", |baseline| baseline.id.as_str());
    let mut run = Run {
        service,
        store,
        runtime: Handle::current(),
        code: &code,
        baseline_id,
        suite: None,
        behaviours: &behaviours,
        earlier: &earlier,
        asked_for,
        progress,
    };
    let new: Vec<_> = behaviours.iter().filter(|behaviour| run.is_new(behaviour)).collect();
    if let Some(baseline) = baseline.as_ref().filter(|_| !new.is_empty()) {
        let stored = store.suite_behaviours(&baseline.id).await?.into_iter();
        run.suite =
            Some(Suite::new(stored.map(|stored| Exercised { behaviour: stored.behaviour, tests: stored.tests })));
    }
    progress.set_length(new.len() as u64);

    // A class that is gone is looked for, in vain, in the first module that has any.
    let first = classes.iter().find(|(name, _)| config.project.watches(name)).map(|(_, module)| module);
    let module_of = |behaviour: &StoredBehaviour| {
        let class = behaviour.method.split('#').next().unwrap_or_default();
        classes.get(class).filter(|_| config.project.watches(class)).or(first)
    };
    let mut analyses = earlier.clone();
    for (position, module) in project.modules.iter().enumerate() {
        let own: Vec<_> = new.iter().copied().filter(|behaviour| module_of(behaviour) == Some(&position)).collect();
        if !own.is_empty()
            && let Some(site) = Site::open(config, &project, module, verifier_jar)?
        {
            block_in_place(|| run.module(&site, &own, project.modules.len() == 1, &mut analyses))?;
        }
    }
    progress.finish_and_clear();
    let count = |test: &dyn Fn(&Analysis) -> bool| analyses.values().filter(|analysis| test(analysis)).count();
    Ok(Summary {
        analyzed: new.len(),
        already_tested: count(&|analysis| analysis.verdict() == Verdict::AlreadyTested),
        need_test: count(&|analysis| analysis.verdict() == Verdict::NeedTest),
        error_prone: count(&|analysis| analysis.verdict() == Verdict::ErrorProne),
        verified: count(&has_test),
        skipped: count(&|analysis| analysis.test.is_none() && analysis.verdict() != Verdict::AlreadyTested),
        has_baseline: baseline.is_some(),
    })
}

struct Run<'a> {
    service: &'a str,
    store: &'a Store,
    runtime: Handle,
    code: &'a str,
    baseline_id: &'a str,
    suite: Option<Suite>,
    /// All of the service's, ordered by method.
    behaviours: &'a [StoredBehaviour],
    earlier: &'a BTreeMap<BehaviourId, Analysis>,
    asked_for: &'a BTreeSet<BehaviourId>,
    progress: &'a ProgressBar,
}

type Done = Vec<(BehaviourId, Analysis)>;

impl Run<'_> {
    fn context(&self, behaviour: &StoredBehaviour) -> String {
        format!("{}-{}", self.code, digest([self.baseline_id, &behaviour.scenarios.concat()]))
    }

    fn is_new(&self, behaviour: &StoredBehaviour) -> bool {
        self.asked_for.contains(&behaviour.id)
            || self.earlier.get(&behaviour.id).is_none_or(|analysis| analysis.context != self.context(behaviour))
    }

    fn module(
        &self,
        site: &Site,
        new: &[&StoredBehaviour],
        is_only: bool,
        analyses: &mut BTreeMap<BehaviourId, Analysis>,
    ) -> Result<()> {
        let workshop = site.workshop()?;
        // One module among several may well have no tests. Its behaviours then say what it lacks.
        let prover = match Prover::new(&workshop) {
            Err(_) if !is_only => None,
            prover => Some(prover?),
        };
        prover.iter().try_for_each(Prover::compile_helper)?;

        let batches = Mutex::new(new.chunks(BEHAVIOURS_AT_ONCE));
        let work = |workshop: &Workshop| -> Result<Done> {
            let mut done = Vec::new();
            while let Some(batch) = batches.lock().ok().and_then(|mut batches| batches.next()) {
                let analyzed = self
                    .batch(workshop, site, batch)
                    .inspect_err(|_| drop(batches.lock().map(|mut batches| batches.by_ref().count())))?;
                // The very first is stored after the run together, so that an interrupted `analyze` still has that to do.
                self.store(&analyzed[usize::from(batch[0].id == new[0].id)..])?;
                done.extend(analyzed);
            }
            Ok(done)
        };
        let verifiers = thread::available_parallelism()
            .map_or(1, NonZero::get)
            .min(MOST_VERIFIERS)
            .min(new.len().div_ceil(BEHAVIOURS_AT_ONCE));
        thread::scope(|scope| -> Result<()> {
            let others: Vec<_> = (1..verifiers).map(|_| scope.spawn(|| work(&site.workshop()?))).collect();
            analyses.extend(work(&workshop)?);
            for other in others {
                analyses.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            Ok(())
        })?;

        self.progress.set_message("running the tests together");
        let is_current =
            |analysis: &Analysis| analysis.module == site.module.folder && analysis.context.starts_with(self.code);
        let tested = analyses.iter().filter(|(_, analysis)| has_test(analysis) && is_current(analysis));
        let (owners, tests): (Vec<_>, Vec<_>) =
            tested.filter_map(|(id, analysis)| Some((id.clone(), analysis.test.as_ref()?))).unzip();
        let disturbed = prover.filter(|_| tests.len() > 1).map(|prover| prover.disturbed(&tests)).transpose()?;
        let mut unsaved = BTreeSet::from([new[0].id.clone()]);
        for id in disturbed.into_iter().flatten().map(|position| &owners[position]) {
            analyses.entry(id.clone()).and_modify(|analysis| {
                analysis.test = None;
                analysis.skip_reason = "its test ends differently once other tests have run, so it reads static or thread-local state. Test it by hand".into();
            });
            unsaved.insert(id.clone());
        }
        self.store(&unsaved.into_iter().map(|id| (id.clone(), analyses[&id].clone())).collect::<Vec<_>>())
    }

    fn batch(&self, workshop: &Workshop, site: &Site, batch: &[&StoredBehaviour]) -> Result<Done> {
        let scenarios_of = |ids: Vec<&BehaviourId>| self.runtime.block_on(self.store.scenarios(self.service, &ids));
        let mut scenarios = scenarios_of(batch.iter().map(|behaviour| &behaviour.id).collect())?;
        let mut jobs = Vec::new();
        for behaviour in batch {
            let (scenarios, mut siblings) = (scenarios.remove(&behaviour.id).unwrap_or_default(), Vec::new());
            if scenarios.first().is_some_and(lacks_answers) {
                let others = self.behaviours.iter().filter(|other| other.method == behaviour.method);
                let best = scenarios_of(others.map(|other| &other.id).collect())?
                    .into_values()
                    .filter_map(|all| all.into_iter().next());
                siblings.extend(
                    best.filter(|other| other.capture.as_ref().is_some_and(|capture| !capture.late))
                        .take(MOST_SIBLINGS),
                );
            }
            let had_finding = self.earlier.get(&behaviour.id).is_some_and(|analysis| {
                analysis.replayed || (analysis.verdict() == Verdict::ErrorProne && analysis.test.is_some())
            });
            jobs.push(Job {
                method: behaviour.method.clone(),
                scenarios,
                siblings,
                had_finding,
                is_asked_for: self.asked_for.contains(&behaviour.id),
            });
        }
        let analyses = Analyst { workshop, suite: self.suite.as_ref() }.analyze(&jobs, self.progress)?;
        let placed = |(behaviour, analysis): (&&StoredBehaviour, Analysis)| {
            (
                behaviour.id.clone(),
                Analysis { context: self.context(behaviour), module: site.module.folder.clone(), ..analysis },
            )
        };
        Ok(batch.iter().zip(analyses).map(placed).collect())
    }

    fn store(&self, analyses: &[(BehaviourId, Analysis)]) -> Result<()> {
        self.runtime.block_on(self.store.put_analyses(self.service, analyses))
    }
}

/// One that a bundle may take.
fn has_test(analysis: &Analysis) -> bool {
    analysis.test.is_some() && analysis.verdict() != Verdict::AlreadyTested
}
