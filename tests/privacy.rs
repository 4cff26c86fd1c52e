//! Tests that what users typed stays in the JVM, and that the tests made without it still take production's paths.

use serde_json::Value;

use crate::{
    collector::embedded_sql,
    deployed::harness::{Daemon, listen_config, send_request},
    model::scripted_model::ScriptedModel,
    sandbox::*,
};

/// The lines that the program `privacy` reads. The eleventh is a number.
const TYPED: [&str; 21] = [
    "Hartsook",
    "Tannenzapfen",
    "Wendeline",
    "Пушкарёва",
    "李秀英",
    "Quillfeather",
    "Oakhollow",
    "birchwhistle",
    "Marrowgate",
    "epilepsy",
    "6085550173",
    "Thistledown",
    "Vandersloot",
    "Okonkwo",
    "Szczepanski",
    "Featherstonhaugh",
    "Brackenridge",
    "Lindqvistova",
    "Obuasiman",
    "Wrzesniewski",
    "Gallowglass",
];

const REPLIES: usize = 100;

/// Records the program, and returns its log too. The configured model is asked about everything, and gives no useful
/// reply.
fn recorded(redact: &str) -> (Sandbox, ScriptedModel, String) {
    let (sandbox, llm) = (Sandbox::with_program("privacy").with_mockito(), ScriptedModel::start());
    (0..REPLIES).for_each(|_| _ = llm.will_say("I cannot help with that."));
    configure(&sandbox, &llm, redact);
    sandbox.write("typed.txt", &TYPED.join("\n"));
    let log = all_output(sandbox.recording(&sandbox.program(&[], &["typed.txt"])));
    (sandbox, llm, log)
}

fn configure(sandbox: &Sandbox, llm: &ScriptedModel, redact: &str) {
    let model = format!("url = '{}'\nname = 'small'\nmode = 'hybrid'\nconcurrency = 1\nintent = 'off'", llm.url);
    sandbox.configure(&format!("{}[model]\n{model}\n[redact]\n{redact}", listen_config()));
}

#[track_caller]
fn all_output(mut command: std::process::Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", stderr(&output));
    stdout(&output) + &stderr(&output)
}

/// Analyzes, and returns the bundle, the model's prompts and the commands' logs.
fn analysis_outputs(sandbox: &Sandbox, llm: &ScriptedModel) -> String {
    let log = all_output(sandbox.evertest(&["analyze"]));
    let manifest = sandbox.json(&["bundle", "--out", "bundle"]);
    sandbox.assert_bundle_matches_manifest(&manifest);
    for method in ["look", "queue", "letters", "bytes", "places", "keys", "visitor", "refuse"] {
        assert_eq!(of_method(&manifest["tests"], &format!("Desk#{method}"), "expect"), ["pass"], "{method}");
    }
    for method in ["Callback", "Stream", "Future", "File", "Property"] {
        assert_eq!(of_method(&manifest["tests"], &format!("Indirect#from{method}"), "expect"), ["pass"], "{method}");
    }
    assert_eq!(of_method(&manifest["tests"], "Desk#crash", "expect"), ["fail"]);
    let prompts = Value::from(llm.requests()).to_string();
    assert_contains(&prompts, "StringTokenizer words");
    log + &prompts + &sandbox.files("bundle").into_values().collect::<String>()
}

/// Returns the store's files and every row of every table, since the files hold the rows compressed.
fn store(sandbox: &Sandbox) -> String {
    let tables = embedded_sql(sandbox, "SHOW TABLES FROM evertest");
    let tables = tables.split_once("\r\n\r\n").unwrap().1.lines();
    let rows = tables.map(|table| embedded_sql(sandbox, &format!("SELECT * FROM evertest.`{table}` FORMAT JSON")));
    rows.chain(sandbox.files(".evertest").into_values()).collect()
}

fn pages(daemon: &Daemon) -> String {
    let scenarios = daemon.scenarios();
    let own = scenarios.iter().map(|entry| format!("/scenarios/{}", entry["id"].as_str().unwrap()));
    let paths =
        ["/", "/scenarios", "/bundles", "/agents", "/api/v1/scenarios"].map(String::from).into_iter().chain(own);
    let page = |path: String| {
        let (status, text) = send_request(daemon.request("GET", &format!("{path}?service=app")));
        assert_eq!(status, 200, "{path}");
        text
    };
    paths.map(page).collect()
}

/// Returns the typed words that occur in a text, in any case and even as UTF-16.
fn typed_in(text: &str) -> Vec<&'static str> {
    let text = text.replace('\0', "").replace("\\u0000", "").to_lowercase();
    TYPED.into_iter().filter(|typed| text.contains(&typed.to_lowercase())).collect()
}

#[test]
fn by_default_nothing_that_users_typed_is_stored_shown_logged_or_sent_to_a_model() {
    let (sandbox, llm, log) = recorded("");
    let made = analysis_outputs(&sandbox, &llm);
    let mut daemon = Daemon::serve(&sandbox);
    let (stored, shown) = (store(&sandbox), pages(&daemon));
    daemon.stop();

    let logs = log + &Value::from(daemon.log()).to_string();
    for (place, text) in [("store", &stored), ("pages", &shown), ("bundle or prompts", &made), ("logs", &logs)] {
        assert_eq!(typed_in(text), [""; 0], "{place}");
    }
    for text in [&stored, &shown, &made] {
        assert_contains(text, "Refund for ");
    }
    assert_contains(&sandbox.read("bundle/report.html"), "Recorded in strict mode.");
    insta::assert_snapshot!(sandbox.code());
}

#[test]
fn what_was_stored_in_clear_is_redacted_before_anything_is_made_from_it() {
    let (sandbox, llm, _) = recorded("mode = 'rules'");
    assert!(typed_in(&analysis_outputs(&sandbox, &llm)).len() > 10);
    assert_contains(&sandbox.read("bundle/report.html"), "Recorded in rules mode.");
    let mut daemon = Daemon::serve(&sandbox);
    assert!(typed_in(&store(&sandbox)).len() > 10 && typed_in(&pages(&daemon)).len() > 10);
    daemon.stop();

    configure(&sandbox, &llm, "keep = ['epilepsy']");
    sandbox.write("test/privacy/DeskTest.java", SUITE);
    let suite = sandbox.suite("test");
    succeed(sandbox.evertest(&["baseline", "--"]).arg(suite.get_program()).args(suite.get_args()));
    llm.requests();
    assert_eq!(typed_in(&analysis_outputs(&sandbox, &llm)), ["epilepsy"]);
    assert_contains(&sandbox.read("bundle/report.html"), "Recorded in rules mode, and redacted in strict mode");

    let typed_in_dataset = |redact: &str| {
        configure(&sandbox, &llm, redact);
        sandbox.write("dataset/verdicts.jsonl", "");
        sandbox.run(&["dataset", "--kind", "verdicts", "--out", "dataset/verdicts.jsonl"]);
        typed_in(&sandbox.files("dataset").into_values().collect::<String>())
    };
    assert!(!typed_in_dataset("mode = 'rules'").is_empty());
    assert_eq!(typed_in_dataset(""), [""; 0]);
}

#[test]
fn a_name_that_is_added_to_the_rules_holds_for_what_is_already_stored() {
    let (sandbox, llm, _) = recorded("mode = 'rules'");
    let typed_in_bundle = |redact: &str| {
        configure(&sandbox, &llm, redact);
        sandbox.run(&["analyze"]);
        sandbox.run(&["bundle", "--out", "bundle"]);
        typed_in(&sandbox.files("bundle").into_values().collect::<String>())
    };
    assert!(typed_in_bundle("mode = 'rules'").contains(&"Wendeline"));
    let left = typed_in_bundle("mode = 'rules'\nnames = ['comment']");
    assert!(!left.contains(&"Wendeline") && left.contains(&"Hartsook"), "{left:?}");
}

const SUITE: &str = "package privacy;
class DeskTest {
    @org.junit.jupiter.api.Test
    void goesToTheGeneralQueue() {
        assert Desk.queue(\"hello\").equals(\"general\");
    }
}";

#[test]
fn record_passes_on_what_the_owner_keeps() {
    let (sandbox, ..) = recorded("keep = ['epilepsy', 'privacy.Desk#lastVisitor', 'comment']");
    assert_eq!(typed_in(&sandbox.json(&["scenarios"]).to_string()), ["Hartsook", "Wendeline", "epilepsy"]);
}

#[test]
fn a_stand_in_that_leaves_the_recorded_path_is_repaired_from_the_code() {
    let sandbox = Sandbox::with_program("repair");
    let typed = [
        "EXPWOMBATxl",
        "uncancellable Hartsook",
        "王小明要求退款了",
        "nonurgently Wendeline",
        "QZWKJH",
        "1904417",
        "60855501",
        "CHF",
        "1984-02-29",
        "Kestrelwing",
        "unsplittable Okonkwo",
        "Marrowgate",
        "Ospry",
    ];
    sandbox.write("typed.txt", &typed.join("\n"));
    sandbox.record(&["typed.txt"]);
    let manifest = sandbox.bundle();
    sandbox.assert_bundle_matches_manifest(&manifest);

    let (code, bundle) = (sandbox.code(), sandbox.files("bundle").into_values().collect::<String>());
    assert_eq!((code.matches("\"hit\"").count(), code.matches("\"miss\"").count()), (10, 0), "{code}");
    // No branch tells this result from the opposite one, so the repair has to go by the result.
    assert_contains(&code, "assertTrue(Urgency.isUrgent(");
    assert_eq!(of_method(&manifest["tests"], "Router#crash", "expect"), ["fail"]);
    // No search finds a text with that hash, and the crash does not need one.
    assert_eq!(of_method(&manifest["tests"], "Router#crashAfterHash", "expect"), ["fail"]);
    // The code holds these passwords, and the repair must not put them back.
    for method in ["Router#logsIn", "Router#logsInByLetter"] {
        assert_contains(of_method(&manifest["skipped"], method, "reason")[0], "redacted");
    }
    assert_eq!(typed.into_iter().filter(|typed| bundle.contains(typed)).collect::<Vec<_>>(), [""; 0]);
    insta::assert_snapshot!(code);
}
