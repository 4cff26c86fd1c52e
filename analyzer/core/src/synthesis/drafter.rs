//! Runs the stages that turn one capture into a draft.

use evertest_proto::{Capture, node};

use super::{
    assembler::Assembler,
    context::Context,
    mutator::Mutator,
    repair::{Allowance, Repair},
    reproduce::{Fidelity, Pinner, Replay, ReplayOptions, Reproducer, Times, holds_at_any_time},
    shrinking::Shrinker,
};
use crate::{
    test::{Divergence, DivergenceCause, Draft, Mutants, Skip},
    values::{compare::heap_of, primitives::literal_parts, stand_ins::text_of},
};

/// An input with more objects takes too long to rebuild in full, so only what the call is seen to read is rebuilt.
pub const FEW_OBJECTS: usize = 8;
/// Drives the stages for one capture: reproduce the call, shrink its fixture, and assemble the draft.
pub struct Drafter<'a> {
    cx: &'a Context<'a>,
    reproducer: Reproducer<'a>,
}

impl<'a> Drafter<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Drafter { cx, reproducer: Reproducer::new(cx) }
    }

    /// Drafts the test with times that are relative to now if the call needs those, and else with the recorded ones.
    pub fn draft(&self) -> Result<Draft, Skip> {
        let mut outcomes = Times::to_try(self.cx).iter().map(|&times| self.draft_with(times));
        let first = outcomes.next().expect("there is always a way");
        first.or_else(|skip| outcomes.find(Result::is_ok).unwrap_or(Err(skip)))
    }

    /// Tries ever more exact fixtures, and drafts the test from the first in which the call does what it did in production.
    fn draft_with(&self, times: Times) -> Result<Draft, Skip> {
        let objects = heap_of(self.cx.before).iter().filter(|node| node.kind() == node::Kind::Object).count();
        let lean = Some(self.cx.focal.reads.iter().cloned().collect());
        // A finding keeps its inputs as they were, if it can: the fix may treat them in another way.
        let is_finding = self.cx.request.is_finding();
        let starts = match objects {
            ..=FEW_OBJECTS => vec![None],
            _ if is_finding => vec![None, lean],
            _ => vec![lean],
        };
        let is_plainer = !is_finding && !self.cx.unchanged_collections().is_empty();
        let has_optional_pins = || Pinner { cx: self.cx }.has_optional_pins();
        // A crash is worth a test at any price, and no other test may depend on private state.
        let closest = if is_finding { Fidelity::Reflective } else { Fidelity::Injected };
        let mut reason = None;
        for mut needed in starts {
            for fidelity in [Fidelity::Plain, Fidelity::Exact, closest].into_iter().skip(usize::from(!is_plainer)) {
                let mut unfinished = None;
                for pins_all in [false, true].into_iter().take(1 + usize::from(has_optional_pins())) {
                    match self.reproducer.reproduce(
                        ReplayOptions { fidelity, pins_all, times, needed: needed.clone(), ..ReplayOptions::default() },
                        &mut needed,
                    )? {
                        Ok(replay) if times != Times::AsRecorded && !holds_at_any_time(self.cx, &replay)? => {
                            return Err(Skip::Diverges(Divergence::BranchesAYearLater, DivergenceCause::HiddenInput));
                        }
                        Ok(replay) => match self.assemble_smallest(replay) {
                            // With the clock and static fields pinned too, there may be something to assert.
                            Err(skip) if !pins_all && has_optional_pins() => unfinished = Some(skip),
                            outcome => return outcome,
                        },
                        Err(skip) => reason = Some(skip),
                    }
                }
                if let Some(skip) = unfinished {
                    return Err(skip);
                }
            }
        }
        Err(reason.expect("there is always a last try"))
    }

    /// Drafts the test of an invented scenario from the program that it comes with.
    pub fn draft_invented(&self) -> Result<Draft, Skip> {
        let replay = self.reproducer.compare(self.reproducer.replay_invented()?)??;
        if !replay.statics_assigned.is_empty() {
            self.cx.request.jvm.start_over();
            return Err(Skip::ChangesStaticField);
        }
        let mutants = if self.cx.request.is_finding() { Mutants::default() } else { self.mutants(&replay)? };
        Assembler { cx: self.cx }.assemble(replay, &mutants)
    }

    /// After `draft`, returns the capture with other stand-ins that come closer to what production did, if there are
    /// any.
    pub fn repaired(&self, has_draft: bool, allowance: &mut Allowance) -> Option<Capture> {
        // If a draft was found, a replay that took another path was only one of the attempts before it.
        let diverged = self.reproducer.take_redacted_divergence().filter(|it| it.is_same_path || !has_draft)?;
        let methods = self.cx.behaviour.paths.iter().filter_map(|path| self.cx.classes.method(path.method.as_ref()?));
        let constants = methods.flat_map(|method| method.constants).filter_map(|constant| text_of(&constant));
        let constants = constants.flat_map(|text| Vec::from_iter(literal_parts(&text).map(String::from))).collect();
        Repair::new(self.cx.request.jvm, self.cx.behaviour, self.cx.capture, constants)
            .closer(self.cx.capture, diverged.program, allowance)
            .ok()?
    }

    fn assemble_smallest(&self, replay: Replay) -> Result<Draft, Skip> {
        let replay = self.reproducer.with_statics_restored(replay)?;
        let assembler = Assembler { cx: self.cx };
        if self.cx.request.is_finding() {
            return assembler.assemble(replay, &Mutants::default());
        }
        let mutants = self.mutants(&replay)?;
        let smaller = Shrinker::new(self.cx, &self.reproducer, &replay).shrink(&mutants)?;
        match smaller.map(|smaller| assembler.assemble(smaller, &mutants)) {
            // The larger setup gives the same result, so it would show no more.
            Some(outcome @ (Ok(_) | Err(Skip::ResultShowsNothing))) => outcome,
            _ => assembler.assemble(replay, &mutants),
        }
    }

    fn mutants(&self, replay: &Replay) -> Result<Mutants, Skip> {
        let mutator = Mutator { cx: self.cx, fixture: &replay.fixture };
        match mutator.reached() {
            Err(Skip::MutantsFailed) if self.cx.request.guards_a_fix => Ok(Mutants::default()),
            outcome => outcome,
        }
    }
}
