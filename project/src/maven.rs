//! Asks Maven where a project's files are.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use roxmltree::{Document, Node};

use crate::{Build, BuildTool, Module};

// Pinned, since a project on an old Maven would get releases that lack these options.
const EFFECTIVE_POM: &str = "org.apache.maven.plugins:maven-help-plugin:3.5.1:effective-pom";
const CLASSPATH: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";
/// In each module's build folder, since one command gives all modules the same option.
const CLASSPATH_FILE: &str = "evertest.classpath";

pub fn describe(root: &Path) -> Result<Build> {
    let pom = tempfile::NamedTempFile::new()?;
    let ask = |goals: &[&str]| {
        let options = [
            "-B".into(),
            "-q".into(),
            format!("-Doutput={}", pom.path().display()),
            format!("-Dmdep.outputFile=${{project.build.directory}}/{CLASSPATH_FILE}"),
        ];
        let words = ["-DoutputEncoding=UTF-8"].iter().chain(goals).map(|word| word.to_string());
        BuildTool::Maven.ask(root, &options.into_iter().chain(words).collect::<Vec<_>>())
    };
    // A sibling that is not installed is found only if the same run has compiled it. Its tests may be broken.
    let has_modules = String::from_utf8_lossy(&fs::read(root.join("pom.xml"))?).contains("<module>");
    let compile: &[_] = if has_modules { &["-Dmaven.compiler.failOnError=false", "test-compile"] } else { &[] };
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
    let listed = build.join(CLASSPATH_FILE);
    let classpath = fs::read_to_string(&listed).with_context(|| format!("Maven wrote no {}", listed.display()))?;
    fs::remove_file(listed)?;
    let folder = sources.ancestors().find(|folder| folder.join("pom.xml").is_file()).unwrap_or(&build);
    Ok(Module {
        folder: folder.display().to_string(),
        classes: vec![required("outputDirectory")?],
        test_sources: vec![required("testSourceDirectory")?],
        test_resources: value(project, &["build", "testResources", "testResource", "directory"]).map(PathBuf::from),
        classpath: env::split_paths(classpath.trim()).filter(|entry| !entry.as_os_str().is_empty()).collect(),
        sources: vec![sources],
    })
}

fn value<'a>(node: Node<'a, '_>, path: &[&str]) -> Option<&'a str> {
    path.iter().try_fold(node, |node, name| node.children().find(|child| child.has_tag_name(*name)))?.text()
}
