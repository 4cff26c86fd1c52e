//! `evertest analyze`: judges the recorded behaviours, writes their tests, and prints the totals.

use std::sync::atomic::AtomicBool;

use anyhow::Result;
use evertest_analyzer::{Analyzer, Code, Portion, Redo};
use evertest_config::{Config, ConfigError};
use evertest_core::words::count;
use evertest_model::{Client, Usage};
use evertest_proto::Verdict;
use evertest_queue::Assignment;
use evertest_store::Store;
use indicatif::ProgressBar;
use serde::Serialize;

use super::explain;
use crate::{
    api::Api,
    jars,
    output::{Output, progress_bar},
};

#[derive(clap::Args)]
pub struct Scopes {
    /// Work only on this method, as in com.acme.Pricing#total, or on this class or package. May be repeated
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub method: Vec<String>,
}

/// The result of an analysis. Apart from `analyzed`, the counts cover all of the service's behaviours.
#[derive(Default, Serialize)]
pub struct Summary {
    /// The behaviours that this run analyzed.
    analyzed: usize,
    already_tested: u64,
    need_test: u64,
    error_prone: u64,
    /// The behaviours that have a verified test or finding.
    verified: u64,
    /// The behaviours that need a test and have none.
    skipped: u64,
    has_baseline: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Usage>,
}

pub async fn run(config: &Config, store: &Store, scopes: &[String], ids: &[String], output: Output) -> Result<()> {
    let (api, mut asked_for) = (Api::local(config, store.clone(), Some(config.project.name.clone())), Vec::new());
    for id in ids {
        asked_for.push(explain::find(&api, id).await?.id);
    }
    let redo = if scopes.is_empty() { Redo::Unanswered } else { Redo::All };
    let summary = analyze(config, store, scopes, redo, &Vec::from_iter(asked_for.iter().map(String::as_str))).await?;
    let mut text = format!("Analyzed {}.\n{}", count(summary.analyzed, "new behaviour"), verdicts(&summary));
    if summary.already_tested + summary.need_test + summary.error_prone == 0 {
        text = "Nothing is recorded yet. Run `evertest record -- CMD…` first.".into();
    } else {
        text += &format!(
            "{} verified, {} without a test. Next: evertest bundle --out bundle\n",
            summary.verified, summary.skipped
        );
        text.extend(summary.model.as_ref().map(Usage::to_string));
        if !summary.has_baseline {
            let so = if summary.model.is_some() { "the model guesses what is" } else { "nothing counts as" };
            text += &format!("There is no baseline, so {so} already tested. Run `evertest baseline`.");
        }
    }
    output.print(serde_json::to_value(&summary)?, &text)
}

/// Analyzes what is due within `scopes`. The behaviours in `asked_for` get a test even if they are already tested.
pub async fn analyze(
    config: &Config,
    store: &Store,
    scopes: &[String],
    redo: Redo,
    asked_for: &[&str],
) -> Result<Summary> {
    let service = &config.project.name;
    let (code, progress) = (Code::of(config, store, service).await?, &progress_bar("Analyzing"));
    let client = config.verdict_model().map(|model| Client::new(model, store.clone())).transpose()?;
    let analyzed = Analyzer { model: client.as_ref(), scopes, redo, ..analyzer(config, store, progress) }
        .analyze(&code, asked_for)
        .await;
    progress.finish_and_clear();
    let mut summary = Summary {
        analyzed: analyzed?,
        model: client.as_ref().map(Client::usage),
        has_baseline: code.baseline.is_some(),
        ..Summary::default()
    };
    for count in store.count_verdicts(service).await? {
        *match Verdict::try_from(count.verdict) {
            Ok(Verdict::AlreadyTested) => &mut summary.already_tested,
            Ok(Verdict::ErrorProne) => &mut summary.error_prone,
            _ => &mut summary.need_test,
        } += count.behaviours;
        summary.verified += count.with_test;
    }
    summary.skipped = summary.need_test + summary.error_prone - summary.verified;
    Ok(summary)
}

/// Returns an analyzer for a command, which takes all the work, has no language model and is never asked to stop.
pub fn analyzer<'a>(config: &'a Config, store: &'a Store, progress: &'a ProgressBar) -> Analyzer<'a> {
    static NEVER: AtomicBool = AtomicBool::new(false);
    let verifier_jar = jars::VERIFIER;
    Analyzer {
        config,
        store,
        verifier_jar,
        assignment: &Assignment::All,
        stop: &NEVER,
        progress,
        model: None,
        redo: Redo::Unanswered,
        portion: Portion::All,
        scopes: &[],
    }
}

/// Returns the client for a command that needs a language model, after expiring old cached replies.
pub async fn client(config: &Config, store: &Store) -> Result<Client> {
    store.expire_replies(config.retention_cutoff()).await?;
    let no_model = ConfigError("this needs a model. Add [model] to the config, with its `url` and `name`".into());
    Client::new(config.model.as_ref().ok_or(no_model)?, store.clone())
}

/// Formats the count of each verdict as a table.
pub fn verdicts(summary: &Summary) -> String {
    let rows = [
        ("already-tested", summary.already_tested),
        ("need-test", summary.need_test),
        ("error-prone", summary.error_prone),
    ];
    rows.map(|(verdict, count)| format!("  {verdict:<15}{count:>6}\n")).concat()
}
