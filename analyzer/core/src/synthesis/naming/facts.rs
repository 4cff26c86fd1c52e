//! Collects what is true of a call's inputs, for the names of tests that no condition in the source can name.

use std::collections::BTreeSet;

use evertest_catalog::SINGLE_PUBLISHERS;
use evertest_proto::{MethodId, Value, collaborator_call::Outcome, node, simple_name, value::Kind};

use super::{
    Call,
    phrases::{self, found},
    words,
};
use crate::java::{
    classes::{name_of, return_type},
    types::{CONTINUATION, VOID},
};
use crate::synthesis::{context::Context, mocking::writes};
use crate::values::{
    compare::{View, reachable},
    primitives::number_of,
};

const MAX_TEXT_CHARS: usize = 20;
/// Replaces a redacted text in a name, as in `WhenEmailIsGiven`.
pub const GIVEN: &str = "IsGiven";

// The short forms that rules look for.
const NULL: &str = "Null";
pub const EMPTY: &str = "Empty";
const BLANK: &str = "Blank";
const MINUS_ONE: &str = "MinusOne";
const NEGATIVE: &str = "Negative";
const NAN: &str = "NaN";
const ZERO: &str = "Zero";
const TRUE: &str = "True";
const FALSE: &str = "False";

const CHARACTERS: [(char, &str); 32] = [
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
    ('/', "Slash"),
    (':', "Colon"),
    ('-', "Minus"),
    ('+', "Plus"),
    ('*', "Asterisk"),
    ('#', "Hash"),
    ('%', "Percent"),
    ('&', "Ampersand"),
    ('=', "EqualsSign"),
    ('?', "QuestionMark"),
    ('!', "ExclamationMark"),
    ('_', "Underscore"),
    ('@', "AtSign"),
    ('<', "LessThanSign"),
    ('>', "GreaterThanSign"),
    ('(', "OpenParenthesis"),
    (')', "CloseParenthesis"),
    ('[', "OpenBracket"),
    (']', "CloseBracket"),
    ('{', "OpenBrace"),
    ('}', "CloseBrace"),
];

/// Something that is true of a call's input, such as `TierIsGold`.
pub struct Fact {
    /// The name of the parameter, field or method that the fact is about, as source code would mention it.
    about: String,
    pub text: String,
    /// The value is an edge case: null, empty, negative and the like.
    pub is_edge_case: bool,
    /// The value is one of a few, as a constant of an enum is, so a `switch` may have chosen by it.
    pub is_a_case: bool,
    /// The value is an argument or a collaborator's answer, and not a field of one.
    pub is_direct: bool,
    /// It gives the value itself, and not only a size or a trait.
    pub is_exact: bool,
    pub is_number: bool,
    pub is_null: bool,
}

impl Fact {
    pub fn is_mentioned_in(&self, line: &str) -> bool {
        let is_it = |word: &str| {
            let mut names = ["", "get", "is"].iter().filter_map(|verb| word.strip_prefix(verb));
            names.any(|name| name.eq_ignore_ascii_case(&self.about))
        };
        !self.about.is_empty() && line.split(|c: char| !c.is_alphanumeric() && c != '_').any(is_it)
    }
}

/// Collects the facts about the arguments, the collaborators' answers, and the fields that the call read.
pub fn facts(cx: &Context, call: &Call) -> Vec<Fact> {
    let Call { method, before, recorded, .. } = *call;
    let mut facts = Vec::new();
    let mut owners = Vec::new();
    // Kotlin's compiler adds a continuation to a suspend function, and what stands for a collaborator is never a case.
    let production = cx.request.scenario.capture.as_ref().and_then(|capture| capture.before.as_ref());
    let is_a_value = |position: usize| {
        method.parameters[position].r#type.as_ref().is_none_or(|ty| ty.name != CONTINUATION)
            && production.is_none_or(|it| !View::of(it, it.arguments.get(position)).is(node::Kind::Collaborator))
    };
    let arguments = method.parameters.iter().zip(&before.arguments).enumerate();
    for (_, (parameter, value)) in arguments.filter(|&(position, _)| is_a_value(position)) {
        let value = View::of(before, Some(value));
        let own = fact(call, "", if parameter.name.len() < 2 { "input" } else { &parameter.name }, value);
        facts.extend(own.map(|fact| Fact { is_direct: true, about: parameter.name.clone(), ..fact }));
        owners.push(value);
    }
    for answer in &call.answers {
        let id = answer.method.clone().unwrap_or_default();
        let (text, value) = match &answer.outcome {
            Some(Outcome::Answer(value))
                if let Some(fact) = lazy_answer(cx, call, &id, View::of(recorded, Some(value))) =>
            {
                fact
            }
            Some(Outcome::Thrown(_)) => (Some(format!("{}Fails", words(&id.name))), None),
            Some(Outcome::Answer(value)) if answer.collaborator.is_some() && !answer.answer_unused => {
                let value = View::of(recorded, Some(value));
                let form = call.short_form(value);
                (lookup_text(&id, value, form.as_deref()).or(form.map(|it| answer_text(&id, &it))), Some(value))
            }
            _ => continue,
        };
        let (is_edge_case, is_a_case) = (value.is_none_or(is_edge_case), value.is_some_and(is_a_case));
        facts.extend(text.map(|text| Fact {
            about: id.name,
            text,
            is_edge_case,
            is_a_case,
            is_direct: true,
            is_exact: true,
            is_number: false,
            is_null: value.is_some_and(|it| it.value.kind.is_none()),
        }));
        owners.extend(value);
    }
    let follows = |name: &str| call.fields_read.contains(name);
    let receiver = View::of(before, before.receiver.as_ref());
    for (owner, is_receiver) in [(reachable(owners.into_iter(), &follows), false), (vec![receiver], true)] {
        for owner in owner.into_iter().filter(|owner| owner.is(node::Kind::Object)) {
            // In a setter the parameter hides its field, and a hint means the parameter.
            let is_hidden =
                |name: &str| is_receiver && method.parameters.iter().any(|parameter| parameter.name == name);
            let read = owner.fields().filter(|(name, _)| follows(name) && !is_hidden(name));
            let class = owner.node().filter(|_| !is_receiver).map_or("", |node| simple_name(&node.r#type));
            facts.extend(read.filter_map(|(name, value)| fact(call, class, name, value)));
        }
    }
    let mut seen = BTreeSet::new();
    facts.retain(|fact| seen.insert(fact.text.clone()));
    facts
}

/// Says of each argument that is an object that it is there, which tells the call from one that gets null.
pub fn given_objects(call: &Call) -> Vec<String> {
    let arguments = call.method.parameters.iter().zip(&call.before.arguments);
    let objects =
        arguments.filter(|(parameter, value)| parameter.name.len() > 2 && matches!(value.kind, Some(Kind::Node(_))));
    objects.map(|(parameter, _)| format!("{}{GIVEN}", words(&parameter.name))).collect()
}

/// States the answer of the last collaborator that was asked, if that is true or false.
pub fn last_question(call: &Call) -> Option<String> {
    let last =
        call.answers.iter().rfind(|it| it.collaborator.is_some() && !it.answer_unused && it.outcome.is_some())?;
    let (Some(method), Some(Outcome::Answer(Value { kind: Some(Kind::BooleanValue(truth)) }))) =
        (&last.method, &last.outcome)
    else {
        return None;
    };
    let is_asked = method.name != name_of(call.method) && !method.descriptor.starts_with("()");
    let of_collaborator =
        phrases::predicate(&method.name, *truth).map(|it| words(simple_name(&method.class_name)) + &it);
    phrases::existence(&method.name, *truth).or(of_collaborator).filter(|_| is_asked)
}

/// Makes the fact about one value. `owner` is the class that has the field `name`, or empty if that is not worth
/// saying.
fn fact(call: &Call, owner: &str, name: &str, value: View) -> Option<Fact> {
    let text = match value.value.kind {
        Some(Kind::BooleanValue(truth)) if !owner.is_empty() && name.ends_with("ed") => {
            format!("{}Is{}{}", words(owner), if truth { "" } else { "Not" }, words(name))
        }
        _ => format!("{}{}", words(name), predicate(call, value)?),
    };
    let is_a_case = is_a_case(value) && !text.ends_with(GIVEN);
    Some(Fact {
        about: name.into(),
        text,
        is_edge_case: is_edge_case(value),
        is_a_case,
        is_direct: false,
        is_exact: call.short_form(value).is_some(),
        is_number: number_of(value.value).is_some(),
        is_null: value.value.kind.is_none(),
    })
}

/// Says what a collaborator's publisher or future has given, and returns that value too. Returns `None` for other answers.
fn lazy_answer<'a>(
    cx: &Context,
    call: &Call,
    method: &MethodId,
    answer: View<'a>,
) -> Option<(Option<String>, Option<View<'a>>)> {
    let node = answer.node()?;
    let is_future = node.r#type == "java.util.concurrent.CompletableFuture";
    if !is_future && node.kind() != node::Kind::Sequence {
        return None;
    }
    if !node.fields.is_empty() || (is_future && node.items.len() > 1) {
        return Some((Some(format!("{}Fails", words(&method.name))), None));
    }
    let item = cx.classes.resolve(method).and_then(|it| return_type(&it).arguments.first().cloned());
    let gives_nothing = item.is_none_or(|item| item.name == VOID);
    let is_single = is_future || SINGLE_PUBLISHERS.matches(&node.r#type);
    Some(match answer.items().next() {
        // A command's publisher is always empty.
        None if writes(&method.name) || gives_nothing => (None, Some(answer)),
        None => (lookup_text(method, answer, Some(EMPTY)).or(Some(answer_text(method, EMPTY))), None),
        Some(item) if is_single => (call.short_form(item).map(|form| answer_text(method, &form)), Some(item)),
        Some(_) => (None, Some(answer)),
    })
}

/// Says whether a repository's finder has found something. A list with elements is no news, so it gets no such text.
fn lookup_text(method: &MethodId, answer: View, form: Option<&str>) -> Option<String> {
    let sought =
        ["Repository", "Repo", "Dao", "DAO"].iter().find_map(|role| simple_name(&method.class_name).strip_suffix(role));
    let sought = sought.filter(|sought| !sought.is_empty() && method.name.starts_with("find"))?;
    let is_missing = [Some(NULL), Some(EMPTY)].contains(&form);
    let is_optional = answer.node().is_some_and(|node| node.r#type == "java.util.Optional");
    (is_missing || is_optional).then(|| found(sought, !is_missing))
}

fn answer_text(method: &MethodId, form: &str) -> String {
    match (method.name.strip_prefix("has"), method.name.strip_prefix("is"), form) {
        (.., TRUE | FALSE) if let Some(statement) = phrases::existence(&method.name, form == TRUE) => statement,
        (Some(what), _, TRUE | FALSE) => format!("ItHas{}{what}", if form == TRUE { "" } else { "No" }),
        (_, Some(what), TRUE | FALSE) => format!("ItIs{}{what}", if form == TRUE { "" } else { "Not" }),
        _ => format!("{}Returns{form}", words(&method.name)),
    }
}

/// Tells whether a value is special enough to name a test.
fn is_edge_case(value: View) -> bool {
    short_form(value).is_some_and(|form| [NULL, EMPTY, BLANK, MINUS_ONE, NEGATIVE, NAN, ZERO].contains(&form.as_str()))
}

fn is_a_case(value: View) -> bool {
    matches!(value.value.kind, Some(Kind::BooleanValue(_) | Kind::Constant(_)))
}

fn predicate(call: &Call, value: View) -> Option<String> {
    let size = value.node().map(|node| match node.kind() {
        _ if let Some(length) = node.length => length as usize,
        node::Kind::List | node::Kind::Set | node::Kind::Array => node.items.len() + node.data.len(),
        node::Kind::Map => node.items.len() / 2,
        _ => 0,
    });
    match (call.short_form(value), size, &value.value.kind) {
        (Some(form), ..) => Some(format!("Is{form}")),
        (None, Some(1), _) => Some("HasOneElement".into()),
        (None, Some(size @ 2..), _) => Some(format!("Has{size}Elements")),
        (None, _, Some(Kind::Text(_))) if short_form(value).is_some() => Some(GIVEN.into()),
        (None, _, Some(Kind::Text(text))) => Some(format!("Has{}", remarkable_in(&text.to_string()))),
        _ => None,
    }
}

/// Returns a value in a word or two, if it has such a form.
pub fn short_form(value: View) -> Option<String> {
    let number = |number: f64| match number {
        _ if number.is_nan() => Some(NAN.into()),
        -1.0 => Some(MINUS_ONE.into()),
        _ if number < 0.0 => Some(NEGATIVE.into()),
        0.0 => Some(ZERO.into()),
        _ => (number.fract() == 0.0 && number < 1e7).then(|| number.to_string()),
    };
    match value.value.kind.as_ref() {
        None => Some(NULL.into()),
        Some(Kind::BooleanValue(truth)) => Some(if *truth { TRUE } else { FALSE }.into()),
        Some(Kind::ByteValue(n) | Kind::ShortValue(n) | Kind::IntValue(n)) => number((*n).into()),
        Some(Kind::LongValue(n)) => number(*n as f64),
        Some(Kind::FloatValue(n)) => number((*n).into()),
        Some(Kind::DoubleValue(n)) => number(*n),
        Some(Kind::CharValue(unit)) => char::from_u32(*unit).and_then(character_name),
        Some(Kind::Constant(constant)) => Some(words(&constant.name)),
        Some(Kind::ClassName(name)) => Some(words(simple_name(name))),
        Some(Kind::Text(text)) => match text.to_string() {
            text if text.is_empty() => Some(EMPTY.into()),
            text if text.trim().is_empty() => Some(BLANK.into()),
            text => (text.len() <= MAX_TEXT_CHARS
                && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)))
            .then(|| words(&text))
            .filter(|words| !words.is_empty()),
        },
        Some(Kind::Node(_)) => {
            let node = value.node()?;
            if let ("java.math.BigDecimal" | "java.math.BigInteger", Some(Kind::Text(digits))) =
                (node.r#type.as_str(), &node.items.first().and_then(|item| item.kind.clone()))
            {
                return number(digits.utf8.parse().ok()?);
            }
            let is_container = !matches!(
                node.kind(),
                node::Kind::Object
                    | node::Kind::Opaque
                    | node::Kind::JdkValue
                    | node::Kind::Collaborator
                    | node::Kind::Sequence
            );
            let is_absent = node.r#type == "java.util.Optional" && value.items().all(|held| held.value.kind.is_none());
            let has_nothing = node.items.is_empty() && node.data.is_empty() && !node.cut && node.length.is_none();
            (is_absent || (is_container && has_nothing)).then(|| EMPTY.into())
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

pub fn character_name(character: char) -> Option<String> {
    let known = CHARACTERS.iter().find(|(known, _)| *known == character).map(|(_, name)| (*name).into());
    known.or_else(|| character.is_ascii_alphanumeric().then(|| words(&character.to_string())))
}
