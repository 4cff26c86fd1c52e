//! A recorded value in one line, for a person.

use evertest_proto::{State, Value, node, simple_name, value::Kind};

use crate::{compare::View, render::primitive};

const DEEPEST: usize = 3;
const MOST_PARTS: usize = 10;
const LONGEST_TEXT: usize = 200;

pub fn describe(state: &State, value: &Value) -> String {
    view(View::of(state, Some(value)), 0)
}

fn view(value: View, depth: usize) -> String {
    let Some(node) = value.node() else {
        return match &value.value.kind {
            Some(Kind::Text(text)) => {
                let start: String = text.to_string().chars().take(LONGEST_TEXT).collect();
                format!("{start:?}{}", if text.cut || start != text.to_string() { "…" } else { "" })
            }
            Some(Kind::Constant(constant)) => constant.name.clone(),
            Some(Kind::ClassName(name)) => format!("{name}.class"),
            _ => primitive(value.value),
        };
    };
    let name = simple_name(&node.r#type);
    let items = || value.items().map(|item| view(item, depth + 1));
    let listed = |parts: &mut dyn Iterator<Item = String>| {
        let mut shown: Vec<_> = parts.take(MOST_PARTS).collect();
        shown.extend((node.cut || parts.next().is_some()).then(|| "…".into()));
        shown.join(", ")
    };
    match node.kind() {
        node::Kind::JdkValue if depth <= DEEPEST => format!("{name}({})", listed(&mut items())),
        _ if depth >= DEEPEST => format!("{name}…"),
        node::Kind::Object => format!(
            "{name}{{{}}}",
            listed(&mut value.fields().map(|(name, field)| format!("{name}={}", view(field, depth + 1))))
        ),
        node::Kind::Array if !node.data.is_empty() => format!("byte[{}]", node.data.len()),
        node::Kind::Array | node::Kind::List | node::Kind::Set => format!("[{}]", listed(&mut items())),
        node::Kind::Map => format!(
            "{{{}}}",
            listed(
                &mut items().step_by(2).zip(items().skip(1).step_by(2)).map(|(key, value)| format!("{key}: {value}"))
            )
        ),
        _ => format!("<{name}>"),
    }
}
