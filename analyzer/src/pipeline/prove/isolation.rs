//! Checks that tests which were proved one by one also hold together, and on another machine.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use evertest_proto::GeneratedTest;

use super::test_class::{Expected, TestClass, compile_what_compiles};
use crate::ModuleSession;

const FILES_PER_COMPILATION: usize = 500;
/// The whole list runs twice, so that each test runs after every other.
const ROUNDS: usize = 2;

/// The result of the check for one test.
#[derive(Clone, Copy, PartialEq)]
pub enum Isolation {
    Independent,
    /// The test ends differently, so it depends on static or thread-local state, a folder or the user.
    Dependent,
}

/// Runs all tests on one thread of a new JVM, which has other folders, another user and other identity hash codes.
/// Returns a result for each test, in the same order.
pub fn check_isolation(session: &ModuleSession, tests: &[&GeneratedTest]) -> Result<Vec<Isolation>> {
    if tests.is_empty() {
        return Ok(Vec::new());
    }
    let retried = session.verifier.retrying_if_killed(|| run_together(session, tests))?;
    ensure!(!retried.was_killed, "something keeps killing the verifier, perhaps for want of memory");
    Ok(retried.value)
}

fn run_together(session: &ModuleSession, tests: &[&GeneratedTest]) -> Result<Vec<Isolation>> {
    session.compile_helpers()?;
    let verifier = &session.verifier;
    let classes: Vec<_> = tests.iter().map(|test| TestClass::write(verifier, test)).collect::<Result<_>>()?;
    let uncompiled = classes.iter().filter(|class| !class.is_compiled(verifier)).map(|class| class.file.clone());
    for files in Vec::from_iter(BTreeSet::from_iter(uncompiled)).chunks(FILES_PER_COMPILATION) {
        // A test that was proved on other code may no longer compile.
        compile_what_compiles(verifier, files.into())?;
    }
    verifier.relocated(|| {
        let mut results = vec![Isolation::Independent; tests.len()];
        for _ in 0..ROUNDS {
            for ((test, class), result) in tests.iter().zip(&classes).zip(&mut results) {
                let expected = if test.problem.is_empty() { Expected::Pass } else { Expected::Fail };
                let run = verifier.run_test(class.run_request(expected));
                if !run.is_ok_and(|run| run.passed == (expected == Expected::Pass)) {
                    *result = Isolation::Dependent;
                }
            }
        }
        results
    })
}
