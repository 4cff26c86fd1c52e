//! Asks Gradle where a project's files are.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};

use crate::{Build, BuildTool, Tree};

const SCRIPT: &str = include_str!("describe.gradle");

pub fn describe(root: &Path) -> Result<Build> {
    let scratch = tempfile::tempdir()?;
    let (script, answers) = (scratch.path().join("describe.gradle"), scratch.path().join("answers"));
    fs::write(&script, SCRIPT)?;
    fs::create_dir(&answers)?;
    // The script reads other projects, which isolated projects, the configuration cache and configuration on demand do not allow.
    let options = [
        "--quiet",
        "--no-daemon",
        "-Dorg.gradle.unsafe.isolated-projects=false",
        "-Dorg.gradle.isolated-projects=false",
        "-Dorg.gradle.configuration-cache=false",
        "--no-configure-on-demand",
        "evertestDescribe",
    ];
    let paths = [format!("--init-script={}", script.display()), format!("-Pevertest.answers={}", answers.display())];
    BuildTool::Gradle.run(root, &options.map(String::from).into_iter().chain(paths).collect::<Vec<_>>())?;

    let mut build = Build { name: String::new(), modules: Vec::new() };
    for file in Tree::open(&answers)?.files("")? {
        let part: Build =
            serde_json::from_slice(&fs::read(answers.join(file))?).context("cannot read Gradle's answer")?;
        build.name = part.name;
        build.modules.extend(part.modules);
    }
    ensure!(
        !build.modules.is_empty(),
        "no project in this Gradle build applies the `java` plugin, so there is nothing to watch"
    );
    Ok(build)
}
