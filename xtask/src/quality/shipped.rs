//! Runs the bundle as its users would: applied to a project, under plain Maven.

use std::{collections::BTreeMap, fs};

use anyhow::Result;
use evertest_project::Tree;
use serde_json::Value;

use super::{
    report::Share,
    trial::{QUICK_START, SHIPPED, Trial},
};
use crate::subject::TEST_CLASSES;

const RUNS: usize = 10;

/// The tests that pass in every run, each in another random order. One more run, under JaCoCo, leaves `shipped.exec`.
pub fn passing(trial: &Trial) -> Result<Share> {
    let project = trial.path(SHIPPED);
    let _ = fs::remove_dir_all(&project);
    fs::create_dir_all(&project)?;
    let pom = fs::read_to_string(trial.subject.pom())?;
    // The classes of a workload are in no artifact.
    let resources = format!(
        "<build><resources><resource><directory>../{TEST_CLASSES}</directory></resource></resources></build></project>"
    );
    fs::write(
        project.join("pom.xml"),
        if trial.subject.workload().is_some() { pom.replace("</project>", &resources) } else { pom },
    )?;
    fs::copy(trial.subject.pom().with_file_name("parent.xml"), project.join("parent.xml"))?;
    trial.succeed("bundle", &mut trial.evertest(&["bundle", "--out", "bundle"]))?;
    trial.succeed("apply", &mut trial.evertest(&["apply", "bundle"]))?;

    let manifest: Value = serde_json::from_slice(&fs::read(trial.path("bundle/manifest.json"))?)?;
    let promised = manifest["tests"].as_array().into_iter().flatten().filter(|test| test["expect"] == "pass");
    let mut passes: BTreeMap<_, usize> =
        promised.filter_map(|test| Some((test["test"].as_str()?.to_owned(), 0))).collect();
    let maven = |options: &[String]| {
        let mut maven = trial.command("mvn");
        maven.args(["-B", "-f", SHIPPED, "-Dmaven.test.failure.ignore"]).args(options).env("MAVEN_OPTS", QUICK_START);
        maven
    };
    trial.succeed("maven", maven(&[format!("-DargLine={}", trial.jacoco("shipped"))]).arg("test"))?;
    let reports = project.join("target/surefire-reports");
    for seed in 0..RUNS {
        fs::remove_dir_all(&reports)?;
        let order = [
            format!("-DargLine={QUICK_START}"),
            "-Dsurefire.runOrder=random".into(),
            format!("-Dsurefire.runOrder.random.seed={seed}"),
            "-Djunit.jupiter.testmethod.order.default=org.junit.jupiter.api.MethodOrderer$Random".into(),
            format!("-Djunit.jupiter.execution.order.random.seed={seed}"),
        ];
        trial.succeed("maven", maven(&order).arg("surefire:test"))?;
        for file in Tree::open(&reports)?.files(".xml")? {
            let xml = fs::read_to_string(reports.join(file))?;
            for case in roxmltree::Document::parse(&xml)?.descendants().filter(|node| node.has_tag_name("testcase")) {
                let name = format!(
                    "{}#{}",
                    case.attribute("classname").unwrap_or_default(),
                    case.attribute("name").unwrap_or_default()
                );
                let passed =
                    !case.children().any(|child| ["failure", "error", "skipped"].contains(&child.tag_name().name()));
                passes.entry(name).and_modify(|count| *count += usize::from(passed));
            }
        }
    }
    for (test, count) in passes.iter().filter(|(_, count)| **count < RUNS) {
        eprintln!("  {test} passed {count} of {RUNS} times");
    }
    Ok(Share::of(passes.values().map(|&count| count == RUNS)))
}
