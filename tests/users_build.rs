//! Tests that a user's build still passes after `apply`, and that evertest runs code as that build does.

use std::fs;

use serde_json::Value;

use crate::{
    evolve::{commit, git},
    sandbox::*,
};

const SOURCE: &str = "src/main/java/com/acme/Desk.java";
const SUREFIRE: &str = "<artifactId>maven-surefire-plugin</artifactId>";
const RECORDED: &str = "src/test/java/com/acme/DeskRecordedTest.java";

/// Makes a Maven project of one class, whose `main` makes these calls. Its POM is the shop example's, with these edits.
fn project(edits: &[(&str, &str)], members: &str, calls: &str) -> Sandbox {
    let (sandbox, pom) = (Sandbox::empty(), fs::read_to_string(repository("examples/shop/pom.xml")).unwrap());
    sandbox.write("pom.xml", &edits.iter().fold(pom, |pom, (old, new)| pom.replace(old, new)));
    let main = format!("public static void main(String[] arguments) {{ {calls} }}");
    sandbox.write(SOURCE, &format!("package com.acme;\npublic class Desk {{\n{members}\n{main}\n}}\n"));
    sandbox.write(".gitignore", "target\nbundle\n");
    git(&sandbox, &["init", "-q"]);
    sandbox
}

#[track_caller]
pub fn maven(sandbox: &Sandbox, goal: &str) -> String {
    succeed(sandbox.command("mvn").args(["-B", goal]))
}

/// Records the project, applies the bundle, and checks that Maven runs all of its tests. Returns the manifest.
#[track_caller]
fn adopt(sandbox: &Sandbox, options: &[&str]) -> Value {
    maven(sandbox, "compile");
    sandbox.run(&["init"]);
    sandbox.run(&[&["record", "--", "java"], options, &["-cp", "target/classes", "com.acme.Desk"]].concat());
    let manifest = sandbox.bundle();
    sandbox.run(&["apply", "bundle"]);
    let tests = entries(&manifest, "tests").count();
    assert_contains(&maven(sandbox, "test"), &format!("Tests run: {tests}, Failures: 0, Errors: 0"));
    manifest
}

/// Edits the source, and returns the status that `evolve` gives each test of `method`.
fn status_after(sandbox: &Sandbox, old: &str, new: &str, method: &str) -> Vec<String> {
    commit(sandbox);
    succeed(sandbox.command("sed").env("LC_ALL", "C").args(["-i", &format!("s/{old}/{new}/"), SOURCE]));
    let output = sandbox.evertest(&["evolve", "--from", "HEAD", "--json"]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", stderr(&output)));
    let own = entries(&report, "tests").filter(|test| test["test"].as_str().unwrap().contains(&format!("#{method}")));
    own.map(|test| test["status"].as_str().unwrap().into()).collect()
}

#[test]
fn tests_are_written_in_the_builds_encoding() {
    let members = r#"static String größe(int n) { return n > 1 ? "groß" : "\u5c0f"; }"#;
    let sandbox = project(&[(">UTF-8<", ">ISO-8859-1<")], members, "größe(2); größe(0);");
    let latin1 = |text: &str| Vec::from_iter(text.chars().map(|it| it as u8));
    fs::write(sandbox.path(SOURCE), latin1(&sandbox.read(SOURCE))).unwrap();
    adopt(&sandbox, &[]);
    let written = String::from_iter(fs::read(sandbox.path(RECORDED)).unwrap().into_iter().map(char::from));
    assert_contains(&written, r#"assertEquals("groß", Desk.größe(2));"#);
    assert_contains(&written, r#""\u5c0f""#);
    assert_contains(&status_after(&sandbox, "n > 1", "n > 2", "größe").concat(), "outdated");

    git(&sandbox, &["checkout", "--", SOURCE]);
    let source = String::from_iter(fs::read(sandbox.path(SOURCE)).unwrap().into_iter().map(char::from));
    fs::write(sandbox.path(SOURCE), latin1(&source.replace("größe", "maß"))).unwrap();
    sandbox.run(&["evolve", "--from", "HEAD", "--write", "--json"]);
    maven(&sandbox, "test");
}

#[test]
fn tests_are_proved_with_the_options_of_the_builds_own() {
    let release = evertest_project::Jdk::find().unwrap().version().unwrap().to_string();
    let options = "<configuration><argLine>-Xmx300m -XX:+UseG1GC -Drate=10 --enable-preview</argLine>
        <systemPropertyVariables><unit>kg</unit></systemPropertyVariables></configuration>";
    let compiler = "<artifactId>maven-compiler-plugin</artifactId>";
    let preview =
        format!("{compiler}<configuration><compilerArgs><arg>--enable-preview</arg></compilerArgs></configuration>");
    let edits = [(SUREFIRE, &*format!("{SUREFIRE}{options}")), (compiler, &preview), (">11<", &format!(">{release}<"))];
    let members = r#"static int fee(int n) { return n * Integer.getInteger("rate", 1); }
        static String label(int n) { return n + System.getProperty("unit", "lb") + " 个"; }"#;
    let sandbox = project(&edits, members, "fee(3); label(3);");
    maven(&sandbox, "compile");
    // This minor version marks a class as using a preview feature, whichever features those are on this JDK.
    let class = sandbox.path("target/classes/com/acme/Desk.class");
    let mut bytes = fs::read(&class).unwrap();
    bytes[4..6].fill(0xff);
    fs::write(class, bytes).unwrap();

    adopt(&sandbox, &["-Drate=10", "-Dunit=kg", "--enable-preview"]);
    assert_contains(&sandbox.read(RECORDED), "assertEquals(30, Desk.fee(3));");
    assert_contains(&sandbox.read(RECORDED), " 个\"");
    assert_eq!(status_after(&sandbox, "n \\* ", "n + ", "fee"), ["outdated"]);
}

#[test]
fn no_test_depends_on_the_folder_or_the_user_that_proved_it() {
    let sandbox = Sandbox::with_program("unreached");
    let members = r#"static String here(String name) { return new java.io.File(name).toURI().toString(); }
        static String temporary(String name) { return System.getProperty("java.io.tmpdir") + name; }
        static String user(String name) { return System.getProperty("user.name") + name; }
        static String own(String name) { return Main.class.getResource(name).toString(); }
        static String rate(String name) { return System.getProperty("rate") + name; }"#;
    let calls = r#"here("a"); temporary("a"); user("a"); own("Main.class"); rate("a");"#;
    let main = format!("public static void main(String[] arguments) {{ {calls} }}");
    sandbox.write("src/unreached/Main.java", &format!("package unreached; class Main {{ {members} {main} }}"));
    sandbox.configure("jvm_options = ['-Drate=low']\n[redact]\nmode = 'rules'");
    sandbox.compile();
    succeed(&mut sandbox.recording(&sandbox.program(&["-Drate=low"], &[])));
    let manifest = sandbox.bundle();
    assert_eq!(
        Vec::from_iter(entries(&manifest, "tests").map(|test| &test["method"])),
        ["unreached.Main#rate"],
        "{}",
        sandbox.code()
    );
    assert_contains(&sandbox.code(), "\"lowa\"");
}

#[test]
fn apply_runs_the_builds_formatter() {
    let checked = |group: &str, artifact: &str, version: &str, check: &str, more: &str| {
        format!(
            "<plugins><plugin><groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>{more}
            <executions><execution><phase>validate</phase><goals><goal>{check}</goal></goals></execution></executions></plugin>"
        )
    };
    let style =
        "<configuration><java><googleJavaFormat><version>1.28.0</version></googleJavaFormat></java></configuration>";
    for (plugin, goal) in [
        (
            checked("io.spring.javaformat", "spring-javaformat-maven-plugin", "0.0.47", "validate", ""),
            "spring-javaformat:apply",
        ),
        (checked("com.diffplug.spotless", "spotless-maven-plugin", "3.11.0", "check", style), "spotless:apply"),
    ] {
        let sandbox = project(&[("<plugins>", &plugin)], "static int fee(int n) { return 3 * n; }", "fee(3);");
        maven(&sandbox, goal);
        adopt(&sandbox, &[]);
        assert_contains(&sandbox.read("evertest.toml"), "`apply` formats with");
    }
}

#[test]
fn evolve_runs_junit_6_and_stops_if_most_tests_cannot_run() {
    let sandbox = project(&[(">5.14.5<", ">6.0.3<"), (">11<", ">17<")], "static int fee(int n) { return 3 * n; }", "");
    let test = "package com.acme; import org.junit.jupiter.api.*; import org.junit.jupiter.api.extension.*;
        @ExtendWith(DeskTest.NeedsSix.class) class DeskTest {
            static class NeedsSix implements BeforeEachCallback { public void beforeEach(ExtensionContext context) {
                context.getStore(ExtensionContext.Namespace.GLOBAL).computeIfAbsent(\"key\", key -> 1); } }
            @Test void fees() { Assertions.assertEquals(9, Desk.fee(3)); } }";
    sandbox.write("src/test/java/com/acme/DeskTest.java", test);
    sandbox.run(&["init"]);
    assert_eq!(status_after(&sandbox, "3 \\* n", "4 * n", "fees"), ["outdated"]);

    sandbox.edit("src/test/java/com/acme/DeskTest.java", "key -> 1", "key -> Integer.valueOf(\"no database\")");
    assert_contains(&sandbox.fail(1, &["evolve", "--from", "HEAD"]), "1 of the 1 affected tests cannot run");
}

#[test]
fn a_project_with_an_old_framework_gets_no_advice_that_would_stop_its_tests() {
    for (library, advice) in
        [("org.testng:testng:6.9.10", "Raise org.testng:testng"), ("junit:junit:3.8.2", "Raise junit:junit")]
    {
        let sandbox = Sandbox::with_program("unreached");
        sandbox.edit("evertest.toml", JUNIT, &jar(library));
        let said = sandbox.fail(2, &["doctor"]);
        assert!(said.contains(advice) && !said.contains("jupiter"), "{said}");
    }
}

#[test]
fn git_ignores_the_data_folder_whichever_command_makes_it() {
    let sandbox = project(&[], "", "");
    sandbox.run(&["init"]);
    sandbox.write(
        "bundle/manifest.json",
        r#"{"format": 1, "service": "shop", "week": "2026-W52", "revision": "", "tests": [], "skipped": []}"#,
    );
    commit(&sandbox);
    sandbox.run(&["apply", "bundle"]);
    assert!(sandbox.path(".evertest/build.json").exists());
    assert_eq!(git(&sandbox, &["status", "--porcelain"]), "");
}

#[test]
fn evolve_can_build_a_project_that_asks_git_for_its_commit() {
    let plugin = "<plugins><plugin><groupId>io.github.git-commit-id</groupId>
        <artifactId>git-commit-id-maven-plugin</artifactId><version>9.0.2</version>
        <executions><execution><goals><goal>revision</goal></goals></execution></executions></plugin>";
    let sandbox = project(&[("<plugins>", plugin)], "static int fee(int n) { return n * 2; }", "fee(3);");
    commit(&sandbox);
    adopt(&sandbox, &[]);
    assert_eq!(status_after(&sandbox, "n \\* 2", "n * 3", "fee"), ["outdated"]);
}

#[test]
fn maven_4_finds_subprojects_that_the_parent_does_not_list() {
    let sandbox = Sandbox::empty();
    let archive = "-Dartifact=org.apache.maven:apache-maven:4.0.0-rc-5:tar.gz:bin";
    let copy = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy";
    succeed(sandbox.command("mvn").args(["-B", "-q", copy, archive, "-DoutputDirectory=."]));
    succeed(sandbox.command("tar").args(["xzf", "apache-maven-4.0.0-rc-5-bin.tar.gz"]));
    std::os::unix::fs::symlink("apache-maven-4.0.0-rc-5/bin/mvn", sandbox.path("mvnw")).unwrap();
    let pom =
        |content: &str| format!("<project xmlns='http://maven.apache.org/POM/4.1.0' root='true'>{content}</project>");
    let parent = "<groupId>a</groupId><artifactId>all</artifactId><version>1</version><packaging>pom</packaging>";
    sandbox.write("pom.xml", &pom(parent));
    let on_core =
        "<dependencies><dependency><groupId>a</groupId><artifactId>core</artifactId></dependency></dependencies>";
    for (name, more) in [("core", ""), ("web", on_core)] {
        let own = pom(&format!("<parent/><artifactId>{name}</artifactId>{more}")).replace(" root='true'", "");
        sandbox.write(&format!("{name}/pom.xml"), &own);
        sandbox.write(&format!("{name}/src/main/java/{name}/Part.java"), &format!("package {name}; class Part {{}}"));
    }
    sandbox.run(&["init"]);
    assert_contains(&sandbox.read("evertest.toml"), r#"include = ["core", "web"]"#);
}
