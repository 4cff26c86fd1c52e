//! The collector and the store, as other processes see them.

use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
};

use evertest_proto::{
    AgentMessage, Batch, Behaviour, CallEstimate, Capture, Hello, MethodId, Scenario, agent_message,
    collector_client::CollectorClient, collector_message,
};
use nix::sys::signal::Signal;

use crate::sandbox::*;

/// Returns its address too.
pub fn start_collector(sandbox: &Sandbox) -> (Running, String) {
    let mut collector = Running::start(&mut sandbox.evertest(&["collector"]));
    let line = wait_for_line(&mut collector.0.stderr, "Listening");
    (collector, line.rsplit(' ').next().unwrap().into())
}

/// One batch with five scenarios of one behaviour. Returns how many behaviours the collector has enough of.
async fn send(address: &str, token: &str) -> Result<usize, tonic::Status> {
    let method =
        MethodId { class_name: "a.B'; DROP TABLE scenarios; --".into(), name: "c?".into(), descriptor: "()V".into() };
    let behaviour = Some(Behaviour { method: Some(method), ..Default::default() });
    let scenario = |n: u8| Scenario {
        behaviour: behaviour.clone(),
        capture: Some(Capture { call_site: n.to_string(), ..Default::default() }),
    };
    let calls = vec![CallEstimate { behaviour: behaviour.clone(), calls: 70 }];
    let batch = Batch { sequence: 1, scenarios: (0..5).map(scenario).collect(), calls, ..Default::default() };
    let kinds = [
        agent_message::Kind::Hello(Hello { service: "app".into(), run: "one".into(), ..Default::default() }),
        agent_message::Kind::Batch(batch),
    ];
    let mut request = tonic::Request::new(tokio_stream::iter(kinds.map(|kind| AgentMessage { kind: Some(kind) })));
    request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());

    let channel = tonic::transport::Endpoint::new(address.to_owned()).unwrap().connect().await.unwrap();
    let mut replies = CollectorClient::new(channel).stream(request).await?.into_inner();
    assert!(matches!(replies.message().await?.unwrap().kind, Some(collector_message::Kind::Rules(_))));
    let Some(collector_message::Kind::Acknowledgement(acknowledgement)) = replies.message().await?.unwrap().kind else {
        panic!("no acknowledgement")
    };
    Ok(acknowledgement.enough.len())
}

/// Runs SQL over HTTP on the embedded engine, and returns the whole response.
fn query(sandbox: &Sandbox, sql: &str, with_key: bool) -> String {
    let address = sandbox.read(".evertest/store/address");
    let (port, password) = address.split_once(' ').unwrap();
    let key = if with_key {
        format!("X-ClickHouse-User: evertest\r\nX-ClickHouse-Key: {password}\r\n")
    } else {
        String::new()
    };
    let mut stream = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
    write!(stream, "POST / HTTP/1.0\r\n{key}Content-Length: {}\r\n\r\n{sql}", sql.len()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

#[tokio::test]
async fn what_is_acknowledged_survives_a_kill_and_sending_it_again_changes_nothing() {
    let sandbox = Sandbox::with_program("secrets");
    sandbox.write("token", "sesame\n");
    sandbox.configure("[collector]\nlisten = '127.0.0.1:0'\ntoken_file = 'token'");
    let (mut collector, address) = start_collector(&sandbox);
    assert_eq!(send(&address, "wrong").await.unwrap_err().code(), tonic::Code::Unauthenticated);
    assert_eq!(send(&address, "sesame").await.unwrap(), 1);

    let engine = succeed(sandbox.command("pgrep").args(["-P", &collector.0.id().to_string()]));
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(engine.trim().parse().unwrap()), Signal::SIGKILL).unwrap();
    assert_eq!(send(&address, "sesame").await.unwrap_err().code(), tonic::Code::Unavailable);
    collector.0.kill().unwrap();

    let (_collector, address) = start_collector(&sandbox);
    let stored = || query(&sandbox, "SELECT concat('stored ', toString(count())) FROM evertest.scenarios", true);
    assert_contains(&stored(), "stored 3");
    send(&address, "sesame").await.unwrap();
    assert_contains(&stored(), "stored 3");
    assert_eq!(sandbox.json(&["scenarios"])[0]["calls"], 70);
}

#[test]
fn an_agent_keeps_what_it_captured_until_a_collector_is_there() {
    let sandbox = Sandbox::with_program("secrets");
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    sandbox.configure(&format!("[collector]\nlisten = '{address}'\n[redact]\nnames = ['policyCode']"));
    sandbox.run(&["agent", "--out", "agent.jar"]);
    let agent = format!("-javaagent:agent.jar=collector=http://{address},service=app,include=secrets");
    let mut application = Running::start(&mut sandbox.program(&[&agent], &["echo"]));
    wait_for_line(&mut application.0.stderr, "cannot send");

    let (mut collector, _) = start_collector(&sandbox);
    let scenarios = (0..600)
        .map(|_| sandbox.json(&["scenarios"]))
        .find(|scenarios| !of_method(scenarios, "Desk#greet", "id").is_empty());
    assert!(
        !scenarios.unwrap().to_string().contains("PX-77120"),
        "the collector's redaction covers what was captured before"
    );
    collector.signal(Signal::SIGTERM);
    assert!(collector.0.wait().unwrap().success() && application.0.wait().unwrap().success());
}

#[test]
fn the_engine_serves_only_its_owner_and_can_stand_in_for_a_server() {
    let host = Sandbox::with_program("secrets");
    host.configure("[collector]\nlisten = '127.0.0.1:0'");
    let (mut collector, _) = start_collector(&host);
    assert!(!query(&host, "SELECT 6 * 7000", false).contains("42000"));
    assert_contains(&query(&host, "SELECT 6 * 7000", true), "42000");

    let address = host.read(".evertest/store/address");
    let (port, password) = address.split_once(' ').unwrap();
    let guest = Sandbox::with_program("secrets");
    guest.configure(&format!("[store]\nurl = 'http://127.0.0.1:{port}'\nuser = 'evertest'\ndatabase = 'other team'"));
    assert_contains(&guest.fail(1, &["scenarios"]), "Check [store] in the config");
    succeed(guest.recording(&guest.program(&[], &[])).env("EVERTEST_STORE_PASSWORD", password));
    assert_contains(
        &succeed(guest.evertest(&["scenarios"]).env("EVERTEST_STORE_PASSWORD", password)),
        "secrets.Desk#greet",
    );
    assert!(!guest.path(".evertest").exists());

    query(&host, "INSERT INTO evertest.migrations (version) VALUES (999)", true);
    assert_contains(&host.fail(1, &["scenarios"]), "Upgrade evertest");
    collector.signal(Signal::SIGTERM);
    collector.0.wait().unwrap();
    assert!(TcpStream::connect(format!("127.0.0.1:{port}")).is_err(), "the engine stops with its last user");
}
