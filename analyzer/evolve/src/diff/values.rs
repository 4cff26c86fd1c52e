//! What to pass for a parameter that is new.

use evertest_project::syntax::{Node, arguments};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::Diff;
use crate::{
    code::{Code, Kind, Member, ancestors, node_at},
    edits::class,
    source::is_literal,
};

impl Diff<'_> {
    /// First the constant that it has replaced in the body, then those that production passes, then plain ones.
    pub(super) fn guesses(&self, old: &Member, new: &Member, position: usize, type_name: &str) -> Vec<String> {
        let mut all = Vec::from_iter(new.parameter_names.get(position).and_then(|name| self.replaced(old, new, name)));
        for caller in &self.new.members {
            for mention in caller.mentions.iter().filter(|it| !it.overrides && it.target.as_ref() == Some(&new.id)) {
                let mut around = ancestors(node_at(&caller.source.syntax, mention.at)).take(2);
                let passed = around.find_map(|call| arguments(call).get(position).copied());
                all.extend(passed.and_then(|node| self.constant(self.new, caller, node)));
            }
        }
        all.extend(self.plain_values(type_name));
        let mut seen = std::collections::HashSet::new();
        all.retain(|value| seen.insert(value.clone()));
        all
    }

    /// A literal or a static field, as a test can write it.
    pub(super) fn constant(&self, code: &Code, within: &Member, node: Node) -> Option<String> {
        if is_literal(node) {
            return Some(within.source.syntax.text_of(node).into());
        }
        let name = node.child_by_field_name("field").unwrap_or(node);
        let mention = within.mentions.iter().find(|it| it.at as usize == name.start_byte());
        let field = code.target(mention.filter(|_| name.kind() == "identifier")?)?;
        (field.kind() == Kind::Field && field.is_static).then_some(())?;
        let now = if std::ptr::eq(code, self.old) { self.now(field) } else { Some(field) };
        match now.filter(|it| !it.is_private) {
            Some(now) => Some(format!("{}.{}", class(&now.id.class_name), now.id.name)),
            None => {
                let value = field.node()?.child_by_field_name("declarator")?.child_by_field_name("value")?;
                is_literal(value).then(|| field.source.syntax.text_of(value).into())
            }
        }
    }

    pub(super) fn replaced(&self, old: &Member, new: &Member, parameter: &str) -> Option<String> {
        let (tokens, after) = (old.body(), new.words(new.body()));
        capture_diff_slices(Algorithm::Myers, &old.words(old.body()), &after).into_iter().find_map(|edit| {
            let (from, to) = (edit.old_range(), edit.new_range());
            (matches!(edit, DiffOp::Replace { .. }) && after[to] == [parameter]).then_some(())?;
            let (start, end) = (tokens[from.start].start_byte(), tokens[from.end - 1].end_byte());
            self.constant(self.old, old, old.source.syntax.root().named_descendant_for_byte_range(start, end)?)
        })
    }

    fn plain_values(&self, type_name: &str) -> Vec<String> {
        let of = |values: &[&str]| Vec::from_iter(values.iter().map(|it| it.to_string()));
        let of_class = |name: &str, member: &str| vec![format!("{}.{member}", class(name))];
        let own = self.new.of_class(type_name).filter(|it| !it.is_private).filter_map(|it| match it.kind() {
            Kind::Field if it.is_static && it.id.return_type() == type_name => of_class(type_name, &it.id.name).pop(),
            _ if it.id.is_constructor() && it.parameter_names.is_empty() => Some(format!("new {}()", class(type_name))),
            _ => None,
        });
        match type_name {
            "boolean" | "java.lang.Boolean" => of(&["false", "true"]),
            "int" | "long" | "double" | "float" | "java.lang.Integer" => of(&["0", "1", "-1"]),
            "byte" | "short" | "char" => vec![format!("({type_name}) 0")],
            "java.lang.String" => of(&["\"\"", "null"]),
            "java.util.List" | "java.util.Collection" => of_class("java.util.Collections", "emptyList()"),
            "java.util.Set" => of_class("java.util.Collections", "emptySet()"),
            "java.util.Map" => of_class("java.util.Collections", "emptyMap()"),
            "java.util.Optional" => of_class(type_name, "empty()"),
            "java.util.Locale" => of_class(type_name, "ROOT"),
            "java.time.Clock" => of_class(type_name, "systemUTC()"),
            "java.nio.charset.Charset" => of_class("java.nio.charset.StandardCharsets", "UTF_8"),
            _ => own.chain(["null".into()]).collect(),
        }
    }
}
