//! Tests that `analyze` repeats only what an edit has touched, and that the bundle is the same as if it had repeated all.

use crate::sandbox::*;

const SEED: u64 = 20;

/// Each class has one behaviour for each of its methods that `Main` reaches, unless it says otherwise.
const CLASSES: [(&str, &str); 11] = [
    ("Tax", "class Tax {\n static int on(int cents) {\n return cents * 20 / 100;\n }\n}"),
    (
        "Invoice",
        "class Invoice {\n static String total(int cents) {\n return \"EUR \" + (cents + Tax.on(cents));\n }\n}",
    ),
    // javac copies the constant into `Shipping`, and this class never runs.
    ("Limits", "class Limits {\n static final int FEE = 490;\n}"),
    ("Shipping", "class Shipping {\n static int fee(int parcels) {\n return parcels * Limits.FEE;\n }\n}"),
    // This runs only once in a JVM, for whichever behaviour of `Zones` comes first.
    ("Tariff", "class Tariff {\n static int base() {\n return Integer.parseInt(\"7\");\n }\n}"),
    ("Table", "class Table {\n static final int BASE = Tariff.base();\n}"),
    (
        "Zones",
        "class Zones {\n static int near(int kilos) {\n return kilos + Table.BASE;\n }\n \
         static int far(int kilos) {\n return kilos * Table.BASE;\n }\n}",
    ),
    // This has no behaviour.
    ("Item", "class Item {\n}"),
    ("Book", "class Book extends Item {\n boolean isLike(Book other) {\n return !equals(other);\n }\n}"),
    (
        "Greeting",
        "class Greeting {\n static int length(int extra) throws Exception {\n \
         return Greeting.class.getResourceAsStream(\"greeting.txt\").available() + extra;\n }\n}",
    ),
    (
        "Main",
        "public class Main {\n public static void main(String[] arguments) throws Exception {\n \
         Invoice.total(500); Shipping.fee(3); Zones.near(4); Zones.far(5); new Book().isLike(new Book());\n \
         Greeting.length(2);\n }\n}",
    ),
];

/// The behaviours of the program above, without the one that `LIBRARY_USER` adds.
const BEHAVIOURS: u64 = 8;

const LIBRARY: &str =
    "package money; public class Cents { public static int round(int cents) { return cents / 5 * 5; } }";
const LIBRARY_USER: &str = "class Till {\n static int due(int cents) {\n return money.Cents.round(cents) + 1;\n }\n}";
const SUITE: &str = "package edits;\nclass OwnTest { @org.junit.jupiter.api.Test void fee() { Shipping.fee(1); } }";

/// An edit: the file, the old and the new text, and how many behaviours it may put out of date.
type Edit = (&'static str, &'static str, &'static str, std::ops::RangeInclusive<u64>);

const EDITS: [Edit; 9] = [
    ("src/edits/Invoice.java", "EUR ", "CHF ", 1..=1),
    ("src/edits/Tax.java", "* 20", "* 21", 2..=2),
    // This moves the lines that a test is said to catch faults in.
    ("src/edits/Tax.java", "class Tax", "\n\nclass Tax", 2..=2),
    ("src/edits/Limits.java", "490", "590", 1..=1),
    ("src/edits/Tariff.java", "\"7\"", "\"9\"", 3..=3),
    (
        "src/edits/Item.java",
        "{\n",
        "{\n public boolean equals(Object other) {\n return other instanceof Item;\n }\n",
        1..=1,
    ),
    // Whatever is analyzed after the resource has been read may rest on it.
    ("classes/edits/greeting.txt", "Hello", "Good morning", 1..=BEHAVIOURS + 1),
    ("library-src/money/Cents.java", "/ 5 * 5", "/ 10 * 10", BEHAVIOURS + 1..=BEHAVIOURS + 1),
    ("test/edits/OwnTest.java", "Shipping.fee(1);", "Shipping.fee(1); Tax.on(500);", 2..=2),
];

fn take_baseline(sandbox: &Sandbox) {
    let suite = sandbox.suite("test");
    succeed(sandbox.evertest(&["baseline", "--"]).arg(suite.get_program()).args(suite.get_args()));
}

#[test]
fn after_an_edit_to_one_of_twenty_classes_only_its_behaviours_are_analyzed() {
    let part = |n| {
        let body = format!("static int fee(int grams) {{\nreturn grams > 100 ? grams * {} : 1;\n}}", n + 2);
        (format!("Part{n}"), format!("class Part{n} {{\n{body}\n}}"))
    };
    let calls: String = (0..20).map(|n| format!("Part{n}.fee(500); Part{n}.fee(5);")).collect();
    let main = ("Main".into(), format!("public class Main {{ public static void main(String[] a) {{ {calls} }} }}"));
    let sandbox = Sandbox::with_classes("parts", &Vec::from_iter((0..20).map(part).chain([main])));
    sandbox.compile();
    sandbox.record(&[]);
    assert_eq!(sandbox.json(&["analyze"])["analyzed"], 40);

    sandbox.edit("src/parts/Part7.java", "* 9", "* 90");
    sandbox.compile();
    let summary = sandbox.json(&["analyze"]);
    assert_eq!((&summary["analyzed"], &summary["verified"]), (&2.into(), &40.into()));
    let manifest = sandbox.bundle();
    assert_eq!(manifest["not_analyzed"], 0);
    sandbox.assert_bundle_matches_manifest(&manifest);
    assert_contains(&sandbox.code(), "assertEquals(45_000, Part7.fee(500));");
}

#[test]
fn after_each_kind_of_edit_the_bundle_is_that_of_an_analysis_from_nothing() {
    let classes = CLASSES.iter().chain(&[("Till", LIBRARY_USER)]).map(|&(name, source)| (name.into(), source.into()));
    let sandbox = Sandbox::with_classes("edits", &Vec::from_iter(classes));
    sandbox.edit("src/edits/Main.java", "Greeting.length(2);", "Greeting.length(2); Till.due(17);");
    sandbox.write("library-src/money/Cents.java", LIBRARY);
    sandbox.write("classes/edits/greeting.txt", "Hello");
    sandbox.write("test/edits/OwnTest.java", SUITE);
    let build = || {
        sandbox.javac("library-src", "library");
        sandbox.compile();
    };
    build();
    succeed(&mut sandbox.recording(sandbox.command(sandbox.tool("java")).args([
        "-cp",
        "classes:library",
        "edits.Main",
    ])));
    take_baseline(&sandbox);
    assert_eq!(sandbox.json(&["analyze"])["analyzed"], BEHAVIOURS + 1);
    sandbox.bundle();

    let mut edits = EDITS;
    fastrand::Rng::with_seed(SEED).shuffle(&mut edits);
    for (file, old, new, expected) in edits {
        let before = sandbox.files("bundle");
        sandbox.edit(file, old, new);
        build();
        if file.starts_with("test") {
            take_baseline(&sandbox);
        }
        let analyzed = sandbox.json(&["analyze"])["analyzed"].as_u64().unwrap();
        assert!(expected.contains(&analyzed), "{analyzed} were analyzed after {new:?} in {file}");
        sandbox.run(&["bundle", "--out", "bundle"]);
        let incremental = sandbox.files("bundle");
        assert_ne!(incremental, before, "{new:?} in {file} changes nothing");

        assert_eq!(sandbox.json(&["analyze", "--method", "edits"])["analyzed"], BEHAVIOURS + 1);
        sandbox.run(&["bundle", "--out", "bundle"]);
        assert_eq!(incremental, sandbox.files("bundle"), "after {new:?} in {file}");
    }
}

#[test]
fn a_kept_test_that_an_unseen_edit_breaks_is_written_again() {
    // Only reflection looks at `Form`, so no analysis notes that it depends on it.
    let classes = [
        ("Form", "class Form {\n int name;\n}"),
        (
            "Forms",
            "class Forms {\n static int columns(int extra) throws Exception {\n \
             return Class.forName(\"forms.Form\").getDeclaredFields().length + extra;\n }\n}",
        ),
        ("Main", "public class Main { public static void main(String[] a) throws Exception { Forms.columns(10); } }"),
    ];
    let sandbox = Sandbox::with_classes("forms", &classes.map(|(name, source)| (name.into(), source.into())));
    sandbox.compile();
    sandbox.record(&[]);
    sandbox.bundle();
    assert_contains(&sandbox.code(), "assertEquals(11, Forms.columns(10));");

    sandbox.edit("src/forms/Form.java", "int name;", "int name, street;");
    sandbox.compile();
    assert_eq!(sandbox.json(&["analyze"])["analyzed"], 1);
    let manifest = sandbox.bundle();
    assert_eq!(manifest["not_analyzed"], 0);
    assert!(!sandbox.code().contains("assertEquals(11,"), "{}", sandbox.code());
}

#[test]
fn a_replay_that_brought_the_verifier_down_is_repeated_after_any_edit() {
    let size = "System.getenv(\"EVERTEST_SERVICE\") == null ? 1 << 30 : 3";
    let classes = [
        ("Pool", format!("class Pool {{\n static int size() {{\n return new long[{size}].length;\n }}\n}}")),
        ("Quota", "class Quota {\n static int left(int used) {\n return Pool.size() - used;\n }\n}".into()),
        ("Main", "public class Main { public static void main(String[] a) { Quota.left(1); } }".into()),
    ];
    let sandbox = Sandbox::with_classes("quotas", &classes.map(|(name, source)| (name.into(), source)));
    sandbox.compile();
    sandbox.record(&[]);
    assert_eq!(sandbox.json(&["analyze"])["verified"], 0);

    sandbox.edit("src/quotas/Pool.java", size, "3");
    sandbox.compile();
    sandbox.bundle();
    assert_contains(&sandbox.code(), "assertEquals(2, Quota.left(1));");
}
