//! From a scenario to the draft of a test that has been replayed, though not yet compiled.
//!
//! [`draft`] prepares a capture and hands it to `Drafter`, which runs these stages, each a type of its own:
//!
//! 1. `Reproducer` rebuilds the inputs, makes the call, and compares it with production's. It gives a `Replay`.
//! 2. `Mutator` lists the mutants that the call reaches. The later stages use it to see what each of them changes.
//! 3. `Shrinker` leaves out the setup that neither the call's path nor a mutant needs. It gives a smaller `Replay`.
//! 4. `Assembler` makes the `Draft`: `AssertionPlanner` or `Refuter` chooses its assertions, `MockPlanner` writes its
//!    stubs and verifications, and [`naming`] gives its name.
//!
//! If that fails, [`draft`] tries again with another capture: one with repaired stand-ins, with mocks in place of
//! objects that cannot be made, without callbacks, or with guessed answers.

mod allowed_classes;
mod assembler;
mod assertions;
mod checks;
mod context;
mod contradiction;
mod drafter;
mod late;
mod misleading;
mod mocking;
mod mutator;
pub mod naming;
mod repair;
mod reproduce;
mod roles;
mod rows;
mod shrinking;
mod substitution;
mod threads;

use std::collections::BTreeSet;

use evertest_proto::{
    Capture, CollaboratorCall, Failure, MockCall, Node, Program, Scenario, Value, WhyNoValues,
    collaborator_call::Outcome, node, package_of, value::Kind,
};

pub(crate) use self::reproduce::FIRST_EXTRA_VARIABLE;
use self::{
    context::Context,
    drafter::{Drafter, FEW_OBJECTS},
    repair::Allowance,
    reproduce::{
        Fidelity, InputUsage, Moment, Pinner, Replay, ReplayOptions, Reproducer, has_only_values, same_exception,
    },
};
pub use self::{context::Request, late::lacks_answers, reproduce::is_overflow};
use super::{
    java::{
        Classes,
        expr::{default_value, literal_type},
        types::MAP,
    },
    test::{Draft, MOCKITO, Skip},
    values::compare::{View, heap_of, inputs, same},
    words::without_package,
};

/// A repaired call gets further, and may read state that the replay before it did not need.
const MOST_REPAIRS: usize = 3;

/// Drafts the test of a scenario.
pub fn draft(request: &Request) -> Result<Draft, Skip> {
    let capture = capture_of(request.scenario)?;
    if !capture.program.is_empty() {
        let planned = || Drafter::new(&Context::new(request, &prepared(request, capture.clone()))?).draft();
        let invented = || Drafter::new(&Context::new(request, capture)?).draft_invented();
        return if has_only_values(capture) { planned().or_else(|_| invented()) } else { invented() };
    }
    let outcome = draft_with_repairs(request, &prepared(request, capture.clone()));
    if matches!(outcome, Err(Skip::Diverges(..) | Skip::UnstubbableMethod { .. }))
        && let Some(plain) = without_callbacks(capture)
        && let Ok(draft) = draft_with_repairs(request, &prepared(request, plain))
    {
        return Ok(draft);
    }
    if matches!(outcome, Err(Skip::OwnThread))
        && let Some(insisting) = threads::with_own_executors_replaced(prepared(request, capture.clone()))
        && let Ok(draft) = draft_with_repairs(request, &insisting)
    {
        return Ok(draft);
    }
    if outcome.is_err() && lacks_answers(request.scenario) {
        for guess in late::guesses(capture, request.siblings) {
            if let Ok(draft) = Drafter::new(&Context::new(request, &prepared(request, guess))?).draft() {
                return Ok(draft);
            }
        }
    }
    outcome.map_err(|skip| for_lack_of_a_static_mock(request, capture, &skip).unwrap_or(skip))
}

/// Returns the real reason behind a failed draft, if the call depends on a static method that the project cannot mock.
fn for_lack_of_a_static_mock(request: &Request, capture: &Capture, skip: &Skip) -> Option<Skip> {
    let classes = Classes { jvm: request.jvm, package: "", generics: true };
    let is_unable = match skip {
        // Before version 5, Mockito has `mockStatic` but by default refuses to run it.
        Skip::SetupFailed { error } => error.contains("static mocks"),
        Skip::Diverges(..) | Skip::ResultShowsNothing => {
            classes.has_mockito() && !classes.offers(MOCKITO, "mockStatic", "(")
        }
        _ => false,
    };
    let cx = is_unable.then(|| Context::new(request, capture))?.ok()?;
    let is_static =
        |call: &&CollaboratorCall| call.collaborator.is_none() && Pinner { cx: &cx }.needs_static_mock(call);
    let method = capture.collaborator_calls.iter().find(is_static)?.method.as_ref()?;
    Some(Skip::NeedsStaticMock { method: without_package(&method.to_string()) })
}

/// Whether a scenario is given the same twice or an answer that is empty or zero, returns zero, null or at most one element, or else returns nothing and leaves
/// its inputs alone. Much wrong code does as well with that, so another scenario of the same behaviour makes a better test.
pub fn shows_little(scenario: &Scenario) -> bool {
    let Some(Capture { before: Some(before), after: Some(after), failure: None, collaborator_calls, .. }) =
        &scenario.capture
    else {
        return false;
    };
    let is_telling = |value: &&Value| matches!(value.kind, Some(Kind::Node(_) | Kind::Text(_) | Kind::LongValue(_)));
    let is_empty = |call: &CollaboratorCall| match &call.outcome {
        Some(Outcome::Answer(Value { kind: Some(Kind::IntValue(0) | Kind::LongValue(0)) })) => !call.answer_unused,
        Some(Outcome::Answer(it)) => it.kind.is_some() && checks::is_blank(View::of(before, Some(it))),
        _ => false,
    };
    let arguments = Vec::from_iter(before.arguments.iter().filter(is_telling));
    match &after.result {
        _ if (0..arguments.len()).any(|at| arguments[..at].contains(&arguments[at])) => true,
        _ if collaborator_calls.iter().any(is_empty) => true,
        Some(result) => *result == default_value(literal_type(result)) || has_under_two_elements(View::result(after)),
        None => inputs(before).zip(inputs(after)).all(|(was, is)| same(was, is)),
    }
}

fn has_under_two_elements(value: View) -> bool {
    checks::is_blank(value) || (value.is(node::Kind::List) && value.items().count() == 1)
}

/// Returns the program that makes a scenario's call, as a seed for the search.
pub fn program(request: &Request) -> Result<Program, Skip> {
    let capture = prepared(request, capture_of(request.scenario)?.clone());
    let cx = Context::new(request, &capture)?;
    let reproducer = Reproducer::new(&cx);
    let needed = (heap_of(cx.before).len() > FEW_OBJECTS).then(|| cx.focal.reads.iter().cloned().collect());
    let replay =
        reproducer.replay(ReplayOptions { fidelity: Fidelity::Exact, needed, ..ReplayOptions::default() })??;
    Ok(Program { max_elements: None, ..replay.fixture.program(Moment::AfterTheCall) })
}

/// Replays a scenario of older code, and returns what it does on the current code.
pub fn on_current_code(request: &Request) -> Result<Scenario, Skip> {
    let Replay { behaviour, capture, .. } = replay_in_full(request)?;
    let recorded = capture_of(request.scenario)?;
    let from_collaborator = recorded.cause.as_ref().is_some_and(|cause| cause.from_collaborator);
    let cause = capture.cause.map(|cause| Failure {
        from_collaborator: from_collaborator || misleading::is_thrown_by_collaborator(recorded, &cause.types[0]),
        ..cause
    });
    let capture = Capture { after: None, failure: capture.failure, cause, ..recorded.clone() };
    Ok(Scenario { behaviour: Some(behaviour), capture: Some(capture) })
}

/// Replays a scenario on the current code, and returns the values that the call leaves and its calls of collaborators.
pub fn outcome(request: &Request) -> Result<Capture, Skip> {
    let mut replay = replay_in_full(request)?;
    if replay.stale {
        request.jvm.start_over();
        replay = replay_in_full(request)?;
    }
    let call = |MockCall { method, arguments, .. }| CollaboratorCall { method, arguments, ..Default::default() };
    Ok(Capture { collaborator_calls: replay.mock_calls.into_iter().map(call).collect(), ..replay.capture })
}

fn replay_in_full(request: &Request) -> Result<Replay, Skip> {
    let recorded = capture_of(request.scenario)?;
    let capture = prepared(request, recorded.clone());
    let cx = Context::new(request, &capture)?;
    let reproducer = Reproducer::new(&cx);
    let options = ReplayOptions { fidelity: Fidelity::Reflective, pins_all: true, ..ReplayOptions::default() };
    let is_invented = !recorded.program.is_empty();
    let replay = if is_invented { reproducer.replay_invented()? } else { reproducer.replay(options)?? };
    if replay.capture.failure.is_some()
        && !is_invented
        && (InputUsage { cx: &cx, replay: &replay }).has_gaps()
        && !same_exception(&replay.behaviour, cx.behaviour)
    {
        return Err(Skip::InputsOutdated);
    }
    Ok(replay)
}

/// Drafts a test, and tries other stand-ins where the replay leaves production's path or decides otherwise. If none
/// gives a draft, the reason is that of the first attempt.
fn draft_with_repairs(request: &Request, capture: &Capture) -> Result<Draft, Skip> {
    let mut allowance = Allowance::default();
    let mut may_substitute = true;
    let mut attempt = |capture: &Capture| -> Result<_, Skip> {
        let cx = Context::new(request, capture)?;
        let drafter = Drafter::new(&cx);
        let mut outcome = drafter.draft();
        if outcome.as_ref().is_err_and(substitution::may_help)
            && std::mem::take(&mut may_substitute)
            && let Ok(Some(mocked)) = substitution::with_mocks(&cx)
        {
            outcome = Drafter::new(&Context::new(request, &prepared(request, mocked))?).draft().or(outcome);
        }
        Ok((drafter.repaired(outcome.is_ok(), &mut allowance), outcome))
    };
    let (mut repaired, mut best) = attempt(capture)?;
    for _ in 0..MOST_REPAIRS {
        let Some(capture) = repaired else { break };
        let (next, outcome) = attempt(&capture)?;
        (repaired, best) = (next, outcome.or(best));
    }
    best
}

fn capture_of(scenario: &Scenario) -> Result<&Capture, Skip> {
    scenario.check().map_err(|flaw| Skip::Malformed { flaw: flaw.reason().to_string() })?;
    if scenario.capture.as_ref().is_some_and(|capture| capture.continuation().unfinished) {
        return Err(Skip::Unfinished);
    }
    let why_none = match scenario.why_no_values() {
        // The agent gave no reason, so this applies only if the capture is incomplete all the same.
        WhyNoValues::HasValues => Skip::NoValues,
        WhyNoValues::NoFocalMethod => Skip::NoFocalMethod,
        WhyNoValues::Swallowed => Skip::Swallowed,
        WhyNoValues::OutOfMemory => Skip::OutOfMemory,
        WhyNoValues::FromCollaborator => Skip::CollaboratorThrew,
    };
    let whole = scenario.capture.as_ref().filter(|capture| capture.before.is_some() && scenario.behaviour.is_some());
    whole.filter(|_| scenario.has_values()).ok_or(why_none)
}

/// Returns the capture as it would be if its collaborators had only answered, unless that is how it is.
fn without_callbacks(capture: &Capture) -> Option<Capture> {
    let direct = threads::direct_executors(capture);
    let calls_back = |call: &CollaboratorCall| {
        !call.callbacks.is_empty() && call.collaborator.is_none_or(|node| !direct.contains(&node))
    };
    let calls = &capture.collaborator_calls;
    let is_nested = |call: &CollaboratorCall| call.parent.and_then(|it| calls.get(it as usize)).is_some_and(calls_back);
    let outer = calls.iter().filter(|call| !is_nested(call));
    let collaborator_calls = outer.map(|call| CollaboratorCall { callbacks: Vec::new(), ..call.clone() }).collect();
    calls.iter().any(calls_back).then(|| Capture { collaborator_calls, ..capture.clone() })
}

/// Restricts a capture to the allowed classes, and gives its recorded index to each collaborator that was called, or
/// to all of them in a late capture. A collaborator with an index is replaced only by its own mock.
fn prepared(request: &Request, mut capture: Capture) -> Capture {
    let focal_class = request.scenario.behaviour.as_ref().map_or("", |it| &it.focal().class_name);
    let classes = Classes { jvm: request.jvm, package: package_of(focal_class), generics: true };
    rows::respell_keys(classes, focal_class, &mut capture);
    allowed_classes::restrict(classes, &mut capture);
    threads::add_hidden_execute(classes, &mut capture);
    capture.static_reads.retain(|read| read.constant.is_empty() || reproduce::is_settable(classes, read));
    let direct = threads::direct_executors(&capture);
    let called: BTreeSet<_> = capture.collaborator_calls.iter().filter_map(|call| call.collaborator).collect();
    let nodes = capture.before.iter_mut().flat_map(|before| &mut before.heap).flat_map(|heap| &mut heap.nodes);
    for (node, index) in nodes.zip(0..).filter(|(node, _)| node.kind() == node::Kind::Collaborator) {
        node.recorded = ((capture.late || called.contains(&index)) && !direct.contains(&index)).then_some(index);
        // A framework's own map, such as a model, has no recorded calls, and nobody would mock a `Map`.
        if node.r#type == MAP && !called.contains(&index) {
            *node = Node { kind: node::Kind::Map.into(), r#type: "java.util.HashMap".into(), ..Node::default() };
        }
    }
    capture
}
