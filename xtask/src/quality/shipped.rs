//! Runs the bundle as its users would: applied to a project, under plain Maven.

use std::{collections::BTreeMap, fs};

use anyhow::Result;
use serde_json::Value;

use super::{
    junit_report::{self, Ending},
    project::{LibraryProject, QUICK_START, SHIPPED},
    report::Share,
};
use crate::subject::TEST_CLASSES;

const RUNS: usize = 10;

/// Returns the share of tests that pass in every run, each in another random order. One more run, under JaCoCo, leaves
/// `shipped.exec`.
pub fn passing(project: &LibraryProject) -> Result<Share> {
    let maven_project = project.path(SHIPPED);
    let _ = fs::remove_dir_all(&maven_project);
    fs::create_dir_all(&maven_project)?;
    let pom = fs::read_to_string(project.subject.pom())?;
    // A workload's classes are in no Maven artifact, so they get onto the class path as resources.
    let resources = format!(
        "<build><resources><resource><directory>../{TEST_CLASSES}</directory></resource></resources></build></project>"
    );
    fs::write(
        maven_project.join("pom.xml"),
        if project.subject.workload().is_some() { pom.replace("</project>", &resources) } else { pom },
    )?;
    fs::copy(project.subject.pom().with_file_name("parent.xml"), maven_project.join("parent.xml"))?;
    project.succeed("bundle", &mut project.evertest(&["bundle", "--out", "bundle"]))?;
    project.succeed("apply", &mut project.evertest(&["apply", "bundle"]))?;

    let manifest: Value = serde_json::from_slice(&fs::read(project.path("bundle/manifest.json"))?)?;
    let promised = manifest["tests"].as_array().into_iter().flatten().filter(|test| test["expect"] == "pass");
    let mut passes: BTreeMap<_, usize> =
        promised.filter_map(|test| Some((test["test"].as_str()?.to_owned(), 0))).collect();
    let maven = |options: &[String]| {
        let mut maven = project.command("mvn");
        maven.args(["-B", "-f", SHIPPED, "-Dmaven.test.failure.ignore"]).args(options).env("MAVEN_OPTS", QUICK_START);
        maven
    };
    project.succeed("maven", maven(&[format!("-DargLine={}", project.jacoco("shipped"))]).arg("test"))?;
    let reports = maven_project.join("target/surefire-reports");
    for seed in 0..RUNS {
        fs::remove_dir_all(&reports)?;
        let order = [
            format!("-DargLine={QUICK_START}"),
            "-Dsurefire.runOrder=random".into(),
            format!("-Dsurefire.runOrder.random.seed={seed}"),
            "-Djunit.jupiter.testmethod.order.default=org.junit.jupiter.api.MethodOrderer$Random".into(),
            format!("-Djunit.jupiter.execution.order.random.seed={seed}"),
        ];
        project.succeed("maven", maven(&order).arg("surefire:test"))?;
        for (test, ending) in junit_report::read(&reports)? {
            passes.entry(test).and_modify(|count| *count += usize::from(ending == Ending::Passed));
        }
    }
    for (test, count) in passes.iter().filter(|(_, count)| **count < RUNS) {
        eprintln!("  {test} passed {count} of {RUNS} times");
    }
    Ok(Share::of(passes.values().map(|&count| count == RUNS)))
}
