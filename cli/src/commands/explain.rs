use std::fmt::Write;

use anyhow::Result;
use evertest_core::{
    describe::{caveats, values},
    verdict::QUESTIONS,
    words::times,
};
use evertest_proto::Analysis;
use evertest_web::api::scenarios::Entry;

use crate::{
    api::{Api, segment},
    output::Output,
};

pub async fn run(api: &Api, id: &str, output: Output) -> Result<()> {
    let entry = find(api, id).await?;
    let Entry { id, method, calls, behaviour, analysis, capture, .. } = &entry;
    let mut text =
        format!("{method}{}\n{id}: {}, seen {}", behaviour.focal().signature(), analysis.verdict(), times(*calls));
    text += if entry.dismissed { ", dismissed\n\n" } else { "\n\n" };
    values(capture).iter().try_for_each(|(label, value)| writeln!(text, "  {label:<12} {value}"))?;
    caveats(capture).iter().try_for_each(|caveat| writeln!(text, "  {caveat}"))?;
    writeln!(text)?;
    write_analysis(&mut text, analysis)?;
    output.print(serde_json::to_value(&entry)?, &text)
}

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
    match (&analysis.test, analysis.skip_reason.as_str()) {
        (Some(test), _) => writeln!(text, "\n{}", test.code),
        (None, "") => Ok(()),
        (None, reason) => writeln!(text, "\nNo test: {reason}."),
    }
}
