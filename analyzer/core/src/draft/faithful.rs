//! Whether a rehearsal did what production did and, if not, why.

use std::collections::BTreeSet;

use evertest_proto::{Behaviour, Capture, State, Thrown, Value, node, simple_name};

use super::{Drafter, Rehearsal, is_overflow};
use crate::{
    Halt,
    checks::Moment,
    compare::{Trail, View, differences, heap_of, inputs, is_cut, same},
    suite::covers,
};

const NULL_POINTER: &str = "java.lang.NullPointerException";

impl Drafter<'_> {
    pub(super) fn path_difference(&self, rehearsal: &Rehearsal) -> Option<String> {
        let ending = |exception: Option<&String>| {
            exception.map_or("returned".into(), |exception| format!("threw {}", simple_name(exception)))
        };
        let recorded = ending(self.behaviour.thrown.as_ref().map(|thrown| &thrown.r#type));
        let replayed = ending(rehearsal.capture.failure.as_ref().and_then(|failure| failure.types.first()));
        let message = |capture: &Capture| capture.failure.as_ref().and_then(|failure| failure.message.clone());
        let is_null_pointer = self.behaviour.thrown.as_ref().is_some_and(|thrown| thrown.r#type == NULL_POINTER);
        if recorded != replayed {
            Some(format!("in production it {recorded}, but the replay {replayed}"))
        } else if !same_exception(self.behaviour, &rehearsal.behaviour) {
            Some(format!("the replay {replayed} from another place than production did"))
        } else if !is_overflow(self.behaviour) && !covers(&rehearsal.behaviour.paths, &self.behaviour.paths) {
            Some("the replay takes other branches than production did".into())
        } else if is_null_pointer
            && self.has_gaps(rehearsal)
            && (message(self.capture).is_none() || message(self.capture) != message(&rehearsal.capture))
        {
            Some("the replay's NullPointerException may come from an object that could not be rebuilt".into())
        } else {
            None
        }
    }

    /// Only where the recording is exact. What varies between two replays anyway, or was left out, does not count.
    pub(super) fn result_difference(&self, rehearsal: &Rehearsal) -> Result<Option<String>, Halt> {
        let is_exact =
            !self.capture.late && !self.capture.redacted && !is_cut(self.before) && self.capture.failure.is_none();
        let (Some(recorded), Some(replayed), true) = (&self.capture.after, &rehearsal.capture.after, is_exact) else {
            return Ok(None);
        };
        let unchanged = self.unchanged_nodes();
        let is_untouched_input =
            |node: u32| heap_of(recorded)[node as usize].earlier.is_some_and(|earlier| unchanged.contains(&earlier));
        let mut again = None;
        let left_out = std::iter::once(Vec::new()).chain(self.gaps(rehearsal));
        for (root, ((recorded, replayed), left_out)) in
            outputs(recorded).zip(outputs(replayed)).zip(left_out).enumerate()
        {
            if root == 0
                && recorded.node().and_then(|node| node.earlier).is_some()
                && replayed.node().and_then(|node| node.earlier).is_some()
            {
                continue;
            }
            let mut found = differences(recorded, replayed, &|node| {
                is_untouched_input(node) && (root > 0 || Some(node) != recorded.index())
            });
            found.retain(|trail| !overlaps(trail, &left_out));
            if !found.is_empty() && again.is_none() {
                let replay = self.replay(&rehearsal.setup, &rehearsal.call, Moment::AfterTheCallElsewhere, &[])?;
                again = replay.scenario.and_then(|scenario| scenario.capture?.after);
            }
            let varying = again
                .as_ref()
                .and_then(|again| outputs(again).nth(root))
                .map_or(Vec::new(), |again| differences(replayed, again, &|_| false));
            if let Some(trail) = found.iter().find(|trail| !overlaps(trail, &varying)) {
                let part = if trail.is_empty() { String::new() } else { format!(" (in `{}`)", trail.join(".")) };
                return Ok(Some(format!(
                    "the replay {} than production did{part}",
                    if root == 0 { "gives another result" } else { "leaves another state" }
                )));
            }
        }
        Ok(None)
    }

    pub(super) fn likely_cause(&self, rehearsal: &Rehearsal) -> String {
        let unread = heap_of(self.before).iter().find(|node| node.kind() == node::Kind::Opaque && !node.cut);
        if self.capture.late {
            "It was captured at its exit, when the call may have changed its inputs; recording it once more should do"
                .into()
        } else if is_cut(self.before) {
            "Its input was cut at a limit; raise `depth`, `elements` or `scenario_kib` under [sampling]".into()
        } else if let Some(node) = unread {
            format!("Its input holds a {}, which cannot be recorded; test it by hand with a mock", node.r#type)
        } else if self.capture.redacted {
            "It may depend on a value that was redacted; test it by hand with a made-up one".into()
        } else if let Some(trail) = self.gaps(rehearsal).into_iter().flatten().next() {
            format!("The input's `{}` could not be rebuilt; a constructor or setter for it would help", trail.join("."))
        } else {
            "It depends on more than its inputs, such as static state, the clock, or code that has changed since".into()
        }
    }

    /// For each input, where it was not rebuilt as recorded.
    fn gaps(&self, rehearsal: &Rehearsal) -> Vec<Vec<Trail>> {
        let rebuilt = rehearsal.capture.before.iter().flat_map(inputs);
        inputs(self.before).zip(rebuilt).map(|(recorded, rebuilt)| differences(recorded, rebuilt, &|_| false)).collect()
    }

    pub(super) fn has_gaps(&self, rehearsal: &Rehearsal) -> bool {
        heap_of(self.before).iter().any(|node| node.kind() == node::Kind::Opaque)
            || self.gaps(rehearsal).iter().any(|gaps| !gaps.is_empty())
    }

    fn unchanged_nodes(&self) -> BTreeSet<u32> {
        let Some(after) = self.capture.after.as_ref().filter(|_| !self.capture.late) else { return BTreeSet::new() };
        let node = |index: u32| Value { kind: Some(evertest_proto::value::Kind::Node(index)) };
        let pairs = heap_of(after).iter().zip(0..).filter_map(|(later, index)| Some((later.earlier?, index)));
        pairs
            .filter(|&(earlier, later)| {
                same(View::of(self.before, Some(&node(earlier))), View::of(after, Some(&node(later))))
            })
            .map(|(earlier, _)| earlier)
            .collect()
    }

    pub(super) fn unchanged_collections(&self) -> BTreeSet<u32> {
        let is_collection = |node: &u32| {
            heap_of(self.before)
                .get(*node as usize)
                .is_some_and(|node| matches!(node.kind(), node::Kind::List | node::Kind::Set | node::Kind::Map))
        };
        self.unchanged_nodes().into_iter().filter(is_collection).collect()
    }
}

/// The result, then the inputs as the call left them.
fn outputs(after: &State) -> impl Iterator<Item = View<'_>> {
    std::iter::once(View::result(after)).chain(inputs(after))
}

fn overlaps(trail: &Trail, others: &[Trail]) -> bool {
    others.iter().any(|other| trail.starts_with(other) || other.starts_with(trail))
}

pub(super) fn same_exception(a: &Behaviour, b: &Behaviour) -> bool {
    let key = |thrown: &Thrown| crate::verdict::root_cause(thrown, "");
    a.thrown.as_ref().map(key) == b.thrown.as_ref().map(key)
}
