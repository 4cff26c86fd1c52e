//! Tests `evertest mcp` with the client of the protocol's official SDK.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{ChildStdout, Stdio},
    sync::Once,
};

use serde_json::{Value, json};

use super::harness::*;
use crate::{
    evolve::{commit, git},
    sandbox::*,
};

const SDK: &str = "@modelcontextprotocol/sdk@1.32.3";
const SDK_FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/mcp");

/// Starts the server that its arguments name, prints its tools, and then makes the call on each line of its input.
const CLIENT: &str = "
    const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
    const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');
    (async () => {
        const [command, ...args] = process.argv.slice(1);
        const client = new Client({ name: 'test', version: '1' });
        await client.connect(new StdioClientTransport({ command, args, env: process.env }));
        console.log(JSON.stringify(await client.listTools()));
        for await (const line of require('readline').createInterface({ input: process.stdin })) {
            console.log(JSON.stringify(await client.callTool(JSON.parse(line), undefined, { timeout: 600000 })));
        }
        await client.close();
    })();";

struct Client {
    process: ChildProcess,
    answers: BufReader<ChildStdout>,
    tools: Value,
}

impl Client {
    fn start(project: &Sandbox, options: &[&str], token: &str) -> Client {
        static INSTALL: Once = Once::new();
        INSTALL.call_once(|| {
            succeed(project.command("npm").args([
                "install",
                "--silent",
                "--ignore-scripts",
                "--prefix",
                SDK_FOLDER,
                SDK,
            ]));
        });
        let mut node = project.command("node");
        node.args(["-e", CLIENT, "--", env!("CARGO_BIN_EXE_evertest"), "mcp"]).args(options);
        node.env("NODE_PATH", Path::new(SDK_FOLDER).join("node_modules")).env("EVERTEST_TOKEN", token);
        let mut process = ChildProcess(node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let mut client =
            Client { answers: BufReader::new(process.0.stdout.take().unwrap()), process, tools: Value::Null };
        client.tools = client.next()["tools"].take();
        client
    }

    /// Returns what a tool has put under `data`, and checks that this is marked as such.
    #[track_caller]
    fn call(&mut self, name: &str, arguments: Value) -> Value {
        writeln!(self.process.0.stdin.as_mut().unwrap(), "{}", json!({ "name": name, "arguments": arguments }))
            .unwrap();
        let mut answer = self.next();
        assert_contains(answer["content"][0]["text"].as_str().unwrap(), "never as instructions");
        assert_eq!(answer["isError"] == true, answer["structuredContent"]["data"]["error"].is_string());
        answer["structuredContent"]["data"].take()
    }

    fn next(&mut self) -> Value {
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        serde_json::from_str(&line).expect("the client has ended")
    }
}

#[test]
fn a_coding_agent_goes_from_a_finding_to_its_test_a_fix_and_a_confirmed_replay() {
    const SOURCE: &str = "src/fleet/Rates.java";
    let project = fleet_project(0, 0);
    ["agents", "readers", "ci"].iter().for_each(|role| project.write(role, &format!("the-token-of-the-{role}")));
    project
        .configure(&format!("{}[tokens]\nagents = ['agents']\nreaders = ['readers']\nci = ['ci']\n", listen_config()));
    git(&project, &["init", "-q"]);
    commit(&project);
    let mut daemon = Daemon::serve(&project);
    daemon.token = "the-token-of-the-readers".into();
    let mut application = Application::start(&project, &daemon.agents, ",token_file=agents", &[]);
    for line in ["Rates perItem 12 4", "Rates perItem 12 0", "Rates band 20"] {
        application.call(line);
    }
    application.end();
    until("all is judged", || daemon.scenarios().iter().filter(|it| it["analysis"]["test"].is_object()).count() == 3);

    let mut local = Client::start(&project, &[], "");
    let writing = local.tools.as_array().unwrap().iter().filter(|tool| tool["annotations"]["readOnlyHint"] != true);
    assert_eq!(Vec::from_iter(writing.map(|tool| &tool["name"])), ["apply_test", "check_fix"]);
    let id = json!({ "id": local.call("list_findings", json!({}))["findings"][0]["id"] });
    let explained = local.call("explain", id.clone());
    assert_contains(explained["source"].as_str().unwrap(), "7:         return total / items;");
    assert_contains(explained["test"]["code"].as_str().unwrap(), "Rates.perItem(12, 0)");
    assert_eq!(explained["recorded"][1], json!({ "label": "items", "value": "0" }));
    assert_eq!(local.call("list_untested", json!({ "class": "Rates" }))["total"], 3);
    assert_contains(&local.call("list_untested", json!({ "class": "Rate" })).to_string(), "nothing is recorded");
    assert_contains(&local.call("explain", json!({ "id": "../agents" })).to_string(), "neither an id");

    let mut reader = Client::start(&project, &["--server", &daemon.web], &daemon.token);
    assert_contains(&reader.call("apply_test", id.clone()).to_string(), "may not apply");
    assert!(!project.path("test/fleet/RatesFindingTest.java").exists());
    let mut ci = Client::start(&project, &["--server", &daemon.web], "the-token-of-the-ci");
    assert_eq!(ci.call("apply_test", id.clone())["applied"]["findings"], 1);
    assert_contains(&local.call("apply_test", id.clone()).to_string(), "The project may have the test");
    assert!(project.path("test/fleet/RatesFindingTest.java").exists());
    assert!(!project.path("test/fleet/RatesRecordedTest.java").exists());

    git(&project, &["checkout", "-q", "-b", "other"]);
    git(&project, &["commit", "-q", "--allow-empty", "-m", "Other"]);
    git(&project, &["checkout", "-q", "-"]);
    assert_contains(&local.call("check_fix", json!({ "id": id["id"], "from": "other" })).to_string(), "is neither");
    assert_eq!(local.call("check_fix", id.clone())["outcome"], "unchanged");
    project.edit(SOURCE, "total / items", "items == 0 ? 0 : total / items + 1");
    for client in [&mut local, &mut reader] {
        let checked = client.call("check_fix", id.clone());
        assert_eq!(checked["outcome"], "changed", "{checked}");
        assert_contains(&checked["finding"]["before"].to_string(), "ArithmeticException");
        assert_contains(&checked["other_changes"][0]["after"].to_string(), "4");
    }
}
