//! Tests the agent's cost to an application's heap, stack, stack traces and threads.

use std::{
    io::{self, Read},
    net::{TcpListener, TcpStream},
    path::PathBuf,
    thread,
};

use super::harness::*;
use crate::sandbox::*;

const UNWATCHED: &str = "exclude=harm.Main;harm.Waiting;harm.Threads";
/// With these options a full collection leaves no dead object behind.
const EXACT_HEAP: [&str; 2] = ["-XX:+UseSerialGC", "-XX:MarkSweepDeadRatio=0"];

/// The program `harm`, a collector, and the JVM option that attaches the agent.
struct Fixture {
    project: Sandbox,
    daemon: Daemon,
    agent: String,
}

impl Fixture {
    fn new() -> Fixture {
        Fixture::on(None)
    }

    fn on(jdk: Option<PathBuf>) -> Fixture {
        let project = Sandbox::with_program("harm").on(jdk);
        project.configure(&(listen_config() + "[sampling]\noverhead_percent = 0\ncaptures_per_second = 100000"));
        project.run(&["agent", "--out", "agent.jar"]);
        let daemon = Daemon::start(&project, project.evertest(&["collector"]));
        Fixture { agent: agent(&daemon.agents), project, daemon }
    }

    fn watched(&self, options: &[&str], arguments: &[&str]) -> String {
        succeed(&mut self.project.program(&[options, &[&self.agent]].concat(), arguments)).trim().into()
    }

    /// Returns the figure that the program prints without the agent, and with it.
    fn figures(&self, options: &[&str], arguments: &[&str]) -> [u64; 2] {
        let alone = succeed(&mut self.project.program(options, arguments));
        [alone.trim(), &self.watched(options, arguments)].map(|figure| figure.parse().unwrap())
    }
}

fn agent(collector: &str) -> String {
    format!("-javaagent:agent.jar=collector={collector},service=app,include=harm,{UNWATCHED}")
}

#[test]
fn what_is_kept_for_a_class_goes_with_its_loader() {
    for jdk in newer_and_java_8() {
        let fixture = Fixture::on(jdk);
        let output = fixture.project.program(&["-Xmx32m", &fixture.agent], &["loaders"]).output().unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
        assert!(stdout(&output).trim().parse::<u64>().unwrap() < 9_000, "{} KB are live", stdout(&output));
        assert_contains(&stderr(&output), "it has used its share of the heap");
        // This class is loaded once the others are gone. Its loader gives it no name, and it has an annotation called
        // `Property`.
        until("it is stored", || fixture.daemon.api("scenarios?method=Plugin99999")["scenarios"][0].is_object());
    }
}

#[test]
fn nothing_piles_up_while_there_is_no_collector() {
    let mut fixture = Fixture::new();
    fixture.daemon.stop();
    let live = fixture.watched(&["-Xmx32m"], &["loaders", "collecting"]);
    assert!(live.parse::<u64>().unwrap() < 9_000, "{live} KB are live");
}

#[test]
fn a_method_that_has_run_takes_under_a_kilobyte() {
    let fixture = Fixture::new();
    let options = [&EXACT_HEAP[..], &["-Xmx512m"]].concat();
    let [few, many] = ["100", "1100"].map(|classes| fixture.figures(&options, &["methods", classes]));
    let kilobytes = (many[1] - many[0]) - (few[1] - few[0]);
    assert!((4_000..20_000).contains(&kilobytes), "20,000 methods take {kilobytes} KB");
}

#[test]
fn a_recursion_gets_four_fifths_as_deep_or_three_quarters_on_java_8() {
    for (jdk, percent) in newer_and_java_8().into_iter().zip([80, 75]) {
        let fixture = Fixture::on(jdk);
        let interpreted = fixture.figures(&["-Xint"], &["depth"]);
        let compiled = fixture.watched(&["-Xbatch", "-XX:TieredStopAtLevel=3"], &["depth"]).parse::<u64>().unwrap();
        assert!(interpreted[1].min(compiled) * 100 >= interpreted[0] * percent, "{interpreted:?} {compiled}");
        fixture.daemon.stored("Sums#sum");
    }
}

#[test]
fn a_call_that_waits_in_a_hot_method_keeps_its_line() {
    for jdk in newer_and_java_8() {
        assert_contains(&Fixture::on(jdk).watched(&[], &["waiting"]), "(Hot.java:");
    }
    let mut fixture = Fixture::new();
    for jdk in jdks() {
        fixture.project.jdk = jdk;
        if succeed(fixture.project.command(fixture.project.tool("javap")).arg("java.lang.Thread")).contains("ofVirtual")
        {
            assert_contains(&fixture.watched(&[], &["waiting", "virtual"]), "(Hot.java:");
        }
    }
}

#[test]
fn it_calls_nothing_that_a_thread_overrides_and_needs_only_two_modules() {
    let mut fixture = Fixture::new();
    let jlink = ["--add-modules", "java.base,java.instrument", "--output", "image"];
    succeed(fixture.project.command(fixture.project.tool("jlink")).args(jlink));
    fixture.project.jdk = Some(fixture.project.path("image"));
    assert_eq!(fixture.watched(&[], &["threads"]), "0");
    fixture.daemon.stored("Plugin00000#applyAsInt");
}

#[test]
fn the_last_captures_outlast_a_connection_that_fails_at_exit() {
    let fixture = Fixture::new();
    let (port, collector) = (TcpListener::bind("127.0.0.1:0").unwrap(), fixture.daemon.agents.replace("http://", ""));
    let agent = agent(&format!("http://{}", port.local_addr().unwrap())) + ",mode=record";
    thread::spawn(move || {
        for mut dropped in port.incoming().flatten().take(3) {
            let _ = dropped.read(&mut [0]);
        }
        let (near, far) = (port.accept().unwrap().0, TcpStream::connect(collector).unwrap());
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &near, &mut &far));
            let _ = io::copy(&mut &far, &mut &near);
        });
    });
    succeed(&mut fixture.project.program(&[&agent], &["threads"]));
    assert!(!fixture.daemon.of("Plugin00000#applyAsInt").is_empty());
}
