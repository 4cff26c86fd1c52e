use std::fmt::Write;

use anyhow::Result;
use evertest_core::{describe::describe, verdict::QUESTIONS, words::times};
use evertest_proto::{Analysis, Capture, collaborator_call::Outcome, simple_name};

use super::{Opened, scenarios};
use crate::output::Output;

pub async fn run((config, store): &Opened, id: &str, output: Output) -> Result<()> {
    let service = &config.project.name;
    let behaviours = store.behaviours(service).await?;
    let behaviour = scenarios::find(&behaviours, id)?;
    let analysis = store.analyses(service).await?.remove(&behaviour.id).unwrap_or_default();
    let scenario = scenarios::judged(
        store.scenarios(service, &[&behaviour.id]).await?.into_values().flatten().collect(),
        &analysis,
    );
    let is_dismissed = store.dismissed(service).await?.contains(&behaviour.id);

    let signature = scenario.behaviour.clone().unwrap_or_default().focal().signature();
    let mut text = format!(
        "{}{signature}\n{}: {}, seen {}",
        behaviour.method,
        behaviour.id,
        analysis.verdict(),
        times(behaviour.calls)
    );
    text += if is_dismissed { ", dismissed\n\n" } else { "\n\n" };
    write_values(&mut text, &scenario.capture.clone().unwrap_or_default())?;
    write_analysis(&mut text, &analysis)?;

    let mut json = scenarios::entry(behaviour, &analysis, &scenario);
    json["dismissed"] = is_dismissed.into();
    output.print(json, &text)
}

fn write_values(text: &mut String, capture: &Capture) -> std::fmt::Result {
    let (before, after) = (capture.before.clone().unwrap_or_default(), capture.after.clone().unwrap_or_default());
    let name = |index: usize| {
        capture
            .parameter_names
            .get(index)
            .filter(|name| !name.is_empty())
            .cloned()
            .unwrap_or(format!("argument {}", index + 1))
    };
    let arguments =
        before.arguments.iter().enumerate().map(|(index, value)| (name(index), value, after.arguments.get(index)));
    for (name, value, later) in
        before.receiver.iter().map(|value| ("this".into(), value, after.receiver.as_ref())).chain(arguments)
    {
        let value = describe(&before, value);
        writeln!(text, "  {name:<12} {value}")?;
        if let Some(later) = later.map(|later| describe(&after, later)).filter(|later| *later != value) {
            writeln!(text, "  {:<12} {later}", "  becomes")?;
        }
    }
    for read in &capture.static_reads {
        let value = describe(&before, &read.value.clone().unwrap_or_default());
        writeln!(text, "  {:<12} {}.{} = {value}", "reads", simple_name(&read.class_name), read.field)?;
    }
    for call in &capture.collaborator_calls {
        let (method, given) = (call.method.clone().unwrap_or_default(), call.arguments.clone().unwrap_or_default());
        let arguments: Vec<_> = given.arguments.iter().map(|argument| describe(&given, argument)).collect();
        let outcome = match &call.outcome {
            Some(Outcome::Answer(value)) => format!(", which returns {}", describe(&before, value)),
            Some(Outcome::Thrown(value)) => format!(", which throws {}", describe(&before, value)),
            Some(Outcome::ReturnedArgument(_)) => ", which returns its argument".into(),
            None => String::new(),
        };
        writeln!(
            text,
            "  {:<12} {}.{}({}){outcome}",
            "calls",
            simple_name(&method.class_name),
            method.name,
            arguments.join(", ")
        )?;
    }
    if let Some(result) = &after.result {
        writeln!(text, "  {:<12} {}", "returns", describe(&after, result))?;
    }
    if let Some(failure) = &capture.failure {
        let message = failure.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
        writeln!(text, "  {:<12} {}{message}", "throws", failure.types.first().map_or("", String::as_str))?;
    }
    writeln!(text, "  {:<12} {}", "called from", capture.call_site)?;
    for (applies, note) in
        [(capture.late, "Captured at the call's exit."), (capture.redacted, "Some values are stand-ins.")]
    {
        if applies {
            writeln!(text, "  {note}")?;
        }
    }
    writeln!(text)
}

fn write_analysis(text: &mut String, analysis: &Analysis) -> std::fmt::Result {
    if analysis.answers.is_empty() {
        return writeln!(text, "Run `evertest analyze` for its verdict.");
    }
    if analysis.replayed {
        writeln!(text, "The code has changed since, so this verdict is of a replay.")?;
    }
    for (number, (question, answer)) in (1..).zip(QUESTIONS.iter().zip(&analysis.answers)) {
        writeln!(text, "  Q{number} {question:<19} {:<4} {}", if answer.yes { "yes" } else { "no" }, answer.evidence)?;
    }
    match (&analysis.test, analysis.skip_reason.as_str()) {
        (Some(test), _) => writeln!(text, "\n{}", test.code),
        (None, "") => Ok(()),
        (None, reason) => writeln!(text, "\nNo test: {reason}."),
    }
}
