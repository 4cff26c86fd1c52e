//! Describes a scenario's values for a reader, each in one line.

use evertest_proto::{
    Capture, Origin, State, Value, WhyNoValues, collaborator_call::Outcome, node, redaction::Mode, simple_name,
    value::Kind,
};

use crate::{java::literal::primitive, values::compare::View};

const DEEPEST: usize = 3;
const MOST_PARTS: usize = 10;
const LONGEST_TEXT: usize = 200;

/// Returns what went into the call and what came out, each with its label.
pub fn values(capture: &Capture) -> Vec<(String, String)> {
    let (before, after) = (capture.before.clone().unwrap_or_default(), capture.after.clone().unwrap_or_default());
    let mut rows = Vec::new();
    let mut row = |label: &str, text: String| rows.push((label.to_owned(), text));
    let name = |index: usize| {
        let recorded = capture.parameter_names.get(index).filter(|name| !name.is_empty());
        recorded.cloned().unwrap_or(format!("argument {}", index + 1))
    };
    let receiver = before.receiver.iter().map(|value| ("this".into(), value, after.receiver.as_ref()));
    let arguments =
        before.arguments.iter().enumerate().map(|(index, value)| (name(index), value, after.arguments.get(index)));
    for (name, value, later) in receiver.chain(arguments) {
        let value = describe(&before, value);
        let later = later.map(|later| describe(&after, later)).filter(|later| *later != value);
        row(&name, value);
        later.into_iter().for_each(|later| row("  becomes", later));
    }
    for read in &capture.static_reads {
        let value = describe(&before, &read.value.clone().unwrap_or_default());
        let path = [simple_name(&read.class_name), &read.constant, &read.field];
        row("reads", format!("{} = {value}", Vec::from_iter(path.into_iter().filter(|it| !it.is_empty())).join(".")));
    }
    for call in &capture.collaborator_calls {
        let (method, given) = (call.method.clone().unwrap_or_default(), call.arguments.clone().unwrap_or_default());
        let arguments: Vec<_> = given.arguments.iter().map(|argument| describe(&given, argument)).collect();
        let is_unknown = arguments.len() < method.parameter_types().len();
        let arguments = if is_unknown { "…".into() } else { arguments.join(", ") };
        let outcome = match &call.outcome {
            Some(Outcome::Answer(value)) => format!(", which returns {}", describe(&before, value)),
            Some(Outcome::Thrown(value)) => format!(", which throws {}", describe(&before, value)),
            Some(Outcome::ReturnedArgument(_)) => ", which returns its argument".into(),
            None => String::new(),
        };
        row("calls", format!("{}.{}({arguments}){outcome}", simple_name(&method.class_name), method.name));
        for callback in &call.callbacks {
            let arguments = Vec::from_iter(callback.arguments.iter().map(|argument| describe(&before, argument)));
            let name = callback.method.as_ref().map_or("", |method| &method.name);
            row("  which calls back", format!("{name}({})", arguments.join(", ")));
        }
    }
    let (returns, throws) = match capture.continuation() {
        it if it.awaited => ("completes with", "fails with"),
        it if it.crashed_in_task => ("returns", "its task throws"),
        _ => ("returns", "throws"),
    };
    after.result.iter().for_each(|result| row(returns, describe(&after, result)));
    if let Some(failure) = &capture.failure {
        let message = failure.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
        row(throws, format!("{}{message}", failure.types.first().map_or("", String::as_str)));
    }
    capture.cause.iter().flat_map(|cause| cause.types.first()).for_each(|cause| row("caused by", cause.clone()));
    if !capture.call_site.is_empty() {
        row("called from", capture.call_site.clone());
    }
    rows
}

/// Returns the warnings that a reader of those values should see.
pub fn caveats(capture: &Capture) -> Vec<&'static str> {
    if capture.why_no_values() != WhyNoValues::HasValues {
        return vec!["Only the crash was reported, without values."];
    }
    let all = [
        (capture.late && capture.origin() == Origin::Recorded, "Captured at the call's exit."),
        (capture.origin() == Origin::Explored, "The search made these inputs up."),
        (capture.origin() == Origin::Model, "A language model made this call up, in its test."),
        (capture.continuation().unfinished, "Its result had not ended when the agent stopped waiting."),
        (capture.redacted, "Some values are stand-ins."),
        (
            capture.origin() == Origin::Recorded
                && capture.redaction.as_ref().is_none_or(|it| it.mode() != Mode::Strict),
            "It was not recorded in strict mode, so it may hold personal data.",
        ),
    ];
    all.into_iter().filter(|(applies, _)| *applies).map(|(_, caveat)| caveat).collect()
}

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
        node::Kind::Sequence if depth <= DEEPEST => {
            let failure = value.fields().map(|(_, failure)| format!("failure {}", view(failure, depth + 1)));
            format!("{name}({})", listed(&mut items().chain(failure)))
        }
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
