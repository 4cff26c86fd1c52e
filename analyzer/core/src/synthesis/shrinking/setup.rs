//! Proposes smaller setups, each with one statement, one argument or some elements less.

use std::collections::BTreeSet;

use evertest_proto::{JavaType, MethodId, MethodInfo, node};

use crate::{
    java::{
        ClassScope, Classes,
        classes::{flag, id_of, is_jdk, parameter_types},
        expr::{Expr, Invoke, Statement, VariableId},
    },
    rebuild::collections,
    synthesis::{
        context::Context,
        reproduce::{Fixture, Reply},
    },
    test::injectable_bean,
};

/// A collection keeps this many elements, since with one a test could not tell a sum from an assignment.
const FEWEST_ELEMENTS: usize = 2;
/// An argument that the call does not need stays if it takes no more calls than this to make.
const MOST_CALLS_IN_UNUSED_ARGUMENT: usize = 2;
/// A mock with this many stubs is too long to have twice in a list.
const MANY_STUBS: usize = 4;
const MANY_ARGUMENTS: usize = 4;
const MOST_CONSTRUCTORS: usize = 3;
/// This is the node number of a mock that stands for no collaborator. No recording has so many nodes.
const UNUSED_MOCK: u32 = 6 << 24;

/// A smaller fixture.
pub struct Proposal {
    pub fixture: Fixture,
    /// It has fewer elements in a collection, so the call may well have another result.
    pub drops_elements: bool,
}

/// Returns the ways to shrink the statement at this position, the boldest first.
pub fn proposals(cx: &Context, fixture: &Fixture, position: usize) -> Vec<Proposal> {
    if !is_used(&fixture.setup[position], &used_variables(fixture)) {
        return Vec::new();
    }
    let edited = |drops_elements, edit: &dyn Fn(&mut Vec<Statement>)| {
        let mut fixture = fixture.clone();
        edit(&mut fixture.setup);
        Proposal { fixture, drops_elements }
    };
    match &fixture.setup[position] {
        Statement::Do(step) if injects_a_mock(cx, fixture, step) => Vec::new(),
        Statement::Do(step) => {
            let repeats = fixture.setup.iter().filter(|other| is_same_step(other.expr(), step)).count();
            let only_the_first = edited(true, &|setup| {
                let mut seen = 0;
                setup.retain(|other| {
                    seen += usize::from(is_same_step(other.expr(), step));
                    !is_same_step(other.expr(), step) || seen <= FEWEST_ELEMENTS
                });
            });
            let is_last = fixture.setup[position + 1..].iter().all(|other| !is_same_step(other.expr(), step));
            let without = edited(repeats > FEWEST_ELEMENTS, &|setup| drop(setup.remove(position)));
            (is_last && repeats > FEWEST_ELEMENTS + 1).then_some(only_the_first).into_iter().chain([without]).collect()
        }
        Statement::Let { value, .. } => {
            let fewest = if holds_long_mocks(fixture, value) { 1 } else { FEWEST_ELEMENTS };
            let shorter =
                shorter_lists(value, &|items| fewer_elements(items, fewest)).into_iter().map(|value| (true, value));
            let alike = [
                shorter_lists(value, &at_most_one_element),
                shorter_chains(value),
                shorter_constructors(&cx.classes, value),
                plainer_arguments(cx, fixture, value),
            ];
            let all = shorter.chain(alike.into_iter().flatten().map(|value| (false, value)));
            let others = all.map(|(drops, value)| edited(drops, &|setup| *setup[position].expr_mut() = value.clone()));
            let steps = with_setters(&cx.classes, &fixture.setup[position]);
            let apart =
                steps.map(|steps| edited(false, &|setup| drop(setup.splice(position..=position, steps.clone()))));
            with_plainer_argument(cx, fixture, position).into_iter().chain(others).chain(apart).collect()
        }
    }
}

/// Whether a step is one that `@InjectMocks` will take. The tests of a class share those mocks, so each must be proved
/// with all of them.
fn injects_a_mock(cx: &Context, fixture: &Fixture, step: &Expr) -> bool {
    let Expr::Set(field, value) = step else { return false };
    let is_the_mock = |it: &Statement| it.variable().as_ref() == Some(value) && matches!(it.expr(), Expr::Mock(..));
    injectable_bean(&fixture.setup, &fixture.call, &cx.classes).is_some_and(|bean| field.target == bean.variable())
        && fixture.setup.iter().any(is_the_mock)
}

/// Replaces an argument of the call that is a library's own subtype of the parameter's: by that type itself if it is made
/// alike, or by a mock if it takes several arguments to make.
fn with_plainer_argument(cx: &Context, fixture: &Fixture, position: usize) -> Option<Proposal> {
    let (old, Statement::Let { variable, name, value: Expr::Invoke(made), .. }) =
        (fixture.setup[position].variable()?, &fixture.setup[position])
    else {
        return None;
    };
    let Expr::Invoke(call) = &fixture.call else { return None };
    let ty = parameter_types(&cx.focal).into_iter().zip(&call.arguments).find(|(_, given)| **given == old)?.0;
    let is_foreign = cx.request.jvm.scope_of(&made.member.class_name) != ClassScope::Watched;
    let is_plain = made.arguments.len() <= MOST_CALLS_IN_UNUSED_ARGUMENT || is_jdk(&made.member.class_name);
    let mock = || placeholder(cx, ty.clone(), &old).filter(|it| !is_plain && matches!(it, Expr::Mock(..)));
    let value = is_foreign.then(|| as_superclass(&cx.classes, made, &ty).or_else(mock))??;
    let (mut fixture, is_mock) = (fixture.clone(), matches!(value, Expr::Mock(..)));
    fixture.setup[position] = Statement::Let { variable: *variable, ty: ty.clone(), name: name.clone(), value };
    fixture.setup.retain(|it| !matches!(it, Statement::Do(step) if read(step).first() == Some(variable)));
    let new = Expr::Variable(*variable, ty);
    fixture.variables.retain(|_, other| *other != old || !is_mock);
    fixture.variables.values_mut().filter(|other| **other == old).for_each(|other| other.clone_from(&new));
    fixture.exprs_mut().for_each(|expr| expr.replace(&mut |part| (*part == old).then(|| new.clone())));
    Some(Proposal { fixture, drops_elements: false })
}

fn as_superclass(classes: &Classes, made: &Invoke, ty: &JavaType) -> Option<Expr> {
    let class =
        classes.get(&ty.name).filter(|it| it.modifiers & flag::ABSTRACT == 0 && it.type_variables.is_empty())?;
    let is_subclass = made.member.is_constructor() && made.member.class_name != class.name && !is_jdk(&class.name);
    let constructor = classes.method(&MethodId { class_name: class.name.clone(), ..made.member.clone() });
    let constructor = constructor.filter(|it| is_subclass && classes.can_use(&class.name, it.modifiers))?;
    classes.call(&constructor, None, made.arguments.clone())
}

/// Takes out the variables that neither the call nor a stub needs, with the statements that complete their objects.
pub fn without_unused_variables(mut fixture: Fixture) -> Fixture {
    let used = used_variables(&fixture);
    fixture.setup.retain(|statement| is_used(statement, &used));
    fixture.variables.retain(|_, variable| read(variable).iter().all(|it| used.contains(it)));
    fixture
}

fn used_variables(fixture: &Fixture) -> BTreeSet<VariableId> {
    let replies = fixture.stubs.iter().filter_map(|stub| match &stub.reply {
        Reply::Returns(expr) | Reply::Throws(expr) => Some(expr),
        Reply::Default => None,
    });
    let roots = fixture.stubs.iter().flat_map(|stub| &stub.effects).chain(replies).chain([&fixture.call]);
    let roots = roots.chain(fixture.pinned.enter.iter().map(Statement::expr));
    with_dependencies(roots.flat_map(read).collect(), &fixture.setup)
}

/// Adds the variables that it takes to make the objects in these.
fn with_dependencies(mut used: BTreeSet<VariableId>, setup: &[Statement]) -> BTreeSet<VariableId> {
    loop {
        let needed = setup.iter().filter(|it| is_used(it, &used)).flat_map(|it| read(it.expr()));
        let more = Vec::from_iter(needed.filter(|variable| !used.contains(variable)));
        if more.is_empty() {
            return used;
        }
        used.extend(more);
    }
}

fn is_used(statement: &Statement, used: &BTreeSet<VariableId>) -> bool {
    match statement {
        Statement::Let { variable, .. } => used.contains(variable),
        Statement::Do(step) => read(step).first().is_none_or(|object| used.contains(object)),
    }
}

/// Returns the variables in an expression. In a step, the first is the object that the step completes.
fn read(expr: &Expr) -> Vec<VariableId> {
    expr.all().into_iter().filter_map(|it| if let Expr::Variable(id, _) = it { Some(*id) } else { None }).collect()
}

fn is_same_step(a: &Expr, b: &Expr) -> bool {
    matches!((a, b), (Expr::Invoke(a), Expr::Invoke(b)) if a.member == b.member && a.target == b.target)
}

/// Shortens the elements of `List.of(…)` and the like, also within a copy constructor. `parts` chooses what may be left.
fn shorter_lists(value: &Expr, parts: &dyn Fn(&[Expr]) -> Vec<&[Expr]>) -> Vec<Expr> {
    let Expr::Invoke(made) = value else { return Vec::new() };
    let with = |argument: Expr| value.clone().with(|made| made.arguments = vec![argument]);
    match &made.arguments[..] {
        _ if !made.member.class_name.starts_with("java.util.") => Vec::new(),
        [Expr::Array(element, items)] => {
            parts(items).into_iter().map(|kept| with(Expr::Array(element.clone(), kept.into()))).collect()
        }
        [inner] => shorter_lists(inner, parts).into_iter().map(with).collect(),
        _ => Vec::new(),
    }
}

fn holds_long_mocks(fixture: &Fixture, list: &Expr) -> bool {
    let stubs_of = |element: &Expr| {
        let is_its = |node: u32| fixture.variables.get(&node) == Some(element);
        fixture.stubs.iter().filter(|stub| stub.collaborator.is_some_and(is_its)).count()
    };
    list.all().into_iter().any(|element| stubs_of(element) >= MANY_STUBS)
}

fn fewer_elements(items: &[Expr], fewest: usize) -> Vec<&[Expr]> {
    if items.len() <= fewest {
        return Vec::new();
    }
    let mut kept = vec![&items[..fewest], &items[..items.len().div_ceil(2)], &items[..items.len() - 1]];
    kept.dedup();
    kept.push(&items[1..]);
    kept
}

/// Objects take lines to make, so a list keeps fewer of them if that changes nothing at all.
fn at_most_one_element(items: &[Expr]) -> Vec<&[Expr]> {
    match items {
        [Expr::Variable(..)] => vec![&[]],
        [Expr::Variable(..), _] => vec![&items[..1], &items[1..]],
        _ => Vec::new(),
    }
}

/// Calls those of the class's other constructors that take only some of the same arguments, the shortest first.
fn shorter_constructors(classes: &Classes, value: &Expr) -> Vec<Expr> {
    let Expr::Invoke(made) = value else { return Vec::new() };
    let is_plain = made.member.is_constructor() && made.target.is_none() && !is_jdk(&made.member.class_name);
    let (Some(class), Some(longer), true) =
        (classes.get(&made.member.class_name), classes.method(&made.member), is_plain)
    else {
        return Vec::new();
    };
    let call = |shorter: &MethodInfo| {
        let mut given = longer.parameters.iter().zip(&made.arguments);
        let arguments = shorter.parameters.iter().map(|own| Some(given.find(|(other, _)| *other == own)?.1.clone()));
        let call = classes.call(shorter, None, arguments.collect::<Option<_>>()?)?;
        Some(call.with(|call| (call.ty, call.diamond) = (made.ty.clone(), made.diamond)))
    };
    let mut shorter = Vec::from_iter(class.methods.iter().filter(|it| {
        id_of(it).is_constructor()
            && it.parameters.len() < longer.parameters.len()
            && it.modifiers & flag::PUBLIC >= longer.modifiers & flag::PUBLIC
            && classes.can_use(&class.name, it.modifiers)
            && !it.is_deprecated
    }));
    shorter.sort_by_key(|it| it.parameters.len());
    shorter.into_iter().filter_map(call).take(MOST_CONSTRUCTORS).collect()
}

/// Replaces a constructor with many arguments by the one without any, and a setter for each. The setters that the call does
/// not need can then be left out.
fn with_setters(classes: &Classes, statement: &Statement) -> Option<Vec<Statement>> {
    let (Expr::Invoke(made), object) = (statement.expr(), statement.variable()?) else { return None };
    let class = &made.member.class_name;
    let is_long =
        made.member.is_constructor() && made.arguments.len() >= MANY_ARGUMENTS && made.ty.arguments.is_empty();
    let longer = classes.method(&made.member).filter(|_| is_long && made.target.is_none() && !is_jdk(class))?;
    let plain = classes.method(&MethodId { descriptor: "()V".into(), ..made.member.clone() })?;
    let mut declaration = statement.clone();
    *declaration.expr_mut() = classes.call(&plain, None, Vec::new()).filter(|_| plain.modifiers & flag::PUBLIC != 0)?;
    let given = longer.parameters.iter().zip(&made.arguments).filter(|(_, argument)| **argument != Expr::NULL);
    let steps = given.map(|(parameter, argument)| {
        let step = classes.write(object.clone(), class, &parameter.name, argument.clone())?;
        matches!(step, Expr::Invoke(_)).then_some(Statement::Do(step))
    });
    [Some(declaration)].into_iter().chain(steps).collect()
}

/// Replaces one argument at a time that takes much code to make: a collection by an empty one, an object of an interface
/// by a mock, and any other by null.
fn plainer_arguments(cx: &Context, fixture: &Fixture, value: &Expr) -> Vec<Expr> {
    let (Expr::Invoke(made), classes) = (value, &cx.classes) else { return Vec::new() };
    let method = classes
        .method(&made.member)
        .filter(|it| !is_jdk(&made.member.class_name) && made.target.is_none() && it.modifiers & flag::VARARGS == 0);
    let Some(method) = method else { return Vec::new() };
    let size = |argument: &Expr| -> usize {
        let used = with_dependencies(read(argument).into_iter().collect(), &fixture.setup);
        let parts = fixture.setup.iter().filter(|it| is_used(it, &used)).flat_map(|it| it.expr().all());
        parts.filter(|part| matches!(part, Expr::Invoke(_) | Expr::Mock(..))).count()
    };
    let plainer = |(position, parameter): (usize, JavaType)| {
        let mut arguments = made.arguments.clone();
        let argument = arguments.get_mut(position).filter(|argument| size(argument) > MOST_CALLS_IN_UNUSED_ARGUMENT)?;
        *argument = placeholder(cx, parameter, argument)?;
        Some(
            classes
                .call(&method, None, arguments)?
                .with(|call| (call.ty, call.diamond) = (made.ty.clone(), made.diamond)),
        )
    };
    parameter_types(&method).into_iter().enumerate().filter_map(plainer).collect()
}

fn placeholder(cx: &Context, parameter: JavaType, argument: &Expr) -> Option<Expr> {
    let kinds = [node::Kind::List, node::Kind::Set, node::Kind::Map];
    if let Some(kind) = kinds.into_iter().find(|&kind| collections::interface_of(kind) == Some(&parameter.name)) {
        let ty = JavaType { arguments: argument.ty().arguments, ..parameter };
        return collections::constant(kind, Vec::new(), ty, cx.request.release);
    }
    let class = cx.classes.get(&parameter.name).filter(|class| !is_jdk(&class.name))?;
    let is_mockable = class.modifiers & flag::INTERFACE != 0
        && class.type_variables.is_empty()
        && cx.classes.can_name(&class.name)
        && cx.classes.has_mockito();
    Some(if is_mockable { Expr::Mock(UNUSED_MOCK, parameter) } else { Expr::NULL })
}

/// Leaves out one link of a builder's chain at a time.
fn shorter_chains(value: &Expr) -> Vec<Expr> {
    let Expr::Invoke(link) = value else { return Vec::new() };
    let Some(target) = link.target.as_ref().filter(|_| !is_jdk(&link.member.class_name)) else { return Vec::new() };
    let inner = shorter_chains(target).into_iter().map(|target| value.clone().with(|it| it.target = Some(target)));
    let is_optional = link.ty == target.ty() && matches!(target, Expr::Invoke(_));
    is_optional.then(|| target.clone()).into_iter().chain(inner).collect()
}
