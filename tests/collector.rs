//! Tests the collector and the store as other processes see them.

use std::{
    fs::File,
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    thread,
};

use evertest_config::Config;
use evertest_proto::{Batch, CallEstimate};
use evertest_store::{Store, engine::Address};

use crate::{
    deployed::{harness::*, wire},
    sandbox::*,
};

pub fn start_collector(sandbox: &Sandbox) -> Daemon {
    Daemon::start(sandbox, sandbox.evertest(&["collector"]))
}

/// Runs SQL over HTTP, and returns the whole response. With no password it sends no key.
pub fn sql(Address { port, password }: &Address, sql: &str) -> String {
    let key = format!("X-ClickHouse-User: evertest\r\nX-ClickHouse-Key: {password}\r\n");
    let key = if password.is_empty() { "" } else { &key };
    let mut stream = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
    write!(stream, "POST / HTTP/1.0\r\n{key}Content-Length: {}\r\n\r\n{sql}", sql.len()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

pub fn embedded_sql(sandbox: &Sandbox, text: &str) -> String {
    sql(&engine_of(sandbox), text)
}

fn engine_of(sandbox: &Sandbox) -> Address {
    let address = sandbox.read(".evertest/store/address");
    let (port, password) = address.split_once(' ').unwrap();
    Address { port: port.parse().unwrap(), password: password.into() }
}

#[test]
fn what_is_acknowledged_survives_a_kill_and_sending_it_again_changes_nothing() {
    let sandbox = server_sandbox(&listen_config());
    let scenarios: Vec<_> = (0..5).map(|n| wire::scenario("c", n)).collect();
    let calls = vec![CallEstimate { behaviour: scenarios[0].behaviour.clone(), calls: 70, key: 0 }];
    let batch = Batch { sequence: 1, scenarios, calls, ..Default::default() };
    let send =
        |collector: &Daemon| wire::send_batch(&collector.agents, "app'; DROP TABLE scenarios; --?", "", batch.clone());
    let mut collector = start_collector(&sandbox);
    assert_eq!(send(&collector).unwrap().enough.len(), 1);
    collector.kill_engine();
    collector.kill();

    collector.start_again(&[]);
    let stored = || embedded_sql(&sandbox, "SELECT concat('stored ', toString(count())) FROM evertest.scenarios");
    assert_contains(&stored(), "stored 3");
    send(&collector).unwrap();
    assert_contains(&stored(), "stored 3");
    assert_eq!(sandbox.json(&["scenarios"])[0]["calls"], 70);
}

#[test]
fn a_command_waits_for_a_dying_engine_and_starts_its_own() {
    let sandbox = server_sandbox(&listen_config());
    // This imitates what a killed engine leaves for a moment: its lock, and a port that takes connections and then
    // drops them.
    let port = TcpListener::bind("127.0.0.1:0").unwrap();
    sandbox.write(".evertest/store/address", &format!("{} password", port.local_addr().unwrap().port()));
    let running = File::create(sandbox.path(".evertest/store/running.lock")).unwrap();
    running.lock().unwrap();
    let dying = thread::spawn(move || {
        drop(port.accept());
        drop(port);
        running.unlock().unwrap();
    });

    start_collector(&sandbox).stop();
    dying.join().unwrap();
}

#[test]
fn a_new_scenario_is_noticed_though_a_merge_has_dropped_a_duplicate_in_the_same_second() {
    let sandbox = server_sandbox(&listen_config());
    let _collector = start_collector(&sandbox);
    let run = |statement: &str| assert_contains(&embedded_sql(&sandbox, statement), "200 OK");
    let add = |id| run(&format!("INSERT INTO evertest.scenarios (service, id, recorded_at) VALUES ('app', '{id}', 1)"));
    let config = Config::load(&sandbox.path(Config::FILE_NAME)).unwrap();
    let summary = || block_on(async { Store::open(&config).await.unwrap().service_summaries().await.unwrap() });
    run("SYSTEM STOP MERGES");
    ["twice", "twice"].into_iter().for_each(add);
    let before = summary();
    assert_eq!(summary(), before);

    run("SYSTEM START MERGES");
    run("OPTIMIZE TABLE evertest.scenarios FINAL");
    add("new");
    assert_ne!(summary(), before);
}

#[test]
fn an_agent_keeps_what_it_captured_until_a_collector_is_there() {
    let sandbox = Sandbox::with_program("secrets");
    let address = format!("127.0.0.1:{}", evertest_cluster::free_port());
    sandbox.configure(&format!(
        "[collector]\nlisten = '{address}'\n[web]\nlisten = '127.0.0.1:0'\n[redact]\nnames = ['policyCode']"
    ));
    sandbox.run(&["agent", "--out", "agent.jar"]);
    let agent = format!("-javaagent:agent.jar=collector=http://{address},service=app,include=secrets");
    let mut application = ChildProcess::start(&mut sandbox.program(&[&agent], &["echo"]));
    wait_for_line(&mut application.0.stderr, "cannot send");

    let mut collector = start_collector(&sandbox);
    let scenarios = (0..600)
        .map(|_| sandbox.json(&["scenarios"]))
        .find(|scenarios| !of_method(scenarios, "Desk#greet", "id").is_empty());
    assert!(
        !scenarios.unwrap().to_string().contains("PX-77120"),
        "the collector's redaction covers what was captured before"
    );
    collector.stop();
    assert!(application.0.wait().unwrap().success());
}

#[test]
fn the_engine_serves_only_its_owner_and_can_stand_in_for_a_server() {
    let host = Sandbox::with_program("secrets");
    host.configure(&listen_config());
    let mut collector = start_collector(&host);
    let Address { port, password } = &engine_of(&host);
    assert!(!sql(&Address { port: *port, password: String::new() }, "SELECT 6 * 7000").contains("42000"));
    assert_contains(&embedded_sql(&host, "SELECT 6 * 7000"), "42000");

    let guest = Sandbox::with_program("secrets");
    guest.configure(&format!("[store]\nurl = 'http://127.0.0.1:{port}'\nuser = 'evertest'\ndatabase = 'other team'"));
    assert_contains(&guest.fail(1, &["scenarios"]), "Check [store] in the config");
    succeed(guest.recording(&guest.program(&[], &[])).env("EVERTEST_STORE_PASSWORD", password));
    assert_contains(
        &succeed(guest.evertest(&["scenarios"]).env("EVERTEST_STORE_PASSWORD", password)),
        "secrets.Desk#greet",
    );
    assert!(!guest.path(".evertest").exists());

    collector.stop();
    assert!(TcpStream::connect(format!("127.0.0.1:{port}")).is_err(), "the engine stops with its last user");
}
