mod rows;
mod score;

use std::{collections::BTreeMap, num::NonZero, path::PathBuf, sync::Arc};

use anyhow::{Context, Result, bail};
use evertest_config::{Config, ConfigError};
use evertest_core::words::count;
use evertest_model::{
    Client, Failure, Topic, Usage,
    classify::{Subject, classify},
};
use evertest_proto::Verdict;
use evertest_store::Store;
use serde_json::{Map, json};

use self::{
    rows::Row,
    score::{AT_RANDOM, CLASSES, by_names, certain, macro_f1, scores},
};
use crate::output::{Output, progress_bar};

#[derive(clap::Args)]
pub struct Options {
    /// JSON Lines, plain or gzip, of {"mut", "tests", "scenario", "label"}
    file: PathBuf,
    /// Only this many rows: the shortest, balanced by label
    #[arg(long, value_name = "N")]
    shortest: Option<NonZero<usize>>,
}

type Outcome = Result<Verdict, Failure>;

pub async fn run(config: &Config, options: &Options, output: Output) -> Result<()> {
    let no_model =
        ConfigError("there is no model to score. Add [model] to the config, with its `url` and `name`".into());
    let model = config.model.as_ref().ok_or(no_model)?;
    let mut rows = rows::read(&options.file).with_context(|| format!("cannot read {}", options.file.display()))?;
    if let Some(most) = options.shortest {
        rows = rows::shortest(rows, most.get());
    }
    let (rows, client) = (Arc::new(rows), Arc::new(Client::new(model, Store::open(config).await?)?));
    let outcomes = ask(&client, &config.project.name, &rows).await?;
    if let Some(Err(failure)) = outcomes.first().filter(|_| outcomes.iter().all(Result::is_err)) {
        bail!("no row got a verdict: {failure}");
    }
    report(&rows, &outcomes, client.usage(), output)
}

async fn ask(client: &Arc<Client>, service: &str, rows: &Arc<Vec<Row>>) -> Result<Vec<Outcome>> {
    let start = |position: usize| {
        let (client, rows, service) = (client.clone(), rows.clone(), service.to_owned());
        tokio::spawn(async move {
            let Row { method, tests, scenario, .. } = &rows[position];
            classify(&client, Topic { service: &service, method: "" }, &Subject { method, tests, input: scenario })
                .await
        })
    };
    let (progress, mut outcomes) = (progress_bar("Asking"), Vec::new());
    progress.set_length(rows.len() as u64);
    // Only as far ahead as the client goes, so that a budget is spent on the first rows.
    let mut under_way = std::collections::VecDeque::new();
    while outcomes.len() < rows.len() {
        let ahead = rows.len().min(outcomes.len() + client.model().concurrency as usize);
        under_way.extend((outcomes.len() + under_way.len()..ahead).map(start));
        outcomes.push(under_way.pop_front().context("no question is under way")?.await?);
        progress.inc(1);
    }
    progress.finish_and_clear();
    Ok(outcomes)
}

fn report(rows: &[Row], outcomes: &[Outcome], usage: Usage, output: Output) -> Result<()> {
    let own = scores(rows.iter().zip(outcomes).map(|(row, outcome)| (row.label, certain(outcome.clone().ok()))));
    let random = scores(rows.iter().map(|row| (row.label, AT_RANDOM)));
    let names = scores(rows.iter().map(|row| (row.label, by_names(&row.scenario))));

    let mut text =
        format!("{:<16}{:>10}{:>8}{:>8}{:>11}{:>14}\n", "", "precision", "recall", "F1", "random F1", "by names F1");
    for (i, class) in CLASSES.map(|class| class.to_string()).iter().enumerate() {
        let (own, random, names) = (own[i], random[i].f1, names[i].f1);
        text += &format!(
            "{class:<16}{:>10.2}{:>8.2}{:>8.2}{random:>11.2}{names:>14.2}\n",
            own.precision, own.recall, own.f1
        );
    }
    let [own_f1, random_f1, names_f1] = [own, random, names].map(|all| macro_f1(&all));
    text += &format!("{:<34}{own_f1:>8.2}{random_f1:>11.2}{names_f1:>14.2}\n\n", "macro");
    text +=
        "`by names` uses no model: it takes a variable such as `string0` for already-tested, and else tosses a coin.\n";
    let mut failures = BTreeMap::<_, usize>::new();
    outcomes.iter().flat_map(|it| it.as_ref().err()).for_each(|it| *failures.entry(it.to_string()).or_default() += 1);
    for (failure, rows) in failures {
        text += &format!("No verdict for {}, counted as wrong: {failure}.\n", count(rows, "row"));
    }
    text += &format!(
        "{}: {} asked and {} remembered, for {} and {} in {:.1} s.",
        count(rows.len(), "row"),
        usage.asked,
        usage.remembered,
        count(usage.prompt_tokens, "prompt token"),
        count(usage.reply_tokens, "reply token"),
        usage.seconds
    );

    let row = |(row, outcome): (&Row, &Outcome)| {
        let (verdict, error) = (outcome.as_ref().ok(), outcome.as_ref().err());
        json!({"verdict": verdict.map(Verdict::to_string), "label": row.label.to_string(), "error": error.map(Failure::to_string)})
    };
    let json = json!({
        "rows": Vec::from_iter(rows.iter().zip(outcomes).map(row)),
        "macro_f1": own_f1,
        "classes": Map::from_iter(CLASSES.iter().zip(own).map(|(class, score)| (class.to_string(), json!(score)))),
        "random_macro_f1": random_f1,
        "by_names_macro_f1": names_f1,
        "usage": usage,
    });
    output.print(json, &text)
}
