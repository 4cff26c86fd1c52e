//! Plans how mocks answer, and what they do to their arguments.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use evertest_proto::{
    Change, CollaboratorCall, JavaType, MethodInfo, Node, collaborator_call::Outcome, node, simple_name,
};

use super::{Pinner, ReplayOptions, Reply, callbacks::CallbackPlanner, stub::Stub};
use crate::{
    java::{
        RunError,
        classes::{id_of, name_of, return_type},
        expr::{Expr, Statement, Variables},
        types::{self, COLLECTION, LIST, OBJECT, generic, named},
    },
    rebuild::{Planner, collections},
    synthesis::{context::Context, threads::direct_executors},
    values::compare::{View, node_value},
};

/// Turns the recorded calls of collaborators into stubs.
pub struct StubPlanner<'a> {
    pub cx: &'a Context<'a>,
}

impl<'a> StubPlanner<'a> {
    /// Plans the stubs of the mocks that `roots` refer to, and of those that come as their answers.
    /// The statements declare the lists in which stubs keep the results of their callbacks.
    pub fn stubs(
        &self,
        planner: &mut Planner<'a>,
        mut roots: Vec<Expr>,
        options: &ReplayOptions,
    ) -> Result<(Vec<Stub>, Vec<Statement>), RunError> {
        let (mut stubs, mut declarations) = (Vec::new(), Vec::new());
        let (mut variables, mut later_answers) = (Variables::series(10), BTreeMap::new());
        let direct = direct_executors(self.cx.capture);
        for (position, call) in self.cx.capture.collaborator_calls.iter().enumerate() {
            let mock = match call.collaborator {
                Some(node) if direct.contains(&node) => None,
                Some(node) => planner.needed_for(&roots).remove(&node),
                None => Pinner { cx: self.cx }.is_mocked_statically(call, options).then(|| named(OBJECT)),
            };
            let method = call.method.as_ref().and_then(|id| self.cx.classes.resolve(id));
            let (Some(mock), Some(method)) = (mock, method) else { continue };
            let callbacks = CallbackPlanner { cx: self.cx, call };
            let mut effects = callbacks.calls(planner, &mock, &method)?;
            // What changes within a function is that function's own doing.
            let is_function = |node: u32| {
                call.callbacks.iter().any(|it| {
                    call.arguments
                        .iter()
                        .any(|given| given.arguments.get(it.function as usize) == Some(&node_value(node)))
                })
            };
            let reply = match later_answers.remove(&position).or_else(|| callbacks.answer(planner, &mut effects)) {
                Some(answer) => Reply::Returns(answer),
                None => {
                    let list = generic(LIST, vec![named(OBJECT)]);
                    let empty = Expr::jdk("java.util.ArrayList#<init>()", None, Vec::new(), list.clone());
                    let (declaration, results) = variables.declare("results", list, empty.with(|it| it.diamond = true));
                    if let Some((later, answer)) = callbacks.later_answer(planner, &mut effects, &results) {
                        later_answers.insert(later, answer);
                        declarations.push(declaration);
                    }
                    self.reply(planner, call, &method, &mock)?
                }
            };
            for change in call.changes.iter().filter(|change| !is_function(change.node)) {
                effects.extend(self.effect(planner, call, change)?.unwrap_or_default());
            }
            let mut stub = Stub {
                position,
                collaborator: call.collaborator,
                method,
                effects,
                reply,
                answer_unused: call.answer_unused,
                arguments: call.arguments.iter().flat_map(|given| given.arguments.clone()).collect(),
            };
            roots.extend(stub.exprs_mut().map(|expr| expr.clone()));
            stubs.push(stub);
        }
        Ok((stubs, declarations))
    }

    /// Rebuilds a call's answer. One that cannot be rebuilt is left to Mockito's default, and the replay shows whether
    /// that matters.
    fn reply(
        &self,
        planner: &mut Planner<'a>,
        call: &'a CollaboratorCall,
        method: &MethodInfo,
        mock: &JavaType,
    ) -> Result<Reply, RunError> {
        let declared =
            types::substitute(&return_type(method), &self.cx.classes.bindings_of(mock, &id_of(method).class_name));
        let (value, declared, reply): (_, _, fn(Expr) -> Reply) = match &call.outcome {
            Some(Outcome::Thrown(value)) => (value, named("java.lang.Throwable"), Reply::Throws),
            _ if call.answer_unused && call.changes.is_empty() => return Ok(Reply::Default),
            Some(Outcome::Answer(value)) => (value, declared, Reply::Returns),
            Some(Outcome::ReturnedArgument(index)) => {
                return Ok(Reply::Returns(self.argument(call, *index).unwrap_or(Expr::NULL)));
            }
            None => return Ok(Reply::Default),
        };
        let name = match name_of(method) {
            "now" if call.collaborator.is_none() => {
                if declared.name == "java.time.LocalDate" {
                    "today"
                } else {
                    "now"
                }
            }
            callee => &self.role_of(View::of(self.cx.before, Some(value)), callee).unwrap_or_default(),
        };
        Ok(planner.value(value, &declared, name)?.map_or(Reply::Default, reply))
    }

    /// Returns the focal method's own name for an answer, if that is a role and a type, as `savedOrder` is.
    fn role_of(&self, answer: View, callee: &str) -> Option<String> {
        let class = simple_name(&answer.node().filter(|node| node.kind() == node::Kind::Object)?.r#type);
        let mut names = self.cx.request.source.variables_for(self.cx.behaviour.focal(), callee);
        names.retain(|name| name.ends_with(class));
        names.pop().filter(|_| names.is_empty())
    }

    /// Writes a change that the collaborator made to an argument. Returns `None` if a test cannot reach the object or
    /// rebuild the value.
    fn effect(
        &self,
        planner: &mut Planner<'a>,
        call: &CollaboratorCall,
        change: &'a Change,
    ) -> Result<Option<Vec<Expr>>, RunError> {
        let (Some((target, changed)), Some(value)) = (self.access_to(call, change.node), &change.value) else {
            return Ok(None);
        };
        let declared = match self.cx.classes.field(target.clone(), &changed.r#type, &change.field) {
            Some(field) => field.ty,
            None if matches!(changed.kind(), node::Kind::List | node::Kind::Set) => {
                generic(LIST, target.ty().arguments)
            }
            None => named(OBJECT),
        };
        let on_target = |member: &str, arguments| Expr::jdk(member, Some(target.clone()), arguments, named("void"));
        let clear = |interface: &str| {
            (!changed.items.is_empty()).then(|| on_target(&format!("{interface}#clear()"), Vec::new()))
        };
        if changed.kind() == node::Kind::Map {
            let entries = planner.items(View::of(self.cx.before, Some(value)), &[named(OBJECT)])?;
            return Ok(entries.map(|entries| {
                clear(types::MAP).into_iter().chain(collections::insertions(&target, &entries, 2)).collect()
            }));
        }
        let Some(new) = planner.value(value, &declared, &change.field)? else { return Ok(None) };
        Ok(match changed.kind() {
            node::Kind::Object => {
                self.cx.classes.write(target, &changed.r#type, &change.field, new).map(|write| vec![write])
            }
            node::Kind::Array => {
                let arguments = vec![new.clone(), Expr::int(0), target, Expr::int(0), Expr::Length(Box::new(new))];
                let copy = "java.lang.System#arraycopy(java.lang.Object,int,java.lang.Object,int,int)";
                Some(vec![Expr::jdk(copy, None, arguments, named("void"))])
            }
            _ => Some(
                clear(COLLECTION)
                    .into_iter()
                    .chain([on_target("java.util.Collection#addAll(java.util.Collection)", vec![new])])
                    .collect(),
            ),
        })
    }

    /// Finds an expression that leads from the call's arguments, through getters and lists, to one of their nodes.
    fn access_to<'c>(&self, call: &'c CollaboratorCall, wanted: u32) -> Option<(Expr, &'c Node)> {
        let state = call.arguments.as_ref()?;
        let starts = state
            .arguments
            .iter()
            .zip(0..)
            .filter_map(|(value, index)| Some((View::of(state, Some(value)), self.argument(call, index)?)));
        let (mut waiting, mut seen): (VecDeque<_>, _) = (starts.collect(), BTreeSet::new());
        while let Some((view, expr)) = waiting.pop_front() {
            let (Some(node), true) = (view.node(), seen.insert(view.index())) else { continue };
            if view.index() == Some(wanted) {
                return Some((expr, node));
            }
            waiting
                .extend(view.fields().filter_map(|(name, field)| {
                    Some((field, self.cx.classes.read(expr.clone(), &node.r#type, name)?))
                }));
            if self.cx.classes.is_subtype(&expr.ty().name, LIST) {
                let element = expr.ty().arguments.first().and_then(types::bound).unwrap_or_else(|| named(OBJECT));
                let get = |position| {
                    Expr::jdk("java.util.List#get(int)", Some(expr.clone()), vec![Expr::int(position)], element.clone())
                };
                waiting.extend(view.items().zip(0..).map(|(item, position)| (item, get(position))));
            }
        }
        None
    }

    /// Refers to an argument of the call that is being answered.
    fn argument(&self, call: &CollaboratorCall, index: u32) -> Option<Expr> {
        let state = call.arguments.as_ref()?;
        let ty = self.cx.type_of(View::of(state, state.arguments.get(index as usize)))?;
        Some(Expr::Argument { call: None, index, ty })
    }
}
