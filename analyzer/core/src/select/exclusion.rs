//! The reasons why the selection gives a behaviour no test. `docs/troubleshooting.md` lists each by its code.

use evertest_proto::{Contradiction, Reason};

use super::Candidate;

/// Why a behaviour that is not yet tested gets no test of its own.
pub enum Exclusion<'a> {
    /// The analysis has no test, and says why.
    NoTest(&'a Reason),
    /// Another behaviour's finding shows the same crash.
    SameCause(&'a Candidate),
    /// Another behaviour's regression test covers the same crash.
    SameCauseFixed(&'a Candidate),
    PinsContradiction(&'a Contradiction),
    PinsBug,
    PinsNull,
}

impl Exclusion<'_> {
    pub fn to_reason(&self) -> Reason {
        let (code, message, advice) = match self {
            Exclusion::NoTest(reason) => return (*reason).clone(),
            Exclusion::SameCause(finding) => (
                "same_cause",
                format!("it has the same cause as the finding {} for {}", finding.id, finding.method),
                "Fix the bug that the finding shows",
            ),
            Exclusion::SameCauseFixed(finding) => (
                "same_cause_fixed",
                format!("it has the same cause as {}, which is fixed in {}", finding.id, finding.method),
                "Nothing needs doing",
            ),
            Exclusion::PinsContradiction(Contradiction { actual, source, .. }) => (
                "pins_contradiction",
                format!("a test of what it does today would pin {actual}, against {source}. It has a finding instead"),
                "Fix the method, or what documents it",
            ),
            Exclusion::PinsBug => (
                "pins_bug",
                "its test would pin an exception that is a bug when another method meets it".into(),
                "Fix that bug first",
            ),
            Exclusion::PinsNull => {
                ("pins_null", "its test would pin a null that makes its caller crash".into(), "Fix that crash first")
            }
        };
        Reason { code: code.into(), message, advice: advice.into() }
    }
}
