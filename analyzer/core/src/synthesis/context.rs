//! What every stage of the synthesis reads: the request, the recorded call, and the project's classes.

use std::collections::BTreeSet;

use evertest_catalog::{MULTI_PUBLISHERS, SINGLE_PUBLISHERS};
use evertest_proto::{Behaviour, Capture, JavaType, MethodInfo, Node, Scenario, State, node, package_of};

use super::{naming::Hint, threads};
use crate::{
    java::{
        Author, ClassScope, Classes, Jvm, Source,
        classes::{flag, id_of, parameter_types},
        types::{self, NULL_POINTER, OBJECT, generic, named},
    },
    judge::contract::Contract,
    rebuild::{FEWEST_ELEMENTS_READ, Trials, collections},
    test::Skip,
    values::compare::{View, heap_of, inputs, node_value, same},
};

pub struct Request<'a> {
    pub jvm: &'a dyn Jvm,
    pub source: &'a dyn Source,
    pub scenario: &'a Scenario,
    /// Exact scenarios of the same method. A late capture, which lacks its collaborators' answers, borrows theirs.
    pub siblings: &'a [Scenario],
    /// The project's Java release.
    pub release: u32,
    /// Whether types are written with their arguments. It is off for a second try, after a test with generic types did
    /// not compile.
    pub generics: bool,
    /// This is present if the test is to be a finding. It holds the exceptions that a fix may throw instead.
    pub finding_allows: Option<&'a [String]>,
    /// The input crashed before a fix, so even a test that only shows that it no longer does is worth having.
    pub guards_a_fix: bool,
    /// The source lines of the decisions that the call took, the most significant first. They guide the test's name.
    pub hints: &'a [Hint],
    /// For a finding, the contract that the call is suspected to break.
    pub contract: Option<&'a Contract>,
    /// Whether to prepare extra assertions that a language model may ask for. See `Draft::blanks`.
    pub offers_spares: bool,
}

/// One recorded call, with its method looked up in the project.
pub struct Context<'a> {
    pub request: &'a Request<'a>,
    pub classes: Classes<'a>,
    pub behaviour: &'a Behaviour,
    /// The scenario's capture, restricted to allowed classes. It may have repaired stand-ins or guessed answers.
    pub capture: &'a Capture,
    /// The call's inputs.
    pub before: &'a State,
    pub focal: MethodInfo,
    pub trials: Trials,
}

impl Request<'_> {
    pub fn is_finding(&self) -> bool {
        self.finding_allows.is_some()
    }
}

impl<'a> Context<'a> {
    /// Fails if no test can call the method.
    pub fn new(request: &'a Request<'a>, capture: &'a Capture) -> Result<Self, Skip> {
        let (Some(behaviour), Some(before)) = (&request.scenario.behaviour, &capture.before) else {
            unreachable!("`capture_of` has checked both")
        };
        let id = behaviour.focal();
        if request.jvm.scope_of(&id.class_name) != ClassScope::Watched {
            return Err(Skip::NotIncluded);
        }
        let classes = Classes { jvm: request.jvm, package: package_of(&id.class_name), generics: request.generics };
        let class =
            classes.get(&id.class_name).ok_or_else(|| Skip::ClassNotLoadable { class: id.class_name.clone() })?;
        if classes.method(id).is_some_and(|method| method.is_only_for_kotlin) {
            return Err(Skip::OnlyForKotlin);
        }
        let focal = classes.method(id).filter(|method| classes.can_use(&class.name, method.modifiers));
        let focal = focal.ok_or(Skip::MethodRemoved)?;
        match request.source.author_of(id) {
            Author::Generator => return Err(Skip::Generated),
            Author::Wiring if !request.is_finding() => return Err(Skip::Wiring),
            Author::Wiring | Author::Person => {}
        }
        if id.is_constructor() && class.modifiers & flag::ABSTRACT != 0 {
            return Err(Skip::AbstractConstructor);
        }
        Ok(Context {
            request,
            classes,
            behaviour,
            capture,
            before,
            focal,
            trials: Trials::reading(max_elements(capture)),
        })
    }

    pub fn is_hash_code(&self) -> bool {
        self.behaviour.focal().name == "hashCode" && self.before.receiver.is_some() && self.before.arguments.is_empty()
    }

    pub fn ends_in_null_pointer(&self) -> bool {
        self.behaviour.thrown.as_ref().is_some_and(|thrown| thrown.root().r#type == NULL_POINTER)
    }

    /// Whether production ran code that a test cannot: a function whose callbacks are missing, or the steps of a
    /// publisher that is handed on.
    pub fn hands_over_a_callback(&self) -> bool {
        let own = format!("{}$", self.behaviour.focal().class_name);
        let direct = threads::direct_executors(self.capture);
        let calls = self.capture.collaborator_calls.iter().filter(|it| it.callbacks.is_empty() || it.callbacks_cut);
        let states =
            calls.filter(|it| it.collaborator.is_none_or(|node| !direct.contains(&node))).flat_map(|it| &it.arguments);
        let is_own = |node: &Node| {
            node.origin.starts_with(&own) || (node.kind() == node::Kind::Opaque && node.r#type.starts_with(&own))
        };
        let is_publisher = |node: &Node| {
            let mut publishers = SINGLE_PUBLISHERS.entries().chain(MULTI_PUBLISHERS.entries());
            node.kind() == node::Kind::Opaque
                && node.earlier.is_none()
                && publishers.any(|it| self.classes.is_subtype(&node.r#type, it))
        };
        states.clone().flat_map(inputs).filter_map(View::node).any(is_own)
            || (self.capture.continuation().ran_apart
                && states.chain(&self.capture.after).flat_map(heap_of).any(is_publisher))
    }

    /// Returns the type that a stub holds the function as which a mock's method takes at this position.
    pub fn function_type(&self, mock: Option<&JavaType>, method: &MethodInfo, position: usize) -> Option<JavaType> {
        let bindings = mock.map(|mock| self.classes.bindings_of(mock, &id_of(method).class_name)).unwrap_or_default();
        Some(self.classes.nameable(&types::concrete(parameter_types(method).get(position)?, &bindings)))
    }

    /// Returns the nodes of the input's collections, without those that the call is known to have changed.
    pub fn unchanged_collections(&self) -> BTreeSet<u32> {
        let is_collection =
            |node: &evertest_proto::Node| matches!(node.kind(), node::Kind::List | node::Kind::Set | node::Kind::Map);
        let mut unchanged: BTreeSet<_> = heap_of(self.before)
            .iter()
            .zip(0..)
            .filter(|(node, _)| is_collection(node))
            .map(|(_, index)| index)
            .collect();
        if let Some(after) = &self.capture.after {
            for (later, index) in heap_of(after).iter().zip(0..) {
                unchanged.retain(|&earlier| {
                    later.earlier != Some(earlier)
                        || same(
                            View::of(self.before, Some(&node_value(earlier))),
                            View::of(after, Some(&node_value(index))),
                        )
                });
            }
        }
        unchanged
    }

    /// Returns the type that a test would declare an object as, going by its class and its items.
    pub fn type_of(&self, value: View) -> Option<JavaType> {
        let node = value.node()?;
        let Some(interface) = collections::interface_of(node.kind()) else {
            let variables = self.classes.get(&node.r#type).map_or(0, |class| class.type_variables.len());
            return Some(self.classes.nameable(&generic(&node.r#type, vec![types::wildcard(); variables])));
        };
        let width = if node.kind() == node::Kind::Map { 2 } else { 1 };
        let argument = |at: usize| {
            let class_of = |item: View| {
                item.node().map_or_else(
                    || types::boxed(crate::java::expr::literal_type(item.value)).to_owned(),
                    |node| node.r#type.clone(),
                )
            };
            let classes: BTreeSet<_> =
                value.items().skip(at).step_by(width).map(class_of).filter(|name| !name.is_empty()).collect();
            named(classes.first().filter(|_| classes.len() == 1).map_or(OBJECT, String::as_str))
        };
        let interface = if self.classes.is_subtype(&node.r#type, interface) { interface } else { &node.r#type };
        Some(self.classes.nameable(&generic(interface, (0..width).map(argument).collect())))
    }

    /// Returns the class of the first collaborator among the values, if the project has no Mockito to mock it with.
    pub fn unmockable(&self, values: &[View]) -> Option<String> {
        let mocked =
            values.iter().filter_map(|value| value.node()).find(|node| node.kind() == node::Kind::Collaborator)?;
        (!self.classes.has_mockito()).then(|| mocked.r#type.clone())
    }
}

/// Returns how many elements of a collection a replay must read to be compared with this capture. Lookup tables would
/// otherwise take most of its time. The number is round, so that captures can share the planner's guesses.
fn max_elements(capture: &Capture) -> u32 {
    let arguments = capture.collaborator_calls.iter().flat_map(|call| &call.arguments);
    let nodes = capture.before.iter().chain(&capture.after).chain(arguments).flat_map(heap_of);
    let longest = nodes.filter(|node| !node.cut).map(|node| node.items.len()).max().unwrap_or_default();
    (longest as u32 + 1).next_power_of_two().max(FEWEST_ELEMENTS_READ)
}
