//! Merges a bundle into the project, test by test. Nothing is written until every file has been merged in memory.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::Write,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use evertest_config::{Config, ConfigError};
use evertest_core::{
    java::literal::quoted,
    test::{Framework, helpers_of},
};
use evertest_project::{Encoding, Module, Project, TestFile, TestMethod, Tree, adopted_ids, ids_in};
use evertest_proto::{package_of, simple_name};
use serde::Serialize;
use walkdir::WalkDir;

use super::{
    manifest::{Expect, Manifest, TestEntry, source_path},
    unpack,
};

/// The start of the reason in the annotation with which `apply` disables a finding. A test that a person has disabled has
/// another reason, and is never enabled again by `apply`.
const DISABLED_BECAUSE: &str = "Bug: ";

/// What [`apply`] has done to the project.
#[derive(Debug, Default, Serialize)]
pub struct Applied {
    pub tests: usize,
    /// The number of new findings, which are added disabled so that the build still passes.
    pub findings: usize,
    /// The number of findings that the project had, and that were enabled because their bugs are fixed.
    pub enabled: usize,
    pub already_there: usize,
    pub files: Vec<PathBuf>,
}

/// Adds the tests of a bundle to the project. `bundle` is a folder, or the zip as it was downloaded.
pub fn apply(config: &Config, bundle: &Path) -> Result<Applied> {
    if !bundle.is_file() {
        return apply_folder(config, bundle);
    }
    let folder = tempfile::tempdir()?;
    let zip = fs::read(bundle).with_context(|| format!("cannot read {}", bundle.display()))?;
    unpack(&zip, folder.path()).with_context(|| format!("cannot apply {}", bundle.display()))?;
    apply_folder(config, folder.path())
}

fn apply_folder(config: &Config, bundle: &Path) -> Result<Applied> {
    let manifest = Manifest::read(bundle)?;
    refuse_links(bundle)?;
    let project = Project::locate(config)?;
    let adopted = adopted_ids(&project.all(|module| &module.test_sources))?;
    let (mut applied, mut added) = (Applied::default(), BTreeSet::new());
    let (mut offered, mut classes, mut files) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    // As in the bundle's own classes, the tests of one method stand together.
    let mut by_method = Vec::from_iter(&manifest.tests);
    by_method.sort_by_key(|entry| &entry.method);
    for entry in by_method {
        if adopted.iter().any(|id| id.0 == entry.id) {
            applied.already_there += 1;
            continue;
        }
        let class_name = entry.test.split('#').next().unwrap_or_default();
        if !offered.contains_key(class_name) {
            offered.insert(class_name, tests_in(bundle, class_name, entry)?);
        }
        // A reviewer may have deleted the test from the bundle.
        let Some(test) = offered[class_name].iter().find(|test| ids_in(&test.code).any(|id| id.0 == entry.id)) else {
            continue;
        };
        // The rows of a parameterized test come in together. If the project has some, a reviewer has deleted the others.
        if ids_in(&test.code).any(|id| adopted.contains(&id)) {
            continue;
        }
        let module = module_of(&project, entry)?;
        let (encoding, (sources, resources)) = (module.encoding(), folders_of(module)?);
        let test = as_applied(test.clone(), entry, encoding);
        let path = sources.join(source_path(class_name));
        if !classes.contains_key(&path) {
            let new = || {
                TestFile::empty(
                    package_of(class_name),
                    simple_name(class_name),
                    Framework::of(&test.imports).needs_public_tests(),
                )
            };
            classes.insert(path.clone(), (read(&path, encoding)?.unwrap_or_else(new), encoding));
        }
        if added.insert(test.id.clone()) {
            classes.entry(path).and_modify(|(file, _)| drop(file.add(&test)));
        }
        files.extend(support_files(bundle, sources, &resources, &test)?);
        *(if entry.expect == Expect::Fail { &mut applied.findings } else { &mut applied.tests }) += 1;
    }
    applied.enabled = enable(&project, &manifest.passing_findings, &mut classes)?;
    files.extend(classes.into_iter().map(|(path, (file, encoding))| (path, encoding.encode(file.text()))));
    for (path, content) in files {
        replace(&path, &content).with_context(|| format!("cannot write {}", path.display()))?;
        applied.files.push(path);
    }
    Ok(applied)
}

/// Enables the findings with these ids, in whichever test file they are by now, and adds the changed files to `classes`.
/// Returns how many it has enabled.
fn enable(project: &Project, ids: &[String], classes: &mut BTreeMap<PathBuf, (TestFile, Encoding)>) -> Result<usize> {
    let mut enabled = 0;
    let roots = project.modules.iter().flat_map(|module| module.test_sources.iter().map(move |root| (root, module)));
    for (root, module) in roots.filter(|(root, _)| root.is_dir() && !ids.is_empty()) {
        let encoding = module.encoding();
        for path in Tree::open(root)?.files(".java")?.iter().map(|file| root.join(file)) {
            let text = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let own = Vec::from_iter(ids_in(&String::from_utf8_lossy(&text)).filter(|id| ids.contains(&id.0)));
            if own.is_empty() {
                continue;
            }
            let has_new_tests = classes.contains_key(&path);
            let Some(mut file) =
                classes.remove(&path).map_or_else(|| read(&path, encoding), |(file, _)| Ok(Some(file)))?
            else {
                continue;
            };
            let count = own.iter().filter(|id| file.enable(id, DISABLED_BECAUSE)).count();
            classes.extend((has_new_tests || count > 0).then_some((path, (file, encoding))));
            enabled += count;
        }
    }
    Ok(enabled)
}

/// Fails if the bundle holds a link, which would copy some other file into the project, or has a file in place of a folder,
/// which would be read as a jar and may have any paths in it.
fn refuse_links(bundle: &Path) -> Result<()> {
    for folder in ["java", "resources"].map(|name| bundle.join(name)).iter().filter(|folder| folder.exists()) {
        for entry in WalkDir::new(folder) {
            let entry = entry?;
            let is_plain = !entry.path().is_symlink() && (entry.depth() > 0 || entry.file_type().is_dir());
            ensure!(is_plain, "nothing was applied, because {} is a link or no folder", entry.path().display());
        }
    }
    Ok(())
}

fn module_of<'a>(project: &'a Project, entry: &TestEntry) -> Result<&'a Module> {
    let only = project.modules.first().filter(|_| project.modules.len() == 1);
    project.modules.iter().find(|module| module.folder == entry.module).or(only).with_context(|| {
        format!("nothing was applied, because the project has no module {:?}. Make the bundle again", entry.module)
    })
}

/// Returns the folder for a module's test sources, and the one for its test resources.
fn folders_of(module: &Module) -> Result<(&Path, PathBuf)> {
    let Some(sources) = module.test_sources.first().filter(|folder| !folder.is_file()) else {
        bail!(ConfigError("tests have no folder to go to. Name one first in `project.test_sources`".into()));
    };
    Ok((sources, module.test_resources.clone().unwrap_or_else(|| sources.with_file_name("resources"))))
}

/// Reads the tests of one class of the bundle.
fn tests_in(bundle: &Path, class_name: &str, entry: &TestEntry) -> Result<Vec<TestMethod>> {
    let is_name = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
    ensure!(
        class_name.split('.').all(is_name),
        "the manifest names the test {:?}, which is no Java name. Make the bundle again",
        entry.test
    );
    let file = read(&bundle.join("java").join(source_path(class_name)), Encoding::named("UTF-8"))?;
    Ok(file.map(|file| file.tests()).unwrap_or_default())
}

/// Disables a test if it is a finding, and spells it for the project's encoding.
fn as_applied(mut test: TestMethod, entry: &TestEntry, encoding: Encoding) -> TestMethod {
    if entry.expect == Expect::Fail {
        let annotation = Framework::of(&test.imports).disabling_annotation();
        test.annotate(
            annotation,
            &format!("@{}({})", simple_name(annotation), quoted(&format!("{DISABLED_BECAUSE}{}", entry.problem))),
        );
    }
    test.members.iter_mut().chain([&mut test.code]).for_each(|code| *code = encoding.spelled(code));
    test
}

/// Returns the destination and the content of each helper class and resource that a test uses and its module lacks.
fn support_files(
    bundle: &Path,
    sources: &Path,
    resources: &Path,
    test: &TestMethod,
) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let helpers = helpers_of(&test.imports, &test.code).map(|(class, _)| source_path(class));
    let mut wanted = Vec::from_iter(helpers.map(|file| (bundle.join("java").join(&file), sources.join(file))));
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    for resource in Tree::open(&bundle.join("resources"))?.files("")? {
        if test.code.contains(resource.rsplit('/').next().unwrap_or_default()) {
            wanted.push((bundle.join("resources").join(&resource), resources.join(resource)));
        }
    }
    let missing = wanted.into_iter().filter(|(_, to)| !to.exists());
    missing
        .map(|(from, to)| Ok((to, fs::read(&from).with_context(|| format!("cannot read {}", from.display()))?)))
        .collect()
}

fn read(path: &Path, encoding: Encoding) -> Result<Option<TestFile>> {
    let parse =
        || TestFile::parse(encoding.decode_exactly(&fs::read(path)?).context("it is not in the build's encoding")?);
    path.exists()
        .then(parse)
        .transpose()
        .with_context(|| format!("nothing was applied, because {} cannot be merged. Mend it first", path.display()))
}

/// Writes a file in one step, so that a full disk cannot leave half of it. An existing file keeps its permissions.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    fs::create_dir_all(path.with_file_name(""))?;
    let permissions = path.metadata().map_or(fs::Permissions::from_mode(0o666), |old| old.permissions());
    let mut new = tempfile::Builder::new().permissions(permissions).tempfile_in(path.with_file_name(""))?;
    new.write_all(content)?;
    new.persist(path)?;
    Ok(())
}
