//! Tests that a backlog holds up no new crash.

use super::harness::*;

/// Outside production each call of these methods takes a second, so a batch of them is never finished.
fn slow_class() -> String {
    let method = |n| format!("static int step{n}(int x) throws Exception {{ pause(); return x + {n}; }}\n");
    let pause = "private static void pause() throws Exception { Thread.sleep(Long.getLong(\"pause\", 1_000)); }";
    format!("package fleet;\nclass Slow {{\n{}{pause}\n}}", String::from_iter((0..90).map(method)))
}

#[test]
fn a_new_crash_gets_its_finding_while_its_own_or_another_service_has_a_backlog() {
    let (project, machine) = (fleet_project(0, 0), server_sandbox(&listen_config()));
    project.write("src/fleet/Slow.java", &slow_class());
    project.compile();
    let daemon = Daemon::serve(&machine);
    let run = |service: &str, calls: &[String]| {
        let mut command = Application::command(&project, &daemon.agents, "", &[]);
        let mut application =
            Application::spawn(command.env("EVERTEST_SERVICE", service).env("JDK_JAVA_OPTIONS", "-Dpause=0"));
        calls.iter().for_each(|call| _ = application.call(call));
        application.end();
    };
    daemon.upload(&project);
    run("busy", &Vec::from_iter((0..90).map(|n| format!("Slow step{n} 1"))));
    project.edit("evertest.toml", "name = 'app'", "name = 'busy'");
    daemon.upload(&project);
    until("the backlog is being worked on", || daemon.metric("queue_depth{queue=\"behaviours\"") >= 90.0);

    for service in ["app", "busy"] {
        run(service, &["Rates perItem 10 0".into()]);
        let scenarios = || daemon.api(&format!("scenarios?service={service}&method=perItem"))["scenarios"].clone();
        until("the crash has its finding", || scenarios()[0]["analysis"]["test"]["problem"].is_string());
    }
    assert!(daemon.metric("queue_depth{queue=\"behaviours\"") >= 90.0);
}
