//! One thread's access to the code of one module.

use std::{cell::RefCell, fs, rc::Rc};

use anyhow::{Result, bail, ensure};
use evertest_config::ConfigError;
use evertest_core::{
    java::{Author, CONTINUATION, Classes, Jvm},
    judge::contract::Contract,
    test::{ASSERTJ, CONTINUATIONS_CLASS, Framework, HELPERS, MissingFramework, Skip, Style},
};
use evertest_model::select::TestLibraries;
use evertest_project::{Jdk, SourceFile, Sources};
use evertest_proto::{Behaviour, MethodId, MethodInfo, Scenario, Thrown};

use super::{Dependencies, Dependency, ModuleContext, Verifier, contracts, dependencies::Cache, redact};

/// A running verifier with the module on its class path, and the module's sources. It answers questions about the code
/// as it is now, and decides nothing.
pub struct ModuleSession<'a> {
    pub(crate) context: &'a ModuleContext<'a>,
    pub(crate) verifier: Verifier<'a>,
    /// The Java release that the module is compiled for.
    pub release: u32,
    /// This is `None` if the module has no version of JUnit or TestNG that evertest writes tests for.
    style: Option<Style>,
    sources: RefCell<Sources>,
    contracts: Cache<MethodId, Rc<[Contract]>>,
    pub(super) authors: Cache<MethodId, Author>,
}

impl<'a> ModuleSession<'a> {
    pub(super) fn start(context: &'a ModuleContext<'a>) -> Result<Self> {
        let (jdk, module) = (Jdk::find()?, context.module);
        let verifier = Verifier::start(
            &jdk,
            &context.verifier_folder,
            &module.full_classpath(),
            &context.project.all(|module| &module.classes),
            &module.jvm_options_without_secrets(),
            context.watched,
            context.mentioned,
        )?;
        let release = module.release_of(&context.sample_class)?;
        if verifier.class(&context.sample_class).is_none() && jdk.version()? < release {
            bail!("the project is compiled for Java {release}, and this JDK is older. Point JAVA_HOME at a newer one");
        }
        let framework = framework_of(&verifier, context.runs_testng);
        let style = framework.map(|framework| Style {
            framework,
            assertj: context.habits.prefers_assertj() && verifier.class(ASSERTJ).is_some(),
            names: context.habits.name_style(),
            mock_fields: context.habits.prefers_mock_fields(),
            given: context.habits.prefers_given(),
            var: context.habits.prefers_var() && release >= 10,
        });
        ensure!(!verifier.was_killed_from_outside(), "something killed the verifier as it started");
        let sources = Sources::open(context.project)?.into();
        Ok(ModuleSession {
            context,
            verifier,
            release,
            style,
            sources,
            contracts: Cache::default(),
            authors: Cache::default(),
        })
    }

    /// Returns the test framework and the assertion library that the module's tests use, or an error with advice.
    pub fn style(&self) -> Result<Style> {
        self.style_or_skip().map_err(|skip| ConfigError(skip.to_string()).into())
    }

    pub fn has_mockito(&self) -> bool {
        self.classes().has_mockito()
    }

    /// Returns the scenario redacted as the config asks. One that cannot be redacted loses its values, and so gets no test.
    pub fn redacted(&self, scenario: Scenario) -> Scenario {
        redact::redacted(scenario, self.context, &self.verifier)
    }

    /// Gives the following replays fresh static state and other identity hash codes.
    pub fn start_over(&self) {
        self.verifier.start_over();
    }

    /// Returns the style of the module's tests, or the reason why no test can be written for the module.
    pub(crate) fn style_or_skip(&self) -> Result<Style, Skip> {
        self.style.ok_or_else(|| {
            Skip::NoFramework(if self.verifier.class(Framework::TestNg.test_annotation()).is_some() {
                MissingFramework::OldTestNg
            } else if self.verifier.class("junit.framework.TestCase").is_some() {
                MissingFramework::JUnit3
            } else {
                MissingFramework::None
            })
        })
    }

    /// Returns the libraries that a language model may use in a test.
    pub(crate) fn test_libraries(&self) -> Result<TestLibraries> {
        Ok(TestLibraries { framework: self.style()?.framework, has_mockito: self.has_mockito() })
    }

    /// Compiles the helper classes that generated tests call. Replays use them too, so this must come before any replay.
    pub(crate) fn compile_helpers(&self) -> Result<()> {
        if self.style.is_none() {
            return Ok(());
        }
        self.context.compile_helpers_once(|| {
            let mut files = Vec::new();
            let has_kotlin = self.verifier.class(CONTINUATION).is_some();
            for (class, source) in HELPERS.into_iter().filter(|(class, _)| has_kotlin || *class != CONTINUATIONS_CLASS)
            {
                let file = self.verifier.test_folder().join(class.replace('.', "/") + ".java");
                fs::create_dir_all(file.with_file_name(""))?;
                fs::write(&file, source)?;
                files.push(file.display().to_string());
            }
            match self.verifier.compile(files)?.first() {
                Some(error) => bail!("cannot compile against the project's class path: {}", error.message),
                None => Ok(()),
            }
        })
    }

    /// Tells whether all methods that a behaviour went through are unchanged since it was recorded.
    pub(crate) fn is_current(&self, behaviour: &Behaviour) -> bool {
        let sites = behaviour.thrown.iter().flat_map(Thrown::sites).map(|site| (&site.method, site.fingerprint));
        let mut versions = behaviour.paths.iter().map(|path| (&path.method, path.fingerprint)).chain(sites);
        versions
            .all(|(method, fingerprint)| method.as_ref().is_some_and(|method| self.has_version(method, fingerprint)))
    }

    /// Tells whether the method exists and its bytecode has this fingerprint.
    pub(crate) fn has_version(&self, method: &MethodId, fingerprint: u64) -> bool {
        self.method(method, |current| current.fingerprint) == Some(fingerprint)
    }

    /// Applies `read` to the description of a method, if the method exists.
    pub(crate) fn method<T>(&self, id: &MethodId, read: impl FnOnce(&MethodInfo) -> T) -> Option<T> {
        self.verifier.class(&id.class_name)?.methods.iter().find(|method| method.id.as_ref() == Some(id)).map(read)
    }

    pub(crate) fn classes(&self) -> Classes<'_> {
        Classes { jvm: &self.verifier, package: "", generics: true }
    }

    /// Returns the source of a class, in the file that its debug information names.
    pub(crate) fn source(&self, class_name: &str) -> Result<Option<Rc<SourceFile>>> {
        let file_name = self.verifier.class(class_name).map(|class| class.source_file.clone()).unwrap_or_default();
        self.source_in(class_name, &file_name)
    }

    /// Returns the source of a class whose file name is already known, without loading the class.
    pub(crate) fn source_in(&self, class_name: &str, file_name: &str) -> Result<Option<Rc<SourceFile>>> {
        self.depend_on(Dependency::File(&Sources::path_of(class_name, file_name)));
        self.sources.borrow_mut().of(class_name, file_name)
    }

    /// Returns what a method's Javadoc, annotations and supertypes say that it does.
    pub(crate) fn contracts(&self, method: &MethodId) -> Result<Rc<[Contract]>> {
        self.contracts.get(method, &self.verifier.dependencies, || Ok(contracts::read(self, method)?.into()))
    }

    pub(crate) fn depend_on(&self, dependency: Dependency) {
        self.verifier.dependencies.note(dependency);
    }

    /// Does some work, and adds to `found` the classes, sources and parts of the baseline that it looks at.
    pub(crate) fn tracking<T>(&self, found: &mut Dependencies, work: impl FnOnce() -> T) -> T {
        self.verifier.dependencies.collect(found, work)
    }
}

/// Chooses among the frameworks on the class path. `runs_testng` is `None` if the module has no tests to go by. A build then
/// runs Jupiter's if it can, and otherwise TestNG's.
fn framework_of(verifier: &Verifier, runs_testng: Option<bool>) -> Option<Framework> {
    let has = |framework: &Framework| verifier.class(framework.test_annotation()).is_some();
    let preferred: &[_] = match runs_testng {
        Some(true) => &[Framework::TestNg, Framework::Jupiter, Framework::JUnit4],
        Some(false) => &[Framework::Jupiter, Framework::JUnit4, Framework::TestNg],
        None => &[Framework::Jupiter, Framework::TestNg, Framework::JUnit4],
    };
    preferred.iter().copied().find(has).filter(|framework| verifier.class(framework.disabling_annotation()).is_some())
}
