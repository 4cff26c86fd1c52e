//! The project's folders, from the config and else from Maven.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Result, bail, ensure};
use evertest_config::{Config, ConfigError};
use evertest_proto::{digest, package_of};

use crate::{Tree, maven};

/// A class file's major version is this much more than its Java release.
const MAJOR_VERSION_OFFSET: u32 = 44;

#[derive(Debug)]
pub struct Project {
    pub classes: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
    pub test_sources: Vec<PathBuf>,
    /// Where a test's data files go.
    pub test_resources: Option<PathBuf>,
    pub classpath: Vec<PathBuf>,
}

impl Project {
    pub fn locate(config: &Config) -> Result<Project> {
        let given = config.project.clone();
        let complete = given.classes.is_some()
            && given.sources.is_some()
            && given.test_sources.is_some()
            && given.classpath.is_some();
        let maven = (!complete && config.root.join("pom.xml").is_file())
            .then(|| maven::describe_cached(&config.root, &config.data_folder().join("maven.json")))
            .transpose()?;
        if maven.is_none() && given.classes.is_none() {
            bail!(ConfigError(format!(
                "there is no pom.xml in {}, so list the compiled code under [project], as in classes = [\"build/classes\"], \
                 with `sources`, `test_sources` and `classpath`",
                config.root.display()
            )));
        }
        let from_maven = |part: fn(&maven::MavenProject) -> Vec<PathBuf>| maven.as_ref().map(part).unwrap_or_default();
        let test_resources = match &given.test_sources {
            Some(folders) => folders.first().map(|folder| folder.with_file_name("resources")),
            None => maven.as_ref().and_then(|maven| maven.test_resources.clone()),
        };
        Ok(Project {
            classes: given.classes.unwrap_or_else(|| from_maven(|maven| vec![maven.classes.clone()])),
            sources: given.sources.unwrap_or_else(|| from_maven(|maven| vec![maven.sources.clone()])),
            test_sources: given.test_sources.unwrap_or_else(|| from_maven(|maven| vec![maven.test_sources.clone()])),
            classpath: given.classpath.unwrap_or_else(|| from_maven(|maven| maven.classpath.clone())),
            test_resources,
        })
    }

    /// The binary names of the project's classes. Fails unless there are some, and each prefix in `include` has some.
    pub fn class_names(&self, config: &Config) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for entry in &self.classes {
            let files = Tree::open(entry)?.files(".class")?;
            names.extend(files.iter().map(|file| file.trim_end_matches(".class").replace('/', ".")));
        }
        let places = self.classes.iter().map(|entry| entry.display().to_string()).collect::<Vec<_>>().join(", ");
        ensure!(
            !names.is_empty(),
            "there are no classes in {places}. Compile the project first, as with `mvn compile`"
        );
        for prefix in &config.project.include {
            if !names.iter().any(|name| evertest_config::Project::covers(prefix, name)) {
                let packages: BTreeSet<_> =
                    names.iter().map(|name| package_of(name)).filter(|package| !package.is_empty()).collect();
                let some = packages.into_iter().take(5).collect::<Vec<_>>().join(", ");
                bail!(ConfigError(format!(
                    "`project.include` has \"{prefix}\", which matches no class in {places}. The packages there include {some}"
                )));
            }
        }
        Ok(names)
    }

    /// The Java release that a class was compiled for.
    pub fn release_of(&self, class_name: &str) -> Result<u32> {
        let file = class_name.replace('.', "/") + ".class";
        for entry in &self.classes {
            if let Some(&[_, _, _, _, _, _, high, low, ..]) = Tree::open(entry)?.read(&file)?.as_deref() {
                return Ok(u32::from(u16::from_be_bytes([high, low])).saturating_sub(MAJOR_VERSION_OFFSET));
            }
        }
        bail!("{file} is not a class file")
    }

    /// Changes whenever something changes that a verdict or a test depends on.
    pub fn digest(&self) -> Result<String> {
        let mut parts = Vec::new();
        for entry in self.classes.iter().chain(&self.sources) {
            let mut tree = Tree::open(entry)?;
            for file in tree.files("")? {
                parts.push(digest([file.as_bytes(), &tree.read(&file)?.unwrap_or_default()]));
            }
        }
        let size = |entry: &PathBuf| entry.metadata().map_or(0, |metadata| metadata.len());
        parts.extend(self.classpath.iter().map(|entry| format!("{} {}", entry.display(), size(entry))));
        Ok(digest(parts))
    }

    /// The project's own classes, then its dependencies.
    pub fn full_classpath(&self) -> Vec<PathBuf> {
        [&self.classes[..], &self.classpath].concat()
    }

    /// The git commit that is checked out, or nothing.
    pub fn revision(config: &Config) -> String {
        let git = Command::new("git")
            .args(["rev-parse", "--verify", "HEAD"])
            .current_dir(&config.root)
            .stdin(Stdio::null())
            .output();
        git.map(|output| String::from_utf8_lossy(&output.stdout).trim().into()).unwrap_or_default()
    }
}

/// What runs the project's own suite.
pub fn test_command(config: &Config) -> Result<Vec<OsString>> {
    if let Some(command) = &config.project.test {
        return Ok(command.iter().map(OsString::from).collect());
    }
    ensure!(
        config.root.join("pom.xml").is_file(),
        ConfigError(
            "there is no pom.xml, so say what runs the suite: `evertest baseline -- CMD…`, or `test` under [project]"
                .into()
        )
    );
    Ok(vec![maven::program(&config.root)?.into(), "-B".into(), "test".into()])
}
