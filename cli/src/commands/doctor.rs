//! `evertest doctor`: checks everything that evertest depends on, and prints a line for each check.

use std::{collections::HashSet, net::TcpListener, process::ExitCode};

use anyhow::{Context, Result, ensure};
use evertest_analyzer::ModuleContext;
use evertest_config::{Config, ConfigError, Model};
use evertest_core::{test::Framework, words::count};
use evertest_project::{Jdk, Project, Tree};
use evertest_store::Store;
use serde_json::json;

use crate::{jars, output::Output};

/// This note is always shown, since no check can tell how production's JVM is started.
const NO_AGENT: &str = "a JVM takes no agent, and will not start with one, if it lacks the module java.instrument, has \
    -XX:AOTMode=on, or writes a CDS archive (-Xshare:dump, -XX:ArchiveClassesAtExit)";

pub async fn run(config: &Config, output: Output) -> Result<ExitCode> {
    let mut checks = vec![("config", check_config(config)), ("jdk", jdk())];
    match config.has_project().then(|| Project::locate(config)) {
        Some(Ok(project)) => {
            let classes = classes(config, &project);
            let can_verify = classes.is_ok() && checks.iter().all(|(_, outcome)| outcome.is_ok());
            checks.extend([("classes", classes), ("sources", sources(&project))]);
            checks.extend(can_verify.then(|| ("verifier", verifier(config, &project))));
        }
        Some(Err(error)) => checks.push(("project", Err(error))),
        None => {}
    }
    checks.push(("store", store(config).await));
    if let Some(kafka) = &config.kafka {
        let topics = format!("{} has the topics {}.*", kafka.brokers.join(", "), kafka.topic_prefix);
        checks.push(("kafka", evertest_queue::check(kafka).await.map(|()| topics)));
    }
    if config.model.is_some() {
        checks.push(("model", model(config).await));
    }

    let mut rows: Vec<_> = checks.iter().map(|(name, outcome)| row(name, outcome, "FAIL")).collect();
    // A port in use is only a note: only a daemon needs these ports, and a running daemon may be what holds them.
    for (name, address) in [("collector", config.collector.listen), ("web", config.web.listen)] {
        let port = TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"));
        rows.push(row(name, &port.map(|_| format!("{address} is free")), "note"));
    }
    rows.push(("note", "agent", NO_AGENT.into()));
    let text: String = rows.iter().map(|(status, name, detail)| format!("{status:<5}{name:<10}{detail}\n")).collect();
    let json = rows
        .iter()
        .map(|(status, name, detail)| json!({ "check": name, "status": status.to_lowercase(), "detail": detail }));
    output.print(json.collect(), &text)?;
    let codes = checks
        .iter()
        .filter_map(|(_, outcome)| outcome.as_ref().err())
        .map(|error| if error.is::<ConfigError>() { 2 } else { 1 });
    Ok(codes.max().unwrap_or(0).into())
}

fn row<'a>(name: &'a str, outcome: &Result<String>, failure: &'a str) -> (&'a str, &'a str, String) {
    match outcome {
        Ok(detail) => ("ok", name, detail.clone()),
        Err(error) => (failure, name, format!("{error:#}")),
    }
}

fn check_config(config: &Config) -> Result<String> {
    config.tokens.read()?.check_exposed_ports(Some(config.collector.listen), config.web.listen)?;
    config.tls.as_ref().map(evertest_config::Tls::read).transpose()?;
    Ok(if config.has_project() {
        format!("service {}", config.project.name)
    } else {
        "a server, with no [project]".into()
    })
}

fn jdk() -> Result<String> {
    let jdk = Jdk::find()?;
    Ok(format!("Java {} ({})", jdk.version()?, jdk.tool("java").display()))
}

fn classes(config: &Config, project: &Project) -> Result<String> {
    Ok(format!(
        "{} to watch",
        count(project.classes(&config.project)?.keys().filter(|name| config.project.watches(name)).count(), "class")
    ))
}

fn sources(project: &Project) -> Result<String> {
    let files = project
        .all(|module| &module.sources)
        .iter()
        .map(|root| {
            let tree = Tree::open(root)?;
            Ok(tree.files(".java")?.len() + tree.files(".kt")?.len())
        })
        .sum::<Result<usize>>()?;
    ensure!(files > 0, "there are none, so documented exceptions will look like bugs. Set `project.sources`");
    Ok(count(files, "file"))
}

fn verifier(config: &Config, project: &Project) -> Result<String> {
    let (mut lines, mentioned) = (Vec::new(), HashSet::new());
    for module in &project.modules {
        let Some(context) =
            ModuleContext::open(&config.project, &config.redact, project, module, &mentioned, jars::VERIFIER)?
        else {
            continue;
        };
        let session = context.session()?;
        let place = if project.modules.len() > 1 { format!("in {}, ", module.folder) } else { String::new() };
        let style = session
            .style()
            .map_err(|error| if place.is_empty() { error } else { error.context(format!("in {}", module.folder)) })?;
        let framework = match style.framework {
            Framework::JUnit4 => "JUnit 4",
            Framework::Jupiter => "JUnit Jupiter",
            Framework::TestNg => "TestNG",
        };
        let assertj = if style.assertj { ", AssertJ" } else { "" };
        let mocks =
            if session.has_mockito() { "" } else { " (for mocks, add the test dependency org.mockito:mockito-core)" };
        lines.push(format!("{place}tests will be for {framework}{assertj} and Java {}{mocks}", session.release));
    }
    Ok(lines.join("; "))
}

async fn model(config: &Config) -> Result<String> {
    let client = super::analyze::client(config, &Store::open(config).await?).await?;
    client.check().await?;
    let Model { url, name, embedding_name, .. } = client.model();
    Ok(format!(
        "{url} answers as {name}{}",
        embedding_name.as_ref().map(|name| format!(" and {name}")).unwrap_or_default()
    ))
}

async fn store(config: &Config) -> Result<String> {
    let store = Store::open(config).await?;
    let mut holds = count(store.services().await?.len(), "service");
    if config.has_project() {
        let baseline = store.baseline(&config.project.name).await?;
        let baseline = baseline
            .map_or("no baseline".into(), |baseline| format!("a baseline of {}", count(baseline.tests, "test")));
        holds = format!("{} and {baseline}", count(store.count_behaviours(&config.project.name).await?, "behaviour"));
    }
    let version = store.version().await.context("ClickHouse gave no version")?;
    Ok(format!("ClickHouse {version} ({}), with {holds}", config.store.url.as_deref().unwrap_or("embedded")))
}
