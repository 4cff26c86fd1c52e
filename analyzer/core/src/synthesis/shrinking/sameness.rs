//! Tells whether a call with a smaller setup does what it did before.

use std::collections::BTreeSet;

use evertest_proto::{MethodId, MockCall, State, node};

use super::Shrinker;
use crate::{
    java::classes::is_lazy_getter,
    synthesis::reproduce::Replay,
    values::compare::{View, differences, inputs},
};

const LOOKUP_METHODS: [&str; 3] = ["compareTo", "equals", "hashCode"];

impl Shrinker<'_> {
    /// Compares the branches of the call and of its callees, but for lazy getters and what a collection's lookups run.
    pub(super) fn takes_same_path(&self, old: &Replay, new: &Replay) -> bool {
        let is_incidental = |id: &MethodId| {
            LOOKUP_METHODS.contains(&id.name.as_str())
                || self.cx.classes.method(id).is_some_and(|it| is_lazy_getter(&it))
        };
        let has_all_of = |one: &Replay, other: &Replay| {
            other.paths.iter().all(|path| one.paths.contains(path) || path.method.as_ref().is_some_and(is_incidental))
        };
        (&old.behaviour.paths, &old.behaviour.thrown) == (&new.behaviour.paths, &new.behaviour.thrown)
            && has_all_of(old, new)
            && has_all_of(new, old)
            && old.statics_assigned == new.statics_assigned
    }
}

/// Whether two calls answer the same, and the new one changes at least as much.
pub fn gives_the_same(old: &Replay, new: &Replay) -> bool {
    answers_the_same(old, new) && changes_as_much(old, new)
}

/// Whether two calls have the same result and message, and tell their mocks the same. An object of the setup counts as
/// the same whatever it now holds.
pub fn answers_the_same(old: &Replay, new: &Replay) -> bool {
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
}

fn changes_as_much(old: &Replay, new: &Replay) -> bool {
    let kept = changes(new);
    let is_kept = |(path, value): &(Vec<String>, _)| {
        kept.iter().any(|(other, own)| path.starts_with(other) && (path != other || value == own))
    };
    changes(old).iter().all(is_kept)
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
