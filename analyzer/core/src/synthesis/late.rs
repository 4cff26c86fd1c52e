//! Guesses the collaborators' answers for a late capture, which has few or none. A replay then has to confirm each
//! guess.

use std::collections::BTreeMap;

use evertest_proto::{Capture, Node, Scenario, State, Value, collaborator_call::Outcome, node, value::Kind};

use crate::{
    java::expr::{default_value, literal_type},
    values::compare::{View, heap_of, inputs, node_value},
};

const MOST_GUESSES: usize = 24;
/// Collaborators are looked for down to this depth within the inputs.
const DEEPEST: usize = 3;

pub fn lacks_answers(scenario: &Scenario) -> bool {
    let late = scenario.capture.iter().filter(|capture| capture.late).flat_map(|capture| &capture.before);
    late.flat_map(heap_of).any(|node| node.kind() == node::Kind::Collaborator)
}

/// Returns the capture with each sibling's answers, and then variants in which one answer is null or empty, starting
/// with the last answer.
pub fn guesses(late: &Capture, siblings: &[Scenario]) -> Vec<Capture> {
    let donors =
        siblings.iter().flat_map(|sibling| &sibling.capture).filter(|donor| !donor.collaborator_calls.is_empty());
    let combined: Vec<_> = donors.filter_map(|donor| with_answers_of(late, donor)).collect();
    let varied = combined
        .iter()
        .flat_map(|capture| (0..capture.collaborator_calls.len()).rev().flat_map(move |call| variants(capture, call)));
    combined.iter().cloned().chain(varied).take(MOST_GUESSES).collect()
}

/// Combines the late capture's inputs with the answers and static reads of another call, the donor.
fn with_answers_of(late: &Capture, donor: &Capture) -> Option<Capture> {
    let (own, theirs) = (late.before.as_ref()?, donor.before.as_ref()?);
    let mut same_collaborators = BTreeMap::new();
    inputs(theirs).zip(inputs(own)).for_each(|(theirs, own)| pair_up(theirs, own, DEEPEST, &mut same_collaborators));
    let mut capture = Capture { collaborator_calls: Vec::new(), static_reads: Vec::new(), ..late.clone() };
    take_answers(&mut capture, donor.clone(), &same_collaborators)?;
    Some(capture)
}

/// Puts the calls and the static reads of `donor` before a capture's own, with the objects that they refer to.
/// `same_collaborators` maps the nodes of the donor to those that the capture has already.
pub fn take_answers(capture: &mut Capture, mut donor: Capture, same_collaborators: &BTreeMap<u32, u32>) -> Option<()> {
    let offset = heap_of(capture.before.as_ref()?).len() as u32;
    let place = |node: u32| same_collaborators.get(&node).copied().unwrap_or(node + offset);
    let shift = |value: &mut Value| {
        if let Some(Kind::Node(node)) = &mut value.kind {
            *node = place(*node);
        }
    };
    for mut node in heap_of(donor.before.as_ref()?).iter().cloned() {
        node.items.iter_mut().chain(node.fields.iter_mut().flat_map(|field| &mut field.value)).for_each(shift);
        push(capture.before.as_mut()?, node);
    }
    for call in &mut donor.collaborator_calls {
        call.collaborator = call.collaborator.map(place);
    }
    donor.later_values_mut().into_iter().for_each(shift);
    capture.collaborator_calls.splice(..0, donor.collaborator_calls);
    capture.static_reads.splice(..0, donor.static_reads);
    Some(())
}

/// Maps each collaborator of the donor to the one in the same place of the late capture.
fn pair_up(theirs: View, own: View, depth: usize, same_collaborators: &mut BTreeMap<u32, u32>) {
    if theirs.is(node::Kind::Collaborator) && own.is(node::Kind::Collaborator) {
        same_collaborators.extend(theirs.index().zip(own.index()));
    } else if depth > 0 {
        let fields = theirs.fields().filter_map(|(name, field)| Some((field, own.field(name)?)));
        fields
            .chain(theirs.items().zip(own.items()))
            .for_each(|(theirs, own)| pair_up(theirs, own, depth - 1, same_collaborators));
    }
}

fn variants(capture: &Capture, call: usize) -> Vec<Capture> {
    let (Some(before), Some(Outcome::Answer(answer))) = (&capture.before, &capture.collaborator_calls[call].outcome)
    else {
        return Vec::new();
    };
    let mut before = before.clone();
    let view = View::of(&before, Some(answer));
    let empty = match (view.node().cloned(), &answer.kind) {
        (Some(node), _) if node.r#type == "java.util.Optional" => {
            Some(push(&mut before, Node { items: vec![Value::default()], ..node }))
        }
        (Some(node), _)
            if matches!(node.kind(), node::Kind::List | node::Kind::Set | node::Kind::Map | node::Kind::Array) =>
        {
            Some(push(&mut before, Node { items: Vec::new(), data: Vec::new(), length: None, ..node }))
        }
        (_, Some(Kind::Text(_))) => Some(Value { kind: Some(Kind::Text("".into())) }),
        (_, Some(Kind::BooleanValue(truth))) => Some(Value { kind: Some(Kind::BooleanValue(!truth)) }),
        _ => Some(default_value(literal_type(answer))).filter(|zero| zero.kind.is_some()),
    };
    let returns =
        capture.collaborator_calls[call].method.as_ref().map(|method| method.return_type()).unwrap_or_default();
    let null = (!crate::java::types::is_primitive(&returns)).then(Value::default);
    let with = |value: Value| {
        let mut variant = Capture { before: Some(before.clone()), ..capture.clone() };
        variant.collaborator_calls[call].outcome = Some(Outcome::Answer(value));
        variant
    };
    empty.into_iter().chain(null).filter(|value| value != answer).map(with).collect()
}

fn push(state: &mut State, node: Node) -> Value {
    let nodes = &mut state.heap.get_or_insert_default().nodes;
    nodes.push(node);
    node_value(nodes.len() as u32 - 1)
}
