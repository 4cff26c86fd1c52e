//! Makes a recorded call again, and checks that it does what it did in production.

mod awaiting;
mod builder;
mod callbacks;
mod comparison;
mod files;
mod fixture;
mod invented;
mod pins;
mod properties;
mod replay;
mod stub;
mod stub_planner;
mod times;
mod usage;

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
};

use evertest_proto::Program;

use self::{builder::FixtureBuilder, invented::ProgramReader};
pub use self::{
    comparison::{Comparison, is_overflow, same_exception},
    files::is_file_access,
    fixture::{Fidelity, Fixture, Moment, ReplayOptions},
    invented::{FIRST_EXTRA_VARIABLE, has_only_values},
    pins::{Pinner, is_settable},
    properties::is_property,
    replay::{EVERY_FIELD, Replay},
    stub::{Reply, Stub},
    times::{Times, holds_at_any_time},
    usage::InputUsage,
};
use super::{context::Context, repair::decision_of};
use crate::{java::RunError, test::Skip, values::compare::heap_of};

/// The limit of replays for finding the fields that a call reads. Each may get a little further than the one before,
/// and read more.
const MOST_WIDENINGS: usize = 12;

/// Replays one recorded call. In each result the outer error ends all attempts, while after the inner one other options may help.
pub struct Reproducer<'a> {
    cx: &'a Context<'a>,
    redacted_divergence: RefCell<Option<RedactedDivergence>>,
    /// Loading the classes afresh takes as long as hundreds of replays, so it is given up once it has changed nothing.
    has_reloaded_in_vain: Cell<bool>,
}

/// A replay that stand-ins may have led away from production. A repair starts from it.
pub struct RedactedDivergence {
    pub program: Program,
    /// It took production's branches, and only its result differs.
    pub is_same_path: bool,
}

impl<'a> Reproducer<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Reproducer { cx, redacted_divergence: None.into(), has_reloaded_in_vain: false.into() }
    }

    /// Replays the call until the fixture has every field that it reads, and compares it with production. `needed`
    /// grows by what is read.
    pub fn reproduce(
        &self,
        mut options: ReplayOptions,
        needed: &mut Option<BTreeSet<String>>,
    ) -> Result<Result<Replay, Skip>, RunError> {
        for _ in 0..MOST_WIDENINGS {
            let replay = match self.replay(options.clone())? {
                Ok(replay) => replay,
                skip => return Ok(skip),
            };
            let missed = |name: &String| {
                name == EVERY_FIELD
                    || heap_of(self.cx.before).iter().flat_map(|node| &node.fields).any(|field| field.name == *name)
            };
            let is_whole = needed.as_ref().is_none_or(|needed| !replay.fields_read.difference(needed).any(missed));
            needed.iter_mut().for_each(|needed| needed.extend(replay.fields_read.iter().cloned()));
            needed.take_if(|needed| needed.contains(EVERY_FIELD));
            if is_whole {
                return self.compare(replay);
            }
            options.needed = needed.clone();
        }
        Ok(Err(Skip::TooMuchState))
    }

    /// Rebuilds the recorded inputs and makes the call once, without comparing what it does.
    pub fn replay(&self, options: ReplayOptions) -> Result<Result<Replay, Skip>, RunError> {
        let builder = FixtureBuilder { cx: self.cx };
        match builder.build(&options)? {
            Ok(fixture) => Replay::run(self.cx, options, fixture),
            Err(skip) => Ok(Err(skip)),
        }
    }

    /// Runs the program that an invented scenario comes with, without comparing what it does.
    pub fn replay_invented(&self) -> Result<Replay, Skip> {
        Replay::run(self.cx, ReplayOptions::default(), ProgramReader { cx: self.cx }.read()?)?
    }

    /// Returns the replay if it did what production did.
    pub fn compare(&self, mut replay: Replay) -> Result<Result<Replay, Skip>, RunError> {
        let cx = self.cx;
        let diverges = |replay: &Replay| Comparison { cx, replay }.path_divergence().is_some();
        if replay.call_is_stale && diverges(&replay) && !self.has_reloaded_in_vain.get() {
            // The planner's own trials may have filled a static cache that production found empty.
            let stale_paths = replay.behaviour.paths;
            cx.request.jvm.start_over();
            replay = match Replay::run(cx, replay.options, replay.fixture)? {
                Ok(replay) => replay,
                skip => return Ok(skip),
            };
            self.has_reloaded_in_vain.set(replay.behaviour.paths == stale_paths);
        }
        let comparison = Comparison { cx, replay: &replay };
        let other_path = comparison.path_divergence();
        self.note_redacted_divergence(&replay, other_path.is_none());
        if comparison.races_with_a_thread(other_path.as_ref())? {
            return Ok(Err(Skip::OwnThread));
        }
        let divergence = match other_path {
            None => comparison.result_divergence()?,
            divergence => divergence,
        };
        Ok(match divergence {
            Some(divergence) => Err(Skip::Diverges(divergence, comparison.likely_cause())),
            None => Ok(replay),
        })
    }

    /// If the call assigns static fields, replays it with a fixture that restores them afterwards.
    pub fn with_statics_restored(&self, replay: Replay) -> Result<Replay, Skip> {
        if replay.statics_assigned.is_empty() {
            return Ok(replay);
        }
        // The replay at hand has changed the state that later ones would start from.
        self.cx.request.jvm.start_over();
        let options = ReplayOptions { restored: replay.statics_assigned, ..replay.options };
        self.compare(self.replay(options)??)?
    }

    /// Takes the last replay that stand-ins may have led away from production.
    pub fn take_redacted_divergence(&self) -> Option<RedactedDivergence> {
        self.redacted_divergence.take()
    }

    fn note_redacted_divergence(&self, replay: &Replay, is_same_path: bool) {
        let decides_otherwise = decision_of(self.cx.capture).is_some_and(|it| decision_of(&replay.capture) != Some(it));
        let usage = InputUsage { cx: self.cx, replay };
        if (!is_same_path || decides_otherwise) && usage.reads_stand_ins() {
            let program = replay.fixture.program(Moment::AfterTheCall);
            self.redacted_divergence.replace(Some(RedactedDivergence { program, is_same_path }));
        }
    }
}
