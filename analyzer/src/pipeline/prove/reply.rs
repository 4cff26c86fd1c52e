//! Holds a test that a model wrote to the same proof as a draft, and says what is wrong in words that a model can use.

use anyhow::Result;
use evertest_core::{
    java::{Jvm, RunError, environments},
    judge::{
        suite::{Suite, covers},
        verdict::hashes_of,
    },
    synthesis::is_overflow,
    test::Framework,
    words::without_package,
};
use evertest_model::{
    Reply,
    mend::{Setting, Unfit, Written, mend},
    write::Goal,
};
use evertest_project::outline::Outline;
use evertest_proto::{Behaviour, CompileError, GeneratedTest, RunTest, Scenario, TestResult, simple_name};

use super::{
    catches::MutationTester,
    test_class::{Expected, TestClass, failed_assertion, line_in_test, message_of},
};
use crate::{ModuleSession, Verifier};

const MAX_ERRORS_SHOWN: usize = 3;

/// Extracts the test from a model's reply, compiles it, and checks it against its requirements.
pub struct ReplyProver<'a> {
    verifier: &'a Verifier<'a>,
    tester: MutationTester<'a>,
    framework: Framework,
    requirements: &'a Requirements<'a>,
}

/// What a model's test must be seen to do.
pub struct Requirements<'a> {
    pub goal: Goal,
    /// The behaviour to reproduce. For `Goal::Reach`, only its method counts.
    pub behaviour: &'a Behaviour,
    pub outline: &'a Outline,
    /// Whether small mistakes in the reply, such as a missing `throws` clause, are repaired.
    pub mends: bool,
}

/// A model's test that meets its requirements.
pub struct ProvedReply {
    pub test: GeneratedTest,
    /// The string literals in the test.
    pub strings: Vec<String>,
    /// The test's run with probes.
    pub run: TestResult,
}

/// Why a model's test is not accepted.
pub struct Rejection {
    pub step: Step,
    /// What is wrong, which is sent to the model with the next request.
    pub complaint: String,
    /// The test's run with probes, if that called the method and ended as it should.
    pub correct_run: Option<Box<TestResult>>,
}

/// The step of the proof at which a reply was rejected. E-Test counts the retries for each of the first three apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Syntax,
    Compilation,
    Outcome,
    /// The test tried something forbidden, hung or crashed the verifier, so it gets no retry.
    Stopped,
}

impl<'a> ReplyProver<'a> {
    /// Fails if the module has no test framework.
    pub fn new(
        session: &'a ModuleSession<'a>,
        suite: Option<&'a Suite>,
        requirements: &'a Requirements<'a>,
    ) -> Result<Self> {
        let (tester, framework) = (MutationTester { session, suite }, session.style()?.framework);
        Ok(ReplyProver { verifier: &session.verifier, tester, framework, requirements })
    }

    pub fn prove(&self, reply: &Reply) -> Result<Result<ProvedReply, Rejection>> {
        let &Requirements { behaviour, outline, mends, .. } = self.requirements;
        let setting =
            Setting { focal: behaviour.focal(), framework: self.framework, jvm: self.verifier, outline, mends };
        let mut written = match mend(reply, &setting) {
            Ok(written) => written,
            Err(Unfit::Syntax(complaint)) => return Ok(Err(Rejection::new(Step::Syntax, complaint))),
            Err(Unfit::Forbidden(complaint)) => return Ok(Err(Rejection::new(Step::Stopped, complaint))),
        };
        loop {
            let class = TestClass::write(self.verifier, &written.test)?;
            let errors = self.verifier.compile(vec![class.file.clone()])?;
            if errors.is_empty() {
                return self
                    .run(written, &class)
                    .map_or_else(|it| Ok(Err(it)), |it| self.run_under_mutants(it, &class));
            }
            let is_repaired = mends && errors.iter().any(is_unreported_exception) && written.declare_exceptions();
            if !is_repaired {
                return Ok(Err(Rejection::new(Step::Compilation, compile_complaint(&written, &class, &errors))));
            }
        }
    }

    /// Runs a compiled test once with probes, and then once in each environment.
    fn run(&self, written: Written, class: &TestClass) -> Result<ProvedReply, Rejection> {
        let Requirements { goal, behaviour, .. } = *self.requirements;
        let is_finding = matches!(goal, Goal::Crash | Goal::Refute);
        let request = class.run_request(if is_finding { Expected::Fail } else { Expected::Pass });
        self.verifier.start_over();
        let run = self.verifier.run_test(RunTest {
            with_probes: true,
            focal: behaviour.method.clone(),
            ..request.clone()
        })?;
        if let Some(complaint) = self.wrong_ending(&written, &run).or_else(|| self.wrong_call(&run.calls)) {
            return Err(Rejection::new(Step::Outcome, complaint));
        }
        let rejection = |complaint| Rejection { step: Step::Outcome, complaint, correct_run: Some(run.clone().into()) };
        if let Some(complaint) = written.blemish.clone() {
            return Err(rejection(complaint));
        }
        if written.checks.is_empty() && goal != Goal::Crash {
            return Err(rejection("it asserts nothing about the call's result or its effects".into()));
        }
        self.verifier.reset_all_static_state();
        for environment in environments() {
            let rerun = self.verifier.run_test(RunTest { environment: Some(environment), ..request.clone() })?;
            if let Some(complaint) = self.wrong_ending(&written, &rerun) {
                return Err(rejection(format!(
                    "it depends on the time zone, the locale, the clock or chance: {complaint}"
                )));
            }
        }
        Ok(ProvedReply { test: written.test, strings: written.strings, run })
    }

    /// Checks that a test which is to pass fails under some mutant, and notes those that it catches.
    fn run_under_mutants(&self, mut proved: ProvedReply, class: &TestClass) -> Result<Result<ProvedReply, Rejection>> {
        let Requirements { goal: Goal::Reach | Goal::Pin, behaviour, .. } = *self.requirements else {
            return Ok(Ok(proved));
        };
        let (request, called) =
            (class.run_request(Expected::Pass), proved.run.calls.iter().flat_map(|it| &it.behaviour));
        let behaviour = Behaviour { paths: called.flat_map(|it| it.paths.clone()).collect(), ..behaviour.clone() };
        let caught = match self.tester.reached(&request, &behaviour).and_then(|it| self.tester.caught(&request, &it)) {
            Ok(caught) => caught,
            Err(error) => return Ok(Err(error.into())),
        };
        if caught.all().next().is_none() {
            let complaint =
                "it still passes when the method is made to do something else, so it asserts too little".into();
            return Ok(Err(Rejection { step: Step::Outcome, complaint, correct_run: Some(proved.run.into()) }));
        }
        self.tester.record(&caught, &mut proved.test)?;
        proved.test.branches = hashes_of(&proved.run.paths).collect();
        Ok(Ok(proved))
    }

    /// Checks that the test passed or, if it is a finding, that it failed for the sake of its bug.
    fn wrong_ending(&self, written: &Written, run: &TestResult) -> Option<String> {
        let fails_for_the_bug = match &self.requirements.behaviour.thrown {
            Some(thrown) => run.failure_types.contains(&thrown.r#type),
            None => failed_assertion(run) && written.checks.iter().any(|it| it.contains(&line_in_test(run.line))),
        };
        let failure = format!("{}{}", run.failure_message, quote_line(written, run.line));
        match self.requirements.goal {
            Goal::Reach | Goal::Pin => (!run.passed).then(|| format!("it fails with {failure}")),
            _ if run.passed => Some("it passes, and must fail until the bug is fixed".into()),
            _ => (!fails_for_the_bug).then(|| format!("it fails for another reason than the bug: {failure}")),
        }
    }

    /// Checks that the test called the focal method and, unless that is its whole goal, reproduced the behaviour.
    fn wrong_call(&self, calls: &[Scenario]) -> Option<String> {
        let (wanted, seen) = (self.requirements.behaviour, Vec::from_iter(calls.iter().flat_map(|it| &it.behaviour)));
        let method = without_package(&wanted.focal().to_string()) + &wanted.focal().signature();
        let ending = |behaviour: &Behaviour| behaviour.thrown.as_ref().map(|thrown| thrown.key(""));
        let mut ending_alike = seen.iter().filter(|call| ending(call) == ending(wanted)).peekable();
        if seen.is_empty() {
            Some(format!("it never calls {method}"))
        } else if self.requirements.goal == Goal::Reach {
            None
        } else if ending_alike.peek().is_none() {
            Some(format!("its call of {method} does not end as the recorded one did"))
        } else {
            let takes_branches = is_overflow(wanted) || ending_alike.any(|call| covers(&call.paths, &wanted.paths));
            (!takes_branches).then(|| format!("its call of {method} takes other branches than the recorded one"))
        }
    }
}

impl Rejection {
    pub fn new(step: Step, complaint: String) -> Rejection {
        Rejection { step, complaint, correct_run: None }
    }
}

impl From<RunError> for Rejection {
    fn from(error: RunError) -> Rejection {
        Rejection::new(Step::Stopped, error.to_string())
    }
}

/// Tells whether javac misses a `throws` clause.
fn is_unreported_exception(error: &CompileError) -> bool {
    error.code.starts_with("compiler.err.unreported.exception")
}

fn compile_complaint(written: &Written, class: &TestClass, errors: &[CompileError]) -> String {
    let shown = errors.iter().take(MAX_ERRORS_SHOWN).map(|error| {
        // The class's name is a hash, which would make the same mistake look like a new one in each retry.
        let message = message_of(error).replace(simple_name(&class.name), "Test");
        format!("{message}{}", quote_line(written, error.line))
    });
    format!("it does not compile: {}", Vec::from_iter(shown).join("; "))
}

/// Quotes a line of the test for the end of a complaint. The text is empty if the line is outside the test's code.
fn quote_line(written: &Written, line_in_file: u32) -> String {
    let line = line_in_test(line_in_file).checked_sub(1).and_then(|index| written.test.code.lines().nth(index));
    line.map(|line| format!(", at `{}`", line.trim())).unwrap_or_default()
}
