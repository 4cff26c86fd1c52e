//! Says what follows from a call, going by what its test asserts.

use evertest_proto::{Value, node, simple_name, value::Kind};
use heck::ToSnakeCase;

use super::{
    Call,
    facts::{EMPTY, short_form},
    phrases::Phrases,
    words,
};
use crate::{
    java::{
        Term,
        classes::{id_of, is_jdk, name_of},
        expr::{Check, Expr, RESULT},
        types::{LIST, MAP, SET},
    },
    synthesis::{checks::is_status, mocking::Command},
    test::Lazy,
    values::{compare::View, stand_ins::text_of},
    words::third_person,
};

const MOST_PROPERTIES: usize = 2;
const LONGEST_OUTCOME: usize = 32;
const LONGEST_NUMBER: usize = 7;
const MOST_WORDS: usize = 5;
/// These methods lead to a part of a value without saying what that part is.
const VAGUE_ACCESSORS: [&str; 16] = [
    "endsWith",
    "readAllLines",
    "startsWith",
    "iterator",
    "next",
    "build",
    "get",
    "getAllValues",
    "getClass",
    "getFirst",
    "isEmpty",
    "isPresent",
    "join",
    "size",
    "toByteArray",
    "toString",
];
/// A command whose name starts with one of these reads well as what the call does.
const VERBS: &str = "accept add append apply cancel clear close commit create delete emit evict execute flush insert \
    invalidate merge notify persist publish put record register reject release remove reset save schedule send set start stop store \
    submit update write";

/// Returns the words between a test's method and its condition, such as `SavesOwner` or `ReturnsNull`.
pub fn describe(call: &Call, phrases: &Phrases) -> String {
    let returns_receiver = call.after.result.is_some()
        && View::result(call.after)
            .index()
            .is_some_and(|it| View::of(call.after, call.after.receiver.as_ref()).index() == Some(it));
    let only_completes = call.lazy.is_some() && call.result_type.to_lowercase().ends_with("void");
    let has_more = !call.commands.is_empty() || call.withheld.is_some() || call.shows_a_change;
    let has_result = call.after.result.is_some() && !returns_receiver && !(only_completes && has_more);
    let result = has_result.then(|| View::result(call.after));
    if call.method.id.as_ref().is_some_and(|id| id.is_constructor()) {
        return properties(call, true).map_or("SetsInitialState".into(), |it| format!("Sets{it}"));
    }
    // `updatePostUpdatesPost` would say nothing, so the status of a response is named if there is one.
    let has_status = result.is_some_and(|it| it.fields().any(|(name, _)| name.starts_with("status")));
    let main = main_commands(call).filter(|it| !has_status || !it.starts_with(&as_a_statement(name_of(call.method))));
    main.or_else(|| refusals(call))
        .or_else(|| result.and_then(|result| returned(call, result, phrases)))
        .or_else(|| changes(call))
        .or_else(|| call.commands.first().map(|it| command(call, it)))
        .or_else(|| result.map(|result| plain_result(call, result)))
        .or_else(|| {
            call.withheld.map(|name| {
                format!("DoesNot{}", if is_verb(name) { words(name) } else { format!("Call{}", words(name)) })
            })
        })
        .unwrap_or(if returns_receiver { "ReturnsItself" } else { "DoesNothing" }.into())
}

/// Rewords an outcome for a publisher, which emits its result, or a future that only completes.
pub fn of_lazy(outcome: String, call: &Call) -> String {
    match (call.lazy, outcome.strip_prefix("Returns")) {
        (Some(_), Some(_)) if call.result_type.to_lowercase().ends_with("void") => "Completes".into(),
        (Some(Lazy::Single), Some("Null")) | (Some(Lazy::Multi), Some(EMPTY)) => "EmitsNothing".into(),
        (Some(Lazy::Single | Lazy::Multi), Some(value)) => format!("Emits{value}"),
        _ => outcome,
    }
}

/// Says what a call changes outside. A command of the method's own name is its purpose, and since that repeats the name,
/// the last other one is named too.
fn main_commands(call: &Call) -> Option<String> {
    let writing = || call.commands.iter().filter(|it| it.writes);
    let Some(own) = writing().find(|it| it.name == name_of(call.method)) else {
        return writing().next().map(|it| command(call, it));
    };
    let own = command(call, own);
    let Some(other) = writing().map(|it| command(call, it)).rfind(|it| *it != own) else {
        return Some(own);
    };
    let verb = words(own.to_snake_case().split('_').next()?);
    Some(match other.strip_prefix(&verb) {
        Some("") => own,
        noun => format!("{own}And{}", noun.unwrap_or(&other)),
    })
}

/// Says what a call rejects or invalidates. That tells more than its result, which is often just the next page.
fn refusals(call: &Call) -> Option<String> {
    let verb =
        ["reject", "invalidate"].into_iter().find(|verb| call.commands.iter().any(|it| it.name.starts_with(verb)))?;
    let all = call.commands.iter().filter(|it| it.name.starts_with(verb)).map(|it| command(call, it));
    let verb = words(&third_person(verb));
    let mut nouns =
        Vec::from_iter(all.filter_map(|it| Some(it.strip_prefix(&verb)?.to_owned())).filter(|it| !it.is_empty()));
    nouns.dedup();
    (1..=MOST_PROPERTIES + 1).contains(&nouns.len()).then(|| verb + &nouns.join("And"))
}

fn returned(call: &Call, result: View, phrases: &Phrases) -> Option<String> {
    let written = call.returned.as_ref().and_then(|term| returned_side(term, result));
    let form = call.short_form(result);
    let is_plain =
        !matches!(result.value.kind, Some(Kind::Text(_))) && result.node().is_none_or(|it| it.earlier.is_none());
    if let Some(Kind::Text(text)) = &result.value.kind
        && let Some(text) = view_or_words(&text.to_string(), call)
    {
        return Some(text);
    }
    let is_computed = form.as_ref().is_none_or(|form| form.starts_with(|it: char| it.is_ascii_digit()));
    let is_new_container = matches!(written, Some(Term::New(_))) && result.node().is_some_and(|it| is_jdk(&it.r#type));
    let noun = written
        .filter(|term| (is_computed || !is_plain) && is_simple(term, result) && !is_new_container)
        .and_then(|term| phrases.noun(term));
    // A name such as `getTotalReturnsTotal` would say nothing.
    let noun = noun.filter(|noun| !name_of(call.method).to_lowercase().ends_with(&noun.to_lowercase()));
    let value = match result.node().filter(|node| node.kind() == node::Kind::Object && node.earlier.is_none()) {
        Some(_) => {
            let status = result.fields().find(|(name, value)| name.starts_with("status") && value.value.kind.is_some());
            let class = call.result_class.as_deref().filter(|it| !is_jdk(it)).map(simple_name);
            let class = class.filter(|it| it.starts_with(char::is_uppercase) && !it.ends_with("Impl"));
            let class = words(class.unwrap_or(simple_name(&call.result_type)));
            let is_new = |side: &Term| *side == Term::New(class.clone()) && call.answers.is_empty();
            let makes_it = matches!(written, Some(Term::New(_) | Term::Either(..)))
                || matches!(&call.returned, Some(Term::Either(one, other)) if is_new(one) || is_new(other));
            status
                .and_then(|(_, status)| call.short_form(status))
                .map(|it| if it.starts_with(|it: char| it.is_ascii_digit()) { format!("Status{it}") } else { it })
                .or_else(|| with_answer(call))
                .or_else(|| with_only_value(call, &class))
                .or_else(|| with_properties(call, &class))
                .or(makes_it.then(|| format!("New{class}")))
        }
        None if form.as_deref() == Some(EMPTY) => form,
        None => noun.or(form),
    };
    Some(format!("Returns{}", value?))
}

/// Names a returned object by the first thing that is asserted of it, if that is its status, as `isPresent()` is.
fn with_answer(call: &Call) -> Option<String> {
    let [Expr::Literal(answer), Expr::Invoke(question)] = call.checks.first()?.sides() else { return None };
    let (Some(Kind::BooleanValue(answer)), Some(Expr::Variable(RESULT, ty))) = (&answer.kind, &question.target) else {
        return None;
    };
    let quality = question.member.name.strip_prefix("is").filter(|it| is_status(it))?;
    let class = simple_name(&ty.name);
    let noun = &class[class.rfind(char::is_uppercase)?..];
    Some(format!("{noun}ThatIs{}{quality}", if *answer { "" } else { "Not" }))
}

/// Names an object that only wraps a value by its class and that value, as in `MoneyOf70`.
fn with_only_value(call: &Call, class: &str) -> Option<String> {
    let [only] = call.checks else { return None };
    let ([Expr::Literal(value), actual], true) = (only.sides(), is_of_result(only)) else { return None };
    property(call, actual).filter(|name| ["Amount", "Value"].contains(&name.as_str()))?;
    let form = call.short_form(View::result(call.after).at(value)).filter(|_| text_of(value).is_none());
    Some(form.map_or(class.into(), |form| format!("{class}Of{form}")))
}

/// Names a returned object by its class, and by as many of its asserted properties as keep that short.
fn with_properties(call: &Call, class: &str) -> Option<String> {
    let both = properties(call, true)?;
    let first = both.split_once("And").map_or(both.as_str(), |(first, _)| first);
    let mut forms = [&both, first].into_iter().filter(|_| first != class).map(|it| format!("{class}With{it}"));
    Some(forms.find(|it| it.len() <= LONGEST_OUTCOME).unwrap_or(class.into()))
}

/// Whether an outcome spells out the value that the call returns.
pub fn is_literal(call: &Call, outcome: &str) -> bool {
    let form = call.after.result.as_ref().and_then(|_| call.short_form(View::result(call.after)));
    form.is_some_and(|form| outcome.strip_prefix("Returns") == Some(&form))
}

/// Whether a returned expression reads well as a noun: a variable, a property, or one sum or product of two variables.
/// Anything longer would only restate the code.
fn is_simple(term: &Term, result: View) -> bool {
    let is_operand = |term: &Term| match term {
        Term::Field(owner, _) => matches!(**owner, Term::Name(_) | Term::Found(_)),
        other => matches!(other, Term::Name(_) | Term::Found(_) | Term::Number(_)),
    };
    match term {
        Term::Binary(left, _, right) => {
            is_operand(left) && is_operand(right) && !matches!(result.value.kind, Some(Kind::Text(_)))
        }
        Term::Call { name, arguments, .. } => {
            arguments.is_empty() && (name.starts_with("get") || ["size", "length", "sum", "count"].contains(&&**name))
        }
        _ => true,
    }
}

/// Picks the side of a conditional expression that gave the result, if the other side is a literal.
fn returned_side<'t>(term: &'t Term, result: View) -> Option<&'t Term> {
    let Term::Either(one, other) = term else { return Some(term) };
    let is_ruled_out = |side: &Term| match (side, &result.value.kind) {
        (Term::Null, kind) => kind.is_some(),
        (Term::Text(text), Some(Kind::Text(actual))) => *text != actual.to_string(),
        _ => false,
    };
    [(one, other), (other, one)]
        .into_iter()
        .find(|(_, rest)| is_ruled_out(rest))
        .and_then(|(it, _)| returned_side(it, result))
}

/// Describes a string that the source spells out: the name of a view, a redirect, or a few words.
fn view_or_words(text: &str, call: &Call) -> Option<String> {
    let plain = |text: &str| {
        let parts = Vec::from_iter(text.split(|it: char| !it.is_ascii_alphabetic()).filter(|it| !it.is_empty()));
        let is_short = !parts.is_empty() && parts.len() <= MOST_WORDS;
        (is_short && parts.iter().all(|it| call.stand_ins.is_absent_from(it))).then(|| words(&parts.join(" ")))
    };
    match text.strip_prefix("redirect:") {
        Some(target) => {
            Some(plain(target.split(['{', '?']).next()?).map_or("Redirects".into(), |it| format!("RedirectsTo{it}")))
        }
        None if call.texts.contains(&text) => {
            let name = plain(text.rsplit('/').next()?)?;
            let is_a_view = id_of(call.method).class_name.ends_with("Controller") && !text.contains(' ');
            let says_so = ["Form", "Page", "View"].iter().any(|kind| name.ends_with(kind));
            Some(format!("Returns{name}{}", if is_a_view && !says_so { "View" } else { "" }))
        }
        None => None,
    }
}

fn plain_result(call: &Call, result: View) -> String {
    let count = result.node().map_or(0, |node| node.items.len() / if node.kind() == node::Kind::Map { 2 } else { 1 });
    let is_collection =
        [node::Kind::List, node::Kind::Set, node::Kind::Map, node::Kind::Array].iter().any(|it| result.is(*it));
    let held = result.items().next().filter(|_| result.node().is_some_and(|it| it.r#type == "java.util.Optional"));
    let class = |value: View| value.node().map(|node| node.r#type.clone()).filter(|name| !is_jdk(name));
    let elements = result.items().last().and_then(class).map_or("Element".into(), |it| words(simple_name(&it)));
    match (held, &result.value.kind) {
        (Some(held), _) => format!(
            "Returns{}",
            short_form(held)
                .filter(|_| call.stand_ins.may_name(held))
                .or(class(held).map(|it| words(simple_name(&it))))
                .or_else(|| text_by_its_source(call, held))
                .unwrap_or("AValue".into())
        ),
        _ if is_collection && count == 1 => format!("ReturnsOne{elements}"),
        // How many there are follows from the stubs, and not from the code.
        _ if is_collection && count > 1 && !call.answers.is_empty() && elements != "Element" => {
            format!("Returns{}", third_person(&elements))
        }
        _ if is_collection && count > 1 => format!("Returns{count}{}", third_person(&elements)),
        _ if let Some(digits) = fraction(result).filter(|_| call.stand_ins.may_name(result)) => {
            format!("Returns{digits}")
        }
        (_, Some(Kind::Text(_))) => format!("Returns{}", text_by_its_source(call, result).unwrap_or("Text".into())),
        _ => format!("Returns{}", words(simple_name(&call.result_type).replace("[]", "s").as_str())),
    }
}

/// Names a text by the inputs that it is, holds or is cut from.
fn text_by_its_source(call: &Call, value: View) -> Option<String> {
    let text = text_of(value.value).filter(|text| text.len() > 2)?;
    let inputs =
        call.given_texts.iter().filter_map(|it| Some((str::from_utf8(&it.content).ok()?, words(it.role.as_ref()?))));
    let inputs = Vec::from_iter(inputs.filter(|(input, _)| input.len() > 2));
    let roles = |relates: &dyn Fn(&str) -> bool| {
        let mut related =
            Vec::from_iter(inputs.iter().filter(|(input, _)| relates(input)).map(|(_, role)| role.as_str()));
        related.dedup();
        related.truncate(MOST_PROPERTIES);
        Some(related.join("And")).filter(|it| !it.is_empty())
    };
    let is_argument = call.before.arguments.contains(value.value);
    let form = roles(&|input| input == text)
        .map(|role| if is_argument { format!("{role}Unchanged") } else { role })
        .or_else(|| roles(&|input| text.contains(input)).map(|roles| format!("TextWith{roles}")))
        .or_else(|| roles(&|input| input.starts_with(&text)).map(|roles| format!("StartOf{roles}")))
        .or_else(|| roles(&|input| input.ends_with(&text)).map(|roles| format!("EndOf{roles}")))
        .or_else(|| roles(&|input| input.contains(&text)).map(|roles| format!("PartOf{roles}")));
    form.filter(|it| it.len() <= LONGEST_OUTCOME)
}

/// Spells a short positive `BigDecimal` for a name, as in `49Point72`.
fn fraction(value: View) -> Option<String> {
    value.node().filter(|node| node.r#type == "java.math.BigDecimal")?;
    let Some(Kind::Text(digits)) = &value.items().next()?.value.kind else { return None };
    let is_short =
        digits.utf8.len() <= LONGEST_NUMBER && digits.utf8.chars().all(|it| it.is_ascii_digit() || it == '.');
    is_short.then(|| digits.utf8.replace('.', "Point"))
}

/// Describes the checks on state, which the call has either changed or left as it was.
fn changes(call: &Call) -> Option<String> {
    let properties =
        properties(call, false).or((call.shows_a_change && call.commands.is_empty()).then(|| "State".into()))?;
    if !call.shows_a_change {
        return Some(format!("Leaves{properties}Unchanged"));
    }
    let on_state = call
        .checks
        .iter()
        .find_map(|it| Some((it.sides()[0], property(call, it.sides()[1]).filter(|_| !is_of_result(it))?)));
    let is_collection = |value: &Expr| [LIST, SET, MAP].contains(&value.ty().name.as_str());
    Some(match on_state {
        Some((value, name)) if is_collection(value) && value.is_default() => format!("Empties{name}"),
        Some((value, name)) if is_collection(value) && name_of(call.method).starts_with("add") => {
            format!("AddsTo{name}")
        }
        Some((Expr::Literal(Value { kind: Some(Kind::Constant(constant)) }), name)) => {
            format!("Sets{name}To{}", words(&constant.name))
        }
        Some((_, name)) if name == "Files" => "WritesFile".into(),
        _ => format!("Updates{properties}"),
    })
}

fn command(call: &Call, Command { name, object, key, .. }: &Command) -> String {
    if let Some(statement) = key.as_deref().and_then(|text| sql_statement(call, text)) {
        return statement;
    }
    if !is_verb(name) {
        return format!("Calls{}", words(name));
    }
    let snake = name.to_snake_case();
    let mut parts = snake.split('_').take_while(|word| !["by", "and"].contains(word));
    let verb = third_person(parts.next().unwrap_or_default());
    let noun = words(&Vec::from_iter(parts).join("_"));
    let key = key.as_deref().filter(|key| call.texts.contains(key)).map(words).filter(|it| it.len() <= LONGEST_OUTCOME);
    words(&verb)
        + &match (noun.as_str(), key) {
            ("", _) => object.clone(),
            ("Value", Some(key)) if !key.is_empty() => key,
            ("Attribute" | "Header" | "Parameter" | "Property", Some(key)) => key + &noun,
            _ => noun,
        }
}

/// Says what a statement of SQL does to which table, as in `DeletesFromOrders`.
fn sql_statement(call: &Call, text: &str) -> Option<String> {
    let mut parts = text.split(|it: char| it.is_whitespace() || it == '(').filter(|it| !it.is_empty());
    let parts = [parts.next()?, parts.next()?, parts.next()?];
    let (action, table) = match parts.map(str::to_lowercase).each_ref().map(String::as_str) {
        ["insert", "into", _] => ("InsertsInto", parts[2]),
        ["delete", "from", _] => ("DeletesFrom", parts[2]),
        ["update", _, "set"] => ("Updates", parts[1]),
        _ => return None,
    };
    let table = table.rsplit('.').next().filter(|it| call.stand_ins.is_absent_from(it))?;
    Some(action.to_owned() + &words(&table.to_lowercase()))
}

/// Turns `updatePost` into `UpdatesPost`.
fn as_a_statement(method: &str) -> String {
    let (verb, noun) = method.split_at(method.find(char::is_uppercase).unwrap_or(method.len()));
    words(&third_person(verb)) + noun
}

fn is_verb(name: &str) -> bool {
    VERBS.split(' ').any(|verb| name.to_snake_case().split('_').next() == Some(verb))
}

/// Lists the first properties that are asserted of the result, or else of anything but the result.
fn properties(call: &Call, of_result: bool) -> Option<String> {
    let mut checks = Vec::from_iter(call.checks.iter().filter(|check| is_of_result(check) == of_result));
    // A result is not named for what it lacks, nor a change for what stays as it was.
    let is_all_of_a_new_object = name_of(call.method) == "<init>" && checks.len() == 1;
    checks.retain(|check| match of_result {
        true => is_all_of_a_new_object || !check.sides()[0].is_default(),
        false => !call.shows_a_change || !call.supporting.contains(check),
    });
    let mut names: Vec<String> = Vec::new();
    for name in checks.into_iter().filter_map(|check| property(call, check.sides()[1])) {
        if !names.contains(&name) && names.len() < MOST_PROPERTIES {
            names.push(name);
        }
    }
    (!names.is_empty()).then(|| names.join("And"))
}

fn is_of_result(check: &Check) -> bool {
    check.sides()[1].all().iter().any(|it| matches!(it, Expr::Variable(RESULT, _)))
}

fn property(call: &Call, actual: &Expr) -> Option<String> {
    match actual {
        Expr::Invoke(invoke) => match (&invoke.arguments[..], invoke.member.name.as_str()) {
            ([Expr::Literal(key)], "get" | "getFirst")
                if let Some(Kind::Text(key)) = &key.kind
                    && call.stand_ins.is_absent_from(&key.to_string())
                    && !words(&key.to_string()).is_empty() =>
            {
                Some(words(&key.to_string()))
            }
            ([copied], "<init>") => property(call, copied),
            ([], name) if name.ends_with("String") && matches!(invoke.target, Some(Expr::Invoke(_))) => {
                property(call, invoke.target.as_ref()?)
            }
            (_, name) if VAGUE_ACCESSORS.contains(&name) || name == "contains" => match &invoke.target {
                Some(target) => property(call, target),
                None => Some(words(simple_name(&invoke.member.class_name))),
            },
            (_, name) => {
                let noun = ["get", "is", "has", "as"].iter().find_map(|verb| name.strip_prefix(verb));
                Some(words(noun.filter(|it| it.starts_with(char::is_uppercase)).unwrap_or(name)))
            }
        },
        Expr::Get(field) => Some(words(&field.name)),
        Expr::Cast(_, inner) | Expr::Length(inner) | Expr::Index(inner, ..) => property(call, inner),
        Expr::Variable(RESULT, _) => None,
        Expr::Variable(_, ty) => {
            let position = call.inputs.iter().rev().position(|(input, _)| input == actual);
            let parameter =
                position.and_then(|it| call.method.parameters.iter().rev().nth(it)).filter(|it| it.name.len() > 2);
            Some(words(parameter.map_or(simple_name(&ty.name), |it| &it.name)))
        }
        _ => None,
    }
}
