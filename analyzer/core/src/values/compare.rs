//! Reads recorded values, and compares two that each have their own heap.

use std::collections::{BTreeSet, VecDeque};

use evertest_proto::{Node, State, Value, node, value::Kind};
use rustc_hash::FxHashSet;

/// A value, with the heap that its nodes are in.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub heap: &'a [Node],
    pub value: &'a Value,
}

/// A path into a value: the names of fields and the positions of items.
pub type FieldPath = Vec<String>;

static NULL: Value = Value { kind: None };

impl<'a> View<'a> {
    pub fn of(state: &'a State, value: Option<&'a Value>) -> Self {
        View { heap: heap_of(state), value: value.unwrap_or(&NULL) }
    }

    pub fn result(state: &'a State) -> Self {
        View::of(state, state.result.as_ref())
    }

    pub fn index(self) -> Option<u32> {
        if let Some(Kind::Node(index)) = self.value.kind { Some(index) } else { None }
    }

    pub fn node(self) -> Option<&'a Node> {
        self.heap.get(self.index()? as usize)
    }

    pub fn at(self, value: &'a Value) -> Self {
        View { value, ..self }
    }

    pub fn fields(self) -> impl Iterator<Item = (&'a str, View<'a>)> {
        let fields = self.node().into_iter().flat_map(|node| &node.fields);
        fields.map(move |field| (field.name.as_str(), self.at(field.value.as_ref().unwrap_or(&NULL))))
    }

    pub fn field(self, name: &str) -> Option<View<'a>> {
        let field = self.node()?.fields.iter().rfind(|field| field.name == name)?;
        Some(self.at(field.value.as_ref().unwrap_or(&NULL)))
    }

    /// Follows one step of a field path.
    pub fn step(self, step: &str) -> Option<View<'a>> {
        match step.parse::<usize>() {
            Ok(entry) if self.node()?.kind() == node::Kind::Map => self.items().nth(2 * entry + 1),
            Ok(position) => self.items().nth(position),
            Err(_) => self.field(step),
        }
    }

    pub fn is(self, kind: node::Kind) -> bool {
        self.node().is_some_and(|node| node.kind() == kind)
    }

    pub fn is_cut(self) -> bool {
        self.node().is_some_and(|node| node.cut) || matches!(&self.value.kind, Some(Kind::Text(text)) if text.cut)
    }

    pub fn items(self) -> impl Iterator<Item = View<'a>> {
        self.node().into_iter().flat_map(|node| &node.items).map(move |item| self.at(item))
    }
}

pub fn heap_of(state: &State) -> &[Node] {
    state.heap.as_ref().map_or(&[], |heap| &heap.nodes)
}

/// Returns the receiver, if there is one, and the arguments.
pub fn inputs(state: &State) -> impl Iterator<Item = View<'_>> {
    state.receiver.iter().chain(&state.arguments).map(|value| View::of(state, Some(value)))
}

/// Returns these values and all that they refer to, through items and through the fields that are `followed`. Each node
/// occurs once.
pub fn reachable<'a>(roots: impl Iterator<Item = View<'a>>, followed: &dyn Fn(&str) -> bool) -> Vec<View<'a>> {
    let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
    let mut waiting: VecDeque<_> = roots.collect();
    while let Some(view) = waiting.pop_front() {
        if view.index().is_none_or(|node| seen.insert(node)) {
            found.push(view);
            waiting
                .extend(view.fields().filter(|(name, _)| followed(name)).map(|(_, field)| field).chain(view.items()));
        }
    }
    found
}

pub fn node_value(index: u32) -> Value {
    Value { kind: Some(Kind::Node(index)) }
}

/// Whether two values are the same in both directions, so that neither has an opaque part where the other has a value.
pub fn alike(a: View, b: View) -> bool {
    same(a, b) && same(b, a)
}

pub fn same(expected: View, actual: View) -> bool {
    differences(expected, actual, &|_| false).is_empty()
}

/// Returns where `actual` differs from `expected`. An opaque or `ignored` node of `expected` matches anything. The
/// class of a collection does not matter, nor does the order in a set or a map.
pub fn differences(expected: View, actual: View, ignored: &dyn Fn(u32) -> bool) -> Vec<FieldPath> {
    differences_in(expected, actual, ignored, &|_| true)
}

/// Like `differences`, but looks only at the fields that are `followed`.
pub fn differences_in(
    expected: View,
    actual: View,
    ignored: &dyn Fn(u32) -> bool,
    followed: &dyn Fn(&str) -> bool,
) -> Vec<FieldPath> {
    let mut walk = Walk::new(ignored, followed);
    walk.value(expected, actual);
    walk.found
}

/// Returns where the `followed` fields of two objects differ, whatever their classes.
pub fn field_differences(
    expected: View,
    actual: View,
    ignored: &dyn Fn(u32) -> bool,
    followed: &dyn Fn(&str) -> bool,
) -> Vec<FieldPath> {
    let visited = expected.index().zip(actual.index()).into_iter().collect();
    let mut walk = Walk { visited, ..Walk::new(ignored, followed) };
    walk.fields(expected, actual);
    walk.found
}

/// Whether a field path ends in a cached hash code. That may depend on identity hash codes, which differ in each JVM.
pub fn is_cached_hash(field_path: &[impl AsRef<str>]) -> bool {
    field_path.last().is_some_and(|field| ["hash", "hashCode"].contains(&field.as_ref()))
}

/// One step of a [`FieldPath`], which becomes text only if the walk finds a difference there.
enum Step<'a> {
    Field(&'a str),
    Item(usize),
}

struct Walk<'a> {
    ignored: &'a dyn Fn(u32) -> bool,
    followed: &'a dyn Fn(&str) -> bool,
    visited: FxHashSet<(u32, u32)>,
    field_path: Vec<Step<'a>>,
    found: Vec<FieldPath>,
    /// This is set while the walk only tries a key on behalf of another walk. It then ends at the first difference.
    outer: Option<&'a Walk<'a>>,
}

impl<'a> Walk<'a> {
    /// A cycle or a long chain can make a field path longer than the depth that was recorded.
    const DEEPEST: usize = 200;

    fn new(ignored: &'a dyn Fn(u32) -> bool, followed: &'a dyn Fn(&str) -> bool) -> Self {
        Walk {
            ignored,
            followed,
            visited: FxHashSet::default(),
            field_path: Vec::new(),
            found: Vec::new(),
            outer: None,
        }
    }

    fn with_outer_walks(&self) -> impl Iterator<Item = &Walk<'a>> {
        std::iter::successors(Some(self), |walk| walk.outer)
    }

    fn value(&mut self, expected: View<'a>, actual: View) {
        if self.outer.is_some() && !self.found.is_empty() {
            return;
        }
        let alike = match (expected.node(), actual.node()) {
            (Some(node), _) if node.kind() == node::Kind::Opaque || expected.index().is_some_and(self.ignored) => true,
            // Looking into a sequence would consume it.
            (Some(node), Some(_)) if node.kind() == node::Kind::Sequence => true,
            // A collaborator that must be one particular mock has `recorded` set. A lambda also matches if the same
            // code has made it again.
            (Some(node), Some(other)) if node.kind() == node::Kind::Collaborator => {
                node.recorded.is_none()
                    || node.recorded == other.recorded
                    || (!node.origin.is_empty() && other.r#type.starts_with(&node.origin))
            }
            (Some(node), Some(other)) => {
                let pair = (expected.index().unwrap_or_default(), actual.index().unwrap_or_default());
                let first_time = self.with_outer_walks().all(|walk| !walk.visited.contains(&pair));
                let depth: usize = self.with_outer_walks().map(|walk| walk.field_path.len()).sum();
                self.visited.insert(pair);
                !first_time || depth > Self::DEEPEST || self.node(node, other, expected, actual)
            }
            (None, None) => same_literal(expected.value, actual.value),
            _ => false,
        };
        if !alike {
            let text = |step: &Step| match step {
                Step::Field(name) => (*name).to_owned(),
                Step::Item(position) => position.to_string(),
            };
            self.found.push(self.field_path.iter().map(text).collect());
        }
    }

    /// Returns false if the nodes differ as a whole. Differences within them are noted where they are.
    fn node(&mut self, node: &Node, other: &Node, expected: View<'a>, actual: View) -> bool {
        let is_collection = matches!(node.kind(), node::Kind::List | node::Kind::Set | node::Kind::Map);
        if node.kind != other.kind || (!is_collection && node.r#type != other.r#type) {
            return false;
        }
        if node.cut {
            return true;
        }
        if node.data != other.data || node.length != other.length || node.items.len() != other.items.len() {
            return false;
        }
        if !is_collection {
            self.fields(expected, actual);
        }
        match node.kind() {
            node::Kind::Set => self.unordered(expected, actual, 1),
            node::Kind::Map => self.unordered(expected, actual, 2),
            _ => {
                for (position, (item, other)) in expected.items().zip(actual.items()).enumerate() {
                    self.below(Step::Item(position), item, other);
                }
                true
            }
        }
    }

    fn fields(&mut self, expected: View<'a>, actual: View) {
        let followed = self.followed;
        for (name, value) in expected.fields().filter(|(name, _)| followed(name)) {
            // A field that the class no longer has cannot matter.
            if let (Some(value), Some(other)) =
                (expected.field(name).filter(|last| std::ptr::eq(last.value, value.value)), actual.field(name))
            {
                self.below(Step::Field(name), value, other);
            }
        }
    }

    /// Compares a set or a map. Its entries have `width` items, of which the first is the key.
    fn unordered(&mut self, expected: View<'a>, actual: View, width: usize) -> bool {
        let (items, others): (Vec<_>, Vec<_>) = (expected.items().collect(), actual.items().collect());
        let mut unmatched: Vec<_> = others.chunks(width).collect();
        for (position, entry) in items.chunks(width).enumerate() {
            let has_key = |other: &&[View]| {
                let mut walk = Walk { outer: Some(self), ..Walk::new(self.ignored, self.followed) };
                walk.value(entry[0], other[0]);
                walk.found.is_empty()
            };
            let Some(found) = unmatched.iter().position(has_key) else { return false };
            if let ([_, value], [_, other]) = (entry, unmatched.remove(found)) {
                self.below(Step::Item(position), *value, *other);
            }
        }
        true
    }

    fn below(&mut self, step: Step<'a>, expected: View<'a>, actual: View) {
        self.field_path.push(step);
        self.value(expected, actual);
        self.field_path.pop();
    }
}

fn same_literal(expected: &Value, actual: &Value) -> bool {
    // Numbers compare as in `Double.equals`: NaN equals itself, and the two zeros differ.
    let same_number = |a: f64, b: f64| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    match (&expected.kind, &actual.kind) {
        (Some(Kind::DoubleValue(a)), Some(Kind::DoubleValue(b))) => same_number(*a, *b),
        (Some(Kind::FloatValue(a)), Some(Kind::FloatValue(b))) => same_number((*a).into(), (*b).into()),
        (Some(Kind::Text(text)), Some(Kind::Text(_))) if text.cut => true,
        (a, b) => a == b,
    }
}

#[cfg(test)]
mod tests {
    use evertest_proto::Field;

    use super::*;

    fn value(kind: Kind) -> Value {
        Value { kind: Some(kind) }
    }

    fn collection(kind: node::Kind, items: &[i32]) -> Node {
        Node {
            kind: kind.into(),
            items: items.iter().map(|&item| value(Kind::IntValue(item))).collect(),
            ..Default::default()
        }
    }

    fn object(fields: &[(&str, Kind)]) -> Node {
        let fields = fields.iter().map(|(name, kind)| Field { name: (*name).into(), value: Some(value(kind.clone())) });
        Node { kind: node::Kind::Object.into(), fields: fields.collect(), ..Default::default() }
    }

    fn check(expected: &[Node], actual: &[Node]) -> Vec<String> {
        let value = &value(Kind::Node(0));
        differences(View { heap: expected, value }, View { heap: actual, value }, &|_| false)
            .iter()
            .map(|field_path| field_path.join("."))
            .collect()
    }

    #[test]
    fn order_matters_in_a_list_only() {
        let swapped = |kind| check(&[collection(kind, &[1, 2])], &[collection(kind, &[2, 1])]);
        assert_eq!(swapped(node::Kind::List), ["0", "1"]);
        assert_eq!(swapped(node::Kind::Set), [""; 0]);
        assert_eq!(swapped(node::Kind::Map), [""]);
    }

    #[test]
    fn follows_cycles_and_names_the_field() {
        let ring = |weight| {
            [
                object(&[("next", Kind::Node(1))]),
                object(&[("next", Kind::Node(0)), ("weight", Kind::DoubleValue(weight))]),
            ]
        };
        assert_eq!(check(&ring(f64::NAN), &ring(f64::NAN)), [""; 0]);
        assert_eq!(check(&ring(0.0), &ring(-0.0)), ["next.weight"]);
    }

    #[test]
    fn what_was_not_recorded_matches_anything() {
        let recorded = [object(&[("thread", Kind::Node(1))]), Node::default()];
        assert_eq!(check(&recorded, &[object(&[("thread", Kind::IntValue(1))])]), [""; 0]);
    }
}
