//! Answers E-Test's five questions from evidence, and derives the verdict by its vote.

use evertest_proto::{Answer, Behaviour, Gain, MethodId, Path, Verdict};

use crate::{
    judge::{intent::Intent, suite::Suite},
    words::{some_of, without_package},
};

pub const QUESTIONS: [&str; 5] =
    ["Similar to a test?", "More coverage?", "Works differently?", "Result correct?", "Reveals a bug?"];

/// The answers that each verdict expects. In a tie the later verdict wins.
const EXPECTED_ANSWERS: [(Verdict, [bool; 5]); 3] = [
    (Verdict::AlreadyTested, [true, false, false, true, false]),
    (Verdict::NeedTest, [false, true, false, true, false]),
    (Verdict::ErrorProne, [false, true, true, false, true]),
];

pub struct Judgement {
    pub verdict: Verdict,
    pub answers: Vec<Answer>,
    pub gains: Vec<Gain>,
}

/// Judges a behaviour against the suite. `intent` is that of its exception, if it ends in one, and `place` says where a
/// method's branch is.
pub fn judge(
    behaviour: &Behaviour,
    suite: Option<&Suite>,
    intent: Option<&Intent>,
    place: impl Fn(&MethodId, u32) -> String,
) -> Judgement {
    let none = Suite::default();
    let known = suite.unwrap_or(&none);
    let mut gains = Vec::new();
    for path in &behaviour.paths {
        let method = path.method.clone().unwrap_or_default();
        // Branch 0 is the method's entry. It goes last, since a decision says more about a scenario.
        let mut missed = known.misses(path);
        missed.sort_by_key(|&branch| branch == 0);
        gains.extend(
            missed.into_iter().map(|branch| Gain { key: branch_key(&method, branch), place: place(&method, branch) }),
        );
    }
    let more_coverage = match places(&gains) {
        places if places.is_empty() => answer(false, "the suite takes each of its branches"),
        places => answer(true, format!("no test takes its branches at {}", some_of(&places, 4))),
    };
    if known.ending_like(behaviour).next().is_none() {
        gains.push(Gain { key: outcome_key(behaviour), place: String::new() });
    }

    let mut answers = vec![similar(behaviour, suite), more_coverage];
    answers.extend(match intent {
        Some(Intent::Bug(evidence)) => [
            answer(true, "it ends in a way that neither the suite nor the contract allows"),
            answer(false, "it gives no result"),
            answer(true, evidence),
        ],
        Some(Intent::Intended(evidence) | Intent::Unclear(evidence)) => [
            answer(false, evidence),
            answer(true, "nothing contradicts the contract"),
            answer(false, "the exception is intended"),
        ],
        None => [
            answer(false, "it returns"),
            answer(true, "nothing contradicts the contract"),
            answer(false, "no exception escapes"),
        ],
    });
    Judgement { verdict: vote(std::array::from_fn(|question| answers[question].yes)), answers, gains }
}

/// The verdict that agrees with the most answers. Ties go to error-prone, then to need-test.
pub fn vote(answers: [bool; 5]) -> Verdict {
    let agreement =
        |expected: &[bool; 5]| expected.iter().zip(answers).filter(|(expected, given)| **expected == *given).count();
    EXPECTED_ANSWERS
        .iter()
        .max_by_key(|(_, expected)| agreement(expected))
        .map_or(Verdict::Unknown, |(verdict, _)| *verdict)
}

/// Returns the answers that all speak for one verdict.
pub fn answers_of(verdict: Verdict) -> [bool; 5] {
    EXPECTED_ANSWERS.iter().find(|(each, _)| *each == verdict).map(|(_, answers)| *answers).unwrap_or_default()
}

/// Leaves out the branches that a test with only these paths does not take.
pub fn keep_gains_of(paths: &[Path], gains: &mut Vec<Gain>) {
    let methods: Vec<_> =
        paths.iter().flat_map(|path| &path.method).map(|method| format!("{method}{}/", method.descriptor)).collect();
    gains.retain(|gain| gain.place.is_empty() || methods.iter().any(|method| gain.key.starts_with(method)));
}

/// The distinct lines among some gains.
pub fn places(gains: &[Gain]) -> Vec<&str> {
    let mut places = Vec::new();
    for gain in gains {
        if !gain.place.is_empty() && !places.contains(&gain.place.as_str()) {
            places.push(&gain.place);
        }
    }
    places
}

pub fn branch_key(method: &MethodId, branch: u32) -> String {
    format!("{method}{}/{branch}", method.descriptor)
}

/// Shortens the key of a branch or an outcome to a number, as in `TakenBranch.key`.
pub fn hash_of(key: impl AsRef<[u8]>) -> u64 {
    u64::from_str_radix(&evertest_proto::digest([key]), 16).unwrap_or_default()
}

/// Returns those numbers for all branches of some paths.
pub fn hashes_of(paths: &[Path]) -> impl Iterator<Item = u64> {
    let of_method = |path: &Path| {
        Vec::from_iter(
            path.method.iter().flat_map(|it| path.branches.iter().map(|&branch| hash_of(branch_key(it, branch)))),
        )
    };
    paths.iter().flat_map(of_method)
}

/// Returns a key that is equal for the behaviours of one method that end the same way.
pub fn outcome_key(behaviour: &Behaviour) -> String {
    let method = behaviour.focal();
    format!(
        "{method}{} {}",
        method.descriptor,
        behaviour.thrown.as_ref().map_or("returns".into(), |thrown| thrown.key(""))
    )
}

fn similar(behaviour: &Behaviour, suite: Option<&Suite>) -> Answer {
    let Some(suite) = suite else {
        return answer(false, "there is no baseline, so nothing counts as tested. Run `evertest baseline`");
    };
    let alike: Vec<_> = suite.ending_like(behaviour).filter(|other| other.behaviour.shape == behaviour.shape).collect();
    let mut tests: Vec<_> = alike
        .iter()
        .flat_map(|other| &other.tests)
        .filter(|test| !test.is_empty())
        .map(|test| without_package(test))
        .collect();
    tests.sort();
    tests.dedup();
    if !tests.is_empty() {
        answer(true, format!("this outcome and input shape occur in {}", some_of(&tests, 3)))
    } else if !alike.is_empty() {
        answer(true, "this outcome and input shape occur in the suite's set-up")
    } else if suite.predates(behaviour) {
        answer(false, "the method has changed since the baseline. Run `evertest baseline` again")
    } else if suite.ending_like(behaviour).next().is_some() {
        answer(false, format!("no test has this outcome with the input shape ({})", behaviour.shape.join(", ")))
    } else {
        answer(false, "no test has this outcome")
    }
}

fn answer(yes: bool, evidence: impl Into<String>) -> Answer {
    Answer { yes, evidence: evidence.into(), by_model: false }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::suite::Exercised;

    fn behaviour(branches: &[u32], shape: &str) -> Behaviour {
        let method = Some(MethodId { class_name: "a.B".into(), name: "c".into(), descriptor: "(I)I".into() });
        let paths = vec![Path { method: method.clone(), fingerprint: 7, branches: branches.into() }];
        Behaviour { method, paths, thrown: None, shape: vec![shape.into()] }
    }

    fn check(behaviour: &Behaviour, intent: Option<Intent>) -> Verdict {
        let tested = [self::behaviour(&[0, 1], "positive"), self::behaviour(&[0, 2], "zero")];
        let suite = Suite::new(tested.map(|behaviour| Exercised { behaviour, tests: vec!["a.BTest#c".into()] }));
        judge(behaviour, Some(&suite), intent.as_ref(), |_, branch| format!("B.java:{branch}")).verdict
    }

    #[test]
    fn a_known_shape_on_covered_branches_is_tested() {
        assert_eq!(check(&behaviour(&[0, 1, 2], "positive"), None), Verdict::AlreadyTested);
    }

    #[test]
    fn a_new_branch_or_a_new_shape_needs_a_test() {
        assert_eq!(check(&behaviour(&[0, 3], "positive"), None), Verdict::NeedTest);
        assert_eq!(check(&behaviour(&[0, 1], "negative"), None), Verdict::NeedTest);
    }

    #[test]
    fn a_bug_on_a_well_tested_path_is_error_prone() {
        assert_eq!(check(&behaviour(&[0, 1], "positive"), Some(Intent::Bug(String::new()))), Verdict::ErrorProne);
    }

    #[test]
    fn a_baseline_of_older_code_proves_nothing() {
        let mut changed = behaviour(&[0, 1], "positive");
        changed.paths[0].fingerprint = 8;
        assert_eq!(check(&changed, None), Verdict::NeedTest);
    }

    #[test]
    fn with_no_baseline_nothing_is_tested() {
        let judgement = judge(&behaviour(&[0], "zero"), None, None, |_, _| "B.java:1".into());
        assert_eq!(judgement.verdict, Verdict::NeedTest);
        assert!(judgement.answers[0].evidence.contains("no baseline"));
    }

    #[test]
    fn ties_go_to_the_graver_verdict() {
        assert_eq!(vote([true, true, false, true, false]), Verdict::NeedTest);
        assert_eq!(vote([true, false, true, true, true]), Verdict::AlreadyTested);
        assert_eq!(vote([false, false, true, true, true]), Verdict::ErrorProne);
    }
}
