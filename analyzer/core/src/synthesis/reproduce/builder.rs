//! Rebuilds a scenario's inputs and surroundings as code.

use std::collections::{BTreeMap, BTreeSet};

use evertest_proto::{Program, node};

use super::{
    Fidelity, Fixture, Pinner, ReplayOptions, awaiting::awaiting, files::relocate_files, properties::pin_properties,
    stub::Stub, stub_planner::StubPlanner, times::make_times_relative,
};
use crate::{
    java::{
        ClassScope, RunError,
        classes::{id_of, is_jdk, parameter_types},
        environments,
        expr::{Expr, Statement},
        types::named,
    },
    rebuild::{Options, Planner},
    synthesis::{context::Context, threads::direct_executors},
    test::{Input, Obstacle, Skip},
    values::compare::{View, heap_of, inputs, reachable},
};

/// Builds the fixture of a recorded call from its values.
pub struct FixtureBuilder<'a> {
    pub cx: &'a Context<'a>,
}

impl FixtureBuilder<'_> {
    /// The inner error says why the inputs cannot be rebuilt with these options.
    pub fn build(&self, options: &ReplayOptions) -> Result<Result<Fixture, Skip>, RunError> {
        let mut planner =
            Planner::new(self.cx.classes, heap_of(self.cx.before), self.planner_options(options), &self.cx.trials);
        let receiver = self.cx.before.receiver.iter().map(|_| (named(&id_of(&self.cx.focal).class_name), ""));
        let parameters = parameter_types(&self.cx.focal)
            .into_iter()
            .zip(self.cx.focal.parameters.iter().map(|parameter| parameter.name.as_str()));
        let mut planned = Vec::new();
        for (input, (declared, name)) in inputs(self.cx.before).zip(receiver.chain(parameters)) {
            match planner.value(input.value, &declared, name)? {
                Some(expr) => planned.push((expr, input.index().is_some_and(|node| planner.is_constant(node)))),
                None => {
                    let is_receiver = self.cx.before.receiver.is_some() && planned.is_empty();
                    let which = if is_receiver { Input::Receiver } else { Input::Argument { name: name.into() } };
                    let obstacle = self.refused_mock(input)?.unwrap_or_else(|| self.obstacle(input));
                    return Ok(Err(Skip::Unbuildable(which, obstacle)));
                }
            }
        }
        let pinner = Pinner { cx: self.cx };
        let mut pinned = match pinner.pins(&mut planner, options)? {
            Ok(pinned) => pinned,
            Err(skip) => return Ok(Err(skip)),
        };
        let roots =
            planned.iter().map(|(expr, _)| expr).chain(pinned.enter.iter().map(Statement::expr)).cloned().collect();
        let (mut stubs, lists) = StubPlanner { cx: self.cx }.stubs(&mut planner, roots, options)?;
        pinner.mock_statics(&stubs, &mut pinned);

        let mut script = planner.script();
        let inputs: Vec<_> = planned.iter().map(|(expr, is_constant)| (script.resolve(expr), *is_constant)).collect();
        for expr in pinned.enter.iter_mut().map(Statement::expr_mut).chain(stubs.iter_mut().flat_map(Stub::exprs_mut)) {
            *expr = script.resolve(expr);
        }
        let mut arguments: Vec<_> = inputs.iter().map(|(expr, _)| expr.clone()).collect();
        let target = self.cx.before.receiver.is_some().then(|| arguments.remove(0));
        let Some(call) = self.cx.classes.call(&self.cx.focal, target, arguments) else {
            return Ok(Err(Skip::UnnameableType));
        };
        let variables = script.variables();
        pin_properties(self.cx, &mut pinned);
        let (setup, awaiting) = ([script.statements, lists].concat(), awaiting(self.cx, &call.ty()));
        let mut fixture = Fixture {
            setup,
            pinned,
            stubs,
            gaps: planner.gaps,
            call,
            awaiting,
            written_files: Vec::new(),
            inputs,
            variables,
            made_up_texts: Vec::new(),
            max_elements: self.cx.trials.max_elements,
        };
        relocate_files(self.cx, &mut fixture);
        make_times_relative(self.cx, &mut fixture, options.times);
        Ok(Ok(fixture))
    }

    fn planner_options(&self, options: &ReplayOptions) -> Options {
        let mut called_as = BTreeMap::<_, BTreeSet<_>>::new();
        for call in &self.cx.capture.collaborator_calls {
            if let (Some(node), Some(method)) = (call.collaborator, &call.method) {
                called_as.entry(node).or_default().insert(method.class_name.clone());
            }
        }
        Options {
            reflection: options.fidelity == Fidelity::Reflective,
            injects: options.fidelity == Fidelity::Injected,
            release: self.cx.request.release,
            unchanged: if options.fidelity == Fidelity::Plain {
                self.cx.unchanged_collections()
            } else {
                BTreeSet::new()
            },
            needed: options.needed.clone(),
            focal_class: id_of(&self.cx.focal).class_name,
            receiver: View::of(self.cx.before, self.cx.before.receiver.as_ref()).index(),
            direct_executors: direct_executors(self.cx.capture),
            rethrows_from_tasks: self.cx.capture.continuation().crashed_in_task,
            called_as,
        }
    }

    /// Returns Mockito's own error if it cannot mock a collaborator that the value holds, since that fails every guess.
    fn refused_mock(&self, value: View) -> Result<Option<Obstacle>, RunError> {
        let parts = reachable(std::iter::once(value), &|_| true);
        let mocked = parts.iter().filter_map(|part| part.node()).filter(|node| node.kind() == node::Kind::Collaborator);
        let classes = BTreeSet::from_iter(mocked.map(|node| &node.r#type).filter(|_| self.cx.classes.has_mockito()));
        for class in classes.into_iter().filter(|class| self.cx.classes.can_name(class)) {
            let ([environment, ..], mock) = (environments(), Statement::Do(Expr::Mock(0, named(class))));
            let program =
                Program { environment: Some(environment), setup: vec![mock.to_proto()], ..Program::default() };
            let error = self.cx.request.jvm.replay(program)?.setup_error;
            if error.contains("org.mockito") {
                return Ok(Some(Obstacle::MockRefused { class: class.clone(), error }));
            }
        }
        Ok(None)
    }

    /// Tells why no code could be found that makes this value.
    fn obstacle(&self, value: View) -> Obstacle {
        let parts = reachable(std::iter::once(value), &|_| false);
        let opaque = parts.iter().filter_map(|part| part.node()).find(|node| node.kind() == node::Kind::Opaque);
        match (self.cx.unmockable(&parts), opaque, value.node()) {
            (Some(class), ..) => Obstacle::NeedsMockito { class },
            (_, Some(node), _) if node.cut => Obstacle::Cut,
            (_, Some(node), _) if self.is_foreign(&node.r#type) => Obstacle::Foreign { class: node.r#type.clone() },
            (_, Some(node), _) => Obstacle::Unrecordable { class: node.r#type.clone() },
            (.., Some(node)) => Obstacle::NoConstructor { class: node.r#type.clone() },
            (.., None) => Obstacle::Unnameable,
        }
    }

    fn is_foreign(&self, class_name: &str) -> bool {
        !is_jdk(class_name) && self.cx.classes.jvm.scope_of(class_name) == ClassScope::Foreign
    }
}
