//! Writes the expected side of an assertion.

use evertest_proto::{MethodInfo, Node, node};

use super::{CheckChooser, DEEPEST, LARGEST_EXPECTED, copy};
use crate::{
    java::{
        classes::id_of,
        expr::{Check, Expr},
        types::{COLLECTION, LIST, OBJECT, named},
    },
    rebuild::{self, collections, jdk},
    values::compare::View,
};

impl CheckChooser<'_> {
    /// Returns the value as an expression, if `equals` will compare all of it.
    pub fn expected(&self, value: View, depth: usize) -> Option<Expr> {
        let Some(node) = value.node() else {
            return rebuild::literal(&self.classes, value.value).filter(|_| !value.is_cut());
        };
        if let Some(input) = self.input(value).filter(|_| depth > 0) {
            return Some(input.clone());
        }
        if node.cut || depth > DEEPEST || node.items.len() > LARGEST_EXPECTED {
            return None;
        }
        let nested = |part: View| {
            let is_array = |view: View| view.node().is_some_and(|node| node.kind() == node::Kind::Array);
            // `assertArrayEquals` looks into arrays within arrays, but `equals` looks into none.
            self.expected(part, depth + 1)
                .filter(|_| !is_array(part) || is_array(value) || node.kind() == node::Kind::JdkValue)
        };
        let items = || value.items().map(nested).collect::<Option<Vec<_>>>();
        match node.kind() {
            node::Kind::Array if self.classes.can_name(&node.r#type) => Some(collections::array(node, items()?)),
            // A buffer's `equals` ignores the position, and all else that such a one has besides its bytes.
            node::Kind::JdkValue if node.r#type == "java.nio.ByteBuffer" && node.items.len() > 1 => None,
            node::Kind::JdkValue if jdk::has_equals(&node.r#type) => {
                jdk::value(&self.classes, &node.r#type, items()?, &named(OBJECT))
            }
            node::Kind::Set if node.r#type == "java.util.EnumSet" => {
                Some(collections::enum_set(items()?, vec![nested(value.field("elementType")?)?], named(&node.r#type)))
            }
            node::Kind::List if depth > 0 && !self.classes.is_subtype(&node.r#type, LIST) => None,
            node::Kind::List | node::Kind::Set | node::Kind::Map if node.r#type != "java.util.IdentityHashMap" => {
                let interface = collections::interface_of(node.kind())?;
                collections::constant(node.kind(), items()?, named(interface), self.release)
            }
            node::Kind::Object => {
                let class = self.classes.get(&node.r#type).filter(|class| class.is_record)?;
                let components: Vec<_> = self
                    .classes
                    .fields(&class.name)
                    .into_iter()
                    .map(|(_, field)| field.r#type.unwrap_or_default().name)
                    .collect();
                let is_canonical = |method: &&MethodInfo| {
                    id_of(method).is_constructor() && id_of(method).parameter_types() == components
                };
                let canonical = class
                    .methods
                    .iter()
                    .find(is_canonical)
                    .filter(|method| self.classes.can_use(&class.name, method.modifiers))?;
                self.classes.call(
                    canonical,
                    None,
                    value.fields().map(|(_, field)| nested(field)).collect::<Option<_>>()?,
                )
            }
            _ => None,
        }
    }

    pub fn equality(&self, expected: Expr, actual: Expr, node: Option<&Node>) -> Check {
        let actual = match node {
            Some(node) if node.kind() == node::Kind::Array && !actual.ty().name.ends_with("[]") => {
                actual.cast(named(&node.r#type))
            }
            // A queue, or the values of a map, equals nothing but itself, so it is copied into a list.
            Some(node) if node.kind() == node::Kind::List && !self.is_list(&actual, node) => {
                copy("ArrayList", COLLECTION, self.as_type(actual, COLLECTION, 1)).with(|it| it.ty = named(LIST))
            }
            _ => actual,
        };
        Check::Equals { expected, actual }
    }

    pub(super) fn is_list(&self, actual: &Expr, node: &Node) -> bool {
        let declared = actual.ty().name;
        self.classes.is_subtype(&declared, LIST)
            || (self.classes.is_subtype(&node.r#type, LIST) && (node.r#type != LIST || declared == OBJECT))
    }
}
