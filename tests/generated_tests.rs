//! What the analyzer writes, and what it refuses to.

use std::net::TcpListener;

use crate::sandbox::*;

/// The bundle's tests, without what depends on timing.
fn code_of(sandbox: &Sandbox) -> String {
    let classes = sandbox.files("bundle/java").into_iter().filter(|(name, _)| name.ends_with("Test.java"));
    let lines = classes.flat_map(|(_, text)| text.lines().map(String::from).collect::<Vec<_>>());
    lines.filter(|line| !line.trim_start().starts_with(['/', '*'])).map(|line| line + "\n").collect()
}

#[test]
fn objects_are_made_as_a_colleague_would_make_them() {
    let sandbox = Sandbox::with_program("construction");
    sandbox.configure("exclude = ['construction.Model']");
    sandbox.record(&[]);
    let manifest = sandbox.bundle();
    insta::assert_snapshot!(code_of(&sandbox));
    sandbox.assert_as_promised(&manifest);

    sandbox.run(&["apply", "bundle"]);
    assert_eq!(sandbox.files("test"), sandbox.files("bundle/java"));
    assert_eq!(sandbox.files("resources"), sandbox.files("bundle/resources"));
}

#[test]
fn a_junit_4_project_gets_junit_4_tests() {
    let sandbox = Sandbox::with_program("findings");
    succeed(sandbox.command("mvn").args([
        "-B",
        "-q",
        "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy",
        "-Dartifact=junit:junit:4.13.2",
        "-DoutputDirectory=.",
    ]));
    sandbox.edit("evertest.toml", JUNIT, "junit-4.13.2.jar");
    sandbox.record(&[]);
    let manifest = sandbox.bundle();
    sandbox.assert_as_promised(&manifest);
    assert!(!code_of(&sandbox).contains("jupiter"));

    sandbox.run(&["apply", "bundle"]);
    assert_contains(
        &sandbox.read("test/findings/LabelsFindingTest.java"),
        "@Ignore(\"Bug: StringIndexOutOfBoundsException",
    );
}

#[test]
fn each_bug_gives_one_finding_which_becomes_a_regression_test_once_it_is_fixed() {
    let sandbox = Sandbox::with_program("findings");
    sandbox.record(&[]);
    let manifest = sandbox.bundle();
    sandbox.assert_as_promised(&manifest);
    let findings = entries(&manifest, "tests").filter(|test| test["expect"] == "fail");
    let mut methods: Vec<_> =
        findings.map(|test| test["method"].as_str().unwrap().trim_start_matches("findings.")).collect();
    methods.sort();
    assert_eq!(
        methods,
        [
            "Labels#print",
            "Lookup#<init>",
            "Numbers#depth",
            "Numbers#percent",
            "Numbers#ratio",
            "Numbers#retry",
            "Numbers#unit"
        ]
    );
    assert_contains(&code_of(&sandbox), "() -> Numbers.depth(3)");
    assert_contains(of_method(&manifest["skipped"], "Labels#initials", "reason")[0], "same cause");
    for intended in ["Numbers#documented", "Numbers#checked", "Numbers#refuse", "Numbers#strict"] {
        assert_eq!(of_method(&manifest["tests"], intended, "expect"), ["pass"], "{intended}");
    }

    // One is fixed in a method that it calls, and one by refusing the input as documented.
    sandbox.edit("src/findings/Labels.java", "split(\" \", -1)", "split(\" +\", -1)");
    sandbox.edit("src/findings/Numbers.java", "text.isBlank()", "text.length() < 2");
    sandbox.compile();
    let fixed = sandbox.run_bundle();
    let finding = |method| {
        let of_it =
            |test: &&serde_json::Value| test["expect"] == "fail" && test["method"] == format!("findings.{method}");
        entries(&manifest, "tests").find(of_it).unwrap()
    };
    let passes = ["Labels#print", "Numbers#percent", "Numbers#ratio"]
        .map(|method| fixed[finding(method)["test"].as_str().unwrap()]);
    assert_eq!(passes, [true, true, false]);

    assert_contains(&sandbox.fail(1, &["bundle", "--out", "bundle"]), "Run `evertest analyze` first");
    let after = sandbox.bundle();
    sandbox.assert_as_promised(&after);
    let explained = sandbox.run(&["explain", finding("Labels#print")["id"].as_str().unwrap()]);
    assert_contains(&explained, "need-test");
    assert_contains(&explained, "assertEquals(\"[PS]\", Labels.print(\"pine  shelf\"));");
}

#[test]
fn a_replay_does_no_harm_and_what_varies_is_not_asserted() {
    for jdk in jdks() {
        let mut sandbox = Sandbox::with_program("guards");
        sandbox.jdk = jdk;
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        sandbox.write("precious", "keep");
        sandbox.record(&[sandbox.path("").to_str().unwrap(), &listener.local_addr().unwrap().port().to_string()]);
        let manifest = sandbox.bundle();

        for (method, reason) in [
            ("Harm#exit", "tried to end the JVM"),
            ("Harm#hang", "did not end within 10 s"),
            ("Harm#exhaust", "OutOfMemoryError"),
            ("Harm#delete", "tried to write to"),
            ("Harm#overwrite", "tried to write to"),
            ("Harm#spawn", "tried to start a process"),
            ("Harm#connect", "tried to use the network"),
            ("Unstable#year", "varies between runs"),
            ("Unstable#price", "varies between runs"),
            ("Unstable#first", "varies between runs"),
            ("Unstable#ticket", "varies between runs"),
        ] {
            assert_contains(&of_method(&manifest["skipped"], method, "reason").concat(), reason);
        }
        assert_eq!(sandbox.read("precious"), "keep");
        assert!(listener.accept().is_err() && !sandbox.path("spawned").exists());
        let code = code_of(&sandbox);
        assert_contains(&code, "assertEquals(900, result.deposit);");
        assert!(!code.contains("result.id") && !code.contains("result.expires"), "{code}");
        assert_eq!(of_method(&manifest["tests"], "Harm#temporary", "expect"), ["pass"]);
        sandbox.assert_as_promised(&manifest);
    }
}
