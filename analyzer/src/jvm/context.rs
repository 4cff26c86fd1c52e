//! The state that all threads working on one module share.

use std::{
    collections::HashSet,
    sync::{Mutex, OnceLock, PoisonError},
};

use anyhow::Result;
use evertest_config::Redact;
use evertest_project::{Habits, Module, Project, outline::Outline};

use super::{ModuleSession, VerifierFolder};

/// One module of a project, with the settings and the files that its sessions share.
pub struct ModuleContext<'a> {
    pub module: &'a Module,
    pub(super) project: &'a Project,
    pub(crate) watched: &'a evertest_config::Project,
    pub(crate) redact: &'a Redact,
    /// The classes that the project's code refers to, from `Project::mentioned_classes`.
    pub(super) mentioned: &'a HashSet<String>,
    /// The name of one watched class of the module, which shows the Java release that the module is compiled for.
    pub(super) sample_class: String,
    /// The habits of the whole project. Only the framework may differ from one module to the next.
    pub(super) habits: Habits,
    pub(super) runs_testng: Option<bool>,
    pub(super) generated_sources: Vec<String>,
    pub(super) verifier_folder: VerifierFolder,
    helpers_are_compiled: Mutex<bool>,
    outline: OnceLock<Outline>,
}

impl<'a> ModuleContext<'a> {
    /// Returns `None` if the module has no watched class.
    pub fn open(
        watched: &'a evertest_config::Project,
        redact: &'a Redact,
        project: &'a Project,
        module: &'a Module,
        mentioned: &'a HashSet<String>,
        verifier_jar: &[u8],
    ) -> Result<Option<Self>> {
        let Some(sample_class) = module.class_names()?.into_iter().find(|name| watched.watches(name)) else {
            return Ok(None);
        };
        module.check_classpath()?;
        Ok(Some(ModuleContext {
            watched,
            redact,
            mentioned,
            project,
            module,
            sample_class,
            habits: Habits::of(&project.modules)?,
            runs_testng: Habits::of([module])?.runs_testng(),
            generated_sources: module.generated_sources()?,
            verifier_folder: VerifierFolder::new(verifier_jar)?,
            helpers_are_compiled: false.into(),
            outline: OnceLock::new(),
        }))
    }

    /// Starts a verifier JVM for the calling thread.
    pub fn session(&self) -> Result<ModuleSession<'_>> {
        ModuleSession::start(self)
    }

    /// Returns the outline of the project's sources, which is read on first use.
    pub(crate) fn outline(&self) -> Result<&Outline> {
        match self.outline.get() {
            Some(outline) => Ok(outline),
            None => Outline::read(self.project).map(|outline| self.outline.get_or_init(|| outline)),
        }
    }

    /// Returns the watched classes of the whole project, from which redaction learns the words that it may keep. The
    /// verifier ignores a class that is not on this module's class path.
    pub(super) fn watched_classes(&self) -> Vec<String> {
        let all = self.project.modules.iter().flat_map(|module| module.class_names().unwrap_or_default());
        all.filter(|name| self.watched.watches(name)).collect()
    }

    /// Calls `compile` unless a session of this module has already done so with success. Other sessions wait meanwhile.
    pub(super) fn compile_helpers_once(&self, compile: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut are_compiled = self.helpers_are_compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if !*are_compiled {
            compile()?;
            *are_compiled = true;
        }
        Ok(())
    }
}
