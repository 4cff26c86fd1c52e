//! Finds out whether a replay did what production did and, if not, why.

use std::collections::BTreeSet;

use evertest_proto::{Behaviour, Capture, MockCall, Path, Program, State, Thrown, node, simple_name};

use super::{InputUsage, Moment, Pinner, Replay, Stub};
use crate::{
    java::{
        ClassScope, RunError,
        classes::{flag, name_of},
        expr::Expr,
    },
    judge::suite::covers,
    synthesis::{context::Context, threads::direct_executors},
    test::{Divergence, DivergenceCause, EXECUTOR_CLASS},
    values::{
        compare::{FieldPath, View, differences, inputs, is_cached_hash, node_value, reachable, same},
        stand_ins::{StandIns, text_of},
    },
};

/// Compares one replay with the recorded call.
pub struct Comparison<'a> {
    pub cx: &'a Context<'a>,
    pub replay: &'a Replay,
}

impl Comparison<'_> {
    /// Compares how the two calls ended, the branches that they took, and the collaborators that they called.
    pub fn path_divergence(&self) -> Option<Divergence> {
        let (recorded, replay) = (self.cx.behaviour, self.replay);
        let simple = |exception: &String| simple_name(exception).to_owned();
        let thrown = recorded.thrown.as_ref().map(|thrown| simple(&thrown.r#type));
        let replayed = replay.capture.failure.as_ref().and_then(|failure| failure.types.first()).map(simple);
        let message = |capture: &Capture| capture.failure.as_ref().and_then(|failure| failure.message.clone());
        let root_cause = |behaviour: &Behaviour| behaviour.thrown.as_ref().map(|thrown| thrown.root().key(""));
        let has_other_cause = self.cx.request.is_finding() && root_cause(recorded) != root_cause(&replay.behaviour);
        if thrown != replayed {
            Some(Divergence::Ending { recorded: thrown, replayed })
        } else if has_other_cause || !same_exception(recorded, &replay.behaviour) {
            Some(Divergence::ThrowSite { replayed })
        } else if !is_overflow(recorded) && !covers(&replay.behaviour.paths, &self.expected_paths()) {
            Some(Divergence::Branches)
        } else if self.cx.ends_in_null_pointer()
            && self.usage().has_gaps()
            && (message(self.cx.capture).is_none() || message(self.cx.capture) != message(&replay.capture))
        {
            Some(Divergence::DoubtfulNull)
        } else {
            self.unused_stub()
        }
    }

    /// Whether the call leaves work to a thread that the test does not wait for. `divergence` is that of its path.
    pub fn races_with_a_thread(&self, divergence: Option<&Divergence>) -> Result<bool, RunError> {
        let is_direct_executor = |it: &Expr| matches!(it, Expr::Invoke(it) if it.member.class_name == EXECUTOR_CLASS);
        let has_tasks = self.cx.capture.continuation().has_tasks || !direct_executors(self.cx.capture).is_empty();
        let is_on_own_thread = has_tasks
            && self.replay.fixture.awaiting.is_none()
            && !self.replay.fixture.setup.iter().flat_map(|it| it.expr().all()).any(is_direct_executor)
            && !self.replay.fixture.stubs.iter().any(Stub::calls_back);
        if divergence.is_some() {
            return Ok(
                is_on_own_thread && matches!(divergence, Some(Divergence::Branches | Divergence::UnusedStub { .. }))
            );
        }
        if !self.replay.used_other_threads {
            return Ok(false);
        }
        let program = Program { delays_other_threads: true, ..self.replay.fixture.program(Moment::AfterTheCall) };
        let delayed = self.cx.request.jvm.replay(program)?;
        Ok(delayed.paths != self.replay.paths || delayed.mock_calls.len() != self.replay.mock_calls.len())
    }

    /// Returns the likeliest explanation for a divergence.
    pub fn likely_cause(&self) -> DivergenceCause {
        let used = self.usage().used();
        let unread =
            used.iter().filter_map(|value| value.node()).find(|node| node.kind() == node::Kind::Opaque && !node.cut);
        let unmade =
            used.iter().find(|value| value.index().is_some_and(|it| self.replay.fixture.gaps.objects.contains(&it)));
        if let Some(class) = self.cx.unmockable(&used) {
            DivergenceCause::NeedsMockito { class }
        } else if misses_a_file(&self.replay.capture) && !misses_a_file(self.cx.capture) {
            DivergenceCause::MissingFile
        } else if self.cx.capture.late {
            DivergenceCause::LateCapture
        } else if used.iter().any(|value| value.is_cut()) {
            DivergenceCause::InputCut
        } else if let Some(node) = unmade.and_then(|value| value.node()) {
            DivergenceCause::NoConstructor { class: node.r#type.clone() }
        } else if let Some(node) = unread {
            DivergenceCause::Unrecordable { class: node.r#type.clone() }
        } else if let Some(field_path) = self.usage().read_gaps().find(|path| !path.is_empty()) {
            DivergenceCause::FieldNotRebuilt { field: field_path.join(".") }
        } else if let Some(field) = self.replay.fixture.gaps.fields.iter().find(|it| self.replay.reads(it)) {
            DivergenceCause::FieldNotRebuilt { field: field.clone() }
        } else if self.cx.capture.calls_cut {
            DivergenceCause::TooManyCalls
        } else if self.usage().reads_stand_ins() {
            DivergenceCause::Redacted
        } else if !self.replay.mock_calls.is_empty() {
            DivergenceCause::UnrecordedCall
        } else {
            DivergenceCause::HiddenInput
        }
    }

    /// Returns the paths that the test must take. They are the recorded ones, without the helpers that only a
    /// collaborator's callback ran, such as a row mapper's.
    pub fn expected_paths(&self) -> Vec<Path> {
        if self.crash_is_enough() {
            return self.replay.behaviour.paths.clone();
        }
        let calls_back = self.cx.hands_over_a_callback();
        let has_run = |path: &Path| self.replay.behaviour.paths.iter().any(|other| other.method == path.method);
        let paths = self
            .cx
            .behaviour
            .paths
            .iter()
            .enumerate()
            .filter(|(position, path)| *position == 0 || !calls_back || has_run(path));
        paths.map(|(_, path)| path.clone()).collect()
    }

    fn unused_stub(&self) -> Option<Divergence> {
        let used: BTreeSet<_> = self.replay.mock_calls.iter().filter_map(|call| call.stub).collect();
        // Answers that were borrowed from another call need not all be asked for, and neither need those of code that
        // has changed since.
        let is_binding =
            !self.cx.capture.late && !self.cx.capture.continuation().crashed_in_task && self.cx.capture.after.is_some();
        let (stub, _) =
            self.replay.fixture.stubs.iter().zip(0..).find(|(_, position)| is_binding && !used.contains(position))?;
        Some(Divergence::UnusedStub { method: name_of(&stub.method).into() })
    }

    /// Compares the values that the two calls produced, if the recording is exact. What varies between two replays
    /// anyway, or was left out of the input, does not count.
    pub fn result_divergence(&self) -> Result<Option<Divergence>, RunError> {
        // A stand-in for encoded text decodes to noise, which nobody would want in a test.
        let is_garbled = |capture: &Capture| {
            capture
                .after
                .as_ref()
                .and_then(|after| text_of(after.result.as_ref()?))
                .is_some_and(|it| it.contains(char::REPLACEMENT_CHARACTER))
        };
        if is_garbled(&self.replay.capture) && self.cx.capture.after.is_some() && !is_garbled(self.cx.capture) {
            return Ok(Some(Divergence::Result { field: String::new() }));
        }
        let is_inexact =
            |value: &View| value.is_cut() || value.node().is_some_and(|node| node.r#type == "java.time.Clock");
        let is_exact = !self.cx.capture.late
            && !self.usage().is_rewritten()
            && !self
                .replay
                .fixture
                .stubs
                .iter()
                .any(|it| it.calls_back() && self.cx.capture.collaborator_calls[it.position].callbacks_cut)
            && !self.stand_ins_explain_differences()
            && !self.usage().used().iter().any(is_inexact);
        let has_unpinned_clock = !self.replay.options.pins_all
            && self.cx.capture.collaborator_calls.iter().any(|call| call.collaborator.is_none());
        let found = if is_exact { self.differing() } else { Vec::new() };
        if found.is_empty() && !has_unpinned_clock {
            return Ok(None);
        }
        let again = self.replay.fixture.run(self.cx.request.jvm, Moment::AfterTheCallElsewhere, None, &[])?;
        // If the second replay met changed static state, a real difference may look like one that merely varies.
        if again.stale
            && !found.is_empty()
            && !self.replay.options.pins_all
            && (Pinner { cx: self.cx }).has_optional_pins()
        {
            return Ok(Some(Divergence::StaticState));
        }
        let scenario = again.scenario.unwrap_or_default();
        if has_unpinned_clock
            && (Pinner { cx: self.cx }).has_optional_pins()
            && scenario.behaviour.as_ref() != Some(&self.replay.behaviour)
        {
            return Ok(Some(Divergence::BranchesAYearLater));
        }
        let after = scenario.capture.and_then(|capture| capture.after).unwrap_or_default();
        let (here, elsewhere) = (
            produced(self.replay.capture.after.as_ref(), &self.replay.mock_calls),
            produced(Some(&after), &again.mock_calls),
        );
        let varies = |place: &Place, field_path: &FieldPath| {
            let at = |all: &[(Place, View<'_>)]| all.iter().position(|(other, _)| other == place);
            at(&here)
                .zip(at(&elsewhere))
                .is_some_and(|(a, b)| overlaps(field_path, &differences(here[a].1, elsewhere[b].1, &|_| false)))
        };
        Ok(found.into_iter().find(|(place, field_path)| !varies(place, field_path)).map(|(place, field_path)| {
            let field = field_path.join(".");
            match place {
                Place::Output(0) => Divergence::Result { field },
                Place::Output(_) => Divergence::State { field },
                Place::Argument(..) => Divergence::CollaboratorArgument { field },
            }
        }))
    }

    fn differing(&self) -> Vec<(Place, FieldPath)> {
        let Some(after) = &self.cx.capture.after else { return Vec::new() };
        let gaps = self.usage().gaps();
        let mut found = Vec::new();
        for (place, replayed) in produced(self.replay.capture.after.as_ref(), &self.replay.mock_calls) {
            let recorded = match place {
                // Other calls may have changed the inputs while production waited for this one's work.
                Place::Output(1..)
                    if self.cx.capture.continuation.is_some() || self.replay.fixture.awaiting.is_some() =>
                {
                    None
                }
                Place::Output(position) => outputs(after).nth(position),
                Place::Argument(call, index) => {
                    let stub = self.replay.mock_calls[call].stub.map(|stub| &self.replay.fixture.stubs[stub as usize]);
                    let arguments =
                        stub.and_then(|stub| self.cx.capture.collaborator_calls[stub.position].arguments.as_ref());
                    arguments.and_then(|arguments| inputs(arguments).nth(index))
                }
            };
            let Some(recorded) = recorded.filter(|_| place != Place::Output(0) || self.has_own_result(replayed)) else {
                continue;
            };
            let is_input = matches!(place, Place::Output(1..));
            let is_known = |view: View| view.node().is_some_and(|node| node.earlier.or(node.recorded).is_some());
            let origins = recorded.node().and_then(|it| it.earlier).zip(replayed.node().and_then(|it| it.recorded));
            let is_another = recorded.is(node::Kind::Object) && origins.is_some_and(|(was, is)| was != is);
            if !is_input && is_known(recorded) && is_known(replayed) && !is_another {
                continue;
            }
            let left_out = if let Place::Output(position @ 1..) = place { gaps.get(position - 1) } else { None };
            let field_paths = differences(recorded, replayed, &|node| self.is_untouched_element(recorded, node))
                .into_iter()
                .filter(|field_path| {
                    !is_cached_hash(field_path)
                        && !left_out.is_some_and(|gaps| overlaps(field_path, gaps))
                        && !self.is_in_a_librarys_cache(recorded, field_path)
                        && !self.is_untouched(recorded, field_path)
                        && !self.is_made_up_output(recorded, field_path)
                        && !self.is_redacted_constant(recorded, replayed, field_path)
                });
            found.extend(field_paths.map(|field_path| (place, field_path)));
        }
        found
    }

    /// Whether the recorded result can be compared. A hash code cannot, and neither can the object of a subclass for
    /// which this constructor ran, or a stream of which production's elements are not known.
    fn has_own_result(&self, replayed: View) -> bool {
        let class_of = |view: View| view.node().map(|node| node.r#type.clone());
        let is_for_subclass = self.cx.behaviour.focal().is_constructor()
            && self.cx.capture.after.as_ref().is_some_and(|after| class_of(View::result(after)) != class_of(replayed));
        let is_only_collected_here = self.replay.fixture.awaiting.is_some() && !self.cx.capture.continuation().awaited;
        !is_for_subclass && !is_only_collected_here && !self.cx.is_hash_code()
    }

    /// Whether a field path leads through a transient field of a library's object, which holds views and caches that depend
    /// on what else has run.
    fn is_in_a_librarys_cache(&self, mut value: View, field_path: &FieldPath) -> bool {
        field_path.iter().any(|step| {
            let owner = value.node().filter(|node| node.kind() == node::Kind::Object);
            value = value.step(step).unwrap_or(value);
            owner.is_some_and(|owner| {
                self.cx.request.jvm.scope_of(&owner.r#type) != ClassScope::Watched
                    && self
                        .cx
                        .classes
                        .fields(&owner.r#type)
                        .iter()
                        .any(|(_, it)| it.name == *step && it.modifiers & flag::TRANSIENT != 0)
            })
        })
    }

    /// Whether a field path leads through a part of an input that the call left as it was.
    fn is_untouched(&self, mut value: View, field_path: &FieldPath) -> bool {
        field_path.iter().any(|step| {
            let earlier = value.node().and_then(|node| node.earlier).map(node_value);
            let was = earlier.as_ref().and_then(|earlier| View::of(self.cx.before, Some(earlier)).step(step));
            let is = value.step(step);
            value = is.unwrap_or(value);
            was.zip(is).is_some_and(|(was, is)| same(was, is))
        })
    }

    /// Whether a node of an output is an object that came into the call, is left as it was, and is now in a set. It may
    /// have been rebuilt without the fields that the call never reads, and a set's elements have no paths to tell those by.
    fn is_untouched_element(&self, output: View, node: u32) -> bool {
        let (own, is_lean) = (&output.heap[node as usize], self.replay.options.needed.is_some());
        let Some(earlier) = own.earlier.filter(|_| is_lean && own.kind() == node::Kind::Object) else { return false };
        let (was, is) = (node_value(earlier), node_value(node));
        output.heap.iter().any(|holder| holder.kind() == node::Kind::Set && holder.items.contains(&is))
            && same(View::of(self.cx.before, Some(&was)), View { heap: output.heap, value: &is })
    }

    /// Whether other branches are acceptable. A finding is about its crash, so stand-ins need only give the same
    /// exception from the same site. A task's crash ends the call early in a test.
    fn crash_is_enough(&self) -> bool {
        self.cx.request.is_finding()
            && self.cx.behaviour.thrown.as_ref().is_some_and(|thrown| thrown.site.is_some())
            && (self.usage().reads_stand_ins() || self.cx.capture.continuation().crashed_in_task)
    }

    /// Whether stand-ins excuse a different result, since what is computed from one differs from what production
    /// computed. They do only if the replay lacks nothing else, or a test would pin what happens without that part.
    fn stand_ins_explain_differences(&self) -> bool {
        let is_unanswered = |call: &MockCall| {
            call.stub.is_none() && !self.cx.capture.collaborator_calls.iter().any(|it| it.method == call.method)
        };
        self.usage().reads_stand_ins()
            && (self.replay.options.pins_all
                || self.cx.capture.static_reads.is_empty()
                || !Pinner { cx: self.cx }.has_optional_pins())
            && !self.replay.mock_calls.iter().any(is_unanswered)
            && !self.cx.hands_over_a_callback()
            && !self.usage().has_gaps()
    }

    /// Whether the recorded output has a stand-in anywhere along a field path, or below its end.
    fn is_made_up_output(&self, recorded: View, field_path: &FieldPath) -> bool {
        let mut views = vec![recorded];
        views.extend(field_path.iter().scan(recorded, |view, step| view.step(step).inspect(|next| *view = *next)));
        let end = views.pop();
        // Two maps differ at an entry if its key does.
        let keys = views.iter().filter(|view| view.is(node::Kind::Map)).flat_map(|map| map.items().step_by(2));
        let below = reachable(end.into_iter().chain(keys), &|_| true);
        views.into_iter().chain(below).any(|view| StandIns::of(self.cx.capture).is_replaced_output(view))
    }

    /// Whether a text of the program's own was redacted because a secret had the same words. The call reads no stand-in,
    /// so it cannot have copied that one.
    fn is_redacted_constant(&self, recorded: View, replayed: View, field_path: &FieldPath) -> bool {
        let [recorded, replayed] =
            [recorded, replayed].map(|start| field_path.iter().try_fold(start, |view, step| view.step(step)));
        recorded.is_some_and(|it| StandIns::of(self.cx.capture).is_replaced_input(it))
            && replayed.is_some_and(|it| text_of(it.value).is_some())
            && !self.usage().reads_stand_ins()
    }

    fn usage(&self) -> InputUsage<'_> {
        InputUsage { cx: self.cx, replay: self.replay }
    }
}

/// Where a call put a value: in one of its `outputs`, or in an argument of a call that it made.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Output(usize),
    Argument(usize, usize),
}

pub(super) fn produced<'a>(after: Option<&'a State>, calls: &'a [MockCall]) -> Vec<(Place, View<'a>)> {
    let outputs =
        after.into_iter().flat_map(outputs).enumerate().map(|(position, view)| (Place::Output(position), view));
    let arguments = calls.iter().enumerate().flat_map(|(position, call)| {
        call.arguments
            .iter()
            .flat_map(inputs)
            .enumerate()
            .map(move |(index, view)| (Place::Argument(position, index), view))
    });
    outputs.chain(arguments).collect()
}

/// Returns the result, and then the inputs as the call left them.
fn outputs(after: &State) -> impl Iterator<Item = View<'_>> {
    std::iter::once(View::result(after)).chain(inputs(after))
}

fn misses_a_file(capture: &Capture) -> bool {
    let mut thrown = capture.failure.iter().chain(&capture.cause).flat_map(|failure| &failure.types);
    thrown.any(|it| ["java.io.FileNotFoundException", "java.nio.file.NoSuchFileException"].contains(&it.as_str()))
}

fn overlaps(field_path: &FieldPath, others: &[FieldPath]) -> bool {
    others.iter().any(|other| field_path.starts_with(other) || other.starts_with(field_path))
}

pub fn same_exception(a: &Behaviour, b: &Behaviour) -> bool {
    let key = |thrown: &Thrown| thrown.key("");
    a.thrown.as_ref().map(key) == b.thrown.as_ref().map(key)
}

/// Whether a behaviour ends in a stack overflow. That has no throw site, and the branches that each frame took are a
/// matter of chance.
pub fn is_overflow(behaviour: &Behaviour) -> bool {
    behaviour.thrown.as_ref().is_some_and(|thrown| thrown.site.is_none())
}
