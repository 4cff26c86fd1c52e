//! Times the analyzer on a generated project, in which each class has ten small methods.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use evertest_project::Jdk;
use serde_json::Value;

use super::{Bench, output, samples::interleave};
use crate::collector_process::CollectorProcess;

const METHODS: usize = 10;
/// A larger project has several classes in each file, which javac compiles much faster.
const MAX_FILES: usize = 500;
/// The classes are recorded in several JVMs, since one agent tells only a limited number of behaviours apart.
const CLASSES_PER_RECORDING: usize = 1_000;

const DRIVER: &str = "package drive; public class Main {
    public static void main(String[] range) throws Exception {
        for (int i = Integer.parseInt(range[0]); i < Integer.parseInt(range[1]); i++) {
            Object rate = new shop.Rate(\"letter\", i % 7 + 1);
            for (var method : Class.forName(\"shop.Part\" + i).getDeclaredMethods()) {
                method.setAccessible(true);
                method.invoke(null, rate, 250);
            }
        }
    }
}";

const CRASH: &str = "package drive; public class Crash {
    public static void main(String[] arguments) { new shop.Rate(\"letter\", 1).perGram(0); }
}";

struct Project<'a> {
    bench: &'a Bench<'a>,
    folder: PathBuf,
    classpath: String,
}

pub(super) fn measure(bench: &Bench) -> Result<()> {
    println!("\n| classes | behaviours, all tested | analyze, s | verdicts a second | again with nothing new, s |");
    for classes in [1_000, 10_000] {
        let project = Project::recorded(bench, classes)?;
        project.take_baseline()?;
        let [[first, again]] = interleave(bench.options.forks, &[()], |()| project.analyze("already_tested", classes))?;
        let behaviours = classes * METHODS;
        println!("| {classes} | {behaviours} | {first} | {:.0} | {again} |", behaviours as f64 / first.median());
    }
    let (classes, project) = (100, Project::recorded(bench, 100)?);
    let [[ours], [fresh]] = interleave(bench.options.forks, &[true, false], |&is_ours| match is_ours {
        true => Ok([project.analyze("verified", classes)?[0] * 1e3 / (classes * METHODS) as f64]),
        false => Ok([project.compile_and_run_one()? * 1e3]),
    })?;
    let ratio = fresh.median() / ours.median();
    println!(
        "\nA test takes {ours:.1} ms to write and verify, and a fresh javac and JUnit {fresh:.0} ms: {ratio:.0} times that."
    );
    Ok(())
}

/// Times `analyze` after an edit to one class, beside an analysis from nothing.
pub(super) fn after_an_edit(bench: &Bench) -> Result<()> {
    let (classes, project) = (100, Project::recorded(bench, 100)?);
    let [[whole, edited]] = interleave(bench.options.forks, &[()], |()| {
        let [whole, _] = project.analyze("verified", classes)?;
        project.edit("\"free\"", "\"gratis\"")?;
        let edited = project.time_analysis("analyzed", METHODS)?;
        project.edit("\"gratis\"", "\"free\"").map(|()| [whole, edited])
    })?;
    let share = edited.median() / whole.median();
    println!(
        "\n{classes} classes take {whole:.1} s from nothing, and {edited:.1} s after an edit to one: {share:.2} of that."
    );
    Ok(())
}

/// Times the way from a crash to its finding, in a daemon that has just begun on a backlog.
pub(super) fn behind_a_backlog(bench: &Bench) -> Result<()> {
    let classes = 1_000;
    let [[seconds]] = interleave(bench.options.forks, &[()], |()| {
        let project = Project::recorded(bench, classes)?;
        let daemon = CollectorProcess::start_as("serve", bench.evertest, &project.folder)?;
        let wait_for = |path, text: &str| -> Result<()> {
            let started = Instant::now();
            while !daemon.get(path)?.contains(text) {
                ensure!(started.elapsed() < Duration::from_secs(600), "{path} never shows {text}");
                thread::sleep(Duration::from_millis(250));
            }
            Ok(())
        };
        wait_for("/metrics", &format!("queue=\"behaviours\"}} {}", classes * METHODS))?;
        let (jar, started) = (bench.folder.join("evertest-agent.jar"), Instant::now());
        let agent = format!("-javaagent:{}=collector={},service=bench,include=shop", jar.display(), daemon.agents);
        project.tool("java")?.args([&agent, "drive.Crash"]).output()?;
        wait_for("/", "shop.Rate#perGram").map(|()| [started.elapsed().as_secs_f64()])
    })?;
    println!(
        "\nBehind {} behaviours, a crash is on the page {seconds:.1} s after its JVM has started.",
        classes * METHODS
    );
    Ok(())
}

impl<'a> Project<'a> {
    fn recorded(bench: &'a Bench<'a>, classes: usize) -> Result<Project<'a>> {
        let (folder, junit) = (
            bench.folder.join(format!("project-{classes}")),
            bench.folder.join("junit-platform-console-standalone.jar"),
        );
        let _ = fs::remove_dir_all(&folder);
        let project = Project { bench, folder, classpath: format!("classes:driver:{}", junit.display()) };
        let lists = format!("classes = ['classes']\nsources = ['src']\ntest_sources = []\nclasspath = [{junit:?}]");
        project.write("evertest.toml", &format!("[project]\nname = 'bench'\ninclude = ['shop']\n{lists}"))?;
        let rate = "package shop; public class Rate { final String name; final int cents;
            public Rate(String name, int cents) { this.name = name; this.cents = cents; }
            public int perGram(int grams) { return cents / grams; } }";
        let mut sources = vec![project.write("src/shop/Rate.java", rate)?];
        let method = |n| {
            format!(
                "static String line{n}(Rate rate, int grams) {{\nreturn grams > {n} ? rate.name + grams * rate.cents : \"free\";\n}}\n"
            )
        };
        let body: String = (0..METHODS).map(method).collect();
        let per_file = classes.div_ceil(MAX_FILES);
        for first in (0..classes).step_by(per_file) {
            let parts: String =
                (first..first + per_file).map(|part| format!("class Part{part} {{\n{body}}}\n")).collect();
            sources.push(project.write(&format!("src/shop/Part{first}.java"), &format!("package shop;\n{parts}"))?);
        }
        output(project.tool("javac")?.args(["-g", "-XDstringConcat=inline", "-d", "classes"]).args(sources))?;
        let call = format!("Main.main(new String[] {{\"0\", \"{classes}\"}});");
        let suite = format!(
            "package drive; class AllTest {{ @org.junit.jupiter.api.Test void all() throws Exception {{ {call} }} }}"
        );
        let driver = [
            project.write("drive/Main.java", DRIVER)?,
            project.write("drive/Crash.java", CRASH)?,
            project.write("drive/AllTest.java", &suite)?,
        ];
        output(project.tool("javac")?.args(["-d", "driver"]).args(driver))?;
        for first in (0..classes).step_by(CLASSES_PER_RECORDING) {
            let range = [first, classes.min(first + CLASSES_PER_RECORDING)].map(|bound| bound.to_string());
            project.under("record", project.tool("java")?.arg("drive.Main").args(range))?;
        }
        Ok(project)
    }

    fn take_baseline(&self) -> Result<()> {
        self.under("baseline", &self.junit("drive.AllTest")?)
    }

    /// Analyzes a copy of the store as it was recorded, and returns the seconds of two runs in a row.
    fn analyze(&self, count: &str, classes: usize) -> Result<[f64; 2]> {
        let (data, kept) = (self.folder.join(".evertest"), self.folder.join("recorded"));
        let (from, to) = if kept.exists() { (&kept, &data) } else { (&data, &kept) };
        let _ = fs::remove_dir_all(to);
        output(Command::new("cp").arg("-a").args([from, to]))?;
        Ok([self.time_analysis(count, classes * METHODS)?, self.time_analysis(count, classes * METHODS)?])
    }

    /// Returns the seconds of one run, whose summary must have this count.
    fn time_analysis(&self, count: &str, expected: usize) -> Result<f64> {
        let started = Instant::now();
        let summary: Value = serde_json::from_str(&output(self.evertest().args(["analyze", "--json"]))?)?;
        ensure!(summary[count] == expected, "{count} is not {expected}: {summary}");
        Ok(started.elapsed().as_secs_f64())
    }

    /// Changes one line of the first class.
    fn edit(&self, old: &str, new: &str) -> Result<()> {
        const FILE: &str = "src/shop/Part0.java";
        self.write(FILE, &fs::read_to_string(self.folder.join(FILE))?.replacen(old, new, 1))?;
        output(self.tool("javac")?.args(["-g", "-XDstringConcat=inline", "-d", "classes", FILE])).map(drop)
    }

    fn compile_and_run_one(&self) -> Result<f64> {
        let check =
            "org.junit.jupiter.api.Assertions.assertEquals(\"letter250\", Part0.line0(new Rate(\"letter\", 1), 250));";
        let test = format!("package shop; class OneTest {{ @org.junit.jupiter.api.Test void one() {{ {check} }} }}");
        let (file, started) = (self.write("one/OneTest.java", &test)?, Instant::now());
        output(self.tool("javac")?.args(["-d", "driver"]).arg(file))?;
        output(&mut self.junit("shop.OneTest")?)?;
        Ok(started.elapsed().as_secs_f64())
    }

    fn junit(&self, class: &str) -> Result<Command> {
        let mut java = self.tool("java")?;
        java.args(["org.junit.platform.console.ConsoleLauncher", "execute", "--fail-if-no-tests", "-c", class]);
        Ok(java)
    }

    fn under(&self, mode: &str, command: &Command) -> Result<()> {
        output(self.evertest().args([mode, "--"]).arg(command.get_program()).args(command.get_args())).map(drop)
    }

    fn evertest(&self) -> Command {
        let mut command = Command::new(self.bench.evertest);
        command.current_dir(&self.folder);
        command
    }

    fn tool(&self, name: &str) -> Result<Command> {
        let mut command = Command::new(Jdk::find()?.tool(name));
        command.args(["-cp", &self.classpath]).current_dir(&self.folder);
        Ok(command)
    }

    fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let file = self.folder.join(name);
        fs::create_dir_all(file.parent().unwrap_or(Path::new(".")))?;
        fs::write(&file, text)?;
        Ok(file)
    }
}
