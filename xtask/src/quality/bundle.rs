//! Writes a project's bundle, and runs it as it is, under JUnit's console and JaCoCo.

use std::fs;

use anyhow::Result;
use serde::Deserialize;

use super::{
    junit_report::{self, Ending, Endings},
    project::{LAUNCHER, LibraryProject, QUICK_START},
    report::Share,
};

pub struct Bundle<'a> {
    pub tests: Vec<TestEntry>,
    project: &'a LibraryProject<'a>,
    folder: String,
}

/// The parts of a test's entry in the manifest that are used here.
#[derive(Deserialize)]
pub struct TestEntry {
    pub id: String,
    test: String,
    expect: String,
}

impl<'a> Bundle<'a> {
    /// Runs `evertest bundle`, and compiles what it writes to this folder of the project.
    pub fn write(project: &'a LibraryProject, folder: &str) -> Result<Self> {
        let tests = serde_json::from_value(project.json(&["bundle", "--out", folder])?["tests"].take())?;
        let bundle = Bundle { tests, project, folder: folder.to_owned() };
        let _ = fs::remove_dir_all(project.path(&bundle.classes()));
        fs::create_dir_all(project.path(&bundle.classes()))?;
        if !bundle.tests.is_empty() {
            project.javac(&project.path(folder).join("java"), &bundle.classes())?;
        }
        Ok(bundle)
    }

    /// Returns the share of tests that end as the manifest promises, and names the others. The coverage goes to
    /// `NAME.exec`. It leaves out the findings, since `apply` disables them.
    pub fn run(&self, name: &str, jvm_options: &[&str]) -> Result<Share> {
        let mut endings = self.run_classes(".*RecordedTest", name, jvm_options)?;
        endings.extend(self.run_classes(".*FindingTest", &format!("{name}-findings"), jvm_options)?);
        for entry in self.tests.iter().filter(|entry| !entry.is_as_promised(&endings)) {
            eprintln!("  {} should {}, and does not", entry.test, entry.expect);
        }
        Ok(Share::of(self.tests.iter().map(|entry| entry.is_as_promised(&endings))))
    }

    pub fn classpath(&self) -> Result<String> {
        self.project.classpath(&[&self.classes(), &format!("{}/resources", self.folder)])
    }

    fn run_classes(&self, pattern: &str, name: &str, jvm_options: &[&str]) -> Result<Endings> {
        let reports = self.project.path(&format!("{name}-reports"));
        let _ = fs::remove_dir_all(&reports);
        fs::create_dir_all(&reports)?;
        let mut java = self.project.command("java");
        java.args([QUICK_START, &self.project.jacoco(name), "-cp", &self.classpath()?]).args(jvm_options);
        java.args([LAUNCHER, "execute", "--details=summary", "--scan-classpath", &self.classes(), "-n", pattern]);
        // The exit code is ignored, since the report tells which tests have failed.
        self.project.logged(name, java.arg("--reports-dir").arg(&reports))?;
        junit_report::read(&reports)
    }

    fn classes(&self) -> String {
        format!("{}-classes", self.folder)
    }
}

impl TestEntry {
    pub fn is_finding(&self) -> bool {
        self.expect == "fail"
    }

    fn is_as_promised(&self, endings: &Endings) -> bool {
        endings.get(&self.test) == Some(if self.is_finding() { &Ending::Failed } else { &Ending::Passed })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_must_fail_and_a_test_that_did_not_run_breaks_its_promise() {
        let endings = Endings::from([("A#passes".into(), Ending::Passed), ("A#fails".into(), Ending::Failed)]);
        let holds = |test: &str, expect: &str| {
            TestEntry { id: String::new(), test: test.into(), expect: expect.into() }.is_as_promised(&endings)
        };
        assert!(holds("A#passes", "pass") && holds("A#fails", "fail"));
        assert!(!holds("A#passes", "fail") && !holds("A#fails", "pass"));
        assert!(!holds("A#absent", "pass") && !holds("A#absent", "fail"));
    }
}
