//! Puts a test into a source file of its own, and reads the results of running it.

use std::{io::Write, path::Path};

use anyhow::{Result, ensure};
use evertest_catalog::ASSERTION_ERRORS;
use evertest_core::java::environments;
use evertest_proto::{CompileError, GeneratedTest, RunTest, TestResult, digest};
use tempfile::NamedTempFile;

use crate::Verifier;

/// The number of lines above the test's code. The package, the imports and the start of the class are all on one.
const HEADER_LINES: usize = 1;

/// A Java class in the verifier's test folder that holds one test.
pub struct TestClass {
    /// The qualified name. It is a hash of the content, so a class that is already compiled is never out of date.
    pub name: String,
    /// The path of the source file.
    pub file: String,
    method: String,
    uses_mocks: bool,
}

/// How a test must end.
#[derive(Clone, Copy, PartialEq)]
pub enum Expected {
    Pass,
    /// The test is a finding, which fails until its bug is fixed.
    Fail,
}

impl TestClass {
    /// Writes the test's source and its resources.
    pub fn write(verifier: &Verifier, test: &GeneratedTest) -> Result<TestClass> {
        let package =
            if test.package_name.is_empty() { String::new() } else { format!("package {};", test.package_name) };
        let imports: String = test.imports.iter().map(|import| format!("import {import};")).collect();
        let body = format!("{{\n{}\n{}\n}}", test.code, test.members.join("\n"));
        let class = format!("Evertest{}", digest([&package, &imports, &body]));
        let source = format!("{package}{imports}{} class {class} {body}", test.class_annotations.join(" "));
        let folder = verifier.test_folder();
        let file = folder.join(format!("{class}.java"));
        write_if_absent(&file, source.as_bytes())?;
        for resource in &test.resources {
            write_if_absent(&folder.join(&resource.path), &resource.content)?;
        }
        Ok(TestClass {
            name: format!("{}.{class}", test.package_name).trim_start_matches('.').into(),
            file: file.display().to_string(),
            method: test.name.clone(),
            uses_mocks: test.uses_mocks,
        })
    }

    pub fn is_compiled(&self, verifier: &Verifier) -> bool {
        verifier.test_folder().join(self.name.replace('.', "/") + ".class").exists()
    }

    /// Returns the request that runs the test without probes, in the first of the core's environments.
    ///
    /// A test that must pass runs with strict stubs even if it has no Mockito extension itself, because another test in
    /// its final class may bring one.
    pub fn run_request(&self, expected: Expected) -> RunTest {
        RunTest {
            environment: environments().into_iter().next(),
            class_name: self.name.clone(),
            method: self.method.clone(),
            with_probes: false,
            uses_mocks: self.uses_mocks,
            strict_stubs: expected == Expected::Pass,
            focal: None,
        }
    }
}

/// Leaves out each file that javac rejects. Its test then has no class, and fails to run.
pub fn compile_what_compiles(verifier: &Verifier, mut files: Vec<String>) -> Result<()> {
    while !files.is_empty() {
        let (errors, count) = (verifier.compile(files.clone())?, files.len());
        let Some(first) = errors.first() else { break };
        files.retain(|file| errors.iter().all(|error| error.file != *file));
        ensure!(files.len() < count, "cannot compile against the project's class path: {}", first.message);
    }
    Ok(())
}

/// Converts a line of the class's file to a line of the test's code, counted from 1. Returns 0 for a line before the code.
pub fn line_in_test(line_in_file: u32) -> usize {
    (line_in_file as usize).saturating_sub(HEADER_LINES)
}

/// Returns javac's message on one line.
pub fn message_of(error: &CompileError) -> String {
    Vec::from_iter(error.message.split_whitespace()).join(" ")
}

/// Tells whether a run ended in a failed assertion, and not in some other exception.
pub fn failed_assertion(run: &TestResult) -> bool {
    run.failure_types.first().is_some_and(|name| ASSERTION_ERRORS.matches(name))
}

/// Creates a file in one step, and leaves an existing one alone, because another verifier may be reading it.
fn write_if_absent(path: &Path, content: &[u8]) -> Result<()> {
    if !path.exists() {
        let mut file = NamedTempFile::new_in(path.with_file_name(""))?;
        file.write_all(content)?;
        file.persist(path)?;
    }
    Ok(())
}
