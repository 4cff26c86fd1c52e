//! Finds the tests that a change has made obsolete and repairs them, following the ReAccept paper.
//!
//! [`Evolution::run`] builds the old and the new revision in scratch copies (`revision`), indexes their sources with
//! javac (`index`) and compares them (`diff`). It replays the stored production calls on both revisions (`replay`). It
//! then runs and repairs each module's tests (`suite`, which uses `runner` and `rules`), and returns a [`Report`].

mod call_graph;
mod diff;
mod edits;
mod history;
mod index;
mod missing_class_tests;
mod names;
mod replay;
pub mod report;
mod revision;
mod rules;
mod runner;
mod similarity;
mod suite;
mod syntax;

use std::{cell::Cell, collections::HashSet, fs};

use anyhow::{Result, ensure};
use evertest_analyzer::{Code as StoredCode, Verifier, VerifierFolder};
use evertest_config::{Config, ConfigError};
use evertest_model::Client;
use evertest_project::{Jdk, Module, Repository};
use evertest_store::Store;
use indicatif::ProgressBar;
use tokio::runtime::Handle;

use crate::{
    diff::Diff,
    history::History,
    index::SourceIndex,
    replay::Replayer,
    report::Report,
    revision::{NEW, OLD, Revision},
    runner::{TestRunner, launcher_for},
    suite::Suite,
};

/// One run of `evertest evolve`: its options, and the services that it uses.
pub struct Evolution<'a> {
    pub config: &'a Config,
    pub store: &'a Store,
    pub runtime: Handle,
    /// The language model that is asked for the repairs that no rule can make, if one is configured.
    pub model: Option<&'a Client>,
    pub verifier_jar: &'a [u8],
    /// The bundled JUnit launcher, for projects that have none of their own.
    pub junit_jar: &'a [u8],
    pub progress: &'a ProgressBar,
    /// The git revision that the working tree is compared with.
    pub from: &'a str,
    /// The tests whose expected values may be rewritten. `None` allows none, and an empty list allows all.
    pub accept: Option<&'a [String]>,
}

impl Evolution<'_> {
    /// Compares the revisions and returns the proposed edits. It blocks the thread and changes none of the user's
    /// files.
    pub fn run(&self) -> Result<Report> {
        let repository = Repository::around(&self.config.root)?;
        let commit = repository.commit(self.from)?;
        let scratch = evertest_project::Scratch::new()?;
        let [old, new] = ["old", "new"].map(|name| scratch.path().canonicalize().map(|it| it.join(name)));
        let (old, new) = (old?, new?);
        self.progress.set_message("building both revisions");
        let data = self.config.create_data_folder()?;
        repository.share_history(&repository.commit("HEAD")?, &new)?;
        repository.share_history(&commit, &old)?;
        repository.copy_working_tree(&new, &data.canonicalize().unwrap_or(data))?;
        repository.check_out(&commit, &old)?;
        let new = Revision::build(self.config, &repository.root, new, "the working tree")?;
        let old = Revision::build(self.config, &repository.root, old, &format!("revision {}", self.from))?;

        self.progress.set_message("comparing them");
        let (verifier_folder, unwatched, unmentioned) =
            (VerifierFolder::new(self.verifier_jar)?, Default::default(), HashSet::new());
        // This verifier only compiles and indexes sources, so it watches no class.
        let has_preview = new.project.modules.iter().any(Module::has_preview_features);
        let options = Vec::from_iter(has_preview.then(|| "--enable-preview".to_owned()));
        let verifier = &Verifier::start(&Jdk::find()?, &verifier_folder, &[], &[], &options, &unwatched, &unmentioned)?;
        let old_code = &old.production(verifier, None)?;
        let new_code = &new.production(verifier, Some(old_code))?;
        let diff = &Diff::between(old_code, new_code);
        let mut report = Report::new(&repository, self.from, commit, diff);
        // The call graph does not lead to libraries or resources, so every test is run if one of those has changed.
        let is_traceable = old.dependency_fingerprints()? == new.dependency_fingerprints()?;
        let (bundled_junit, probes, builds) = (scratch.path().join("junit.jar"), &diff.probes(), &Cell::new(0));
        fs::write(&bundled_junit, self.junit_jar)?;

        self.progress.set_message("replaying production's calls");
        let replayer = Replayer::open(self, diff, [&old, &new])?;
        report.replay = replayer.compare()?;
        let (baseline, history) = (self.baseline_tests(diff)?, History::new(&repository, self.config));
        let mut unmatched_names = Vec::from_iter(self.accept.unwrap_or_default());
        let mut obstacles = Vec::new();
        for module in &new.project.modules {
            let old_module = old.project.modules.iter().find(|it| it.folder == module.folder).unwrap_or(module);
            // The old revision is tested with the working tree's tests, which may need the working tree's libraries.
            let libraries = module.classpath.iter().filter(|entry| entry.is_file()).cloned();
            let launcher = launcher_for(module, &new.root, self.config, &bundled_junit)?;
            let runner = |of: &Module, more: Vec<_>, probes| TestRunner {
                folder: new.root.join(&module.folder),
                classpath: [Vec::from_iter(module.test_resources.clone()), of.full_classpath(), more].concat(),
                verifier_jar: verifier_folder.jar(),
                launcher: launcher.as_deref(),
                jvm_options: &module.jvm_options,
                verifier,
                probes,
                builds,
            };
            let runners = [runner(old_module, libraries.collect(), &[]), runner(module, Vec::new(), &probes.places)];
            self.progress.set_message("running the tests");
            let before = SourceIndex::build(
                verifier,
                new.read(&module.test_sources, module.encoding())?,
                &runners[OLD].classpath,
            )?;
            let (missing_class_errors, stubbed_files) = missing_class_tests::stub_out(&before, old_code, new_code);
            let after = SourceIndex::build(verifier, stubbed_files, &runners[NEW].classpath)?;
            let mut suite = Suite::new(self, diff, probes, [&before, &after], &runners);
            unmatched_names.retain(|name| !suite.has_test_named(name));
            suite.identify(missing_class_errors, |name| !is_traceable || baseline.contains(name))?;
            obstacles.extend(suite.obstacles());
            self.progress.set_message("repairing them");
            suite.repair(&old.top, &replayer, &report.replay, &history)?;
            suite.report(&mut report, &history)?;
        }
        let (affected, obstacles) = (obstacles.len(), Vec::from_iter(obstacles.into_iter().flatten()));
        ensure!(
            obstacles.len() * 2 <= affected,
            "{} of the {affected} affected tests cannot run, before the change or after it, so nothing can be said of it. \
             The first: {}",
            obstacles.len(),
            obstacles[0]
        );
        ensure!(
            unmatched_names.is_empty(),
            ConfigError(format!(
                "--accept names no test with {:?}. Write one as PricingTest#sums, or give its id",
                unmatched_names[0]
            ))
        );
        Ok(report)
    }

    /// Returns the tests that the baseline saw running a changed method. The call graph misses some of them, such as
    /// those that go through reflection.
    fn baseline_tests(&self, diff: &Diff) -> Result<HashSet<String>> {
        let changed = HashSet::<String>::from_iter(diff.changed(|it| it.old).into_iter().map(ToString::to_string));
        let run =
            self.runtime.block_on(StoredCode::suite_run(self.store, &self.config.project.name))?.unwrap_or_default();
        let runs_one = |it: &&evertest_proto::SuiteBehaviour| {
            it.behaviour
                .iter()
                .flat_map(|it| &it.paths)
                .flat_map(|it| &it.method)
                .any(|it| changed.contains(&it.to_string()))
        };
        let tests = run.behaviours.iter().filter(runs_one).flat_map(|it| &it.tests);
        Ok(tests.filter_map(|&test| run.tests.get(test as usize).cloned()).collect())
    }
}
