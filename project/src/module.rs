//! Describes one module of the project: its folders, its jars and how its tests are run.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use evertest_config::ConfigError;
use evertest_proto::digest;
use serde::{Deserialize, Serialize};

use crate::{Encoding, Tree, jvm_options};

/// A class file's major version is this much more than its Java release.
const MAJOR_VERSION_OFFSET: u32 = 44;
const BOOT_CLASSES: &str = "BOOT-INF/classes";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Module {
    /// The module's folder, relative to the project's root. The root itself is `.`.
    pub folder: String,
    pub classes: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
    pub test_sources: Vec<PathBuf>,
    /// The folder that a generated test's data files go into.
    pub test_resources: Option<PathBuf>,
    pub classpath: Vec<PathBuf>,
    /// The name of the sources' encoding, as `Encoding::named` takes it.
    pub encoding: String,
    /// The JVM options that the module's tests run with.
    pub jvm_options: Vec<String>,
    /// The goals or tasks that run its formatters.
    pub format_tasks: Vec<String>,
    /// For an upload, what [`Module::generated_sources`] gave where it was built.
    #[serde(default)]
    pub uploaded_generated_sources: Vec<String>,
}

impl Module {
    /// Lists the source files that the build has generated, each by a path that ends in its package and name.
    pub fn generated_sources(&self) -> Result<Vec<String>> {
        let mut files = self.uploaded_generated_sources.clone();
        for classes in self.classes.iter().filter(|classes| classes.is_dir()) {
            let by_maven = Some(classes.with_file_name("generated-sources"));
            let by_gradle = classes
                .ancestors()
                .nth(2)
                .filter(|it| it.ends_with("classes"))
                .map(|it| it.with_file_name("generated"));
            for folder in by_maven.into_iter().chain(by_gradle) {
                files.extend(Tree::open(&folder)?.files(".java")?.into_iter().map(|file| format!("/{file}")));
            }
        }
        Ok(files)
    }

    pub fn encoding(&self) -> Encoding {
        Encoding::named(&self.encoding)
    }

    /// Returns the JVM options with secrets withheld. Use these wherever options, or the results of a run with them, are
    /// stored or sent.
    pub fn jvm_options_without_secrets(&self) -> Vec<String> {
        self.jvm_options.iter().map(|option| jvm_options::without_secret(option)).collect()
    }

    pub fn has_preview_features(&self) -> bool {
        self.jvm_options.iter().any(|option| option == "--enable-preview")
    }

    /// Returns the binary names of the module's classes.
    pub fn class_names(&self) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for entry in &self.classes {
            let files = Tree::open(entry)?.files(".class")?;
            names.extend(files.iter().map(|file| file.trim_end_matches(".class").replace('/', ".")));
        }
        Ok(names)
    }

    /// Returns the Java release that a class was compiled for.
    pub fn release_of(&self, class_name: &str) -> Result<u32> {
        let file = class_name.replace('.', "/") + ".class";
        for entry in &self.classes {
            if let Some(&[_, _, _, _, _, _, high, low, ..]) = Tree::open(entry)?.read(&file)?.as_deref() {
                return Ok(u32::from(u16::from_be_bytes([high, low])).saturating_sub(MAJOR_VERSION_OFFSET));
            }
        }
        bail!("{file} is not a class file")
    }

    pub fn check_classpath(&self) -> Result<()> {
        if let Some(missing) = self.classpath.iter().find(|entry| !entry.exists()) {
            bail!(ConfigError(format!("`project.classpath` has {}, which does not exist", missing.display())));
        }
        Ok(())
    }

    /// Returns the module's own classes, followed by its dependencies.
    pub fn full_classpath(&self) -> Vec<PathBuf> {
        [&self.classes[..], &self.classpath].concat()
    }

    /// Unpacks Spring Boot jars into `cache`, because only Spring Boot's own class loader can read their nested layout.
    pub(crate) fn unpack_boot_jars(&mut self, cache: &Path) -> Result<()> {
        for entry in self.classes.iter_mut().filter(|entry| entry.is_file()) {
            let Tree::Jar(mut jar) = Tree::open(entry)? else { continue };
            if !jar.file_names().flatten().any(|name| name.starts_with(BOOT_CLASSES)) {
                continue;
            }
            let versions = cache.join(digest([entry.as_os_str().as_encoded_bytes()]));
            let folder = versions.join(digest([fs::read(&entry)?]));
            if !folder.exists() {
                let _ = fs::remove_dir_all(&versions);
                fs::create_dir_all(&versions)?;
                let partial = tempfile::tempdir_in(&versions)?;
                jar.extract(partial.path()).with_context(|| format!("cannot unpack {}", entry.display()))?;
                fs::rename(partial.keep(), &folder)?;
            }
            let libraries = folder.join("BOOT-INF/lib");
            self.classpath.splice(..0, Tree::open(&libraries)?.files(".jar")?.iter().map(|jar| libraries.join(jar)));
            *entry = folder.join(BOOT_CLASSES);
        }
        Ok(())
    }
}
