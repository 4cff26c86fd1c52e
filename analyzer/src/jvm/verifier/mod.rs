//! The client of the verifier, a child JVM that stays warm between requests. The JVM is killed when a reply is late, and
//! is started again for the next request.

mod for_core;

use std::{
    cell::{Cell, RefCell},
    collections::HashSet,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::Command,
    rc::Rc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use evertest_core::java::RunError;
use evertest_metrics::VERIFIER_FAILURES;
use evertest_project::{Jdk, Scratch, jvm_options};
use evertest_proto::{
    Compile, CompileError, IndexSources, Load, Redact, RedactSettings, RunTest, Scenario, SymbolIndex, TestResult,
    Trial, Trials, VerifierReply, VerifierRequest, trial, verifier_request::Kind,
};
use rustc_hash::FxHashMap;
use tempfile::NamedTempFile;

use self::for_core::Described;
use super::{
    dependencies::{Cache, Dependency, DependencyLog},
    process::{NoReply, Process},
};

/// The time limit for one run of the project's code.
const RUN_TIMEOUT: Duration = Duration::from_secs(10);
/// The time limit for all replays of one behaviour together, and for one batch of search trials.
const BEHAVIOUR_TIMEOUT: Duration = Duration::from_secs(30);
/// The time limit for the verifier's own work, such as loading, describing and compiling classes.
const SERVICE_TIMEOUT: Duration = Duration::from_secs(180);
/// The time limit for javac to read all of a project's sources.
const INDEX_TIMEOUT: Duration = Duration::from_secs(900);

/// A class loader keeps the class of each test that it has run, so after this many runs the loaders are replaced.
const MAX_TESTS_RUN: usize = 10_000;
const ATTEMPTS_WHEN_KILLED: usize = 3;
/// The user name and host name that a relocated JVM sees.
const RELOCATED_NAME: &str = "elsewhere";
const TEST_FOLDER: &str = "scratch/tests";

const JVM_OPTIONS: &[&str] = &[
    // Maven and Gradle run tests with assertions enabled too.
    "-ea",
    "-Xmx1g",
    "-XX:+UseSerialGC",
    // The classes are loaded many times over. With the defaults, every few loads would cost a full collection.
    "-XX:MetaspaceSize=160m",
    "-XX:NewSize=96m",
    // Most runs have a thread of their own. Each would take megabytes of the heap at once, and leave them unused.
    "-XX:TLABSize=64k",
    "-XX:TieredStopAtLevel=1",
    // Each class is compiled once for each loader, and most of its code runs too seldom to repay that. With the small
    // code cache that goes with the option above, hot code would also be thrown away and compiled again.
    "-XX:CompileThresholdScaling=6",
    "-XX:ReservedCodeCacheSize=240m",
    "-XX:-UsePerfData",
    // Standard output carries the replies, so the JVM must print nothing there.
    "-XX:+DisplayVMOutputToStderr",
    "-Xlog:disable",
];
/// Checking bytecode makes each of the many loads slower. The relocated JVM, in which every test runs last, still does it.
const WITHOUT_BYTECODE_CHECKS: [&str; 2] = ["-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"];

/// The temporary folder with the verifier's jar and the compiled tests. All verifiers of a module share it, so that each
/// test is compiled once.
pub struct VerifierFolder(Scratch);

/// Sends requests to one verifier JVM at a time.
pub struct Verifier<'a> {
    java: PathBuf,
    /// The JVM options with which the project's build runs its tests.
    options: Vec<String>,
    load: Load,
    /// The folder in which the JVM runs during [`Verifier::relocated`].
    relocated_to: RefCell<Option<Scratch>>,
    process: RefCell<Option<Process>>,
    stale_loaders: Cell<StaleLoaders>,
    behaviour_started: Cell<Instant>,
    run_has_failed: Cell<bool>,
    was_killed_from_outside: Cell<bool>,
    /// A searching JVM has a small heap and survives running out of it, because invented inputs often ask for more
    /// memory than there is, and a restart each time would be slow.
    is_searching: Cell<bool>,
    /// How many tests have run since all class loaders were replaced.
    tests_run: Cell<usize>,
    classes: RefCell<FxHashMap<String, Described>>,
    /// Maps each encoded program of `Jvm::make` to the encoded value that it has made.
    made: Cache<Vec<u8>, Option<Rc<[u8]>>>,
    made_bytes: Cell<usize>,
    pub(crate) dependencies: DependencyLog,
    log: NamedTempFile,
    folder: &'a VerifierFolder,
    watched: &'a evertest_config::Project,
    mentioned: &'a HashSet<String>,
}

/// The result of [`Verifier::retrying_if_killed`].
pub(crate) struct Retried<T> {
    pub value: T,
    /// Whether the JVM was killed from outside in the last attempt too, so that `value` cannot be trusted.
    pub was_killed: bool,
}

/// The class loaders that must be replaced before the next request. The JVM has one for classes with probes, and one for
/// each environment with the same classes without.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum StaleLoaders {
    None,
    Probed,
    All,
}

impl VerifierFolder {
    pub fn new(jar: &[u8]) -> Result<VerifierFolder> {
        let folder = Scratch::new()?;
        fs::write(folder.path().join("verifier.jar"), jar)?;
        fs::create_dir_all(folder.path().join(TEST_FOLDER))?;
        Ok(VerifierFolder(folder))
    }

    pub fn jar(&self) -> PathBuf {
        self.0.path().join("verifier.jar")
    }
}

impl<'a> Verifier<'a> {
    pub fn start(
        jdk: &Jdk,
        folder: &'a VerifierFolder,
        classpath: &[PathBuf],
        own_entries: &[PathBuf],
        options: &[String],
        watched: &'a evertest_config::Project,
        mentioned: &'a HashSet<String>,
    ) -> Result<Self> {
        let tests = folder.0.path().join(TEST_FOLDER);
        let classpath = [&tests].into_iter().chain(classpath).map(|entry| entry.display().to_string()).collect();
        let verifier = Verifier {
            java: jdk.tool("java"),
            options: options.into(),
            relocated_to: None.into(),
            load: Load {
                classpath,
                include: watched.include.clone(),
                exclude: watched.exclude.clone(),
                keep_plain: false,
                own_entries: own_entries.iter().map(|entry| entry.display().to_string()).collect(),
            },
            process: None.into(),
            stale_loaders: StaleLoaders::All.into(),
            behaviour_started: Instant::now().into(),
            run_has_failed: false.into(),
            was_killed_from_outside: false.into(),
            is_searching: false.into(),
            tests_run: 0.into(),
            classes: RefCell::default(),
            made: Cache::default(),
            made_bytes: 0.into(),
            dependencies: DependencyLog::default(),
            log: NamedTempFile::new_in(folder.0.path())?,
            folder,
            watched,
            mentioned,
        };
        if let Err(error) = verifier.replace_stale_loaders() {
            jdk.version()?;
            let log = fs::read_to_string(&verifier.log).ok().filter(|log| !log.is_empty());
            return Err(anyhow!("{}", log.unwrap_or(error.to_string()))).context("the verifier JVM did not start");
        }
        Ok(verifier)
    }

    /// Returns a `java` command without evertest's environment variables, because the project's code must not see the
    /// store's password.
    pub fn java(&self) -> Command {
        let inherited = std::env::vars_os()
            .filter(|(name, _)| name != "JAVA_TOOL_OPTIONS" && !name.as_encoded_bytes().starts_with(b"EVERTEST_"));
        let mut java = Command::new(&self.java);
        java.env_clear().envs(inherited);
        java
    }

    /// Returns the folder for the sources, classes and resources of tests, which is first on the class path.
    pub fn test_folder(&self) -> &Path {
        Path::new(&self.load.classpath[0])
    }

    /// Has javac index the request's sources. `request.out` must be inside [`Verifier::test_folder`].
    pub fn index_sources(&self, request: IndexSources) -> Result<SymbolIndex> {
        if request.files.is_empty() {
            return Ok(SymbolIndex::default());
        }
        let reply = self.ask(Kind::IndexSources(request), INDEX_TIMEOUT);
        Ok(reply.map_err(|error| anyhow!("javac cannot read the sources: {error}"))?.symbol_index.unwrap_or_default())
    }

    /// Compiles source files into the test folder, and returns javac's errors.
    pub(crate) fn compile(&self, files: Vec<String>) -> Result<Vec<CompileError>> {
        let request = Compile { files, out: self.load.classpath[0].clone(), classpath: self.load.classpath.clone() };
        match self.ask(Kind::Compile(request), SERVICE_TIMEOUT) {
            Ok(reply) => Ok(reply.compile_errors),
            Err(error) => Err(anyhow!("cannot compile tests: {error:?}")),
        }
    }

    pub(crate) fn run_test(&self, test: RunTest) -> Result<TestResult, RunError> {
        self.replace_stale_loaders()?;
        self.tests_run.update(|count| count + 1);
        Ok(self.ask(Kind::RunTest(test), RUN_TIMEOUT)?.test_result.unwrap_or_default())
    }

    /// Runs the programs of a search. The first call restarts the JVM with the heap settings for searching.
    pub(crate) fn run_search_trials(&self, trials: Trials) -> Result<Vec<Trial>, RunError> {
        if !self.is_searching.replace(true) {
            self.restart();
        }
        self.run_trials(trials)
    }

    /// Runs the agent's redaction on a scenario. `settings` is called once for each JVM, which then keeps the words
    /// that it has read from the project's classes.
    pub(crate) fn redact(
        &self,
        scenario: Scenario,
        settings: impl FnOnce() -> RedactSettings,
    ) -> Result<Scenario, RunError> {
        self.replace_stale_loaders()?;
        let has_settings = self.process.borrow().as_ref().is_some_and(|process| process.has_redact_settings);
        let request = Redact { scenario: Some(scenario), settings: (!has_settings).then(settings) };
        let redacted = self.ask(Kind::Redact(request), SERVICE_TIMEOUT)?.redacted.unwrap_or_default();
        self.process.borrow_mut().iter_mut().for_each(|process| process.has_redact_settings = true);
        Ok(redacted)
    }

    /// Gives the next request fresh static state in all class loaders, so also for tests that run without probes.
    pub(crate) fn reset_all_static_state(&self) {
        self.stale_loaders.set(StaleLoaders::All);
        self.tests_run.set(0);
    }

    /// Frees the classes of earlier tests if there are many. That resets all static state too.
    pub(crate) fn unload_old_tests(&self) {
        if self.tests_run.get() > MAX_TESTS_RUN {
            self.reset_all_static_state();
        }
    }

    /// Does `work` in a new JVM that looks like another machine: its user, its class path and its working, temporary and
    /// home folders all have other names. That JVM cannot compile.
    pub(crate) fn relocated<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let place = Scratch::new()?;
        fs::create_dir(place.path().join("scratch"))?;
        for (entry, link) in self.load.classpath.iter().zip(self.classpath_links(&place)) {
            fs::create_dir_all(link.with_file_name(""))?;
            std::os::unix::fs::symlink(entry, link)?;
        }
        self.restart();
        self.relocated_to.replace(Some(place));
        let outcome = work();
        self.restart();
        self.relocated_to.take();
        Ok(outcome)
    }

    /// Starts the time limit for the replays of one behaviour, and clears [`Verifier::run_has_failed`].
    pub(crate) fn begin_behaviour(&self) {
        self.behaviour_started.set(Instant::now());
        self.run_has_failed.set(false);
    }

    /// Tells whether a request for the current behaviour has met a guard, hung or crashed.
    pub(crate) fn run_has_failed(&self) -> bool {
        self.run_has_failed.get()
    }

    /// Tells whether the last request ended the JVM.
    pub(crate) fn has_ended(&self) -> bool {
        self.process.borrow().is_none()
    }

    pub(crate) fn was_killed_from_outside(&self) -> bool {
        self.was_killed_from_outside.get()
    }

    /// Repeats `work` if another program killed the JVM meanwhile, because the result then says nothing about the code.
    pub(crate) fn retrying_if_killed<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<Retried<T>> {
        let mut attempts = 0;
        loop {
            self.was_killed_from_outside.set(false);
            let outcome = work();
            let was_killed = self.was_killed_from_outside.get();
            attempts += 1;
            if !was_killed || attempts == ATTEMPTS_WHEN_KILLED {
                return Ok(Retried { value: outcome?, was_killed });
            }
        }
    }

    fn run_trials(&self, trials: Trials) -> Result<Vec<Trial>, RunError> {
        self.replace_stale_loaders()?;
        let trials = self.ask(Kind::Trials(trials), BEHAVIOUR_TIMEOUT)?.trials;
        if trials.last().is_some_and(|trial| trial.ending() == trial::Ending::Stuck) {
            self.restart();
        }
        Ok(trials)
    }

    /// Kills the JVM, so that the next request starts a new one.
    fn restart(&self) {
        self.process.take();
        self.reset_all_static_state();
    }

    fn replace_stale_loaders(&self) -> Result<(), RunError> {
        if self.stale_loaders.get() != StaleLoaders::None {
            let mut load = Load { keep_plain: self.stale_loaders.get() == StaleLoaders::Probed, ..self.load.clone() };
            if let Some(place) = &*self.relocated_to.borrow() {
                load.classpath = self.classpath_links(place).iter().map(|link| link.display().to_string()).collect();
            }
            self.ask(Kind::Load(load), SERVICE_TIMEOUT)?;
            self.stale_loaders.set(StaleLoaders::None);
        }
        Ok(())
    }

    /// Returns the path inside `place` that stands for each entry of the class path.
    fn classpath_links(&self, place: &Scratch) -> Vec<PathBuf> {
        let link = |(entry, position): (&String, usize)| {
            place.path().join(position.to_string()).join(Path::new(entry).file_name().unwrap_or("entry".as_ref()))
        };
        self.load.classpath.iter().zip(0..).map(link).collect()
    }

    fn ask(&self, request: Kind, timeout: Duration) -> Result<VerifierReply, RunError> {
        let reply = self.exchange(request, timeout).inspect_err(|_| self.dependencies.note(Dependency::Everything));
        // Loading the classes again is slow, and a guard nearly always leaves them as they were.
        if !reply.as_ref().is_ok_and(|reply| reply.error.is_empty() && !reply.broke_a_class) {
            self.reset_all_static_state();
        }
        let outcome = reply.and_then(|reply| match (reply.refused.as_str(), reply.error.as_str()) {
            ("", "") => Ok(reply),
            ("", error) => Err(RunError::Crashed(error.into())),
            (action, _) => Err(RunError::Refused(action.into())),
        });
        self.run_has_failed.update(|has_failed| has_failed || outcome.is_err());
        outcome
    }

    /// Sends one request. The process is kept for the next one only if it replies.
    fn exchange(&self, request: Kind, timeout: Duration) -> Result<VerifierReply, RunError> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.spawn().map_err(|error| RunError::Crashed(error.to_string()))?,
        };
        match process.exchange(&VerifierRequest { kind: Some(request) }, timeout) {
            Ok(reply) => {
                self.process.replace(Some(process));
                self.dependencies.note_keys(&reply.used_files);
                self.dependencies.note_lasting(&reply.lasting_files);
                Ok(reply)
            }
            Err(NoReply::TimedOut) => {
                VERIFIER_FAILURES.add("hung", 1);
                Err(RunError::Hung { seconds: timeout.as_secs() })
            }
            Err(NoReply::KilledFromOutside) => {
                VERIFIER_FAILURES.add("crashed", 1);
                self.was_killed_from_outside.set(true);
                Err(RunError::Crashed("something killed it, perhaps for want of memory".into()))
            }
            Err(NoReply::Exited) => {
                VERIFIER_FAILURES.add("crashed", 1);
                drop(process);
                let log = fs::read_to_string(&self.log).unwrap_or_default();
                Err(RunError::Crashed(log.lines().next_back().unwrap_or("it ended without a word").into()))
            }
        }
    }

    fn spawn(&self) -> io::Result<Process> {
        let relocated_to = self.relocated_to.borrow();
        let folder = relocated_to.as_ref().unwrap_or(&self.folder.0).path();
        let (scratch, mut java) = (folder.join("scratch"), self.java());
        java.args(JVM_OPTIONS).arg(if self.is_searching.get() { "-Xmx256m" } else { "-XX:+ExitOnOutOfMemoryError" });
        if relocated_to.is_none() {
            java.args(WITHOUT_BYTECODE_CHECKS).args(&self.options);
        } else {
            java.args(self.options.iter().map(|option| jvm_options::elsewhere(option)));
            java.args([format!("-Duser.name={RELOCATED_NAME}"), format!("-Duser.home={}", folder.display())]);
            java.arg("-Devertest.relocated=true");
            java.envs(["USER", "LOGNAME", "HOSTNAME"].map(|name| (name, RELOCATED_NAME)));
            java.envs(["HOME", "PWD"].map(|name| (name, folder)));
        }
        if self.options.iter().any(|option| option == "--enable-preview") {
            java.arg("-Devertest.preview=true");
        }
        // The working folder is outside the scratch folder, so the guards refuse a write to a relative path. Under Maven
        // such a path would lead into the project.
        Process::spawn(
            java.arg(format!("-Djava.io.tmpdir={}", scratch.display()))
                .arg("-jar")
                .args([&self.folder.jar(), &scratch])
                .current_dir(folder)
                .stderr(File::create(&self.log)?),
        )
    }
}
