//! A bundle's `manifest.json`. Users' scripts read it, so fields may be added, but none is ever removed.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use evertest_proto::Catch;
use serde::{Deserialize, Serialize};

pub const FILE: &str = "manifest.json";
pub const FORMAT: u32 = 1;

/// The list of what a bundle holds, and of what it leaves out.
#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub service: String,
    pub week: String,
    pub revision: String,
    pub tests: Vec<TestEntry>,
    pub skipped: Vec<SkippedEntry>,
    /// The number of proved tests that the caps left for a later bundle.
    #[serde(default)]
    pub waiting: u64,
    /// The number of behaviours that had no verdict on this code yet.
    #[serde(default)]
    pub not_analyzed: u64,
    /// The week of the earlier bundle that this one is compared with.
    #[serde(default)]
    pub since: Option<String>,
    /// The tests of the earlier bundle that this one lacks.
    #[serde(default)]
    pub retired: Vec<SkippedEntry>,
    /// The ids of the findings that the project has adopted, and that now pass.
    #[serde(default)]
    pub passing_findings: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TestEntry {
    pub id: String,
    pub method: String,
    pub signature: String,
    pub module: String,
    pub verdict: String,
    pub expect: Expect,
    /// This is `model` if a model wrote the test, and otherwise says where its input comes from.
    pub origin: String,
    /// How the agent redacted the scenario: `strict` or `rules`. This is empty if the scenario was not recorded.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub recorded_under: String,
    /// Whether the test is a finding that rests only on a model's judgement.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub suspected: bool,
    /// The test's class and method, such as `com.acme.PricingRecordedTest#totalWhenQuantityIs12`.
    pub test: String,
    /// An estimate of how often production runs the behaviour or, for a crash, of how often that has happened.
    #[serde(default)]
    pub calls: u64,
    /// How the test compares with the earlier bundle: `added`, `changed` or `unchanged`.
    #[serde(default)]
    pub change: String,
    /// The state of the test's crash, if it has one: `open`, `fixed` or `regressed`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub crash: String,
    /// How many mutants make the test fail. A finding is not run under any.
    #[serde(default)]
    pub mutants_caught: usize,
    /// A few of those mutants.
    #[serde(default)]
    pub catches: Vec<CatchEntry>,
    /// What goes wrong and where, if the test is a finding.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub problem: String,
    /// This is present for a finding whose result contradicts the method's intent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contradiction: Option<ContradictionEntry>,
}

/// A fault that makes a test fail, as a line of source before and after.
#[derive(Debug, Serialize, Deserialize)]
pub struct CatchEntry {
    pub place: String,
    pub before: String,
    pub after: String,
    /// No test of the project's own suite comes to the fault.
    pub new: bool,
}

impl From<Catch> for CatchEntry {
    fn from(Catch { place, before, after, is_new }: Catch) -> Self {
        CatchEntry { place, before, after, new: is_new }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ContradictionEntry {
    pub intent: String,
    pub source: String,
    pub expected: String,
    pub actual: String,
}

/// How a test ends on the code that it was proved on. A finding fails.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expect {
    Pass,
    Fail,
}

/// A behaviour of which the bundle has no test.
#[derive(Debug, Serialize, Deserialize)]
pub struct SkippedEntry {
    pub id: String,
    pub method: String,
    /// The reason's stable name. This is empty, as `advice` is, if the analysis was stored without one.
    #[serde(default)]
    pub code: String,
    pub reason: String,
    #[serde(default)]
    pub advice: String,
}

impl Manifest {
    pub fn read(bundle: &Path) -> Result<Manifest> {
        let file = bundle.join(FILE);
        let json = fs::read(&file)
            .with_context(|| format!("{} is no bundle. Make one with `evertest bundle --out DIR`", bundle.display()))?;
        let manifest: Manifest = serde_json::from_slice(&json)
            .with_context(|| format!("{} is damaged. Make the bundle again", file.display()))?;
        ensure!(
            manifest.format <= FORMAT,
            "the bundle has format {}, and this evertest knows {FORMAT}. Upgrade evertest",
            manifest.format
        );
        Ok(manifest)
    }

    /// Counts the tests whose `change` has this value.
    pub fn count(&self, change: &str) -> usize {
        self.tests.iter().filter(|test| test.change == change).count()
    }

    pub fn findings(&self) -> usize {
        self.tests.iter().filter(|test| test.expect == Expect::Fail).count()
    }
}

/// Returns the path of a class's source, relative to a source folder.
pub fn source_path(class_name: &str) -> String {
    class_name.replace('.', "/") + ".java"
}
