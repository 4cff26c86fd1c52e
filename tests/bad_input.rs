//! Tests that a user's mistake gets a message with its cause and its remedy, and loses no data.

use std::{fs, net::TcpListener};

use crate::sandbox::*;

#[test]
fn mistakes_in_the_config() {
    assert_contains(&Sandbox::empty().fail(2, &["analyze"]), "Run `evertest init`");
    assert_contains(&Sandbox::empty().fail(2, &["init"]), "there is no pom.xml");

    let sandbox = Sandbox::with_program("secrets");
    assert_contains(&sandbox.fail(2, &["init"]), "exists already");
    sandbox.configure("[sampling]\ndeph = 3");
    let message = sandbox.fail(2, &["scenarios"]);
    assert_contains(&message, "line 9");
    assert_contains(&message, "unknown field `deph`, expected one of");

    sandbox.configure("");
    sandbox.edit("evertest.toml", "['secrets']", "['secret']");
    let recording = sandbox.recording(&sandbox.program(&[], &[])).output().unwrap();
    assert!(recording.status.success());
    assert_contains(&stderr(&recording), "no class matched include = [\"secret\"]");
    assert_contains(&sandbox.fail(2, &["analyze"]), "The packages there include secrets");

    sandbox.configure("");
    sandbox.write("evertest.toml", &format!("\u{feff}{}", sandbox.read("evertest.toml").replace('\n', "\r\n")));
    assert_contains(&sandbox.run(&["doctor"]), "service app");
    sandbox.edit("evertest.toml", &format!("{JUNIT:?}"), "");
    assert_contains(&sandbox.fail(2, &["doctor"]), "neither JUnit nor TestNG is on the class path");
}

#[test]
fn a_project_that_is_not_compiled_keeps_its_recording() {
    let sandbox = Sandbox::with_program("secrets");
    sandbox.record(&[]);
    fs::remove_dir_all(sandbox.path("classes")).unwrap();
    assert_contains(&sandbox.fail(1, &["analyze"]), "Compile the project first");
    sandbox.compile();
    assert!(entries(&sandbox.bundle(), "tests").count() > 0);
}

#[test]
fn a_suite_that_runs_no_tests_replaces_no_baseline() {
    let sandbox = Sandbox::with_program("secrets");
    sandbox.write(
        "test/secrets/DeskTest.java",
        "package secrets; class DeskTest { @org.junit.jupiter.api.Test void a() { Desk.mirror(\"ab\"); } }",
    );
    let suite = sandbox.suite("test");
    succeed(sandbox.evertest(&["baseline", "--"]).arg(suite.get_program()).args(suite.get_args()));

    assert_contains(
        &sandbox.fail(1, &["baseline", "--", "java", "-cp", "classes", "secrets.Main"]),
        "the suite ran no tests",
    );
    assert_contains(&sandbox.fail(1, &["baseline", "--", "no-such-program"]), "cannot run `no-such-program`");
    assert_contains(&sandbox.fail(2, &["baseline"]), "say what runs the suite");
    assert_contains(&sandbox.run(&["doctor"]), "a baseline of 1 test");
}

#[test]
fn a_busy_port_stops_the_collector_but_not_a_recording() {
    let sandbox = Sandbox::with_program("secrets");
    let busy = TcpListener::bind("127.0.0.1:0").unwrap();
    sandbox.configure(&format!("[collector]\nlisten = '{}'", busy.local_addr().unwrap()));
    assert_contains(&sandbox.fail(1, &["collector"]), "set another in `collector.listen`: Address already in use");
    sandbox.record(&[]);
    assert!(!of_method(&sandbox.json(&["scenarios"]), "Desk#greet", "id").is_empty());
}

#[test]
fn a_program_that_crashes_is_still_recorded() {
    let sandbox = Sandbox::with_program("secrets");
    let output = sandbox.recording(&sandbox.program(&[], &["crash"])).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_contains(&stderr(&output), "ended with exit code 1; what it did until then is stored");
    assert!(of_method(&sandbox.bundle()["tests"], "Desk#mirror", "expect").contains(&"fail"));
}

#[test]
fn bundle_and_apply_overwrite_nothing_of_the_users() {
    let sandbox = Sandbox::with_program("findings");
    sandbox.record(&[]);
    sandbox.bundle();
    assert_contains(&sandbox.fail(2, &["bundle", "--out", "src"]), "is no bundle, so it is left as it is");
    assert_contains(&sandbox.fail(1, &["apply", "src"]), "is no bundle");
    assert_contains(&sandbox.fail(2, &["dismiss", "nothing"]), "no scenario has the id");

    sandbox.write("test/findings/NumbersRecordedTest.java", "class NumbersRecordedTest {\n  void halfDone( {\n}");
    let before = sandbox.files("test");
    assert_contains(
        &sandbox.fail(1, &["apply", "bundle"]),
        "NumbersRecordedTest.java cannot be merged. Mend it first: it has a syntax error near line 2",
    );
    assert_eq!(sandbox.files("test"), before);
}

#[test]
fn a_missing_prerequisite_is_named() {
    let sandbox = Sandbox::with_program("secrets");
    let without = |arguments: &[&str]| {
        stderr(
            &sandbox
                .evertest(arguments)
                .env_clear()
                .env("HOME", sandbox.path("home"))
                .env("PATH", "")
                .output()
                .unwrap(),
        )
    };
    assert_contains(&without(&["demo"]), "a JDK is needed");
    assert_contains(&without(&["scenarios"]), "npm is needed once");
}
