//! Puts the work that a call hands to executors onto the test's own thread.

use std::collections::BTreeSet;

use evertest_proto::{Callback, Capture, CollaboratorCall, Heap, MethodId, Node, State, node};

use crate::{
    java::{Classes, types::EXECUTOR},
    values::compare::{heap_of, node_value},
};

const RUNNABLE: &str = "java.lang.Runnable";
/// An executor stays a mock if the call does anything else with it, such as shutting it down.
const HANDING_METHODS: [&str; 4] = ["execute", "invokeAll", "invokeAny", "submit"];

/// Returns the nodes of the executors that a test replaces by a direct one, which needs no stubs.
pub fn direct_executors(capture: &Capture) -> BTreeSet<u32> {
    let is_plain = |node: &Node| [EXECUTOR, "java.util.concurrent.ExecutorService"].contains(&node.r#type.as_str());
    let is_only_handed = |&index: &u32| {
        let mut calls = capture.collaborator_calls.iter().filter(|call| call.collaborator == Some(index));
        calls.all(|call| call.method.as_ref().is_some_and(|method| HANDING_METHODS.contains(&method.name.as_str())))
    };
    executors(capture, is_plain).filter(is_only_handed).collect()
}

/// Makes a test replace even an executor that its class creates for itself. Returns `None` if there is no executor.
pub fn with_own_executors_replaced(mut capture: Capture) -> Option<Capture> {
    let direct = direct_executors(&capture);
    let nodes = &mut capture.before.as_mut()?.heap.as_mut()?.nodes;
    direct.iter().for_each(|&index| nodes[index as usize].recorded = Some(index));
    (!direct.is_empty()).then_some(capture)
}

/// If the JDK was given an executor of another type, as `supplyAsync` is, adds the call that it made of that.
pub fn add_hidden_execute(classes: Classes, capture: &mut Capture) {
    let direct = direct_executors(capture);
    let is_uncalled = |index: &u32| capture.collaborator_calls.iter().all(|call| call.collaborator != Some(*index));
    let all = Vec::from_iter(executors(capture, |node| classes.is_subtype(&node.r#type, EXECUTOR)));
    let [only] = all[..] else { return };
    if direct.contains(&only) || !is_uncalled(&only) {
        return;
    }
    let method = |class: &str, name: &str, descriptor: &str| {
        Some(MethodId { class_name: class.into(), name: name.into(), descriptor: descriptor.into() })
    };
    let heap = Some(Heap { nodes: vec![Node { r#type: RUNNABLE.into(), ..Node::default() }] });
    let call = CollaboratorCall {
        collaborator: Some(only),
        method: method(EXECUTOR, "execute", "(Ljava/lang/Runnable;)V"),
        arguments: Some(State { heap, arguments: vec![node_value(0)], ..State::default() }),
        callbacks: vec![Callback { method: method(RUNNABLE, "run", "()V"), ..Callback::default() }],
        ..CollaboratorCall::default()
    };
    capture.collaborator_calls.insert(0, call);
}

fn executors<'a>(capture: &'a Capture, is_it: impl Fn(&Node) -> bool + 'a) -> impl Iterator<Item = u32> + 'a {
    let has_work = capture.continuation().has_tasks || capture.continuation().ran_apart;
    let nodes = capture.before.iter().filter(move |_| has_work).flat_map(heap_of).zip(0..);
    nodes.filter(move |(node, _)| node.kind() == node::Kind::Collaborator && is_it(node)).map(|(_, index)| index)
}
