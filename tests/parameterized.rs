//! Tests that like tests of one method become a parameterized test, through its whole life in a project.

use crate::{
    evolve::{commit, git},
    sandbox::*,
};

const FARES: &str = r#"
import java.math.BigDecimal;

public class Fares {
    public enum Zone { INNER, OUTER }

    public static BigDecimal fare(Zone zone, int age, String pass) {
        if (age < 6) return BigDecimal.ZERO;
        if (pass == null) return new BigDecimal(zone == Zone.INNER ? "2.40" : "3.80");
        return new BigDecimal(pass.isEmpty() ? "9.00" : "1.20");
    }

    public static int kind(String mode) {
        if (mode == "bus") return 1;
        if (mode == "tram") return 2;
        return mode.isEmpty() ? 3 : 4;
    }
}"#;

const MAIN: &str = r#"
public class Main {
    public static void main(String[] arguments) {
        Fares.fare(Fares.Zone.INNER, 4, null);
        Fares.fare(Fares.Zone.INNER, 30, null);
        Fares.fare(Fares.Zone.OUTER, 30, null);
        Fares.fare(Fares.Zone.OUTER, 30, "");
        Fares.fare(Fares.Zone.OUTER, 70, "senior, yearly");
        for (String mode : new String[] {"bus", "tram", "", "ferry"}) Fares.kind(mode);
    }
}"#;

const SOURCE: &str = "src/transit/Fares.java";
const APPLIED: &str = "test/transit/FaresRecordedTest.java";

#[test]
fn like_tests_become_one_table_that_can_fail_be_edited_and_be_repaired() {
    let sandbox = Sandbox::with_classes("transit", &[("Fares".into(), FARES.into()), ("Main".into(), MAIN.into())]);
    sandbox.compile();
    sandbox.record(&[]);
    let manifest = sandbox.bundle();
    // JUnit would pass `kind` copies of its strings, which it tells from the constants.
    insta::assert_snapshot!(sandbox.code());
    sandbox.assert_bundle_matches_manifest(&manifest);
    let table = "transit.FaresRecordedTest#fareDependsOnZoneAndAgeAndPass";
    assert_eq!(of_method(&manifest["tests"], "Fares#fare", "test"), [table; 5]);

    sandbox.edit(SOURCE, "3.80", "3.90");
    sandbox.compile();
    assert!(!sandbox.run_bundle()[table]);
    sandbox.edit(SOURCE, "3.90", "3.80");
    sandbox.compile();

    assert_eq!(sandbox.json(&["apply", "bundle"])["tests"], entries(&manifest, "tests").count());
    assert_eq!(sandbox.files("test"), sandbox.files("bundle/java"));
    let applied = sandbox.read(APPLIED);
    let edited = String::from_iter(applied.split_inclusive('\n').filter(|line| !line.contains("senior")));
    sandbox.write(APPLIED, &edited);
    sandbox.run(&["apply", "bundle"]);
    assert_eq!(sandbox.read(APPLIED), edited);

    sandbox.write(".gitignore", ".evertest\nclasses\ntest-classes\nbundle\nreports\n");
    git(&sandbox, &["init", "-q"]);
    commit(&sandbox);
    sandbox.edit(SOURCE, "3.80", "3.90");
    sandbox.run(&["evolve", "--from", "HEAD", "--write", "--accept", table]);
    assert_eq!(sandbox.read(APPLIED), edited.replace("3.80", "3.90"));
    sandbox.compile();
    assert_contains(&succeed(&mut sandbox.suite("test")), " 0 tests failed");
}
