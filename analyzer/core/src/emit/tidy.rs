//! Gives a test the variables that a person would have written. The planner gives one to every object, and none to a
//! part of a result.

use evertest_proto::{Value, value::Kind};

use super::printer::is_plain_executor;
use crate::{
    java::{
        Classes,
        expr::{Expr, Statement, VariableId, Variables},
        types::OBJECT,
    },
    test::Draft,
};

/// Values up to roughly this many characters are inlined. The second limit is for those outside the focal call.
const SHORT: usize = 45;
const SHORT_WITHIN_AN_OBJECT: usize = 160;

/// Puts the value of each variable that is used once, and is short, where it is used.
pub fn inline_variables(mut draft: Draft) -> Draft {
    let mut position = 0;
    while let Some(statement) = draft.setup.get(position) {
        position += 1;
        let Statement::Let { variable, value, .. } = statement.clone() else { continue };
        if should_inline(&draft, variable, &value) {
            position -= 1;
            draft.setup.remove(position);
            let Draft { setup, pinned, call, checks, verifications, .. } = &mut draft;
            let statements =
                [setup, &mut pinned.enter, &mut pinned.inside, checks, verifications].into_iter().flatten();
            for expr in statements.map(Statement::expr_mut).chain([call]) {
                expr.replace(&mut |part| is(part, variable).then(|| value.clone()));
            }
        }
    }
    draft
}

/// Moves a new object's declaration past the steps that complete the object before it.
pub fn declare_late(setup: &mut [Statement]) {
    for position in 1..setup.len() {
        let [declaration @ Statement::Let { variable, value: Expr::Invoke(made), .. }, Statement::Do(step)] =
            &setup[position - 1..=position]
        else {
            continue;
        };
        let is_independent = made.member.is_constructor()
            && declaration.expr().all().iter().all(|part| !matches!(part, Expr::Variable(..)))
            && step.all().iter().all(|part| !is(part, *variable) && !matches!(part, Expr::Invoke(it) if it.imported));
        if is_independent {
            setup.swap(position - 1, position);
        }
    }
}

/// Returns every top-level expression of the test.
pub fn expressions(draft: &Draft) -> Vec<&Expr> {
    let statements = [&draft.setup, &draft.pinned.enter, &draft.pinned.inside, &draft.checks, &draft.verifications];
    statements.into_iter().flatten().map(Statement::expr).chain([&draft.call]).collect()
}

pub fn fits_in_assertion(call: &Expr, expected: &Expr) -> bool {
    // javac cannot choose among the overloads of `assertEquals` for a method that returns any `T`.
    let is_inferred = matches!(call, Expr::Invoke(invoke) if invoke.member.return_type() != invoke.ty.name);
    !is_inferred && length(call) + length(expected) <= 2 * SHORT
}

/// Puts a value into a variable if several assertions go through the same accessors to reach it.
pub fn name_shared_parts(draft: &mut Draft, classes: &Classes) {
    let mut variables = Variables::series(5);
    for statements in [&mut draft.checks, &mut draft.verifications] {
        while let Some(part) = longest_shared_part(statements, classes) {
            let (declaration, variable) = variables.declare("", part.ty(), part.clone());
            let first = statements.iter().position(|it| it.expr().all().contains(&&part)).unwrap_or_default();
            for statement in statements.iter_mut() {
                statement.expr_mut().replace(&mut |other| (*other == part).then(|| variable.clone()));
            }
            statements.insert(first, declaration);
        }
    }
}

fn longest_shared_part(statements: &[Statement], classes: &Classes) -> Option<Expr> {
    let actuals = statements.iter().filter_map(|statement| match statement {
        Statement::Do(Expr::Assert(check)) => Some(check.sides()[1]),
        _ => None,
    });
    let parts = Vec::from_iter(actuals.flat_map(|actual| actual.all().into_iter().skip(1)));
    let is_worth_it = |part: &&&Expr| {
        let (ty, uses) = (part.ty(), parts.iter().filter(|other| other == part).count());
        let steps =
            part.all().iter().filter(|it| matches!(it, Expr::Invoke(_) | Expr::Cast(..) | Expr::Index(..))).count();
        let is_raw = classes.get(&ty.name).is_none_or(|class| class.type_variables.len() != ty.arguments.len());
        uses > 1
            && steps > 0
            && (steps > 1 || uses > 2 || matches!(part, Expr::Cast(..)))
            && ty.name != OBJECT
            && !is_raw
            && classes.can_name(&ty.name)
    };
    parts.iter().filter(is_worth_it).max_by_key(|part| part.all().len()).map(|&part| part.clone())
}

fn should_inline(draft: &Draft, variable: VariableId, value: &Expr) -> bool {
    if matches!(value, Expr::Get(field) if field.target.is_none()) {
        return true;
    }
    let parts: Vec<_> = expressions(draft).into_iter().flat_map(Expr::all).collect();
    let mut users =
        parts.iter().flat_map(|user| user.parts().into_iter().filter(|part| is(part, variable)).map(move |_| *user));
    let (Some(user), 1) = (users.next(), parts.iter().filter(|part| is(part, variable)).count()) else { return false };
    let in_the_call = draft.call.all().iter().any(|part| std::ptr::eq(*part, user));
    let is_within = |statements: &[Statement]| {
        statements.iter().flat_map(|statement| statement.expr().all()).any(|part| std::ptr::eq(part, user))
    };
    let has_mock = value.all().iter().any(|part| matches!(part, Expr::Mock(..) | Expr::PartialMock(..)));
    let is_in_a_callback =
        has_mock && parts.iter().any(|it| matches!(it, Expr::Callback(call) if std::ptr::eq(&**call, user)));
    match user {
        // Making a mock or calling a mocked static method in the middle of a stubbing makes Mockito report that
        // stubbing as unfinished.
        _ if is_within(&draft.pinned.inside) => false,
        // A method reference needs a type to take on, and a mock that a stub hands to a function needs a name.
        _ if is_plain_executor(value) || is_in_a_callback => false,
        Expr::Invoke(invoke)
            if has_mock && !(value.ty().arguments.is_empty() && (in_the_call || invoke.member.is_constructor())) =>
        {
            false
        }
        _ if has_mock && !matches!(user, Expr::Invoke(_)) => false,
        Expr::Assert(_) => false,
        Expr::Invoke(invoke) if invoke.target.as_ref().is_some_and(|target| is(target, variable)) => false,
        Expr::Invoke(invoke)
            if invoke.spreads
                && matches!(value, Expr::Array(..))
                && invoke.arguments.last().is_some_and(|last| is(last, variable)) =>
        {
            true
        }
        // An expression within a cast has no target type to infer its type arguments from.
        Expr::Cast(..) if !value.ty().arguments.is_empty() => false,
        Expr::Get(_) => false,
        _ => length(value) <= if in_the_call { SHORT } else { SHORT_WITHIN_AN_OBJECT },
    }
}

fn is(expr: &Expr, variable: VariableId) -> bool {
    matches!(expr, Expr::Variable(other, _) if *other == variable)
}

fn length(expr: &Expr) -> usize {
    let own = match expr {
        Expr::Literal(Value { kind: Some(Kind::Text(text)) }) => text.utf8.len() + text.utf16.len() + 4,
        Expr::Bytes(bytes) => bytes.len() + 30,
        Expr::Invoke(invoke) if invoke.target.is_some() => invoke.member.name.len() + 3,
        Expr::Invoke(invoke) => {
            evertest_proto::simple_name(&invoke.member.class_name).len() + invoke.member.name.len() + 2
        }
        Expr::Array(..) => 0,
        _ => 6,
    };
    own + expr.parts().into_iter().map(length).sum::<usize>()
}
