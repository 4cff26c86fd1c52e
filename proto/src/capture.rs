//! Reads the parts of a capture that are spread over its calls and its continuation.

use crate::{Capture, Continuation, Value, collaborator_call::Outcome};

impl Capture {
    /// Returns the values that came into the call after its entry. They refer into the heap of `before`.
    pub fn later_values(&self) -> Vec<&Value> {
        let mut values = Vec::from_iter(self.static_reads.iter().flat_map(|read| &read.value));
        for call in &self.collaborator_calls {
            if let Some(Outcome::Answer(value) | Outcome::Thrown(value)) = &call.outcome {
                values.push(value);
            }
            values.extend(call.changes.iter().flat_map(|change| &change.value));
            values.extend(call.callbacks.iter().flat_map(|it| it.arguments.iter().chain(&it.result)));
        }
        values
    }

    pub fn later_values_mut(&mut self) -> Vec<&mut Value> {
        let mut values = Vec::from_iter(self.static_reads.iter_mut().flat_map(|read| &mut read.value));
        for call in &mut self.collaborator_calls {
            if let Some(Outcome::Answer(value) | Outcome::Thrown(value)) = &mut call.outcome {
                values.push(value);
            }
            values.extend(call.changes.iter_mut().flat_map(|change| &mut change.value));
            values.extend(call.callbacks.iter_mut().flat_map(|it| it.arguments.iter_mut().chain(&mut it.result)));
        }
        values
    }

    /// Returns the continuation, in which nothing is set if the call did all its work before it returned.
    pub fn continuation(&self) -> Continuation {
        self.continuation.unwrap_or_default()
    }
}
