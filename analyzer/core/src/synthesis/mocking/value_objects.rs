//! Writes an argument of a mock as an equal object, where its class compares by value. The test then needs no captor.

use std::collections::BTreeSet;

use evertest_proto::{Node, State, node, value::Kind};

use crate::{
    java::{
        ClassScope, RunError,
        classes::{is_jdk, name_of},
        expr::{Expr, Statement},
        types::named,
    },
    rebuild::{Options, Planner, Trials, jdk},
    synthesis::{
        checks::value_at,
        context::Context,
        reproduce::{Moment, Replay},
    },
    values::compare::{View, is_cached_hash, reachable},
};

/// An object that takes more parts than this to write is checked part by part.
const LARGEST: usize = 12;

/// Returns one expression that makes an object equal to `value`, which is what `argument` holds in the replay.
pub fn equal_object(
    cx: &Context,
    replay: &Replay,
    known: &[(u32, Expr)],
    value: View,
    argument: Expr,
) -> Result<Option<Expr>, RunError> {
    let parts = reachable(std::iter::once(value), &|_| true);
    let Some(object) = value.node().filter(|node| node.kind() == node::Kind::Object && parts.len() <= LARGEST) else {
        return Ok(None);
    };
    // An object of the setup has to be named, and not made again.
    let is_new = |node: &Node| node.recorded.is_none_or(|it| !known.iter().any(|(other, _)| *other == it));
    if !parts.iter().filter_map(|part| part.node()).all(|node| is_new(node) && compares_by_value(cx, node)) {
        return Ok(None);
    }
    let options = Options {
        release: cx.request.release,
        unchanged: parts.iter().filter_map(|part| part.index()).collect(),
        focal_class: cx.behaviour.focal().class_name.clone(),
        ..Options::default()
    };
    let trials = Trials::default();
    let mut planner = Planner::new(cx.classes, value.heap, options, &trials);
    let Some(planned) = planner.value(value.value, &named(&object.r#type), "")? else { return Ok(None) };
    let mut script = planner.script();
    let variable = script.resolve(&planned);
    let Some(made) = inlined(variable, &script.statements).filter(|it| it.all().len() <= LARGEST) else {
        return Ok(None);
    };
    let is_equal = are_equal(made.clone(), argument);
    let observed = replay.fixture.run(cx.request.jvm, Moment::AfterTheCall, None, &[is_equal])?.observed;
    Ok(is_true(&observed, 0).then_some(made))
}

/// Returns the expression that asks whether two objects are equal.
pub fn are_equal(one: Expr, other: Expr) -> Expr {
    Expr::jdk("java.util.Objects#equals(java.lang.Object,java.lang.Object)", None, vec![one, other], named("boolean"))
}

pub fn is_true(observed: &[State], index: usize) -> bool {
    value_at(observed, index).is_some_and(|it| it.value.kind == Some(Kind::BooleanValue(true)))
}

/// An entity's `equals` reads only its id, and would let a wrong value in any other field pass.
fn compares_by_value(cx: &Context, node: &Node) -> bool {
    let reads_every_field = || {
        let lineage = cx.classes.lineage(&node.r#type);
        let methods = lineage.iter().filter(|class| !is_jdk(&class.name)).flat_map(|class| &class.methods);
        let compared =
            BTreeSet::from_iter(methods.clone().filter(|it| name_of(it) == "equals").flat_map(|it| &it.reads));
        let is_of_a_library = cx.request.jvm.scope_of(&node.r#type) != ClassScope::Watched
            && node.fields.iter().all(|it| it.name != "id");
        let mut fields = node.fields.iter().map(|field| &field.name);
        lineage.first().is_some_and(|class| class.is_record)
            || (is_of_a_library && methods.clone().any(|it| name_of(it) == "equals"))
            || (!compared.is_empty()
                && fields.all(|it| compared.contains(it) || is_cached_hash(std::slice::from_ref(it))))
    };
    !node.cut
        && match node.kind() {
            node::Kind::Object => reads_every_field(),
            node::Kind::JdkValue => jdk::has_equals(&node.r#type),
            kind => [node::Kind::List, node::Kind::Set, node::Kind::Map].contains(&kind),
        }
}

/// Puts the value of each variable in its place. Returns `None` if an object takes further statements to complete.
fn inlined(mut expr: Expr, statements: &[Statement]) -> Option<Expr> {
    for statement in statements.iter().rev() {
        let variable = statement.variable()?;
        expr.replace(&mut |part| (*part == variable).then(|| statement.expr().clone()));
    }
    Some(expr)
}
