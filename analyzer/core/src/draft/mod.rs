//! From a scenario to a test that has been replayed, though not yet compiled.

mod faithful;
mod rehearse;

use std::collections::BTreeSet;

use evertest_proto::{Behaviour, Capture, MethodInfo, Scenario, State, Text, package_of};

use self::faithful::same_exception;
pub use crate::checks::Check;
use crate::{
    Classes, Lab, Skip,
    checks::{Chooser, Moment},
    classes::flag,
    compare::{View, inputs, same},
    expr::{Expr, RESULT, Statement},
    naming,
    types::named,
};

pub struct Request<'a> {
    pub lab: &'a dyn Lab,
    pub scenario: &'a Scenario,
    /// The project's Java release.
    pub release: u32,
    /// Off for a second try, after a test with generic types did not compile.
    pub generics: bool,
    /// For a finding: the exceptions that a fix may throw instead.
    pub finding: Option<&'a [String]>,
    /// The source of a line that the suite misses, which says what is special about the scenario.
    pub hint: &'a str,
}

#[derive(Clone)]
pub struct Draft {
    pub name: String,
    /// What the test must be seen to do.
    pub behaviour: Behaviour,
    pub(crate) setup: Vec<Statement>,
    pub(crate) call: Expr,
    pub ending: Ending,
}

#[derive(Clone)]
pub enum Ending {
    Returns(Vec<Check>),
    Throws {
        exception: String,
        message: Option<Text>,
    },
    /// A finding.
    Crashes {
        accepted: Vec<String>,
    },
}

/// How closely the inputs are rebuilt. Each step makes a test a little worse to read.
#[derive(Clone, Copy, PartialEq)]
enum Fidelity {
    /// Any collection that the call does not change is a constant.
    Plain,
    Exact,
    Reflective,
}

/// The inputs, rebuilt, and the call made on them once.
struct Rehearsal {
    setup: Vec<Statement>,
    call: Expr,
    /// The receiver, if any, and the arguments, each with whether it is one of the project's constants.
    inputs: Vec<(Expr, bool)>,
    behaviour: Behaviour,
    capture: Capture,
    fields_read: BTreeSet<String>,
}

pub fn draft(request: &Request) -> Result<Draft, Skip> {
    let drafter = Drafter::new(request)?;
    let mut reason = None;
    // A finding keeps its inputs as they were: the fix may treat them in another way.
    let is_plainer = request.finding.is_none() && !drafter.unchanged_collections().is_empty();
    for fidelity in [Fidelity::Plain, Fidelity::Exact, Fidelity::Reflective].into_iter().skip(usize::from(!is_plainer))
    {
        match drafter.reproduce(fidelity, None)? {
            Ok(rehearsal) => {
                let smaller = if request.finding.is_none() { drafter.shrink(fidelity, &rehearsal)? } else { None };
                return smaller
                    .and_then(|smaller| drafter.finish(smaller).ok())
                    .map_or_else(|| drafter.finish(rehearsal), Ok);
            }
            Err(skip) => reason = Some(skip),
        }
    }
    Err(reason.expect("there is always a last try"))
}

/// What a scenario of older code does on the code as it is now.
pub fn on_current_code(request: &Request) -> Result<Scenario, Skip> {
    let drafter = Drafter::new(request)?;
    let rehearsal = drafter.rehearse(Fidelity::Reflective, None)??;
    if rehearsal.capture.failure.is_some()
        && drafter.has_gaps(&rehearsal)
        && !same_exception(&rehearsal.behaviour, drafter.behaviour)
    {
        return Err(Skip(
            "the code has changed, and its recorded inputs can no longer be rebuilt in full. Record it again".into(),
        ));
    }
    let capture = Capture { after: None, failure: rehearsal.capture.failure, ..drafter.capture.clone() };
    Ok(Scenario { behaviour: Some(rehearsal.behaviour), capture: Some(capture) })
}

struct Drafter<'a> {
    request: &'a Request<'a>,
    classes: Classes<'a>,
    behaviour: &'a Behaviour,
    capture: &'a Capture,
    before: &'a State,
    focal: MethodInfo,
}

impl<'a> Drafter<'a> {
    fn new(request: &'a Request<'a>) -> Result<Self, Skip> {
        let parts = request.scenario.behaviour.as_ref().zip(request.scenario.capture.as_ref());
        let Some((behaviour, capture, before)) =
            parts.and_then(|(behaviour, capture)| Some((behaviour, capture, capture.before.as_ref()?)))
        else {
            return Err(Skip("the scenario has no values. Record it again".into()));
        };
        let id = behaviour.focal();
        let classes = Classes { lab: request.lab, package: package_of(&id.class_name), generics: request.generics };
        let class = classes.get(&id.class_name).ok_or_else(|| {
            Skip(format!(
                "{} cannot be loaded. If it still exists, check `classes` and `classpath` under [project]",
                id.class_name
            ))
        })?;
        let focal = classes.method(id).filter(|method| classes.can_use(&class.name, method.modifiers));
        let focal =
            focal.ok_or_else(|| Skip("the method has been removed or made private. Nothing needs doing".into()))?;
        if id.is_constructor() && class.modifiers & flag::ABSTRACT != 0 {
            return Err(Skip("it constructs an abstract class, which the tests of its subclasses cover".into()));
        }
        Ok(Drafter { request, classes, behaviour, capture, before, focal })
    }

    fn finish(&self, rehearsal: Rehearsal) -> Result<Draft, Skip> {
        let (before, after) =
            (rehearsal.capture.before.clone().unwrap_or_default(), rehearsal.capture.after.clone().unwrap_or_default());
        if inputs(&before)
            .zip(inputs(&after))
            .zip(&rehearsal.inputs)
            .any(|((before, after), (_, is_constant))| *is_constant && !same(before, after))
        {
            self.request.lab.start_over();
            return Err(Skip(
                "it changes an object that is a constant, so its test would affect others. Test it by hand".into(),
            ));
        }
        let ending = match (self.request.finding, &rehearsal.capture.failure) {
            (Some(accepted), _) => Ending::Crashes { accepted: self.catchable(accepted) },
            (None, Some(failure)) => {
                let again = self.replay(&rehearsal.setup, &rehearsal.call, Moment::AfterTheCallElsewhere, &[])?;
                let message_again = again.scenario.and_then(|scenario| scenario.capture?.failure?.message);
                // A library's wording is not the project's to keep.
                let message = failure
                    .message
                    .clone()
                    .filter(|message| failure.explicit && !message.cut && Some(message) == message_again.as_ref());
                Ending::Throws { exception: self.classes.nameable(&named(&failure.types[0])).name, message }
            }
            (None, None) => Ending::Returns(self.checks(&rehearsal, &before, after.result.is_some())?),
        };
        let call =
            naming::Call { method: &self.focal, before: &before, after: &after, fields_read: &rehearsal.fields_read };
        let name = naming::test_name(&call, &ending, self.request.hint);
        Ok(Draft { name, behaviour: self.behaviour.clone(), setup: rehearsal.setup, call: rehearsal.call, ending })
    }

    fn checks(&self, rehearsal: &Rehearsal, before: &State, has_result: bool) -> Result<Vec<Check>, Skip> {
        let observe =
            |moment, exprs: &[Expr]| Ok(self.replay(&rehearsal.setup, &rehearsal.call, moment, exprs)?.observed);
        let mut objects: Vec<_> = inputs(before)
            .zip(&rehearsal.inputs)
            .filter_map(|(input, (expr, _))| Some((input.index()?, expr.clone())))
            .collect();
        objects.dedup_by_key(|(node, _)| *node);
        for reflection in [false, true] {
            let chooser = Chooser {
                classes: self.classes,
                release: self.request.release,
                inputs: objects.clone(),
                receiver: before.receiver.as_ref().map(|receiver| View::of(before, Some(receiver))),
                is_constructor: self.behaviour.focal().is_constructor(),
                reflection,
                observe: &observe,
            };
            let result = Expr::Variable(RESULT, rehearsal.call.ty());
            let mut checks = chooser.choose(has_result.then(|| result.clone()))?;
            if self.has_gaps(rehearsal) {
                // Such a null may only be something that was left out.
                checks.retain(|check| !matches!(check, Check::Equals { expected, actual } if *expected == Expr::NULL && *actual != result));
            }
            // That a fluent setter returns its receiver says nothing of what it set.
            let is_fluent = |check: &Check| matches!(check, Check::Same { expected, actual } if *actual == result && *expected == rehearsal.inputs[0].0);
            let is_setter =
                before.receiver.is_some() && !self.focal.parameters.is_empty() && self.focal.writes.len() == 1;
            if !checks.iter().all(|check| is_setter && is_fluent(check)) {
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

/// It has no site, and how far each frame got is chance.
pub fn is_overflow(behaviour: &Behaviour) -> bool {
    behaviour.thrown.as_ref().is_some_and(|thrown| thrown.site.is_none())
}
