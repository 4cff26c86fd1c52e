//! Brings a field to its recorded value: by a setter, a wither, a builder's method, an adder or an assignment.

use std::cmp::Reverse;

use evertest_proto::{JavaType, MethodInfo, node, value::Kind};

use super::{
    Planner,
    arguments::{self, Source, likeness},
    collections,
    object::{Attempt, Goal},
};
use crate::{
    java::{
        RunError,
        classes::{is_lazy_getter, name_of, parameter_types, return_type},
        expr::{Expr, FieldAccess},
        types::{COLLECTION, MAP, OBJECT, named},
    },
    values::compare::View,
};

const VERBS: [&str; 6] = ["set", "with", "add", "put", "append", "register"];
const ADDERS: [&str; 4] = ["add", "put", "append", "register"];
const MOST_ADDERS: usize = 2;
const MOST_METHODS: usize = 12;
const MOST_REPEATS: i32 = 4;

/// A collection with more items is not filled one call at a time, which would not read well.
const MOST_ITEMS: usize = 20;

impl<'a> Planner<'a> {
    pub(super) fn improve(&mut self, goal: Goal<'a, '_>, mut best: Attempt) -> Result<Attempt, RunError> {
        for (name, value) in plain_values_first(goal.view) {
            if !best.wrong_fields().contains(name) {
                continue;
            }
            // The field's value may refer back to this object, so the best recipe so far must be known while that is
            // planned.
            self.recipes.insert(goal.index, self.recipe_of(&best));
            for attempt in self.modifications(goal, &best, name, value)? {
                if let Some(attempt) = self.trial(goal, attempt)?.filter(|attempt| attempt.distance() < best.distance())
                {
                    best = attempt;
                    break;
                }
            }
        }
        self.recipes.remove(&goal.index);
        Ok(best)
    }

    pub(super) fn set_by_reflection(
        &mut self,
        goal: Goal<'a, '_>,
        mut attempt: Attempt,
    ) -> Result<Option<Attempt>, RunError> {
        self.recipes.insert(goal.index, self.recipe_of(&attempt));
        for (name, value) in plain_values_first(goal.view) {
            if attempt.wrong_fields().contains(name) && self.may_set(goal, name) {
                let step = self.assignment(goal, &attempt, name, value)?;
                attempt.steps.extend(step);
            }
        }
        self.trial(goal, attempt)
    }

    /// Sets the fields that refer back to an object which is still being planned. They cannot be tried yet, so each
    /// gets its likeliest step.
    pub(super) fn close_cycles(&mut self, goal: Goal<'a, '_>, attempt: &mut Attempt) -> Result<(), RunError> {
        for (name, value) in goal.view.fields() {
            let is_open =
                value.index().is_some_and(|node| self.leads_back(node, goal) && !attempt.chain.nodes().contains(&node));
            if is_open && !attempt.is_constant && self.is_needed(name) {
                let as_statement = |other: &Attempt| other.steps.len() > attempt.steps.len();
                match self
                    .modifications(goal, attempt, name, value)?
                    .into_iter()
                    .min_by_key(|other| !as_statement(other))
                {
                    Some(closed) => *attempt = closed,
                    None if self.may_set(goal, name) => {
                        let step = self.assignment(goal, attempt, name, value)?;
                        attempt.steps.extend(step);
                    }
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// Returns the ways to set one field, the likeliest first. None of them has been run yet.
    fn modifications(
        &mut self,
        goal: Goal<'a, '_>,
        from: &Attempt,
        field: &'a str,
        value: View<'a>,
    ) -> Result<Vec<Attempt>, RunError> {
        let chain_type = from.chain.ty().name;
        let owner = if from.finish.is_some() { &chain_type } else { goal.class_name };
        let mut methods = self.classes.methods_where(owner, |method| relevance(method, field) > 0);
        methods.sort_by_cached_key(|method| {
            (Reverse(relevance(method, field)), method.is_deprecated, method.parameters.is_empty())
        });
        let mut attempts = Vec::new();
        let mut unfit = Vec::new();
        for method in &methods {
            match if attempts.len() < MOST_METHODS { self.calls_for(method, field, value)? } else { break } {
                Some(calls) => attempts.extend(
                    calls
                        .into_iter()
                        .try_fold(from.clone(), |attempt, arguments| self.with_call(goal, attempt, method, arguments)),
                ),
                None => unfit.push(method),
            }
        }
        // The other methods, such as `setPaint(0, paint)`, may take arguments that end up deep within the field.
        let parts = arguments::parts_of(field, value);
        let mut by_adders = Vec::new();
        for method in unfit.into_iter().take(MOST_METHODS).filter(|_| !parts.is_empty()) {
            let is_adder = ADDERS.iter().any(|verb| name_of(method).starts_with(verb)) && by_adders.len() < MOST_ADDERS;
            let for_each =
                if is_adder { self.with_call_for_each_entry(goal, from, method, field, value)? } else { None };
            let arguments = self.arguments_among(method, &parts, 0)?;
            let once = self.with_call(goal, from.clone(), method, arguments);
            match for_each {
                Some(for_each) => by_adders.push([Some(for_each), once]),
                None => attempts.extend(once),
            }
        }
        if !from.is_constant {
            let assignment = self.assignment_if(goal, from, field, value, |access| !access.reflective)?;
            for steps in [Vec::from_iter(assignment), self.insertions(goal, from, field, value)?] {
                attempts.extend(
                    (!steps.is_empty()).then(|| Attempt { steps: [&from.steps[..], &steps].concat(), ..from.clone() }),
                );
            }
        }
        // An adder makes its own entries, which may differ from the recorded ones, so it comes after the exact ways.
        attempts.extend(by_adders.into_iter().flatten().flatten());
        Ok(attempts)
    }

    /// Fills a collection through a method that makes each entry from its arguments, as `addItem(product, count)` does.
    fn with_call_for_each_entry(
        &mut self,
        goal: Goal<'a, '_>,
        from: &Attempt,
        adder: &MethodInfo,
        field: &'a str,
        value: View<'a>,
    ) -> Result<Option<Attempt>, RunError> {
        let items = Vec::from_iter(value.items());
        let Some(width) = width_of(value).filter(|width| (2..=MOST_ITEMS).contains(&(items.len() / width))) else {
            return Ok(None);
        };
        let mut attempt = Some(from.clone());
        for (entry, position) in items.chunks(width).zip(0..) {
            let arguments =
                self.arguments_among(adder, &arguments::parts_of_entry(field, entry, goal.view), position)?;
            attempt = attempt.and_then(|attempt| self.with_call(goal, attempt, adder, arguments));
        }
        Ok(attempt)
    }

    /// Returns the likeliest arguments among these values. A leading `int` is taken for a position.
    fn arguments_among(
        &mut self,
        method: &MethodInfo,
        parts: &[Source<'a>],
        position: i32,
    ) -> Result<Vec<Expr>, RunError> {
        let mut arguments = Vec::new();
        for (guesses, parameter) in self.guesses(method, parts).iter().zip(parameter_types(method)) {
            let is_position = parameter.name == "int" && method.parameters.len() > 1 && arguments.is_empty();
            arguments.push(if is_position { Expr::int(position) } else { self.argument(&guesses[0], &parameter)? });
        }
        Ok(arguments)
    }

    /// Returns the arguments for each call of a method: one call with the value, or one for each of its items.
    fn calls_for(
        &mut self,
        method: &MethodInfo,
        field: &str,
        value: View<'a>,
    ) -> Result<Option<Vec<Vec<Expr>>>, RunError> {
        let parameters = parameter_types(method);
        let held =
            value.items().next().filter(|_| value.node().is_some_and(|node| node.kind() == node::Kind::JdkValue));
        let takes_items = width_of(value) == Some(parameters.len())
            && value.items().count() <= MOST_ITEMS * parameters.len()
            && value
                .items()
                .zip(parameters.iter().cycle())
                .all(|(item, parameter)| self.is_instance(item, &parameter.name));
        Ok(match &parameters[..] {
            [] => {
                // A method such as `increment()` is repeated to reach a small count.
                let times =
                    if let Some(Kind::IntValue(count @ 2..=MOST_REPEATS)) = value.value.kind { count } else { 1 };
                Some(vec![Vec::new(); times as usize])
            }
            [only] if self.fits(value, only) && (only.name != OBJECT || !takes_items) => {
                self.passed(value, only, field)?.map(|whole| vec![vec![whole]])
            }
            _ if takes_items => {
                self.items(value, &parameters)?.map(|items| items.chunks(parameters.len()).map(Vec::from).collect())
            }
            [only] if let Some(constructor) = self.wrapper(value, only) => {
                self.wrapped(value, &constructor, field)?.map(|whole| vec![vec![whole]])
            }
            [only] => match held.filter(|held| self.is_instance(*held, &only.name)) {
                Some(held) => self.value(held.value, only, field)?.map(|held| vec![vec![held]]),
                None => None,
            },
            _ => None,
        })
    }

    fn with_call(
        &self,
        goal: Goal,
        mut attempt: Attempt,
        method: &MethodInfo,
        arguments: Vec<Expr>,
    ) -> Option<Attempt> {
        let returned = return_type(method);
        let is_fluent = returned.name == attempt.chain.ty().name
            || (attempt.finish.is_some() && returned.name.ends_with("Builder"));
        if is_fluent {
            let own_type = attempt.chain.ty();
            let call = self.classes.call(method, Some(attempt.chain), arguments)?;
            attempt.chain = if crate::java::types::has_variables(&returned) {
                call.with(|invoke| invoke.ty = own_type)
            } else {
                call
            };
        } else if attempt.finish.is_none() && !attempt.is_constant {
            attempt.steps.push(self.classes.call(method, Some(self.object_of(goal, &attempt)?), arguments)?);
        } else {
            return None;
        }
        Some(attempt)
    }

    fn assignment(
        &mut self,
        goal: Goal<'a, '_>,
        from: &Attempt,
        field: &str,
        value: View<'a>,
    ) -> Result<Option<Expr>, RunError> {
        self.assignment_if(goal, from, field, value, |_| true)
    }

    fn assignment_if(
        &mut self,
        goal: Goal<'a, '_>,
        from: &Attempt,
        field: &str,
        value: View<'a>,
        allowed: fn(&FieldAccess) -> bool,
    ) -> Result<Option<Expr>, RunError> {
        let access =
            self.object_of(goal, from).and_then(|object| self.classes.assignable(object, goal.class_name, field));
        let Some(access) = access.filter(allowed) else {
            return Ok(None);
        };
        Ok(self.value(value.value, &access.ty, field)?.map(|value| Expr::Set(Box::new(access), Box::new(value))))
    }

    /// Fills the collection that the object has made for itself, through its getter or its field.
    fn insertions(
        &mut self,
        goal: Goal<'a, '_>,
        from: &Attempt,
        field: &str,
        value: View<'a>,
    ) -> Result<Vec<Expr>, RunError> {
        let (Some(width), Some(object)) = (width_of(value), self.object_of(goal, from)) else { return Ok(Vec::new()) };
        let lazy = self
            .classes
            .methods_where(goal.class_name, |it| is_lazy_getter(it) && it.writes == [field])
            .into_iter()
            .next();
        let lazy = lazy.and_then(|getter| self.classes.call(&getter, Some(object.clone()), Vec::new()));
        let target = self.classes.read(object, goal.class_name, field).or(lazy);
        let Some(target) =
            target.filter(|target| self.classes.is_subtype(&target.ty().name, [COLLECTION, MAP][width - 1]))
        else {
            return Ok(Vec::new());
        };
        let declared: Vec<JavaType> = (0..width)
            .map(|index| target.ty().arguments.get(index).cloned().unwrap_or_else(|| named(OBJECT)))
            .collect();
        Ok(self.items(value, &declared)?.map_or(Vec::new(), |items| collections::insertions(&target, &items, width)))
    }

    fn object_of(&self, goal: Goal, attempt: &Attempt) -> Option<Expr> {
        Some(Expr::Node(goal.index, self.recipe_of(attempt)?.ty))
    }
}

/// Orders the fields so that an object has what its `hashCode` reads before a cycle puts it into a set.
fn plain_values_first(object: View<'_>) -> Vec<(&str, View<'_>)> {
    let mut fields: Vec<_> = object.fields().collect();
    fields.sort_by_key(|(_, value)| value.node().is_some_and(|node| node.kind() != node::Kind::JdkValue));
    fields
}

/// How many items make an entry of this collection.
fn width_of(value: View) -> Option<usize> {
    match value.node()?.kind() {
        node::Kind::List | node::Kind::Set => Some(1),
        node::Kind::Map => Some(2),
        _ => None,
    }
}

/// Scores how likely a method is to set a field. A score of 0 rules it out.
fn relevance(method: &MethodInfo, field: &str) -> u8 {
    let name = name_of(method);
    let stem = VERBS.iter().find_map(|verb| name.strip_prefix(verb).filter(|rest| !rest.is_empty())).unwrap_or(name);
    let has = |fields: &[String]| fields.iter().any(|other| other == field);
    let changes_something =
        method.mutates || !method.writes.is_empty() || stem != name || !method.parameters.is_empty();
    let by_name = if changes_something { 2 * likeness(stem, field) } else { 0 };
    by_name
        + u8::from(
            (has(&method.writes) && method.writes.len() <= 3)
                || (has(&method.reads) && method.mutates && !method.parameters.is_empty()),
        )
}
