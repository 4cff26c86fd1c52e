//! Rebuilds arrays and the JDK's collections.

use evertest_catalog::CASE_INSENSITIVE_MAP_CLASSES;
use evertest_proto::{JavaType, Text, node, value::Kind};

use super::{Planner, Recipe};
use crate::{
    java::{
        RunError,
        expr::Expr,
        types::{self, COLLECTION, LIST, MAP, OBJECT, SET, generic, named},
    },
    values::compare::View,
};

const ENUM_SET: &str = "java.util.EnumSet";

/// `Map.of` takes no more entries than this.
const MOST_PAIRS: usize = 10;

impl<'a> Planner<'a> {
    pub(super) fn array(&mut self, view: View<'a>) -> Result<Option<Recipe>, RunError> {
        let Some(node) = view.node().filter(|node| self.classes.can_name(&node.r#type)) else { return Ok(None) };
        let element = named(node.r#type.strip_suffix("[]").unwrap_or(OBJECT));
        Ok(self.items(view, &[element])?.map(|items| Recipe::of(array(node, items))))
    }

    pub(super) fn collection(
        &mut self,
        index: u32,
        view: View<'a>,
        declared: &JavaType,
    ) -> Result<Option<Recipe>, RunError> {
        let node = &self.heap[index as usize];
        let interface = interface_of(node.kind()).unwrap_or(LIST);
        let width = if interface == MAP { 2 } else { 1 };
        let declared_as = |index| {
            declared
                .arguments
                .get(index)
                .filter(|_| declared.arguments.len() == width)
                .cloned()
                .unwrap_or_else(|| named(OBJECT))
        };
        let Some(items) = self.items(view, &(0..width).map(declared_as).collect::<Vec<_>>())? else { return Ok(None) };
        let mut settings = Vec::new();
        for (name, setting) in view.fields() {
            let Some(setting) = self.value(setting.value, &named(OBJECT), name)? else { return Ok(None) };
            settings.push(setting);
        }
        let arguments: Vec<_> = match settings.first() {
            Some(Expr::Literal(evertest_proto::Value { kind: Some(Kind::ClassName(constants)) })) => [named(constants)]
                .into_iter()
                .chain((1..width).map(|_| argument_type(declared, 2, 1, items.iter().skip(1).step_by(2))))
                .collect(),
            _ => {
                (0..width).map(|at| argument_type(declared, width, at, items.iter().skip(at).step_by(width))).collect()
            }
        };
        let is_general = [OBJECT, "java.lang.Iterable", COLLECTION, interface].contains(&declared.name.as_str());
        let as_interface = is_general && self.classes.is_subtype(&node.r#type, interface);
        let ty = self.classes.nameable(&generic(if as_interface { interface } else { &node.r#type }, arguments));

        // The order of a longer `Set.of` or `Map.of` differs from one JVM to the next, but a row is read by name.
        let keeps_order =
            interface == LIST || items.len() <= width || CASE_INSENSITIVE_MAP_CLASSES.matches(&node.r#type);
        let is_constant = node.r#type == interface
            || (as_interface && settings.is_empty() && self.options.unchanged.contains(&index));
        if let Some(init) = constant(node.kind(), items.clone(), ty.clone(), self.options.release)
            .filter(|_| is_constant && keeps_order)
        {
            return Ok(Some(Recipe::of(init)));
        }
        let class = match node.r#type.as_str() {
            SET => "java.util.LinkedHashSet",
            MAP => "java.util.LinkedHashMap",
            "java.util.Arrays$ArrayList" => return Ok(Some(Recipe::of(varargs("java.util.Arrays#asList", items, ty)))),
            ENUM_SET => return Ok(Some(Recipe::of(enum_set(items, settings, ty)))),
            class => class,
        };
        let new = |parameter: &str, arguments| {
            let is_generic = !ty.arguments.is_empty() && class != "java.util.Properties";
            Expr::jdk(&format!("{class}#<init>({parameter})"), None, arguments, ty.clone())
                .with(|invoke| invoke.diamond = is_generic)
        };
        if width == 1 && !items.is_empty() && settings.is_empty() && class != "java.util.Stack" {
            return Ok(Some(Recipe::of(new(
                COLLECTION,
                vec![list(items, generic(LIST, ty.arguments.clone()), self.options.release)],
            ))));
        }
        let mut recipe = Recipe::of(match settings.first().map(|setting| setting.ty().name) {
            None => new("", settings),
            Some(setting) if setting == "java.lang.Class" => new(&setting, settings),
            Some(setting) if setting == "boolean" => {
                let defaults = vec![Expr::int(16), Expr::literal(Kind::FloatValue(0.75))];
                new("int,float,boolean", [defaults, settings].concat())
            }
            Some(_) => new("java.util.Comparator", settings),
        });
        if class == "java.util.Properties" {
            recipe.ty = named(class);
        }
        recipe.steps = insertions(&Expr::Node(index, recipe.ty.clone()), &items, width);
        Ok(Some(recipe))
    }

    /// Rebuilds a container's items, leaving out those that a limit cut off. Returns `None` if one cannot be rebuilt.
    pub fn items(&mut self, view: View<'a>, declared: &[JavaType]) -> Result<Option<Vec<Expr>>, RunError> {
        let all: Vec<_> = view.items().collect();
        let is_cut_off = |item: &View| item.node().is_some_and(|node| node.cut && node.kind() == node::Kind::Opaque);
        let mut items = Vec::new();
        for entry in all.chunks(declared.len()).filter(|entry| !entry.iter().any(is_cut_off)) {
            for (item, declared) in entry.iter().zip(declared) {
                let Some(item) = self.value(item.value, declared, "")? else { return Ok(None) };
                items.push(item);
            }
        }
        Ok(Some(items))
    }
}

pub fn interface_of(kind: node::Kind) -> Option<&'static str> {
    match kind {
        node::Kind::List => Some(LIST),
        node::Kind::Set => Some(SET),
        node::Kind::Map => Some(MAP),
        _ => None,
    }
}

/// Writes a call of `add` for each item, or of `put` for each key and value.
pub fn insertions(target: &Expr, items: &[Expr], width: usize) -> Vec<Expr> {
    let member = if width == 1 {
        "java.util.Collection#add(java.lang.Object)"
    } else {
        "java.util.Map#put(java.lang.Object,java.lang.Object)"
    };
    items.chunks(width).map(|entry| Expr::jdk(member, Some(target.clone()), entry.into(), named("void"))).collect()
}

/// Returns one of a container's `count` type arguments: the declared one, or else the type that all its items have.
pub fn argument_type<'a>(
    declared: &JavaType,
    count: usize,
    index: usize,
    items: impl Iterator<Item = &'a Expr>,
) -> JavaType {
    let written = declared.arguments.get(index).filter(|_| declared.arguments.len() == count);
    written.and_then(types::bound).unwrap_or_else(|| {
        let mut types = items.map(|item| types::boxed_type(&item.ty())).filter(|ty| !ty.name.is_empty());
        let widest = named(written.map_or(OBJECT, |written| &written.name));
        types.next().filter(|first| types.all(|other| other == *first)).unwrap_or(widest)
    })
}

pub fn array(node: &evertest_proto::Node, items: Vec<Expr>) -> Expr {
    let start = array_start(node, items);
    let Some(length) = node.length else { return start };
    let taken_as =
        if types::is_primitive(&node.r#type[..node.r#type.len() - 2]) { &node.r#type } else { "java.lang.Object[]" };
    let arguments = vec![start, Expr::int(length as i32)];
    Expr::jdk(&format!("java.util.Arrays#copyOf({taken_as},int)"), None, arguments, named(&node.r#type))
}

/// Writes the array without the zeros or nulls at its end, which the agent left out.
fn array_start(node: &evertest_proto::Node, items: Vec<Expr>) -> Expr {
    match node.r#type.strip_suffix("[]").unwrap_or(OBJECT) {
        "byte" => Expr::Bytes(node.data.clone()),
        "char" if node.items.iter().any(|item| item.kind != Some(Kind::CharValue(0))) => {
            let units = node
                .items
                .iter()
                .filter_map(|item| if let Some(Kind::CharValue(unit)) = item.kind { Some(unit as u16) } else { None });
            let text = Expr::literal(Kind::Text(Text::from_units(&units.collect::<Vec<_>>())));
            Expr::jdk("java.lang.String#toCharArray()", Some(text), Vec::new(), named("char[]"))
        }
        element => Expr::Array(element.into(), items),
    }
}

/// An unmodifiable list, set or map, if one expression can make it.
pub fn constant(kind: node::Kind, items: Vec<Expr>, ty: JavaType, release: u32) -> Option<Expr> {
    let modern = release >= 9 && !items.contains(&Expr::NULL);
    let objects = vec![OBJECT; items.len()].join(",");
    let call = |member: &str, items, ty| Some(Expr::jdk(&format!("{member}({objects})"), None, items, ty));
    match (kind, items.len()) {
        (node::Kind::Map, _) if modern && items.len() <= 2 * MOST_PAIRS => call("java.util.Map#of", items, ty),
        (node::Kind::Map, 0) => call("java.util.Collections#emptyMap", items, ty),
        (node::Kind::Map, 2) => call("java.util.Collections#singletonMap", items, ty),
        (node::Kind::Map, _) => None,
        (node::Kind::Set, _) if modern && !is_lone_array(&items) => Some(varargs("java.util.Set#of", items, ty)),
        (node::Kind::Set, 0) => call("java.util.Collections#emptySet", items, ty),
        (node::Kind::Set, 1) => call("java.util.Collections#singleton", items, ty),
        (node::Kind::Set, _) => {
            let items = list(items, generic(LIST, ty.arguments.clone()), release);
            Some(
                Expr::jdk("java.util.HashSet#<init>(java.util.Collection)", None, vec![items], ty)
                    .with(|invoke| invoke.diamond = true),
            )
        }
        _ => Some(list(items, ty, release)),
    }
}

fn list(items: Vec<Expr>, ty: JavaType, release: u32) -> Expr {
    match items.len() {
        _ if release >= 9 && !items.contains(&Expr::NULL) && !is_lone_array(&items) => {
            varargs("java.util.List#of", items, ty)
        }
        0 => Expr::jdk("java.util.Collections#emptyList()", None, items, ty),
        1 => Expr::jdk("java.util.Collections#singletonList(java.lang.Object)", None, items, ty),
        _ => varargs("java.util.Arrays#asList", items, ty),
    }
}

pub fn enum_set(mut items: Vec<Expr>, element_type: Vec<Expr>, ty: JavaType) -> Expr {
    if items.is_empty() {
        return Expr::jdk("java.util.EnumSet#noneOf(java.lang.Class)", None, element_type, ty);
    }
    let rest = Expr::Array("java.lang.Enum".into(), items.split_off(1));
    items.push(rest);
    Expr::jdk("java.util.EnumSet#of(java.lang.Enum,java.lang.Enum...)", None, items, ty)
}

fn varargs(method: &str, items: Vec<Expr>, ty: JavaType) -> Expr {
    Expr::jdk(&format!("{method}(java.lang.Object...)"), None, vec![Expr::Array(OBJECT.into(), items)], ty)
}

/// Whether the only item is an array, which javac would take for the variable arguments themselves.
fn is_lone_array(items: &[Expr]) -> bool {
    matches!(items, [only] if only.ty().name.ends_with("[]"))
}
