//! Plans how a stub calls back the functions that it is given.

use evertest_proto::{Callback, CollaboratorCall, JavaType, MethodInfo, collaborator_call::Outcome, node};

use crate::{
    java::{
        RunError,
        classes::{flag, id_of, name_of, parameter_types},
        expr::{Expr, default_value},
        types::{self, LIST, OBJECT, generic, named},
    },
    rebuild::{Planner, collections},
    synthesis::context::Context,
    values::compare::View,
};

/// Writes the callbacks of one recorded call.
pub struct CallbackPlanner<'a> {
    pub cx: &'a Context<'a>,
    pub call: &'a CollaboratorCall,
}

impl<'a> CallbackPlanner<'a> {
    /// Returns one call for each recorded callback, or none if a test cannot write them all. `mock` has `method`.
    pub fn calls(
        &self,
        planner: &mut Planner<'a>,
        mock: &JavaType,
        method: &MethodInfo,
    ) -> Result<Vec<Expr>, RunError> {
        let mut calls = Vec::new();
        for callback in &self.call.callbacks {
            let function = self.cx.function_type(Some(mock), method, callback.function as usize);
            let Some((function, called)) = function.and_then(|it| Some((it.clone(), self.method_of(&it, callback)?)))
            else {
                return Ok(Vec::new());
            };
            let bindings = self.cx.classes.bindings_of(&function, &id_of(&called).class_name);
            let mut arguments = Vec::new();
            for (value, parameter) in callback.arguments.iter().zip(parameter_types(&called)) {
                let declared = types::substitute(&parameter, &bindings);
                // The function may not use an argument that cannot be rebuilt, and the replay shows whether it does.
                arguments
                    .push(planner.value(value, &declared, "")?.unwrap_or(Expr::Literal(default_value(&declared.name))));
            }
            let target = Expr::Argument { call: None, index: callback.function, ty: function };
            calls.push(self.cx.classes.call(&called, Some(target), arguments).map(|call| Expr::Callback(call.into())));
        }
        Ok(calls.into_iter().collect::<Option<_>>().unwrap_or_default())
    }

    /// If the collaborator answered with what the functions returned, takes those from `calls` and builds the answer
    /// from them. A fault in a function then shows in the result.
    pub fn answer(&self, planner: &Planner, calls: &mut Vec<Expr>) -> Option<Expr> {
        self.built_from(planner, self.call, calls)
    }

    /// A fluent API takes a function in one call, and gives its results in the next, as in `query(mapper).list()`. This
    /// makes `calls` add to `results`, and returns the position of that next call with its answer.
    pub fn later_answer(&self, planner: &Planner, calls: &mut [Expr], results: &Expr) -> Option<(usize, Expr)> {
        let Some(Outcome::Answer(answer)) = &self.call.outcome else { return None };
        let next = View::of(self.cx.before, Some(answer)).index()?;
        let get = |at| Expr::jdk("java.util.List#get(int)", Some(results.clone()), vec![Expr::int(at)], named(OBJECT));
        let mut later = self.cx.capture.collaborator_calls.iter().enumerate();
        let (position, built) = later.find_map(|(position, call)| {
            let mut each = Vec::from_iter((0..calls.len() as i32).map(|at| Expr::Callback(get(at).into())));
            let takes_them = call.collaborator == Some(next) && call.callbacks.is_empty();
            Some((position, self.built_from(planner, Some(call).filter(|_| takes_them)?, &mut each)?))
        })?;
        for call in calls {
            *call = Expr::jdk(
                "java.util.List#add(java.lang.Object)",
                Some(results.clone()),
                vec![call.clone()],
                named("boolean"),
            );
        }
        Some((position, if built.ty().name == LIST { results.clone() } else { built }))
    }

    fn built_from(&self, planner: &Planner, answered: &CollaboratorCall, calls: &mut Vec<Expr>) -> Option<Expr> {
        let Some(Outcome::Answer(answer)) = &answered.outcome else { return None };
        let answer = View::of(self.cx.before, Some(answer));
        let results = self.call.callbacks.iter().map(|it| it.result.as_ref()).collect::<Option<Vec<_>>>()?;
        if calls.is_empty() || answered.answer_unused {
            return None;
        }
        if results.last() == Some(&answer.value) {
            return calls.pop();
        }
        let node = answer.node()?;
        let items = if self.call.callbacks_cut { node.items.get(..results.len())? } else { &node.items };
        if !items.iter().eq(results) {
            return None;
        }
        let wrapped = |member: &str| Expr::jdk(member, None, calls.clone(), named(&node.r#type));
        let built = match (node.kind(), node.r#type.as_str()) {
            (node::Kind::JdkValue, "java.util.Optional") => wrapped("java.util.Optional#ofNullable(java.lang.Object)"),
            (node::Kind::JdkValue, future @ "java.util.concurrent.CompletableFuture") => {
                wrapped(&format!("{future}#completedFuture(java.lang.Object)"))
            }
            (node::Kind::Sequence, _) => planner.sequence_of(&node.r#type, calls.clone(), None, &named(OBJECT))?,
            (node::Kind::List, _) => self.list(answer, calls.clone())?,
            _ => return None,
        };
        calls.clear();
        Some(built)
    }

    fn list(&self, recorded: View, items: Vec<Expr>) -> Option<Expr> {
        // `List.of` takes no null.
        let release = if recorded.items().any(|it| it.value.kind.is_none()) { 8 } else { self.cx.request.release };
        let list = collections::constant(node::Kind::List, items, generic(LIST, vec![named(OBJECT)]), release)?;
        Some(match self.cx.unchanged_collections().contains(&recorded.index()?) {
            true => list,
            false => Expr::jdk("java.util.ArrayList#<init>(java.util.Collection)", None, vec![list.clone()], list.ty())
                .with(|it| it.diamond = true),
        })
    }

    /// The recording may name an anonymous class's own method, so this finds the one that it overrides.
    fn method_of(&self, function: &JavaType, callback: &Callback) -> Option<MethodInfo> {
        let name = &callback.method.as_ref()?.name;
        let methods = self.cx.classes.lineage(&function.name).into_iter().flat_map(|class| class.methods.clone());
        methods
            .filter(|it| it.modifiers & flag::STATIC == 0 && self.cx.classes.can_use(&function.name, it.modifiers))
            .find(|it| name_of(it) == name && it.parameters.len() == callback.arguments.len())
    }
}
