//! `evertest init`: writes the config for a Maven or Gradle project.

use std::{collections::BTreeSet, fs, path::Path};

use anyhow::{Context, Result, ensure};
use evertest_config::ConfigError;
use evertest_project::{BuildTool, Tree};
use serde_json::json;

use crate::output::Output;

pub fn run(file: &Path, output: Output) -> Result<()> {
    ensure!(
        !file.exists(),
        ConfigError(format!("{} exists already. Edit it, or delete it to start over", file.display()))
    );
    let root = std::path::absolute(file)?.with_file_name("");
    let tool = BuildTool::of(&root).context(ConfigError(format!(
        "there is no pom.xml or Gradle build in {}. Run this in a project's top folder, or write {} by hand, with `name`, \
         `include`, `classes`, `sources`, `test_sources` and `classpath` under [project]",
        root.display(),
        file.display()
    )))?;
    let project = tool.describe(&root)?;
    let folders: Vec<_> = project.modules.iter().flat_map(|module| &module.sources).collect();
    let sources: Vec<_> = folders.iter().map(|folder| source_paths(folder)).collect::<Result<_>>()?;
    let include = prefixes(&sources.concat());
    ensure!(!include.is_empty(), "there are no Java or Kotlin sources in {folders:?}, so there is nothing to watch");
    let (name, list) = (toml::Value::from(project.name.as_str()), toml::Value::from(include.clone()));
    let mut text = format!(
        "[project]\nname = {name}\n# The packages to watch. {tool:?} says where the classes, sources and dependencies are.\ninclude = {list}\n"
    );
    let formatters =
        Vec::from_iter(BTreeSet::from_iter(project.modules.iter().flat_map(|module| module.format_tasks.clone())));
    if !formatters.is_empty() {
        text += &format!("# `apply` formats with {}, unless `format` names another command.\n", formatters.join(" "));
    }
    fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))?;
    output.print(
        json!({ "config": file, "name": project.name, "include": include, "formatters": formatters }),
        &format!(
            "Wrote {}, watching {}. Next: evertest record -- java -jar your-app.jar",
            file.display(),
            include.join(", ")
        ),
    )
}

/// Lists the sources in a folder as if all were Java files in the folders of their packages, which Kotlin's need not be.
fn source_paths(folder: &Path) -> Result<Vec<String>> {
    let mut tree = Tree::open(folder)?;
    let mut paths = tree.files(".java")?;
    for file in tree.files(".kt")? {
        let text = String::from_utf8_lossy(&tree.read(&file)?.unwrap_or_default()).into_owned();
        let package = text.lines().find_map(|line| line.trim_start_matches('\u{feff}').trim().strip_prefix("package "));
        let name = package.and_then(|it| it.split([';', '/', ' ']).find(|word| !word.is_empty()));
        paths.extend(name.map(|name| format!("{}/File.java", name.replace('`', "").replace('.', "/"))));
    }
    Ok(paths)
}

/// Returns the fewest packages that hold these sources. A parent package with no source of its own is used only if it
/// has at least three parts, as `com.acme.shop` does, since `org.apache` would take in libraries too.
fn prefixes(sources: &[String]) -> Vec<String> {
    let names = sources
        .iter()
        .filter(|file| !file.ends_with("-info.java"))
        .map(|file| file.rsplit_once('/').map_or(file.trim_end_matches(".java"), |(folder, _)| folder));
    let packages: BTreeSet<Vec<&str>> = names.map(|name| name.split('/').collect()).collect();
    let mut prefixes: Vec<&[&str]> = Vec::new();
    for package in &packages {
        let shared = prefixes.last().map_or(0, |last| last.iter().zip(package).take_while(|(a, b)| a == b).count());
        match prefixes.last_mut() {
            Some(last) if shared >= last.len().min(3) => *last = &last[..shared],
            _ => prefixes.push(package),
        }
    }
    prefixes.iter().map(|parts| parts.join(".")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_projects_own_packages() {
        let sources = [
            "com/acme/shop/web/A.java",
            "com/acme/shop/db/B.java",
            "com/other/C.java",
            "com/other/x/D.java",
            "Main.java",
            "module-info.java",
        ];
        assert_eq!(prefixes(&sources.map(String::from)), ["Main", "com.acme.shop", "com.other"]);
    }
}
