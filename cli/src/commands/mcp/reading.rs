//! Answers the tools that only read the store and the sources.

use std::{cmp::Reverse, collections::BTreeSet};

use anyhow::{Result, ensure};
use evertest_core::values::describe::{caveats, values};
use evertest_project::{Project, Sources};
use evertest_proto::{Analysis, Verdict, simple_name};
use evertest_web::api::scenarios::Entry;
use serde_json::{Value, json};
use tokio::task::block_in_place;

use crate::{
    arguments::Arguments,
    commands::{explain, findings, scenarios},
};

/// A list is cut here, since all of it goes into a model's context.
const MOST_ITEMS: usize = 50;
const LINES_AROUND: u32 = 6;

pub async fn findings(arguments: &Arguments) -> Result<Value> {
    let all = findings::list(&arguments.api().await?).await?;
    Ok(json!({ "total": all.len(), "findings": all[..all.len().min(MOST_ITEMS)] }))
}

pub async fn explanation(arguments: &Arguments, id: &str) -> Result<Value> {
    let entry = explain::find(&arguments.api().await?, id).await?;
    let Entry { analysis, capture, .. } = &entry;
    let recorded = values(capture).into_iter().map(|(label, value)| json!({ "label": label, "value": value }));
    Ok(json!({
        "id": entry.id,
        "method": format!("{}{}", entry.method, entry.behaviour.focal().signature()),
        "verdict": entry.verdict,
        "calls": entry.calls,
        "problem": analysis.symptom.as_ref().map(|symptom| &symptom.problem),
        "line_that_threw": analysis.symptom.as_ref().map(|symptom| &symptom.line),
        "recorded": Vec::from_iter(recorded),
        "caveats": caveats(capture),
        "source_file": analysis.source_file,
        "source": block_in_place(|| source_of(arguments, &entry))?,
        "test": analysis.test.as_ref().map(|test| json!({ "imports": test.imports, "code": test.code })),
        "why_no_test": Some(&analysis.skip_reason).filter(|reason| !reason.is_empty()),
    }))
}

pub async fn untested(arguments: &Arguments, class: &str) -> Result<Value> {
    let (mut all, mut is_recorded) = (Vec::new(), false);
    let add = |entry: Entry| {
        let name = &entry.behaviour.focal().class_name;
        let is_in_class = [name.as_str(), simple_name(name)].contains(&class);
        is_recorded |= is_in_class;
        if is_in_class && entry.analysis.verdict() != Verdict::AlreadyTested {
            all.push((Reverse(entry.calls), summary(&entry)));
        }
        Ok(())
    };
    scenarios::visit(&arguments.api().await?, "", class, add).await?;
    ensure!(is_recorded, "nothing is recorded of a class named {class:?}");
    all.sort_by_key(|(calls, _)| *calls);
    Ok(json!({ "total": all.len(), "behaviours": Vec::from_iter(all.iter().take(MOST_ITEMS).map(|(_, it)| it)) }))
}

fn summary(entry: &Entry) -> Value {
    let Analysis { branches, test, .. } = &entry.analysis;
    json!({
        "id": entry.id,
        "call": entry.headline(),
        "verdict": entry.verdict,
        "calls": entry.calls,
        "untested_lines": BTreeSet::from_iter(branches.iter().filter(|branch| !branch.tested).map(|branch| branch.line)),
        "test": test.as_ref().map(|test| &test.name),
    })
}

/// Returns the numbered lines around those that the call ran, or `None` if this is not run in a project that has them.
fn source_of(arguments: &Arguments, Entry { behaviour, analysis, .. }: &Entry) -> Result<Option<String>> {
    let Ok(config) = arguments.project_config() else { return Ok(None) };
    let file_name = analysis.source_file.rsplit('/').next().unwrap_or_default();
    let file = Sources::open(&Project::locate(&config)?)?.of(&behaviour.focal().class_name, file_name)?;
    let ran = analysis.branches.iter().map(|branch| branch.line).chain([analysis.throw_line]).filter(|&line| line > 0);
    let shown = BTreeSet::from_iter(ran.flat_map(|line| line.saturating_sub(LINES_AROUND)..=line + LINES_AROUND));
    Ok(file.map(|file| {
        let lines = (1..).zip(file.text().lines()).filter(|(number, _)| shown.contains(number));
        lines.map(|(number, line)| format!("{number}: {line}\n")).collect()
    }))
}
