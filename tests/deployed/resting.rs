//! Hot code loses most of its probes, and none of its news.

use super::rig::*;

#[test]
fn a_resting_method_still_reports_a_new_branch_its_helpers_and_a_crash_and_a_rule_wakes_it() {
    let (project, machine) = (project(0, 0), server(&ports()));
    let daemon = Daemon::start(&machine, machine.evertest(&["collector"]));
    let mut application = Application::start(&project, &daemon.agents, "", &[]);
    let resting = || daemon.api("agents")[0]["resting_methods"].as_u64();
    until("the hot method and its helper rest", || {
        assert_eq!(application.call("Hot spin 20"), "spun true");
        resting() >= Some(2)
    });

    for (grams, printed) in [(6_000, "40"), (777, "0"), (0, "ArithmeticException")] {
        assert_eq!(application.call(&format!("Hot fee {grams}")), printed);
        let is_it = |entry: &serde_json::Value| entry["capture"]["before"]["arguments"][0]["int_value"] == grams;
        let entry =
            eventually(&format!("the call with {grams} is stored"), || daemon.of("#fee").into_iter().find(is_it));
        assert_eq!(entry["capture"]["late"], true);
    }

    daemon.json(&project, &["sampling", "set", "scenarios_per_behaviour=4"]);
    until("they are awake", || resting() == Some(0));
    application.call("Hot fee -5");
    until("it is sampled again", || serde_json::to_string(&daemon.of("#fee")).unwrap().contains("\"int_value\":-5"));
}
