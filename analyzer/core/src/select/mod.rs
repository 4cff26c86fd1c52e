//! Chooses the verified tests that go into a bundle.

mod cover;
mod exclusion;

use std::collections::{BTreeMap, BTreeSet};

use evertest_proto::{Analysis, Behaviour, BehaviourId, Origin, Verdict};

pub use self::exclusion::Exclusion;
use crate::judge::crash::{Crash, State};

pub struct Candidate {
    pub id: BehaviourId,
    pub method: String,
    pub analysis: Analysis,
    pub calls: u64,
    /// The project has this test already, so what it covers needs no other.
    pub is_adopted: bool,
    pub is_dismissed: bool,
    /// The test was dismissed in the bundle's own week, and so still counts against the caps.
    pub is_newly_dismissed: bool,
}

pub struct Caps {
    pub tests_per_method: usize,
    pub tests: usize,
}

#[derive(Default)]
pub struct Selection<'a> {
    /// The tests of crashes come first, each with its crash. The others follow, by their worth.
    pub tests: Vec<(&'a Candidate, Option<&'a Crash>)>,
    /// The behaviours that get no test, each with the reason.
    pub skipped: Vec<(&'a Candidate, Exclusion<'a>)>,
    /// Tests that only the caps kept out.
    pub waiting: Vec<&'a Candidate>,
    /// Tests that would be in the bundle, had they not been dismissed in its week.
    pub dismissed: Vec<&'a Candidate>,
}

/// Selects the tests for one bundle. Each member of `crashes` must be among the candidates.
pub fn select<'a>(candidates: &'a [Candidate], crashes: &'a [Crash], caps: &Caps) -> Selection<'a> {
    let mut selection = Selection::default();
    let by_id = BTreeMap::from_iter(candidates.iter().map(|candidate| (&candidate.id, candidate)));
    let mut of_crashes = Vec::new();
    for crash in crashes {
        let members = Vec::from_iter(crash.members.iter().map(|member| by_id[&member.id]));
        selection.skipped.extend(without_a_test(crash, &members));
        of_crashes.extend(has_test_to_ship(crash, members[0]).then_some((members[0], crash)));
    }
    let (uncapped, findings): (Vec<_>, Vec<_>) = of_crashes.into_iter().partition(|(_, it)| it.state != State::Open);
    let mut covering = Vec::from_iter(uncapped.iter().map(|(candidate, _)| *candidate));
    covering.extend(candidates.iter().filter(|candidate| candidate.is_adopted));
    covering.retain(|candidate| candidate.analysis.verdict() != Verdict::ErrorProne);
    let others = passing_tests(candidates, crashes, covering, &mut selection.skipped);

    selection.tests.extend(uncapped.into_iter().map(|(candidate, crash)| (candidate, Some(crash))));
    let (mut per_method, mut room) = (BTreeMap::<&str, usize>::new(), caps.tests);
    let findings = findings.into_iter().map(|(candidate, crash)| (candidate, Some(crash)));
    let (dismissed, newly_dismissed) = (
        SameBehaviours::of(candidates, |it| it.is_dismissed),
        SameBehaviours::of(candidates, |it| it.is_newly_dismissed),
    );
    let others = others.into_iter().filter(|&test| !dismissed.include(test) || newly_dismissed.include(test));
    for (candidate, crash) in findings.chain(others.map(|candidate| (candidate, None))) {
        let of_method = per_method.entry(&candidate.method).or_default();
        let has_place = *of_method < caps.tests_per_method && room > 0;
        if has_place {
            (*of_method, room) = (*of_method + 1, room - 1);
        }
        match (has_place, crash.is_none() && dismissed.include(candidate)) {
            (true, false) => selection.tests.push((candidate, crash)),
            (true, true) => selection.dismissed.push(candidate),
            (false, false) => selection.waiting.push(candidate),
            (false, true) => {}
        }
    }
    selection
}

/// A set of candidates that also includes those which behave the same on the current code. A change to the code may
/// give a behaviour another id, which the replay of the earlier one reveals.
struct SameBehaviours(BTreeSet<BehaviourId>);

impl SameBehaviours {
    fn of(candidates: &[Candidate], is_one: impl Fn(&&Candidate) -> bool) -> SameBehaviours {
        SameBehaviours(candidates.iter().filter(is_one).map(SameBehaviours::key).collect())
    }

    fn include(&self, candidate: &Candidate) -> bool {
        !self.0.is_empty() && self.0.contains(&SameBehaviours::key(candidate))
    }

    fn key(candidate: &Candidate) -> BehaviourId {
        candidate.analysis.behaviour.as_ref().map_or_else(|| candidate.id.clone(), Behaviour::id)
    }
}

/// Whether a crash's test belongs in the bundle. That of a regressed crash does even if the project has it, so that the
/// bundle reports the regression.
fn has_test_to_ship(crash: &Crash, finding: &Candidate) -> bool {
    let is_wanted = match crash.state {
        State::Open | State::Regressed => true,
        State::Fixed => crash.finding().symptom.reproduced && !finding.is_adopted && !finding.is_dismissed,
        State::Adopted | State::Dismissed => false,
    };
    is_wanted && finding.analysis.test.is_some()
}

/// The behaviours that still show a crash and get no test of their own, with the reason.
fn without_a_test<'a>(crash: &Crash, members: &[&'a Candidate]) -> Vec<(&'a Candidate, Exclusion<'a>)> {
    let finding = members[0];
    let reason = |member: &'a Candidate| match crash.state {
        State::Adopted | State::Dismissed => None,
        State::Fixed => Some(Exclusion::SameCauseFixed(finding)),
        _ if finding.analysis.test.is_none() => Some(Exclusion::NoFinding(&member.analysis)),
        _ if member.id == finding.id => finding.analysis.contradiction.as_ref().map(Exclusion::PinsContradiction),
        _ => Some(Exclusion::SameCause(finding)),
    };
    let crashing = members.iter().filter(|member| member.analysis.verdict() == Verdict::ErrorProne);
    crashing.filter_map(|&member| Some((member, reason(member)?))).collect()
}

/// Chooses among the tests that pass. `covering` are the tests that the project has, or gets anyway. Dismissed tests
/// take part in the choice, so that dismissing one changes no other.
fn passing_tests<'a>(
    candidates: &'a [Candidate],
    crashes: &[Crash],
    mut covering: Vec<&'a Candidate>,
    skipped: &mut Vec<(&'a Candidate, Exclusion<'a>)>,
) -> Vec<&'a Candidate> {
    let with_verdict = |verdict| candidates.iter().filter(move |candidate| candidate.analysis.verdict() == verdict);
    let causes = BTreeSet::from_iter(with_verdict(Verdict::ErrorProne).map(|it| &it.analysis.root_cause));
    let unfixed = crashes.iter().filter(|crash| crash.state != State::Fixed).flat_map(|crash| &crash.members);
    let null_sources = Vec::from_iter(unfixed.flat_map(|member| &member.symptom.null_from));
    let covered = BTreeSet::from_iter(covering.iter().map(|candidate| &candidate.id));
    let mut open = Vec::new();
    for candidate in with_verdict(Verdict::NeedTest).filter(|candidate| !covered.contains(&candidate.id)) {
        let reason = match &candidate.analysis {
            it if causes.contains(&it.root_cause) => Exclusion::PinsBug,
            it if it.returns_null && it.behaviour.iter().any(|it| null_sources.contains(&it.focal())) => {
                Exclusion::PinsNull
            }
            it if it.test.is_none() => Exclusion::NoTest(it),
            _ => {
                open.push(candidate);
                continue;
            }
        };
        skipped.extend((!candidate.is_dismissed).then_some((candidate, reason)));
    }
    let mut tests = Vec::new();
    // An invented input never takes the place of one from production.
    let (recorded, invented) = open.into_iter().partition(|candidate| candidate.analysis.origin() == Origin::Recorded);
    for open in [recorded, invented] {
        let chosen = cover::ranked(cover::worthwhile(open, &covering), &covering);
        covering.extend(&chosen);
        tests.extend(chosen);
    }
    tests
}

#[cfg(test)]
mod tests {
    use evertest_proto::{Gain, GeneratedTest, Path, Symptom};

    use super::*;
    use crate::judge::{
        crash::{Member, crashes, tests::member},
        handlers::Tallies,
        verdict::hash_of,
    };

    const ROOMY: Caps = Caps { tests_per_method: 9, tests: 9 };

    fn need_test(id: &str, calls: u64, gains: &str, shape: &str) -> Candidate {
        let paths = vec![Path { branches: gains.chars().map(u32::from).collect(), ..Default::default() }];
        let analysis = Analysis {
            verdict: Verdict::NeedTest.into(),
            behaviour: Some(Behaviour { paths, shape: vec![shape.into()], ..Default::default() }),
            gains: gains.chars().map(|key| Gain { key: key.into(), ..Default::default() }).collect(),
            test: Some(GeneratedTest::default()),
            ..Default::default()
        };
        let id = BehaviourId(id.into());
        Candidate {
            id,
            method: "A#b".into(),
            analysis,
            calls,
            is_adopted: false,
            is_dismissed: false,
            is_newly_dismissed: false,
        }
    }

    fn bug(id: &str, depth: u32) -> Candidate {
        let mut candidate = need_test(id, 1, "", "");
        let symptom = Some(Symptom { root_cause: "cause".into(), reproduced: true, ..Default::default() });
        let verdict = Verdict::ErrorProne.into();
        candidate.analysis = Analysis { verdict, root_cause: "cause".into(), depth, symptom, ..candidate.analysis };
        candidate
    }

    /// Returns the ids of the selected tests, and how many are skipped and waiting.
    fn selected(candidates: &[Candidate], caps: &Caps) -> (Vec<String>, usize, usize) {
        let as_member = |it: &Candidate| {
            Some(Member {
                symptom: Symptom { invented: it.analysis.origin() != Origin::Recorded, ..it.analysis.symptom.clone()? },
                has_test: it.analysis.test.is_some(),
                is_adopted: it.is_adopted,
                dismissed_at: it.is_dismissed.then_some(1),
                ..member(&it.id.0, it.analysis.depth)
            })
        };
        let crashes = crashes(candidates.iter().filter_map(as_member).collect(), &Tallies::default());
        let Selection { tests, skipped, waiting, .. } = select(candidates, &crashes, caps);
        (tests.iter().map(|(test, _)| test.id.0.clone()).collect(), skipped.len(), waiting.len())
    }

    fn ids(candidates: &[Candidate], caps: &Caps) -> Vec<String> {
        selected(candidates, caps).0
    }

    fn ordinary() -> [Candidate; 5] {
        [
            need_test("shape", 900, "", "zero"),
            need_test("part", 500, "ab", "some"),
            need_test("rare", 1, "abc", "some"),
            need_test("often", 50, "d", "some"),
            bug("bug", 0),
        ]
    }

    #[test]
    fn findings_come_first_and_then_the_fewest_covering_tests() {
        let all = ordinary();
        assert_eq!(ids(&all, &ROOMY), ["bug", "often", "rare"]);
        assert_eq!(selected(&all, &Caps { tests_per_method: 2, ..ROOMY }).2, 1);
        assert_eq!(ids(&all, &Caps { tests: 2, ..ROOMY }), ["bug", "often"]);
    }

    fn catching(mut candidate: Candidate, method: &str, own: &[u64], others: &[u64]) -> Candidate {
        let test = GeneratedTest { own_catches: own.into(), other_catches: others.into(), ..Default::default() };
        (candidate.method, candidate.analysis.test) = (method.into(), Some(test));
        candidate
    }

    #[test]
    fn a_test_on_a_covered_path_ships_only_if_it_catches_a_further_mutant() {
        let all = [
            catching(need_test("first", 9, "a", "some"), "A#b", &[1, 2], &[]),
            catching(need_test("boundary", 1, "", "zero"), "A#b", &[1, 3], &[]),
            catching(need_test("alike", 5, "", "negative"), "A#b", &[2], &[]),
        ];
        assert_eq!(ids(&all, &ROOMY), ["first", "boundary"]);
    }

    #[test]
    fn a_callers_test_stands_for_what_it_catches_in_its_callee() {
        let all = [
            catching(need_test("caller", 1, "a", ""), "A#outer", &[1], &[7]),
            catching(need_test("callee", 9, "", ""), "A#inner", &[7], &[]),
        ];
        assert_eq!(ids(&all, &ROOMY), ["caller"]);
    }

    #[test]
    fn a_protected_method_gets_a_test_only_for_branches_that_its_callers_miss() {
        let taking = |mut candidate: Candidate, branches: &[&str], is_internal| {
            let test = candidate.analysis.test.as_mut().unwrap();
            (test.branches, test.is_internal) = (branches.iter().map(|it| hash_of(it)).collect(), is_internal);
            candidate
        };
        let all = [
            taking(catching(need_test("caller", 1, "a", ""), "A#outer", &[1], &[]), &["a", "b", "c"], false),
            taking(catching(need_test("covered", 9, "bc", ""), "A#inner", &[7], &[]), &["b", "c"], true),
            taking(catching(need_test("missed", 9, "bd", ""), "A#inner", &[8], &[]), &["b", "d"], true),
        ];
        assert_eq!(ids(&all, &ROOMY), ["missed", "caller"]);
    }

    #[test]
    fn a_test_that_another_begins_with_is_left_out() {
        let with_body = |id, gains, body: &str| {
            let mut candidate = catching(need_test(id, 1, gains, ""), id, &[], &[]);
            candidate.analysis.test.as_mut().unwrap().code = format!("@Test\nvoid {id}() {{\n{body}}}");
            candidate
        };
        let all = [
            with_body("get", "a", "    a.set(1);\n\n    check(a.get());\n"),
            with_body("set", "b", "    a.set(1);\n    check(a.get());\n    check(a.size());\n"),
            with_body("clear", "c", "    a.set(1);\n    a.clear();\n    check(a.get());\n"),
        ];
        assert_eq!(ids(&all, &ROOMY), ["clear", "set"]);
    }

    #[test]
    fn each_method_gets_its_first_test_before_any_gets_a_second() {
        let all = [
            catching(need_test("hot", 9_000, "a", ""), "A#hot", &[1, 2], &[]),
            catching(need_test("hot again", 8_000, "b", ""), "A#hot", &[3, 4], &[]),
            catching(need_test("cold", 1, "c", ""), "A#cold", &[5], &[]),
        ];
        assert_eq!(ids(&all, &Caps { tests: 2, ..ROOMY }), ["hot", "cold"]);
    }

    #[test]
    fn one_cause_gives_one_finding_at_the_outermost_method_that_reproduces_it() {
        let mut all = [bug("outermost", 0), bug("inner", 2), bug("middle", 1), need_test("pins it", 1, "a", "")];
        all[0].analysis.test = None;
        all[3].analysis.root_cause = "cause".into();
        assert_eq!(selected(&all, &ROOMY), (vec!["middle".into()], 3, 0));
    }

    #[test]
    fn what_was_invented_comes_after_what_production_did() {
        let mut all = [
            bug("invented bug", 0),
            bug("bug", 3),
            need_test("invented", 0, "abc", ""),
            need_test("recorded", 1, "a", ""),
            need_test("needless", 0, "a", "zero"),
        ];
        [0, 2, 4].into_iter().for_each(|position| all[position].analysis.set_origin(Origin::Explored));
        assert_eq!(ids(&all, &ROOMY), ["bug", "recorded", "invented"]);
    }

    #[test]
    fn what_is_adopted_or_dismissed_does_not_come_back_under_another_id() {
        let mut all = [
            bug("dismissed crash", 0),
            bug("inner", 1),
            need_test("adopted", 1, "ab", "some"),
            need_test("its part", 9, "a", "some"),
            need_test("dismissed", 1, "c", "some"),
            need_test("its twin", 9, "c", "some"),
        ];
        (all[0].is_dismissed, all[2].is_adopted, all[4].is_dismissed) = (true, true, true);
        assert_eq!(ids(&all, &ROOMY), [""; 0]);
    }

    #[test]
    fn dismissing_a_test_changes_no_other() {
        for position in 0..ordinary().len() {
            let mut all = ordinary();
            let mut others = ids(&all, &ROOMY);
            others.retain(|id| *id != all[position].id.0);
            all[position].is_dismissed = true;
            assert_eq!(ids(&all, &ROOMY), others);
        }
    }

    #[test]
    fn a_dismissed_test_keeps_its_place_under_the_caps_for_its_week() {
        let (mut all, caps) = (ordinary(), Caps { tests: 2, ..ROOMY });
        (all[3].is_dismissed, all[3].is_newly_dismissed) = (true, true);
        assert_eq!(ids(&all, &caps), ["bug"]);
        all[3].is_newly_dismissed = false;
        assert_eq!(ids(&all, &caps), ["bug", "rare"]);
    }

    #[test]
    fn the_test_of_a_fixed_or_regressed_crash_ships_past_the_caps() {
        let (mut all, none) = (ordinary(), Caps { tests: 0, ..ROOMY });
        all[4].analysis.set_verdict(Verdict::NeedTest);
        all[4].analysis.symptom.as_mut().unwrap().fixed_at = 20;
        assert_eq!(ids(&all, &none), ["bug"]);
        assert_eq!(ids(&all, &ROOMY), ["bug", "often", "rare"]);

        all[4] = Candidate { is_adopted: true, ..bug("bug", 0) };
        assert_eq!(ids(&all, &none), [""; 0]);
        all[4].analysis.symptom.as_mut().unwrap().regressed_at = 30;
        assert_eq!(ids(&all, &none), ["bug"]);
    }
}
