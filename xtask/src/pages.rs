//! How long the pages take with a million scenarios, beside the same pages with the demo's fifty.

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use evertest_cluster::free_port;
use evertest_config::Config;
use evertest_proto::{CallEstimate, Hello};
use evertest_store::{CallsRow, ScenarioRow, Store, Which};

const SCENARIOS: usize = 1_000_000;
const PACKAGES: usize = 200;
const COPIES_A_CLASS: usize = 5;
const ROWS_AN_INSERT: usize = 20_000;
const REQUESTS: usize = 9;

pub fn bench(binary: &Path) -> Result<()> {
    let folder = crate::root().join("target/bench-pages");
    let _ = fs::remove_dir_all(&folder);
    crate::run(Command::new(binary).args(["demo", "--dir"]).arg(&folder).stdout(Stdio::null()).stderr(Stdio::null()))?;
    let (file, port) = (folder.join(Config::FILE_NAME), free_port());
    let addresses = format!("\n[collector]\nlisten = '127.0.0.1:0'\n[web]\nlisten = '127.0.0.1:{port}'\n");
    fs::write(&file, fs::read_to_string(&file)? + &addresses)?;
    let mut daemon = Command::new(binary).arg("collector").current_dir(&folder).stderr(Stdio::null()).spawn()?;
    while TcpStream::connect(("127.0.0.1", port)).is_err() && daemon.try_wait()?.is_none() {
        std::thread::sleep(Duration::from_millis(100));
    }
    let outcome = tokio::runtime::Runtime::new()?.block_on(measure(&Config::load(&file)?, port));
    daemon.kill()?;
    daemon.wait()?;
    outcome
}

async fn measure(config: &Config, port: u16) -> Result<()> {
    let (store, service) = (Store::open(config).await?, &config.project.name);
    let finding = format!("/scenarios/{}", store.findings(service, 1).await?.concat());
    let paths = ["/", "/scenarios", "/scenarios?verdict=need-test&method=percent", &finding, "/agents", "/sampling"];
    let before = paths.map(|path| median_millis(port, path));
    multiply(&store, service).await?;
    println!("{:<48}{:>10}{:>14}", "median ms", "the demo", store.count_behaviours(service).await?);
    for (path, before) in paths.into_iter().zip(before) {
        println!("{path:<48}{:>10}{:>14}", before?, median_millis(port, path)?);
    }
    Ok(())
}

/// Copies of the demo's behaviours, in other classes. Each scenario is a behaviour of its own, which is the worst case.
async fn multiply(store: &Store, service: &str) -> Result<()> {
    let originals = store.behaviours(service, Which::All).await?;
    let ids: Vec<_> = originals.iter().map(|behaviour| behaviour.id.0.as_str()).collect();
    let (scenarios, analyses) = (store.scenarios(service, &ids).await?, store.analyses(service, &ids).await?);
    let agent = Hello { service: service.into(), ..Hello::default() };
    for start in (0..SCENARIOS).step_by(ROWS_AN_INSERT) {
        let (mut stored, mut counted, mut judged) = (Vec::new(), Vec::new(), Vec::new());
        for number in start..start + ROWS_AN_INSERT {
            let (original, copy) = (&originals[number % ids.len()].id, number / ids.len());
            let (mut scenario, mut analysis) = (scenarios[original][0].clone(), analyses[original].clone());
            let (behaviour, class) = (scenario.behaviour.get_or_insert_default(), copy / COPIES_A_CLASS);
            behaviour.method.get_or_insert_default().class_name =
                format!("com.acme.part{}.Class{class}", class % PACKAGES);
            behaviour.shape.push(copy.to_string());
            analysis.behaviour = Some(behaviour.clone());
            analysis.branches.iter_mut().for_each(|branch| branch.key ^= class as u64);
            analysis.root_cause += &if analysis.root_cause.is_empty() { String::new() } else { class.to_string() };
            counted.push(CallsRow::new(&agent, &CallEstimate { behaviour: Some(behaviour.clone()), calls: 7 }));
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

fn median_millis(port: u16, path: &str) -> Result<u128> {
    let mut times = Vec::new();
    for _ in 0..REQUESTS {
        let (started, mut page) = (Instant::now(), String::new());
        let mut stream = TcpStream::connect(("127.0.0.1", port))?;
        stream.write_all(format!("GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n").as_bytes())?;
        stream.read_to_string(&mut page)?;
        ensure!(page.starts_with("HTTP/1.0 200"), "{path}: {page}");
        times.push(started.elapsed().as_millis());
    }
    times.sort();
    Ok(times[REQUESTS / 2])
}
