//! Gives each test a project in a temporary folder, and runs the commands that a user would run in it.

use std::{
    collections::BTreeMap,
    env, fs,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    sync::Mutex,
};

use evertest_cluster::{OTHER_JDKS_VARIABLE, PROMISED_JDKS, jdk_version};
use nix::{sys::signal::Signal, unistd::Pid};
use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

/// The build script's Maven run copies JUnit's console launcher and JaCoCo's agent to these paths.
pub const JUNIT: &str =
    concat!(env!("OUT_DIR"), "/java/evertest-launcher/dependency/junit-platform-console-standalone.jar");
pub const JACOCO: &str = concat!(env!("OUT_DIR"), "/java/evertest-launcher/dependency/org.jacoco.agent-runtime.jar");

/// A temporary folder, usually with a Java program and an `evertest.toml`.
pub struct Sandbox {
    folder: TempDir,
    /// The package of the program, whose class `Main` starts it.
    package: String,
    /// The home of the JDK that commands run on, if it is not the one in use.
    pub jdk: Option<PathBuf>,
    /// The home of Java 8, if the program runs on it. It is then `JAVA_HOME`, and evertest is told of a newer JDK.
    java_8: Option<PathBuf>,
    /// The jars of the test libraries.
    jars: Vec<String>,
    /// The Java version that sources are compiled for.
    release: &'static str,
}

/// A process that is killed when this is dropped, so that a failing test leaves none behind.
pub struct ChildProcess(pub Child);

/// Returns the path of a file in evertest's own repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Returns the path of the jar of a `group:artifact:version`, which Maven fetches on first use.
pub fn jar(artifact: &str) -> String {
    static FETCHING: Mutex<()> = Mutex::new(());
    let _alone = FETCHING.lock();
    let folder = env!("CARGO_TARGET_TMPDIR");
    let file = format!("{folder}/{}.jar", artifact.split(':').skip(1).collect::<Vec<_>>().join("-"));
    if !Path::new(&file).exists() {
        let options = [format!("-Dartifact={artifact}"), format!("-DoutputDirectory={folder}")];
        succeed(
            Command::new("mvn")
                .args(["-B", "-q", "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"])
                .args(options)
                .current_dir(folder),
        );
    }
    file
}

/// Returns the JDKs to repeat a test on: `None` for the one in use, then the homes in `EVERTEST_TEST_JDKS` but Java 8's.
pub fn jdks() -> Vec<Option<PathBuf>> {
    agent_jdks().into_iter().filter(|jdk| !is_java_8(jdk)).collect()
}

/// Returns the JDK in use and Java 8, for which the agent has code of its own.
pub fn newer_and_java_8() -> Vec<Option<PathBuf>> {
    agent_jdks().into_iter().filter(|jdk| jdk.is_none() || is_java_8(jdk)).collect()
}

fn is_java_8(jdk: &Option<PathBuf>) -> bool {
    jdk.as_deref().and_then(jdk_version) == Some(8)
}

/// Returns all JDKs that the agent is tested on. It fails if a version that the README promises is not among them.
pub fn agent_jdks() -> Vec<Option<PathBuf>> {
    let in_use = evertest_project::Jdk::find().unwrap().tool("..").canonicalize().unwrap();
    let listed = env::var_os(OTHER_JDKS_VARIABLE).unwrap_or_default();
    let is_another = |home: &PathBuf| !home.as_os_str().is_empty() && home.canonicalize().unwrap() != in_use;
    let others = Vec::from_iter(env::split_paths(&listed).filter(is_another));
    for version in PROMISED_JDKS {
        assert!(
            others.iter().chain([&in_use]).any(|home| jdk_version(home) == Some(version)),
            "{OTHER_JDKS_VARIABLE} names no JDK {version}. Run the test with `cargo xtask test NAME`, which fetches one"
        );
    }
    [None].into_iter().chain(others.into_iter().map(Some)).collect()
}

/// Runs a command that must succeed, and returns its standard output.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}\n{}{}", output.status, stdout(&output), stderr(&output));
    stdout(&output)
}

pub fn stdout(output: &Output) -> String {
    String::from_utf8_lossy(&output.stdout).into()
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

#[track_caller]
pub fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected {expected:?} in:\n{text}");
}

impl Sandbox {
    /// Makes an empty sandbox. Its path has a space and a quote, so that every test checks that those are handled.
    pub fn empty() -> Sandbox {
        Sandbox {
            folder: tempfile::Builder::new().prefix("it's a test ").tempdir().unwrap(),
            package: String::new(),
            jdk: None,
            java_8: None,
            jars: vec![JUNIT.into()],
            release: "11",
        }
    }

    /// Makes a sandbox with one of the programs in `programs/`, compiled and configured.
    pub fn with_program(package: &str) -> Sandbox {
        Sandbox::empty().with_sources("tests/programs", package)
    }

    /// Adds the program in `modern/`, which needs Java 17.
    pub fn with_modern_program(self) -> Sandbox {
        Sandbox { release: "17", ..self }.with_sources("tests/modern", "modern")
    }

    /// Moves the sandbox to one of `agent_jdks`.
    pub fn on(self, jdk: Option<PathBuf>) -> Sandbox {
        if !is_java_8(&jdk) {
            return Sandbox { jdk, ..self };
        }
        let sandbox = Sandbox { java_8: jdk, release: "8", ..self };
        sandbox.compile();
        sandbox
    }

    pub fn with_mockito(self) -> Sandbox {
        self.with_jars(&[
            "org.mockito:mockito-core:5.24.0",
            "net.bytebuddy:byte-buddy:1.17.7",
            "net.bytebuddy:byte-buddy-agent:1.17.7",
            "org.objenesis:objenesis:3.3",
        ])
    }

    pub fn with_jars(mut self, artifacts: &[&str]) -> Sandbox {
        self.jars.extend(artifacts.iter().map(|artifact| jar(artifact)));
        self.configure("");
        self
    }

    /// Makes a sandbox with a program, given as each class's name and the source after its package declaration. It is
    /// not compiled yet, so that a library can first be put into the folder `library`, which is on its class path.
    pub fn with_classes(package: &str, classes: &[(String, String)]) -> Sandbox {
        let mut sandbox = Sandbox { package: package.into(), ..Sandbox::empty() };
        for (name, source) in classes {
            sandbox.write(&format!("src/{package}/{name}.java"), &format!("package {package};\n{source}\n"));
        }
        fs::create_dir(sandbox.path("library")).unwrap();
        sandbox.jars.push("library".into());
        sandbox.configure("");
        sandbox
    }

    fn with_sources(self, folder: &str, package: &str) -> Sandbox {
        let sandbox = Sandbox { package: package.into(), ..self };
        sandbox.copy(&repository(folder).join(package), &format!("src/{package}"));
        sandbox.configure("");
        sandbox.compile();
        sandbox
    }

    /// Writes `evertest.toml`. `more` is appended, so it continues the `[project]` table.
    pub fn configure(&self, more: &str) {
        let lists =
            format!("classes = ['classes']\nsources = ['src']\ntest_sources = ['test']\nclasspath = {:?}", self.jars);
        self.write(
            "evertest.toml",
            &format!("[project]\nname = 'app'\ninclude = ['{}']\n{lists}\n{more}", self.package),
        );
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn write(&self, relative: &str, text: &str) {
        fs::create_dir_all(self.path(relative).with_file_name("")).unwrap();
        fs::write(self.path(relative), text).unwrap();
    }

    #[track_caller]
    pub fn edit(&self, relative: &str, old: &str, new: &str) {
        let text = self.read(relative);
        assert_contains(&text, old);
        self.write(relative, &text.replacen(old, new, 1));
    }

    pub fn copy(&self, from: &Path, to: &str) {
        for (name, text) in files(from) {
            self.write(&format!("{to}/{name}"), &text);
        }
    }

    pub fn files(&self, relative: &str) -> BTreeMap<String, String> {
        files(&self.path(relative))
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).stdin(Stdio::null()).envs(self.jdk.iter().map(|home| ("JAVA_HOME", home)));
        if let Some(home) = &self.java_8 {
            command.env("JAVA_HOME", home).env("EVERTEST_JAVA_HOME", self.tool(".."));
        }
        command
    }

    pub fn evertest(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_evertest"));
        command.args(arguments);
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        succeed(&mut self.evertest(arguments))
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&succeed(self.evertest(arguments).arg("--json"))).unwrap()
    }

    /// Runs an evertest command that must exit with this code, and returns all that it prints.
    #[track_caller]
    pub fn fail(&self, code: i32, arguments: &[&str]) -> String {
        let output = self.evertest(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{arguments:?}: {}", stderr(&output));
        stderr(&output) + &stdout(&output)
    }

    /// Lists the recorded test classes below a folder.
    pub fn tests_in(&self, folder: &str) -> Vec<String> {
        self.files(folder).into_keys().filter(|name| name.ends_with("RecordedTest.java")).collect()
    }

    pub fn tool(&self, name: &str) -> PathBuf {
        self.jdk
            .as_ref()
            .map_or_else(|| evertest_project::Jdk::find().unwrap().tool(name), |home| home.join("bin").join(name))
    }

    pub fn compile(&self) {
        self.javac("src", "classes");
    }

    /// Returns the command that runs the program, with JVM options and its own arguments.
    pub fn program(&self, options: &[&str], arguments: &[&str]) -> Command {
        let mut java =
            self.command(self.java_8.as_ref().map_or_else(|| self.tool("java"), |home| home.join("bin/java")));
        java.args(options).args(["-cp", "classes", &format!("{}.Main", self.package)]).args(arguments);
        java
    }

    /// Wraps a command in `evertest record`.
    pub fn recording(&self, program: &Command) -> Command {
        let mut record = self.evertest(&["record", "--"]);
        record.arg(program.get_program()).args(program.get_args());
        record
    }

    #[track_caller]
    pub fn record(&self, arguments: &[&str]) -> String {
        succeed(&mut self.recording(&self.program(&[], arguments)))
    }

    /// Runs `analyze`, writes a bundle to `bundle/`, and returns its manifest.
    #[track_caller]
    pub fn bundle(&self) -> Value {
        self.run(&["analyze"]);
        self.json(&["bundle", "--out", "bundle"])
    }

    /// Returns the source of the bundle's tests without their comments, whose call counts depend on timing.
    pub fn code(&self) -> String {
        let classes = self.files("bundle/java").into_iter().filter(|(name, _)| name.ends_with("Test.java"));
        let lines = classes.flat_map(|(_, text)| text.lines().map(String::from).collect::<Vec<_>>());
        lines.filter(|line| !line.trim_start().starts_with(['/', '*'])).map(|line| line + "\n").collect()
    }

    /// Compiles the tests in a folder, and returns the command that runs them.
    pub fn suite(&self, sources: &str) -> Command {
        let _ = fs::remove_dir_all(self.path("test-classes"));
        self.javac(sources, "test-classes");
        let mut java = self.command(self.tool("java"));
        java.args([
            "-ea",
            "-cp",
            &format!("classes:test-classes:bundle/resources:{}", self.jars.join(":")),
            "org.junit.platform.console.ConsoleLauncher",
        ]);
        java.args(["execute", "--scan-classpath=test-classes", "--reports-dir=reports"]);
        java
    }

    /// Runs the bundle under JUnit itself, and returns whether each test passes, by `class#method`.
    pub fn run_bundle(&self) -> BTreeMap<String, bool> {
        self.suite("bundle/java").output().unwrap();
        let mut results = BTreeMap::new();
        for xml in self.files("reports").values() {
            for case in
                roxmltree::Document::parse(xml).unwrap().descendants().filter(|node| node.has_tag_name("testcase"))
            {
                let name = format!(
                    "{}#{}",
                    case.attribute("classname").unwrap(),
                    case.attribute("name").unwrap().split('(').next().unwrap()
                );
                let has_failed = case.children().any(|child| ["failure", "error"].contains(&child.tag_name().name()));
                *results.entry(name).or_insert(true) &= !has_failed;
            }
        }
        results
    }

    /// Asserts that the bundle has exactly the manifest's tests, and that each passes or fails as the manifest says.
    #[track_caller]
    pub fn assert_bundle_matches_manifest(&self, manifest: &Value) {
        let promised = entries(manifest, "tests")
            .map(|test| (test["test"].as_str().unwrap().to_owned(), test["expect"] == "pass"));
        assert_eq!(self.run_bundle(), promised.collect());
    }

    pub fn javac(&self, sources: &str, out: &str) {
        let files = self
            .files(sources)
            .into_keys()
            .filter(|name| name.ends_with(".java"))
            .map(|name| format!("{sources}/{name}"));
        let options = [
            "-g",
            "-proc:none",
            "-encoding",
            "UTF-8",
            "--release",
            self.release,
            "-d",
            out,
            "-cp",
            &format!("classes:{}", self.jars.join(":")),
        ];
        succeed(self.command(self.tool("javac")).args(options).args(files));
    }
}

impl ChildProcess {
    pub fn start(command: &mut Command) -> ChildProcess {
        ChildProcess(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    pub fn signal(&self, signal: Signal) {
        nix::sys::signal::kill(Pid::from_raw(self.0.id() as i32), signal).unwrap();
    }

    /// Finds a child of this process whose command line contains the text.
    pub fn child(&self, text: &str) -> Option<Pid> {
        let parent_line = format!("\nPPid:\t{}\n", self.0.id());
        let mut pids =
            fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        let is_wanted = |pid: &i32| {
            // A process may end at any moment, and its files with it.
            let read = |file: &str| fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
            read("status").contains(&parent_line) && read("cmdline").replace('\0', " ").contains(text)
        };
        pids.find(is_wanted).map(Pid::from_raw)
    }
}

impl Drop for ChildProcess {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Returns the first line that contains the text. Nothing after it is consumed.
#[track_caller]
pub fn wait_for_line(stream: &mut Option<impl Read>, text: &str) -> String {
    let mut lines = BufReader::with_capacity(1, stream.as_mut().unwrap()).lines().map(Result::unwrap);
    lines.find(|line| line.contains(text)).unwrap_or_else(|| panic!("it ended without saying {text:?}"))
}

pub fn entries<'a>(manifest: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    manifest[list].as_array().unwrap().iter()
}

/// Returns one field of each entry whose method ends in `method`, such as `Desk#open`.
pub fn of_method<'a>(list: &'a Value, method: &str, field: &str) -> Vec<&'a str> {
    let entries = list.as_array().unwrap().iter().filter(|entry| entry["method"].as_str().unwrap().ends_with(method));
    entries.map(|entry| entry[field].as_str().unwrap_or_default()).collect()
}

fn files(root: &Path) -> BTreeMap<String, String> {
    let entries = WalkDir::new(root).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    let read = |path: &Path| {
        (
            path.strip_prefix(root).unwrap().display().to_string(),
            String::from_utf8_lossy(&fs::read(path).unwrap()).into(),
        )
    };
    entries.map(|entry| read(entry.path())).collect()
}
