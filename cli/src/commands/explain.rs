//! `evertest explain`: shows one scenario, the evidence for its verdict, and its test or why it has none.

use std::fmt::Write;

use anyhow::Result;
use evertest_core::{
    judge::verdict::QUESTIONS,
    values::describe::{caveats, values},
};
use evertest_proto::{Analysis, Catch, Exchange, GeneratedTest};
use evertest_web::api::scenarios::Entry;

use crate::{
    api::{Api, segment},
    output::Output,
};

pub async fn run(api: &Api, id: &str, output: Output) -> Result<()> {
    let entry = find(api, id).await?;
    let Entry { id, method, behaviour, analysis, capture, .. } = &entry;
    let mut text = format!("{method}{}\n{id}: {}, {}", behaviour.focal().signature(), analysis.verdict(), entry.seen());
    text += if analysis.suspected { ", suspected by a model" } else { "" };
    text += if entry.is_fixed() { ", no longer crashes" } else { "" };
    text += if entry.dismissed { ", dismissed\n\n" } else { "\n\n" };
    values(capture).iter().try_for_each(|(label, value)| writeln!(text, "  {label:<12} {value}"))?;
    caveats(capture).iter().try_for_each(|caveat| writeln!(text, "  {caveat}"))?;
    writeln!(text)?;
    write_analysis(&mut text, analysis)?;
    analysis.exchanges.iter().try_for_each(|exchange| write_exchange(&mut text, exchange))?;
    output.print(serde_json::to_value(&entry)?, &text)
}

/// Fetches a scenario by its id, or by the start of its id.
pub async fn find(api: &Api, id: &str) -> Result<Entry> {
    api.get(&format!("/scenarios/{}", segment(id)?), &[]).await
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
    match &analysis.test {
        Some(test) => write_test(text, test),
        None => write_skip(text, analysis),
    }
}

/// Writes a test, and a few of the faults that it catches.
fn write_test(text: &mut String, test: &GeneratedTest) -> std::fmt::Result {
    writeln!(text, "\n{}{}", if test.by_model { "A model wrote this test:\n" } else { "" }, test.code)?;
    match test.mutants_caught() {
        _ if test.catches.is_empty() => {}
        1 => writeln!(text, "\nIt fails under 1 mutant:")?,
        count => writeln!(text, "\nIt fails under {count} mutants, such as:")?,
    }
    test.catches.iter().try_for_each(|Catch { place, before, after, is_new }| {
        writeln!(text, "  {place}{}\n    - {before}\n    + {after}", if *is_new { ", beyond the suite" } else { "" })
    })
}

/// Writes why there is no test. `skip_reason` ends with the advice, so only the code is added. An analysis that an
/// older release stored has no code.
fn write_skip(text: &mut String, analysis: &Analysis) -> std::fmt::Result {
    if !analysis.skip_reason.is_empty() {
        writeln!(text, "\nNo test: {}.", analysis.skip_reason)?;
    }
    analysis.skip.iter().try_for_each(|reason| writeln!(text, "Reason code: {}", reason.code))
}

/// Writes one request to the language model, with its reply.
fn write_exchange(text: &mut String, Exchange { purpose, request, reply, failure }: &Exchange) -> std::fmt::Result {
    let Ok(serde_json::Value::Object(mut request)) = serde_json::from_str(request) else {
        return writeln!(text, "\nThe model was not asked for a {purpose}: {failure}.");
    };
    let messages = request.shift_remove("messages").unwrap_or_default();
    writeln!(text, "\nSent to the model, for a {purpose}: {}", serde_json::Value::Object(request))?;
    let sent = messages
        .as_array()
        .into_iter()
        .flatten()
        .map(|it| ["role", "content"].map(|key| it[key].as_str().unwrap_or_default()));
    for [role, content] in
        sent.chain([["its reply", reply], ["of no use", failure]]).filter(|[_, content]| !content.is_empty())
    {
        writeln!(text, "  [{role}]")?;
        content.lines().try_for_each(|line| writeln!(text, "    {line}"))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use evertest_core::test::Skip;

    use super::*;

    #[test]
    fn a_reason_comes_with_its_advice_and_with_its_code_if_one_is_stored() {
        let skip = Skip::NoValues;
        let shown = |reason| {
            let mut text = String::new();
            let analysis = Analysis { skip_reason: skip.to_string(), skip: reason, ..Analysis::default() };
            write_skip(&mut text, &analysis).unwrap();
            text
        };
        let without_code = "\nNo test: the scenario has no values. Record it again.\n";
        assert_eq!(shown(None), without_code);
        assert_eq!(shown(Some(skip.to_reason())), format!("{without_code}Reason code: no_values\n"));
    }
}
