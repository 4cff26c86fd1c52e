//! Limits the classes that a scenario can make the verifier instantiate. Whoever has an agent's token can send a
//! scenario, and rebuilding a value runs code of its class. So a scenario may choose values, but only the project
//! chooses classes: an object of a class that the project does not use is made opaque.

use std::collections::BTreeSet;

use evertest_catalog::{CASE_INSENSITIVE_MAP_CLASSES, reads_environment};
use evertest_proto::{Capture, JavaType, Node, State, Value, node, value::Kind};

use super::reproduce::{is_file_access, is_property};
use crate::{
    java::{
        ClassScope, Classes,
        classes::{flag, is_jdk},
        types::{COLLECTION, MAP, OBJECT, is_primitive},
    },
    values::compare::{heap_of, node_value},
};

struct ClassFilter<'a> {
    classes: Classes<'a>,
    /// The types of the fields of allowed objects. A library's object needs them, although the project may never name
    /// them.
    held: BTreeSet<String>,
}

pub fn restrict(classes: Classes, capture: &mut Capture) {
    let filter = ClassFilter::new(classes, capture);
    capture.static_reads.retain(|read| !is_jdk(&read.class_name) && filter.is_named(&read.class_name));
    capture.collaborator_calls.retain(|call| {
        call.method.as_ref().is_some_and(|method| match call.collaborator {
            Some(_) => is_jdk(&method.class_name) || filter.allows(&method.class_name),
            // The agent records no other static calls. Only the JDK's clock and ids are ever mocked.
            None if is_jdk(&method.class_name) => {
                is_property(call)
                    || is_file_access(call)
                    || (reads_environment(&method.class_name, &method.name, &method.descriptor)
                        && filter.is_named(&method.class_name))
            }
            None => filter.is_named(&method.class_name),
        })
    });
    let call_arguments = capture.collaborator_calls.iter_mut().flat_map(|call| &mut call.arguments);
    call_arguments.for_each(|arguments| filter.state(arguments, Vec::new()));
    let mut before = capture.before.take().unwrap_or_default();
    filter.state(&mut before, capture.later_values_mut());
    capture.before = Some(before);
    capture.after.iter_mut().for_each(|after| filter.state(after, Vec::new()));
}

impl<'a> ClassFilter<'a> {
    fn new(classes: Classes<'a>, capture: &Capture) -> Self {
        let arguments = capture.collaborator_calls.iter().flat_map(|call| &call.arguments);
        let nodes = capture.before.iter().chain(&capture.after).chain(arguments).flat_map(heap_of);
        let mut open: BTreeSet<_> =
            nodes.filter(|node| node.kind() == node::Kind::Object).map(|node| &node.r#type).collect();
        let mut filter = ClassFilter { classes, held: BTreeSet::new() };
        while let Some(&allowed) = open.iter().find(|name| filter.allows(name)) {
            open.remove(allowed);
            classes.fields(allowed).iter().flat_map(|(_, field)| &field.r#type).for_each(|ty| filter.hold(ty));
        }
        filter
    }

    fn hold(&mut self, ty: &JavaType) {
        self.held.insert(ty.name.trim_end_matches("[]").into());
        ty.arguments.iter().for_each(|argument| self.hold(argument));
    }

    /// Filters the values of one state. `roots` are the values elsewhere that refer into its heap.
    fn state<'v>(&self, state: &'v mut State, mut roots: Vec<&'v mut Value>) {
        let count = heap_of(state).len();
        let mut opaque = Vec::new();
        let mut replace = |value: &mut Value| {
            if let Some(r#type) = self.refused_type(value) {
                *value = node_value((count + opaque.len()) as u32);
                opaque.push(Node { r#type, ..Node::default() });
            }
        };
        roots.extend(state.receiver.iter_mut().chain(&mut state.arguments).chain(&mut state.result));
        roots.into_iter().for_each(&mut replace);
        for node in state.heap.iter_mut().flat_map(|heap| &mut heap.nodes) {
            match node.kind() {
                _ if self.allows_node(node) => {}
                // The collaborator is mocked as a supertype that the project knows.
                node::Kind::Collaborator => node.r#type = self.nearest_allowed(&node.r#type),
                _ => *node = Node { r#type: node.r#type.clone(), earlier: node.earlier, ..Node::default() },
            }
            let fields = node.fields.iter_mut().flat_map(|field| &mut field.value);
            node.items.iter_mut().chain(fields).for_each(&mut replace);
        }
        if !opaque.is_empty() {
            state.heap.get_or_insert_default().nodes.extend(opaque);
        }
    }

    fn refused_type(&self, value: &Value) -> Option<String> {
        let is_known = |name: &str| is_primitive(name) || name == "void" || is_platform(name) || self.allows(name);
        match &value.kind {
            Some(Kind::Constant(constant)) => {
                let is_enum = self.classes.get(&constant.r#type).is_some_and(|class| class.modifiers & flag::ENUM != 0);
                (!is_enum || !is_known(&constant.r#type)).then(|| constant.r#type.clone())
            }
            Some(Kind::ClassName(name)) if !is_known(name.trim_end_matches("[]")) => Some("java.lang.Class".into()),
            _ => None,
        }
    }

    fn allows_node(&self, node: &Node) -> bool {
        let name = &node.r#type;
        match node.kind() {
            // `rebuild::sequences` builds only the types that the catalog lists, and the JDK's.
            node::Kind::Opaque | node::Kind::Sequence => true,
            node::Kind::Array => name.ends_with("[]"),
            // `rebuild::jdk` decides which of these can be built.
            node::Kind::JdkValue => is_jdk(name),
            node::Kind::Collaborator => is_platform(name) || self.allows(name) || self.classes.get(name).is_none(),
            node::Kind::Object => !is_platform(name) && (self.allows(name) || self.classes.get(name).is_none()),
            node::Kind::Map if CASE_INSENSITIVE_MAP_CLASSES.matches(name) => true,
            node::Kind::List | node::Kind::Set | node::Kind::Map => {
                name.starts_with("java.util.") && [COLLECTION, MAP].iter().any(|of| self.classes.is_subtype(name, of))
            }
        }
    }

    /// Whether the project or an allowed object refers to this class, or to one of its supertypes outside the JDK.
    fn allows(&self, name: &str) -> bool {
        let is_used = |name: &str| self.is_named(name) || self.held.contains(name);
        is_used(name)
            || self.classes.get(name).is_some_and(|class| class.supertypes.iter().any(|of| !is_jdk(of) && is_used(of)))
    }

    fn nearest_allowed(&self, name: &str) -> String {
        let supertypes = self.classes.get(name).map(|class| class.supertypes.clone()).unwrap_or_default();
        supertypes.into_iter().find(|of| of != OBJECT && self.is_named(of)).unwrap_or(OBJECT.into())
    }

    fn is_named(&self, name: &str) -> bool {
        self.classes.jvm.scope_of(name) != ClassScope::Foreign
    }
}

/// Whether a class is certainly the JDK's. Unlike `is_jdk`, this leaves out `javax` and `com.sun`, where libraries have
/// packages too.
fn is_platform(name: &str) -> bool {
    ["java.", "jdk.", "sun."].iter().any(|prefix| name.starts_with(prefix))
}
