//! Checks evertest's answer to "does this scenario add coverage?" against JaCoCo, on a sample of scenarios that each
//! run by themselves.

use std::fs;

use anyhow::Result;

use super::{
    project::{LIBRARY, LibraryProject},
    report::ConfusionMatrix,
    scenarios::scenarios,
    shuffled,
};

const SAMPLE: usize = 120;

pub fn compare(project: &LibraryProject) -> Result<ConfusionMatrix> {
    let mut sample = shuffled(scenarios(project)?.into_iter().map(|scenario| scenario.id).collect(), String::clone);
    sample.truncate(SAMPLE);
    // A scenario is run through its test, and an already tested scenario gets a test only when its id is named.
    project.succeed("analyze-sample", project.evertest(&["analyze"]).args(&sample))?;
    let folder = project.path("labelled");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder)?;
    let (mut listed, mut answers) = (String::new(), Vec::new());
    for scenario in scenarios(project)?.into_iter().filter(|scenario| sample.contains(&scenario.id)) {
        let Some(test) = scenario.analysis.test.filter(|test| test.resources.is_empty()) else { continue };
        let (class, method) = (format!("Scenario{}", scenario.id), scenario.analysis.behaviour.method);
        let imports: String = test.imports.iter().map(|import| format!("import {import};")).collect();
        let source = format!(
            "package {};{imports}class {class} {{\n{}\n{}\n}}",
            test.package_name,
            test.members.join("\n"),
            test.code
        );
        fs::write(folder.join(format!("{class}.java")), source)?;
        listed +=
            &format!("{}.{class} {} {} {}\n", test.package_name, method.class_name, method.name, method.descriptor);
        answers.push(scenario.analysis.answers.get(1).is_some_and(|answer| answer.yes));
    }
    for helper in ["Recorded.java", "Crashes.java", "DirectExecutor.java", "Elements.java"] {
        fs::copy(crate::root().join("analyzer/core/java/testsupport").join(helper), folder.join(helper))?;
    }
    project.javac(&folder, "labelled")?;
    fs::write(folder.join("scenarios.txt"), listed)?;
    let mut labeller =
        project.tool(&[&project.jacoco("labelled"), "-ea"], &project.classpath(&["labelled"])?, "quality.Labeller");
    project
        .succeed("labeller", labeller.args(["suite.exec", LIBRARY, "labelled/scenarios.txt", "labelled/labels.txt"]))?;

    let mut confusion = ConfusionMatrix::default();
    for (label, answer) in fs::read_to_string(folder.join("labels.txt"))?.lines().zip(answers) {
        confusion.0[usize::from(label == "true")][usize::from(answer)] += 1;
    }
    Ok(confusion)
}
