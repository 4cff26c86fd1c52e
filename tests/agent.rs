//! Tests that the agent records an application without changing what it does.

use std::{fs, io::Write, net::TcpListener};

use nix::sys::signal::Signal;

use crate::sandbox::*;

#[test]
fn the_application_does_and_says_the_same() {
    for jdk in agent_jdks() {
        let sandbox = Sandbox::with_program("safety").on(jdk);
        let program = || sandbox.program(&["-Xverify:all"], &[]);
        let plain = succeed(&mut program());
        let watched = sandbox.recording(&program()).output().unwrap();

        assert_eq!(stdout(&watched), plain);
        let is_ours =
            |line: &&str| line.starts_with("Picked up JAVA_TOOL_OPTIONS") || line.starts_with("evertest: stored");
        assert_eq!(stderr(&watched).lines().filter(|line| !is_ours(line)).collect::<Vec<_>>(), [""; 0]);
        let scenarios = sandbox.json(&["scenarios"]);
        for method in ["Worker#weigh", "Worker#descend", "Plugin#applyAsInt", "Lambdas#fail", "Lambdas#third"] {
            assert!(!of_method(&scenarios, method, "id").is_empty(), "{method} was not recorded");
        }
    }
}

/// The JDK reads settings such as `java.net.preferIPv4Stack` only once, as it loads these classes.
#[test]
fn the_agent_leaves_the_network_settings_open_until_it_connects() {
    for jdk in jdks() {
        let sandbox = Sandbox::with_program("safety").on(jdk);
        sandbox.run(&["agent", "--out", "agent.jar"]);
        let agent = "-javaagent:agent.jar=service=app,include=absent";
        let log = succeed(sandbox.command(sandbox.tool("java")).args([agent, "-verbose:class", "-version"]));
        assert_contains(&log, "dev.evertest.agent.CompilerDirectives ");
        assert!(!log.contains("sun.nio.ch.IOUtil ") && !log.contains("java.net.InetAddress "), "{log}");
    }
}

#[test]
fn hotspot_still_compiles_a_method_that_locks() {
    for jdk in newer_and_java_8() {
        let sandbox = Sandbox::with_program("safety").on(jdk);
        let log = succeed(&mut sandbox.recording(&sandbox.program(&["-Xbatch", "-XX:+PrintCompilation"], &[])));
        let locking: Vec<_> = log.lines().filter(|line| line.contains("safety.Worker::count")).collect();
        assert!(locking.iter().any(|line| line.contains(" 4 ")), "{locking:?}");
        assert!(!locking.iter().any(|line| line.contains("COMPILE SKIPPED")), "{locking:?}");
    }
}

#[test]
fn the_optimising_compiler_leaves_the_agent_alone_unless_it_is_the_only_one() {
    for jdk in jdks() {
        let sandbox = Sandbox::with_program("safety").on(jdk);
        let compilations = |option: &str| {
            let log = succeed(&mut sandbox.recording(&sandbox.program(&[option, "-XX:+PrintCompilation"], &[])));
            let is_ours = |line: &&str| {
                line.contains(" dev.evertest.")
                    && !line.contains("StackReserve")
                    && line.trim_start().starts_with(char::is_numeric)
            };
            log.lines().filter(is_ours).map(str::to_owned).collect::<Vec<_>>()
        };
        let tiered = compilations("-XX:+TieredCompilation");
        let at_level =
            |level: &str| tiered.iter().filter(|line| line.contains(&format!(" {level}       dev."))).count();
        assert!(at_level("3") > 0 && at_level("4") == 0, "{tiered:#?}");
        assert!(!compilations("-XX:-TieredCompilation").is_empty());
    }
}

#[test]
fn a_rare_branch_is_caught_in_a_hot_method_and_jacoco_changes_no_id() {
    for jdk in newer_and_java_8() {
        let sandbox = Sandbox::with_program("safety").on(jdk);
        let ids = |service: &str, options: &[&str]| {
            let program = sandbox.program(options, &[]);
            succeed(
                sandbox
                    .evertest(&["record", "--service", service, "--"])
                    .arg(program.get_program())
                    .args(program.get_args()),
            );
            let scenarios = sandbox.json(&["scenarios", "--service", service]);
            let of_grade =
                scenarios.as_array().unwrap().iter().filter(|scenario| scenario["method"] == "safety.Worker#grade");
            of_grade
                .map(|scenario| {
                    (scenario["capture"]["before"]["arguments"][0]["int_value"].clone(), scenario["behaviour"].clone())
                })
                .collect::<Vec<_>>()
        };
        let plain = ids("plain", &[]);
        // This call differs from the millions before it only by a branch in a private helper.
        assert!(plain.iter().any(|(argument, _)| *argument == 2_999_999), "{plain:?}");
        let covered = ids("covered", &[&format!("-javaagent:{JACOCO}=output=none,includes=safety.*")]);
        let behaviours = |scenarios: &[(_, serde_json::Value)]| {
            scenarios.iter().map(|(_, behaviour)| behaviour.to_string()).collect::<std::collections::BTreeSet<_>>()
        };
        assert_eq!(behaviours(&covered), behaviours(&plain));
    }
}

#[test]
fn with_no_collector_or_a_wrong_option_the_application_runs_as_usual() {
    for jdk in newer_and_java_8() {
        let sandbox = Sandbox::with_program("safety").on(jdk);
        sandbox.run(&["agent", "--out", "agent.jar"]);
        let plain = succeed(&mut sandbox.program(&[], &[]));
        // This listener accepts connections, and never answers.
        let silent = TcpListener::bind("127.0.0.1:0").unwrap();
        let options = |port: u16| format!("collector=http://127.0.0.1:{port},service=app,include=safety");
        let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();

        for (options, said) in [
            (options(closed), "cannot send to http://127.0.0.1"),
            (options(silent.local_addr().unwrap().port()), "did not confirm the last captures"),
            (options(closed) + ",inclde=safety", "off, because 'inclde=safety' is not an option"),
        ] {
            let output = sandbox.program(&[&format!("-javaagent:agent.jar={options}")], &[]).output().unwrap();
            assert!(output.status.success());
            assert_eq!(stdout(&output), plain);
            assert_contains(&stderr(&output), said);
            assert_eq!(stderr(&output).lines().count(), 1);
        }
    }
}

#[test]
fn secrets_never_leave_the_jvm_and_the_test_still_takes_their_path() {
    for jdk in newer_and_java_8() {
        let sandbox = Sandbox::with_program("secrets").on(jdk);
        sandbox.configure("[redact]\nnames = ['policyCode']");
        sandbox.record(&[]);
        let manifest = sandbox.bundle();
        sandbox.assert_bundle_matches_manifest(&manifest);
        assert_eq!(of_method(&manifest["tests"], "Desk#greet", "expect"), ["pass"]);

        let everything =
            sandbox.json(&["scenarios"]).to_string() + &sandbox.files("bundle").into_values().collect::<String>();
        for secret in
            ["maple-Lantern-31", "13-nretnaL-elpam", "4012 8888 8888 1881", "ines.roth@example.org", "PX-77120"]
        {
            assert!(!everything.contains(secret), "{secret}");
        }
        assert_contains(&everything, "was charged twice");
    }
}

#[test]
fn input_and_exit_code_pass_through_and_an_interrupted_recording_is_stored() {
    let sandbox = Sandbox::with_program("secrets");
    let mut recording = ChildProcess::start(&mut sandbox.recording(&sandbox.program(&[], &["echo"])));
    writeln!(recording.0.stdin.as_mut().unwrap(), "hello").unwrap();
    assert_eq!(wait_for_line(&mut recording.0.stdout, "echo"), "echo hello");

    recording.signal(Signal::SIGTERM);
    // `wait` would close the program's input, which would end it without the signal.
    let input = recording.0.stdin.take();
    assert_eq!(recording.0.wait().unwrap().code(), Some(128 + Signal::SIGTERM as i32));
    drop(input);
    assert!(!of_method(&sandbox.json(&["scenarios"]), "Desk#greet", "id").is_empty());
}

#[test]
fn on_java_8_code_among_the_jdks_extensions_is_watched_like_any_other() {
    let sandbox = Sandbox::with_program("safety").on(newer_and_java_8().pop().unwrap());
    fs::create_dir(sandbox.path("extensions")).unwrap();
    succeed(sandbox.command(sandbox.tool("jar")).args(["cf", "extensions/safety.jar", "-C", "classes", "."]));
    let program = || sandbox.program(&["-Djava.ext.dirs=extensions"], &[]);
    assert_eq!(succeed(&mut sandbox.recording(&program())), succeed(&mut program()));
    assert!(!of_method(&sandbox.json(&["scenarios"]), "Worker#weigh", "id").is_empty());
}

#[test]
fn writing_the_jar_again_leaves_a_running_jvm_the_file_that_it_has_open() {
    let sandbox = Sandbox::with_program("waiting");
    sandbox.write("agent.jar", "in use");
    let open = fs::File::open(sandbox.path("agent.jar")).unwrap();
    sandbox.run(&["agent", "--out", "agent.jar"]);
    assert_eq!(std::io::read_to_string(open).unwrap(), "in use");
    assert!(fs::read(sandbox.path("agent.jar")).unwrap().starts_with(b"PK"));
}
