use evertest_proto::{Analysis, Behaviour, BehaviourId, Gain, GeneratedTest, Origin, Path, Symptom};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::judge::{
    crash::{Member, crashes, tests::member},
    handlers::Tallies,
    verdict::hash_of,
};

const ROOMY: Caps = Caps { tests_per_method: 9, tests: 9 };

#[derive(Debug)]
struct Analyzed {
    id: BehaviourId,
    method: String,
    analysis: Analysis,
    calls: u64,
    is_adopted: bool,
    is_dismissed: bool,
    is_newly_dismissed: bool,
}

impl Analyzed {
    fn candidate(&self) -> Candidate {
        let Analyzed { calls, is_adopted, is_dismissed, is_newly_dismissed, .. } = *self;
        let candidate = Candidate::new(self.id.clone(), self.method.clone(), self.analysis.clone(), calls);
        Candidate { is_adopted, is_dismissed, is_newly_dismissed, ..candidate }
    }
}

fn shortlisted(all: &[Analyzed]) -> Vec<Candidate> {
    let mut shortlist = Shortlist::default();
    all.iter().for_each(|it| shortlist.add(it.candidate()));
    shortlist.finish()
}

fn need_test(id: &str, calls: u64, gains: &str, shape: &str) -> Analyzed {
    let paths = vec![Path { branches: gains.chars().map(u32::from).collect(), ..Default::default() }];
    let analysis = Analysis {
        verdict: Verdict::NeedTest.into(),
        behaviour: Some(Behaviour { paths, shape: vec![shape.into()], ..Default::default() }),
        gains: gains.chars().map(|key| Gain { key: key.into(), ..Default::default() }).collect(),
        test: Some(GeneratedTest::default()),
        ..Default::default()
    };
    let id = BehaviourId(id.into());
    Analyzed {
        id,
        method: "A#b".into(),
        analysis,
        calls,
        is_adopted: false,
        is_dismissed: false,
        is_newly_dismissed: false,
    }
}

fn bug(id: &str, depth: u32) -> Analyzed {
    let mut candidate = need_test(id, 1, "", "");
    let symptom = Some(Symptom { root_cause: "cause".into(), reproduced: true, ..Default::default() });
    let verdict = Verdict::ErrorProne.into();
    candidate.analysis = Analysis { verdict, root_cause: "cause".into(), depth, symptom, ..candidate.analysis };
    candidate
}

/// Returns the ids of the selected tests, and how many are skipped and waiting.
fn selected(candidates: &[Analyzed], caps: &Caps) -> (Vec<String>, usize, usize) {
    let as_member = |it: &Analyzed| {
        Some(Member {
            symptom: Symptom { invented: it.analysis.origin() != Origin::Recorded, ..it.analysis.symptom.clone()? },
            has_test: it.analysis.test.is_some(),
            is_adopted: it.is_adopted,
            dismissed_at: it.is_dismissed.then_some(1),
            ..member(&it.id.0, it.analysis.depth)
        })
    };
    let crashes = crashes(candidates.iter().filter_map(as_member).collect(), &Tallies::default());
    let candidates = shortlisted(candidates);
    let Selection { tests, skipped, waiting, .. } = select(&candidates, &crashes, caps);
    (tests.iter().map(|(test, _)| test.id.0.clone()).collect(), skipped.len(), waiting.len())
}

fn ids(candidates: &[Analyzed], caps: &Caps) -> Vec<String> {
    selected(candidates, caps).0
}

fn ordinary() -> [Analyzed; 5] {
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

fn catching(mut candidate: Analyzed, method: &str, own: &[u64], others: &[u64]) -> Analyzed {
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
    let taking = |mut candidate: Analyzed, branches: &[&str], is_internal| {
        let test = candidate.analysis.test.as_mut().unwrap();
        (test.branches, test.is_internal) = (branches.iter().map(hash_of).collect(), is_internal);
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
fn a_test_is_left_out_if_that_of_an_overload_runs_its_method_and_says_the_same() {
    let of_overload = |id, descriptor: &str, name: &str, branches: &[&str], catches: (&[u64], &[u64])| {
        let mut candidate = catching(need_test(id, 1, "", ""), "A#of", catches.0, catches.1);
        let method = MethodId { descriptor: descriptor.into(), ..Default::default() };
        candidate.analysis.behaviour.as_mut().unwrap().method = Some(method);
        let test = candidate.analysis.test.as_mut().unwrap();
        (test.name, test.branches) = (name.into(), branches.iter().map(hash_of).collect());
        candidate
    };
    let all = [
        of_overload("caller", "()", "ofReturnsOk", &["a", "b"], (&[1], &[7])),
        of_overload("callee", "(I)", "ofReturnsOk", &["b"], (&[6, 7], &[])),
        of_overload("other", "(J)", "ofReturnsOk", &["c"], (&[8], &[])),
    ];
    assert_eq!(ids(&all, &ROOMY), ["caller", "other"]);
}

fn taking(id: &str, method: &str, branches: &[&str], catches: (&[u64], &[u64])) -> Analyzed {
    let mut candidate = catching(need_test(id, 1, id, ""), method, catches.0, catches.1);
    let test = candidate.analysis.test.as_mut().unwrap();
    (test.branches, test.code) = (branches.iter().map(hash_of).collect(), id.into());
    candidate
}

#[test]
fn a_test_is_left_out_if_that_of_a_caller_has_the_same_assertions() {
    let with_code = |mut candidate: Analyzed, code: &str| {
        candidate.analysis.test.as_mut().unwrap().code = code.into();
        candidate
    };
    let caller =
        || with_code(taking("w", "Shop#order", &["a", "b", "c", "d"], (&[1], &[5, 6, 7, 8])), "order\n\nsaved");
    let callee = |code| with_code(taking("x", "Order#place", &["c", "d"], (&[5, 6, 7, 8], &[])), code);
    assert_eq!(ids(&[caller(), callee("place\n\nsaved")], &ROOMY), ["w"]);
    assert_eq!(ids(&[caller(), callee("place\n\nplaced")], &ROOMY).len(), 2);
}

#[test]
fn a_test_is_left_out_if_that_of_a_wrapper_catches_as_much() {
    let wrapper = || taking("w", "User#write", &["a", "b", "c"], (&[1], &[6, 7]));
    assert_eq!(ids(&[wrapper(), taking("x", "Article#add", &["b", "c"], (&[6, 7], &[]))], &ROOMY), ["w"]);
    assert_eq!(ids(&[wrapper(), taking("x", "Article#add", &["b", "c"], (&[7, 8, 9], &[]))], &ROOMY).len(), 2);
}

#[test]
fn a_trivial_method_needs_no_test_if_any_caller_catches_its_faults() {
    let caller = || taking("w", "Service#update", &["a", "b", "c", "d"], (&[1], &[5, 6, 7, 8]));
    assert_eq!(ids(&[caller(), taking("x", "Request#getBio", &["b"], (&[6, 9], &[]))], &ROOMY), ["w"]);
    assert_eq!(ids(&[caller(), taking("x", "Request#score", &["b"], (&[5, 6, 7, 9], &[]))], &ROOMY).len(), 2);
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

    all[4] = Analyzed { is_adopted: true, ..bug("bug", 0) };
    assert_eq!(ids(&all, &none), [""; 0]);
    all[4].analysis.symptom.as_mut().unwrap().regressed_at = 30;
    assert_eq!(ids(&all, &none), ["bug"]);
}

#[test]
fn the_shortlist_keeps_one_of_many_tests_that_show_the_same() {
    let all = Vec::from_iter((0..1_000).map(|calls| need_test(&calls.to_string(), calls, "ab", "")));
    assert_eq!(Vec::from_iter(shortlisted(&all).iter().map(|it| it.calls)), [999]);
}

fn any_test() -> impl Strategy<Value = Analyzed> {
    let keys = || prop::collection::vec(0u64..3, 0..3);
    let rarely = || prop::bool::weighted(0.15);
    ("[ab]", "[a-c]{0,2}", 0u64..3, 0u32..2, (keys(), keys(), "[a-c]{0,2}"), [rarely(), rarely(), rarely(), rarely()])
        .prop_map(|(method, gains, calls, depth, (own, others, branches), flags)| {
            let mut it = catching(need_test("", calls, &gains, ""), &method, &own, &others);
            let test = it.analysis.test.as_mut().unwrap();
            test.branches = branches.chars().map(|key| hash_of(key.to_string())).collect();
            [test.is_internal, test.uses_reflection, it.is_adopted, it.is_dismissed] = flags;
            it.analysis.depth = depth;
            it
        })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), ..Default::default() })]

    #[test]
    fn the_shortlist_changes_no_selection(mut all in prop::collection::vec(any_test(), 0..30)) {
        all.iter_mut().enumerate().for_each(|(position, it)| it.id.0 = position.to_string());
        let chosen = |candidates: &[Candidate]| {
            Vec::from_iter(select(candidates, &[], &ROOMY).tests.iter().map(|(test, _)| test.id.clone()))
        };
        prop_assert_eq!(chosen(&shortlisted(&all)), chosen(&Vec::from_iter(all.iter().map(Analyzed::candidate))));
    }
}
