//! Tests `evertest explore`, the search for branches that production has not reached.

use crate::sandbox::*;

fn explore(sandbox: &Sandbox, class: &str, budget: &str) -> serde_json::Value {
    sandbox.json(&["explore", "--method", &format!("unreached.{class}"), "--budget", budget])
}

#[test]
fn it_finds_constants_sequences_and_answers_that_chance_would_not() {
    let sandbox = Sandbox::with_program("unreached").with_mockito();
    sandbox.configure("[bundle]\ntests_per_method = 20");
    sandbox.record(&[]);
    // A search ends early once it has no branch left. `lane` gets a short budget, since a switch on strings has
    // branches that nothing can take.
    for class in ["Parcels#lane", "Parcels#perBox", "Parcels#length", "Locker", "Depot"] {
        explore(&sandbox, class, if class.ends_with("lane") { "10s" } else { "2m" });
    }
    let manifest = sandbox.bundle();
    sandbox.assert_bundle_matches_manifest(&manifest);
    for part in ["EXPRESS-", "rare", "cold store", "slow", "locker.seal();", "\"sealed\"", "thenReturn(9313)"] {
        assert_contains(&sandbox.code(), part);
    }
    assert_eq!(of_method(&manifest["tests"], "Depot#advice", "origin"), ["recorded", "explored"]);
    assert_eq!(of_method(&manifest["tests"], "Parcels#length", "origin"), ["recorded"]);
    assert_eq!(of_method(&manifest["tests"], "Parcels#perBox", "expect"), ["fail", "pass"]);
    assert_contains(&sandbox.read("bundle/java/unreached/LockerRecordedTest.java"), "Not seen in production");
    assert_eq!(explore(&sandbox, "Locker", "2m")["classes"][0]["scenarios"], serde_json::json!([]));

    sandbox.edit("src/unreached/Locker.java", "\"sealed\" :", "\"shut\" :");
    sandbox.compile();
    sandbox.assert_bundle_matches_manifest(&sandbox.bundle());
    assert_contains(&sandbox.code(), "\"shut\"");
}

#[test]
fn a_branch_whose_recorded_call_yields_no_test_is_searched_for() {
    let sandbox = Sandbox::with_program("unreached");
    sandbox.record(&[]);
    assert_eq!(of_method(&sandbox.bundle()["skipped"], "Tills#receipt", "method"), ["unreached.Tills#receipt"]);
    explore(&sandbox, "Tills#receipt", "20s");
    sandbox.assert_bundle_matches_manifest(&sandbox.bundle());
    assert_contains(&sandbox.code(), "assertEquals(\"wholesale\", Tills.receipt(7411, false))");
}

#[test]
fn an_input_has_the_type_arguments_of_its_parameter() {
    let sandbox = Sandbox::with_program("unreached").with_mockito();
    explore(&sandbox, "Tills#cashier", "20s");
    sandbox.assert_bundle_matches_manifest(&sandbox.bundle());
    assert_contains(&sandbox.code(), "Tills.cashier(true, ");
    assert!(!sandbox.code().contains("Numbers"), "{}", sandbox.code());
}

#[test]
fn a_crash_that_the_input_is_to_blame_for_is_no_finding() {
    let sandbox = Sandbox::with_program("unreached").with_mockito();
    explore(&sandbox, "Misuses", "10s");
    let manifest = sandbox.bundle();
    let findings = entries(&manifest, "tests").filter(|test| test["expect"] == "fail");
    assert_eq!(Vec::from_iter(findings.map(|test| &test["method"])), ["unreached.Misuses#share"]);
    assert!(!sandbox.code().contains("assertThrows(SecurityException"), "{}", sandbox.code());
}

#[test]
fn a_crash_is_a_finding_only_if_an_entry_point_leads_to_it() {
    let sandbox = Sandbox::with_program("unreached");
    sandbox.record(&[]);
    explore(&sandbox, "Reports", "15s");
    let manifest = sandbox.bundle();
    let findings = sandbox.json(&["findings"]);
    let methods = Vec::from_iter(findings.as_array().unwrap().iter().map(|finding| &finding["method"]));
    assert_eq!(methods, ["unreached.Reports#linesAPage"], "{findings}");
    sandbox.assert_bundle_matches_manifest(&manifest);
}

#[test]
fn invented_inputs_do_no_harm_and_hold_nothing_up() {
    let sandbox = Sandbox::with_program("unreached");
    let outside = sandbox.path("outside");
    sandbox.edit("src/unreached/Hazards.java", "OUTSIDE", outside.to_str().unwrap());
    sandbox.compile();
    explore(&sandbox, "Hazards", "25s");
    let manifest = sandbox.bundle();
    sandbox.assert_bundle_matches_manifest(&manifest);
    assert!(!outside.exists());
    assert_contains(&sandbox.code(), "Hazards.spin(0)");
    assert!(entries(&manifest, "tests").all(|test| test["expect"] == "pass"), "{manifest}");

    assert_contains(&sandbox.fail(2, &["explore", "--budget", "60"]), "with its unit");
    assert_contains(
        &sandbox.fail(2, &["explore", "--method", "unreached.Nothing"]),
        "has no method that a test can call",
    );
}
