//! Turns the inputs that no public constructor or method can make into collaborators, so that a test can mock them.
//!
//! Production did not record what such an object was asked. So it is rebuilt by reflection, in the verifier only, and the
//! call is replayed with a mock in front of it that passes each call on. That replay is the new capture.

use std::collections::BTreeMap;

use evertest_proto::{Capture, Expression, MethodId, Program, State, Statement, expression::Kind, node};

use super::{
    context::Context,
    late::take_answers,
    reproduce::{Fidelity, Fixture, Moment, Pinner, ReplayOptions, Reproducer},
};
use crate::{
    java::{
        ClassScope, RunError,
        classes::{flag, is_jdk},
        expr::{self, Expr},
        types::named,
    },
    test::{Divergence, DivergenceCause, Obstacle, Skip},
    values::compare::{View, heap_of},
};

/// This is added to the number of an object's variable to get that of the mock in front of it.
const MOCK: u32 = 5 << 24;

/// Whether a draft may have failed for want of an object that a mock could replace.
pub fn may_help(skip: &Skip) -> bool {
    matches!(
        skip,
        Skip::Unbuildable(_, Obstacle::NoConstructor { .. })
            | Skip::Diverges(
                _,
                DivergenceCause::FieldNotRebuilt { .. }
                    | DivergenceCause::NoConstructor { .. }
                    | DivergenceCause::Unrecordable { .. }
            )
    )
}

/// Returns the capture with collaborators in place of the objects that need reflection, if the call has any and still takes
/// production's branches with them.
pub fn with_mocks(cx: &Context) -> Result<Option<Capture>, RunError> {
    if !cx.classes.has_mockito() || cx.request.is_finding() {
        return Ok(None);
    }
    cx.trials.renew();
    let reproduce = |mut needed: Option<_>| {
        let options =
            ReplayOptions { fidelity: Fidelity::Reflective, needed: needed.clone(), ..ReplayOptions::default() };
        Reproducer::new(cx).reproduce(options, &mut needed)
    };
    let outcome = match reproduce(Some(cx.focal.reads.iter().cloned().collect()))? {
        // A result may hold fields that the call never reads.
        Err(Skip::Diverges(Divergence::Result { .. }, _)) => reproduce(None)?,
        outcome => outcome,
    };
    let Ok(replay) = outcome else { return Ok(None) };
    let mocked = types_to_mock(cx, &replay.fixture);
    if mocked.is_empty() {
        return Ok(None);
    }
    let program = with_forwarding_mocks(replay.fixture.program(Moment::AfterTheCall), &mocked);
    let scenario = cx.request.jvm.replay(program)?.scenario.unwrap_or_default();
    let takes_same_path = scenario.behaviour.is_some_and(|it| {
        it.paths == replay.behaviour.paths && it.thrown.is_some() == replay.behaviour.thrown.is_some()
    });
    Ok(scenario.capture.filter(|_| takes_same_path).map(|replayed| as_recorded(cx, replayed)))
}

/// Maps the variable of each of the project's objects that is made or completed by reflection to the type of its mock.
fn types_to_mock(cx: &Context, fixture: &Fixture) -> BTreeMap<u32, String> {
    let reflected = Vec::from_iter(fixture.setup.iter().filter_map(|statement| match statement {
        expr::Statement::Let { value: Expr::Blank(..), .. } => statement.variable(),
        expr::Statement::Do(Expr::Set(field, _)) if field.reflective => field.target.clone(),
        _ => None,
    }));
    let receiver = View::of(cx.before, cx.before.receiver.as_ref()).index();
    let mock_of = |(&node, variable): (&u32, &Expr)| {
        let (Expr::Variable(id, _), class) = (variable, &heap_of(cx.before)[node as usize].r#type) else { return None };
        let ty = cx.classes.nameable(&named(class)).name;
        let is_own = cx.request.jvm.scope_of(class) == ClassScope::Watched && !is_jdk(&ty);
        (is_own && Some(node) != receiver && reflected.contains(variable)).then_some((id.0, ty))
    };
    fixture.variables.iter().filter_map(mock_of).collect()
}

/// Declares a mock after each of these variables, and hands on that mock wherever the object was handed on.
fn with_forwarding_mocks(mut program: Program, mocked: &BTreeMap<u32, String>) -> Program {
    let results = program.stubs.iter_mut().flat_map(|stub| &mut stub.result);
    let setup = program.setup.iter_mut().flat_map(|statement| &mut statement.expression);
    setup.chain(results).chain(&mut program.call).for_each(|expression| hand_on_mocks(expression, mocked));
    let with_mock = |statement: Statement| {
        let mock = statement.variable.and_then(|variable| {
            let object = Expression { kind: Kind::Variable.into(), variable, ..Expression::default() };
            let mock = Expr::Mock(variable - 1, named(mocked.get(&variable)?)).to_proto();
            Some(Statement {
                variable: Some(variable + MOCK),
                expression: Some(Expression { operands: vec![object], ..mock }),
            })
        });
        [statement].into_iter().chain(mock)
    };
    Program { setup: program.setup.into_iter().flat_map(with_mock).collect(), records_calls: true, ..program }
}

/// The object that a step completes stays the real one.
fn hand_on_mocks(expression: &mut Expression, mocked: &BTreeMap<u32, String>) {
    let arguments = match expression.kind() {
        Kind::Variable if mocked.contains_key(&expression.variable) => return expression.variable += MOCK,
        Kind::Invoke => expression.member.iter().map(|member| member.parameter_types().len()).sum(),
        Kind::Get => 0,
        Kind::Set => 1,
        _ => expression.operands.len(),
    };
    let targets = expression.operands.len().saturating_sub(arguments);
    for (position, operand) in expression.operands.iter_mut().enumerate() {
        if position >= targets || operand.kind() != Kind::Variable {
            hand_on_mocks(operand, mocked);
        }
    }
}

/// Gives a replay's capture the form of a recorded one. Its values come from the recording, so the same are stand-ins.
fn as_recorded(cx: &Context, replayed: Capture) -> Capture {
    let Capture { mut before, mut after, mut collaborator_calls, .. } = replayed;
    let nodes = before.iter().flat_map(heap_of).zip(0..).filter(|(it, _)| it.kind() == node::Kind::Collaborator);
    let same_collaborators = nodes.filter_map(|(node, index)| Some((node.recorded?, index))).collect();
    let forget_origins = |state: &mut State| {
        state.heap.iter_mut().flat_map(|heap| &mut heap.nodes).for_each(|node| node.recorded = None);
    };
    before.iter_mut().chain(&mut after).for_each(forget_origins);
    for call in &mut collaborator_calls {
        call.arguments.iter_mut().for_each(forget_origins);
        call.method = call.method.take().map(|method| in_an_interface(cx, method));
        call.answer_unused =
            cx.capture.collaborator_calls.iter().any(|it| it.answer_unused && it.method == call.method);
    }
    let static_reads = Vec::new();
    let mut capture = Capture {
        before,
        after,
        collaborator_calls,
        static_reads,
        late: false,
        calls_cut: false,
        ..cx.capture.clone()
    };
    // The replay has really read its context holders, properties and files, so only the recording has those calls.
    let mut pinned = Capture { static_reads: Vec::new(), ..cx.capture.clone() };
    pinned.collaborator_calls.retain(|call| call.collaborator.is_none() && !Pinner { cx }.needs_static_mock(call));
    pinned.collaborator_calls.iter_mut().for_each(|call| call.parent = None);
    if !pinned.collaborator_calls.is_empty() {
        take_answers(&mut capture, pinned, &same_collaborators);
    }
    capture
}

/// Names a method by an interface that declares it, if there is one, since a test had better mock that.
fn in_an_interface(cx: &Context, method: MethodId) -> MethodId {
    let interfaces =
        cx.classes.lineage(&method.class_name).into_iter().filter(|it| it.modifiers & flag::INTERFACE != 0);
    let mut declared = interfaces.map(|interface| MethodId { class_name: interface.name.clone(), ..method.clone() });
    declared.find(|id| cx.classes.can_name(&id.class_name) && cx.classes.method(id).is_some()).unwrap_or(method.clone())
}
