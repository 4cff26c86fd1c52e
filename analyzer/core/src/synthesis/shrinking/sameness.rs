//! Tells whether a call with a smaller setup does what it did before.

use std::collections::BTreeSet;

use evertest_proto::{Capture, MethodId, MockCall, State, Value, node};

use super::Shrinker;
use crate::{
    java::classes::is_lazy_getter,
    synthesis::reproduce::{Moment, Replay},
    values::compare::{FieldPath, View, differences, differences_in, inputs},
};

const LOOKUP_METHODS: [&str; 3] = ["compareTo", "equals", "hashCode"];

impl Shrinker<'_> {
    /// Compares the branches of the call and of its callees, but for lazy getters and what a collection's lookups run.
    ///
    /// The methods of an object that the setup makes may take other branches too, since they can get tests of their own.
    /// Those of the focal class are held to theirs.
    pub(super) fn takes_same_path(&self, old: &Replay, new: &Replay) -> bool {
        let focal_class = &self.cx.behaviour.focal().class_name;
        let made = Vec::from_iter(old.fixture.variables.values().map(|variable| variable.ty().name));
        let is_made = |class: &str| {
            !self.cx.classes.is_subtype(focal_class, class)
                && made.iter().any(|it| self.cx.classes.is_subtype(it, class))
        };
        let is_incidental = |id: &MethodId| {
            LOOKUP_METHODS.contains(&id.name.as_str())
                || is_made(&id.class_name)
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

    /// Whether two calls answer the same, and the new one changes at least as much.
    pub(super) fn gives_the_same(&self, old: &Replay, new: &Replay) -> bool {
        let kept = changes(new);
        let is_kept = |(path, value): &(FieldPath, _)| {
            kept.iter().any(|(other, own)| path.starts_with(other) && (path != other || value == own))
                || self.varies(path)
        };
        self.answers_the_same(old, new, &[]) && changes(old).iter().all(is_kept)
    }

    /// Whether two calls have the same result and message, and tell their mocks the same. An object of the setup counts as
    /// the same whatever it now holds, and the `ignored` fields do not count.
    pub(super) fn answers_the_same(&self, old: &Replay, new: &Replay, ignored: &[&str]) -> bool {
        let is_same = |(old, new): (View, View)| {
            let is_given = |node: u32| old.heap[node as usize].recorded.is_some();
            differences_in(old, new, &is_given, &|field| !ignored.contains(&field)).iter().all(|path| self.varies(path))
                && given_objects(old) == given_objects(new)
        };
        let told = |replay: &'_ Replay| Vec::from_iter(replay.mock_calls.iter().map(|call| call.method.clone()));
        let message = |replay: &Replay| replay.capture.failure.as_ref().map(|failure| failure.message.clone());
        told(old) == told(new)
            && message(old) == message(new)
            && old.capture.after.is_some()
            && new.capture.after.is_some()
            && outputs(&old.capture, &old.mock_calls).zip(outputs(&new.capture, &new.mock_calls)).all(is_same)
    }

    /// Whether a part of an output differs between two runs of the full setup, as a timestamp does. No test asserts it.
    fn varies(&self, path: &FieldPath) -> bool {
        let find = || {
            let again = self.full.fixture.run(self.cx.request.jvm, Moment::AfterTheCallElsewhere, None, &[]).ok()?;
            let (full, capture) = (self.full, again.scenario?.capture?);
            let state = full.capture.after.iter().flat_map(inputs).zip(capture.after.iter().flat_map(inputs));
            let pairs = outputs(&full.capture, &full.mock_calls).zip(outputs(&capture, &again.mock_calls)).chain(state);
            Some(pairs.flat_map(|(one, other)| differences(one, other, &|_| false)).collect())
        };
        !path.is_empty() && self.varying.get_or_init(|| find().unwrap_or_default()).contains(path)
    }
}

/// Returns a call's result, and then the arguments that it has given to mocks.
fn outputs<'a>(capture: &'a Capture, calls: &'a [MockCall]) -> impl Iterator<Item = View<'a>> {
    capture.after.iter().map(View::result).chain(calls.iter().flat_map(|call| &call.arguments).flat_map(inputs))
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

/// Describes each place in the inputs that the call changed, with its new value if that is no object, and whether
/// it now holds any elements.
fn changes(replay: &Replay) -> Vec<(FieldPath, (Option<Value>, bool))> {
    let none = State::default();
    let (before, after) =
        (replay.capture.before.as_ref().unwrap_or(&none), replay.capture.after.as_ref().unwrap_or(&none));
    let changed = inputs(before).zip(inputs(after)).flat_map(|(was, is)| {
        differences(was, is, &|_| false).into_iter().map(move |path| {
            let value = path.iter().try_fold(is, |view, step| view.step(step));
            let plain = value.filter(|it| it.index().is_none()).map(|it| it.value.clone());
            (path, (plain, value.is_some_and(|it| it.items().next().is_some())))
        })
    });
    changed.collect()
}
