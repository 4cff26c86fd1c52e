//! Finds the conditions in the source that decided a call, and says how each came out.

use evertest_proto::{MethodInfo, Mutant};

use super::{
    Call,
    phrases::{Phrases, opposite},
};
use crate::{
    java::{Condition, Role, Term, classes::return_type},
    synthesis::context::Context,
};

/// Whether something is logged is never what a test is about.
const LOG_LEVEL_CHECKS: [&str; 6] =
    ["isTraceEnabled", "isDebugEnabled", "isInfoEnabled", "isWarnEnabled", "isErrorEnabled", "isLoggable"];

/// A condition, stated as it came out.
pub struct Decision {
    pub text: String,
    /// The position of its line among the hints.
    pub hint: usize,
    pub weight: Weight,
}

/// How likely a decision is to be what a call is about, the likeliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// It led into the block that it guards, at least for one element of a loop, or something missing led into the other.
    Entered,
    /// It only found that something is missing or empty and passed a block by, or that something is there and entered one.
    Presence,
    /// It passed a block by, or was only a step on the way into one.
    Passed,
}

/// Returns the decisions on the hinted lines that make a difference. Within a line, the one that was made last comes first.
pub fn decisions(cx: &Context, call: &Call, phrases: &Phrases) -> Vec<Decision> {
    let mut decisions = Vec::new();
    for (position, hint) in cx.request.hints.iter().enumerate() {
        let path = cx.behaviour.paths.iter().find(|path| path.method.as_ref() == Some(&hint.method));
        let (Some(path), Some(method)) = (path, cx.classes.method(&hint.method)) else { continue };
        let branches = (0..).zip(&method.branch_comparisons).zip(&method.branch_lines);
        let branches = branches.filter(|((_, comparison), line)| **line == hint.line && !comparison.is_empty());
        let branches = Vec::from_iter(branches.map(|(branch, _)| branch));
        let conditions = cx.request.source.conditions(&hint.method, hint.line);
        // Each jump has two branches. If the counts differ, the compiler has added or left out some.
        if branches.len() != 2 * conditions.len() {
            continue;
        }
        for (index, (condition, jump)) in conditions.iter().zip(branches.chunks(2)).enumerate().rev() {
            let negates_it = |it: &&Mutant| {
                (it.method.as_ref(), it.line, it.position as usize, it.on_line as usize)
                    == (Some(&hint.method), hint.line, index, conditions.len())
            };
            let taken = jump.iter().filter(|(branch, _)| path.branches.contains(branch));
            let taken = Vec::from_iter(taken.map(|(_, comparison)| comparison.as_str()));
            let stated = match guards_lazy_field(&condition.term, &method) {
                _ if call.idle_negations.iter().any(negates_it) => None,
                _ if is_about_own_parameter(cx, &condition.term, &method) => None,
                true => (taken == ["=="]).then(|| ("FirstCalled".into(), Weight::Presence)),
                false => state(condition, &taken, phrases),
            };
            decisions.extend(stated.map(|(text, weight)| Decision { text, hint: position, weight }));
        }
    }
    decisions
}

/// Whether a helper's condition is about one of its parameters, by a name that the test's reader will not find in the call.
fn is_about_own_parameter(cx: &Context, term: &Term, helper: &MethodInfo) -> bool {
    let Term::Binary(left, _, right) = term else { return false };
    let (Term::Name(name), Term::Null) = (&**left, &**right) else { return false };
    let takes = |method: &MethodInfo| method.parameters.iter().any(|parameter| parameter.name == *name);
    takes(helper) && !takes(&cx.focal) && !cx.focal.reads.contains(name)
}

/// Whether a term compares a field with null, and the method, which is given nothing, fills that field.
fn guards_lazy_field(term: &Term, method: &MethodInfo) -> bool {
    let Term::Binary(left, _, right) = term else { return false };
    let is_filled = matches!(&**left, Term::Name(field) if method.writes.contains(field));
    is_filled && **right == Term::Null && method.parameters.is_empty() && return_type(method).name != "void"
}

/// `taken` has the comparisons of the bytecode that held: one, or both within a loop.
fn state(condition: &Condition, taken: &[&str], phrases: &Phrases) -> Option<(String, Weight)> {
    let Condition { term, enters_when, is_decisive, has_alternative, role } = condition;
    if matches!(term, Term::Call { name, .. } if LOG_LEVEL_CHECKS.contains(&name.as_str())) {
        return None;
    }
    let (holds, weight) = match (role, taken) {
        (Role::ForEach, ["==" | ">="]) => return Some((format!("{}IsEmpty", phrases.noun(term)?), Weight::Presence)),
        (Role::Choice, [_, _]) => (*enters_when, Weight::Entered),
        (Role::Choice | Role::Loop, [comparison]) => {
            let holds = holds(term, comparison)?;
            (holds, if holds == *enters_when { Weight::Entered } else { Weight::Passed })
        }
        _ => return None,
    };
    let text = phrases.statement(term, holds)?;
    let says = |endings: &[&str]| endings.iter().any(|ending| text.ends_with(ending));
    let is_missing = phrases.finds_nothing(term, holds);
    let weight = match weight {
        Weight::Passed if *has_alternative && (is_missing || says(&["IsNull"])) => Weight::Entered,
        Weight::Passed if is_missing => Weight::Presence,
        Weight::Passed if says(&["IsNull", "IsEmpty", "IsBlank", "IsNotPresent", "HasNoText", "HasNoLength"]) => {
            Weight::Presence
        }
        Weight::Entered if !is_decisive => Weight::Passed,
        Weight::Entered if says(&["Found"]) && !is_missing => Weight::Presence,
        Weight::Entered
            if !matches!(term, Term::Binary(left, ..) if matches!(&**left, Term::Call { arguments, .. } if !arguments.is_empty()))
                && says(&["IsNotNull", "IsNotEmpty", "IsNotBlank", "IsPresent", "HasText", "HasLength"]) =>
        {
            Weight::Presence
        }
        weight => weight,
    };
    Some((text, weight))
}

/// Tells a condition's value from the comparison that held in the bytecode.
fn holds(term: &Term, comparison: &str) -> Option<bool> {
    let written = match term {
        Term::Binary(_, operator, _) if opposite(operator).is_some() => operator,
        // A boolean is true if it differs from zero.
        _ => "!=",
    };
    (comparison == written || Some(comparison) == opposite(written)).then_some(comparison == written)
}
