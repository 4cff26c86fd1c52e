//! Which verified tests go into a bundle.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use evertest_proto::{Analysis, BehaviourId, Origin, Verdict};

use crate::verdict::outcome_key;

pub struct Candidate {
    pub id: BehaviourId,
    pub method: String,
    pub analysis: Analysis,
    pub calls: u64,
    /// Its test is adopted or dismissed. What that test covers needs no other.
    pub settled: bool,
}

pub struct Caps {
    pub tests_per_method: usize,
    pub tests: usize,
}

#[derive(Default)]
pub struct Selection<'a> {
    /// Findings first, then by how often production runs them.
    pub tests: Vec<&'a Candidate>,
    /// With the reason.
    pub skipped: Vec<(&'a Candidate, String)>,
    /// Tests that only the caps kept out.
    pub waiting: usize,
}

pub fn select<'a>(candidates: &'a [Candidate], caps: &Caps) -> Selection<'a> {
    let mut selection = Selection::default();
    let mut causes = BTreeMap::<&str, Vec<&Candidate>>::new();
    for candidate in candidates.iter().filter(|candidate| candidate.analysis.verdict() == Verdict::ErrorProne) {
        causes.entry(&candidate.analysis.root_cause).or_default().push(candidate);
    }
    let mut ranked: Vec<_> =
        causes.values().filter_map(|symptoms| finding_for(symptoms, &mut selection.skipped)).collect();
    ranked.sort_by_key(|finding| by_frequency(finding));

    let mut open = Vec::new();
    for candidate in
        candidates.iter().filter(|candidate| candidate.analysis.verdict() == Verdict::NeedTest && !candidate.settled)
    {
        if causes.contains_key(candidate.analysis.root_cause.as_str()) {
            selection
                .skipped
                .push((candidate, "its test would pin an exception that is a bug when another method meets it".into()));
        } else if candidate.analysis.test.is_none() {
            selection.skipped.push((candidate, candidate.analysis.skip_reason.clone()));
        } else {
            open.push(candidate);
        }
    }
    let mut settled: Vec<_> = candidates
        .iter()
        .filter(|candidate| candidate.settled && candidate.analysis.verdict() != Verdict::ErrorProne)
        .collect();
    // An invented input never takes the place of one from production.
    let (recorded, invented) = open.into_iter().partition(|candidate| candidate.analysis.origin() == Origin::Recorded);
    for open in [recorded, invented] {
        let chosen = fewest_that_cover(open, &settled);
        settled.extend(&chosen);
        ranked.extend(chosen);
    }

    let mut per_method = BTreeMap::<&str, usize>::new();
    for candidate in ranked {
        let of_method = per_method.entry(&candidate.method).or_default();
        if *of_method < caps.tests_per_method && selection.tests.len() < caps.tests {
            *of_method += 1;
            selection.tests.push(candidate);
        } else {
            selection.waiting += 1;
        }
    }
    selection
}

/// One root cause gives one finding, at the outermost method that reproduces it.
fn finding_for<'a>(symptoms: &[&'a Candidate], skipped: &mut Vec<(&'a Candidate, String)>) -> Option<&'a Candidate> {
    if symptoms.iter().any(|symptom| symptom.settled) {
        return None;
    }
    let reproduced = symptoms.iter().copied().filter(|symptom| symptom.analysis.test.is_some());
    let finding =
        reproduced.min_by_key(|symptom| (symptom.analysis.origin, symptom.analysis.depth, by_frequency(symptom)));
    for symptom in symptoms {
        match finding {
            Some(finding) if finding.id == symptom.id => {
                skipped.extend(finding.analysis.contradiction.iter().map(|it| {
                    (
                        *symptom,
                        format!(
                            "a test of what it does today would pin {}, against {}. It has a finding instead",
                            it.actual, it.source
                        ),
                    )
                }))
            }
            Some(finding) => skipped
                .push((symptom, format!("it has the same cause as the finding {} for {}", finding.id, finding.method))),
            None => skipped.push((symptom, symptom.analysis.skip_reason.clone())),
        }
    }
    finding
}

/// A greedy cover of the new branches and outcomes, and after it one test for each new input shape.
fn fewest_that_cover<'a>(mut open: Vec<&'a Candidate>, settled: &[&'a Candidate]) -> Vec<&'a Candidate> {
    let gains = |candidate: &'a Candidate| candidate.analysis.gains.iter().map(|gain| gain.key.as_str());
    let mut covered: BTreeSet<_> = settled.iter().copied().flat_map(gains).collect();
    open.sort_by_key(|candidate| by_frequency(candidate));

    // What a test adds only ever shrinks, so one whose count is still right is the best that is left.
    let mut queue: BTreeSet<_> =
        open.iter().enumerate().map(|(rank, &candidate)| (Reverse(gains(candidate).count()), rank)).collect();
    let mut chosen = BTreeSet::new();
    while let Some((Reverse(counted), rank)) = queue.pop_first() {
        match gains(open[rank]).filter(|gain| !covered.contains(gain)).count() {
            0 => {}
            adds if adds < counted => drop(queue.insert((Reverse(adds), rank))),
            _ => {
                covered.extend(gains(open[rank]));
                chosen.insert(rank);
            }
        }
    }
    let mut tests: Vec<_> = chosen.iter().map(|&rank| open[rank]).collect();
    let shape = |candidate: &Candidate| {
        candidate.analysis.behaviour.as_ref().map(|behaviour| (outcome_key(behaviour), behaviour.shape.clone()))
    };
    let mut shapes: BTreeSet<_> = tests.iter().chain(settled).map(|candidate| shape(candidate)).collect();
    // Refusing a second kind of input in the same way would only repeat the first test.
    let adds_a_shape = |candidate: &&Candidate| {
        candidate.analysis.root_cause.is_empty()
            && candidate.analysis.origin() == Origin::Recorded
            && !candidate.analysis.answers.first().is_some_and(|similar| similar.yes)
    };
    tests.extend(open.into_iter().filter(adds_a_shape).filter(|candidate| shapes.insert(shape(candidate))));
    tests
}

fn by_frequency(candidate: &Candidate) -> (Reverse<u64>, &BehaviourId) {
    (Reverse(candidate.calls), &candidate.id)
}

#[cfg(test)]
mod tests {
    use evertest_proto::{Behaviour, Gain, GeneratedTest};

    use super::*;

    const ROOMY: Caps = Caps { tests_per_method: 9, tests: 9 };

    fn need_test(id: &str, calls: u64, gains: &str, shape: &str) -> Candidate {
        let analysis = Analysis {
            verdict: Verdict::NeedTest.into(),
            behaviour: Some(Behaviour { shape: vec![shape.into()], ..Default::default() }),
            gains: gains.chars().map(|key| Gain { key: key.into(), ..Default::default() }).collect(),
            test: Some(GeneratedTest::default()),
            ..Default::default()
        };
        Candidate { id: BehaviourId(id.into()), method: "A#b".into(), analysis, calls, settled: false }
    }

    fn bug(id: &str, depth: u32) -> Candidate {
        let mut candidate = need_test(id, 1, "", "");
        candidate.analysis =
            Analysis { verdict: Verdict::ErrorProne.into(), root_cause: "cause".into(), depth, ..candidate.analysis };
        candidate
    }

    fn ids(candidates: &[Candidate], caps: &Caps) -> Vec<String> {
        select(candidates, caps).tests.iter().map(|test| test.id.0.clone()).collect()
    }

    #[test]
    fn findings_then_the_fewest_covering_tests_then_new_shapes() {
        let all = [
            need_test("shape", 900, "", "zero"),
            need_test("part", 500, "ab", "some"),
            need_test("rare", 1, "abc", "some"),
            need_test("often", 50, "d", "some"),
            bug("bug", 0),
        ];
        assert_eq!(ids(&all, &ROOMY), ["bug", "often", "rare", "shape"]);
        assert_eq!(select(&all, &Caps { tests_per_method: 3, ..ROOMY }).waiting, 1);
        assert_eq!(ids(&all, &Caps { tests: 2, ..ROOMY }), ["bug", "often"]);
    }

    #[test]
    fn one_cause_gives_one_finding_at_the_outermost_method_that_reproduces_it() {
        let mut all = [bug("outermost", 0), bug("inner", 2), bug("middle", 1), need_test("pins it", 1, "a", "")];
        all[0].analysis.test = None;
        all[3].analysis.root_cause = "cause".into();
        assert_eq!(ids(&all, &ROOMY), ["middle"]);
        assert_eq!(select(&all, &ROOMY).skipped.len(), 3);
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
    fn what_is_settled_does_not_come_back_under_another_id() {
        let mut all = [
            bug("dismissed", 0),
            bug("inner", 1),
            need_test("adopted", 1, "ab", "some"),
            need_test("twin", 9, "a", "some"),
        ];
        (all[0].settled, all[2].settled) = (true, true);
        assert_eq!(ids(&all, &ROOMY), [""; 0]);
    }
}
