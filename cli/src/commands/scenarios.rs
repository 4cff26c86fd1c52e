//! `evertest scenarios`: lists one scenario for each recorded behaviour.

use std::cmp::Reverse;

use anyhow::Result;
use evertest_core::words::thousands;
use evertest_web::api::scenarios::{Entry, Listing};

use crate::{api::Api, output::Output};

#[derive(clap::Args)]
pub struct Options {
    /// List only the scenarios with this verdict
    #[arg(long, value_parser = ["already-tested", "need-test", "error-prone"])]
    verdict: Option<String>,
    /// List only the scenarios whose method has this text in its name
    #[arg(long, value_name = "TEXT")]
    method: Option<String>,
}

pub async fn run(api: &Api, options: &Options, output: Output) -> Result<()> {
    let (verdict, method) =
        (options.verdict.as_deref().unwrap_or_default(), options.method.as_deref().unwrap_or_default());
    let mut rows = Vec::new();
    let add = |entry: Entry| {
        let verdict = entry.analysis.verdict();
        let line = format!("{:<18}{verdict:<16}{:>10}  {}\n", entry.id, thousands(entry.calls), entry.headline());
        rows.push((Reverse(verdict), line, serde_json::to_value(output.json.then_some(entry))?));
        Ok(())
    };
    visit(api, verdict, method, add).await?;
    rows.sort_by_key(|(verdict, ..)| *verdict);
    let (lines, entries): (String, Vec<_>) = rows.into_iter().map(|(_, line, entry)| (line, entry)).unzip();
    let text = match (lines.is_empty(), verdict.is_empty() && method.is_empty()) {
        (true, true) => {
            "Nothing is recorded for this service. Run `evertest record -- CMD…`, or check --service.".into()
        }
        (true, false) => "No scenario fits.".into(),
        (false, _) => format!("{:<18}{:<16}{:>10}  METHOD\n{lines}", "ID", "VERDICT", "~CALLS"),
    };
    output.print(entries.into(), &text)
}

/// Goes through all pages of a search. An empty `verdict` or `method` matches everything.
pub async fn visit(api: &Api, verdict: &str, method: &str, mut each: impl FnMut(Entry) -> Result<()>) -> Result<()> {
    let mut next = Some(String::new());
    while let Some(after) = next {
        let listing: Listing =
            api.get("/scenarios", &[("verdict", verdict), ("method", method), ("after", &after)]).await?;
        listing.scenarios.into_iter().try_for_each(&mut each)?;
        next = listing.next;
    }
    Ok(())
}
