//! A test's name: the method, what it does, and what is special about the input.

use std::collections::BTreeSet;

use evertest_proto::{MethodInfo, State, node, simple_name, value::Kind};
use heck::ToUpperCamelCase;

use crate::{
    classes::name_of,
    compare::{View, same},
    draft::Ending,
};

const LONGEST_WORDS: usize = 20;
const FEW_FIELDS: usize = 4;

const CHARACTERS: [(char, &str); 11] = [
    ('\n', "LineFeed"),
    ('\r', "CarriageReturn"),
    ('\t', "Tab"),
    (' ', "Space"),
    ('\0', "Nul"),
    (',', "Comma"),
    (';', "Semicolon"),
    ('.', "Dot"),
    ('"', "DoubleQuote"),
    ('\'', "SingleQuote"),
    ('\\', "Backslash"),
];

pub struct Call<'a> {
    pub method: &'a MethodInfo,
    pub before: &'a State,
    pub after: &'a State,
    pub fields_read: &'a BTreeSet<String>,
}

/// `hint` is a line of source. An input that it mentions is the likeliest reason for the scenario.
pub fn test_name(call: &Call, ending: &Ending, hint: &str) -> String {
    let Call { method, before, after, .. } = call;
    let subject = if name_of(method) == "<init>" { "constructor" } else { name_of(method) };
    let outcome = match ending {
        Ending::Crashes { .. } => "DoesNotCrash".into(),
        Ending::Throws { exception, .. } => format!("Throws{}", simple_name(exception).trim_end_matches("Exception")),
        Ending::Returns(_) => effect(before, after).unwrap_or_default(),
    };
    // `setNameUpdatesName` would say it twice.
    let outcome = if outcome.strip_prefix("Updates").is_some_and(|field| subject.ends_with(field)) {
        String::new()
    } else {
        outcome
    };
    match condition(call, hint) {
        Some(condition) => format!("{subject}{outcome}When{condition}"),
        None if outcome.is_empty() => format!("{subject}BehavesAsInProduction"),
        None => format!("{subject}{outcome}"),
    }
}

fn effect(before: &State, after: &State) -> Option<String> {
    let result = after.result.as_ref().map(|_| View::result(after));
    let returns = result
        .filter(|result| result.items().next().is_none() && result.node().is_none_or(|node| node.earlier.is_none()));
    let changed = || {
        let (was, is) = (View::of(before, before.receiver.as_ref()), View::of(after, after.receiver.as_ref()));
        let mut changed = was
            .fields()
            .filter(|(name, old)| is.field(name).is_some_and(|new| !same(*old, new)))
            .map(|(name, _)| words(name));
        Some(format!("Updates{}", [changed.next()?].into_iter().chain(changed.take(1)).collect::<Vec<_>>().join("And")))
    };
    returns.and_then(short_form).map(|value| format!("Returns{value}")).or_else(changed)
}

fn condition<'a>(call: &Call<'a>, hint: &str) -> Option<String> {
    let Call { method, before, .. } = *call;
    let arguments = method
        .parameters
        .iter()
        .zip(&before.arguments)
        .map(|(parameter, value)| (parameter.name.as_str(), View::of(before, Some(value))));
    let arguments: Vec<_> =
        arguments.map(|(name, value)| (if name.is_empty() { "input" } else { name }, value)).collect();
    let read_fields_of = |owner: View<'a>| {
        let is_object = owner.node().is_some_and(|node| node.kind() == node::Kind::Object);
        owner.fields().filter(move |(name, _)| is_object && call.fields_read.contains(*name))
    };
    let of_arguments: Vec<_> = arguments.iter().flat_map(|(_, value)| read_fields_of(*value)).collect();
    let mut of_receiver: Vec<_> = read_fields_of(View::of(before, before.receiver.as_ref())).collect();
    // In a setter the parameter hides its field, and the hint means the parameter.
    of_receiver.retain(|(field, _)| arguments.iter().all(|(parameter, _)| parameter != field));

    let mentioned: Vec<_> = hint
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .map(|word| word.trim_start_matches("get").to_lowercase())
        .collect();
    let is_mentioned = |(name, _): &&(&str, View)| mentioned.contains(&name.to_lowercase());
    let is_odd = |(_, value): &&(&str, View)| {
        short_form(*value).is_some_and(|form| ["Null", "Empty", "Blank", "Negative", "NaN"].contains(&form.as_str()))
    };
    let in_hint = || arguments.iter().chain(&of_arguments).chain(&of_receiver).filter(is_mentioned);
    // Of many fields, the first is no likelier to matter than any other.
    let few = [&of_arguments, &of_receiver].into_iter().filter(|fields| fields.len() <= FEW_FIELDS).flatten();
    let ranked =
        in_hint().filter(is_odd).chain(in_hint()).chain(arguments.iter().filter(is_odd)).chain(&arguments).chain(few);
    ranked.filter_map(|(name, value)| Some(format!("{}{}", words(name), predicate(*value)?))).next()
}

fn predicate(value: View) -> Option<String> {
    let size = value.node().map(|node| match node.kind() {
        node::Kind::List | node::Kind::Set | node::Kind::Array => node.items.len() + node.data.len(),
        node::Kind::Map => node.items.len() / 2,
        _ => 0,
    });
    match (short_form(value), size, &value.value.kind) {
        (Some(form), ..) => Some(format!("Is{form}")),
        (None, Some(1), _) => Some("HasOneElement".into()),
        (None, Some(size @ 2..), _) => Some(format!("Has{size}Elements")),
        (None, _, Some(Kind::Text(text))) => Some(format!("Has{}", remarkable_in(&text.to_string()))),
        _ => None,
    }
}

/// A value in a word or two, if it has such a form.
fn short_form(value: View) -> Option<String> {
    let number = |number: f64| match number {
        _ if number.is_nan() => Some("NaN".into()),
        _ if number < 0.0 => Some("Negative".into()),
        0.0 => Some("Zero".into()),
        _ => (number.fract() == 0.0 && number < 1e7).then(|| number.to_string()),
    };
    match value.value.kind.as_ref() {
        None => Some("Null".into()),
        Some(Kind::BooleanValue(truth)) => Some(words(&truth.to_string())),
        Some(Kind::ByteValue(n) | Kind::ShortValue(n) | Kind::IntValue(n)) => number((*n).into()),
        Some(Kind::LongValue(n)) => number(*n as f64),
        Some(Kind::FloatValue(n)) => number((*n).into()),
        Some(Kind::DoubleValue(n)) => number(*n),
        Some(Kind::CharValue(unit)) => {
            char::from_u32(*unit).map(|c| match CHARACTERS.iter().find(|(known, _)| *known == c) {
                Some((_, name)) => (*name).into(),
                None if c.is_ascii_alphanumeric() => words(&c.to_string()),
                None => if c.is_ascii_punctuation() { "Punctuation" } else { "ASpecialCharacter" }.into(),
            })
        }
        Some(Kind::Constant(constant)) => Some(words(&constant.name)),
        Some(Kind::ClassName(name)) => Some(words(simple_name(name))),
        Some(Kind::Text(text)) => match text.to_string() {
            text if text.is_empty() => Some("Empty".into()),
            text if text.trim().is_empty() => Some("Blank".into()),
            text => (text.len() <= LONGEST_WORDS
                && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)))
            .then(|| words(&text))
            .filter(|words| !words.is_empty()),
        },
        Some(Kind::Node(_)) => {
            let node = value.node()?;
            let is_container = !matches!(
                node.kind(),
                node::Kind::Object | node::Kind::Opaque | node::Kind::JdkValue | node::Kind::Collaborator
            );
            let is_absent = node.r#type == "java.util.Optional" && value.items().all(|held| held.value.kind.is_none());
            (is_absent || (is_container && node.items.is_empty() && node.data.is_empty() && !node.cut))
                .then(|| "Empty".into())
        }
    }
}

fn remarkable_in(text: &str) -> &'static str {
    let traits: [(&str, bool); 6] = [
        ("NonAsciiText", !text.is_ascii()),
        ("ControlCharacters", text.chars().any(|c| c.is_control() && !c.is_whitespace())),
        ("SeveralLines", text.trim().contains('\n')),
        ("ExtraSpaces", text.contains("  ") || text != text.trim()),
        ("Punctuation", text.chars().any(|c| c.is_ascii_punctuation())),
        ("SeveralWords", text.contains(' ')),
    ];
    traits.into_iter().find(|(_, has)| *has).map_or("LongText", |(name, _)| name)
}

fn words(text: &str) -> String {
    text.to_upper_camel_case().chars().filter(char::is_ascii_alphanumeric).collect()
}
