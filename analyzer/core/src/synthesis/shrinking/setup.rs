//! Proposes smaller setups, each with one statement or some elements less.

use std::collections::BTreeSet;

use crate::{
    java::{
        classes::is_jdk,
        expr::{Expr, Statement, VariableId},
    },
    synthesis::reproduce::{Fixture, Reply},
};

/// A collection keeps this many elements, since with one a test could not tell a sum from an assignment.
const FEWEST_ELEMENTS: usize = 2;

/// A smaller fixture.
pub struct Proposal {
    pub fixture: Fixture,
    /// It has fewer elements in a collection, so the call may well have another result.
    pub drops_elements: bool,
}

/// Returns the ways to shrink the statement at this position, the boldest first.
pub fn proposals(fixture: &Fixture, position: usize) -> Vec<Proposal> {
    let edited = |drops_elements, edit: &dyn Fn(&mut Vec<Statement>)| {
        let mut fixture = fixture.clone();
        edit(&mut fixture.setup);
        Proposal { fixture, drops_elements }
    };
    match &fixture.setup[position] {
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
            let shorter = shorter_lists(value).into_iter().map(|value| (true, value));
            let all = shorter.chain(shorter_chains(value).into_iter().map(|value| (false, value)));
            all.map(|(drops, value)| edited(drops, &|setup| *setup[position].expr_mut() = value.clone())).collect()
        }
    }
}

/// Takes out the variables that neither the call nor a stub needs, with the statements that complete their objects.
pub fn without_unused_variables(mut fixture: Fixture) -> Fixture {
    let replies = fixture.stubs.iter().filter_map(|stub| match &stub.reply {
        Reply::Returns(expr) | Reply::Throws(expr) => Some(expr),
        Reply::Default => None,
    });
    let roots = fixture.stubs.iter().flat_map(|stub| &stub.effects).chain(replies).chain([&fixture.call]);
    let mut used: BTreeSet<_> = roots.chain(fixture.pinned.enter.iter().map(Statement::expr)).flat_map(read).collect();
    let is_used = |statement: &Statement, used: &BTreeSet<VariableId>| match statement {
        Statement::Let { variable, .. } => used.contains(variable),
        Statement::Do(step) => read(step).first().is_none_or(|object| used.contains(object)),
    };
    loop {
        let needed = fixture.setup.iter().filter(|it| is_used(it, &used)).flat_map(|it| read(it.expr()));
        let more = Vec::from_iter(needed.filter(|variable| !used.contains(variable)));
        if more.is_empty() {
            break;
        }
        used.extend(more);
    }
    fixture.setup.retain(|statement| is_used(statement, &used));
    fixture.variables.retain(|_, variable| read(variable).iter().all(|it| used.contains(it)));
    fixture
}

/// Returns the variables in an expression. In a step, the first is the object that the step completes.
fn read(expr: &Expr) -> Vec<VariableId> {
    expr.all().into_iter().filter_map(|it| if let Expr::Variable(id, _) = it { Some(*id) } else { None }).collect()
}

fn is_same_step(a: &Expr, b: &Expr) -> bool {
    matches!((a, b), (Expr::Invoke(a), Expr::Invoke(b)) if a.member == b.member && a.target == b.target)
}

/// Shortens the elements of `List.of(…)` and the like, also within a copy constructor.
fn shorter_lists(value: &Expr) -> Vec<Expr> {
    let Expr::Invoke(made) = value else { return Vec::new() };
    let with = |argument: Expr| value.clone().with(|made| made.arguments = vec![argument]);
    match &made.arguments[..] {
        _ if !made.member.class_name.starts_with("java.util.") => Vec::new(),
        [Expr::Array(element, items)] if items.len() > FEWEST_ELEMENTS => {
            let mut kept =
                vec![&items[..FEWEST_ELEMENTS], &items[..items.len().div_ceil(2)], &items[..items.len() - 1]];
            kept.dedup();
            kept.push(&items[1..]);
            kept.into_iter().map(|kept| with(Expr::Array(element.clone(), kept.into()))).collect()
        }
        [inner] => shorter_lists(inner).into_iter().map(with).collect(),
        _ => Vec::new(),
    }
}

/// Leaves out one link of a builder's chain at a time.
fn shorter_chains(value: &Expr) -> Vec<Expr> {
    let Expr::Invoke(link) = value else { return Vec::new() };
    let Some(target) = link.target.as_ref().filter(|_| !is_jdk(&link.member.class_name)) else { return Vec::new() };
    let inner = shorter_chains(target).into_iter().map(|target| value.clone().with(|it| it.target = Some(target)));
    let is_optional = link.ty == target.ty() && matches!(target, Expr::Invoke(_));
    is_optional.then(|| target.clone()).into_iter().chain(inner).collect()
}
