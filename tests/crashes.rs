//! Tests which exceptions are crashes, how they are counted, and which fixes their findings accept.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::sandbox::*;

/// Makes a sandbox with the program `crashes`, whose package `outside` is not watched.
fn project(more_config: &str) -> Sandbox {
    let sandbox = Sandbox::with_program("crashes").with_mockito();
    sandbox.configure(&format!("exclude = ['crashes.outside']\n{more_config}"));
    sandbox
}

fn only_finding(sandbox: &Sandbox) -> Value {
    let findings = sandbox.json(&["findings"]);
    assert_eq!(findings.as_array().unwrap().len(), 1, "{findings}");
    findings[0].clone()
}

#[test]
fn every_crash_is_listed_and_none_is_pinned() {
    for jdk in agent_jdks() {
        let sandbox = project("").on(jdk);
        sandbox.record(&["missed"]);
        let manifest = sandbox.bundle();
        sandbox.assert_bundle_matches_manifest(&manifest);

        let findings = sandbox.json(&["findings"]);
        let summary = |finding: &Value| {
            assert_eq!((&finding["calls"], &finding["state"]), (&1.into(), &"open".into()), "{finding}");
            let method = finding["method"].as_str().unwrap().trim_start_matches("crashes.Missed");
            let exception = finding["problem"].as_str().unwrap().split(' ').next().unwrap().to_owned();
            (method.trim_end_matches(char::is_numeric).to_owned(), (exception, finding["has_test"] == true))
        };
        let index = "ArrayIndexOutOfBoundsException";
        let expected = [
            ("#wrapped", index, true),
            ("#wrappedInOwnType", index, true),
            ("#vaguelyDocumented", index, true),
            ("#unreachable", "AssertionError", true),
            ("#trusting", "NullPointerException", true),
            ("#consuming", index, true),
            ("#swallowed", index, false),
            ("#sometimesSwallowed", index, false),
            ("#logged", "NumberFormatException", false),
            ("#inThread", index, false),
            ("#lambda$later$", index, false),
            ("#byFramework", index, false),
            ("$Settings#<clinit>", index, false),
            ("#passingOn", "NoSuchElementException", false),
            ("#huge", "OutOfMemoryError", false),
        ];
        let listed = findings.as_array().unwrap();
        assert_eq!(
            BTreeMap::from_iter(listed.iter().map(summary)),
            expected.map(|(method, exception, has_test)| (method.to_owned(), (exception.to_owned(), has_test))).into()
        );
        let swallowed = Vec::from_iter(listed.iter().map(|finding| finding["swallowed"] == true));
        assert_eq!(swallowed, [&[false; 12][..], &[true; 3]].concat());

        for hider in
            ["#wrapped", "#wrappedInOwnType", "#swallowed", "#swallowedBelow", "#logged", "#unreachable", "#secondPart"]
        {
            assert!(!of_method(&manifest["tests"], hider, "expect").contains(&"pass"), "{hider}: {}", sandbox.code());
        }
        assert_contains(&of_method(&manifest["skipped"], "#swallowedBelow", "reason").concat(), "a catch-all hides");
    }
}

#[test]
fn an_exception_that_the_program_deals_with_is_no_crash() {
    let sandbox = project("");
    sandbox.record(&["handled"]);
    let manifest = sandbox.bundle();
    assert_eq!(sandbox.json(&["findings"]), serde_json::json!([]));
    sandbox.assert_bundle_matches_manifest(&manifest);
    let parsers = ["forMain", "forLambda", "forFuture", "forRequest", "forOtherRequest", "forQuestion"];
    for method in parsers.into_iter().chain(["isNumber", "orDefault", "translated", "checked"]) {
        assert_eq!(of_method(&manifest["tests"], method, "expect"), ["pass"], "{method}: {}", manifest["skipped"]);
    }

    // The same exception from the same place is a crash once something lets it through.
    sandbox.edit(
        "src/crashes/Main.java",
        "serve(() -> Handled.checked(-1))",
        "serve(() -> Handled.forQuestion(\"ab\"))",
    );
    sandbox.compile();
    sandbox.record(&["handled"]);
    sandbox.bundle();
    let finding = only_finding(&sandbox);
    assert_eq!((&finding["method"], &finding["calls"]), (&"crashes.Handled#forQuestion".into(), &1.into()));
}

#[test]
fn a_late_capture_keeps_the_answer_that_caused_its_crash() {
    let sandbox = project("[redact]\nkeep = ['ms']");
    sandbox.record(&["rare"]);
    sandbox.assert_bundle_matches_manifest(&sandbox.bundle());
    assert_contains(&sandbox.read("bundle/java/crashes/ProbesFindingTest.java"), ".thenReturn(\"12 ms\")");
}

#[test]
fn a_crash_is_counted_exactly_and_has_one_id_everywhere() {
    let sandbox = project("");
    sandbox.record(&["fees"]);
    sandbox.record(&["fees"]);
    let (manifest, finding) = (sandbox.bundle(), only_finding(&sandbox));
    assert_eq!((&finding["method"], &finding["calls"]), (&"crashes.Fees#total".into(), &60_000.into()));
    assert_eq!(finding["line"], "return BY_ITEM.get(item);");
    assert_eq!((&manifest["tests"][0]["id"], &manifest["tests"][0]["calls"]), (&finding["id"], &finding["calls"]));
    assert_contains(&sandbox.read("bundle/report.html"), "seen 60,000 times");
    assert_contains(&sandbox.run(&["findings"]), "60,000");

    let found = |text: &str| sandbox.json(&["scenarios", "--method", text]).as_array().unwrap().len();
    let symptoms = finding["symptoms"].as_array().unwrap().len();
    assert_eq!([found("NullPointerException"), found(&finding["id"].as_str().unwrap()[..8])], [symptoms + 1, 1]);
    assert!(found("Fees.fee") > 0 && found("Fees.fee") == found("Fees#fee"));
}

#[test]
fn a_finding_passes_after_any_right_fix_and_after_no_other() {
    const LOOK_UP: &str = "return BY_ITEM.get(item);";
    let sandbox = project("");
    sandbox.record(&["fees"]);
    let finding = sandbox.bundle()["tests"][0]["test"].as_str().unwrap().to_owned();
    let source = sandbox.read("src/crashes/Fees.java");
    for (body, passes) in [
        ("return BY_ITEM.getOrDefault(item, 0);", true),
        ("if (!BY_ITEM.containsKey(item)) throw new IllegalArgumentException(item); return BY_ITEM.get(item);", true),
        ("if (!BY_ITEM.containsKey(item)) throw new Missed.ShopException(null); return BY_ITEM.get(item);", true),
        ("return java.util.Objects.requireNonNull(BY_ITEM.get(item), item);", true),
        ("return BY_ITEM.get(item.trim());", false),
        ("try { return BY_ITEM.get(item); } catch (Exception e) { throw new RuntimeException(e); }", false),
    ] {
        sandbox.write("src/crashes/Fees.java", &source.replace(LOOK_UP, body));
        sandbox.compile();
        assert_eq!(sandbox.run_bundle()[&finding], passes, "{body}");
    }
}

#[test]
fn a_finding_passes_after_a_fix_that_asks_a_collaborator_something_else() {
    let sandbox = project("");
    sandbox.record(&["greetings"]);
    let manifest = sandbox.bundle();
    sandbox.assert_bundle_matches_manifest(&manifest);
    sandbox.edit("src/crashes/Greetings.java", "titles.find(", "titles.findOrDefault(");
    sandbox.compile();
    assert!(sandbox.run_bundle()[of_method(&manifest["tests"], "#greet", "test")[0]], "{}", sandbox.code());
}

#[test]
fn an_exception_that_a_recorded_test_expects_is_no_crash() {
    let sandbox = project("");
    let call = "org.junit.jupiter.api.Assertions.assertThrows(RuntimeException.class, () -> Fees.total(\"lamp\", 1))";
    let test = format!("package crashes;\nclass FeesTest {{ @org.junit.jupiter.api.Test void lamps() {{ {call}; }} }}");
    sandbox.write("test/crashes/FeesTest.java", &test);
    succeed(&mut sandbox.recording(&sandbox.suite("test")));
    let manifest = sandbox.bundle();
    assert_eq!(sandbox.json(&["findings"]), serde_json::json!([]));
    assert_eq!(of_method(&manifest["tests"], "#total", "expect"), ["pass"]);
}

#[test]
fn the_test_of_a_fix_ships_whatever_the_suite_and_the_caps_say() {
    let sandbox = project("[bundle]\ntests = 1");
    let test =
        "@org.junit.jupiter.api.Test void desks() { assert Fees.total(\"desk\", 1) + Fees.total(\"desk\", 0) == 40; }";
    sandbox.write("test/crashes/FeesTest.java", &format!("package crashes;\nclass FeesTest {{ {test} }}"));
    sandbox.record(&["fees"]);
    sandbox.bundle();
    let id = only_finding(&sandbox)["id"].clone();

    sandbox.edit("src/crashes/Fees.java", "BY_ITEM.get(item)", "BY_ITEM.getOrDefault(item, 0)");
    sandbox.compile();
    let suite = sandbox.suite("test");
    succeed(sandbox.evertest(&["baseline", "--"]).arg(suite.get_program()).args(suite.get_args()));
    let (manifest, finding) = (sandbox.bundle(), only_finding(&sandbox));
    assert_eq!((&finding["id"], &finding["state"]), (&id, &"fixed".into()));
    let guard = &manifest["tests"][0];
    assert_eq!((&guard["id"], &guard["expect"], &guard["crash"]), (&id, &"pass".into(), &"fixed".into()));
    assert_eq!(entries(&manifest, "tests").count(), 2);
    assert_contains(&sandbox.read("bundle/java/crashes/FeesRecordedTest.java"), "it used to fail with NullPointer");
    assert!(!sandbox.run(&["scenarios"]).contains("throws"));
    sandbox.assert_bundle_matches_manifest(&manifest);

    sandbox.edit("src/crashes/Fees.java", "BY_ITEM.getOrDefault(item, 0)", "BY_ITEM.get(item)");
    sandbox.compile();
    assert!(!sandbox.run_bundle()[guard["test"].as_str().unwrap()]);
}

#[test]
fn a_fix_in_a_caller_or_in_a_signature_closes_a_crash() {
    let sandbox = project("");
    sandbox.record(&["fees"]);
    sandbox.bundle();
    let fees = sandbox.read("src/crashes/Fees.java");
    let guarded = fees.replace("return quantity *", "return !BY_ITEM.containsKey(item) ? 0 : quantity *");
    let retyped = fees.replace("String item", "CharSequence item");
    for (source, state) in [(&guarded, "fixed"), (&fees, "regressed"), (&retyped, "fixed")] {
        sandbox.write("src/crashes/Fees.java", source);
        sandbox.compile();
        let manifest = sandbox.bundle();
        assert_eq!(only_finding(&sandbox)["state"], state, "{source}");
        assert_eq!(entries(&manifest, "tests").any(|test| test["expect"] == "fail"), state == "regressed");
    }
}
