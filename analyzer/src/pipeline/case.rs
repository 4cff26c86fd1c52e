//! The result of the judge stage, which the later stages add to.

use std::sync::LazyLock;

use evertest_config::now;
use evertest_core::{judge::verdict, synthesis::naming::Hint, test::Skip, values::parsed::ParsedValue};
use evertest_proto::{
    Analysis, Answer, Behaviour, Contradiction, GeneratedTest, MethodId, Origin, Scenario, Symptom, Verdict,
    WhyNoValues,
};

use super::History;
use crate::jvm::Dependencies;

/// The index of "Similar to a test?" among the five questions of a verdict.
const SIMILARITY_QUESTION: usize = 0;
/// The index of the first of the three questions on whether the call works as it should.
pub const FIRST_CORRECTNESS_QUESTION: usize = 2;

/// A scenario with its verdict, and what a test of it needs to know.
#[derive(Default)]
pub struct Case {
    pub scenario: Scenario,
    /// The part of the case that is stored.
    pub analysis: Analysis,
    /// The exception that the call ends in, whether or not it is a bug.
    pub exception: Option<Exception>,
    /// Whether an exception that the call ends in counts as a bug. Read it through [`Case::crash`].
    pub(super) exception_is_bug: bool,
    /// The source lines of the call's decisions, with the most telling first. The test is named after them.
    pub hints: Vec<Hint>,
    /// For each of the five questions, whether its answer is presumed for lack of evidence.
    pub presumed_answers: [bool; 5],
    /// The values that the model expects in the test's assertions, if it gave any.
    pub expected_by_model: Option<Vec<Option<ParsedValue>>>,
    /// Whether the model was out of reach or the verifier kept being killed, so that a later attempt may do better.
    pub should_retry: bool,
    /// The method that returned the null behind a `NullPointerException`, as in `Symptom.null_from`.
    pub null_from: Option<MethodId>,
    /// What the stages have looked at so far.
    pub(super) dependencies: Dependencies,
}

/// What a finding needs to know about the exception that a call ends in.
pub struct Exception {
    /// What goes wrong and where, in words for the user.
    pub problem: String,
    /// The exceptions that the method declares or documents, which a fix may throw instead.
    pub allowed_instead: Vec<String>,
    /// The source of the line that threw.
    pub source_line: String,
}

impl Case {
    pub fn new(scenario: Scenario, analysis: Analysis) -> Case {
        Case { scenario, analysis, ..Case::default() }
    }

    pub fn behaviour(&self) -> &Behaviour {
        static NONE: LazyLock<Behaviour> = LazyLock::new(Behaviour::default);
        self.scenario.behaviour.as_ref().unwrap_or(&NONE)
    }

    pub fn method(&self) -> String {
        self.behaviour().focal().to_string()
    }

    /// Returns the exception that the call ends in, if that is a bug.
    pub fn crash(&self) -> Option<&Exception> {
        self.exception.as_ref().filter(|_| self.exception_is_bug)
    }

    /// Tells whether the call is to be checked against its method's contracts. A crash in production is not, because it
    /// is a finding already.
    pub fn needs_contract_check(&self) -> bool {
        self.crash().is_none() || self.scenario.origin() == Origin::Explored
    }

    /// Describes the contradiction or the crash. The text is empty if the case has neither.
    pub fn problem(&self) -> String {
        match (&self.analysis.contradiction, self.crash()) {
            (Some(it), _) => format!("{} where {} expects {}: {}", it.actual, it.source, it.expected, it.intent),
            (None, Some(crash)) => crash.problem.clone(),
            (None, None) => String::new(),
        }
    }

    pub fn is_skipped(&self) -> bool {
        self.analysis.skip.is_some()
    }

    pub fn skip(&mut self, skip: &Skip) {
        set_skip(&mut self.analysis, Some(skip));
    }

    /// Adds to the reason's text that the model failed as well. The reason's code stays that of the first failure.
    pub fn note_model_gave_no_test(&mut self, failure: &str) {
        self.analysis.skip_reason += &format!(". The model gave no test either: {failure}");
    }

    /// Stores a proved test, and forgets why an earlier attempt gave none.
    pub fn set_test(&mut self, test: GeneratedTest) {
        self.analysis.test = Some(test);
        set_skip(&mut self.analysis, None);
    }

    pub fn set_verdict(&mut self, verdict: Verdict) {
        self.analysis.set_verdict(verdict);
        self.exception_is_bug = verdict == Verdict::ErrorProne;
        if verdict == Verdict::ErrorProne && self.exception.is_none() {
            self.analysis.root_cause = verdict::outcome_key(self.behaviour());
        }
    }

    /// Makes the case error-prone because its result contradicts its method's intent. All contradictions of a method
    /// share a root cause, so that the method gets one such finding.
    pub fn contradict(&mut self, contradiction: &Contradiction) {
        let Contradiction { intent, source, expected, actual } = contradiction;
        let by_model = self.analysis.suspected;
        let answers = [
            Answer { yes: true, evidence: format!("{source} says: {intent}"), by_model },
            Answer { yes: false, evidence: format!("it gives {actual}, not {expected}"), by_model },
            Answer { yes: true, evidence: "the result contradicts the intent".into(), by_model },
        ];
        self.analysis.answers.splice(FIRST_CORRECTNESS_QUESTION.., answers);
        self.analysis.set_verdict(Verdict::ErrorProne);
        self.analysis.root_cause = format!("the intent of {}{}", self.method(), self.behaviour().focal().descriptor);
        self.analysis.contradiction = Some(contradiction.clone());
    }

    /// Returns the crash that the behaviour has shown, in an earlier analysis or else in this recording.
    pub fn known_crash(&self, history: &History) -> Option<Symptom> {
        let is_exact = self.scenario.has_values() && self.scenario.capture.as_ref().is_some_and(|it| !it.late);
        history.symptom.clone().or_else(|| self.crash().map(|_| Symptom { reproduced: is_exact, ..self.symptom() }))
    }

    pub fn is_fixed(&self) -> bool {
        self.analysis.symptom.as_ref().is_some_and(Symptom::is_fixed)
    }

    /// Marks a known crash as fixed, unless the case is still error-prone or still ends in the same exception. An
    /// exception that has only come to be documented or handled was never a crash, so that is no fix.
    pub fn mark_fixed_if_gone(&mut self, known_crash: Option<Symptom>) {
        if let Some(crash) = known_crash
            && self.analysis.verdict() != Verdict::ErrorProne
            && self.analysis.root_cause != crash.root_cause
        {
            self.mark_fixed(crash);
        }
    }

    /// Marks a crash as fixed. The case then needs a regression test, even if the suite takes all of its branches.
    pub fn mark_fixed(&mut self, crash: Symptom) {
        if self.crash().is_some() {
            self.analysis.root_cause.clear();
            let evidence = "the code that crashed has changed, and it has not crashed since";
            let answer = |yes| Answer { yes, evidence: evidence.into(), by_model: false };
            self.analysis.answers.splice(FIRST_CORRECTNESS_QUESTION.., [false, true, false].map(answer));
        }
        if self.analysis.verdict() == Verdict::AlreadyTested {
            let evidence = "it used to crash, and a similar test did not notice".into();
            self.analysis.answers[SIMILARITY_QUESTION] = Answer { yes: false, evidence, by_model: false };
        }
        self.set_verdict(Verdict::NeedTest);
        let fixed_at = if crash.is_fixed() { crash.fixed_at } else { now().as_second() };
        self.analysis.symptom = Some(Symptom { fixed_at, finding_passes: false, ..crash });
    }

    /// Gives an error-prone case its symptom, which is a regression if the crash had been fixed. The verdict and the test
    /// must be final.
    pub fn record_symptom(&mut self, history: &History) {
        if self.analysis.verdict() == Verdict::ErrorProne {
            let last = history.symptom.clone().unwrap_or_default();
            self.analysis.symptom = Some(Symptom {
                reproduced: last.reproduced || self.analysis.test.is_some(),
                regressed_at: if last.is_fixed() { now().as_second() } else { last.regressed_at },
                ..self.symptom()
            });
        }
    }

    fn symptom(&self) -> Symptom {
        let callers = self.scenario.capture.iter().flat_map(|capture| &capture.callers).filter(|caller| caller.focal);
        Symptom {
            root_cause: self.analysis.root_cause.clone(),
            problem: self.analysis.test.as_ref().map_or_else(|| self.problem(), |test| test.problem.clone()),
            line: self.exception.as_ref().map(|it| it.source_line.clone()).unwrap_or_default(),
            null_from: self.null_from.clone(),
            swallowed: self.scenario.why_no_values() == WhyNoValues::Swallowed,
            invented: self.scenario.origin() != Origin::Recorded,
            callers: callers.flat_map(|caller| &caller.method).map(MethodId::to_string).collect(),
            ..Symptom::default()
        }
    }
}

/// Sets or clears the reason why an analysis has no test. The reason is stored both with its code and as plain text.
pub fn set_skip(analysis: &mut Analysis, skip: Option<&Skip>) {
    analysis.skip = skip.map(Skip::to_reason);
    analysis.skip_reason = skip.map(Skip::to_string).unwrap_or_default();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_is_stored_with_its_code_until_a_test_replaces_it() {
        let mut case = Case::default();
        case.skip(&Skip::NotIsolated);
        case.note_model_gave_no_test("it does not compile");
        assert_eq!(case.analysis.skip.as_ref().unwrap().code, "not_isolated");
        assert_eq!(
            case.analysis.skip_reason,
            format!("{}. The model gave no test either: it does not compile", Skip::NotIsolated)
        );

        case.set_test(GeneratedTest::default());
        assert_eq!((case.analysis.skip, case.analysis.skip_reason.as_str()), (None, ""));
    }
}
