//! Makes an evertest project of a library, and runs its tests and the measuring tools there.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use evertest_project::Tree;

use super::shuffled;
use crate::{
    root, run,
    subject::{JVM_OPTIONS, Subject, TEST_CLASSES},
};

/// The folder of the library's class files, within the project.
pub const LIBRARY: &str = "library";
/// The folder of the Maven project to which the bundle is applied.
pub const SHIPPED: &str = "shipped";
/// This option speeds up JVMs that end before the optimising compiler would pay off.
pub const QUICK_START: &str = "-XX:TieredStopAtLevel=1";
pub const LAUNCHER: &str = "org.junit.platform.console.ConsoleLauncher";
const TOOLS: &str = "target/quality/tools";

pub struct LibraryProject<'a> {
    pub subject: Subject,
    evertest: &'a Path,
    folder: PathBuf,
    /// The value of `redact.mode`.
    redact_mode: &'static str,
}

/// Builds `xtask/tools`, and copies JaCoCo and PIT beside it.
pub fn build_tools() -> Result<()> {
    let mut maven = Command::new("mvn");
    maven.args([
        "-B",
        "-q",
        "-f",
        "xtask/tools",
        "package",
        "dependency:copy-dependencies",
        "-DincludeScope=runtime",
        "-Dmdep.stripVersion",
    ]);
    run(maven.arg(format!("-Devertest.build={}", root().join(TOOLS).display())))
}

impl<'a> LibraryProject<'a> {
    /// Returns the project of `bench quality`, which redacts in strict mode.
    pub fn new(subject: Subject, evertest: &'a Path) -> Self {
        LibraryProject::strict("target/quality", subject, evertest)
    }

    /// Returns a project below `folder` that redacts in strict mode, as evertest does by default.
    pub fn strict(folder: &str, subject: Subject, evertest: &'a Path) -> Self {
        LibraryProject { redact_mode: "strict", ..LibraryProject::within(folder, subject, evertest) }
    }

    /// Returns a project below `folder` that redacts in rules mode, where a library's inputs stay as its tests wrote
    /// them.
    pub fn within(folder: &str, subject: Subject, evertest: &'a Path) -> Self {
        LibraryProject { subject, evertest, folder: root().join(folder).join(subject.name), redact_mode: "rules" }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.join(relative)
    }

    /// Runs each half of the tests once, under JaCoCo and evertest together.
    pub fn record(&self) -> Result<()> {
        self.prepare()?;
        let (production, suite) = self.halves()?;
        self.run_tests("record", "production", &production, &[])?;
        self.run_tests("baseline", "suite", &suite, &[])
    }

    /// Runs test classes under JaCoCo and the evertest command `verb`. The options are for the JVM.
    pub fn run_tests(&self, verb: &str, name: &str, classes: &[String], options: &[&str]) -> Result<()> {
        let mut command = self.evertest(&[verb, "--", "java", &self.jacoco(name)]);
        command.args(JVM_OPTIONS).args(options).args([
            "-cp",
            &self.classpath(&[])?,
            LAUNCHER,
            "execute",
            "--details=summary",
        ]);
        // Some of a library's own tests fail outside its build. They still serve as a workload, so failures are
        // ignored.
        self.logged(name, command.args(classes.iter().map(|class| format!("--select-class={class}"))))?;
        let has_run = self.path(&format!("{name}.exec")).exists();
        ensure!(has_run, "the tests did not run; see {name}.log in {}", self.folder.display());
        Ok(())
    }

    /// Runs an evertest command with `--json`, and returns what it prints.
    pub fn json(&self, arguments: &[&str]) -> Result<serde_json::Value> {
        let output = self.evertest(arguments).arg("--json").output()?;
        ensure!(output.status.success(), "{arguments:?} failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    /// Returns JaCoCo's XML report on these runs together.
    pub fn coverage_xml(&self, runs: &[&str]) -> Result<String> {
        let mut report = self.tool(&[], "", "org.jacoco.cli.internal.Main");
        report.arg("report").args(runs.iter().map(|run| format!("{run}.exec"))).args([
            "--classfiles",
            LIBRARY,
            "--xml",
            "coverage.xml",
        ]);
        self.succeed("jacoco", &mut report)?;
        Ok(fs::read_to_string(self.path("coverage.xml"))?)
    }

    /// Returns the test classes that play production, and those that are the suite.
    pub fn halves(&self) -> Result<(Vec<String>, Vec<String>)> {
        let files = Tree::open(&self.path(TEST_CLASSES))?.files("Test.class")?;
        // The libraries' builds leave their performance tests out too.
        let classes = files.iter().filter(|file| !file.contains('$') && !file.contains("PerformanceTest"));
        let mut suite =
            shuffled(classes.map(|file| file.trim_end_matches(".class").replace('/', ".")).collect(), String::clone);
        Ok((suite.split_off(suite.len() / 2), suite))
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder);
        command
    }

    pub fn evertest(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(self.evertest);
        command.args(arguments);
        command
    }

    /// Runs a command with its output in `NAME.log`, and returns whether it succeeded.
    pub fn logged(&self, name: &str, command: &mut Command) -> Result<bool> {
        let log = File::create(self.path(&format!("{name}.log")))?;
        let status = command.stdout(log.try_clone()?).stderr(log).status();
        Ok(status.with_context(|| format!("cannot run {:?}", command.get_program()))?.success())
    }

    pub fn succeed(&self, name: &str, command: &mut Command) -> Result<()> {
        ensure!(self.logged(name, command)?, "{name} failed; see {name}.log in {}", self.folder.display());
        Ok(())
    }

    /// Returns the JVM option that makes JaCoCo write `NAME.exec`.
    pub fn jacoco(&self, name: &str) -> String {
        let (agent, data) =
            (self.tools().join("dependency/org.jacoco.agent-runtime.jar"), self.path(&format!("{name}.exec")));
        format!(
            "-javaagent:{}=destfile={},append=false,includes={}.*",
            agent.display(),
            data.display(),
            self.subject.package
        )
    }

    /// Returns a command that runs a main class of JaCoCo, PIT or `xtask/tools`.
    pub fn tool(&self, options: &[&str], first_on_classpath: &str, class: &str) -> Command {
        let mut java = self.command("java");
        let classpath =
            format!("{first_on_classpath}:{0}/evertest-quality-tools.jar:{0}/dependency/*", self.tools().display());
        java.arg(QUICK_START).args(options).args(["-cp", classpath.trim_start_matches(':'), class]);
        java
    }

    /// Returns a class path of these folders, followed by the library, its tests' classes and all that they need.
    pub fn classpath(&self, first: &[&str]) -> Result<String> {
        let folders = first.iter().chain(&[LIBRARY, TEST_CLASSES]).map(|folder| self.path(folder));
        Ok(folders.chain(self.dependencies()?).map(|entry| entry.display().to_string()).collect::<Vec<_>>().join(":"))
    }

    pub fn javac(&self, sources: &Path, out: &str) -> Result<()> {
        let files = Tree::open(sources)?.files(".java")?.into_iter().map(|file| sources.join(file));
        let options = ["-g", "-proc:none", "-encoding", "UTF-8", "-d", out, "-cp", &self.classpath(&[])?];
        self.succeed("javac", self.command("javac").args(options).args(files))
    }

    fn tools(&self) -> PathBuf {
        root().join(TOOLS).join("evertest-quality-tools")
    }

    fn dependencies(&self) -> Result<Vec<PathBuf>> {
        let jars = Tree::open(&self.path("lib"))?.files(".jar")?.into_iter();
        Ok(jars.filter(|jar| !jar.starts_with(self.subject.name)).map(|jar| self.path("lib").join(jar)).collect())
    }

    /// Empties the folder, and makes a project of the library in it.
    pub fn prepare(&self) -> Result<()> {
        let subject = self.subject;
        subject.fetch(&self.folder)?;
        let only_it = [
            format!("-DincludeArtifactIds={}", subject.name),
            "-DexcludeClassifiers=tests".into(),
            // The rest of `META-INF` stays, since a program finds its plugins through the services there.
            "-Dmdep.unpack.excludes=META-INF/versions/**,META-INF/MANIFEST.MF".into(),
        ];
        run(subject.dependencies("unpack-dependencies", &self.folder, LIBRARY).args(&only_it))?;
        run(subject
            .dependencies("unpack-dependencies", &self.folder, "sources")
            .args(&only_it)
            .arg("-Dclassifier=sources"))?;
        // The folder stays empty if no sources jar is published. Only the contracts in Javadoc would come from it.
        fs::create_dir_all(self.path("sources"))?;
        if let Some(workload) = subject.workload() {
            self.javac(&workload, TEST_CLASSES)?;
        }
        // The tests share the library's packages, so they must be excluded by name.
        let tests = Tree::open(&self.path(TEST_CLASSES))?.files(".class")?;
        let exclude: Vec<_> = tests
            .iter()
            .filter(|file| !file.contains(['$', '-']))
            .map(|file| file.trim_end_matches(".class").replace('/', "."))
            .collect();
        let classpath: Vec<_> = [self.path(TEST_CLASSES)].into_iter().chain(self.dependencies()?).collect();
        let Subject { name, package } = subject;
        Ok(fs::write(
            self.path("evertest.toml"),
            format!(
                "[project]\nname = {name:?}\ninclude = [{package:?}]\nexclude = {exclude:?}\nclasses = [{LIBRARY:?}]\n\
                 sources = ['sources']\ntest_sources = ['{SHIPPED}/src/test/java']\nclasspath = {classpath:?}\n\
                 [bundle]\ntests = 1_000_000\ntests_per_method = 1_000_000\n[redact]\nmode = {:?}\n",
                self.redact_mode
            ),
        )?)
    }
}
