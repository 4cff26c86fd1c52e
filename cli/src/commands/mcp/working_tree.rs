//! Answers the tools that work on the project's files: applying a test, and checking a fix.

use std::{collections::BTreeSet, fs};

use anyhow::{Context, Result, ensure};
use evertest_analyzer::bundle::{MANIFEST, Manifest};
use evertest_config::Config;
use evertest_evolve::{
    Evolution,
    report::{Report, Status},
};
use evertest_project::{Repository, Scratch};
use evertest_proto::{CallEstimate, Hello, Scenario, simple_name};
use evertest_store::{CallsRow, ScenarioRow, Store};
use evertest_web::api::scenarios::Entry;
use indicatif::ProgressBar;
use serde_json::{Value, json};
use tokio::{runtime::Handle, task::block_in_place};

use crate::{
    api::Api,
    arguments::Arguments,
    commands::{apply, bundle, explain, scenarios},
    jars,
};

pub async fn apply_test(arguments: &Arguments, id: &str) -> Result<Value> {
    let (config, api) = (arguments.project_config()?, arguments.api().await?);
    // This asks nothing, and succeeds only for a token that may write.
    let _: Vec<String> = api.post("/chunks/missing", &[""; 0]).await.context("this token may not apply tests")?;
    // CI's token may not read scenarios, so only the bundle can say what the id stands for.
    let (id, folder) = (id.trim_start_matches("evertest:"), Scratch::new()?);
    let out = folder.path().join("bundle");
    let mut manifest = bundle::pull(&api, &out, None).await?;
    manifest.tests.retain(|test| test.id == id);
    manifest.passing_findings.retain(|passing| passing == id);
    ensure!(manifest.tests.len() + manifest.passing_findings.len() > 0, "{}", why_not_offered(&manifest, id));
    fs::write(out.join(MANIFEST), serde_json::to_vec(&manifest)?)?;
    block_in_place(|| {
        let applied = evertest_analyzer::apply(&config, &out)?;
        apply::format(&config, &applied.files)?;
        Ok(json!({ "test": manifest.tests.first().map(|test| &test.test), "applied": applied }))
    })
}

fn why_not_offered(manifest: &Manifest, id: &str) -> String {
    match manifest.skipped.iter().find(|skipped| skipped.id == id) {
        Some(skipped) => format!("{id} has no test: {}", skipped.reason),
        None => format!(
            "no pending test has the whole id {id:?}. The project may have the test or one like it, or it may wait for room \
             under the caps"
        ),
    }
}

pub async fn check_fix(arguments: &Arguments, id: &str, from: &str) -> Result<Value> {
    let (config, api) = (arguments.project_config()?, arguments.api().await?);
    // Building a revision runs its code, and recorded text could ask the model for a stranger's branch.
    let is_own = Repository::around(&config.root)?.head_contains(from)?;
    ensure!(is_own, "`from` must be HEAD or a commit before it, and {from:?} is neither");
    let (finding, folder) = (explain::find(&api, id).await?, Scratch::new()?);
    let store = match api.is_remote() {
        true => store_with_classes_of(&finding, &api, &config, &folder).await?,
        false => Store::open(&config).await?,
    };
    block_in_place(|| {
        let evolution = Evolution {
            config: &config,
            store: &store,
            runtime: Handle::current(),
            model: None,
            verifier_jar: jars::VERIFIER,
            junit_jar: jars::JUNIT,
            progress: &ProgressBar::hidden(),
            from,
            accept: None,
        };
        Ok(verdict_on(&finding, &evolution.run()?))
    })
}

/// Fills a temporary store with a server's scenarios of the classes that a crash came through.
async fn store_with_classes_of(finding: &Entry, api: &Api, config: &Config, folder: &Scratch) -> Result<Store> {
    let sites = finding.behaviour.thrown.iter().flat_map(|thrown| thrown.sites()).flat_map(|site| &site.method);
    let callers = finding.capture.callers.iter().flat_map(|caller| &caller.method);
    let classes = BTreeSet::from_iter(sites.chain(callers).chain([finding.behaviour.focal()]).map(|it| &it.class_name));
    let agent = Hello { service: config.project.name.clone(), ..Hello::default() };
    let (mut rows, mut counts) = (Vec::new(), Vec::new());
    for class in classes {
        let add = |Entry { behaviour, capture, calls, .. }| {
            counts.push(CallsRow::new(&agent, &CallEstimate { behaviour: Some(behaviour.clone()), calls, key: 0 }));
            rows.push(ScenarioRow::new(&agent, &Scenario { behaviour: Some(behaviour), capture: Some(capture) }));
            Ok(())
        };
        scenarios::visit(api, "", &format!("{class}#"), add).await?;
    }
    let mut temporary = Config { root: folder.path().into(), ..config.clone() };
    temporary.store.url = None;
    let store = Store::open(&temporary).await?;
    tokio::try_join!(store.add_scenarios(&rows), store.add_calls(&counts))?;
    Ok(store)
}

fn verdict_on(finding: &Entry, Report { replay, tests, .. }: &Report) -> Value {
    let (own, others): (Vec<_>, Vec<_>) = replay.changed.iter().partition(|change| change.id == finding.id);
    let why_not_replayed = replay.not_replayed.iter().find(|it| it.id == finding.id).map(|it| &it.reason);
    let outcome = match (own.first(), &finding.behaviour.thrown) {
        (None, _) if why_not_replayed.is_some() => "not_replayed",
        (None, _) => "unchanged",
        (Some(change), Some(thrown)) if change.after.contains(simple_name(&thrown.r#type)) => "still_throws",
        (Some(_), _) => "changed",
    };
    let broken = tests.iter().filter(|test| [Status::Broken, Status::Outdated].contains(&test.status));
    json!({
        "outcome": outcome,
        "finding": own.first(),
        "why_not_replayed": why_not_replayed,
        "replayed": replay.replayed,
        "other_changes": others,
        "failing_tests": Vec::from_iter(broken.map(|test| json!({ "test": test.test, "reason": test.reason }))),
    })
}
