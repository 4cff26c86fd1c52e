//! From a scenario to a test that has been replayed, though not yet compiled.

use std::collections::BTreeSet;

use evertest_proto::{
    Behaviour, Capture, MethodInfo, Program, Replay, Scenario, State, Text, Thrown, Value, node, package_of,
    simple_name,
};

pub use crate::checks::Check;
use crate::{
    Classes, Halt, Lab, Skip,
    checks::{Chooser, Moment},
    classes::{flag, id_of, parameter_types},
    compare::{Trail, View, differences, heap_of, inputs, is_cut, same},
    environments,
    expr::{Expr, RESULT, Statement},
    naming,
    plan::{Options, Planner},
    suite::covers,
    types::named,
};

const NULL_POINTER: &str = "java.lang.NullPointerException";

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
}

pub fn draft(request: &Request) -> Result<Draft, Skip> {
    let drafter = Drafter::new(request)?;
    let mut reason = None;
    // A finding keeps its inputs as they were: the fix may treat them in another way.
    let is_plainer = request.finding.is_none() && !drafter.unchanged_collections().is_empty();
    for fidelity in [Fidelity::Plain, Fidelity::Exact, Fidelity::Reflective].into_iter().skip(usize::from(!is_plainer))
    {
        match drafter.reproduce(fidelity)? {
            Ok(rehearsal) => return drafter.finish(rehearsal),
            Err(skip) => reason = Some(skip),
        }
    }
    Err(reason.expect("there is always a last try"))
}

/// What a scenario of older code does on the code as it is now.
pub fn on_current_code(request: &Request) -> Result<Scenario, Skip> {
    let drafter = Drafter::new(request)?;
    let rehearsal = drafter.rehearse(Fidelity::Reflective)??;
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

    /// The outer error ends the search; after the inner one, more fidelity may help.
    fn reproduce(&self, fidelity: Fidelity) -> Result<Result<Rehearsal, Skip>, Halt> {
        let mut rehearsal = match self.rehearse(fidelity)? {
            Ok(rehearsal) => rehearsal,
            skip => return Ok(skip),
        };
        if fidelity != Fidelity::Plain && self.path_difference(&rehearsal).is_some() {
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

    fn rehearse(&self, fidelity: Fidelity) -> Result<Result<Rehearsal, Skip>, Halt> {
        let id = id_of(&self.focal);
        let options = Options {
            reflection: fidelity == Fidelity::Reflective,
            release: self.request.release,
            unchanged: if fidelity == Fidelity::Plain { self.unchanged_collections() } else { BTreeSet::new() },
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
                Ok(Rehearsal { setup, call, inputs, behaviour, capture })
            }
            _ => Err(Skip(format!("rebuilding its inputs failed with {}. Test it by hand", replay.setup_error))),
        })
    }

    fn replay(&self, setup: &[Statement], call: &Expr, moment: Moment, observe: &[Expr]) -> Result<Replay, Halt> {
        let [here, elsewhere, _] = environments();
        self.request.lab.replay(Program {
            environment: Some(if matches!(moment, Moment::AfterTheCallElsewhere) { elsewhere } else { here }),
            setup: setup.iter().map(Statement::to_proto).collect(),
            call: (!matches!(moment, Moment::WithoutTheCall)).then(|| call.to_proto()),
            observe: observe.iter().map(Expr::to_proto).collect(),
        })
    }

    fn path_difference(&self, rehearsal: &Rehearsal) -> Option<String> {
        let ending = |exception: Option<&String>| {
            exception.map_or("returned".into(), |exception| format!("threw {}", simple_name(exception)))
        };
        let recorded = ending(self.behaviour.thrown.as_ref().map(|thrown| &thrown.r#type));
        let replayed = ending(rehearsal.capture.failure.as_ref().and_then(|failure| failure.types.first()));
        let message = |capture: &Capture| capture.failure.as_ref().and_then(|failure| failure.message.clone());
        let is_null_pointer = self.behaviour.thrown.as_ref().is_some_and(|thrown| thrown.r#type == NULL_POINTER);
        if recorded != replayed {
            Some(format!("in production it {recorded}, but the replay {replayed}"))
        } else if !same_exception(self.behaviour, &rehearsal.behaviour) {
            Some(format!("the replay {replayed} from another place than production did"))
        } else if !is_overflow(self.behaviour) && !covers(&rehearsal.behaviour.paths, &self.behaviour.paths) {
            Some("the replay takes other branches than production did".into())
        } else if is_null_pointer
            && self.has_gaps(rehearsal)
            && (message(self.capture).is_none() || message(self.capture) != message(&rehearsal.capture))
        {
            Some("the replay's NullPointerException may come from an object that could not be rebuilt".into())
        } else {
            None
        }
    }

    /// Only where the recording is exact. What varies between two replays anyway, or was left out, does not count.
    fn result_difference(&self, rehearsal: &Rehearsal) -> Result<Option<String>, Halt> {
        let is_exact =
            !self.capture.late && !self.capture.redacted && !is_cut(self.before) && self.capture.failure.is_none();
        let (Some(recorded), Some(replayed), true) = (&self.capture.after, &rehearsal.capture.after, is_exact) else {
            return Ok(None);
        };
        let unchanged = self.unchanged_nodes();
        let is_untouched_input =
            |node: u32| heap_of(recorded)[node as usize].earlier.is_some_and(|earlier| unchanged.contains(&earlier));
        let mut again = None;
        let left_out = std::iter::once(Vec::new()).chain(self.gaps(rehearsal));
        for (root, ((recorded, replayed), left_out)) in
            outputs(recorded).zip(outputs(replayed)).zip(left_out).enumerate()
        {
            if root == 0
                && recorded.node().and_then(|node| node.earlier).is_some()
                && replayed.node().and_then(|node| node.earlier).is_some()
            {
                continue;
            }
            let mut found = differences(recorded, replayed, &|node| {
                is_untouched_input(node) && (root > 0 || Some(node) != recorded.index())
            });
            found.retain(|trail| !overlaps(trail, &left_out));
            if !found.is_empty() && again.is_none() {
                let replay = self.replay(&rehearsal.setup, &rehearsal.call, Moment::AfterTheCallElsewhere, &[])?;
                again = replay.scenario.and_then(|scenario| scenario.capture?.after);
            }
            let varying = again
                .as_ref()
                .and_then(|again| outputs(again).nth(root))
                .map_or(Vec::new(), |again| differences(replayed, again, &|_| false));
            if let Some(trail) = found.iter().find(|trail| !overlaps(trail, &varying)) {
                let part = if trail.is_empty() { String::new() } else { format!(" (in `{}`)", trail.join(".")) };
                return Ok(Some(format!(
                    "the replay {} than production did{part}",
                    if root == 0 { "gives another result" } else { "leaves another state" }
                )));
            }
        }
        Ok(None)
    }

    fn likely_cause(&self, rehearsal: &Rehearsal) -> String {
        let unread = heap_of(self.before).iter().find(|node| node.kind() == node::Kind::Opaque && !node.cut);
        if self.capture.late {
            "It was captured at its exit, when the call may have changed its inputs; recording it once more should do"
                .into()
        } else if is_cut(self.before) {
            "Its input was cut at a limit; raise `depth`, `elements` or `scenario_kib` under [sampling]".into()
        } else if let Some(node) = unread {
            format!("Its input holds a {}, which cannot be recorded; test it by hand with a mock", node.r#type)
        } else if self.capture.redacted {
            "It may depend on a value that was redacted; test it by hand with a made-up one".into()
        } else if let Some(trail) = self.gaps(rehearsal).into_iter().flatten().next() {
            format!("The input's `{}` could not be rebuilt; a constructor or setter for it would help", trail.join("."))
        } else {
            "It depends on more than its inputs, such as static state, the clock, or code that has changed since".into()
        }
    }

    /// For each input, where it was not rebuilt as recorded.
    fn gaps(&self, rehearsal: &Rehearsal) -> Vec<Vec<Trail>> {
        let rebuilt = rehearsal.capture.before.iter().flat_map(inputs);
        inputs(self.before).zip(rebuilt).map(|(recorded, rebuilt)| differences(recorded, rebuilt, &|_| false)).collect()
    }

    fn has_gaps(&self, rehearsal: &Rehearsal) -> bool {
        heap_of(self.before).iter().any(|node| node.kind() == node::Kind::Opaque)
            || self.gaps(rehearsal).iter().any(|gaps| !gaps.is_empty())
    }

    fn unchanged_nodes(&self) -> BTreeSet<u32> {
        let Some(after) = self.capture.after.as_ref().filter(|_| !self.capture.late) else { return BTreeSet::new() };
        let node = |index: u32| Value { kind: Some(evertest_proto::value::Kind::Node(index)) };
        let pairs = heap_of(after).iter().zip(0..).filter_map(|(later, index)| Some((later.earlier?, index)));
        pairs
            .filter(|&(earlier, later)| {
                same(View::of(self.before, Some(&node(earlier))), View::of(after, Some(&node(later))))
            })
            .map(|(earlier, _)| earlier)
            .collect()
    }

    fn unchanged_collections(&self) -> BTreeSet<u32> {
        let is_collection = |node: &u32| {
            heap_of(self.before)
                .get(*node as usize)
                .is_some_and(|node| matches!(node.kind(), node::Kind::List | node::Kind::Set | node::Kind::Map))
        };
        self.unchanged_nodes().into_iter().filter(is_collection).collect()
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
        let name = naming::test_name(&self.focal, &before, &after, &ending, self.request.hint);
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
            if !checks.is_empty() {
                return Ok(checks);
            }
        }
        Err(Skip(match has_result {
            true => {
                "its result varies between runs or cannot be inspected, so there is nothing to assert. Test it by hand"
                    .into()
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

/// The result, then the inputs as the call left them.
fn outputs(after: &State) -> impl Iterator<Item = View<'_>> {
    std::iter::once(View::result(after)).chain(inputs(after))
}

fn overlaps(trail: &Trail, others: &[Trail]) -> bool {
    others.iter().any(|other| trail.starts_with(other) || other.starts_with(trail))
}

fn same_exception(a: &Behaviour, b: &Behaviour) -> bool {
    let key = |thrown: &Thrown| crate::verdict::root_cause(thrown, "");
    a.thrown.as_ref().map(key) == b.thrown.as_ref().map(key)
}

/// It has no site, and how far each frame got is chance.
pub fn is_overflow(behaviour: &Behaviour) -> bool {
    behaviour.thrown.as_ref().is_some_and(|thrown| thrown.site.is_none())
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
