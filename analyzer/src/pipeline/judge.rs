//! The judge stage. It gathers the facts about a scenario from class files, sources and the baseline, and has the core
//! turn them into a verdict. It runs none of the project's methods.

use std::{cmp::Reverse, collections::BTreeSet};

use anyhow::Result;
use evertest_core::{
    java::{Jvm, classes::is_jdk},
    judge::{
        handlers::{Tally, is_narrow},
        intent::{self, Circumstances, Intent},
        suite::Suite,
        verdict,
    },
    synthesis::naming::Hint,
};
use evertest_proto::{
    Analysis, Behaviour, Capture, Failure, MethodId, MethodInfo, Scenario, TakenBranch, Thrown, WhyNoValues,
    simple_name,
};

use super::{Case, Demand, Job, case::Exception};
use crate::{ModuleSession, jvm::Dependency};

/// The exceptions that the JDK's interfaces document, as interface, method and exception. They are listed here because
/// the JDK's sources are not at hand.
const JDK_DOCUMENTED_EXCEPTIONS: [(&str, &str, &str); 7] = [
    ("java.util.Iterator", "next", "java.util.NoSuchElementException"),
    ("java.util.List", "get", "java.lang.IndexOutOfBoundsException"),
    ("java.util.List", "set", "java.lang.IndexOutOfBoundsException"),
    ("java.lang.CharSequence", "charAt", "java.lang.IndexOutOfBoundsException"),
    ("java.lang.CharSequence", "subSequence", "java.lang.IndexOutOfBoundsException"),
    ("java.lang.Comparable", "compareTo", "java.lang.NullPointerException"),
    ("java.util.Comparator", "compare", "java.lang.NullPointerException"),
];

const MAX_HINTS: usize = 24;

/// Compares scenarios with the project's test suite, and tells crashes from intended exceptions.
pub struct Judge<'a> {
    session: &'a ModuleSession<'a>,
    /// What the project's own tests do. This is `None` if there is no baseline.
    suite: Option<&'a Suite>,
}

/// Where in watched code an exception arose. The method has an empty name if the exception has no such place.
struct ThrowSite {
    method: MethodId,
    line: u32,
}

/// A source line with a branch that a call took. The fields are in the order that sorts the most telling line first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Decision {
    is_outside_thrower: bool,
    is_covered_by_suite: bool,
    path_order: usize,
    line: Reverse<u32>,
}

impl<'a> Judge<'a> {
    pub fn new(session: &'a ModuleSession<'a>, suite: Option<&'a Suite>) -> Self {
        Judge { session, suite }
    }

    /// Judges a scenario by itself, without production's counts or an earlier analysis.
    pub fn judge(&self, scenario: Scenario) -> Result<Case> {
        self.judge_with(scenario, None, Demand::UnlessAlreadyTested)
    }

    /// Judges a scenario of a job. A behaviour that has once shown a crash gets a test whatever `demand` says.
    pub fn judge_for(&self, job: &Job, scenario: Scenario, demand: Demand) -> Result<Case> {
        self.judge_with(scenario, job.tally.as_ref(), demand.or_always_if(job.history.symptom.is_some()))
    }

    /// Tells whether a crash's method is gone, or the method that threw has changed. That is taken for a fix if the crash
    /// cannot be replayed. If it was no fix, production will report the crash again.
    pub fn crashing_code_has_changed(&self, case: &Case) -> Result<bool> {
        let (session, behaviour, focal) = (self.session, case.behaviour(), case.behaviour().focal());
        if session.verifier.class(&focal.class_name).is_none() {
            // A class that has a source and cannot be loaded shows only a mistake in the class path.
            let has_no_source = session.source(&focal.class_name)?.is_none();
            return Ok(has_no_source && session.context.watched.watches(&focal.class_name));
        }
        let site = behaviour.thrown.as_ref().map(Thrown::root).and_then(|thrown| thrown.site);
        Ok(session.method(focal, |_| ()).is_none()
            || site.is_some_and(|site| !session.has_version(&site.method.unwrap_or_default(), site.fingerprint))
            || (!case.scenario.has_values() && !session.is_current(behaviour)))
    }

    /// Hints are gathered only if `demand` wants a test for the verdict, because they need the sources.
    fn judge_with(&self, scenario: Scenario, tally: Option<&Tally>, demand: Demand) -> Result<Case> {
        let (no_behaviour, no_capture) = (Behaviour::default(), Capture::default());
        let behaviour = scenario.behaviour.as_ref().unwrap_or(&no_behaviour);
        let capture = scenario.capture.as_ref().unwrap_or(&no_capture);
        self.session.depend_on(Dependency::SuiteCalls(&behaviour.focal().class_name));
        for method in behaviour.paths.iter().flat_map(|path| &path.method) {
            self.session.depend_on(Dependency::SuiteBranches(&method.class_name));
        }
        let failure = root_failure(capture);
        let (exception, intent) =
            failure.map(|failure| self.judge_exception(behaviour, capture, failure, tally)).transpose()?.unzip();
        let judgement = verdict::judge(behaviour, self.suite, intent.as_ref(), |method, branch| {
            self.place(method, self.branch_line(method, branch))
        });
        let analysis = Analysis {
            verdict: judgement.verdict.into(),
            answers: judgement.answers,
            gains: judgement.gains,
            root_cause: behaviour.thrown.as_ref().map(|thrown| root_cause(thrown, capture)).unwrap_or_default(),
            depth: capture.callers.iter().filter(|caller| caller.focal).count() as u32,
            behaviour: Some(behaviour.clone()),
            origin: capture.origin,
            branches: self.taken_branches(behaviour),
            throw_line: failure.map_or(0, |failure| self.throw_line_in_focal_file(behaviour, failure)),
            ..Default::default()
        };
        let hints = if demand.wants_test(judgement.verdict) { self.hints(behaviour, capture)? } else { Vec::new() };
        let exception_is_bug = matches!(intent, Some(Intent::Bug(_)));
        let lacks_baseline = !exception_is_bug && self.suite.is_none_or(|suite| suite.predates(behaviour));
        let is_unclear = matches!(intent, Some(Intent::Unclear(_)));
        let presumed_answers = [lacks_baseline, lacks_baseline, is_unclear, is_unclear, is_unclear];
        Ok(Case { exception, exception_is_bug, hints, presumed_answers, ..Case::new(scenario, analysis) })
    }

    /// Describes the exception that a call ends in, and decides whether the code throws it on purpose.
    fn judge_exception(
        &self,
        behaviour: &Behaviour,
        capture: &Capture,
        failure: &Failure,
        tally: Option<&Tally>,
    ) -> Result<(Exception, Intent)> {
        let session = self.session;
        let site = self.throw_site(behaviour, failure);
        let place = if site.method.name.is_empty() { String::new() } else { self.place(&site.method, site.line) };
        let allowed = self.allowed_exceptions(behaviour.focal())?;
        let was_swallowed = capture.why_no_values() == WhyNoValues::Swallowed;
        let mut callers = Vec::new();
        // A swallowed exception never reached the callers, so what they allow does not count.
        for caller in capture.callers.iter().filter(|_| !was_swallowed) {
            callers.push((caller, self.allowed_exceptions(&caller.method.clone().unwrap_or_default())?));
        }
        let (callee_class, callee) = failure.callee.split_once('#').unwrap_or_default();
        // A check inside the JDK, such as that of an index, protects the JDK and is no precondition of the project's.
        let checking_class = Some(callee_class).filter(|&it| it == failure.thrower && !is_jdk(it));
        let only_checks = |method: &MethodInfo| method.only_checks && method.id.iter().any(|id| id.name == callee);
        let intent = intent::judge(&Circumstances {
            failure,
            wrapper: capture.cause.as_ref().and(capture.failure.as_ref()),
            // The tally is that of the exception which production threw, and a replay may throw another.
            tally: tally.filter(|tally| failure.types.first() == Some(&tally.exception)),
            is_made_at_its_site: failure.thrower == site.method.class_name,
            callee_only_checks: checking_class
                .and_then(|class| session.verifier.class(class))
                .is_some_and(|class| class.methods.iter().any(only_checks)),
            place: &place,
            promised: &allowed,
            callers: &callers,
            expected_by: self.suite.and_then(|suite| suite.expecting(behaviour)),
            within_assert_throws: capture.within_assert_throws && !was_swallowed,
            callee_is_written: callee.is_empty()
                || session.source(&site.method.class_name)?.is_none_or(|source| source.calls(site.line, callee)),
            callee_is_own: !callee.is_empty()
                && session.context.watched.include.iter().any(|it| evertest_proto::covers(it, &failure.thrower)),
        });
        let source = session.source(&site.method.class_name)?;
        let exception = Exception {
            problem: intent::problem(failure, &place),
            allowed_instead: allowed,
            source_line: source.map(|source| source.line(site.line).trim().into()).unwrap_or_default(),
        };
        Ok((exception, intent))
    }

    /// Lists the specific exceptions that a method declares, or that it or a method that it overrides documents.
    fn allowed_exceptions(&self, method: &MethodId) -> Result<Vec<String>> {
        let classes = self.session.classes();
        let mut allowed = self.session.method(method, |method| method.throws_types.clone()).unwrap_or_default();
        for class in
            classes.lineage(&method.class_name).iter().take(if method.is_constructor() { 1 } else { usize::MAX })
        {
            let by_jdk = JDK_DOCUMENTED_EXCEPTIONS
                .iter()
                .filter(|(owner, name, _)| *owner == class.name && *name == method.name);
            allowed.extend(by_jdk.map(|(.., exception)| (*exception).into()));
            let Some(source) = self.session.source(&class.name)? else { continue };
            for written in source.documented_exceptions(&MethodId { class_name: class.name.clone(), ..method.clone() })
            {
                let mut meanings = source.meanings(&written, &class.name).into_iter();
                allowed.extend(meanings.find(|name| classes.is_subtype(name, "java.lang.Throwable")));
            }
        }
        allowed.retain(|exception| is_narrow(exception));
        Ok(allowed)
    }

    /// Lists each branch that a behaviour takes, with its line and whether the suite takes it too.
    fn taken_branches(&self, behaviour: &Behaviour) -> Vec<TakenBranch> {
        let mut taken = Vec::new();
        for path in &behaviour.paths {
            let (method, missed) =
                (path.method.clone().unwrap_or_default(), self.suite.map(|suite| suite.misses(path)));
            let lines_if_unchanged =
                |current: &MethodInfo| (current.fingerprint == path.fingerprint).then(|| current.branch_lines.clone());
            let lines = self.session.method(&method, lines_if_unchanged).flatten().unwrap_or_default();
            taken.extend(path.branches.iter().map(|&branch| TakenBranch {
                key: verdict::hash_of(verdict::branch_key(&method, branch)),
                line: lines.get(branch as usize).copied().unwrap_or(0),
                tested: missed.as_ref().is_some_and(|missed| !missed.contains(&branch)),
            }));
        }
        taken
    }

    /// Returns the source lines that explain a call best: the line that threw unless it is a `throw` statement, the
    /// decisions of the method that threw, the decisions that the suite misses, and then the rest. Within a method, a
    /// later line comes first.
    fn hints(&self, behaviour: &Behaviour, capture: &Capture) -> Result<Vec<Hint>> {
        let failure = root_failure(capture);
        let site = failure.map(|failure| self.throw_site(behaviour, failure));
        let mut decisions = Vec::new();
        for (path_order, path) in behaviour.paths.iter().enumerate() {
            let (method, missed) =
                (path.method.clone().unwrap_or_default(), self.suite.map(|suite| suite.misses(path)));
            let is_outside_thrower = site.as_ref().is_none_or(|site| site.method != method);
            // Branch 0 is the method's entry, which decides nothing.
            for branch in path.branches.iter().filter(|&&branch| branch > 0) {
                decisions.push(Decision {
                    is_outside_thrower,
                    is_covered_by_suite: is_outside_thrower && missed.as_ref().is_some_and(|it| !it.contains(branch)),
                    path_order,
                    line: Reverse(self.branch_line(&method, *branch)),
                });
            }
        }
        decisions.sort();
        let mut seen = BTreeSet::new();
        decisions.retain(|decision| seen.insert((decision.path_order, decision.line)));
        let is_implicit = failure.is_some_and(|failure| !failure.explicit);
        let thrown = site.filter(|site| is_implicit && !site.method.name.is_empty()).map(|it| (it.method, it.line));
        let method_of = |decision: &Decision| behaviour.paths[decision.path_order].method.clone().unwrap_or_default();
        let decided = decisions.iter().map(|decision| (method_of(decision), decision.line.0));
        let mut hints = Vec::new();
        for (method, line) in thrown.into_iter().chain(decided).take(MAX_HINTS) {
            let text = self.session.source(&method.class_name)?.map(|source| source.line(line).to_owned());
            hints.extend(text.map(|text| Hint { method, line, text }));
        }
        Ok(hints)
    }

    /// Returns the line that threw if it is in the focal method's source file, and otherwise 0.
    fn throw_line_in_focal_file(&self, behaviour: &Behaviour, failure: &Failure) -> u32 {
        let ThrowSite { method, line } = self.throw_site(behaviour, failure);
        let top_level_class = |method: &MethodId| method.class_name.split('$').next().map(String::from);
        if top_level_class(&method) == top_level_class(behaviour.focal()) { line } else { 0 }
    }

    /// Takes the line from the current class file if the method is unchanged, because an edit above the method moves its
    /// lines and leaves its fingerprint as it was.
    fn throw_site(&self, behaviour: &Behaviour, failure: &Failure) -> ThrowSite {
        let site = behaviour.thrown.as_ref().and_then(|thrown| thrown.root().site).unwrap_or_default();
        let method = site.method.unwrap_or_default();
        let line = self.session.method(&method, |current| {
            current.site_lines.get(site.index as usize).copied().filter(|_| current.fingerprint == site.fingerprint)
        });
        ThrowSite { method, line: line.flatten().unwrap_or(failure.line) }
    }

    fn branch_line(&self, method: &MethodId, branch: u32) -> u32 {
        self.session.method(method, |it| it.branch_lines.get(branch as usize).copied()).flatten().unwrap_or_default()
    }

    /// Names a place as `Pricing.java:41`, or as `Pricing#total` if the class has no debug information.
    fn place(&self, method: &MethodId, line: u32) -> String {
        let class = self.session.verifier.class(&method.class_name);
        match class.filter(|class| !class.source_file.is_empty() && line > 0) {
            Some(class) => format!("{}:{line}", class.source_file),
            None => format!("{}#{}", simple_name(&method.class_name), method.name),
        }
    }
}

/// Returns the innermost exception of a call.
fn root_failure(capture: &Capture) -> Option<&Failure> {
    capture.cause.as_ref().or(capture.failure.as_ref())
}

/// Returns the key that all symptoms of one crash share. That is the key of the innermost exception, unless a
/// collaborator threw it: the cause in the project's code is then the exception that wraps it.
fn root_cause(thrown: &Thrown, capture: &Capture) -> String {
    let recursion = capture.failure.as_ref().map_or("", |failure| &failure.recursion);
    let is_from_collaborator = capture.cause.as_ref().is_some_and(|cause| cause.from_collaborator);
    if is_from_collaborator { thrown.key(recursion) } else { thrown.root().key(recursion) }
}
