//! Which of a call's inputs a replay read, and whether those were as production had them.

use evertest_proto::{Value, collaborator_call::Outcome, node};

use super::{Replay, Times, is_file_access, is_property};
use crate::{
    synthesis::context::Context,
    test::temporary_folder,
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

    /// Returns the answers that the replay's mocks give, and the arguments with which they call back.
    pub fn answers(&self) -> Vec<View<'a>> {
        let calls = self.replay.fixture.stubs.iter().map(|stub| &self.cx.capture.collaborator_calls[stub.position]);
        let values = calls.flat_map(|call| {
            let answer = if let Some(Outcome::Answer(value)) = &call.outcome { Some(value) } else { None };
            let is_built_from_results =
                |answer: &&Value| call.callbacks.iter().any(|it| it.result.as_ref() == Some(answer));
            answer
                .filter(|it| !is_built_from_results(it))
                .into_iter()
                .chain(call.callbacks.iter().flat_map(|it| &it.arguments))
        });
        values.map(|value| View::of(self.cx.before, Some(value))).collect()
    }

    /// Returns the objects that the call has got from static methods, such as the context of `SecurityContextHolder`.
    pub fn contexts(&self) -> Vec<View<'a>> {
        let calls = self.cx.capture.collaborator_calls.iter().filter(|call| call.collaborator.is_none());
        let answers = calls.filter_map(|call| match &call.outcome {
            Some(Outcome::Answer(value)) => Some(View::of(self.cx.before, Some(value))),
            _ => None,
        });
        answers.filter(|answer| answer.is(node::Kind::Object)).collect()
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
        let differences = |(recorded, rebuilt)| differences_in(recorded, rebuilt, &|_| false, followed);
        pairs.map(|pair| if self.is_rewritten() { Vec::new() } else { differences(pair) }).collect()
    }

    /// Whether the test gives its call other times or paths than production did, on purpose.
    pub fn is_rewritten(&self) -> bool {
        self.replay.options.times != Times::AsRecorded
            || self.replay.fixture.setup.iter().any(|it| *it.expr() == temporary_folder())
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
        let files_and_properties = self.cx.capture.collaborator_calls.iter().filter_map(|call| match &call.outcome {
            Some(Outcome::Answer(value)) if is_file_access(call) || is_property(call) => {
                Some(View::of(self.cx.before, Some(value)))
            }
            _ => None,
        });
        let others =
            reachable(others.map(|value| View::of(self.cx.before, value.as_ref())), &|name| self.replay.reads(name));
        let mut read =
            self.used().into_iter().chain(others).chain(files_and_properties).chain(reachable(thrown, &|_| true));
        read.any(|value| StandIns::of(self.cx.capture).is_replaced_input(value))
    }
}
