//! Finds the project's modules, from the config where it lists them, and otherwise from the build tool.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use anyhow::{Result, bail, ensure};
use evertest_config::{Config, ConfigError};
use evertest_proto::{covers, digest, package_of};

use crate::{BuildTool, Habits, Module, Repository, Tree};

#[derive(Clone, Debug)]
pub struct Project {
    pub modules: Vec<Module>,
    /// The tool that described the project, or `None` if the config alone does.
    pub tool: Option<BuildTool>,
}

impl Project {
    pub fn locate(config: &Config) -> Result<Project> {
        let given = &config.project;
        let complete =
            [&given.classes, &given.sources, &given.test_sources, &given.classpath].iter().all(|list| list.is_some());
        let tool = BuildTool::of(&config.root).filter(|_| !complete);
        if tool.is_none() && given.classes.is_none() {
            bail!(ConfigError(format!(
                "there is no pom.xml or Gradle build in {}, so list the compiled code under [project], as in \
                 classes = [\"build/classes\"], with `sources`, `test_sources` and `classpath`",
                config.root.display()
            )));
        }
        let data = config.create_data_folder()?;
        let build = tool.map(|tool| tool.describe_cached(&config.root, &data.join("build.json"))).transpose()?;
        let mut modules = build.map(|build| build.modules).unwrap_or_default();
        // A sibling with no resources, say, has no folder for them.
        modules.iter_mut().for_each(|module| module.classpath.retain(|entry| entry.exists()));
        if given.classes.is_some() {
            modules = vec![merged(&modules)];
        }
        for module in &mut modules {
            if let Some(folders) = &given.test_sources {
                module.test_resources = folders.first().map(|folder| folder.with_file_name("resources"));
            }
            for (list, given) in [
                (&mut module.classes, &given.classes),
                (&mut module.sources, &given.sources),
                (&mut module.test_sources, &given.test_sources),
                (&mut module.classpath, &given.classpath),
            ] {
                given.iter().for_each(|given| list.clone_from(given));
            }
            given.encoding.iter().for_each(|encoding| module.encoding.clone_from(encoding));
            module.jvm_options.extend_from_slice(&given.jvm_options);
            module.unpack_boot_jars(&data.join("unpacked"))?;
        }
        Ok(Project { modules, tool })
    }

    /// Concatenates one list of paths, such as the sources, over all modules.
    pub fn all(&self, list: fn(&Module) -> &Vec<PathBuf>) -> Vec<PathBuf> {
        self.modules.iter().flat_map(list).cloned().collect()
    }

    /// Maps each class to the index of its module. Fails unless there are classes, and each prefix in `include` has some.
    pub fn classes(&self, watched: &evertest_config::Project) -> Result<BTreeMap<String, usize>> {
        let mut classes = BTreeMap::new();
        for (position, module) in self.modules.iter().enumerate().rev() {
            classes.extend(module.class_names()?.into_iter().map(|name| (name, position)));
        }
        let places = self
            .all(|module| &module.classes)
            .iter()
            .map(|entry| entry.display().to_string())
            .collect::<Vec<_>>()
            .join(", ");
        ensure!(
            !classes.is_empty(),
            "there are no classes in {places}. Compile the project first, as with `mvn compile` or `gradle classes`"
        );
        for prefix in &watched.include {
            if !classes.keys().any(|name| covers(prefix, name)) {
                let packages: BTreeSet<_> =
                    classes.keys().map(|name| package_of(name)).filter(|package| !package.is_empty()).collect();
                let some = packages.into_iter().take(5).collect::<Vec<_>>().join(", ");
                bail!(ConfigError(format!(
                    "`project.include` has \"{prefix}\", which matches no class in {places}. The packages there include {some}"
                )));
            }
        }
        ensure!(
            classes.keys().any(|name| watched.watches(name)),
            ConfigError("`project.exclude` leaves no class to watch. Make it narrower".into())
        );
        Ok(classes)
    }

    /// Describes what the project's own tests decide about the form of generated ones.
    pub fn test_habits(&self) -> Result<String> {
        let each = self.modules.iter().map(|module| Habits::of([module])).collect::<Result<Vec<_>>>()?;
        let testng = Vec::from_iter(each.iter().map(Habits::runs_testng));
        let all = each.into_iter().fold(Habits::default(), Habits::and);
        let preferences = [all.prefers_assertj(), all.prefers_mock_fields(), all.prefers_given(), all.prefers_var()];
        Ok(format!("{preferences:?} {testng:?} {:?}", all.name_style()))
    }

    /// Lists the modules' encodings and JVM options, where those are not the defaults.
    pub fn settings(&self) -> impl Iterator<Item = String> {
        let encodings =
            self.modules.iter().map(|module| &module.encoding).filter(|it| !["", "UTF-8"].contains(&it.as_str()));
        encodings.cloned().chain(self.modules.iter().flat_map(Module::jvm_options_without_secrets))
    }

    /// Returns a hash that changes whenever something changes that a verdict or a test depends on.
    pub fn digest(&self) -> Result<String> {
        let files = self.file_digests()?.into_iter().flat_map(|(path, content)| [path, content]);
        Ok(digest(files.chain([self.surroundings_digest()?])))
    }

    /// Maps the path of each of the project's class files, resources and sources to a hash of its content and its module.
    pub fn file_digests(&self) -> Result<BTreeMap<String, String>> {
        let mut digests = BTreeMap::<String, String>::new();
        for module in &self.modules {
            for root in module.classes.iter().chain(&module.sources) {
                let mut tree = Tree::open(root)?;
                for path in tree.files("")? {
                    let content = tree.read(&path)?.unwrap_or_default();
                    *digests.entry(path).or_default() += &digest([module.folder.as_bytes(), &content]);
                }
            }
        }
        Ok(digests)
    }

    /// Returns a hash of what all of the project's code shares: its libraries and its settings.
    pub fn surroundings_digest(&self) -> Result<String> {
        let (own, mut seen) = (self.all(|module| &module.classes), BTreeMap::new());
        let mut parts = vec![self.test_habits()?];
        for module in &self.modules {
            parts.push(module.folder.clone());
            for library in module.classpath.iter().filter(|entry| !own.contains(entry)) {
                if !seen.contains_key(library) {
                    // An entry that cannot be read is reported by whoever needs its classes.
                    seen.insert(library, Tree::open(library).and_then(|mut tree| tree.digest()).unwrap_or_default());
                }
                parts.push(seen[library].clone());
            }
        }
        Ok(digest(parts.into_iter().chain(self.settings())))
    }

    /// Returns the git commit that is checked out, or an empty string if there is none.
    pub fn revision(config: &Config) -> String {
        Repository::around(&config.root).and_then(|git| git.commit("HEAD")).unwrap_or_default()
    }
}

/// Merges the modules into one, because a config that lists the classes does not say which module each belongs to.
fn merged(modules: &[Module]) -> Module {
    let all = |list: fn(&Module) -> &Vec<PathBuf>| modules.iter().flat_map(list).cloned().collect();
    Module {
        folder: ".".into(),
        classes: Vec::new(),
        sources: all(|module| &module.sources),
        test_sources: all(|module| &module.test_sources),
        test_resources: modules.first().and_then(|module| module.test_resources.clone()),
        classpath: all(|module| &module.classpath),
        encoding: modules.first().map_or("UTF-8".into(), |module| module.encoding.clone()),
        jvm_options: modules.first().map(|module| module.jvm_options.clone()).unwrap_or_default(),
        uploaded_generated_sources: Vec::new(),
        format_tasks: modules
            .first()
            .filter(|_| modules.len() == 1)
            .map(|only| only.format_tasks.clone())
            .unwrap_or_default(),
    }
}
