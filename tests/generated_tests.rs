//! Tests which tests the analyzer writes, and which it refuses to write.

use std::net::TcpListener;

use crate::sandbox::*;

#[test]
fn objects_are_made_as_a_colleague_would_make_them() {
    let sandbox = Sandbox::with_program("construction");
    sandbox.configure("exclude = ['construction.Model']");
    sandbox.record(&[]);
    let manifest = sandbox.bundle();
    insta::assert_snapshot!(sandbox.code());
    sandbox.assert_bundle_matches_manifest(&manifest);

    sandbox.run(&["apply", "bundle"]);
    assert_eq!(sandbox.files("test"), sandbox.files("bundle/java"));
    assert_eq!(sandbox.files("resources"), sandbox.files("bundle/resources"));
}

#[test]
fn a_junit_4_project_gets_junit_4_tests() {
    let sandbox = Sandbox::with_program("findings");
    sandbox.edit("evertest.toml", JUNIT, &jar("junit:junit:4.13.2"));
    sandbox.record(&[]);
    let manifest = sandbox.bundle();
    sandbox.assert_bundle_matches_manifest(&manifest);
    assert!(!sandbox.code().contains("jupiter"));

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
    sandbox.assert_bundle_matches_manifest(&manifest);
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
    assert_contains(&sandbox.code(), "() -> Numbers.depth(3)");
    assert_contains(of_method(&manifest["skipped"], "Labels#initials", "reason")[0], "same cause");
    for intended in ["Numbers#documented", "Numbers#checked", "Numbers#refuse", "Numbers#strict"] {
        assert_eq!(of_method(&manifest["tests"], intended, "expect"), ["pass"], "{intended}");
    }

    // `print` is fixed in a method that it calls, and `percent` by refusing the input as documented.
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
    sandbox.assert_bundle_matches_manifest(&after);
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
            ("Harm#spin", "did not end within millions of calls"),
            ("Starting$Logged#twice", "start.log, which a test may not do"),
            ("Starting$Cleaned#twice", "old.log, which a test may not do"),
            ("Starting$Rotated#twice", "today.log, which a test may not do"),
            ("Starting$Emptied#twice", "catalog.csv, which a test may not do"),
            ("Starting$Emptied#thrice", "catalog.csv, which a test may not do"),
            ("Harm#exhaust", "OutOfMemoryError"),
            ("Harm#delete", "tried to write to"),
            ("Harm#overwrite", "tried to write to"),
            ("Harm#spawn", "tried to start a process"),
            ("Harm#connect", "tried to use the network"),
            ("Unstable#year", "varies between runs"),
            ("Unstable#price", "varies between runs"),
            ("Unstable#first", "varies between runs"),
            ("Unstable#firstMethod", "varies between runs"),
            ("Unstable#ticket", "could restore only by reflection"),
            ("Unstable#isSet", "another result than production"),
        ] {
            let reasons = of_method(&manifest["skipped"], method, "reason").concat();
            assert!(reasons.contains(reason), "{method}: {reasons}\n{}", sandbox.code());
        }
        assert_eq!(sandbox.read("precious"), "keep");
        assert!(listener.accept().is_err() && !sandbox.path("spawned").exists());
        let code = sandbox.code();
        assert_contains(&code, "assertEquals(900, result.deposit);");
        assert!(!code.contains("result.id") && !code.contains("result.expires"), "{code}");
        for harmless in ["Harm#temporary", "Harm#hasGlyph", "Starting$Cached#twice"] {
            assert_eq!(of_method(&manifest["tests"], harmless, "expect"), ["pass"], "{}", manifest["skipped"]);
        }
        sandbox.assert_bundle_matches_manifest(&manifest);
    }
}

#[test]
fn newer_java_and_awkward_inputs_get_tests_or_a_reason() {
    for jdk in jdks() {
        let mut sandbox = Sandbox::empty();
        sandbox.jdk = jdk;
        if succeed(sandbox.command(sandbox.tool("javac")).arg("-version")).contains(" 11.") {
            continue;
        }
        let sandbox = sandbox.with_modern_program().with_mockito();
        sandbox.record(&["20000"]);
        let manifest = sandbox.bundle();
        sandbox.assert_bundle_matches_manifest(&manifest);
        let code = sandbox.code();
        assert_contains(&code, "assertEquals(new Shapes.Pair(right, left), Shapes.grown(");
        assert_contains(&code, "assertEquals(new Shapes.Square(1000), ");
        assert_eq!(of_method(&manifest["skipped"], "Shapes#hidden", "code"), ["result_shows_nothing"]);
        assert_contains(of_method(&manifest["skipped"], "Shapes#filled", "reason")[0], "too many to review");

        // Each of the concurrent calls must have recorded its own collaborator's answer, and no other's.
        let scenarios = sandbox.json(&["scenarios"]);
        let scaled = scenarios.as_array().unwrap().iter().find(|scenario| scenario["method"] == "modern.Shapes#scaled");
        let capture = &scaled.unwrap()["capture"];
        let answers: Vec<_> =
            entries(capture, "collaborator_calls").map(|call| call["answer"]["int_value"].as_i64()).collect();
        assert_eq!(answers, [capture["before"]["arguments"][1]["int_value"].as_i64().map(|caller| 100 + caller)]);
    }
}

#[test]
fn a_crash_that_destroys_its_input_is_listed_and_gets_its_finding_when_it_recurs() {
    let sandbox = Sandbox::empty().with_modern_program();
    sandbox.configure("exclude = ['modern.Main']");
    let mut recorded = (20_000..).step_by(1_111).take(5).map(|call: u32| {
        // The clock decides which calls are sampled at their entry, so it may take several tries to get a late capture.
        let _ = std::fs::remove_dir_all(sandbox.path(".evertest"));
        sandbox.record(&[&call.to_string()]);
        let scenarios = sandbox.json(&["scenarios"]);
        let is_late_crash = |scenario: &serde_json::Value| {
            scenario["capture"]["late"] == true && scenario["capture"]["failure"].is_object()
        };
        (call, scenarios.as_array().unwrap().iter().any(is_late_crash))
    });
    let (call, _) = recorded.find(|(_, is_late)| *is_late).unwrap();
    let manifest = sandbox.bundle();
    assert!(of_method(&sandbox.json(&["scenarios"]), "Queue#takeInitial", "verdict").contains(&"error-prone"));
    assert_contains(&of_method(&manifest["skipped"], "Queue#takeInitial", "reason").concat(), "captured at its exit");

    sandbox.record(&[&call.to_string(), &(call + 3_000).to_string()]);
    let manifest = sandbox.bundle();
    assert!(of_method(&manifest["tests"], "Queue#takeInitial", "expect").contains(&"fail"));
    sandbox.assert_bundle_matches_manifest(&manifest);
}
