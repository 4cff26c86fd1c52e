//! Leaves out of a test's setup all that neither the path of its call nor a mutant needs.

mod clock;
mod ids;
mod sameness;
mod samples;
mod setup;
mod stubs;
mod values;

use std::{cell::OnceCell, collections::BTreeSet};

use evertest_proto::{Change, Mutant};

use self::setup::{Proposal, proposals, without_unused_variables};
use super::{
    context::Context,
    mutator::{Mutator, has_effect},
    reproduce::{EVERY_FIELD, Fidelity, Fixture, Replay, ReplayOptions, Reply, Reproducer, Stub},
};
use crate::{
    java::{RunError, expr::Expr},
    test::Mutants,
    values::compare::{FieldPath, heap_of},
};

const MOST_PROPOSALS: usize = 80;

/// Looks for a smaller fixture in which the call does the same.
pub struct Shrinker<'a> {
    cx: &'a Context<'a>,
    reproducer: &'a Reproducer<'a>,
    full: &'a Replay,
    /// The paths within the call's outputs whose values vary between runs. They are looked for when first needed.
    varying: OnceCell<Vec<FieldPath>>,
}

impl<'a> Shrinker<'a> {
    pub fn new(cx: &'a Context<'a>, reproducer: &'a Reproducer<'a>, full: &'a Replay) -> Self {
        Shrinker { cx, reproducer, full, varying: OnceCell::new() }
    }

    /// Returns a replay that takes less code and does as well, if there is one.
    pub fn shrink(&self, mutants: &Mutants) -> Result<Option<Replay>, RunError> {
        let full = self.full;
        let lean = self.without_unread_fields(full)?;
        let lean = self.without_unused_clock(lean.as_ref().unwrap_or(full))?.or(lean);
        let lean = self.without_unused_effects(lean.as_ref().unwrap_or(full))?.or(lean);
        let start = lean.as_ref().unwrap_or(full);
        let Some(smallest) = self.smallest(start, &[])? else { return Ok(lean) };
        // Running the mutants is costly, so the steps are first taken out without them.
        let kept = || {
            mutants
                .own
                .iter()
                .chain(mutants.others.iter().chain(&mutants.generated).filter(|it| self.nulls_a_getter(it)))
        };
        let (wanted, left) = (self.effective(start, kept())?, self.effective(&smallest, kept())?);
        let lost = Vec::from_iter(kept().filter(|it| wanted.contains(&it.id) && !left.contains(&it.id)));
        Ok(if lost.is_empty() { Some(smallest) } else { self.smallest(start, &lost)?.or(lean) })
    }

    /// The mutants in `kept` must keep their effect.
    fn smallest(&self, start: &Replay, kept: &[&Mutant]) -> Result<Option<Replay>, RunError> {
        let best = self.with_fewer_answers(start, kept)?;
        let best = self.without_needless_steps(best.as_ref().unwrap_or(start), kept)?.or(best);
        let best = self.with_distinct_ids(best.as_ref().unwrap_or(start), kept)?.or(best);
        Ok(self.with_plain_values(best.as_ref().unwrap_or(start), kept)?.or(best))
    }

    /// Whether a smaller replay takes the same path, and the mutants in `kept` still have an effect in it.
    fn does_as_well(&self, old: &Replay, new: &Replay, kept: &[&Mutant]) -> Result<bool, RunError> {
        Ok(self.takes_same_path(old, new) && self.effective(new, kept.iter().copied())?.len() == kept.len())
    }

    /// While such a mutant has an effect, the setup gives a value to each field that the call hands on.
    fn nulls_a_getter(&self, mutant: &Mutant) -> bool {
        let is_getter = |id| self.cx.classes.method(id).is_some_and(|method| method.plain_getter);
        mutant.replacement == "null" && mutant.method.as_ref().is_some_and(is_getter)
    }

    /// Lets the stubs leave their arguments alone if the call does nothing with the changes, such as a new id.
    fn without_unused_effects(&self, full: &Replay) -> Result<Option<Replay>, RunError> {
        let is_unread = |change: &Change| !change.field.is_empty() && !full.reads(&change.field);
        // The call may have read a field of that name only in another object, which is worth a try to save reflection.
        let is_reflective = |effect: &Expr| matches!(effect, Expr::Set(field, _) if field.reflective);
        let is_unused = |stub: &&mut Stub| {
            !stub.effects.is_empty()
                && !stub.calls_back()
                && (stub.effects.iter().all(is_reflective)
                    || self.cx.capture.collaborator_calls[stub.position].changes.iter().all(is_unread))
        };
        let (mut fixture, mut dropped, mut is_smaller) = (full.fixture.clone(), Vec::new(), false);
        for stub in fixture.stubs.iter_mut().filter(is_unused) {
            (stub.effects, is_smaller) = (Vec::new(), true);
            let changes = &self.cx.capture.collaborator_calls[stub.position].changes;
            dropped.extend(changes.iter().filter(|it| is_unread(it)).map(|it| it.field.as_str()));
            stub.reply = if stub.answer_unused { Reply::Default } else { stub.reply.clone() };
        }
        let smaller = if is_smaller { self.run(full, without_unused_variables(fixture))? } else { None };
        Ok(smaller.filter(|it| self.takes_same_path(full, it) && self.answers_the_same(full, it, &dropped)))
    }

    /// Tries to do without each statement, from the last to the first. The mutants in `kept` must keep their effect.
    fn without_needless_steps(&self, start: &Replay, kept: &[&Mutant]) -> Result<Option<Replay>, RunError> {
        let (mut best, mut position, mut tries) = (None::<Replay>, start.fixture.setup.len(), 0);
        while position > 0 && tries < MOST_PROPOSALS {
            position -= 1;
            let current = best.as_ref().unwrap_or(start);
            let mut smaller = None;
            for Proposal { fixture, drops_elements } in proposals(self.cx, &current.fixture, position) {
                tries += 1;
                if let Some(replay) = self.run(current, fixture)?
                    && (drops_elements || self.gives_the_same(current, &replay))
                    && self.does_as_well(current, &replay, kept)?
                {
                    smaller = Some(replay);
                    break;
                }
            }
            if let Some(smaller) = smaller {
                // A statement that has become shorter is tried again, and so are those that have taken its place.
                position = position + 1 + smaller.fixture.setup.len() - current.fixture.setup.len();
                best = Some(smaller);
            }
        }
        let Some(best) = best else { return Ok(None) };
        let (mut fixture, mut position) = (best.fixture.clone(), 0..);
        fixture.stubs.retain(|_| {
            let own = position.next();
            best.mock_calls.iter().any(|call| call.stub == own)
        });
        let tidy = self.run(&best, without_unused_variables(fixture))?;
        Ok(tidy.filter(|tidy| self.takes_same_path(&best, tidy) && self.gives_the_same(&best, tidy)))
    }

    fn run(&self, like: &Replay, fixture: Fixture) -> Result<Option<Replay>, RunError> {
        match Replay::run(self.cx, like.options.clone(), fixture) {
            Err(RunError::Refused(_) | RunError::Endless) => Ok(None),
            outcome => Ok(outcome?.ok()),
        }
    }

    /// Returns those of the mutants that change how the call ends, what it returns or leaves, or what it tells a mock.
    fn effective<'m>(
        &self,
        replay: &Replay,
        mutants: impl Iterator<Item = &'m Mutant>,
    ) -> Result<BTreeSet<u64>, RunError> {
        let Fixture { inputs, written_files, .. } = &replay.fixture;
        let inputs = inputs.iter().map(|(input, _)| input).chain(written_files).cloned();
        let observe = Vec::from_iter(inputs.chain([replay.fixture.result()]));
        let runs = Mutator { cx: self.cx, fixture: &replay.fixture }.run(mutants, &observe)?.runs;
        let effective = runs.iter().filter(|run| has_effect(run));
        Ok(effective.map(|run| run.mutant).collect())
    }

    /// Replays the call without the state that it never reads. Returns that replay if it takes less code and behaves
    /// the same.
    fn without_unread_fields(&self, full: &Replay) -> Result<Option<Replay>, RunError> {
        let mut built = heap_of(self.cx.before)
            .iter()
            .flat_map(|node| &node.fields)
            .map(|field| &field.name)
            .filter(|name| full.options.needed.as_ref().is_none_or(|needed| needed.contains(*name)));
        if full.fields_read.contains(EVERY_FIELD) || built.all(|name| full.fields_read.contains(name)) {
            return Ok(None);
        }
        let attempt = |fidelity| -> Result<Option<Replay>, RunError> {
            let options = ReplayOptions { fidelity, needed: Some(full.fields_read.clone()), ..full.options.clone() };
            let Ok(replay) = self.reproducer.replay(options)? else { return Ok(None) };
            Ok(self.reproducer.compare(replay)?.ok().filter(|smaller| smaller.behaviour == full.behaviour))
        };
        if full.options.fidelity == Fidelity::Injected
            && let Some(plainer) = attempt(Fidelity::Exact)?
        {
            return Ok(Some(plainer));
        }
        let size =
            |replay: &Replay| replay.fixture.setup.iter().map(|statement| statement.expr().all().len()).sum::<usize>();
        Ok(attempt(full.options.fidelity)?.filter(|smaller| size(smaller) < size(full)))
    }
}
