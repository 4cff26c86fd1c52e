//! Tests tokens, TLS, requests from other origins, and forged scenarios and bundles.

use std::{fs, os::unix::fs::symlink};

use evertest_proto::{
    Batch, EnumConstant, Heap, MethodId, Node, Scenario, StaticRead, Value, node,
    value::Kind::{self, ClassName, Constant},
};
use evertest_web::api::scenarios::Entry;

use super::{harness::*, wire};
use crate::sandbox::*;

const ROLES: [&str; 4] = ["agents", "readers", "ci", "operators"];

/// Writes `ca.crt`, and `server.crt` and `server.key` for 127.0.0.1.
pub fn make_certificate(sandbox: &Sandbox) {
    let issue = |words: &str| {
        let start = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2";
        succeed(sandbox.command("openssl").args(start.split(' ').chain(words.split(' '))))
    };
    issue("-subj /CN=authority -keyout ca.key -out ca.crt");
    issue(
        "-subj /CN=server -keyout server.key -out server.crt -CA ca.crt -CAkey ca.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    );
}

fn with_tokens(config: &str) -> Sandbox {
    let machine = server_sandbox(&format!(
        "{config}[tokens]\n{}",
        ROLES.map(|role| format!("{role} = ['{role}.token']\n")).concat()
    ));
    // The files have a byte order mark and CRLF, as an editor on Windows saves them.
    ROLES
        .iter()
        .for_each(|role| machine.write(&format!("{role}.token"), &format!("\u{feff}the-token-of-the-{role}\r\n")));
    machine
}

#[test]
fn each_token_opens_only_the_routes_of_its_role() {
    for (table, command) in [("collector", "collector"), ("web", "analyzer"), ("web", "serve")] {
        assert_contains(
            &server_sandbox(&format!("[{table}]\nlisten = '0.0.0.0:0'")).fail(2, &[command]),
            "so it needs tokens",
        );
    }
    let machine = with_tokens(&listen_config());
    let mut daemon = Daemon::start(&machine, machine.evertest(&["collector"]));
    let routes = [
        ("GET", "/healthz", "none agents readers ci operators"),
        ("GET", "/readyz", "none agents readers ci operators"),
        ("GET", "/", "readers operators"),
        ("GET", "/metrics", "readers operators"),
        ("GET", "/api/v1/scenarios", "readers operators"),
        ("GET", "/api/v1/sampling", "readers operators"),
        ("GET", "/api/v1/bundles/latest", "readers ci operators"),
        ("PUT", "/api/v1/baseline", "ci operators"),
        ("PUT", "/api/v1/chunks/0", "ci operators"),
        ("POST", "/api/v1/dismissals", "ci operators"),
        ("POST", "/scenarios/0", "ci operators"),
        ("POST", "/sampling", "operators"),
        ("POST", "/api/v1/sampling", "operators"),
        ("POST", "/api/v1/erasures", "operators"),
    ];
    for role in ["none"].into_iter().chain(ROLES) {
        daemon.token = format!("the-token-of-the-{role}");
        for (method, path, roles) in routes {
            let (status, _) = send_request(daemon.request(method, &format!("{path}?service=app")));
            assert_eq!(![0, 401, 403].contains(&status), roles.contains(role), "{role}: {method} {path}: {status}");
        }
        let sent = wire::send_batch(&daemon.agents, "app", &daemon.token, Batch::default());
        assert_eq!(sent.err().map(|status| status.code()), (role != "agents").then_some(tonic::Code::Unauthenticated));
    }
    let set = daemon.json(&machine, &["--service", "app", "sampling", "set", "depth=3"]);
    assert_eq!(set["live_rules"][0]["who"], "operators (operator)");

    assert_contains(&stderr(&daemon.remote(&machine, &["erase"]).output().unwrap()), "name the service to erase");

    daemon.token.clear();
    let in_browser =
        || send_request(daemon.request("GET", "/").basic_auth("anyone", Some("the-token-of-the-readers"))).0;
    assert_eq!(in_browser(), 200);
    machine.write("readers.token", "a-token-that-replaces-it");
    until("the old token is void", || in_browser() == 401);
}

#[test]
fn a_token_that_cannot_be_read_is_revoked_and_no_route_becomes_public() {
    let machine = with_tokens(&listen_config());
    let daemon = Daemon::start(&machine, machine.evertest(&["collector"]));
    let status = |token: &str| send_request(daemon.request("GET", "/api/v1/services").bearer_auth(token)).0;
    let config = machine.read("evertest.toml");
    machine.write("evertest.toml", &format!("{config}[a mistake"));
    fs::remove_file(machine.path("readers.token")).unwrap();
    until("the deleted token is void", || status("the-token-of-the-readers") == 401);
    assert_eq!(status("the-token-of-the-operators"), 200);
    machine.write("operators.token", "");
    until("the emptied token is void", || status("the-token-of-the-operators") == 401);

    machine.write("evertest.toml", config.split("[tokens]").next().unwrap());
    until("the unlisted token is void", || status("the-token-of-the-ci") == 401);
    assert_eq!(send_request(daemon.request("GET", "/")).0, 401);
    assert!(wire::send_batch(&daemon.agents, "app", "", Batch::default()).is_err());
}

#[test]
fn a_command_reaches_loopback_without_the_proxy() {
    let machine = server_sandbox(&listen_config());
    let daemon = Daemon::start(&machine, machine.evertest(&["collector"]));
    let mut command = daemon.remote(&machine, &["--service", "app", "scenarios", "--json"]);
    assert_eq!(succeed(behind_a_dead_proxy(&mut command)).trim(), "[]");
}

#[test]
fn both_ports_speak_tls() {
    for jdk in newer_and_java_8() {
        let (project, machine) = (
            fleet_project(0, 0).on(jdk),
            with_tokens(&format!("{}[tls]\ncertificate = 'server.crt'\nkey = 'server.key'\n", listen_config())),
        );
        make_certificate(&machine);
        ["ca.crt", "agents.token", "readers.token"].iter().for_each(|file| project.write(file, &machine.read(file)));
        let daemon = Daemon::start(&machine, machine.evertest(&["collector"]));
        let mut application =
            Application::start(&project, &daemon.agents, ",token_file=agents.token,ca_file=ca.crt", &[]);
        application.call("Rates band 500");

        let reading = ["--server", &daemon.web, "--token-file", "readers.token", "scenarios"];
        until("it has come", || project.run(&[&reading[..], &["--ca-file", "ca.crt"]].concat()).contains("Rates#band"));
        assert_contains(&project.fail(1, &reading), "certificate");
        assert_eq!(send_request(client().build().unwrap().get(daemon.web.replace("https", "http") + "/healthz")).0, 0);
        let in_the_clear = daemon.agents.replace("https", "http");
        assert!(wire::send_batch(&in_the_clear, "app", "the-token-of-the-agents", Batch::default()).is_err());
    }
}

#[test]
fn without_tokens_only_this_origin_is_answered() {
    let machine = server_sandbox(&listen_config());
    let daemon = Daemon::start(&machine, machine.evertest(&["collector"]));
    let set = |name: &str, value: &str| {
        let request =
            daemon.request("POST", "/sampling?service=app").header("content-type", "application/x-www-form-urlencoded");
        send_request(request.header(name, value).body("scope=&key=depth&value=3")).0
    };
    for (name, value) in [
        ("host", "rebound.example"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("sec-fetch-site", "same-site"),
    ] {
        assert_eq!(set(name, value), 403, "{name}: {value}");
    }
    assert_eq!(daemon.api("sampling?service=app")["revision"], 0);
    assert_eq!(set("origin", &daemon.web), 200);
}

#[test]
fn a_forged_scenario_chooses_no_code_and_its_text_stays_text() {
    // The class path gets a library whose classes end the verifier as soon as any of their code runs.
    let project = fleet_project(0, 0);
    let blow = "{ long[] all = new long[1 << 30]; }";
    project.write("library/Bomb.java", &format!("package library; public class Bomb extends java.util.ArrayList<String> {{ public static Bomb ONE; static {blow} public static void go() {{}} }}"));
    project.write("library/Fuse.java", &format!("package library; public enum Fuse {{ LIT; static {blow} }}"));
    succeed(project.command(project.tool("javac")).args([
        "--release",
        "11",
        "-d",
        "built",
        "library/Bomb.java",
        "library/Fuse.java",
    ]));
    succeed(project.command(project.tool("jar")).args(["cf", "library.jar", "-C", "built", "."]));
    project.configure(&listen_config());
    project.edit("evertest.toml", "classpath = [", "classpath = ['library.jar', ");
    let daemon = Daemon::start(&project, project.evertest(&["collector"]));
    let text = "a*/\\u002a/\"+\u{1b}[2J\u{9b}\u{202e}';--?<b>";
    let mut application = Application::start(&project, &daemon.agents, ",redact_keep=a;2J;b", &[]);
    application.call(&format!("Rates label {text}"));
    let Entry { behaviour, capture, id, .. } = serde_json::from_value(daemon.stored("#label")).unwrap();

    let value = |kind| Value { kind: Some(kind) };
    let mut forged: Vec<Scenario> = Vec::new();
    let mut forge = |argument: Kind, nodes: Vec<Node>, change: &dyn Fn(&mut Scenario)| {
        let (mut behaviour, mut capture) = (behaviour.clone(), capture.clone());
        let before = capture.before.as_mut().unwrap();
        (before.arguments, before.heap, behaviour.shape) =
            (vec![value(argument)], Some(Heap { nodes }), vec![forged.len().to_string()]);
        (capture.late, capture.after) = (true, None);
        forged.push(Scenario { behaviour: Some(behaviour), capture: Some(capture) });
        change(forged.last_mut().unwrap());
    };
    let node = |name: &str, kind: node::Kind, items| {
        vec![Node { r#type: name.into(), kind: kind.into(), items, ..Default::default() }]
    };
    for kind in [node::Kind::Object, node::Kind::List, node::Kind::JdkValue] {
        forge(Kind::Node(0), node("library.Bomb", kind, Vec::new()), &|_| {});
        let file = value(Kind::Text(project.path("written").to_str().unwrap().into()));
        forge(Kind::Node(0), node("java.io.FileOutputStream", kind, vec![file]), &|_| {});
    }
    for (r#type, name) in [("library.Bomb", "ONE"), ("library.Fuse", "LIT")] {
        forge(Constant(EnumConstant { r#type: r#type.into(), name: name.into() }), Vec::new(), &|_| {});
    }
    forge(ClassName("library.Bomb".into()), Vec::new(), &|_| {});
    forge(Kind::IntValue(1), Vec::new(), &|scenario| {
        let read = StaticRead {
            class_name: "library.Bomb".into(),
            field: "ONE".into(),
            value: Some(Value::default()),
            ..Default::default()
        };
        scenario.capture.as_mut().unwrap().static_reads.push(read);
        scenario.behaviour.as_mut().unwrap().paths[0].fingerprint += 1;
    });
    for (class_name, name, descriptor) in [("library.Bomb", "go", "()V"), ("java.lang.System", "exit", "(I)V")] {
        let method = MethodId { class_name: class_name.into(), name: name.into(), descriptor: descriptor.into() };
        forge(Kind::IntValue(1), Vec::new(), &|scenario| {
            scenario.behaviour.as_mut().unwrap().method = Some(method.clone())
        });
    }
    assert!(wire::send(&daemon.agents, "app", forged.clone()).unwrap().refused.is_empty());
    let mut with_code = forged[0].clone();
    with_code.capture.as_mut().unwrap().written = Some(Default::default());
    assert_eq!(wire::send(&daemon.agents, "app", vec![with_code]).unwrap().refused["it is marked as invented"], 1);

    let manifest = project.bundle();
    let stopped = |manifest: &serde_json::Value| {
        let reasons = of_method(&manifest["skipped"], "", "reason");
        reasons
            .iter()
            .filter(|reason| reason.contains("verifier down") || reason.contains("the replay tried to"))
            .count()
    };
    assert_eq!(stopped(&manifest), 0, "{manifest:#}");
    // The bundle keeps only one of these like tests, so all that were written are read.
    let scenarios = project.json(&["scenarios"]);
    let code =
        String::from_iter(scenarios.as_array().unwrap().iter().flat_map(|it| it["analysis"]["test"]["code"].as_str()));
    assert!(!code.contains("library") && !code.contains("FileOutputStream") && code.contains("[2J"), "{code}");
    assert_contains(&manifest.to_string(), "needs a library.Bomb, which the project's code never refers to");
    project.assert_bundle_matches_manifest(&manifest);
    for shown in [project.run(&["explain", &id]), project.run(&["explain", &id, "--json"])] {
        assert!(shown.contains("[2J") && !shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{shown}");
    }
    assert_eq!(daemon.api("scenarios?method=%27%20OR%201;--?\\&service=%27?")["scenarios"], serde_json::json!([]));

    // Once the project itself uses the class, a scenario may hold one.
    project.write("classes/fleet/Uses.java", "package fleet; class Uses { library.Bomb bomb; }");
    succeed(project.command(project.tool("javac")).args([
        "--release",
        "11",
        "-cp",
        "library.jar",
        "classes/fleet/Uses.java",
    ]));
    assert!(stopped(&project.bundle()) > 0);
}

#[test]
fn a_forged_bundle_cannot_make_apply_leave_the_project() {
    let (project, outside) = (Sandbox::with_program("findings"), Sandbox::empty());
    project.record(&[]);
    let manifest = project.bundle();
    let (clean, test) = (project.read("bundle/manifest.json"), manifest["tests"][0]["test"].as_str().unwrap());
    for name in ["../../Escaped#a".into(), format!("{}#a", outside.path("Escaped").display())] {
        project.write("bundle/manifest.json", &clean.replace(test, &name));
        assert_contains(&project.fail(1, &["apply", "bundle"]), "which is no Java name");
    }
    project.write(
        "bundle/manifest.json",
        &clean.replace("\"module\": \".\"", &format!("\"module\": {:?}", outside.path(""))),
    );
    symlink(outside.path(""), project.path("bundle/resources/link")).unwrap();
    assert_contains(&project.fail(1, &["apply", "bundle"]), "is a link");
    fs::remove_file(project.path("bundle/resources/link")).unwrap();
    project.run(&["apply", "bundle"]);
    assert!(outside.files("").is_empty() && !project.tests_in("test").is_empty());
}
