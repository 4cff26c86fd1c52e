//! What the selection needs to know of an analysis. A service may have a million, so this holds hashes in place of text.

use std::{
    cmp::Reverse,
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    sync::LazyLock,
};

use evertest_proto::{Analysis, Behaviour, BehaviourId, Contradiction, GeneratedTest, Origin, Reason, Verdict};

use crate::judge::verdict::hash_of;

pub struct Candidate {
    pub id: BehaviourId,
    pub method: String,
    pub verdict: Verdict,
    pub calls: u64,
    /// The behaviour shows a crash, or did until a fix.
    pub is_symptom: bool,
    /// The project has this test already, so what it covers needs no other.
    pub is_adopted: bool,
    pub is_dismissed: bool,
    /// The test was dismissed in the bundle's own week, and so still counts against the caps.
    pub is_newly_dismissed: bool,
    /// Identifies the method, and tells it from its overloads.
    pub(super) signature: u64,
    /// Identifies the behaviour on the current code. A change to the code may give a behaviour another id, which the replay
    /// of the earlier one reveals.
    pub(super) current_id: u64,
    pub(super) root_cause: u64,
    pub(super) is_recorded: bool,
    pub(super) returns_null: bool,
    pub(super) throws: bool,
    /// The method is neither void nor a constructor.
    pub(super) has_result: bool,
    /// The method has parameters, and returns a primitive or one of the JDK's types.
    pub(super) computes_a_value: bool,
    pub(super) has_branches: bool,
    pub(super) is_method_tested: bool,
    pub(super) depth: u32,
    /// The keys of the branches and outcomes that the suite lacks, in ascending order.
    pub(super) gains: Box<[u64]>,
    /// The test, or the reason why there is none.
    pub(super) test: Result<Box<TestSummary>, Box<Reason>>,
    pub(super) contradiction: Option<Box<Contradiction>>,
}

/// The fields mirror those of `GeneratedTest`, and the keys in them ascend.
#[derive(Default)]
pub(super) struct TestSummary {
    pub uses_reflection: bool,
    pub is_internal: bool,
    pub length: usize,
    /// A hash of the test's name, before it is told apart from others.
    pub name: u64,
    pub branches: Box<[u64]>,
    pub own_catches: Box<[u64]>,
    pub other_catches: Box<[u64]>,
    /// A hash of the test's package, which gives its names their meaning, and then one of each line of its body.
    pub statements: Box<[u64]>,
    /// A hash of the last paragraph of its body, which has the assertions.
    pub assertions: u64,
}

/// Collects candidates, and keeps only those that can matter to the selection.
#[derive(Default)]
pub struct Shortlist {
    /// The plain tests of each method, of which none is better than another in every way.
    plain: HashMap<u64, Vec<Candidate>>,
    others: Vec<Candidate>,
}

impl Candidate {
    /// Makes a candidate that is neither adopted nor dismissed.
    pub fn new(id: BehaviourId, method: String, analysis: Analysis, calls: u64) -> Candidate {
        let behaviour = analysis.behaviour.as_ref();
        let descriptor = behaviour.and_then(|it| it.method.as_ref()).map_or("", |it| &it.descriptor);
        Candidate {
            verdict: analysis.verdict(),
            calls,
            is_adopted: false,
            is_dismissed: false,
            is_newly_dismissed: false,
            signature: signature_of(&method, descriptor),
            current_id: quick_hash(behaviour.map_or_else(|| id.clone(), Behaviour::id)),
            root_cause: if analysis.root_cause.is_empty() { 0 } else { quick_hash(&analysis.root_cause) },
            is_recorded: analysis.origin() == Origin::Recorded,
            is_symptom: analysis.symptom.is_some() || analysis.verdict() == Verdict::ErrorProne,
            returns_null: analysis.returns_null,
            throws: behaviour.is_some_and(|it| it.thrown.is_some()),
            has_result: !descriptor.ends_with('V'),
            computes_a_value: descriptor.split_once(')').is_some_and(|(parameters, result)| {
                parameters != "(" && result != "V" && (!result.starts_with('L') || result.starts_with("Ljava/"))
            }),
            has_branches: behaviour.iter().flat_map(|it| &it.paths).any(|path| path.branches.len() > 1),
            is_method_tested: analysis.branches.first().is_some_and(|entry| entry.tested),
            depth: analysis.depth,
            gains: sorted(analysis.gains.iter().map(|gain| hash_of(&gain.key)).collect()),
            test: match analysis.test {
                Some(test) => Ok(Box::new(TestSummary::of(test))),
                None => Err(Box::new(why_no_test(&analysis))),
            },
            contradiction: analysis.contradiction.map(Box::new),
            id,
            method,
        }
    }

    /// Returns the test's summary, which is empty if there is no test.
    pub(super) fn summary(&self) -> &TestSummary {
        static NONE: LazyLock<TestSummary> = LazyLock::new(TestSummary::default);
        self.test.as_deref().unwrap_or(&NONE)
    }

    /// Of two tests that add the same, the plainer one comes first, and then the one that production runs more often.
    pub(super) fn preference(&self) -> impl Ord {
        (self.summary().uses_reflection, Reverse(self.calls), self.summary().length, &self.id)
    }

    /// Whether the selection would always take this test before the other, and so have no use for the other.
    fn outdoes(&self, other: &Candidate) -> bool {
        let (own, others) = (self.summary(), other.summary());
        let includes = |all: &[u64], some: &[u64]| some.iter().all(|key| all.binary_search(key).is_ok());
        (self.is_recorded, own.is_internal) == (other.is_recorded, others.is_internal)
            && self.preference() < other.preference()
            && self.depth <= other.depth
            && self.has_branches >= other.has_branches
            && includes(&self.gains, &other.gains)
            && includes(&own.own_catches, &others.own_catches)
            && includes(&own.branches, &others.branches)
    }
}

impl TestSummary {
    fn of(test: GeneratedTest) -> TestSummary {
        let body = test.code.lines().filter(|line| line.starts_with(' '));
        let lines = [test.package_name.as_str()].into_iter().chain(test.members.iter().map(String::as_str)).chain(body);
        TestSummary {
            uses_reflection: test.uses_reflection,
            is_internal: test.is_internal,
            length: test.code.len(),
            name: quick_hash(&test.name),
            assertions: quick_hash(test.code.rsplit("\n\n").next()),
            statements: lines.map(quick_hash).collect(),
            branches: sorted(test.branches),
            own_catches: sorted(test.own_catches),
            other_catches: sorted(test.other_catches),
        }
    }
}

impl Shortlist {
    pub fn add(&mut self, candidate: Candidate) {
        let is_marked = candidate.is_adopted || candidate.is_dismissed || candidate.is_symptom;
        // The selection may have to list one that throws or returns null, as a test that would pin a bug.
        let may_be_listed = candidate.test.is_err() || candidate.root_cause != 0 || candidate.returns_null;
        if is_marked || (candidate.verdict == Verdict::NeedTest && may_be_listed) {
            self.others.push(candidate);
        } else if candidate.verdict == Verdict::NeedTest {
            let rivals = self.plain.entry(candidate.signature).or_default();
            if !rivals.iter().any(|rival| rival.outdoes(&candidate)) {
                rivals.retain(|rival| !candidate.outdoes(rival));
                rivals.push(candidate);
            }
        }
    }

    /// Returns the candidates, ordered by method.
    pub fn finish(mut self) -> Vec<Candidate> {
        self.others.extend(self.plain.into_values().flatten());
        self.others.sort_unstable_by(|a, b| (&a.method, &a.id).cmp(&(&b.method, &b.id)));
        self.others
    }
}

/// `method` is written as in `com.acme.Pricing#total`.
pub(super) fn signature_of(method: &str, descriptor: &str) -> u64 {
    quick_hash((method, descriptor))
}

/// Returns a hash that holds only within this process.
fn quick_hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Passes on an analysis's own reason, and names its crash. The message is `skip_reason`, since older analyses have nothing
/// else.
fn why_no_test(analysis: &Analysis) -> Reason {
    let problem = analysis.symptom.as_ref().map(|it| &it.problem).filter(|it| !it.is_empty());
    let message = match problem.filter(|_| analysis.verdict() == Verdict::ErrorProne) {
        Some(problem) => format!("it fails with {problem}, but {}", analysis.skip_reason),
        None => analysis.skip_reason.clone(),
    };
    Reason { message, ..analysis.skip.clone().unwrap_or_default() }
}

fn sorted(mut keys: Vec<u64>) -> Box<[u64]> {
    keys.sort_unstable();
    keys.into()
}
