//! Chooses the passing tests that together take the most branches and catch the most faults, and ranks them.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashSet},
};

use evertest_proto::GeneratedTest;

use super::Candidate;
use crate::judge::verdict::hash_of;

/// Returns the tests that add something to those in `settled`, which the project has or gets anyway.
///
/// A method that decides something always gets its best test. Any other test must add a branch that the suite misses, or
/// a caught mutant of its own method. A caller's test counts for what it runs of its callees, and callers choose first.
/// A protected method gets a test only for branches that no other test takes.
pub fn worthwhile<'a>(open: Vec<&'a Candidate>, settled: &[&'a Candidate]) -> Vec<&'a Candidate> {
    let untested: HashSet<_> = open.iter().flat_map(|candidate| gains(candidate)).collect();
    let mut covered: HashSet<_> = settled.iter().flat_map(|candidate| covers(candidate)).collect();
    let offer = |candidate: &Candidate| -> BTreeSet<u64> {
        let of_callees = test_of(candidate).branches.iter().copied().filter(|branch| untested.contains(branch));
        if test_of(candidate).is_internal {
            return of_callees.collect();
        }
        gains(candidate).chain(of_callees).chain(test_of(candidate).own_catches.iter().copied()).collect()
    };
    let mut open = Vec::from_iter(open.into_iter().map(|candidate| (candidate, offer(candidate))));
    // Of two tests that add the same, the plainer one wins, and then the one that production runs more often.
    open.sort_by_key(|(it, _)| (test_of(it).uses_reflection, Reverse(it.calls), test_of(it).code.len(), &it.id));

    let mut chosen = BTreeSet::new();
    let mut with_test: BTreeSet<_> = settled.iter().map(|candidate| method_of(candidate)).collect();
    let mut by_offer = Vec::from_iter(0..open.len());
    by_offer.sort_by_key(|&rank| (test_of(open[rank].0).uses_reflection, Reverse(open[rank].1.len())));
    for rank in by_offer {
        let (candidate, _) = open[rank];
        if decides(candidate) && !test_of(candidate).is_internal && with_test.insert(method_of(candidate)) {
            covered.extend(covers(candidate));
            chosen.insert(rank);
        }
    }
    // What a test would add only ever shrinks, so the first in the queue whose count is still right is the best one left.
    let place = |rank: usize, adds: usize| {
        let test = test_of(open[rank].0);
        ((test.uses_reflection, test.is_internal), Reverse(adds), open[rank].0.analysis.depth, rank)
    };
    let mut queue: BTreeSet<_> = (0..open.len()).map(|rank| place(rank, open[rank].1.len())).collect();
    while let Some((_, Reverse(counted), _, rank)) = queue.pop_first() {
        match open[rank].1.iter().filter(|item| !covered.contains(item)).count() {
            0 => {}
            adds if adds < counted => drop(queue.insert(place(rank, adds))),
            _ => {
                covered.extend(covers(open[rank].0));
                chosen.insert(rank);
            }
        }
    }
    without_repeats(chosen.into_iter().map(|rank| open[rank].0).collect(), settled)
}

/// Leaves out each test that another begins with, as a getter's test may be the start of its setter's.
fn without_repeats<'a>(tests: Vec<&'a Candidate>, settled: &[&'a Candidate]) -> Vec<&'a Candidate> {
    let mut by_code = Vec::from_iter(tests.iter().chain(settled).map(|it| (statements(test_of(it)), Reverse(&it.id))));
    by_code.sort();
    let is_repeat = |pair: &&[(Vec<&str>, _)]| pair[0].0.len() > 1 && pair[1].0.starts_with(&pair[0].0);
    let repeats = BTreeSet::from_iter(by_code.windows(2).filter(is_repeat).map(|pair| pair[0].1.0));
    tests.iter().copied().filter(|it| !repeats.contains(&it.id)).collect()
}

/// Returns a test's package, which gives its names their meaning, and then the lines of its body.
fn statements(test: &GeneratedTest) -> Vec<&str> {
    let body = test.code.lines().filter(|line| line.starts_with(' '));
    [test.package_name.as_str()].into_iter().chain(test.members.iter().map(String::as_str)).chain(body).collect()
}

/// Orders tests for the caps: the best test of each method that has none, then the best of each other method, and then
/// the second tests, the third ones and so on. Each round goes by worth.
pub fn ranked<'a>(mut tests: Vec<&'a Candidate>, settled: &[&'a Candidate]) -> Vec<&'a Candidate> {
    tests.sort_by_key(|candidate| (Reverse(worth(candidate)), Reverse(candidate.calls), &candidate.id));
    let mut counts = BTreeMap::<_, usize>::new();
    settled.iter().for_each(|candidate| *counts.entry(method_of(candidate)).or_default() += 1);
    let mut with_round = Vec::from_iter(tests.into_iter().map(|candidate| {
        let round = counts.entry(method_of(candidate)).or_default();
        *round += 1;
        ((*round, candidate.analysis.branches.first().is_some_and(|entry| entry.tested)), candidate)
    }));
    with_round.sort_by_key(|(round, _)| *round);
    with_round.into_iter().map(|(_, candidate)| candidate).collect()
}

/// Weighs the faults that a test catches by how often production runs them. Both count by their order of magnitude, so that
/// neither a hot getter nor a long method outweighs all else.
fn worth(candidate: &Candidate) -> u32 {
    let test = test_of(candidate);
    (test.own_catches.len() + 2).ilog2() * (candidate.calls.saturating_add(1).ilog10() + 1)
}

fn gains(candidate: &Candidate) -> impl Iterator<Item = u64> {
    candidate.analysis.gains.iter().map(|gain| hash_of(&gain.key))
}

/// Returns the keys of the branches and outcomes that a test shows, and the ids of the mutants that it catches.
fn covers(candidate: &Candidate) -> impl Iterator<Item = u64> {
    let GeneratedTest { branches, own_catches, other_catches, .. } = test_of(candidate);
    gains(candidate).chain([branches, own_catches, other_catches].into_iter().flatten().copied())
}

fn decides(candidate: &Candidate) -> bool {
    candidate.analysis.behaviour.iter().flat_map(|it| &it.paths).any(|path| path.branches.len() > 1)
}

fn method_of(candidate: &Candidate) -> (&str, &str) {
    (
        &candidate.method,
        candidate.analysis.behaviour.iter().flat_map(|it| &it.method).next().map_or("", |it| &it.descriptor),
    )
}

fn test_of(candidate: &Candidate) -> &GeneratedTest {
    static NONE: std::sync::LazyLock<GeneratedTest> = std::sync::LazyLock::new(GeneratedTest::default);
    candidate.analysis.test.as_ref().unwrap_or(&NONE)
}
