//! One run of a recorded call in the verifier, and what it did.

use std::collections::BTreeSet;

use evertest_proto::{Behaviour, Capture, ExceptionCount, MethodId, MockCall, Path, Scenario};

use super::{Fixture, Moment, ReplayOptions};
use crate::{
    java::{RunError, types::named},
    rebuild::ELEMENTS,
    synthesis::context::Context,
    test::Skip,
};

/// Among the names of the fields that a call read, this one stands for all fields.
pub const EVERY_FIELD: &str = "*";

/// What happened when a fixture was run once.
#[derive(Clone)]
pub struct Replay {
    pub options: ReplayOptions,
    pub fixture: Fixture,
    pub behaviour: Behaviour,
    pub capture: Capture,
    pub fields_read: BTreeSet<String>,
    pub mock_calls: Vec<MockCall>,
    pub statics_assigned: Vec<MethodId>,
    /// The exceptions that handlers took.
    pub caught: Vec<ExceptionCount>,
    pub last_null_from: Option<MethodId>,
    pub thread_local_owners: Vec<String>,
    /// The branches of the call and of all that it called.
    pub paths: Vec<Path>,
    pub used_other_threads: bool,
    /// The setup or the call used static state that an earlier replay had changed.
    pub stale: bool,
    /// The call itself did.
    pub call_is_stale: bool,
}

impl Replay {
    /// Runs a fixture's setup and its call. The inner error says that the setup failed.
    pub fn run(cx: &Context, options: ReplayOptions, mut fixture: Fixture) -> Result<Result<Replay, Skip>, RunError> {
        let run = fixture.run(cx.request.jvm, Moment::AfterTheCall, None, &[])?;
        let Some(Scenario { behaviour, capture: Some(capture) }) = run.scenario else {
            return Ok(Err(Skip::SetupFailed { error: run.setup_error }));
        };
        if let Some(awaiting) = &mut fixture.awaiting {
            awaiting.wrapper =
                Some(run.wrapper).filter(|it| !it.is_empty()).map(|it| cx.classes.nameable(&named(&it)).name);
        }
        Ok(Ok(Replay {
            options,
            fixture,
            behaviour: behaviour.filter(|behaviour| behaviour.method == cx.behaviour.method).unwrap_or_default(),
            capture,
            fields_read: run.fields_read.into_iter().collect(),
            mock_calls: run.mock_calls,
            statics_assigned: run.statics_assigned,
            caught: run.caught,
            last_null_from: run.last_null_from,
            thread_local_owners: run.thread_local_owners,
            paths: run.paths,
            used_other_threads: run.used_other_threads,
            stale: run.stale,
            call_is_stale: run.call_is_stale,
        }))
    }

    /// Whether the call read a field of this name.
    pub fn reads(&self, field: &str) -> bool {
        self.fields_read.contains(field) || self.fields_read.contains(EVERY_FIELD) || field == ELEMENTS
    }
}
