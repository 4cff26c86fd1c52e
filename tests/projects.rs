//! Tests projects as teams have them: with several modules, Gradle, forked suites, and JVMs that are already running.

use std::io::Write;

use crate::{
    collector::start_collector,
    deployed::harness::listen_config,
    evolve::{commit, git},
    sandbox::*,
};

/// Makes a library and an application that uses it. The library has two test classes, with one input each.
fn two_modules() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "rules/src/main/java/com/acme/two/rules/Grade.java",
        "package com.acme.two.rules; public class Grade { public static String of(int points) {
            return points > 90 ? \"A\" : points > 50 ? \"B\" : \"C\"; } }",
    );
    sandbox.write(
        "app/src/main/java/com/acme/two/app/Report.java",
        "package com.acme.two.app; public class Report {
            static String line(int points) { return \"Grade \" + com.acme.two.rules.Grade.of(points); }
            public static void main(String[] a) { for (int points : new int[] {95, 60, 10}) System.out.println(line(points)); } }",
    );
    for (class, grade, points) in [("TopTest", "A", 99), ("MiddleTest", "B", 70)] {
        sandbox.write(
            &format!("rules/src/test/java/com/acme/two/rules/{class}.java"),
            &format!(
                "package com.acme.two.rules; class {class} {{ @org.junit.jupiter.api.Test void grades() {{
                    org.junit.jupiter.api.Assertions.assertEquals(\"{grade}\", Grade.of({points})); }} }}"
            ),
        );
    }
    sandbox
}

/// `classes` is the folder of a module's class files, relative to the module.
fn each_module_gets_its_tests(sandbox: &Sandbox, classes: &str) {
    assert_contains(&sandbox.read("evertest.toml"), "name = \"two\"");
    sandbox.run(&["baseline"]);
    sandbox.run(&["record", "--", "java", "-cp", &format!("rules/{classes}:app/{classes}"), "com.acme.two.app.Report"]);
    let manifest = sandbox.bundle();
    assert_eq!(
        of_method(&sandbox.json(&["scenarios"]), "Grade#of", "verdict"),
        ["need-test", "already-tested", "already-tested"]
    );
    assert_eq!(
        [of_method(&manifest["tests"], "Grade#of", "module"), of_method(&manifest["tests"], "Report#line", "module")],
        [["rules"], ["app"]]
    );

    sandbox.run(&["apply", "bundle"]);
    assert_eq!(sandbox.tests_in("rules/src/test/java"), ["com/acme/two/rules/GradeRecordedTest.java"]);
    assert_eq!(sandbox.tests_in("app/src/test/java"), ["com/acme/two/app/ReportRecordedTest.java"]);
    // The project's own build now runs four tests, and nothing is left to write.
    assert_eq!(sandbox.json(&["baseline"])["tests"], 4);
    assert_eq!(sandbox.json(&["analyze"])["need_test"], 0);
}

fn a_rename_in_each_module_is_followed(sandbox: &Sandbox) {
    sandbox.write(".gitignore", "target\nbuild\n.gradle\nbundle\n");
    git(sandbox, &["init", "-q"]);
    commit(sandbox);
    sandbox.edit("rules/src/main/java/com/acme/two/rules/Grade.java", "String of(", "String earnedBy(");
    for (old, new) in [("Grade.of(", "Grade.earnedBy("), ("String line(", "String row("), ("(line(", "(row(")] {
        sandbox.edit("app/src/main/java/com/acme/two/app/Report.java", old, new);
    }
    let report = sandbox.json(&["evolve", "--from", "HEAD", "--write"]);
    assert_eq!(Vec::from_iter(entries(&report, "tests").map(|it| &it["action"])), ["repaired"; 4], "{report:#}");
    assert_eq!(sandbox.json(&["baseline"])["tests"], 4);
}

#[test]
fn a_maven_project_with_modules_and_a_forked_parallel_suite() {
    let sandbox = two_modules();
    let forked =
        "<configuration><forkCount>2</forkCount><reuseForks>false</reuseForks><properties><configurationParameters>
        junit.jupiter.execution.parallel.enabled=true
        junit.jupiter.execution.parallel.mode.default=concurrent
        </configurationParameters></properties></configuration>";
    let shop = std::fs::read_to_string(repository("examples/shop/pom.xml")).unwrap();
    let modules = "<artifactId>two</artifactId><packaging>pom</packaging><modules><module>app</module><module>rules</module></modules>";
    let surefire = "<artifactId>maven-surefire-plugin</artifactId>";
    sandbox.write(
        "pom.xml",
        &shop.replace("<artifactId>shop</artifactId>", modules).replace(surefire, &format!("{surefire}{forked}")),
    );
    let coordinates =
        |name: &str| format!("<groupId>com.acme</groupId><artifactId>{name}</artifactId><version>1.0</version>");
    for (name, needs) in
        [("rules", String::new()), ("app", format!("<dependency>{}</dependency>", coordinates("rules")))]
    {
        let parent = coordinates("two");
        sandbox.write(
            &format!("{name}/pom.xml"),
            &format!("<project><modelVersion>4.0.0</modelVersion><parent>{parent}</parent><artifactId>{name}</artifactId><dependencies>{needs}</dependencies></project>"),
        );
    }
    sandbox.run(&["init"]);
    each_module_gets_its_tests(&sandbox, "target/classes");
    a_rename_in_each_module_is_followed(&sandbox);
}

#[test]
fn a_gradle_project_with_isolated_modules() {
    let sandbox = two_modules();
    sandbox.write("settings.gradle", "rootProject.name = 'two'\ninclude 'rules', 'app'");
    let module = format!(
        "plugins {{ id 'java' }}\ntest {{ useJUnitPlatform() }}\ndependencies {{ testImplementation files({JUNIT:?}) }}\n"
    );
    sandbox.write("gradle.properties", "org.gradle.unsafe.isolated-projects=true");
    sandbox.write("rules/build.gradle", &module);
    sandbox.write("app/build.gradle", &format!("{module}dependencies {{ implementation project(':rules') }}"));
    sandbox.run(&["init"]);
    each_module_gets_its_tests(&sandbox, "build/classes/java/main");
    a_rename_in_each_module_is_followed(&sandbox);
}

#[test]
fn attach_watches_a_class_that_is_already_loaded() {
    for jdk in agent_jdks() {
        let sandbox = Sandbox::with_program("waiting").on(jdk);
        let javac = ["-parameters", "--release", "8", "-d", "classes", "src/waiting/Main.java"];
        succeed(sandbox.command(sandbox.tool("javac")).args(javac));
        sandbox.configure(&listen_config());
        let mut collector = start_collector(&sandbox);
        let mut program = ChildProcess::start(&mut sandbox.program(&[], &[]));
        wait_for_line(&mut program.0.stdout, "got ready");

        let pid = program.0.id().to_string();
        assert_contains(&sandbox.fail(1, &["attach", &pid, "--collector", "nowhere"]), "Write it as http://host:7417");
        sandbox.run(&["attach", &pid, "--collector", &collector.agents]);
        assert_contains(&sandbox.fail(1, &["attach", &pid]), "already attached");
        assert_contains(&sandbox.fail(1, &["attach", &collector.process.0.id().to_string()]), "is no JVM");

        program.0.stdin.take().unwrap().write_all(b"\n").unwrap();
        wait_for_line(&mut program.0.stdout, "pardon?");
        assert_eq!(wait_for_line(&mut program.0.stdout, "named"), "named line");
        assert!(program.0.wait().unwrap().success());
        collector.stop();
        sandbox.bundle();
        assert_contains(&sandbox.code(), "assertEquals(\"pardon?\", Main.answer(\"\"));");
    }
}

#[test]
fn analysis_on_java_8_says_how_to_name_a_newer_jdk() {
    let sandbox = Sandbox::with_program("secrets").on(newer_and_java_8().pop().unwrap());
    sandbox.record(&[]);
    let output = sandbox.evertest(&["analyze"]).env_remove("EVERTEST_JAVA_HOME").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_contains(&stderr(&output), "is Java 8. Point EVERTEST_JAVA_HOME at JDK 11 or newer");
}
