//! Chooses the passing tests that together take the most branches and catch the most faults, and ranks them.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
};

use super::{Candidate, candidate::TestSummary};

/// A method that neither decides nor computes is trivial if its test catches no more of its mutants than this.
const MOST_TRIVIAL_CATCHES: usize = 3;
/// This many of the tests that run a trivial method are compared with its own.
const MOST_CALLERS: usize = 16;

/// Returns the tests that add something to those in `settled`, which the project has or gets anyway.
///
/// A method that decides something gets its best test, unless that of a wrapper says the same. Any other test must add a branch that the suite misses, or
/// a caught mutant of its own method. A caller's test counts for what it runs of its callees, and callers choose first.
/// A protected method gets a test only for branches that no other test takes.
pub fn worthwhile<'a>(open: Vec<&'a Candidate>, settled: &[&'a Candidate]) -> Vec<&'a Candidate> {
    let untested: HashSet<_> = open.iter().flat_map(|candidate| &candidate.gains).collect();
    let mut covered: HashSet<_> = settled.iter().flat_map(|candidate| covers(candidate)).collect();
    let offer = |candidate: &Candidate| -> Vec<u64> {
        let test = candidate.summary();
        let mut keys = Vec::from_iter(test.branches.iter().copied().filter(|branch| untested.contains(branch)));
        if !test.is_internal {
            keys.extend(candidate.gains.iter().chain(&test.own_catches));
        }
        keys.sort_unstable();
        keys.dedup();
        keys
    };
    let mut open = Vec::from_iter(open.into_iter().map(|candidate| (candidate, offer(candidate))));
    open.sort_by_key(|&(candidate, _)| candidate.preference());

    let mut chosen = BTreeSet::new();
    let mut with_test: BTreeSet<_> = settled.iter().map(|candidate| candidate.signature).collect();
    let mut by_offer = Vec::from_iter(0..open.len());
    by_offer.sort_by_key(|&rank| (open[rank].0.summary().uses_reflection, Reverse(open[rank].1.len())));
    for rank in by_offer {
        let (candidate, _) = open[rank];
        if candidate.has_branches && !candidate.summary().is_internal && with_test.insert(candidate.signature) {
            covered.extend(covers(candidate));
            chosen.insert(rank);
        }
    }
    // What a test would add only ever shrinks, so the first in the queue whose count is still right is the best one left.
    let place = |rank: usize, adds: usize| {
        let test = open[rank].0.summary();
        ((test.uses_reflection, test.is_internal), Reverse(adds), open[rank].0.depth, rank)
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
    without_repeats(without_forwarded(chosen.into_iter().map(|rank| open[rank].0).collect(), settled), settled)
}

/// Leaves out each test that says the same as that of a caller: an overload, a method that only wraps it, one whose test has the
/// same assertions or, if the method is trivial, any.
fn without_forwarded<'a>(tests: Vec<&'a Candidate>, settled: &[&'a Candidate]) -> Vec<&'a Candidate> {
    let mut namesakes = BTreeMap::<_, Vec<&Candidate>>::new();
    tests.iter().chain(settled).for_each(|it| namesakes.entry((&it.method, it.summary().name)).or_default().push(it));
    let mut asserting = HashMap::<u64, Vec<&Candidate>>::new();
    tests.iter().chain(settled).for_each(|it| asserting.entry(it.summary().assertions).or_default().push(it));
    // A wrapper takes one branch more, which is its own entry. So a sum of keys finds it without comparing all pairs.
    let sum = |test: &Candidate| test.summary().branches.iter().fold(0, |sum: u64, key| sum.wrapping_add(*key));
    let mut wrappers = HashMap::<u64, Vec<&Candidate>>::new();
    for &test in tests.iter().chain(settled) {
        let all = sum(test);
        test.summary().branches.iter().for_each(|key| wrappers.entry(all.wrapping_sub(*key)).or_default().push(test));
    }
    let is_trivial = |test: &Candidate| {
        !test.has_branches && !test.computes_a_value && test.summary().own_catches.len() <= MOST_TRIVIAL_CATCHES
    };
    let trivial = tests.iter().filter(|it| is_trivial(it)).filter_map(|it| it.summary().branches.first());
    let mut callers = HashMap::<u64, Vec<&Candidate>>::from_iter(trivial.map(|branch| (*branch, Vec::new())));
    for &test in tests.iter().chain(settled) {
        for branch in &test.summary().branches {
            callers.get_mut(branch).filter(|all| all.len() < MOST_CALLERS).into_iter().for_each(|all| all.push(test));
        }
    }
    let is_run_by = |test: &Candidate, caller: &Candidate| {
        let (own, shown) = (test.summary(), HashSet::<u64>::from_iter(covers(caller)));
        // A caller's test is not run against the one mutant that empties a callee with a result.
        test.signature != caller.signature
            // A caller that handles an exception does not show which one it was.
            && (caller.throws || !test.throws)
            && (1..caller.summary().branches.len()).contains(&own.branches.len())
            && own.branches.iter().all(|branch| shown.contains(branch))
            && own.own_catches.iter().filter(|mutant| !shown.contains(mutant)).count() <= usize::from(test.has_result)
    };
    let is_forwarded = |test: &Candidate| {
        let overloads = namesakes[&(&test.method, test.summary().name)].iter();
        let others = test.summary().branches.first().filter(|_| is_trivial(test)).and_then(|it| callers.get(it));
        // Assertions that many tests share, such as that a result is true, do not make two of them the same.
        let alike = asserting.get(&test.summary().assertions).filter(|all| all.len() <= MOST_CALLERS);
        overloads
            .chain(alike.into_iter().flatten())
            .chain(wrappers.get(&sum(test)).into_iter().chain(others).flatten())
            .any(|caller| is_run_by(test, caller))
    };
    tests.iter().copied().filter(|test| !is_forwarded(test)).collect()
}

/// Leaves out each test that another begins with, as a getter's test may be the start of its setter's.
fn without_repeats<'a>(tests: Vec<&'a Candidate>, settled: &[&'a Candidate]) -> Vec<&'a Candidate> {
    let mut by_code =
        Vec::from_iter(tests.iter().chain(settled).map(|it| (&*it.summary().statements, Reverse(&it.id))));
    by_code.sort();
    let is_repeat = |pair: &&[(&[u64], _)]| pair[0].0.len() > 1 && pair[1].0.starts_with(pair[0].0);
    let repeats = BTreeSet::from_iter(by_code.windows(2).filter(is_repeat).map(|pair| pair[0].1.0));
    tests.iter().copied().filter(|it| !repeats.contains(&it.id)).collect()
}

/// Orders tests for the caps: the best test of each method that has none, then the best of each other method, and then
/// the second tests, the third ones and so on. Each round goes by worth.
pub fn ranked<'a>(mut tests: Vec<&'a Candidate>, settled: &[&'a Candidate]) -> Vec<&'a Candidate> {
    tests.sort_by_key(|candidate| (Reverse(worth(candidate)), Reverse(candidate.calls), &candidate.id));
    let mut counts = BTreeMap::<_, usize>::new();
    settled.iter().for_each(|candidate| *counts.entry(candidate.signature).or_default() += 1);
    let mut with_round = Vec::from_iter(tests.into_iter().map(|candidate| {
        let round = counts.entry(candidate.signature).or_default();
        *round += 1;
        ((*round, candidate.is_method_tested), candidate)
    }));
    with_round.sort_by_key(|(round, _)| *round);
    with_round.into_iter().map(|(_, candidate)| candidate).collect()
}

/// Weighs the faults that a test catches by how often production runs them. Both count by their order of magnitude, so that
/// neither a hot getter nor a long method outweighs all else.
fn worth(candidate: &Candidate) -> u32 {
    (candidate.summary().own_catches.len() + 2).ilog2() * (candidate.calls.saturating_add(1).ilog10() + 1)
}

/// Returns the keys of the branches and outcomes that a test shows, and the ids of the mutants that it catches.
fn covers(candidate: &Candidate) -> impl Iterator<Item = u64> {
    let TestSummary { branches, own_catches, other_catches, .. } = candidate.summary();
    [&candidate.gains, branches, own_catches, other_catches].into_iter().flatten().copied()
}
