//! Rebuilds a scenario's inputs, and makes the call on them.

use std::collections::BTreeSet;

use evertest_proto::{Program, Replay, Scenario, node};

use super::{Drafter, Fidelity, Rehearsal};
use crate::{
    Halt, Skip,
    checks::Moment,
    classes::{id_of, parameter_types},
    compare::{View, heap_of, inputs},
    environments,
    expr::{Expr, Statement},
    plan::{Options, Planner},
    types::named,
};

impl Drafter<'_> {
    /// The outer error ends the search; after the inner one, more fidelity may help.
    pub(super) fn reproduce(
        &self,
        fidelity: Fidelity,
        needed: Option<&BTreeSet<String>>,
    ) -> Result<Result<Rehearsal, Skip>, Halt> {
        let mut rehearsal = match self.rehearse(fidelity, needed)? {
            Ok(rehearsal) => rehearsal,
            skip => return Ok(skip),
        };
        if fidelity != Fidelity::Plain && needed.is_none() && self.path_difference(&rehearsal).is_some() {
            // The planner's own trials may have filled a static cache that production found empty.
            self.request.lab.start_over();
            rehearsal = match self.perform(rehearsal.setup, rehearsal.call, rehearsal.inputs)? {
                Ok(rehearsal) => rehearsal,
                skip => return Ok(skip),
            };
        }
        let difference = match self.path_difference(&rehearsal) {
            None => self.result_difference(&rehearsal)?,
            difference => difference,
        };
        Ok(match difference {
            Some(difference) => Err(Skip(format!("{difference}. {}", self.likely_cause(&rehearsal)))),
            None => Ok(rehearsal),
        })
    }

    /// The same call without the state that it never reads, if that is less code and behaves the same.
    pub(super) fn shrink(&self, fidelity: Fidelity, full: &Rehearsal) -> Result<Option<Rehearsal>, Halt> {
        let size =
            |rehearsal: &Rehearsal| rehearsal.setup.iter().map(|statement| statement.expr().all().len()).sum::<usize>();
        if heap_of(self.before).iter().flat_map(|node| &node.fields).all(|field| full.fields_read.contains(&field.name))
        {
            return Ok(None);
        }
        if fidelity == Fidelity::Reflective
            && let Ok(plainer) = self.reproduce(Fidelity::Exact, Some(&full.fields_read))?
        {
            return Ok(Some(plainer));
        }
        let smaller = self.reproduce(fidelity, Some(&full.fields_read))?.ok();
        Ok(smaller.filter(|smaller| size(smaller) < size(full) && smaller.behaviour == full.behaviour))
    }

    pub(super) fn rehearse(
        &self,
        fidelity: Fidelity,
        needed: Option<&BTreeSet<String>>,
    ) -> Result<Result<Rehearsal, Skip>, Halt> {
        let id = id_of(&self.focal);
        let options = Options {
            reflection: fidelity == Fidelity::Reflective,
            release: self.request.release,
            unchanged: if fidelity == Fidelity::Plain { self.unchanged_collections() } else { BTreeSet::new() },
            needed: needed.cloned(),
            focal_class: id.class_name.clone(),
        };
        let mut planner = Planner::new(self.classes, heap_of(self.before), options);
        let receiver = self.before.receiver.iter().map(|_| (named(&id.class_name), ""));
        let parameters = parameter_types(&self.focal)
            .into_iter()
            .zip(self.focal.parameters.iter().map(|parameter| parameter.name.as_str()));
        let mut planned = Vec::new();
        for (input, (declared, name)) in inputs(self.before).zip(receiver.chain(parameters)) {
            match planner.value(input.value, &declared, name)? {
                Some(expr) => planned.push((expr, input.index().is_some_and(|node| planner.is_constant(node)))),
                None => return Ok(Err(unbuildable(input, name))),
            }
        }
        let mut script = planner.script();
        let inputs: Vec<_> = planned.iter().map(|(expr, is_constant)| (script.resolve(expr), *is_constant)).collect();
        let mut arguments: Vec<_> = inputs.iter().map(|(expr, _)| expr.clone()).collect();
        let target = self.before.receiver.is_some().then(|| arguments.remove(0));
        match self.classes.call(&self.focal, target, arguments) {
            Some(call) => self.perform(script.statements, call, inputs),
            None => {
                Ok(Err(Skip("a test cannot name a type that the call needs. Make that type package-private".into())))
            }
        }
    }

    fn perform(
        &self,
        setup: Vec<Statement>,
        call: Expr,
        inputs: Vec<(Expr, bool)>,
    ) -> Result<Result<Rehearsal, Skip>, Halt> {
        let replay = self.replay(&setup, &call, Moment::AfterTheCall, &[])?;
        Ok(match replay.scenario {
            Some(Scenario { behaviour, capture: Some(capture) }) => {
                let behaviour =
                    behaviour.filter(|behaviour| behaviour.method == self.behaviour.method).unwrap_or_default();
                Ok(Rehearsal {
                    setup,
                    call,
                    inputs,
                    behaviour,
                    capture,
                    fields_read: replay.fields_read.into_iter().collect(),
                })
            }
            _ => Err(Skip(format!("rebuilding its inputs failed with {}. Test it by hand", replay.setup_error))),
        })
    }

    pub(super) fn replay(
        &self,
        setup: &[Statement],
        call: &Expr,
        moment: Moment,
        observe: &[Expr],
    ) -> Result<Replay, Halt> {
        let [here, elsewhere, _] = environments();
        self.request.lab.replay(Program {
            environment: Some(if matches!(moment, Moment::AfterTheCallElsewhere) { elsewhere } else { here }),
            setup: setup.iter().map(Statement::to_proto).collect(),
            call: (!matches!(moment, Moment::WithoutTheCall)).then(|| call.to_proto()),
            observe: observe.iter().map(Expr::to_proto).collect(),
        })
    }
}

fn unbuildable(input: View, name: &str) -> Skip {
    let what = if name.is_empty() { "its receiver".into() } else { format!("its argument `{name}`") };
    let opaque = input
        .node()
        .filter(|node| node.kind() == node::Kind::Opaque)
        .or_else(|| input.items().filter_map(View::node).find(|node| node.kind() == node::Kind::Opaque));
    Skip(match (opaque, input.node()) {
        (Some(node), _) if node.cut => {
            format!("{what} was cut at a limit. Raise `scenario_kib` or `depth` under [sampling]")
        }
        (Some(node), _) if node.r#type.contains("$$Lambda") => {
            format!("{what} is a lambda, which cannot be recorded. Test it by hand")
        }
        (Some(node), _) => {
            format!("{what} needs a {}, which cannot be recorded. Test it by hand with a mock", node.r#type)
        }
        (None, Some(node)) => format!(
            "no way was found to make {what}, a {}. A constructor or factory that a test can call would help",
            node.r#type
        ),
        (None, None) => format!("a test cannot name the value of {what}. Make its type package-private"),
    })
}
