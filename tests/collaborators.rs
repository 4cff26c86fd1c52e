//! Tests what is generated for code that calls collaborators, or reads static fields, thread-locals and the clock.

use crate::sandbox::*;

const SETTINGS: &str = "exclude = ['collaborators.World', 'collaborators.Main']
[collaborators]
add = ['collaborators.World$Tariff']
remove = ['collaborators.World$Rounding']";

#[test]
fn collaborators_are_stubbed_and_verified_as_a_colleague_would() {
    let sandbox = Sandbox::with_program("collaborators").with_mockito();
    sandbox.configure(SETTINGS);
    let plain = succeed(&mut sandbox.program(&[], &[]));
    assert_eq!(succeed(&mut sandbox.recording(&sandbox.program(&["-Xverify:all"], &[]))), plain);
    let manifest = sandbox.bundle();

    // The redacted address is cut from the snapshot, since its stand-in differs from run to run.
    let code = sandbox.code();
    let (start, rest) = code.split_once("getEmail(\"a-1\")).thenReturn(\"").unwrap();
    insta::assert_snapshot!(format!("{start}getEmail(\"a-1\")).thenReturn(\"…{}", &rest["someone@private".len()..]));
    sandbox.assert_bundle_matches_manifest(&manifest);
    assert!(!sandbox.run(&["scenarios", "--json"]).contains("someone"));
    assert_eq!(of_method(&manifest["tests"], "Desk#doubled", "expect"), ["pass"]);
    assert_contains(&of_method(&manifest["skipped"], "Desk#doubled", "reason").concat(), "a collaborator threw");
    sandbox.run(&["apply", "bundle"]);
    assert_eq!(
        sandbox.files("test")["collaborators/BeanRecordedTest.java"],
        sandbox.read("bundle/java/collaborators/BeanRecordedTest.java")
    );

    // Each of these changes to an argument must fail a test. An argument is verified as it was at the call, and field
    // by field if it has no `equals`.
    for (old, new) in [("\"> \" + line", "line"), ("-cents", "cents"), ("account, null, 3L", "null, account, 3L")] {
        sandbox.edit("src/collaborators/Desk.java", old, new);
    }
    sandbox.compile();
    let results = sandbox.run_bundle();
    for method in ["Desk#flush", "Desk#book", "Desk#close"] {
        assert!(!results[of_method(&manifest["tests"], method, "test")[0]], "{method}");
    }
}

#[test]
fn a_future_that_the_call_waits_for_is_stubbed_with_its_result() {
    let sandbox = Sandbox::with_program("unreached").with_mockito();
    let main = "package unreached; import java.util.concurrent.*;
        class Main {
            static int convert(RateClient rates, int cents) { return cents * rates.rate().join(); }
            public static void main(String[] arguments) { convert(new SlowRates(), 3); }
        }
        interface RateClient { CompletableFuture<Integer> rate(); }
        class SlowRates implements RateClient {
            @Override public CompletableFuture<Integer> rate() {
                return new CompletableFuture<Integer>().completeOnTimeout(7, 1, TimeUnit.SECONDS);
            }
        }";
    sandbox.write("src/unreached/Main.java", main);
    sandbox.compile();
    sandbox.record(&[]);
    sandbox.assert_bundle_matches_manifest(&sandbox.bundle());
    assert_contains(&sandbox.code(), "CompletableFuture.completedFuture(7)");
}

#[test]
fn without_mockito_it_says_what_to_add() {
    let sandbox = Sandbox::with_program("collaborators");
    sandbox.configure(SETTINGS);
    sandbox.record(&[]);
    let manifest = sandbox.bundle();
    for method in ["Desk#book", "Desk#count", "Bean#purge"] {
        assert_contains(
            of_method(&manifest["skipped"], method, "reason")[0],
            "Add the test dependency org.mockito:mockito-core",
        );
    }
    assert_contains(&sandbox.run(&["doctor"]), "org.mockito:mockito-core");
}

#[test]
fn statics_thread_locals_and_the_clock_are_pinned_and_restored() {
    let sandbox = Sandbox::with_program("surroundings").with_mockito();
    sandbox.record(&[]);
    let manifest = sandbox.bundle();
    let code = sandbox.code();
    for expected in [
        "Tickets.fee = 25;",
        "Tickets.fee = originalFee;",
        "Tickets.setClosed(true);",
        "Tickets.TENANT.set(\"north\");",
        "Tickets.TENANT.remove();",
        "clock.when(() -> LocalDate.now(ZoneOffset.UTC)).thenReturn(today);",
        "Clock.fixed(",
        "assertEquals(6, result.seats);",
    ] {
        assert_contains(&code, expected);
    }
    assert!(!code.contains("UUID") && !code.contains("isLucky") && !code.contains("Recorded."), "{code}");
    assert_eq!(of_method(&manifest["skipped"], "Tickets#sell", "code"), ["private_static_field"]);

    // This test runs last, and must find all static state as a new JVM has it.
    sandbox.write(
        "bundle/java/surroundings/ZzzTest.java",
        "package surroundings; class ZzzTest { @org.junit.jupiter.api.Test void isClean() {
            org.junit.jupiter.api.Assertions.assertEquals(\"10 false {} 0 1 null\", Tickets.fee + \" \" + Tickets.isClosed()
                + \" \" + Tickets.prices() + \" \" + Tickets.serial() + \" \" + Tickets.sell(1) + \" \" + Tickets.TENANT.get()); } }",
    );
    sandbox.write(
        "bundle/resources/junit-platform.properties",
        "junit.jupiter.testclass.order.default=org.junit.jupiter.api.ClassOrderer$ClassName",
    );
    let results = sandbox.run_bundle();
    assert_eq!(results.len(), entries(&manifest, "tests").count() + 1);
    assert!(results.values().all(|passed| *passed), "{results:?}");
}

#[test]
fn junit_4_gets_its_mocks_from_a_rule() {
    let sandbox = Sandbox::with_program("collaborators").with_mockito();
    sandbox.edit("evertest.toml", JUNIT, &jar("junit:junit:4.13.2"));
    sandbox.record(&[]);
    let manifest = sandbox.bundle();
    assert_contains(&sandbox.code(), "public final MockitoRule mockito = MockitoJUnit.rule();");
    sandbox.assert_bundle_matches_manifest(&manifest);
}
