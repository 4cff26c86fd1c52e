//! The Spring example: its start, its memory, and its processor time under load.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use evertest_cluster::free_port;
use evertest_project::Jdk;

use super::{
    Bench,
    contestant::Contestant::{self, Evertest, OpenTelemetry, Plain},
    memory_mb, output,
    samples::interleave,
};
use crate::{daemon::Daemon, root};

/// For the user `reader`, whose password that is too.
const LOGIN: &str = "Basic cmVhZGVyOnJlYWRlcg==";
const WARM_UP: usize = 40_000;
const MEASURED: usize = 15_000;
const TICKS_A_SECOND: f64 = 100.0;

struct Service(Child);

pub(super) fn measure(bench: &Bench) -> Result<()> {
    output(Command::new("cp").arg("-r").arg(root().join("examples/lending")).arg(&bench.folder))?;
    output(Command::new("mvn").args(["-B", "-q", "package", "-DskipTests"]).current_dir(bench.folder.join("lending")))?;
    let contestants = [Plain, Plain, Evertest, OpenTelemetry];
    let all = interleave(bench.options.forks, &contestants, |&contestant| run(bench, contestant))?;
    println!("\n| | start, s | resident after it, MB | processor time, µs a request | against no agent | p99, ms |");
    for (contestant, [start, memory, processor, slowest]) in contestants.iter().zip(&all) {
        let ratio = processor.over(&all[0][2]).median();
        println!("| {contestant:?} | {start} | {memory:.0} | {processor:.0} | {ratio:.3} | {slowest:.1} |");
    }
    Ok(())
}

fn run(bench: &Bench, contestant: Contestant) -> Result<[f64; 4]> {
    let (sink, port) = (Daemon::afresh(bench.evertest, bench.folder.join("sink"))?, free_port());
    let mut java = Command::new(Jdk::find()?.tool("java"));
    // A heap that is resident from the start keeps the collector's moods out of the memory.
    java.args(contestant.options(bench, &sink, "com.acme.lending")).args([
        "-Xms256m",
        "-Xmx256m",
        "-XX:+AlwaysPreTouch",
    ]);
    java.arg("-jar").arg(bench.folder.join("lending/target/lending.jar")).arg(format!("--server.port={port}"));
    java.args(["--server.address=127.0.0.1", "--server.tomcat.max-keep-alive-requests=-1"]);
    let started = Instant::now();
    let mut service = Service(java.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
    let stream = loop {
        match TcpStream::connect(("127.0.0.1", port)) {
            Ok(stream) => break stream,
            Err(_) => ensure!(service.0.try_wait()?.is_none(), "the Spring example did not start"),
        }
        std::thread::sleep(Duration::from_millis(10));
    };
    let (start, mut stream) = (started.elapsed().as_secs_f64(), BufReader::new(stream));
    let memory = memory_mb(service.0.id(), "VmRSS")?;

    let script = fs::read_to_string(root().join("examples/lending/requests.tsv"))?;
    // An error would close the connection.
    let reads = script.lines().filter_map(|line| line.strip_prefix("reader\tGET\t")?.strip_suffix("\t200"));
    let mut times = reads.cycle().map(|path| get(&mut stream, path));
    times.by_ref().take(WARM_UP).try_for_each(|time| time.map(drop))?;
    let before = service.processor_seconds()?;
    let mut times: Vec<_> = times.take(MEASURED).collect::<Result<_>>()?;
    let processor = (service.processor_seconds()? - before) * 1e6 / MEASURED as f64;
    times.sort();
    Ok([start, memory, processor, times[MEASURED * 99 / 100].as_secs_f64() * 1e3])
}

fn get(stream: &mut BufReader<TcpStream>, path: &str) -> Result<Duration> {
    let started = Instant::now();
    stream
        .get_mut()
        .write_all(format!("GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: {LOGIN}\r\n\r\n").as_bytes())?;
    let head: Vec<_> = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    ensure!(head.first().is_some_and(|status| status.contains(" 200")), "{path}: {head:?}");
    match head.iter().find_map(|line| line.strip_prefix("Content-Length: ")) {
        Some(length) => stream.read_exact(&mut vec![0; length.parse()?])?,
        // The last chunk is a zero and an empty line. No JSON here has a line of its own.
        None => drop(stream.lines().map_while(Result::ok).skip_while(|line| line != "0").nth(1)),
    }
    Ok(started.elapsed())
}

impl Service {
    fn processor_seconds(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/stat", self.0.id()))?;
        let ticks = status.rsplit(')').next().context("the process has no status")?.split_whitespace().skip(11).take(2);
        Ok(ticks.map(str::parse::<f64>).sum::<Result<f64, _>>()? / TICKS_A_SECOND)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
