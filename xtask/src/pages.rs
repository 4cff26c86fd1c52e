//! `bench pages`: times the pages and `evertest bundle` with a million scenarios, and with fewer.

use std::{
    fs,
    ops::Range,
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use evertest_proto::{CallEstimate, Hello};
use evertest_store::{BehaviourSelector, CallsRow, ScenarioRow, Store, StoredBehaviour};

use crate::{collector_process::CollectorProcess, speed::memory_mb};

const SCENARIOS: usize = 1_000_000;
const PACKAGES: usize = 200;
const COPIES_PER_CLASS: usize = 5;
const ROWS_PER_INSERT: usize = 20_000;
const REQUESTS: usize = 9;

pub fn bench(binary: &Path) -> Result<()> {
    let folder = crate::root().join("target/bench-pages");
    let _ = fs::remove_dir_all(&folder);
    crate::run(Command::new(binary).args(["demo", "--dir"]).arg(&folder).stdout(Stdio::null()).stderr(Stdio::null()))?;
    tokio::runtime::Runtime::new()?.block_on(measure(binary, &folder))
}

async fn measure(binary: &Path, folder: &Path) -> Result<()> {
    let collector = &CollectorProcess::start(binary, folder)?;
    let (store, service) = (Store::open(&collector.config).await?, &collector.config.project.name);
    let finding = format!("/scenarios/{}", store.symptoms(service).await?.first().map_or("", |it| &it.behaviour));
    let paths = ["/", "/scenarios", "/scenarios?verdict=need-test&method=percent", &finding, "/agents", "/sampling"];
    let before = paths.map(|path| median_millis(collector, path));
    let originals = store.behaviours(service, BehaviourSelector::All).await?;
    for numbers in [0..SCENARIOS / 10, SCENARIOS / 10..SCENARIOS] {
        multiply(&store, service, &originals, numbers.clone()).await?;
        println!("With {} more, {}", numbers.end, time_bundle(binary, folder)?);
    }
    println!("{:<48}{:>10}{:>14}", "median ms", "the demo", store.count_behaviours(service).await?);
    for (path, before) in paths.into_iter().zip(before) {
        println!("{path:<48}{:>10}{:>14}", before?, median_millis(collector, path)?);
    }
    Ok(())
}

/// Fills the store with copies of the demo's behaviours, in other classes. Each scenario is a behaviour of its own,
/// which is the worst case.
async fn multiply(store: &Store, service: &str, originals: &[StoredBehaviour], numbers: Range<usize>) -> Result<()> {
    let ids: Vec<_> = originals.iter().map(|behaviour| behaviour.id.0.as_str()).collect();
    let (scenarios, analyses) = (store.scenarios(service, &ids).await?, store.analyses(service, &ids).await?);
    let agent = Hello { service: service.into(), ..Hello::default() };
    for start in numbers.step_by(ROWS_PER_INSERT) {
        let (mut stored, mut counted, mut judged) = (Vec::new(), Vec::new(), Vec::new());
        for number in start..start + ROWS_PER_INSERT {
            let (original, copy) = (&originals[number % ids.len()].id, number / ids.len());
            let (mut scenario, mut analysis) = (scenarios[original][0].clone(), analyses[original].clone());
            let (behaviour, class) = (scenario.behaviour.get_or_insert_default(), copy / COPIES_PER_CLASS);
            behaviour.method.get_or_insert_default().class_name =
                format!("com.acme.part{}.Class{class}", class % PACKAGES);
            behaviour.shape.push(copy.to_string());
            analysis.behaviour = Some(behaviour.clone());
            analysis.branches.iter_mut().for_each(|branch| branch.key ^= class as u64);
            analysis.root_cause += &if analysis.root_cause.is_empty() { String::new() } else { class.to_string() };
            analysis.symptom.iter_mut().for_each(|symptom| symptom.root_cause.clone_from(&analysis.root_cause));
            counted.push(CallsRow::new(&agent, &CallEstimate { behaviour: Some(behaviour.clone()), calls: 7, key: 0 }));
            judged.push((behaviour.id(), analysis));
            stored.push(ScenarioRow::new(&agent, &scenario));
        }
        tokio::try_join!(
            store.add_scenarios(&stored),
            store.add_calls(&counted),
            store.put_analyses(service, &judged)
        )?;
    }
    Ok(())
}

/// Describes the time and the peak memory of `evertest bundle`, without those of the store's engine.
fn time_bundle(binary: &Path, folder: &Path) -> Result<String> {
    let (started, mut peak) = (Instant::now(), 0.0);
    let mut process =
        Command::new(binary).args(["bundle", "--out", "timed"]).current_dir(folder).stdout(Stdio::null()).spawn()?;
    while process.try_wait()?.is_none() {
        peak = memory_mb(process.id(), "VmHWM").unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(5));
    }
    ensure!(process.wait()?.success(), "`evertest bundle` failed");
    let manifest = fs::metadata(folder.join("timed/manifest.json"))?.len() as f64 / 1e6;
    Ok(format!("a bundle takes {:.1?} and {peak:.0} MB. Its manifest has {manifest:.1} MB.", started.elapsed()))
}

fn median_millis(collector: &CollectorProcess, path: &str) -> Result<u128> {
    let mut times = Vec::new();
    for _ in 0..REQUESTS {
        let started = Instant::now();
        collector.get(path)?;
        times.push(started.elapsed().as_millis());
    }
    times.sort();
    Ok(times[REQUESTS / 2])
}
