//! Tests the whole workflow on the Spring Boot example, which runs from its fat jar and is called over HTTP.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    thread,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use nix::sys::signal::Signal;

use crate::sandbox::*;

/// Sends each line of `requests.tsv`, checks its status, and returns how many statements Hibernate ran.
fn drive(command: &mut std::process::Command, sandbox: &Sandbox) -> usize {
    let mut service = ChildProcess::start(command);
    let port = wait_for_line(&mut service.0.stdout, "Tomcat started on port");
    let port: u16 = port.split("port ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    wait_for_line(&mut service.0.stdout, "Started LendingApplication");
    let log = BufReader::new(service.0.stdout.take().unwrap());
    let statements =
        thread::spawn(|| log.lines().map_while(Result::ok).filter(|line| line.starts_with("Hibernate:")).count());

    for line in sandbox.read("requests.tsv").lines() {
        let [user, method, path, status, body] =
            <[&str; 5]>::try_from(line.split('\t').chain([""]).take(5).collect::<Vec<_>>()).unwrap();
        let (login, length) = (BASE64_STANDARD.encode(format!("{user}:{user}")), body.len());
        let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        let head =
            format!("Authorization: Basic {login}\r\nContent-Type: application/json\r\nContent-Length: {length}");
        write!(stream, "{method} {path} HTTP/1.0\r\n{head}\r\n\r\n{body}").unwrap();
        let reply = std::io::read_to_string(stream).unwrap();
        assert_eq!(reply.split(' ').nth(1), Some(status), "{line}");
    }
    service.signal(Signal::SIGTERM);
    service.0.wait().unwrap();
    statements.join().unwrap()
}

#[test]
fn its_services_and_controllers_get_tests_that_start_neither_spring_nor_a_database() {
    let sandbox = Sandbox::empty();
    sandbox.copy(&repository("examples/lending/src"), "src");
    for file in ["pom.xml", "requests.tsv"] {
        fs::copy(repository("examples/lending").join(file), sandbox.path(file)).unwrap();
    }
    succeed(sandbox.command("mvn").args(["-B", "-q", "package", "-DskipTests"]));
    sandbox.run(&["init"]);
    let mut service = sandbox.command("java");
    service.args([
        "-XX:TieredStopAtLevel=1",
        "-jar",
        "target/lending.jar",
        "--server.port=0",
        "--spring.jpa.show-sql=true",
    ]);

    // Equal counts of SQL statements show that the agent makes Hibernate load no lazy relation.
    assert_eq!(drive(&mut sandbox.recording(&service), &sandbox), drive(&mut service, &sandbox));
    sandbox.run(&["baseline"]);
    let manifest = sandbox.bundle();

    let scenarios = sandbox.json(&["scenarios"]);
    let of_beans = scenarios.as_array().unwrap().iter().filter(|scenario| {
        let method = scenario["method"].as_str().unwrap();
        scenario["verdict"] == "need-test" && (method.contains("Service#") || method.contains("Controller#"))
    });
    let (tested, untested): (Vec<_>, Vec<_>) = of_beans.partition(|scenario| scenario["analysis"]["test"].is_object());
    println!("{} of {} behaviours have a test", tested.len(), tested.len() + untested.len());
    assert!(
        tested.len() >= 50 && untested.len() * 9 <= tested.len(),
        "{} have a test; {}",
        tested.len(),
        manifest["skipped"]
    );
    // The word "scholar" is in a member's login, name and address, and must be redacted from all three.
    let leaks = scenarios
        .as_array()
        .unwrap()
        .iter()
        .map(ToString::to_string)
        .filter(|text| text.to_lowercase().contains("scholar"));
    assert_eq!(leaks.collect::<Vec<_>>(), [""; 0]);

    let code = sandbox.code();
    for expected in [
        "@InjectMocks\n    private LoanService loanService;",
        "SecurityContextHolder.clearContext();",
        "when(binding.hasErrors()).thenReturn(true);",
        "assertThat(result.getTitle()).isEqualTo(\"",
        "assertThat(response.getHeaders().getFirst(\"X-Total-Count\")).isEqualTo(\"7\");",
    ] {
        assert_contains(&code, expected);
    }
    assert!(!code.contains("Moby"), "{code}");
    sandbox.run(&["apply", "bundle"]);
    let log = succeed(sandbox.command("mvn").args(["-B", "test", "-DargLine=-Xlog:class+load:file=loaded.txt"]));
    assert_contains(
        &log,
        &format!("Tests run: {}, Failures: 0, Errors: 0, Skipped: 0", entries(&manifest, "tests").count() + 1),
    );
    let loaded = sandbox.read("loaded.txt");
    assert_contains(&loaded, "com.acme.lending.service.LoanService ");
    for unwanted in ["AbstractApplicationContext ", "org.h2.", "org.hibernate.internal."] {
        assert!(!loaded.contains(unwanted), "{unwanted}");
    }

    // The jar alone, as it is deployed, has the classes and their libraries.
    let lists = format!(
        "classes = ['target/lending.jar']\nsources = ['src/main/java']\ntest_sources = []\nclasspath = [{JUNIT:?}]"
    );
    sandbox.write("evertest.toml", &format!("[project]\nname = 'lending'\ninclude = ['com.acme.lending']\n{lists}"));
    assert_eq!(of_method(&sandbox.bundle()["tests"], "Problems#refused", "expect"), ["pass"]);
}
