//! Leaves out of a test's setup all that neither the path of its call nor a mutant needs.

mod setup;

use std::collections::BTreeSet;

use evertest_proto::{MockCall, Mutant, Path, State, node, value::Kind};

use self::setup::{Proposal, proposals, without_unused_variables};
use super::{
    context::Context,
    mutator::{Mutator, has_effect},
    reproduce::{EVERY_FIELD, Fidelity, Fixture, Replay, ReplayOptions, Reply, Reproducer, Stub},
};
use crate::{
    java::{
        RunError, TimeUse,
        expr::{Expr, RESULT},
        types::named,
    },
    test::Mutants,
    values::compare::{View, differences, heap_of, inputs},
};

const MOST_PROPOSALS: usize = 80;
const LOOKUP_METHODS: [&str; 3] = ["compareTo", "equals", "hashCode"];
/// A test without a pinned clock must hold for this long, which is fifty years.
const LIFETIME_DAYS: i64 = 18_263;
const CHRONO_UNIT: &str = "java.time.temporal.ChronoUnit";

/// Looks for a smaller fixture in which the call does the same.
pub struct Shrinker<'a> {
    pub cx: &'a Context<'a>,
    pub reproducer: &'a Reproducer<'a>,
}

impl Shrinker<'_> {
    /// Returns a replay that takes less code and does as well, if there is one.
    pub fn shrink(&self, full: &Replay, mutants: &Mutants) -> Result<Option<Replay>, RunError> {
        let lean = self.without_unread_fields(full)?;
        let lean = self.without_unused_clock(lean.as_ref().unwrap_or(full))?.or(lean);
        let start = lean.as_ref().unwrap_or(full);
        let Some(smallest) = self.without_needless_steps(start, &[])? else { return Ok(lean) };
        // Running the mutants is costly, so the steps are first taken out without them.
        let (wanted, left) =
            (self.effective(start, mutants.own.iter())?, self.effective(&smallest, mutants.own.iter())?);
        let lost = Vec::from_iter(mutants.own.iter().filter(|it| wanted.contains(&it.id) && !left.contains(&it.id)));
        Ok(if lost.is_empty() { Some(smallest) } else { self.without_needless_steps(start, &lost)?.or(lean) })
    }

    /// Lets the call read the real clock if the time makes no difference to it, now or in the life of the test.
    fn without_unused_clock(&self, pinned: &Replay) -> Result<Option<Replay>, RunError> {
        let mut fixture = pinned.fixture.clone();
        if std::mem::take(&mut fixture.pinned.resources).is_empty() {
            return Ok(None);
        }
        let is_the_same_with = |time: &dyn Fn(&Stub) -> Expr| -> Result<bool, RunError> {
            let mut other = pinned.fixture.clone();
            let clocks = other.stubs.iter_mut().filter(|it| it.collaborator.is_none());
            clocks.for_each(|it| it.reply = Reply::Returns(time(it)));
            Ok(self.run(pinned, other)?.is_some_and(|it| takes_same_path(pinned, &it) && gives_the_same(pinned, &it)))
        };
        if !is_the_same_with(&|_| Expr::NULL)?
            && !(self.only_compares_the_time(pinned) && is_the_same_with(&much_later)?)
        {
            return Ok(None);
        }
        fixture.stubs.retain(|stub| stub.collaborator.is_some());
        Ok(self.run(pinned, without_unused_variables(fixture))?.filter(|it| takes_same_path(pinned, it)))
    }

    /// Whether the source shows that a call reads the clock only to ask if it is before or after another time.
    fn only_compares_the_time(&self, pinned: &Replay) -> bool {
        let methods = pinned.paths.iter().filter_map(|path| path.method.as_ref());
        let uses = Vec::from_iter(methods.flat_map(|method| self.cx.request.source.uses_of_the_time(method)));
        let reads = pinned.mock_calls.iter().filter(|call| call.collaborator.is_none()).count();
        uses.len() >= reads && uses.iter().all(|it| *it == TimeUse::Compared)
    }

    /// Tries to do without each statement, from the last to the first. The mutants in `kept` must keep their effect.
    fn without_needless_steps(&self, start: &Replay, kept: &[&Mutant]) -> Result<Option<Replay>, RunError> {
        let (mut best, mut position, mut tries) = (None::<Replay>, start.fixture.setup.len(), 0);
        while position > 0 && tries < MOST_PROPOSALS {
            position -= 1;
            let current = best.as_ref().unwrap_or(start);
            let mut smaller = None;
            for Proposal { fixture, drops_elements } in proposals(&self.cx.classes, &current.fixture, position) {
                tries += 1;
                let is_as_good = |replay: &Replay| -> Result<bool, RunError> {
                    Ok(takes_same_path(current, replay)
                        && (drops_elements || gives_the_same(current, replay))
                        && self.effective(replay, kept.iter().copied())?.len() == kept.len())
                };
                if let Some(replay) = self.run(current, fixture)?
                    && is_as_good(&replay)?
                {
                    smaller = Some(replay);
                    break;
                }
            }
            if let Some(smaller) = smaller {
                // A statement that has become shorter is tried again.
                position = position + 1 - (current.fixture.setup.len() - smaller.fixture.setup.len());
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
        Ok(tidy.filter(|tidy| takes_same_path(&best, tidy) && gives_the_same(&best, tidy)))
    }

    fn run(&self, like: &Replay, fixture: Fixture) -> Result<Option<Replay>, RunError> {
        match Replay::run(self.cx, like.options.clone(), fixture) {
            Err(RunError::Refused(_)) => Ok(None),
            outcome => Ok(outcome?.ok()),
        }
    }

    /// Returns those of the mutants that change how the call ends, what it returns or leaves, or what it tells a mock.
    fn effective<'m>(
        &self,
        replay: &Replay,
        mutants: impl Iterator<Item = &'m Mutant>,
    ) -> Result<BTreeSet<u64>, RunError> {
        let Fixture { inputs, call, .. } = &replay.fixture;
        let observe =
            Vec::from_iter(inputs.iter().map(|(input, _)| input.clone()).chain([Expr::Variable(RESULT, call.ty())]));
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

/// Returns the time that a stub gives, moved past the end of any test's life. For a time without days, that throws.
fn much_later(stub: &Stub) -> Expr {
    let Reply::Returns(time) = &stub.reply else { return Expr::NULL };
    let days = Expr::constant(CHRONO_UNIT, "DAYS", named(CHRONO_UNIT));
    let amount = Expr::literal(Kind::LongValue(LIFETIME_DAYS));
    let plus = "java.time.temporal.Temporal#plus(long,java.time.temporal.TemporalUnit)";
    Expr::jdk(plus, Some(time.clone()), vec![amount, days], time.ty())
}

/// Compares the branches of the call and of its callees, but for those that only a collection's lookups run.
fn takes_same_path(old: &Replay, new: &Replay) -> bool {
    let is_lookup = |path: &&Path| path.method.as_ref().is_some_and(|it| LOOKUP_METHODS.contains(&it.name.as_str()));
    (&old.behaviour.paths, &old.behaviour.thrown) == (&new.behaviour.paths, &new.behaviour.thrown)
        && old.paths.iter().filter(|it| !is_lookup(it)).eq(new.paths.iter().filter(|it| !is_lookup(it)))
        && old.statics_assigned == new.statics_assigned
}

/// Whether two calls have the same result and message, and tell their mocks the same, and the new one changes at least as
/// much. An object of the setup counts as the same whatever it now holds.
fn gives_the_same(old: &Replay, new: &Replay) -> bool {
    let is_same = |old: View, new: View| {
        let is_given = |node: u32| old.heap[node as usize].recorded.is_some();
        differences(old, new, &is_given).is_empty() && given_objects(old) == given_objects(new)
    };
    let told = |replay: &'_ Replay| Vec::from_iter(replay.mock_calls.iter().map(|call: &MockCall| call.method.clone()));
    let arguments =
        old.mock_calls.iter().zip(&new.mock_calls).filter_map(|(a, b)| a.arguments.as_ref().zip(b.arguments.as_ref()));
    let results = old.capture.after.as_ref().zip(new.capture.after.as_ref());
    let message = |replay: &Replay| replay.capture.failure.as_ref().map(|failure| failure.message.clone());
    told(old) == told(new)
        && message(old) == message(new)
        && arguments.into_iter().all(|(old, new)| inputs(old).zip(inputs(new)).all(|(old, new)| is_same(old, new)))
        && results.is_some_and(|(old, new)| is_same(View::result(old), View::result(new)))
        && changes(old).iter().all(|(path, value)| {
            changes(new).iter().any(|(other, own)| path.starts_with(other) && (path != other || value == own))
        })
}

/// Returns the objects of the setup that a value is or holds, without what those hold in turn.
fn given_objects(value: View) -> BTreeSet<u32> {
    let (mut given, mut seen, mut waiting) = (BTreeSet::new(), BTreeSet::new(), vec![value]);
    while let Some(part) = waiting.pop() {
        match part.node().and_then(|node| node.recorded) {
            Some(node) if part.is(node::Kind::Object) => drop(given.insert(node)),
            _ if part.index().is_some_and(|it| seen.insert(it)) => {
                waiting.extend(part.fields().map(|(_, field)| field).chain(part.items()));
            }
            _ => {}
        }
    }
    given
}

/// Describes each place in the inputs that the call changed, with its new value if that is no object.
fn changes(replay: &Replay) -> Vec<(Vec<String>, Option<evertest_proto::Value>)> {
    let none = State::default();
    let (before, after) =
        (replay.capture.before.as_ref().unwrap_or(&none), replay.capture.after.as_ref().unwrap_or(&none));
    let changed = inputs(before).zip(inputs(after)).flat_map(|(was, is)| {
        differences(was, is, &|_| false).into_iter().map(move |path| {
            let value = path.iter().try_fold(is, |view, step| view.step(step)).filter(|it| it.index().is_none());
            (path, value.map(|it| it.value.clone()))
        })
    });
    changed.collect()
}
