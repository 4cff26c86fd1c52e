//! Proves that a test also passes as a row of a parameterized test.

use std::collections::BTreeSet;

use anyhow::Result;
use evertest_core::emit::Rendered;

use super::test_class::{Expected, TestClass, compile_what_compiles};
use crate::Verifier;

/// Gives each proved test its row, if that compiles and passes.
pub fn prove_rows<'r>(verifier: &Verifier, tests: impl Iterator<Item = &'r mut Rendered>) -> Result<()> {
    let mut rows = Vec::new();
    for rendered in tests {
        if let Some(unproved) = rendered.row.take() {
            rows.push((TestClass::write(verifier, &unproved.proof)?, unproved.row, &mut rendered.test));
        }
    }
    let files = BTreeSet::from_iter(rows.iter().map(|(class, ..)| class.file.clone()));
    compile_what_compiles(verifier, files.into_iter().collect())?;
    for (class, row, test) in rows.into_iter().filter(|(class, ..)| class.is_compiled(verifier)) {
        test.row = verifier.run_test(class.run_request(Expected::Pass)).is_ok_and(|run| run.passed).then_some(row);
    }
    Ok(())
}
