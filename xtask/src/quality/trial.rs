//! One library's folder, and the two halves of its tests.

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

/// Within a trial's folder: the library's class files, and a Maven project for the bundle.
pub const LIBRARY: &str = "library";
pub const SHIPPED: &str = "shipped";
/// For JVMs that end before the second compiler would pay.
pub const QUICK_START: &str = "-XX:TieredStopAtLevel=1";
pub const LAUNCHER: &str = "org.junit.platform.console.ConsoleLauncher";
const TOOLS: &str = "target/quality/tools";

pub struct Trial<'a> {
    pub subject: Subject,
    evertest: &'a Path,
    folder: PathBuf,
    /// The value of `redact.mode`.
    redact_mode: &'static str,
}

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

impl<'a> Trial<'a> {
    pub fn new(subject: Subject, evertest: &'a Path) -> Self {
        Trial { redact_mode: "strict", ..Trial::within("target/quality", subject, evertest) }
    }

    /// It runs in rules mode, where a library's inputs stay as its tests wrote them.
    pub fn within(folder: &str, subject: Subject, evertest: &'a Path) -> Self {
        Trial { subject, evertest, folder: root().join(folder).join(subject.name), redact_mode: "rules" }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.join(relative)
    }

    /// Each half runs once, under JaCoCo and evertest together.
    pub fn record(&self) -> Result<()> {
        self.prepare()?;
        let (production, suite) = self.halves()?;
        self.run_tests("record", "production", &production, &[])?;
        self.run_tests("baseline", "suite", &suite, &[])
    }

    /// Under JaCoCo and the command `verb`. The options are for the JVM.
    pub fn run_tests(&self, verb: &str, name: &str, classes: &[String], options: &[&str]) -> Result<()> {
        let mut command = self.evertest(&[verb, "--", "java", &self.jacoco(name)]);
        command.args(JVM_OPTIONS).args(options).args([
            "-cp",
            &self.classpath(&[])?,
            LAUNCHER,
            "execute",
            "--details=summary",
        ]);
        // Some of a library's own tests fail outside its build, which takes nothing from them as a workload.
        self.logged(name, command.args(classes.iter().map(|class| format!("--select-class={class}"))))?;
        let has_run = self.path(&format!("{name}.exec")).exists();
        ensure!(has_run, "the tests did not run; see {name}.log in {}", self.folder.display());
        Ok(())
    }

    /// Runs a command, and returns its result.
    pub fn json(&self, arguments: &[&str]) -> Result<serde_json::Value> {
        let output = self.evertest(arguments).arg("--json").output()?;
        ensure!(output.status.success(), "{arguments:?} failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    /// JaCoCo's, on these runs together.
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

    /// The test classes that play production, and those that are the suite.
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

    /// Returns whether it succeeded.
    pub fn logged(&self, name: &str, command: &mut Command) -> Result<bool> {
        let log = File::create(self.path(&format!("{name}.log")))?;
        let status = command.stdout(log.try_clone()?).stderr(log).status();
        Ok(status.with_context(|| format!("cannot run {:?}", command.get_program()))?.success())
    }

    pub fn succeed(&self, name: &str, command: &mut Command) -> Result<()> {
        ensure!(self.logged(name, command)?, "{name} failed; see {name}.log in {}", self.folder.display());
        Ok(())
    }

    /// The option that writes `NAME.exec`.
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

    /// Runs a class of JaCoCo's, of PIT's or of `xtask/tools`.
    pub fn tool(&self, options: &[&str], first_on_classpath: &str, class: &str) -> Command {
        let mut java = self.command("java");
        let classpath =
            format!("{first_on_classpath}:{0}/evertest-quality-tools.jar:{0}/dependency/*", self.tools().display());
        java.arg(QUICK_START).args(options).args(["-cp", classpath.trim_start_matches(':'), class]);
        java
    }

    /// The library, its tests' classes and all that they need, after these folders.
    pub fn classpath(&self, first: &[&str]) -> Result<String> {
        let folders = first.iter().chain(&[LIBRARY, TEST_CLASSES]).map(|folder| self.path(folder));
        Ok(folders.chain(self.dependencies()?).map(|entry| entry.display().to_string()).collect::<Vec<_>>().join(":"))
    }

    pub fn javac(&self, sources: &Path, out: &str) -> Result<()> {
        let files = Tree::open(sources)?.files(".java")?.into_iter().map(|file| sources.join(file));
        self.succeed(
            "javac",
            self.command("javac").args(["-g", "-proc:none", "-d", out, "-cp", &self.classpath(&[])?]).args(files),
        )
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
            "-Dmdep.unpack.excludes=META-INF/**".into(),
        ];
        run(subject.dependencies("unpack-dependencies", &self.folder, LIBRARY).args(&only_it))?;
        run(subject
            .dependencies("unpack-dependencies", &self.folder, "sources")
            .args(&only_it)
            .arg("-Dclassifier=sources"))?;
        // It stays empty if the repository has no sources jar, which only Javadoc's promises would come from.
        fs::create_dir_all(self.path("sources"))?;
        if let Some(workload) = subject.workload() {
            self.javac(&workload, TEST_CLASSES)?;
        }
        // The tests are in the library's packages, and are no part of it.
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
