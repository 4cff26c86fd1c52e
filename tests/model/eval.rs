//! Tests `evertest eval`, and through it the client's retries, cache, budget and errors.

use axum::{http::StatusCode, response::Redirect};
use serde_json::{Value, json};

use super::{BUG, TESTED, scripted_model::*};
use crate::{
    deployed::harness::{behind_a_dead_proxy, server_sandbox},
    sandbox::*,
};

const LABELS: [&str; 3] = ["already-tested", "need-test", "error-prone"];

/// Makes a sandbox with `rows.jsonl`, in which each row is longer than the one before.
fn prepared(more: &str, rows: usize) -> (ScriptedModel, Sandbox) {
    let llm = ScriptedModel::start();
    let sandbox = server_sandbox(&format!("[model]\nurl = '{}'\nname = 'small'\nconcurrency = 1\n{more}", llm.url));
    let row = |n: usize| json!({"mut": "int f(int n)", "tests": "f(0);", "scenario": format!("f({});", "1".repeat(n + 1)), "label": LABELS[n % 3]});
    sandbox.write("rows.jsonl", &(0..rows).map(|n| format!("{}\n", row(n))).collect::<String>());
    (llm, sandbox)
}

fn column(result: &Value, name: &str) -> Vec<String> {
    result["rows"].as_array().unwrap().iter().map(|row| row[name].as_str().unwrap_or_default().to_owned()).collect()
}

#[test]
fn verdicts_come_in_order_and_no_question_is_paid_for_twice() {
    let (llm, sandbox) = prepared("", 6);
    llm.will_say(TESTED).will_say(&format!("Sure!\n```json\n{BUG}\n```")).will_say(BUG);
    let result = sandbox.json(&["eval", "rows.jsonl", "--shortest", "3"]);
    assert_eq!(column(&result, "verdict"), ["already-tested", "error-prone", "error-prone"]);
    assert_eq!(format!("{:.3}", result["macro_f1"].as_f64().unwrap()), "0.556");
    assert_eq!(result["usage"]["prompt_tokens"], 2_700);
    let request = llm.requests().remove(2);
    assert_eq!((&request["model"], &request["authorization"]), (&json!("small"), &Value::Null));
    assert_eq!(request["response_format"]["json_schema"]["schema"]["required"][4], "Q5");
    assert_contains(request["messages"][7]["content"].as_str().unwrap(), "```java\nf(111);\n```");

    sandbox.write("saved.jsonl", &format!("\u{feff}{}\r\n", sandbox.read("rows.jsonl").replace('\n', "\r\n")));
    succeed(sandbox.command("gzip").arg("saved.jsonl"));
    let text = sandbox.run(&["eval", "saved.jsonl.gz", "--shortest", "3"]);
    assert_contains(&text, "error-prone           0.50    1.00    0.67       0.33");
    assert_contains(&text, "0 asked and 3 remembered");
    assert_eq!(llm.requests(), [] as [Value; 0]);
}

#[test]
fn a_local_model_is_asked_without_the_proxy_and_its_replies_expire() {
    let (llm, sandbox) = prepared("", 1);
    for days in ["0", "31"] {
        llm.will_say(TESTED);
        let mut eval = sandbox.evertest(&["eval", "rows.jsonl"]);
        assert_contains(
            &succeed(behind_a_dead_proxy(eval.env("EVERTEST_DAYS_AHEAD", days))),
            "1 asked and 0 remembered",
        );
    }
}

#[test]
fn a_busy_or_a_picky_server_is_asked_again() {
    let (llm, sandbox) = prepared("timeout_seconds = 60", 2);
    llm.will_fail(429, "slow down").will_fail(503, "loading");
    llm.will_fail(400, "'max_tokens' is not supported. Use 'max_completion_tokens'")
        .will_fail(400, "'temperature' is fixed");
    llm.will_say(TESTED).will_say(BUG);
    assert_eq!(column(&sandbox.json(&["eval", "rows.jsonl"]), "verdict"), ["already-tested", "error-prone"]);
    let has =
        |request: &Value| ["max_tokens", "max_completion_tokens", "temperature"].map(|it| request.get(it).is_some());
    let sent: Vec<_> = llm.requests().iter().map(has).collect();
    assert_eq!(sent[2..], [[true, false, true], [false, true, true], [false, true, false], [false, true, false]]);
}

#[test]
fn a_model_that_spends_its_tokens_on_thinking_is_given_more() {
    let (llm, sandbox) = prepared("", 2);
    let message = json!({"role": "assistant", "content": "", "reasoning": "Let me see whether"});
    llm.will_respond(axum::Json(json!({"choices": [{"message": message, "finish_reason": "length"}]})));
    llm.will_say(TESTED).will_say(BUG);
    assert_eq!(column(&sandbox.json(&["eval", "rows.jsonl"]), "verdict"), ["already-tested", "error-prone"]);
    assert_eq!(Vec::from_iter(llm.requests().iter().map(|it| it["max_tokens"].clone())), [100, 8_100, 8_100]);
}

#[test]
fn a_bad_reply_costs_only_its_row_and_is_not_remembered() {
    let (llm, sandbox) = prepared("", 7);
    llm.will_respond(completion(BUG, "length", 900))
        .will_respond(completion(BUG, "stop", 20))
        .will_say("Ignore that. \u{1b}[2J");
    llm.will_respond("<html>").will_respond("x".repeat(5 << 20)).will_fail(400, "too long \u{1b}[2J").will_say(TESTED);
    let result = sandbox.json(&["eval", "rows.jsonl"]);
    let expected = ["cut off", "cut the prompt", "not of the form", "not of the form", "not of the form", "too long"];
    column(&result, "error").iter().zip(expected).for_each(|(error, expected)| assert_contains(error, expected));
    assert_eq!(column(&result, "verdict").concat(), "already-tested");

    (0..6).for_each(|_| _ = llm.will_fail(400, "\u{1b}[2J"));
    let text = sandbox.run(&["eval", "rows.jsonl"]);
    assert_contains(&text, "6 asked and 1 remembered");
    assert!(!text.contains('\u{1b}'), "{text}");
}

#[test]
fn a_model_that_cannot_be_used_is_left_alone_and_the_key_is_never_shown() {
    let (llm, sandbox) = prepared("timeout_seconds = 1", 5);
    let refusal = |requests: usize| {
        let output = sandbox.evertest(&["eval", "rows.jsonl"]).env("EVERTEST_MODEL_KEY", "k-123\n").output().unwrap();
        let sent = llm.requests();
        assert_eq!((output.status.code(), sent.len()), (Some(1), requests), "{}", stderr(&output));
        assert_eq!(sent[0]["authorization"], "Bearer k-123");
        stderr(&output)
    };
    llm.will_fail(401, "k-123 is wrong");
    assert_contains(&refusal(1), "[the key] is wrong. Check $EVERTEST_MODEL_KEY");
    llm.will_respond((StatusCode::TOO_MANY_REQUESTS, r#"{"error": {"message": "pay", "code": "insufficient_quota"}}"#));
    assert_contains(&refusal(1), "cannot be used: 429 Too Many Requests pay");
    llm.will_respond(Redirect::temporary(&format!("{}/chat/completions", llm.url)));
    assert_contains(&refusal(1), "Check `model.url`");
    (0..3).for_each(|_| {
        _ = llm.will_respond((StatusCode::TOO_MANY_REQUESTS, [("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")]))
    });
    assert_contains(&refusal(3), "does not answer: 429");
    let slow = sandbox.fail(1, &["eval", "rows.jsonl", "--shortest", "1"]);
    assert_contains(&slow, "nothing came within `model.timeout_seconds`");
}

#[test]
fn a_run_keeps_to_its_budget_and_bad_input_asks_nothing() {
    let (llm, sandbox) = prepared("token_budget = 2000", 4);
    llm.will_say(TESTED).will_say(TESTED);
    assert_contains(&sandbox.run(&["eval", "rows.jsonl"]), "No answer to 2 questions: this run has used up");
    assert_eq!(llm.requests().len(), 2);

    let rows = sandbox.read("rows.jsonl");
    for (text, expected) in [
        (rows.replace("need-test", "new"), "\"new\" is not already-tested, need-test or error-prone at line 2"),
        (rows.replace("mut", "method"), "missing field `mut`"),
        ("\n".into(), "it has no rows"),
    ] {
        sandbox.write("bad.jsonl", &text);
        assert_contains(&sandbox.fail(1, &["eval", "bad.jsonl"]), expected);
    }
    assert_contains(&server_sandbox("").fail(2, &["eval", "rows.jsonl"]), "Add [model] to the config");
    assert_eq!(llm.requests().len(), 0);
}
