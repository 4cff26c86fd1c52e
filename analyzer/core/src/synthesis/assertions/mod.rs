//! Decides what a test asserts, by what the mutants of its call change.

mod cover;
mod thread_locals;

use std::collections::BTreeSet;

use evertest_proto::{MethodInfo, MockCall, Mutant, MutantRun, Node, mutant::Kind, node};
use heck::ToSnakeCase;

use super::{
    checks::{CheckChooser, Found, value_at},
    context::Context,
    mocking::{MockPlan, writes},
    mutator::{Mutator, has_effect},
    reproduce::{Fixture, InputUsage, Moment, Replay, Reply},
};
use crate::{
    java::{
        RunError,
        classes::{is_inspector, name_of, parameter_types},
        expr::{Check, Expr, RESULT, Statement, VariableId, default_value},
        types,
    },
    rebuild::{collections::interface_of, likeness},
    test::{Mutants, Skip},
    values::compare::{View, heap_of, inputs, reachable},
};

const SINKS: [&str; 4] = ["Writer", "OutputStream", "StringBuilder", "StringBuffer"];
/// A void method whose name starts with one of these only rejects bad input, so its test may just call it.
const GUARDS: [&str; 6] = ["assert", "check", "ensure", "require", "validate", "verify"];
const MOST_NAMED: usize = 16;
const MOST_SPARES: usize = 3;
const MOST_COUNTERPARTS: usize = 2;
/// This is added to the numbers of an object's variables to get those of its equal copy.
const COPY: u32 = 4 << 24;

/// For this many mutants that no check catches, the accessors are followed to where their difference shows.
const MOST_SURVIVORS: usize = 4;

/// What a test asserts, besides how its call ends and which commands it gives.
#[derive(Default)]
pub struct Chosen {
    /// The checks on the result, on the inputs, and on the arguments of mocks.
    pub checks: Vec<Check>,
    /// Those of the checks that are there for one mutant each, and may be on what the call leaves as it was.
    pub supporting: Vec<Check>,
    /// Some of the checks are on state that the call changes, and not only on what it leaves as it was.
    pub shows_a_change: bool,
    /// The methods of mocks that the call must not use.
    pub withheld: Vec<MockCall>,
    /// The calls that take the call's values out of thread-locals again.
    pub cleanup: Vec<Expr>,
    /// The mutants that change anything at all.
    pub mutants: Mutants,
}

/// Decides which assertions a test gets.
pub struct AssertionPlanner<'a> {
    pub cx: &'a Context<'a>,
}

impl AssertionPlanner<'_> {
    /// The objects that an assertion may name: the inputs, what those write to, the mocks, and the objects within the
    /// inputs, the answers and the contexts.
    pub fn nameable_objects(&self, replay: &Replay) -> Vec<(u32, Expr)> {
        let usage = InputUsage { cx: self.cx, replay };
        let answers = [usage.answers(), usage.contexts()].concat();
        let given = answers.iter().copied().filter(|it| !it.is(node::Kind::JdkValue) && !it.is(node::Kind::Sequence));
        let within = reachable(answers.iter().copied().chain(inputs(self.cx.before)), &|_| true);
        let is_built = |value: &View| value.index().is_some_and(|node| replay.fixture.variables.contains_key(&node));
        let within =
            within.into_iter().filter(|value| value.is(node::Kind::Object) && is_built(value)).take(MOST_NAMED);
        let mocks = reachable(inputs(self.cx.before).chain(answers.iter().copied()), &|_| true)
            .into_iter()
            .filter(|value| value.is(node::Kind::Collaborator) || value.node().is_some_and(is_sink));
        let mut seen = BTreeSet::new();
        let nodes = inputs(self.cx.before)
            .chain(given)
            .chain(within)
            .chain(mocks)
            .filter_map(View::index)
            .filter(|node| seen.insert(*node));
        nodes.filter_map(|node| Some((node, replay.fixture.variables.get(&node)?.clone()))).collect()
    }

    /// Chooses the assertions for a call that is no finding. There may be none.
    pub fn choose(
        &self,
        replay: &mut Replay,
        known: &[(u32, Expr)],
        mocks: &MockPlan,
        mutants: &Mutants,
    ) -> Result<Chosen, RunError> {
        // A constant cannot be copied, and comparing it with itself could not fail.
        if self.cx.is_hash_code()
            && replay.capture.failure.is_none()
            && replay.mock_calls.is_empty()
            && !replay.fixture.inputs[0].1
            && !replay.fixture.setup.is_empty()
        {
            let checks = vec![equal_copy_hashes_alike(&mut replay.fixture)];
            return Ok(Chosen { checks, mutants: mutants.clone(), ..Chosen::default() });
        }
        let (replay, fixture) = (&*replay, &replay.fixture);
        let observe = |moment, exprs: &[Expr]| Ok(fixture.run(self.cx.request.jvm, moment, None, exprs)?.observed);
        let before = replay.capture.before.as_ref().unwrap_or(self.cx.before);
        let has_result = replay.capture.after.as_ref().is_some_and(|after| after.result.is_some());
        let has_result = has_result && !fixture.result().ty().name.ends_with("void");
        let result = has_result.then(|| fixture.result());
        let is_new_object =
            replay.capture.after.as_ref().is_some_and(|after| View::result(after).is(node::Kind::Object));
        let stored = result.clone().filter(|_| is_new_object);
        let chooser = CheckChooser {
            receiver: before.receiver.as_ref().map(|receiver| View::of(before, Some(receiver))),
            is_constructor: self.cx.behaviour.focal().is_constructor(),
            ..CheckChooser::new(self.cx, known, &observe)
        };
        let returns = replay.capture.failure.is_none();
        let thread_locals = if returns { thread_locals::find(self.cx, replay, &chooser)? } else { Default::default() };
        let state = if returns { [self.state(replay, known), thread_locals.getters].concat() } else { Vec::new() };
        let mut found = CheckChooser { result: stored.as_ref(), ..chooser }.find(result.clone(), &state)?;
        // That a stub has done what the test tells it to do says nothing of the call.
        let stubbed = Vec::from_iter(fixture.stubs.iter().flat_map(|stub| &stub.effects).flat_map(Expr::parts));
        found.retain(|found| self.is_sound(replay, found) && (found.is_result || !stubbed.contains(&found.expected())));
        let first_argument = usize::from(has_result) + state.len();
        found.extend(mocks.found.iter().cloned().map(|mut found| {
            found.position[0] += first_argument;
            found
        }));

        let roots = Vec::from_iter(result.into_iter().chain(state).chain(mocks.arguments.iter().cloned()));
        let actuals =
            found.iter().map(Found::actual).chain(&roots).chain(thread_locals.taken.iter().map(|it| it.sides()[1]));
        let mutator = Mutator { cx: self.cx, fixture };
        let mutation = mutator.run(mutants.all(), &Vec::from_iter(actuals.cloned()))?;
        let chosen = cover::choose(&found, &mutation.runs, mutants, &self.given_values(replay, known));
        let survives = |mutant: &&Mutant| {
            let is_unseen = |run: &MutantRun| run.changed.iter().all(|&it| !chosen.contains(&(it as usize)));
            let changes_a_root = |run: &MutantRun| {
                let mut roots = run.changed.iter().filter_map(|&it| (it as usize).checked_sub(found.len()));
                roots.any(|root| !cover::drops_the_call(&found, root, run))
            };
            mutation
                .runs
                .iter()
                .any(|it| it.mutant == mutant.id && !it.ends_otherwise && is_unseen(it) && changes_a_root(it))
        };
        let mut checks = Vec::from_iter(chosen.iter().map(|&index| found[index].check.clone()));
        let survivors = mutants.own.iter().filter(survives).collect();
        let mut supporting = self.follow_survivors(replay, &chooser, &roots, survivors)?;
        supporting.retain(|it| !stubbed.contains(&it.sides()[0]) && !mocks.changes_later(it));
        checks.extend(supporting.iter().cloned());
        let shows_a_change = chosen.iter().any(|&index| !found[index].is_result) || !thread_locals.taken.is_empty();
        checks.extend(thread_locals.taken);
        if returns && !has_result && checks.is_empty() && replay.mock_calls.is_empty() {
            checks = self.untouched_arguments(replay, &chooser)?;
        }

        let mut effective = mutants.clone();
        effective.retain(|mutant| {
            mutation.runs.iter().any(|run| run.mutant == mutant.id && (mutation.varies || has_effect(run)))
        });
        let is_empty_result = |check: &Check| fixture.awaiting.is_some() && *check.sides()[0] == Expr::NULL;
        let has_nothing_else = returns && checks.iter().all(is_empty_result);
        let is_uncaught = |run: &MutantRun| {
            let is_unseen = run.changed.iter().all(|&it| !chosen.contains(&(it as usize)));
            has_nothing_else || (replay.mock_calls.is_empty() && !run.ends_otherwise && is_unseen)
        };
        let withheld = withheld(&mutation.runs, mutants, &is_uncaught);
        Ok(Chosen { checks, supporting, shows_a_change, withheld, cleanup: thread_locals.cleanup, mutants: effective })
    }

    /// Returns what a call may have changed: its inputs, the static fields that it assigns, its counterparts and its files.
    fn state(&self, replay: &Replay, known: &[(u32, Expr)]) -> Vec<Expr> {
        let statics =
            replay.options.restored.iter().filter_map(|id| self.cx.classes.read_static(&id.class_name, &id.name));
        let is_mock = |node: u32| heap_of(self.cx.before)[node as usize].kind() == node::Kind::Collaborator;
        let inputs = known.iter().filter(|(node, _)| !is_mock(*node)).map(|(_, input)| input.clone());
        inputs
            .chain(statics)
            .chain(self.counterparts(&replay.fixture))
            .chain(replay.fixture.written_files.clone())
            .collect()
    }

    /// A call that decides to do nothing is shown to leave alone the collections and arrays that it is given.
    fn untouched_arguments(&self, replay: &Replay, chooser: &CheckChooser) -> Result<Vec<Check>, RunError> {
        let mut checks = Vec::new();
        let arguments =
            inputs(self.cx.before).zip(&replay.fixture.inputs).skip(usize::from(self.cx.before.receiver.is_some()));
        for (value, (argument, _)) in arguments.filter(|_| self.cx.focal.branch_lines.len() > 1) {
            if value
                .node()
                .is_some_and(|it| it.kind() == node::Kind::Array || interface_of(it.kind()).is_some() || is_sink(it))
            {
                let found = CheckChooser { inputs: &[], ..*chooser }.find(Some(argument.clone()), &[])?;
                checks.extend(found.into_iter().next().map(|found| found.check));
            }
        }
        Ok(checks)
    }

    /// A null in the state may only be a part of the input that was not rebuilt, and is then not asserted.
    fn is_sound(&self, replay: &Replay, found: &Found) -> bool {
        *found.expected() != Expr::NULL
            || matches!(found.actual(), Expr::Variable(RESULT, _))
            || !(InputUsage { cx: self.cx, replay }).has_gaps()
    }

    /// Returns the objects and the plain values that a test gives to its call, without those that could be anything's
    /// default.
    fn given_values(&self, replay: &Replay, known: &[(u32, Expr)]) -> Vec<Expr> {
        let Fixture { setup, call, stubs, .. } = &replay.fixture;
        let replies =
            stubs.iter().filter_map(|stub| if let Reply::Returns(value) = &stub.reply { Some(value) } else { None });
        let parts = setup.iter().map(Statement::expr).chain([call]).chain(replies.clone()).flat_map(Expr::all);
        let is_telling = |part: &&Expr| match part {
            Expr::Literal(value) => part.ty().name != "boolean" && *value != default_value(&part.ty().name),
            _ => false,
        };
        let arguments = replay.fixture.inputs.iter().skip(usize::from(self.cx.before.receiver.is_some()));
        let is_receiver = |object: &Expr| self.cx.before.receiver.is_some() && *object == replay.fixture.inputs[0].0;
        let objects = known.iter().map(|(_, object)| object).filter(|object| !is_receiver(object));
        let made = arguments.filter_map(|(input, _)| setup.iter().find(|it| it.variable().as_ref() == Some(input)));
        let empty_lists = replies.filter(|it| it.is_default() && it.ty().name == types::LIST);
        parts.filter(is_telling).chain(empty_lists).chain(objects).chain(made.map(Statement::expr)).cloned().collect()
    }

    /// Returns one check for each of the first mutants that change something which no check shows so far. That may be
    /// deeper within a value, or be state that the call leaves alone.
    fn follow_survivors(
        &self,
        replay: &Replay,
        chooser: &CheckChooser,
        roots: &[Expr],
        mut survivors: Vec<&Mutant>,
    ) -> Result<Vec<Check>, RunError> {
        let (mutator, mut checks) = (Mutator { cx: self.cx, fixture: &replay.fixture }, Vec::new());
        for _ in 0..MOST_SURVIVORS {
            let Some(mutant) = (!survivors.is_empty()).then(|| survivors.remove(0)) else { break };
            let observe = |moment, exprs: &[Expr]| match moment {
                Moment::WithoutTheCall => mutator.observe(mutant, exprs),
                _ => (chooser.observe)(moment, exprs),
            };
            let found = CheckChooser { observe: &observe, ..*chooser }.find(None, roots)?;
            let Some(best) = found.into_iter().filter(|it| self.is_sound(replay, it)).min_by_key(Found::plainness)
            else {
                continue;
            };
            let runs = mutator.run(survivors.iter().copied().chain([mutant]), &[best.actual().clone()])?.runs;
            let is_caught = |mutant: &Mutant| runs.iter().any(|run| run.mutant == mutant.id && !run.changed.is_empty());
            survivors.retain(|mutant| !is_caught(mutant));
            checks.extend(is_caught(mutant).then_some(best.check));
        }
        Ok(checks)
    }

    /// Returns checks on the receiver's simple properties after the call. They are asserted only if a language model
    /// asks for them.
    pub fn spares(&self, replay: &Replay, checks: &[Check]) -> Result<Vec<Check>, Skip> {
        let receiver = View::of(self.cx.before, self.cx.before.receiver.as_ref()).node();
        let Some(receiver) = receiver.filter(|_| self.cx.request.offers_spares && !is_inspector(&self.cx.focal)) else {
            return Ok(Vec::new());
        };
        let getters = self
            .cx
            .classes
            .methods(&receiver.r#type)
            .into_iter()
            .filter(|it| it.parameters.is_empty() && is_inspector(it) && name_of(it) != "toString");
        let calls = getters
            .filter_map(|getter| self.cx.classes.call(&getter, Some(replay.fixture.inputs[0].0.clone()), Vec::new()));
        let calls = Vec::from_iter(
            calls
                .filter(|call| is_plain(&call.ty().name) && checks.iter().all(|check| check.sides()[1] != call))
                .take(MOST_SPARES),
        );
        let observed = replay.fixture.run(self.cx.request.jvm, Moment::AfterTheCall, None, &calls)?.observed;
        let check = |(position, actual)| {
            Some(Check::Equals {
                expected: Expr::Literal(value_at(&observed, position).filter(|it| !it.is_cut())?.value.clone()),
                actual,
            })
        };
        Ok(calls.into_iter().enumerate().filter_map(check).collect())
    }

    /// Whether a test of a void call may do without assertions, since not throwing is all that the call is there for.
    pub fn only_has_to_pass(&self) -> bool {
        self.is_guard() || self.cx.before.arguments.iter().any(|argument| argument.kind.is_none())
    }

    fn is_guard(&self) -> bool {
        let changes_nothing = self.cx.focal.writes.is_empty() && !self.cx.focal.mutates;
        GUARDS.iter().any(|verb| name_of(&self.cx.focal).starts_with(verb))
            || (self.cx.focal.throws_itself && changes_nothing && self.cx.before.receiver.is_none())
    }

    /// Returns calls that read what the focal method wrote, such as `getPrice(sku)` for `setPrice(sku, price)`, or
    /// `contains(item)` for `add(item)`.
    fn counterparts(&self, fixture: &Fixture) -> Vec<Expr> {
        let receiver = View::of(self.cx.before, self.cx.before.receiver.as_ref()).node();
        let (Some(receiver), [(target, _), arguments @ ..]) = (receiver, &fixture.inputs[..]) else {
            return Vec::new();
        };
        let split = |method: &MethodInfo| {
            let name = name_of(method).to_snake_case();
            name.split_once('_').map_or((name.clone(), String::new()), |(verb, noun)| (verb.into(), noun.into()))
        };
        let (_, noun) = split(&self.cx.focal);
        let asks = |method: &MethodInfo| {
            let (verb, other) = split(method);
            let is_alike = likeness(&noun, &other) > 0 || other.is_empty();
            ["contains", "get", "has", "is"].contains(&verb.as_str())
                && is_alike
                && !method.parameters.is_empty()
                && is_inspector(method)
        };
        let call = |method: &MethodInfo| {
            let mut left = arguments.iter().map(|(argument, _)| argument);
            let mut next_for = |parameter: &str| {
                left.find(|argument| self.cx.classes.accepts(parameter, &argument.ty().name)).cloned()
            };
            let given =
                parameter_types(method).iter().map(|parameter| next_for(&parameter.name)).collect::<Option<_>>()?;
            self.cx.classes.call(method, Some(target.clone()), given)
        };
        let mut methods = self.cx.classes.methods(&receiver.r#type);
        methods.retain(|method| asks(method) && !is_inspector(&self.cx.focal));
        methods.sort_by_key(|method| std::cmp::Reverse((likeness(&noun, &split(method).1), method.parameters.len())));
        methods.iter().filter_map(call).take(MOST_COUNTERPARTS).collect()
    }
}

/// Returns a call of a mock that a wrong condition would add. Unless nothing else in the test catches that condition, it
/// must be a call which changes something outside.
fn withheld(runs: &[MutantRun], mutants: &Mutants, is_uncaught: &dyn Fn(&MutantRun) -> bool) -> Vec<MockCall> {
    let is_condition =
        |id| mutants.own.iter().any(|it| it.id == id && [Kind::Negation, Kind::Boundary].contains(&it.kind()));
    let runs = runs.iter().filter(|run| is_condition(run.mutant));
    let calls = runs.flat_map(|run| run.new_calls.iter().map(move |call| (run, call)));
    let calls = Vec::from_iter(calls.filter(|(_, call)| call.collaborator.is_some()));
    let writing = calls.iter().find(|(_, call)| call.method.as_ref().is_some_and(|method| writes(&method.name)));
    Vec::from_iter(writing.or(calls.iter().rfind(|(run, _)| is_uncaught(run))).map(|&(_, call)| call.clone()))
}

fn is_sink(node: &Node) -> bool {
    node.kind() != node::Kind::Object && SINKS.iter().any(|sink| node.r#type.ends_with(sink))
}

/// Checks that an object which is made in the same way has the same hash code. The number itself may change, so it is
/// not pinned.
fn equal_copy_hashes_alike(fixture: &mut Fixture) -> Check {
    let renumber = |expr: &mut Expr| {
        expr.replace(&mut |part| {
            if let Expr::Variable(variable, ty) = part {
                Some(Expr::Variable(VariableId(variable.0 + COPY), ty.clone()))
            } else {
                None
            }
        });
    };
    for mut statement in fixture.setup.clone() {
        renumber(statement.expr_mut());
        if let Statement::Let { variable, name, .. } = &mut statement {
            let is_receiver = matches!(&fixture.inputs[0].0, Expr::Variable(receiver, _) if receiver == variable);
            *name = if is_receiver { "equal".into() } else { name.clone() };
            variable.0 += COPY;
        }
        fixture.setup.push(statement);
    }
    let mut expected = fixture.call.clone();
    renumber(&mut expected);
    Check::Equals { expected, actual: Expr::Variable(RESULT, fixture.call.ty()) }
}

fn is_plain(type_name: &str) -> bool {
    type_name == types::STRING || types::is_primitive(types::unboxed(type_name))
}
