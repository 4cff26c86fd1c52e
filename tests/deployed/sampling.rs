//! Tests that sampling rules reach a running agent.

use std::{thread, time::Duration};

use super::harness::*;
use crate::sandbox::*;

/// Waits the five seconds within which the manual promises a rule to be in force. That deadline is what is tested.
fn wait_for_rules_deadline() {
    thread::sleep(Duration::from_secs(5));
}

#[test]
fn rules_from_a_command_or_the_config_are_in_force_within_five_seconds() {
    let (project, config) = (fleet_project(2, 3), listen_config() + "[redact]\nmode = 'rules'\n");
    let machine = server_sandbox(&config);
    let daemon = Daemon::start(&machine, machine.evertest(&["collector"]));
    let mut application =
        Application::start(&project, &daemon.agents, ",exclude=fleet.Main;fleet.Part1,redact_mode=rules", &[]);
    application.call("Rates band 1");
    daemon.stored("#band");

    let set = |arguments: &[&str]| succeed(&mut daemon.remote(&project, &[&["sampling"], arguments].concat()));
    assert_contains(&set(&["set", "enabled=false", "--scope", "fleet.Part0"]), "It reaches 1 live agent");
    set(&["set", "enabled=true", "--scope", "fleet.Part0#step1"]);
    set(&["set", "enabled=true", "--scope", "fleet.Part1"]);
    // A local command works beside a running daemon.
    machine.run(&["sampling", "set", "redact_names=ticket"]);
    machine.write(
        "evertest.toml",
        &format!("{config}[[sampling.rules]]\nscope = 'fleet.Rates#surcharge'\nenabled = false"),
    );
    wait_for_rules_deadline();
    for line in ["Part0 step0 1", "Part1 step0 1", "Rates surcharge 1", "Part0 step1 1", "Rates check hunter TCK-alpha"]
    {
        application.call(line);
    }
    let capture = daemon.stored("#check")["capture"].to_string();
    assert!(!capture.contains("hunter") && !capture.contains("TCK-alpha"), "{capture}");
    let methods: Vec<_> = daemon.scenarios().iter().map(|entry| entry["method"].as_str().unwrap().to_owned()).collect();
    assert_eq!(methods, ["fleet.Part0#step1", "fleet.Rates#band", "fleet.Rates#check"]);

    set(&["unset", "enabled", "--scope", "fleet.Part0"]);
    set(&["unset", "redact_names"]);
    machine.write("evertest.toml", &format!("{config}[sampling]\ndepth = 0"));
    wait_for_rules_deadline();
    for line in ["Rates surcharge 1", "Rates check Hunter2 beta", "Part0 step0 1"] {
        application.call(line);
    }
    daemon.stored("Part0#step0");
    let checks = serde_json::to_string(&daemon.of("#check")).unwrap();
    assert!(checks.contains("beta") && !checks.contains("Hunter2"), "the agent's own rule stays: {checks}");
    assert!(daemon.of("#surcharge").is_empty(), "a config with a mistake changes nothing");
    assert_eq!(daemon.metric("drops_total{reason=\"config with a mistake\""), 1.0);
    assert_eq!(daemon.api("agents")[0]["rules_revision"], 6);

    let shown = set(&["show"]);
    for line in [
        "machine (operator): unset enabled for fleet.Part0",
        ": reload enabled=false for fleet.Rates#surcharge",
        "(operator): set redact_names=ticket",
    ] {
        assert_contains(&shown, line);
    }
    for (arguments, message) in [
        (&["set", "depth=4", "include=java"][..], "there is no key `include`"),
        (&["set", "depth=99"], "between 1 and 32"),
        (&["set", "depth"], "write it like enabled=false"),
        (&["set", "depth=4", "--scope", "fleet.*"], "no package, class or method"),
        (&["unset", "depth"], "no live rule sets `depth`"),
    ] {
        assert_contains(&project.fail(2, &[&["--server", &daemon.web, "sampling"], arguments].concat()), message);
    }
    assert_eq!(daemon.api("sampling")["in_force"]["depth"], "8");

    machine.write("evertest.toml", &config.replace("'rules'", "'strict'"));
    wait_for_rules_deadline();
    application.call("Rates label Zanzibar");
    assert_eq!(daemon.stored("#label")["capture"]["before"]["arguments"][0]["text"]["utf8"], "Anywhere");
}

#[test]
fn an_agent_backs_off_to_its_budget_and_catches_up_when_that_is_lifted() {
    let (project, machine) = (fleet_project(1, 20), server_sandbox(&listen_config()));
    let daemon = Daemon::start(&machine, machine.evertest(&["collector"]));
    daemon.json(&project, &["sampling", "set", "overhead_percent=0.001"]);
    let mut application = Application::start(&project, &daemon.agents, "", &[]);
    application.call("Part0 step0 0");
    until("the agent has the rule", || daemon.api("agents")[0]["rules_revision"] == 1);
    let mut call_all = || (0..20).for_each(|n| assert_eq!(application.call(&format!("Part0 step{n} 0")), "1"));
    call_all();
    until("the agent says why", || daemon.api("agents")[0]["drops"]["overhead budget"].as_u64() > Some(10));
    assert!(daemon.scenarios().len() < 10 && daemon.metric("agent_drops_total{reason=\"overhead budget\"") > 10.0);

    daemon.json(&project, &["sampling", "unset", "overhead_percent"]);
    until("all have come", || {
        call_all();
        daemon.scenarios().len() == 20
    });
}

#[test]
fn a_restarted_jvm_learns_a_secret_from_a_stored_behaviour_once_a_setting_names_it() {
    let config = listen_config() + "[redact]\nmode = 'rules'\n";
    let (project, machine) = (fleet_project(1, 1), server_sandbox(&config));
    let daemon = Daemon::start(&machine, machine.evertest(&["collector"]));
    let run = |options: &str, lines: &[&str]| {
        let mut application =
            Application::start(&project, &daemon.agents, &format!(",redact_mode=rules{options}"), &[]);
        lines.iter().for_each(|line| drop(application.call(line)));
        application.end();
    };
    run("", &["Rates label Timbuktu"]);
    assert_contains(&daemon.stored("#label")["capture"].to_string(), "Timbuktu");

    run(",redact_names=content", &["Rates label Zanzibar", "Rates check letters Zanzibar"]);
    let capture = daemon.stored("#check")["capture"].to_string();
    assert!(!capture.contains("Zanzibar"), "{capture}");
}

#[test]
fn a_restarted_jvm_counts_what_is_stored_and_captures_only_what_is_new() {
    let (project, machine) = (fleet_project(1, 1), server_sandbox(&listen_config()));
    let daemon = Daemon::start(&machine, machine.evertest(&["collector"]));
    let run = |lines: &[&str]| {
        let mut application = Application::start(&project, &daemon.agents, "", &[]);
        lines.iter().for_each(|line| drop(application.call(line)));
        application.end();
        ["stored", "duplicate"].map(|outcome| daemon.metric(&format!("scenarios_total{{outcome=\"{outcome}\"")))
    };
    assert_eq!(run(&["Rates band 20", "Rates surcharge 2"]), [2.0, 0.0]);
    assert_eq!(run(&["Rates band 30", "Rates surcharge 2"]), [2.0, 0.0]);
    assert_eq!(daemon.stored("#surcharge")["calls"], 2);

    // A call that names a secret is captured in each run, so that the secret is known in other calls.
    let before = run(&["Rates check letters first"]);
    assert_eq!(run(&["Rates check letters first"]).iter().sum::<f64>(), before.iter().sum::<f64>() + 1.0);

    run(&["Rates band 30", "Rates band 3000", "Rates perItem 1 0"]);
    assert_eq!((daemon.of("#band").len(), daemon.of("#perItem").len()), (2, 1));

    machine.run(&["--service", "app", "erase", "--method", "fleet.Rates#surcharge"]);
    until("what was erased is captured again", || {
        run(&["Rates surcharge 2"]);
        !daemon.of("#surcharge").is_empty()
    });
}
