//! Chooses the verified tests that go into a bundle.

mod candidate;
mod cover;
mod exclusion;

use std::collections::{BTreeMap, BTreeSet};

use evertest_proto::{MethodId, Verdict};

pub use self::{
    candidate::{Candidate, Shortlist},
    exclusion::Exclusion,
};
use crate::judge::crash::{Crash, State};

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
    let by_id = BTreeMap::from_iter(candidates.iter().filter(|it| it.is_symptom).map(|it| (&it.id, it)));
    let mut of_crashes = Vec::new();
    for crash in crashes {
        let members = Vec::from_iter(crash.members.iter().map(|member| by_id[&member.id]));
        selection.skipped.extend(without_a_test(crash, &members));
        of_crashes.extend(has_test_to_ship(crash, members[0]).then_some((members[0], crash)));
    }
    let (uncapped, findings): (Vec<_>, Vec<_>) = of_crashes.into_iter().partition(|(_, it)| it.state != State::Open);
    let mut covering = Vec::from_iter(uncapped.iter().map(|(candidate, _)| *candidate));
    covering.extend(candidates.iter().filter(|candidate| candidate.is_adopted));
    covering.retain(|candidate| candidate.verdict != Verdict::ErrorProne);
    let others = passing_tests(candidates, crashes, covering, &mut selection.skipped);

    selection.tests.extend(uncapped.into_iter().map(|(candidate, crash)| (candidate, Some(crash))));
    let (mut per_method, mut room) = (BTreeMap::<&str, usize>::new(), caps.tests);
    let findings = findings.into_iter().map(|(candidate, crash)| (candidate, Some(crash)));
    // A dismissal also holds for the behaviours that are the same on the current code.
    let marked = |is_marked: fn(&&Candidate) -> bool| {
        let ids = BTreeSet::from_iter(candidates.iter().filter(is_marked).map(|it| it.current_id));
        move |candidate: &Candidate| ids.contains(&candidate.current_id)
    };
    let (is_dismissed, is_newly_dismissed) = (marked(|it| it.is_dismissed), marked(|it| it.is_newly_dismissed));
    let others = others.into_iter().filter(|&test| !is_dismissed(test) || is_newly_dismissed(test));
    for (candidate, crash) in findings.chain(others.map(|candidate| (candidate, None))) {
        let of_method = per_method.entry(&candidate.method).or_default();
        let has_place = *of_method < caps.tests_per_method && room > 0;
        if has_place {
            (*of_method, room) = (*of_method + 1, room - 1);
        }
        match (has_place, crash.is_none() && is_dismissed(candidate)) {
            (true, false) => selection.tests.push((candidate, crash)),
            (true, true) => selection.dismissed.push(candidate),
            (false, false) => selection.waiting.push(candidate),
            (false, true) => {}
        }
    }
    selection
}

/// Whether a crash's test belongs in the bundle. That of a regressed crash does even if the project has it, so that the
/// bundle reports the regression.
fn has_test_to_ship(crash: &Crash, finding: &Candidate) -> bool {
    let is_wanted = match crash.state {
        State::Open | State::Regressed => true,
        State::Fixed => crash.finding().symptom.reproduced && !finding.is_adopted && !finding.is_dismissed,
        State::Adopted | State::Dismissed => false,
    };
    is_wanted && finding.test.is_ok()
}

/// The behaviours that still show a crash and get no test of their own, with the reason.
fn without_a_test<'a>(crash: &Crash, members: &[&'a Candidate]) -> Vec<(&'a Candidate, Exclusion<'a>)> {
    let finding = members[0];
    let reason = |member: &'a Candidate| match crash.state {
        State::Adopted | State::Dismissed => None,
        State::Fixed => Some(Exclusion::SameCauseFixed(finding)),
        _ if finding.test.is_err() => member.test.as_ref().err().map(|reason| Exclusion::NoTest(reason)),
        _ if member.id == finding.id => finding.contradiction.as_deref().map(Exclusion::PinsContradiction),
        _ => Some(Exclusion::SameCause(finding)),
    };
    let crashing = members.iter().filter(|member| member.verdict == Verdict::ErrorProne);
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
    let with_verdict = |verdict| candidates.iter().filter(move |candidate| candidate.verdict == verdict);
    let causes = BTreeSet::from_iter(with_verdict(Verdict::ErrorProne).map(|it| it.root_cause));
    let unfixed = crashes.iter().filter(|crash| crash.state != State::Fixed).flat_map(|crash| &crash.members);
    let signature = |method: &MethodId| candidate::signature_of(&method.to_string(), &method.descriptor);
    let null_sources = BTreeSet::from_iter(unfixed.flat_map(|member| &member.symptom.null_from).map(signature));
    let covered = BTreeSet::from_iter(covering.iter().map(|candidate| &candidate.id));
    let mut open = Vec::new();
    for candidate in with_verdict(Verdict::NeedTest).filter(|candidate| !covered.contains(&candidate.id)) {
        let reason = match &candidate.test {
            _ if candidate.root_cause != 0 && causes.contains(&candidate.root_cause) => Exclusion::PinsBug,
            _ if candidate.returns_null && null_sources.contains(&candidate.signature) => Exclusion::PinsNull,
            Err(reason) => Exclusion::NoTest(reason),
            Ok(_) => {
                open.push(candidate);
                continue;
            }
        };
        skipped.extend((!candidate.is_dismissed).then_some((candidate, reason)));
    }
    let mut tests = Vec::new();
    // An invented input never takes the place of one from production.
    let (recorded, invented) = open.into_iter().partition(|candidate| candidate.is_recorded);
    for open in [recorded, invented] {
        let chosen = cover::ranked(cover::worthwhile(open, &covering), &covering);
        covering.extend(&chosen);
        tests.extend(chosen);
    }
    tests
}

#[cfg(test)]
mod tests;
