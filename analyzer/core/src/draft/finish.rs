//! Turns a faithful rehearsal into a draft: its assertions, its stubs and its name.

use std::collections::BTreeSet;

use evertest_proto::{State, node};

use super::{Draft, Drafter, Ending, Rehearsal, mockito::Mocking};
use crate::{
    Skip,
    checks::{Chooser, Moment},
    compare::{View, inputs, reachable, same},
    expr::{Check, Expr, RESULT},
    naming,
    types::named,
};

impl Drafter<'_> {
    pub(super) fn finish(&self, rehearsal: Rehearsal) -> Result<Draft, Skip> {
        let (before, after) =
            (rehearsal.capture.before.clone().unwrap_or_default(), rehearsal.capture.after.clone().unwrap_or_default());
        if inputs(&before)
            .zip(inputs(&after))
            .zip(&rehearsal.stage.inputs)
            .any(|((before, after), (_, is_constant))| *is_constant && !same(before, after))
        {
            self.request.lab.start_over();
            return Err(Skip(
                "it changes an object that is a constant, so its test would affect others. Test it by hand".into(),
            ));
        }
        let known = self.known(&rehearsal);
        let mocking = self.mocking(&rehearsal, &known)?;
        let mut checks = Vec::new();
        let ending = match (self.request.finding, &rehearsal.capture.failure) {
            (Some(accepted), _) => Ending::Crashes { accepted: self.catchable(accepted) },
            (None, Some(failure)) => {
                let again = self.replay(&rehearsal.stage, Moment::AfterTheCallElsewhere, None, &[])?;
                let message_again = again.scenario.and_then(|scenario| scenario.capture?.failure?.message);
                // A library's wording is not the project's to keep.
                let is_own = failure.explicit || failure.callee.ends_with("#orElseThrow") || failure.thrower == self.behaviour.focal().class_name;
                let is_jvms = !failure.explicit && crate::classes::is_jdk(&failure.types[0]);
                let message = failure.message.clone().filter(|message| is_own && !is_jvms && !message.cut && Some(message) == message_again.as_ref());
                Ending::Throws { exception: self.classes.nameable(&named(&failure.types[0])).name, message }
            }
            (None, None) => {
                checks = self.checks(&rehearsal, &known, &mocking, &before, after.result.is_some())?;
                Ending::Returns
            }
        };
        let answers = rehearsal.stage.stubs.iter().map(|stub| &self.capture.collaborator_calls[stub.position]).collect();
        let call = naming::Call {
            method: &self.focal,
            before: &before,
            after: &after,
            recorded: self.before,
            answers,
            command: mocking.command.as_deref(),
            fields_read: &rehearsal.fields_read,
        };
        let (name, facts) = naming::test_name(&call, &ending, self.request.hints);
        let (mut setup, mut pinned) = (rehearsal.stage.setup, rehearsal.stage.pinned);
        setup.extend(mocking.stubs);
        pinned.inside = mocking.static_stubs;
        let checks = checks.into_iter().map(Check::statement).collect();
        let (behaviour, call) = (self.behaviour.clone(), rehearsal.stage.call);
        Ok(Draft { name, facts, behaviour, setup, pinned, call, ending, checks, verifications: mocking.verifications })
    }

    pub(super) fn chooser<'c>(&'c self, known: &'c [(u32, Expr)], observe: crate::checks::Observe<'c>) -> Chooser<'c> {
        let release = self.request.release;
        Chooser { classes: self.classes, release, inputs: known, receiver: None, is_constructor: false, reflection: false, observe }
    }

    /// The objects that an assertion may name: the inputs, the mocks, and the objects in their answers.
    fn known(&self, rehearsal: &Rehearsal) -> Vec<(u32, Expr)> {
        let answers = self.answers(rehearsal);
        let given = answers.iter().copied().filter(|answer| !answer.is(node::Kind::JdkValue));
        let within = reachable(answers.iter().copied(), &|_| true).into_iter().filter(|value| value.is(node::Kind::Object));
        let mocks = reachable(inputs(self.before), &|_| true).into_iter().filter(|value| value.is(node::Kind::Collaborator));
        let mut seen = BTreeSet::new();
        let nodes = inputs(self.before).chain(given).chain(within).chain(mocks).filter_map(View::index).filter(|node| seen.insert(*node));
        nodes.filter_map(|node| Some((node, rehearsal.stage.variables.get(&node)?.clone()))).collect()
    }

    fn checks(&self, rehearsal: &Rehearsal, known: &[(u32, Expr)], mocking: &Mocking, before: &State, has_result: bool) -> Result<Vec<Check>, Skip> {
        let stage = &rehearsal.stage;
        let observe = |moment, exprs: &[Expr]| Ok(self.replay(stage, moment, None, exprs)?.observed);
        let statics = rehearsal.staging.restored.iter().filter_map(|id| self.classes.read_static(&id.class_name, &id.name));
        let state: Vec<_> = known.iter().map(|(_, input)| input.clone()).chain(statics).collect();
        for reflection in [false, true] {
            let chooser = Chooser {
                receiver: before.receiver.as_ref().map(|receiver| View::of(before, Some(receiver))),
                is_constructor: self.behaviour.focal().is_constructor(),
                reflection,
                ..self.chooser(known, &observe)
            };
            let result = Expr::Variable(RESULT, stage.call.ty());
            let mut checks = chooser.choose(has_result.then(|| result.clone()), &state)?;
            if self.has_gaps(rehearsal) {
                // Such a null may only be something that was left out.
                checks.retain(|check| !matches!(check, Check::Equals { expected, actual } if *expected == Expr::NULL && *actual != result));
            }
            // That a fluent setter returns its receiver says nothing of what it set.
            let is_fluent = |check: &Check| matches!(check, Check::Same { expected, actual } if *actual == result && *expected == stage.inputs[0].0);
            let is_setter =
                before.receiver.is_some() && !self.focal.parameters.is_empty() && self.focal.writes.len() == 1;
            if mocking.verifies_something || !checks.iter().all(|check| is_setter && is_fluent(check)) {
                return Ok(checks);
            }
        }
        Err(Skip(match has_result {
            true => {
                "its result varies between runs or shows nothing, so there is nothing to assert. Test it by hand".into()
            }
            false => "it returns nothing and changes nothing that a test can see, so there is nothing to assert".into(),
        }))
    }

    /// Those that a `catch` around the call may name, and none that another one covers.
    fn catchable(&self, accepted: &[String]) -> Vec<String> {
        let can_occur = |name: &str| {
            !self.classes.is_checked(name)
                || self.focal.throws_types.iter().any(|declared| self.classes.is_subtype(name, declared))
        };
        let usable: BTreeSet<_> =
            accepted.iter().filter(|name| self.classes.can_name(name) && can_occur(name)).collect();
        usable
            .iter()
            .filter(|&&name| !usable.iter().any(|&other| other != name && self.classes.is_subtype(name, other)))
            .map(|&name| name.clone())
            .collect()
    }
}
