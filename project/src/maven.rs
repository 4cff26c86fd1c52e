//! Asks Maven where a project's files are.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use roxmltree::{Document, Node};

use crate::{Build, BuildTool, Module, jvm_options};

// The plugins' versions are pinned, because an old Maven would choose releases that lack the options used here.
const EFFECTIVE_POM: &str = "org.apache.maven.plugins:maven-help-plugin:3.5.1:effective-pom";
const CLASSPATH: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";
const COPY: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy";
/// Each formatter's plugin, and the goal that formats.
const FORMATTERS: [(&str, &str); 3] =
    [("spring-javaformat-maven-plugin", "apply"), ("spotless-maven-plugin", "apply"), ("fmt-maven-plugin", "format")];
/// One command gives all modules the same option, so this is relative to each module's folder.
const CLASSPATH_FILE: &str = "target/evertest.classpath";

pub fn describe(root: &Path) -> Result<Build> {
    let pom = tempfile::NamedTempFile::new()?;
    let ask = |goals: &[&str]| {
        let options = [
            "-B".into(),
            "-q".into(),
            format!("-Doutput={}", pom.path().display()),
            format!("-Dmdep.outputFile={CLASSPATH_FILE}"),
        ];
        let words = ["-DoutputEncoding=UTF-8"].iter().chain(goals).map(|word| word.to_string());
        BuildTool::Maven.run(root, &options.into_iter().chain(words).collect::<Vec<_>>())
    };
    // A sibling that is not installed is found only if the same run has compiled it. Its tests may be broken.
    // Maven 4 finds the modules of such a parent even if that lists none.
    let is_parent = String::from_utf8_lossy(&fs::read(root.join("pom.xml"))?).contains(">pom</packaging>");
    let compile: &[_] = if is_parent { &["-Dmaven.compiler.failOnError=false", "test-compile"] } else { &[] };
    ask(&[compile, &[EFFECTIVE_POM, CLASSPATH]].concat())?;

    let text = fs::read_to_string(pom.path())?;
    let poms = Document::parse(&text).context("cannot read Maven's effective POM")?;
    let projects: Vec<_> = match poms.root_element() {
        all if all.has_tag_name("projects") => all.children().filter(Node::is_element).collect(),
        only => vec![only],
    };
    let mut build = Build { name: String::new(), modules: Vec::new() };
    for project in projects {
        let module = module(project)?;
        if Path::new(&module.folder) == root.canonicalize()? || build.name.is_empty() {
            build.name = value(project, &["artifactId"]).unwrap_or_default().into();
        }
        build.modules.extend((value(project, &["packaging"]) != Some("pom")).then_some(module));
    }
    Ok(build)
}

fn module(project: Node) -> Result<Module> {
    let required = |name: &str| {
        value(project, &["build", name])
            .map(PathBuf::from)
            .with_context(|| format!("Maven's effective POM has no build/{name}"))
    };
    let (build, sources) = (required("directory")?, required("sourceDirectory")?);
    let folder = (build.ancestors().chain(sources.ancestors()).find(|folder| folder.join(CLASSPATH_FILE).is_file()))
        .with_context(|| format!("Maven wrote no {CLASSPATH_FILE} for the module of {}", sources.display()))?;
    let classpath = fs::read_to_string(folder.join(CLASSPATH_FILE))?;
    fs::remove_file(folder.join(CLASSPATH_FILE))?;
    // The folder goes too if it was made only for that file.
    let _ = fs::remove_dir(folder.join("target"));
    let format_task = |(artifact, goal): &(&str, &str)| {
        Some(format!("{}:{artifact}:{goal}", value(plugin(project, artifact)?, &["groupId"])?))
    };
    Ok(Module {
        folder: folder.display().to_string(),
        classes: vec![required("outputDirectory")?],
        test_sources: vec![required("testSourceDirectory")?],
        test_resources: value(project, &["build", "testResources", "testResource", "directory"]).map(PathBuf::from),
        classpath: env::split_paths(classpath.trim()).filter(|entry| !entry.as_os_str().is_empty()).collect(),
        sources: with_kotlin_sources(project, folder, sources.clone()),
        encoding: (setting(project, "maven-compiler-plugin", "encoding").and_then(|encoding| encoding.text()))
            .or(value(project, &["properties", "project.build.sourceEncoding"]))
            .unwrap_or_default()
            .trim()
            .into(),
        jvm_options: test_options(project),
        uploaded_generated_sources: Vec::new(),
        format_tasks: FORMATTERS.iter().filter_map(format_task).collect(),
    })
}

/// Adds the folders that Kotlin's plugin names, and the one that it adds by itself.
fn with_kotlin_sources(project: Node, module: &Path, sources: PathBuf) -> Vec<PathBuf> {
    let listed = setting(project, "kotlin-maven-plugin", "sourceDirs").into_iter().flat_map(|all| all.children());
    let default = plugin(project, "kotlin-maven-plugin").map(|_| "src/main/kotlin");
    let mut all = vec![sources];
    for folder in
        listed.filter(Node::is_element).flat_map(|it| it.text()).chain(default).map(|it| module.join(it.trim()))
    {
        if folder.is_dir() && !all.contains(&folder) {
            all.push(folder);
        }
    }
    all
}

fn test_options(project: Node) -> Vec<String> {
    let of_surefire = |name| setting(project, "maven-surefire-plugin", name);
    let property = value(project, &["properties", "argLine"]).unwrap_or_default();
    let line = of_surefire("argLine").and_then(|line| line.text()).unwrap_or(property).replace("@{argLine}", property);
    let properties = of_surefire("systemPropertyVariables").into_iter().flat_map(|all| all.children());
    let define = |it: Node| format!("-D{}={}", it.tag_name().name(), it.text().unwrap_or_default().trim());
    jvm_options::split_arg_line(&line).into_iter().chain(properties.filter(Node::is_element).map(define)).collect()
}

/// Copies `group:artifact:version` from the project's repositories into a folder.
pub fn fetch(root: &Path, artifact: &str, folder: &Path) -> Result<()> {
    let [artifact, folder] = [format!("-Dartifact={artifact}"), format!("-DoutputDirectory={}", folder.display())];
    BuildTool::Maven.run(root, &["-B".into(), "-q".into(), "-N".into(), COPY.into(), artifact, folder])
}

fn plugin<'a, 'b>(project: Node<'a, 'b>, artifact: &str) -> Option<Node<'a, 'b>> {
    find(project, &["build", "plugins"])?.children().find(|plugin| value(*plugin, &["artifactId"]) == Some(artifact))
}

/// Finds a setting in a plugin's first execution, into which the effective POM merges the plugin's own, or else in the plugin.
fn setting<'a, 'b>(project: Node<'a, 'b>, artifact: &str, name: &str) -> Option<Node<'a, 'b>> {
    let plugin = plugin(project, artifact)?;
    find(plugin, &["executions", "execution", "configuration", name]).or(find(plugin, &["configuration", name]))
}

fn value<'a>(node: Node<'a, '_>, path: &[&str]) -> Option<&'a str> {
    find(node, path)?.text()
}

fn find<'a, 'b>(node: Node<'a, 'b>, path: &[&str]) -> Option<Node<'a, 'b>> {
    path.iter().try_fold(node, |node, name| node.children().find(|child| child.has_tag_name(*name)))
}
