//! Tests whole projects on stacks other than Java with JUnit 5: TestNG, old JUnit and Mockito, and Kotlin.

use std::fs;

use evertest_cluster::jdk_version;
use serde_json::Value;

use crate::{
    evolve::{commit, git},
    sandbox::*,
    users_build::maven,
};

const FEES: &str = "src/main/java/com/acme/Fees.java";
const KOTLIN_METHODS: [&str; 6] = ["heavy", "noteLength", "perGram", "perItem", "price", "weight"];
const JUPITER: [&str; 3] = ["org.junit.jupiter", "junit-jupiter", "5.14.5"];

/// Copies a program's sources into a Maven project, whose POM is the shop example's with these dependencies and plugins.
fn project(program: &str, dependencies: &[[&str; 3]], plugins: &str) -> Sandbox {
    let (sandbox, pom) = (Sandbox::empty(), fs::read_to_string(repository("examples/shop/pom.xml")).unwrap());
    sandbox.copy(&repository(&format!("tests/programs/{program}/src")), "src");
    let listed = String::from_iter(dependencies.iter().map(|[group, artifact, version]| {
        format!("<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version></dependency>")
    }));
    let (before, after) = (pom.split_once("<dependencies>").unwrap().0, pom.split_once("</dependencies>").unwrap().1);
    let after = after.replacen("<plugins>", &format!("<plugins>{plugins}"), 1);
    sandbox.write("pom.xml", &format!("{before}<dependencies>{listed}</dependencies>{after}"));
    sandbox.write(".gitignore", "target\nbundle\n");
    git(&sandbox, &["init", "-q"]);
    sandbox
}

/// Records `main`, applies the bundle, and checks that Maven passes. Returns the manifest and the tests' sources.
#[track_caller]
fn adopt(sandbox: &Sandbox, main: &str) -> (Value, String) {
    let classpath =
        ["org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath", "-Dmdep.outputFile=target/jars"];
    succeed(sandbox.command("mvn").args(["-B", "compile"]).args(classpath));
    sandbox.run(&["init"]);
    assert_contains(&sandbox.read("evertest.toml"), "\"com.acme\"");
    sandbox.write("evertest.toml", "[project]\nname = 'app'\ninclude = ['com.acme']\n");
    sandbox.run(&["record", "--", "java", "-cp", &format!("target/classes:{}", sandbox.read("target/jars")), main]);
    let manifest = sandbox.bundle();
    sandbox.run(&["apply", "bundle"]);
    assert_contains(&maven(sandbox, "test"), "Failures: 0, Errors: 0");
    let sources = sandbox.files("src/test/java/com").into_values().collect();
    (manifest, sources)
}

fn methods<'a>(manifest: &'a Value, list: &'a str, key: &'a str, value: &'a str) -> Vec<&'a str> {
    let matching = entries(manifest, list).filter(|entry| entry[key] == value);
    let mut names = Vec::from_iter(matching.map(|entry| entry["method"].as_str().unwrap().split('#').nth(1).unwrap()));
    names.sort();
    names.dedup();
    names
}

#[track_caller]
fn assert_noticed(sandbox: &Sandbox, file: &str, old: &str, new: &str) {
    sandbox.edit(file, old, new);
    let output = sandbox.command("mvn").args(["-B", "test"]).output().unwrap();
    assert_contains(&String::from_utf8_lossy(&output.stdout), "<<< FAILURE!");
    sandbox.edit(file, new, old);
}

#[test]
fn a_project_that_runs_testng_gets_tests_for_it_and_can_evolve_them() {
    let libraries =
        [["org.testng", "testng", "7.10.2"], ["junit", "junit", "4.13.2"], ["org.mockito", "mockito-core", "5.24.0"]];
    let sandbox = project("fees", &libraries, "");
    let own =
        "package com.acme; public class OwnTest { @org.testng.annotations.Test public void it_runs() { new Fees(); } }";
    sandbox.write("src/test/java/com/acme/OwnTest.java", own);
    let (manifest, sources) = adopt(&sandbox, "com.acme.Main");
    assert_eq!(methods(&manifest, "tests", "expect", "fail"), ["perItem"]);
    for part in ["assertEquals(Fees.perItem(12, 4), 3);", "= expectThrows(", "@BeforeMethod", "@Ignore(\"Bug: "] {
        assert_contains(&sources, part);
    }
    assert_contains(&sources, "void perItem_returns_");
    assert!(!sources.contains("org.junit"), "{sources}");
    assert_noticed(&sandbox, FEES, "rates.charged(zone, cents);", "// Nobody is told.");

    commit(&sandbox);
    sandbox.edit(FEES, "total / items", "total / items + 1");
    sandbox.run(&["evolve", "--from", "HEAD", "--accept", "--write", "--json"]);
    assert_contains(
        &sandbox.read("src/test/java/com/acme/FeesRecordedTest.java"),
        "assertEquals(Fees.perItem(12, 4), 4);",
    );
}

#[test]
fn old_junit_and_mockito_get_tests_with_what_they_have() {
    let sandbox = project("fees", &[["junit", "junit", "4.12"], ["org.mockito", "mockito-core", "2.23.4"]], "");
    let (manifest, sources) = adopt(&sandbox, "com.acme.Main");
    assert_eq!(methods(&manifest, "tests", "expect", "pass"), ["balance", "perItem", "quote"]);
    assert_eq!(methods(&manifest, "skipped", "code", "needs_static_mock"), ["due"]);
    let refused = entries(&manifest, "skipped").find(|entry| entry["method"] == "com.acme.Refunds#refund").unwrap();
    assert_contains(refused["reason"].as_str().unwrap(), "final class");
    assert_contains(&sources, "fail(\"Expected IllegalArgumentException\");");
    assert_noticed(&sandbox, FEES, "grams <= 0", "grams < 0");
}

#[test]
fn a_mockito_that_is_older_than_the_jdk_is_quoted_and_its_advice_works() {
    let java_25 = jdks().into_iter().find(|jdk| jdk.as_deref().and_then(jdk_version) == Some(25)).unwrap();
    let sandbox = project("fees", &[JUPITER, ["org.mockito", "mockito-core", "5.11.0"]], "").on(java_25);
    let (manifest, _) = adopt(&sandbox, "com.acme.Main");
    assert_eq!(methods(&manifest, "skipped", "code", "mock_refused"), ["refund"], "{manifest}");
    let refused = entries(&manifest, "skipped").find(|entry| entry["code"] == "mock_refused").unwrap();
    assert_contains(refused["reason"].as_str().unwrap(), "net.bytebuddy.experimental");

    sandbox.edit("pom.xml", "5.11.0", "5.24.0");
    sandbox.run(&["analyze"]);
    sandbox.run(&["bundle", "--out", "later"]);
    let later = serde_json::from_str(&sandbox.read("later/manifest.json")).unwrap();
    assert!(methods(&later, "tests", "expect", "pass").contains(&"refund"), "{later}");
}

#[test]
fn kotlin_under_gradle_gets_tests_that_its_build_runs() {
    let sandbox = Sandbox::empty();
    sandbox.copy(&repository("tests/programs/parcels/src"), "src");
    sandbox.write("settings.gradle", "pluginManagement { repositories { mavenCentral() } }\nrootProject.name = 'app'");
    sandbox.write("gradle.properties", "kotlin.compiler.execution.strategy=in-process");
    sandbox.write(
        "build.gradle",
        &format!(
            "plugins {{ id 'org.jetbrains.kotlin.jvm' version '2.2.21' }}
            repositories {{ mavenCentral() }}
            test {{ useJUnitPlatform() }}
            dependencies {{ testImplementation files({JUNIT:?}), 'org.mockito:mockito-core:5.24.0' }}"
        ),
    );
    sandbox.run(&["init"]);
    assert_contains(&sandbox.read("evertest.toml"), "\"com.acme\"");
    sandbox.write("evertest.toml", "[project]\nname = 'app'\ninclude = ['com.acme']\n");
    succeed(sandbox.command("gradle").args(["--no-daemon", "classes"]));
    let classpath = format!("build/classes/kotlin/main:{}", jar("org.jetbrains.kotlin:kotlin-stdlib:2.2.21"));
    sandbox.run(&["record", "--", "java", "-cp", &classpath, "demo.MainKt"]);
    let manifest = sandbox.bundle();
    assert_eq!(methods(&manifest, "tests", "expect", "pass"), KOTLIN_METHODS, "{manifest}");
    sandbox.run(&["apply", "bundle"]);
    let passing = entries(&manifest, "tests").filter(|test| test["expect"] == "pass").count();
    assert_eq!(sandbox.json(&["baseline"])["tests"], passing);
}

#[test]
fn kotlin_gets_tests_of_its_own_code_and_findings_for_its_own_crashes() {
    let plugin = "<plugin><groupId>org.jetbrains.kotlin</groupId><artifactId>kotlin-maven-plugin</artifactId>
        <version>2.2.21</version><configuration><sourceDirs><sourceDir>src/main/kotlin</sourceDir></sourceDirs></configuration>
        <executions><execution><goals><goal>compile</goal></goals></execution></executions></plugin>";
    let libraries =
        [JUPITER, ["org.jetbrains.kotlin", "kotlin-stdlib", "2.2.21"], ["org.mockito", "mockito-core", "5.24.0"]];
    let sandbox = project("parcels", &libraries, plugin);
    let (manifest, sources) = adopt(&sandbox, "demo.MainKt");
    assert_eq!(
        methods(&manifest, "tests", "expect", "fail"),
        ["heavy", "noteLength", "perGram", "perItem"],
        "{manifest}"
    );
    assert_eq!(methods(&manifest, "tests", "expect", "pass"), KOTLIN_METHODS, "{manifest}");
    assert_eq!(methods(&manifest, "skipped", "code", "only_for_kotlin").len(), 1);
    let heavy =
        entries(&manifest, "tests").find(|test| test["problem"].as_str().is_some_and(|it| it.contains("NoSuch")));
    assert_contains(heavy.unwrap()["problem"].as_str().unwrap(), "Parcels.kt:18");
    assert_contains(&sources, "when(rates.surcharge(\"zone\", null)).thenReturn(40);");
    assert_contains(&sources, "assertEquals(15, parcels.perGram(");
    assert!(!sources.contains("component") && !sources.contains("EmptyList"), "{sources}");
    assert_noticed(&sandbox, "src/main/kotlin/Parcels.kt", "base + surcharge(zone)", "base - surcharge(zone)");
}
