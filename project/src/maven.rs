//! Asks Maven where a project's files are.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail};
use evertest_config::ConfigError;
use evertest_proto::digest;
use roxmltree::{Document, Node};
use serde::{Deserialize, Serialize};

/// Pinned, since a project on an old Maven would get releases that lack these options.
const GOALS: [&str; 2] = [
    "org.apache.maven.plugins:maven-help-plugin:3.5.1:effective-pom",
    "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath",
];

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct MavenProject {
    pub name: String,
    pub classes: PathBuf,
    pub sources: PathBuf,
    pub test_sources: PathBuf,
    pub test_resources: Option<PathBuf>,
    pub classpath: Vec<PathBuf>,
}

/// The project's wrapper if it has one.
pub fn program(root: &Path) -> Result<PathBuf> {
    let wrapper = root.join("mvnw");
    if wrapper.is_file() {
        return Ok(wrapper);
    }
    which::which("mvn").context("Maven is needed for this project, and there is no mvn on PATH. Install it")
}

/// Maven takes seconds, so its answer is kept in `cache` until `pom.xml` changes or a jar that it named is gone.
pub fn describe_cached(root: &Path, cache: &Path) -> Result<MavenProject> {
    let key = digest([fs::read(root.join("pom.xml"))?, root.as_os_str().as_encoded_bytes().into()]);
    let kept = fs::read(cache).ok().and_then(|json| serde_json::from_slice::<(String, MavenProject)>(&json).ok());
    if let Some((_, project)) =
        kept.filter(|(kept, project)| *kept == key && project.classpath.iter().all(|jar| jar.exists()))
    {
        return Ok(project);
    }
    let project = describe(root)?;
    fs::create_dir_all(cache.with_file_name(""))?;
    fs::write(cache, serde_json::to_vec(&(key, &project))?)?;
    Ok(project)
}

pub fn describe(root: &Path) -> Result<MavenProject> {
    let scratch = tempfile::tempdir()?;
    let (pom, classpath) = (scratch.path().join("pom.xml"), scratch.path().join("classpath"));
    eprintln!("Asking Maven about the project");
    let output = Command::new(program(root)?)
        .args(["-B", "-q", "--non-recursive"])
        .args(GOALS)
        .arg(format!("-Doutput={}", pom.display()))
        .arg(format!("-Dmdep.outputFile={}", classpath.display()))
        .arg("-DoutputEncoding=UTF-8")
        .current_dir(root)
        .stdin(Stdio::null())
        .output()
        .context("cannot run Maven")?;
    if !output.status.success() {
        let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        bail!(
            "Maven cannot read this project. Make `mvn test` work first. It said:\n{}",
            log.lines().take(8).collect::<Vec<_>>().join("\n")
        );
    }
    parse(&fs::read_to_string(pom)?, &fs::read_to_string(classpath)?)
}

fn parse(effective_pom: &str, classpath: &str) -> Result<MavenProject> {
    let pom = Document::parse(effective_pom).context("cannot read Maven's effective POM")?;
    let project = pom.root_element();
    if text(project, &["packaging"]) == Some("pom") {
        bail!(ConfigError(
            "this POM only gathers modules. Run evertest in a module's folder, or list `classes`, `sources`, \
             `test_sources` and `classpath` under [project]"
                .into()
        ));
    }
    let required =
        |path: &[&str]| text(project, path).with_context(|| format!("Maven's effective POM has no {}", path.join("/")));
    Ok(MavenProject {
        name: required(&["artifactId"])?.into(),
        classes: required(&["build", "outputDirectory"])?.into(),
        sources: required(&["build", "sourceDirectory"])?.into(),
        test_sources: required(&["build", "testSourceDirectory"])?.into(),
        test_resources: text(project, &["build", "testResources", "testResource", "directory"]).map(PathBuf::from),
        classpath: env::split_paths(classpath.trim()).filter(|entry| !entry.as_os_str().is_empty()).collect(),
    })
}

fn text<'a>(node: Node<'a, '_>, path: &[&str]) -> Option<&'a str> {
    path.iter().try_fold(node, |node, name| node.children().find(|child| child.has_tag_name(*name)))?.text()
}
