use anyhow::{Result, bail};
use evertest_config::ConfigError;
use evertest_core::words::thousands;
use evertest_proto::{Analysis, Scenario, simple_name, to_json};
use evertest_store::StoredBehaviour;
use serde_json::json;

use super::Opened;
use crate::output::Output;

pub async fn run((config, store): &Opened, output: Output) -> Result<()> {
    let service = &config.project.name;
    let (mut behaviours, mut analyses) = (store.behaviours(service).await?, store.analyses(service).await?);
    behaviours.sort_by_key(|behaviour| std::cmp::Reverse(analyses.get(&behaviour.id).map(Analysis::verdict)));
    let mut scenarios =
        store.scenarios(service, &behaviours.iter().map(|behaviour| &behaviour.id).collect::<Vec<_>>()).await?;
    let mut text = format!("{:<18}{:<16}{:>10}  METHOD\n", "ID", "VERDICT", "~CALLS");
    let mut entries = Vec::new();
    for behaviour in &behaviours {
        let analysis = analyses.remove(&behaviour.id).unwrap_or_default();
        let scenario = judged(scenarios.remove(&behaviour.id).unwrap_or_default(), &analysis);
        if output.json {
            entries.push(entry(behaviour, &analysis, &scenario));
        }
        let recorded = scenario.behaviour.unwrap_or_default();
        let thrown =
            recorded.thrown.map(|thrown| format!(" throws {}", simple_name(&thrown.r#type))).unwrap_or_default();
        let (id, verdict, calls) = (&behaviour.id, analysis.verdict(), thousands(behaviour.calls));
        text +=
            &format!("{id:<18}{verdict:<16}{calls:>10}  {}({}){thrown}\n", behaviour.method, recorded.shape.join(", "));
    }
    if behaviours.is_empty() {
        text = format!("Nothing is recorded for the service {service}. Run `evertest record -- CMD…` first.");
    }
    output.print(entries.into(), &text)
}

/// The scenario that the analysis rests on, or else the best.
pub fn judged(scenarios: Vec<Scenario>, analysis: &Analysis) -> Scenario {
    scenarios.into_iter().min_by_key(|scenario| scenario.id() != analysis.scenario).unwrap_or_default()
}

/// The verdict is null until it has been analyzed.
pub fn entry(behaviour: &StoredBehaviour, analysis: &Analysis, scenario: &Scenario) -> serde_json::Value {
    json!({
        "id": behaviour.id.0,
        "method": behaviour.method,
        "verdict": (!analysis.context.is_empty()).then(|| analysis.verdict().to_string()),
        "calls": behaviour.calls,
        "behaviour": scenario.behaviour.as_ref().map(to_json),
        "analysis": to_json(analysis),
        "capture": scenario.capture.as_ref().map(to_json),
    })
}

/// By its id, or by a start that only its id has.
pub fn find<'a>(behaviours: &'a [StoredBehaviour], given: &str) -> Result<&'a StoredBehaviour> {
    let start = given.trim_start_matches("evertest:");
    match behaviours
        .iter()
        .filter(|behaviour| !start.is_empty() && behaviour.id.0.starts_with(start))
        .collect::<Vec<_>>()[..]
    {
        [only] => Ok(only),
        [] => bail!(ConfigError(format!("no scenario has the id {given:?}. `evertest scenarios` lists them"))),
        ref several => bail!(ConfigError(format!("{} ids start with {given:?}. Give more of it", several.len()))),
    }
}
