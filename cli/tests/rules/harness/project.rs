//! The projects that cases are put into. Each has one verifier, which its cases take turns with.
//!
//! This is the only file of the rule tests that calls the analyzer.

use std::{
    fs,
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::{
        OnceLock,
        mpsc::{self, Receiver, Sender},
    },
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use evertest_analyzer::{Exploration, ModuleContext, ModuleSession, in_memory};
use evertest_core::{
    judge::{
        handlers::Tallies,
        suite::{Exercised, Suite},
    },
    search::Strategy,
};
use evertest_project::{Module, Scratch};
use evertest_proto::{Analysis, Behaviour, ExceptionCount, Scenario};

use super::{WATCHED_PACKAGE, recorder};
use crate::sandbox::{JUNIT, jar};

const VERIFIER_JAR: &str = concat!(env!("OUT_DIR"), "/java/evertest-verifier/evertest-verifier.jar");
const MOCKITO: [&str; 4] = [
    "org.mockito:mockito-core:5.24.0",
    "net.bytebuddy:byte-buddy:1.17.7",
    "net.bytebuddy:byte-buddy-agent:1.17.7",
    "org.objenesis:objenesis:3.3",
];

/// The analyzer mocks a static method only if the project refers to its class. It reads those references once, before any
/// case exists, so this class makes them for all cases. Its class file also tells the project's Java release.
const REFERENCES: &str = "class References { java.time.Instant a; java.time.LocalDate b; java.util.UUID c; }";

/// A search ends by itself once it has taken every branch. Only a failing case uses up this budget.
const SEARCH: Exploration =
    Exploration { budget: Duration::from_secs(30), seed: 1, strategy: Strategy::Genetic { entropy_threshold: 0.8 } };

/// Planning recurses along an object's references, which takes more stack than a test's thread has.
const STACK_BYTES: usize = 64 << 20;

/// The Java release and the test libraries of a project.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub enum Libraries {
    /// JUnit 5 and Mockito.
    #[default]
    Jupiter,
    /// JUnit 4 and Mockito, on Java 8.
    JUnit4,
    /// JUnit 5 and AssertJ, which the project's own tests use. It has no Mockito.
    AssertJ,
    /// JUnit 5 and Mockito, with Reactor, Mutiny and RxJava.
    Reactive,
    /// JUnit 5 and Mockito. The project's own tests have `@Mock` fields, and use `given` and `var`.
    Habits,
}

pub struct Project {
    folder: Scratch,
    tasks: Sender<Task>,
}

/// What is known of one case before it is analyzed.
pub struct Evidence {
    pub scenarios: Vec<Scenario>,
    pub exceptions: Vec<ExceptionCount>,
    /// The behaviours of the project's own tests, if the case has a baseline.
    pub tested: Option<Vec<Behaviour>>,
    /// The class to search. The scenarios are then only the seeds, and what the search finds is analyzed.
    pub class_to_search: Option<String>,
}

type Task = Box<dyn FnOnce(&ModuleSession) + Send>;

impl Project {
    /// Opens the project when its first case asks for it.
    pub fn shared(libraries: Libraries) -> &'static Project {
        static PROJECTS: [OnceLock<Project>; 5] = [const { OnceLock::new() }; 5];
        PROJECTS[libraries as usize].get_or_init(|| Project::open(libraries).unwrap())
    }

    /// A search restarts its verifier with less memory, so searches have a project of their own.
    pub fn for_search() -> &'static Project {
        static PROJECT: OnceLock<Project> = OnceLock::new();
        PROJECT.get_or_init(|| Project::open(Libraries::Jupiter).unwrap())
    }

    pub fn sources(&self) -> PathBuf {
        self.folder.path().join("src")
    }

    pub fn classes(&self) -> PathBuf {
        self.folder.path().join("classes")
    }

    /// Returns one analysis for each behaviour, in the order of their first scenarios, with the scenario that was judged.
    pub fn analyze(&self, evidence: Evidence) -> Result<Vec<(Analysis, Scenario)>> {
        let (sender, outcome) = mpsc::channel();
        // If the verifier's thread has ended, the missing outcome says so.
        let _ = self.tasks.send(Box::new(move |session| drop(sender.send(analyze(session, evidence)))));
        outcome.recv().context("the analyzer has panicked. Its own message is above")?
    }

    fn open(libraries: Libraries) -> Result<Project> {
        let (tasks, queue) = mpsc::channel();
        let project = Project { folder: Scratch::new()?, tasks };
        let (sources, tests) = (project.sources(), project.folder.path().join("test"));
        for folder in [&sources, &tests, &project.classes()] {
            fs::create_dir(folder)?;
        }
        let with_mockito = |junit: String| [junit].into_iter().chain(MOCKITO.map(jar)).collect();
        let (release, classpath): (_, Vec<String>) = match libraries {
            Libraries::Jupiter => ("11", with_mockito(JUNIT.into())),
            Libraries::Reactive => ("11", [with_mockito(JUNIT.into()), recorder::REACTIVE.map(jar).into()].concat()),
            Libraries::JUnit4 => ("8", with_mockito(jar("junit:junit:4.13.2"))),
            Libraries::Habits => {
                fs::write(
                    tests.join("OwnTest.java"),
                    "import org.mockito.Mock; @Mock\nvar a = given(b).willReturn(c);",
                )?;
                ("11", with_mockito(JUNIT.into()))
            }
            Libraries::AssertJ => {
                fs::write(tests.join("OwnTest.java"), "import org.assertj.core.api.Assertions;")?;
                ("11", vec![JUNIT.into(), jar("org.assertj:assertj-core:3.27.3")])
            }
        };
        let references = sources.join("References.java");
        fs::write(&references, format!("package {WATCHED_PACKAGE}; {REFERENCES}"))?;
        recorder::compile(&[references], &project.classes(), &["--release", release])?;

        let module = Module {
            folder: ".".into(),
            classes: vec![project.classes()],
            sources: vec![sources],
            test_sources: vec![tests],
            classpath: classpath.into_iter().map(PathBuf::from).collect(),
            ..Module::default()
        };
        let (opened, is_open) = mpsc::channel();
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || serve(module, opened, queue).unwrap())?;
        is_open.recv().context("the project cannot be opened. The reason is above")?;
        Ok(project)
    }
}

/// Runs tasks until the tests end. A session cannot move between threads, so it has this one to itself.
fn serve(module: Module, opened: Sender<()>, tasks: Receiver<Task>) -> Result<()> {
    let project = evertest_project::Project { modules: vec![module], tool: None };
    let watched = evertest_config::Project { include: vec![WATCHED_PACKAGE.into()], ..Default::default() };
    let (redact, mentioned) = (evertest_config::Redact::default(), project.mentioned_classes()?);
    let verifier_jar = fs::read(Path::new(VERIFIER_JAR))?;
    let context = ModuleContext::open(&watched, &redact, &project, &project.modules[0], &mentioned, &verifier_jar)?;
    let context = context.context("the project has no watched class")?;
    // The project's classes have been read, so cases may add theirs while the verifier starts.
    opened.send(())?;
    let session = context.session()?;
    for task in tasks {
        // A panic fails only its own case.
        let _ = catch_unwind(AssertUnwindSafe(|| task(&session)));
    }
    Ok(())
}

fn analyze(session: &ModuleSession, evidence: Evidence) -> Result<Vec<(Analysis, Scenario)>> {
    let Evidence { mut scenarios, exceptions, tested, class_to_search } = evidence;
    let exercised = |behaviour| Exercised { behaviour, tests: vec!["OwnTest#test".into()] };
    let suite = tested.map(|behaviours| Suite::new(behaviours.into_iter().map(exercised)));
    if let Some(class) = class_to_search {
        scenarios = in_memory::explore(session, &class, scenarios, suite.as_ref(), &SEARCH)?;
    }
    let mut tallies = Tallies::default();
    exceptions.iter().for_each(|count| tallies.add(count, 0, &[]));
    in_memory::analyze(session, scenarios, &tallies, suite.as_ref())
}
