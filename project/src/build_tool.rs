//! Runs Maven or Gradle to describe, compile, test or format the project.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail};
use evertest_config::{Config, ConfigError};
use evertest_proto::digest;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use crate::{Module, gradle, jvm_options, maven};

const BUILD_FILE_SUFFIXES: [&str; 5] = ["pom.xml", ".gradle", ".gradle.kts", "gradle.properties", ".versions.toml"];
const FOLDERS_WITHOUT_BUILD_FILES: [&str; 4] = ["src", "target", "build", "node_modules"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BuildTool {
    Maven,
    Gradle,
}

#[derive(Debug, Serialize, Deserialize)]
/// What a build tool reports about a project.
pub struct Build {
    pub name: String,
    pub modules: Vec<Module>,
}

/// Returns the command that runs the project's own test suite.
pub fn test_command(config: &Config) -> Result<Vec<OsString>> {
    if let Some(command) = &config.project.test {
        return Ok(command.iter().map(OsString::from).collect());
    }
    let tool = BuildTool::of(&config.root).context(ConfigError(
        "there is no pom.xml or Gradle build, so say what runs the suite: `evertest baseline -- CMD…`, or `test` under [project]".into(),
    ))?;
    let arguments: &[&str] = match tool {
        // A module's failing test would keep those of the modules after it from running.
        BuildTool::Maven => &["-B", "-Dmaven.test.failure.ignore", "test"],
        // A daemon would outlive the collector, and Gradle would skip tests that are up to date.
        BuildTool::Gradle => &["--no-daemon", "--no-build-cache", "--continue", "cleanTest", "test"],
    };
    Ok([tool.program(&config.root)?.into()].into_iter().chain(arguments.iter().map(OsString::from)).collect())
}

/// Runs a command. If it fails, returns the first lines of its output.
pub fn failure_output(command: &mut Command) -> Result<Option<String>> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    Ok((!output.status.success()).then(|| Vec::from_iter(log.lines().filter(|it| !it.is_empty()).take(8)).join("\n")))
}

impl BuildTool {
    /// Detects the build tool from the files in `root`. Maven wins if there are files for both.
    pub fn of(root: &Path) -> Option<BuildTool> {
        let has = |name: &str| root.join(name).is_file();
        let has_gradle =
            ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"].into_iter().any(has);
        if has("pom.xml") { Some(BuildTool::Maven) } else { has_gradle.then_some(BuildTool::Gradle) }
    }

    /// Asks the build tool for the project's modules. Their folders are made relative to `root`.
    pub fn describe(self, root: &Path) -> Result<Build> {
        tracing::info!(target: "progress", "Asking {self:?} about the project");
        let mut build = match self {
            BuildTool::Maven => maven::describe(root)?,
            BuildTool::Gradle => gradle::describe(root)?,
        };
        for module in &mut build.modules {
            module.jvm_options = jvm_options::for_verifier(&module.jvm_options);
            let within =
                Path::new(&module.folder).strip_prefix(root.canonicalize()?).map(|folder| folder.display().to_string());
            module.folder =
                within.map_or(module.folder.clone(), |folder| if folder.is_empty() { ".".into() } else { folder });
        }
        Ok(build)
    }

    /// Asking takes seconds, so the answer is kept in `cache` until a build file changes or a jar that it named is gone.
    pub(crate) fn describe_cached(self, root: &Path, cache: &Path) -> Result<Build> {
        let key = digest_of_build_files(root)?;
        let cached = fs::read(cache).ok().and_then(|json| serde_json::from_slice::<(String, Build)>(&json).ok());
        let is_there = |entry: &PathBuf| entry.exists() || entry.extension().is_none_or(|extension| extension != "jar");
        if let Some((_, build)) = cached.filter(|(cached_key, build)| {
            *cached_key == key && build.modules.iter().flat_map(|module| &module.classpath).all(is_there)
        }) {
            return Ok(build);
        }
        let build = self.describe(root)?;
        fs::write(cache, serde_json::to_vec(&(key, &build))?)?;
        Ok(build)
    }

    /// Returns the command that compiles the production code.
    pub fn compiler(self, root: &Path) -> Result<Command> {
        let mut command = Command::new(self.program(root)?);
        command.current_dir(root).args(match self {
            BuildTool::Maven => ["-B", "-q", "compile"],
            BuildTool::Gradle => ["--quiet", "--no-daemon", "classes"],
        });
        Ok(command)
    }

    /// Returns the command that runs a module's formatters. Only Spotless under Maven can be limited to `files`.
    pub fn formatter(self, root: &Path, module: &Module, files: &[PathBuf]) -> Result<Command> {
        let mut command = Command::new(self.program(root)?);
        let patterns = files.iter().flat_map(|file| file.file_name()).map(|name| format!(r".*/\Q{}\E", name.display()));
        match self {
            BuildTool::Maven => {
                command.args(["-B", "-q", "-N", &format!("-DspotlessFiles={}", Vec::from_iter(patterns).join(","))])
            }
            BuildTool::Gradle => command.args(["--quiet", "--no-daemon"]),
        };
        command.args(&module.format_tasks).current_dir(root.join(&module.folder));
        Ok(command)
    }

    /// Runs the build tool in `root`, and fails with its output if it does not succeed.
    pub(crate) fn run(self, root: &Path, arguments: &[String]) -> Result<()> {
        if let Some(output) = failure_output(Command::new(self.program(root)?).args(arguments).current_dir(root))? {
            bail!("{self:?} cannot read this project. Make `{} test` work first. It said:\n{output}", self.command());
        }
        Ok(())
    }

    /// Returns the project's wrapper script if it has one that can be run, or else the program on `PATH`. Many repositories
    /// have theirs without the permission to execute it.
    fn program(self, root: &Path) -> Result<PathBuf> {
        let (command, wrapper) = (self.command(), root.join(format!("{}w", self.command())));
        which::which(wrapper).or_else(|_| which::which(command)).with_context(|| {
            format!("{self:?} is needed for this project, and there is no {command} on PATH. Install it")
        })
    }

    fn command(self) -> &'static str {
        match self {
            BuildTool::Maven => "mvn",
            BuildTool::Gradle => "gradle",
        }
    }
}

fn digest_of_build_files(root: &Path) -> Result<String> {
    let name = |entry: &DirEntry| entry.file_name().to_string_lossy().into_owned();
    let may_hold_build_files = |entry: &DirEntry| {
        entry.depth() == 0
            || !(name(entry).starts_with('.') || FOLDERS_WITHOUT_BUILD_FILES.contains(&name(entry).as_str()))
    };
    let mut parts = vec![root.as_os_str().as_encoded_bytes().to_vec()];
    for entry in WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(may_hold_build_files).flatten() {
        if entry.path().is_file() && BUILD_FILE_SUFFIXES.iter().any(|ending| name(&entry).ends_with(ending)) {
            parts.push(fs::read(entry.path())?);
        }
    }
    Ok(digest(parts))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapper_that_cannot_be_run_gives_way_to_the_installed_tool() {
        use std::os::unix::fs::PermissionsExt;
        let root = tempfile::tempdir().unwrap();
        let wrapper = root.path().join("mvnw");
        std::fs::write(&wrapper, "#!/bin/sh").unwrap();
        assert_eq!(BuildTool::Maven.program(root.path()).unwrap(), which::which("mvn").unwrap());
        std::fs::set_permissions(&wrapper, PermissionsExt::from_mode(0o755)).unwrap();
        assert_eq!(BuildTool::Maven.program(root.path()).unwrap(), wrapper);
    }
}
