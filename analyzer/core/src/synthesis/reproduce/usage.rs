//! Which of a call's inputs a replay read, and whether those were as production had them.

use evertest_proto::{collaborator_call::Outcome, node};

use super::Replay;
use crate::{
    synthesis::context::Context,
    values::{
        compare::{FieldPath, View, differences_in, inputs, reachable},
        stand_ins::StandIns,
    },
};

/// The recorded inputs, seen through what one replay did with them.
pub struct InputUsage<'a> {
    pub cx: &'a Context<'a>,
    pub replay: &'a Replay,
}

impl<'a> InputUsage<'a> {
    /// Returns the values that came into the call, as far as the replay read them.
    pub fn used(&self) -> Vec<View<'a>> {
        reachable(inputs(self.cx.before).chain(self.answers()), &|name| self.replay.reads(name))
    }

    /// Returns the answers that the replay's mocks give.
    pub fn answers(&self) -> Vec<View<'a>> {
        let calls = self.replay.fixture.stubs.iter().map(|stub| &self.cx.capture.collaborator_calls[stub.position]);
        let values =
            calls.filter_map(|call| if let Some(Outcome::Answer(value)) = &call.outcome { Some(value) } else { None });
        values.map(|value| View::of(self.cx.before, Some(value))).collect()
    }

    /// Whether the call read something that is not as it was in production.
    pub fn has_gaps(&self) -> bool {
        self.used().iter().any(|value| value.is(node::Kind::Opaque))
            || self.read_gaps().next().is_some()
            || (self.cx.capture.late && !self.replay.mock_calls.is_empty())
    }

    /// Returns, for each input, where it was not rebuilt as recorded.
    pub fn gaps(&self) -> Vec<Vec<FieldPath>> {
        self.gaps_in(&|_| true)
    }

    pub fn read_gaps(&self) -> impl Iterator<Item = FieldPath> {
        self.gaps_in(&|field| self.replay.reads(field)).into_iter().flatten()
    }

    fn gaps_in(&self, followed: &dyn Fn(&str) -> bool) -> Vec<Vec<FieldPath>> {
        let rebuilt = self.replay.capture.before.iter().flat_map(inputs);
        let pairs = inputs(self.cx.before).zip(rebuilt);
        pairs.map(|(recorded, rebuilt)| differences_in(recorded, rebuilt, &|_| false, followed)).collect()
    }

    pub fn reads_stand_ins(&self) -> bool {
        if !self.cx.capture.redacted {
            return false;
        }
        let changes = self.cx.capture.collaborator_calls.iter().flat_map(|call| &call.changes).map(|it| &it.value);
        let thrown = self.cx.capture.collaborator_calls.iter().filter_map(|call| match &call.outcome {
            Some(Outcome::Thrown(value)) => Some(View::of(self.cx.before, Some(value))),
            _ => None,
        });
        let others = self.cx.capture.static_reads.iter().map(|read| &read.value).chain(changes);
        let others =
            reachable(others.map(|value| View::of(self.cx.before, value.as_ref())), &|name| self.replay.reads(name));
        let mut read = self.used().into_iter().chain(others).chain(reachable(thrown, &|_| true));
        read.any(|value| StandIns::of(self.cx.capture).is_replaced_input(value))
    }
}
