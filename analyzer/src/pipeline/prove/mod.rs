//! The prove stage, which compiles tests and runs them. Only a test that has come through this module is ever shipped.
//!
//! [`Prover`] proves drafts, [`reply::ReplyProver`] proves a test that a model wrote, and [`check_isolation`] runs a
//! module's proved tests together.

mod catches;
mod isolation;
pub mod reply;
mod rows;
mod test_class;

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use evertest_core::{
    emit::{Rendered, render, use_idioms},
    java::{Jvm, RunError, environments},
    judge::{
        suite::{Suite, covers},
        verdict::hashes_of,
    },
    synthesis::is_overflow,
    test::{Draft, Ending, Skip, Style},
};
use evertest_proto::{GeneratedTest, RunTest, TestResult};

pub use self::isolation::{Isolation, check_isolation};
use self::{
    catches::MutationTester,
    rows::prove_rows,
    test_class::{Expected, TestClass, failed_assertion, line_in_test, message_of},
};
use super::Types;
use crate::{ModuleSession, jvm::Dependencies};

/// Prints drafts as Java, compiles them, and runs each with probes, in every environment and under mutants.
pub struct Prover<'a> {
    session: &'a ModuleSession<'a>,
    suite: Option<&'a Suite>,
    style: Style,
}

/// The result of the prove stage for one draft.
pub enum Proof {
    Proved(Box<GeneratedTest>),
    /// javac rejects the test, which may still compile with raw types.
    DoesNotCompile(Skip),
    Failed(Skip),
}

/// A draft that has no proof yet, and the places where its proof and what that depends on go.
struct Pending<'p> {
    draft: Draft,
    proof: &'p mut Option<Proof>,
    dependencies: &'p mut Dependencies,
}

/// A pending draft in one round of compiling and running.
struct Candidate<'p> {
    pending: Pending<'p>,
    rendered: Rendered,
    class: TestClass,
    /// The first thing that went wrong in this round, after which the candidate takes no further part in it.
    defect: Option<Defect>,
}

/// What went wrong with a candidate.
struct Defect {
    /// The line of the test's code at which it went wrong.
    line: usize,
    /// Whether the test passed in that run, which is a defect in a finding.
    has_passed: bool,
    /// The result for the draft if the defect cannot be repaired.
    proof: Proof,
}

impl<'a> Prover<'a> {
    /// Fails if the module has no test framework.
    pub fn new(session: &'a ModuleSession<'a>, suite: Option<&'a Suite>) -> Result<Self> {
        Ok(Prover { session, suite, style: session.style()? })
    }

    /// Returns a proof for each draft, in the same order. An assertion that does not hold in every run is dropped, and the
    /// rest of its test is proved in another round.
    pub fn prove(&self, mut drafts: Vec<(Draft, &mut Dependencies)>, types: Types) -> Result<Vec<Proof>> {
        drafts.iter_mut().filter(|_| types == Types::Generic).for_each(|(draft, _)| use_idioms(draft, self.style));
        let mut proofs = Vec::from_iter(drafts.iter().map(|_| None));
        let mut pending =
            Vec::from_iter(drafts.into_iter().zip(&mut proofs).map(|((draft, dependencies), proof)| Pending {
                draft,
                proof,
                dependencies,
            }));
        while !pending.is_empty() {
            let mut candidates = self.write_classes(pending, types)?;
            self.compile(&mut candidates)?;
            self.run_with_probes(&mut candidates);
            self.run_in_each_environment(&mut candidates);
            self.run_under_mutants(&mut candidates)?;
            prove_rows(&self.session.verifier, sound(&mut candidates).map(|it| &mut it.rendered))?;
            pending = candidates.into_iter().filter_map(Candidate::settle_or_repair).collect();
        }
        Ok(proofs.into_iter().flatten().collect())
    }

    /// Tells whether a finding that was proved on earlier code compiles and passes on the current code.
    pub fn finding_passes(&self, finding: &GeneratedTest) -> Result<bool> {
        self.session.compile_helpers()?;
        let verifier = &self.session.verifier;
        let class = TestClass::write(verifier, finding)?;
        if !verifier.compile(vec![class.file.clone()])?.is_empty() {
            return Ok(false);
        }
        verifier.begin_behaviour();
        verifier.reset_all_static_state();
        // It runs as it did when it was proved, with lenient stubs.
        Ok(verifier.run_test(class.run_request(Expected::Fail)).is_ok_and(|run| run.passed))
    }

    fn write_classes<'p>(&self, drafts: Vec<Pending<'p>>, types: Types) -> Result<Vec<Candidate<'p>>> {
        let (verifier, encoding) = (&self.session.verifier, self.session.context.module.encoding());
        let mut candidates = Vec::new();
        for pending in drafts {
            let print = || render(&pending.draft, verifier, self.style, types == Types::Generic);
            match self.session.tracking(pending.dependencies, print) {
                Ok(mut rendered) => {
                    // A bundle is in UTF-8. For a project in another encoding, `apply` respells the test instead.
                    if encoding.is_utf8() {
                        rendered.test.code = encoding.spelled(&rendered.test.code);
                    }
                    let class = TestClass::write(verifier, &rendered.test)?;
                    candidates.push(Candidate { pending, rendered, class, defect: None });
                }
                Err(skip) => *pending.proof = Some(Proof::Failed(skip)),
            }
        }
        Ok(candidates)
    }

    /// Compiles all candidates at once, and again without those that javac rejects, until the rest compile.
    fn compile(&self, candidates: &mut [Candidate]) -> Result<()> {
        loop {
            let files = Vec::from_iter(BTreeSet::from_iter(sound(candidates).map(|it| it.class.file.clone())));
            let errors = if files.is_empty() { Vec::new() } else { self.session.verifier.compile(files.clone())? };
            let Some(first) = errors.first() else { return Ok(()) };
            if errors.iter().all(|error| !files.contains(&error.file)) {
                bail!("cannot compile against the project's class path: {}", first.message);
            }
            for candidate in sound(candidates) {
                candidate.defect = errors.iter().find(|error| error.file == candidate.class.file).map(|error| Defect {
                    line: line_in_test(error.line),
                    has_passed: false,
                    proof: Proof::DoesNotCompile(Skip::DoesNotCompile { error: message_of(error) }),
                });
            }
        }
    }

    /// Checks that each test takes production's branches. A test that reads static state which an earlier run has changed,
    /// or that ends wrongly, is repeated in a new class loader, so that each runs as if alone.
    fn run_with_probes(&self, candidates: &mut [Candidate]) {
        let verifier = &self.session.verifier;
        for candidate in sound(candidates) {
            let request = RunTest { with_probes: true, ..candidate.run_request() };
            let run =
                self.session.tracking(candidate.pending.dependencies, || match verifier.run_test(request.clone()) {
                    Ok(run) if run.stale || wrong_ending(&candidate.pending.draft, &run).is_some() => {
                        verifier.start_over();
                        verifier.run_test(request)
                    }
                    run => run,
                });
            candidate.rendered.test.branches = run.iter().flat_map(|run| hashes_of(&run.paths)).collect();
            let draft = &candidate.pending.draft;
            candidate.defect = Defect::of(run, |run| wrong_ending(draft, run).or_else(|| wrong_path(draft, run)));
        }
    }

    /// Runs all tests without probes once in each environment, and reverses their order after each. They meet the static
    /// state that earlier tests have left in that environment, as they would in the project's suite.
    fn run_in_each_environment(&self, candidates: &mut [Candidate]) {
        let verifier = &self.session.verifier;
        verifier.unload_old_tests();
        for environment in environments() {
            for candidate in sound(candidates) {
                let run =
                    verifier.run_test(RunTest { environment: Some(environment.clone()), ..candidate.run_request() });
                candidate.defect = Defect::of(run, |run| wrong_ending(&candidate.pending.draft, run));
            }
            candidates.reverse();
        }
    }

    /// Checks that each test which is to pass fails under some mutant.
    fn run_under_mutants(&self, candidates: &mut [Candidate]) -> Result<()> {
        let tester = MutationTester { session: self.session, suite: self.suite };
        for candidate in sound(candidates) {
            let (request, Pending { draft, dependencies, .. }) = (candidate.run_request(), &mut candidate.pending);
            let Some(mutants) = &draft.mutants else { continue };
            let skip = match self.session.tracking(dependencies, || tester.caught(&request, mutants)) {
                Ok(caught) if caught.all().next().is_some() => {
                    self.session.tracking(dependencies, || tester.record(&caught, &mut candidate.rendered.test))?;
                    continue;
                }
                _ if draft.guards_a_fix => continue,
                Ok(_) => Skip::CatchesNothing,
                Err(error) => error.into(),
            };
            candidate.defect = Some(Defect { line: 0, has_passed: false, proof: Proof::Failed(skip) });
        }
        Ok(())
    }
}

impl<'p> Candidate<'p> {
    fn run_request(&self) -> RunTest {
        let draft = &self.pending.draft;
        let is_finding = draft.contradiction.is_some() || matches!(draft.ending, Ending::Crashes { .. });
        self.class.run_request(if is_finding { Expected::Fail } else { Expected::Pass })
    }

    /// Either stores the candidate's proof, or repairs its draft and returns that for another round.
    fn settle_or_repair(self) -> Option<Pending<'p>> {
        let Candidate { mut pending, rendered, defect, .. } = self;
        let Some(defect) = defect else {
            *pending.proof = Some(Proof::Proved(rendered.test.into()));
            return None;
        };
        let failed_check = rendered.check_lines.iter().position(|lines| lines.contains(&defect.line));
        if failed_check.is_some_and(|check| pending.draft.drop_check(check))
            || (defect.has_passed && pending.draft.fail_on_any_exception())
        {
            return Some(pending);
        }
        *pending.proof = Some(defect.proof);
        None
    }
}

impl Defect {
    /// Returns the defect of a run that was halted, or that `check` objects to.
    fn of(run: Result<TestResult, RunError>, check: impl FnOnce(&TestResult) -> Option<Skip>) -> Option<Defect> {
        Some(match run {
            Ok(run) => {
                Defect { line: line_in_test(run.line), has_passed: run.passed, proof: Proof::Failed(check(&run)?) }
            }
            Err(error) => Defect { line: 0, has_passed: false, proof: Proof::Failed(error.into()) },
        })
    }
}

/// Returns the candidates with which nothing has gone wrong in this round.
fn sound<'c, 'p>(candidates: &'c mut [Candidate<'p>]) -> impl Iterator<Item = &'c mut Candidate<'p>> {
    candidates.iter_mut().filter(|candidate| candidate.defect.is_none())
}

/// Checks that a finding failed for the sake of its bug, and that any other test passed.
fn wrong_ending(draft: &Draft, run: &TestResult) -> Option<Skip> {
    let thrown = draft.behaviour.thrown.as_ref();
    let failed_with_thrown = thrown.is_some_and(|thrown| run.failure_types.contains(&thrown.r#type));
    if draft.contradiction.is_some() && !failed_assertion(run) && !failed_with_thrown {
        return Some(Skip::UnstableFinding);
    }
    match draft.ending {
        Ending::Crashes { .. } => {
            let misses_crash =
                thrown.is_some_and(|it| !failed_with_thrown && !run.failure_message.contains(&it.r#type));
            misses_crash.then_some(Skip::UnstableFinding)
        }
        Ending::Returns | Ending::DoesNotThrow | Ending::Throws { .. } => (!run.passed
            && draft.contradiction.is_none())
        .then(|| Skip::UnstableTest { failure: run.failure_message.clone() }),
    }
}

/// Checks that a run with probes threw where production did, and took production's branches.
fn wrong_path(draft: &Draft, run: &TestResult) -> Option<Skip> {
    let behaviour = &draft.behaviour;
    if behaviour.thrown.as_ref().is_some_and(|thrown| !run.thrown.iter().any(|met| met.is_like(thrown))) {
        return Some(Skip::ThrowsElsewhere);
    }
    (!is_overflow(behaviour) && !covers(&run.paths, &behaviour.paths)).then_some(Skip::OtherBranchesAlone)
}
