//! Tests the WebFlux example, whose logic is in lambdas that Reactor runs on its own threads.

use std::{
    fs,
    io::{BufRead, BufReader, Write, read_to_string},
    net::TcpStream,
    process::Command,
    thread::{self, JoinHandle},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use evertest_proto::{Capture, Scenario, State, Value, collaborator_call::Outcome, value::Kind};
use nix::sys::signal::Signal;
use prost::Message;

use crate::{collector::embedded_sql, sandbox::*};

const IN_FLIGHT: i32 = 100;
/// Under `record` this many of a method's first calls get a snapshot.
const CAPTURED: usize = 64;

struct Service {
    process: ChildProcess,
    port: u16,
    /// Gives the requests and the cancellations that the seating client has had.
    demand: JoinHandle<Vec<String>>,
}

impl Service {
    fn start(command: &mut Command) -> Service {
        let mut process = ChildProcess::start(command);
        let line = wait_for_line(&mut process.0.stdout, "Netty started on port");
        let port = line.split("port ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        wait_for_line(&mut process.0.stdout, "Started TicketsApplication");
        let log = BufReader::new(process.0.stdout.take().unwrap()).lines().map_while(Result::ok);
        let signal = |line: String| Some(line.split_once("tickets.demand")?.1.split_once(": ")?.1.into());
        Service { process, port, demand: thread::spawn(move || log.filter_map(signal).collect()) }
    }

    fn send(&self, method: &str, path: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        let head = format!("Content-Type: application/json\r\nContent-Length: {}", body.len());
        write!(stream, "{method} {path} HTTP/1.0\r\n{head}\r\n\r\n{body}").unwrap();
        stream
    }

    /// Sends all requests before it reads any reply, and returns the replies' bodies.
    fn get_all(&self, path: impl Fn(i32) -> String) -> Vec<String> {
        let streams = Vec::from_iter((1..=IN_FLIGHT).map(|number| self.send("GET", &path(number), "")));
        let body = |stream| read_to_string(stream).unwrap().split_once("\r\n\r\n").unwrap().1.to_owned();
        streams.into_iter().map(body).collect()
    }

    /// Returns the demand, sorted, since requests overlap.
    fn stop(mut self) -> Vec<String> {
        self.process.signal(Signal::SIGTERM);
        self.process.0.wait().unwrap();
        let mut demand = self.demand.join().unwrap();
        demand.sort();
        demand
    }
}

/// Builds the example, and returns the command that starts it.
fn example() -> (Sandbox, Command) {
    let sandbox = Sandbox::empty();
    sandbox.copy(&repository("examples/tickets"), ".");
    succeed(sandbox.command("mvn").args(["-B", "-q", "package", "-DskipTests"]));
    sandbox.run(&["init"]);
    let mut java = sandbox.command("java");
    java.args(["-XX:TieredStopAtLevel=1", "-jar", "target/tickets.jar", "--server.port=0"]);
    (sandbox, java)
}

#[test]
fn its_services_and_handlers_get_tests_and_its_crash_in_an_operator_one_finding() {
    let (sandbox, java) = example();
    let service = Service::start(&mut sandbox.recording(&java));
    for line in sandbox.read("requests.tsv").lines() {
        let words = Vec::from_iter(line.split('\t').chain([""]));
        let reply = read_to_string(service.send(words[0], words[1], words[3])).unwrap();
        assert_eq!(reply.split(' ').nth(1), Some(words[2]), "{line}");
    }
    service.stop();
    sandbox.run(&["baseline"]);
    let manifest = sandbox.bundle();

    let scenarios = sandbox.json(&["scenarios", "--verdict", "need-test"]);
    let of_beans = scenarios.as_array().unwrap().iter().filter(|scenario| {
        let method = scenario["method"].as_str().unwrap();
        ["Service#", "Handler#", "Controller#"].iter().any(|kind| method.contains(kind)) && !method.contains("<init>")
    });
    let catches_a_mutant = |scenario: &&serde_json::Value| scenario["analysis"]["test"]["catches"][0].is_object();
    let (tested, untested): (Vec<_>, Vec<_>) = of_beans.partition(catches_a_mutant);
    println!("{} of {} behaviours have a test that catches a mutant", tested.len(), tested.len() + untested.len());
    assert!(tested.len() >= 30 && untested.len() * 9 <= tested.len(), "{}: {}", tested.len(), manifest["skipped"]);
    assert!(!scenarios.to_string().contains("violist"));
    let findings = Vec::from_iter(entries(&manifest, "tests").filter(|test| test["expect"] == "fail"));
    assert_eq!(
        of_method(&findings.into_iter().cloned().collect(), "", "method"),
        ["com.acme.tickets.service.ConcertService#sales"]
    );

    sandbox.run(&["apply", "bundle"]);
    let count = entries(&manifest, "tests").count() + 1;
    let suite = || {
        stdout(
            &sandbox
                .command("mvn")
                .args(["-B", "test", "-Djunit.jupiter.conditions.deactivate=*Disabled*"])
                .output()
                .unwrap(),
        )
    };
    assert_contains(&suite(), &format!("Tests run: {count}, Failures: 1, Errors: 0, Skipped: 0"));
    sandbox.edit(
        "src/main/java/com/acme/tickets/service/ConcertService.java",
        "cents / seats",
        "seats == 0 ? 0 : cents / seats",
    );
    assert_contains(&suite(), &format!("Tests run: {count}, Failures: 0, Errors: 0, Skipped: 0"));
}

#[test]
fn under_load_it_answers_and_demands_the_same_and_no_scenario_has_another_requests_call() {
    let (sandbox, mut java) = example();
    java.args(["--tickets.payment-latency=3s", "--logging.level.tickets.demand=debug"]);
    let config = sandbox.read("evertest.toml") + "\n[sampling]\nscenarios_per_behaviour = 100\n";
    fs::write(sandbox.path("evertest.toml"), config).unwrap();
    let load = |service: &Service| {
        let quotes = service.get_all(|seats| format!("/concerts/5/quote?seats={seats}"));
        [quotes, service.get_all(|number| format!("/concerts/1/aisle-seats?count={}", number % 7))]
    };
    let plain = Service::start(&mut java);
    let (answers, demand) = (load(&plain), plain.stop());
    assert!(
        answers[0][1] == r#"{"seats":2,"cents":1040}"# && demand.len() > IN_FLIGHT as usize,
        "{answers:?} {demand:?}"
    );

    let watched = Service::start(&mut sandbox.recording(&java));
    assert_eq!(load(&watched), answers);
    let [of_service, of_controller] =
        ["PricingService#quote", "ConcertController#quote"].map(|it| captures(&sandbox, it));
    assert_eq!(watched.stop(), demand);

    for capture in &of_service {
        let seats = int(&capture.before.as_ref().unwrap().arguments[1]);
        let [find, fee] = &capture.collaborator_calls[..] else { panic!("{capture:?}") };
        assert_eq!([find, fee].map(|call| call.method.as_ref().unwrap().name.as_str()), ["findById", "fee"]);
        assert_eq!(int(&fee.arguments.as_ref().unwrap().arguments[0]), seats * if seats < 10 { 500 } else { 450 });
        let after = capture.after.as_ref().unwrap();
        assert_eq!(seats_in(after, after.result.as_ref().unwrap()), seats);
    }
    for capture in &of_controller {
        let before = capture.before.as_ref().unwrap();
        let [quote] = &capture.collaborator_calls[..] else { panic!("{capture:?}") };
        let Some(Outcome::Answer(mono)) = &quote.outcome else { panic!("{capture:?}") };
        assert_eq!(seats_in(before, &node(before, mono).items[0]), int(&before.arguments[1]));
    }
}

/// Waits until the store has all of a method's exact captures, and returns them.
fn captures(sandbox: &Sandbox, method: &str) -> Vec<Capture> {
    let query =
        format!("SELECT base64Encode(message) FROM evertest.scenarios WHERE NOT late AND method LIKE '%{method}%'");
    let decode = |row: &str| Scenario::decode(&*BASE64_STANDARD.decode(row).unwrap()).unwrap().capture.unwrap();
    let read = |_| {
        thread::sleep(Duration::from_millis(200));
        Vec::from_iter(embedded_sql(sandbox, &query).split_once("\r\n\r\n").unwrap().1.lines().map(decode))
    };
    (0..300)
        .map(read)
        .find(|all| all.len() >= CAPTURED)
        .unwrap_or_else(|| panic!("{method} has {} captures", read(0).len()))
}

fn node<'a>(state: &'a State, value: &Value) -> &'a evertest_proto::Node {
    let Some(Kind::Node(index)) = value.kind else { panic!("{value:?} is no object") };
    &state.heap.as_ref().unwrap().nodes[index as usize]
}

fn seats_in(state: &State, quote: &Value) -> i32 {
    let field = node(state, quote).fields.iter().find(|field| field.name == "seats").unwrap();
    int(field.value.as_ref().unwrap())
}

fn int(value: &Value) -> i32 {
    let Some(Kind::IntValue(number)) = value.kind else { panic!("{value:?} is no int") };
    number
}
