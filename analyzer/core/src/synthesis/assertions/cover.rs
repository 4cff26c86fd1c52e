//! Keeps, of all possible assertions, the fewest that catch the mutants which any of them catches.

use std::{cmp::Reverse, collections::BTreeSet};

use evertest_proto::{MutantRun, Value, value::Kind};

use crate::{
    java::{
        expr::{Expr, RESULT},
        types::LIST,
    },
    synthesis::{
        checks::{Found, is_status},
        mocking::call_of,
    },
    test::Mutants,
};

const MOST_CHECKS: usize = 12;
/// Beyond what the mutants ask for, this many checks may show that an input has arrived where it belongs.
const MOST_OF_INPUTS: usize = 4;
const MOST_CONSTANTS: usize = 2;

/// Chooses among `found`, whose actual values were the first expressions that `runs` observed. Returns their positions.
pub fn choose(found: &[Found], runs: &[MutantRun], mutants: &Mutants, inputs: &[Expr]) -> BTreeSet<usize> {
    let mut open = Vec::from_iter(runs.iter().filter(|run| !run.ends_otherwise));
    let mut chosen = BTreeSet::new();
    while chosen.len() < MOST_CHECKS {
        let catches = |index: usize| {
            // That a callee's constructor leaves a list empty is no concern of this test.
            let counts = move |run: &&&MutantRun| {
                !found[index].says_little
                    || (mutants.is_own(run.mutant) && !drops_the_call(found, found[index].root(), run))
            };
            let caught = open.iter().filter(move |run| run.changed.contains(&(index as u32))).filter(counts);
            (caught.clone().filter(|run| mutants.is_own(run.mutant)).count(), caught.count())
        };
        let rank = |&index: &usize| (catches(index), Reverse((found[index].plainness(), index)));
        let Some(best) = (0..found.len()).max_by_key(rank).filter(|&best| catches(best).1 > 0) else { break };
        open.retain(|run| !run.changed.contains(&(best as u32)));
        chosen.insert(best);
    }
    add_inputs(found, inputs, &mut chosen);
    add_first_question(found, &mut chosen);
    add_enum_constants(found, &mut chosen);
    add_one_for_each_root(found, &mut chosen);
    add_sizes(found, &mut chosen);
    chosen
}

/// Whether a root is an argument of a mock, and a mutant changes all checks on it. It has then most likely left out the
/// call, which the verification notices by itself.
pub fn drops_the_call(found: &[Found], root: usize, run: &MutantRun) -> bool {
    let mut checks = found.iter().zip(0..).filter(|(it, _)| it.root() == root);
    checks.clone().count() > 1 && checks.all(|(it, index)| call_of(&it.check).is_some() && run.changed.contains(&index))
}

/// No mutant passes one variable in place of another, so a value that is only handed on is checked for its own sake.
fn add_inputs(found: &[Found], inputs: &[Expr], chosen: &mut BTreeSet<usize>) {
    let mut by_plainness = Vec::from_iter(0..found.len());
    by_plainness.sort_by_key(|&index| found[index].plainness());
    let limit = MOST_CHECKS.min(chosen.len() + MOST_OF_INPUTS);
    for index in by_plainness {
        let shows = |index: usize, input: &Expr| found[index].expected().all().contains(&input);
        let is_new = |input: &Expr| {
            shows(index, input) && !chosen.iter().any(|&it| found[it].root() == found[index].root() && shows(it, input))
        };
        // An empty list is worth a check in a result only, and only if a stub has given one.
        let is_empty_list = |it: &Expr| it.is_default() && it.ty().name == LIST;
        let hands_on_nothing = found[index].is_result
            && is_empty_list(found[index].expected())
            && inputs.iter().any(is_empty_list)
            && chosen.iter().all(|&it| !is_empty_list(found[it].expected()));
        if chosen.len() < limit && (hands_on_nothing || (!found[index].says_little && inputs.iter().any(is_new))) {
            chosen.insert(index);
        }
    }
}

/// No mutant swaps one constant of an enum for another, so a status or a kind is checked for its own sake.
fn add_enum_constants(found: &[Found], chosen: &mut BTreeSet<usize>) {
    let is_constant = |it: &Found| matches!(it.expected(), Expr::Literal(Value { kind: Some(Kind::Constant(_)) }));
    let own = (0..found.len())
        .filter(|&it| is_constant(&found[it]) && !found[it].says_little && found[it].position.len() == 2);
    chosen.extend(own.take(MOST_CONSTANTS));
}

/// If a result can say whether it is present, valid or the like, a reader looks for that first.
fn add_first_question(found: &[Found], chosen: &mut BTreeSet<usize>) {
    let is_question = |it: &Found| {
        let asks = matches!(it.actual(), Expr::Invoke(call) if is_status(&call.member.name));
        asks && it.is_result && it.position == [0, 0] && it.actual().ty().name == "boolean"
    };
    chosen.extend(found.iter().position(|it| is_question(it) && !it.says_little));
}

/// The result, each input that the call has changed, and each object that it hands to a collaborator get a check.
fn add_one_for_each_root(found: &[Found], chosen: &mut BTreeSet<usize>) {
    let is_result = |part: &Expr| matches!(part, Expr::Variable(RESULT, _));
    let mut by_plainness = Vec::from_iter(0..found.len());
    by_plainness.sort_by_key(|&index| found[index].plainness());
    for index in by_plainness {
        let is_stored = chosen.iter().any(|&it| found[it].expected().all().into_iter().any(is_result));
        let is_needed =
            (found[index].is_result && !is_stored) || (!found[index].says_little && chosen.len() < MOST_CHECKS);
        let is_repeat = !found[index].is_result && chosen.iter().any(|&other| found[other].reads_like(&found[index]));
        if is_needed && !is_repeat && chosen.iter().all(|&other| found[other].root() != found[index].root()) {
            chosen.insert(index);
        }
    }
}

/// A test that looks into a list says how long it is.
fn add_sizes(found: &[Found], chosen: &mut BTreeSet<usize>) {
    for (index, size) in found.iter().enumerate().filter(|(_, it)| it.is_size_of_a_list()) {
        let list = &size.position[..size.position.len() - 1];
        if chosen.iter().any(|&other| found[other].position.starts_with(list)) {
            chosen.insert(index);
        }
    }
}
