//! Asserts the start and the end of a text whose other parts come from chance or the clock.

use evertest_proto::value::Kind;

use super::{Candidate, CheckChooser, Found, value_at};
use crate::{
    java::{
        RunError,
        expr::{Check, Expr},
        types::{STRING, named},
    },
    synthesis::reproduce::Moment,
    values::{compare::View, stand_ins::text_of},
};

/// A part counts as steady if it is the same in this many more runs. The proof then repeats the test far more often.
const RUNS: usize = 4;

impl CheckChooser<'_> {
    /// Returns the checks on a candidate that had the two different values `one` and `other`, if those are texts.
    pub(super) fn steady_parts(&self, candidate: &Candidate, one: View, other: View) -> Result<Vec<Found>, RunError> {
        let is_description = matches!(&candidate.actual, Expr::Invoke(it) if it.member.name == "toString");
        let mut texts = Vec::from_iter([one, other].iter().filter_map(|it| text_of(it.value)));
        if texts.len() < 2 || is_description || candidate.position.len() > 2 || steady_ends(&texts) == [None, None] {
            return Ok(Vec::new());
        }
        for _ in 0..RUNS {
            let observed = (self.observe)(Moment::AfterTheCall, std::slice::from_ref(&candidate.actual))?;
            texts.push(value_at(&observed, 0).and_then(|it| text_of(it.value)).unwrap_or_default());
        }
        let found = |(method, part): (&str, Option<String>)| {
            let text = self.as_type(candidate.actual.clone(), STRING, 0);
            let actual = Expr::jdk(
                &format!("{STRING}#{method}({STRING})"),
                Some(text),
                vec![Expr::text(&part?)],
                named("boolean"),
            );
            let check = Check::Equals { expected: Expr::literal(Kind::BooleanValue(true)), actual };
            Some(Found {
                check,
                position: candidate.position.clone(),
                says_little: false,
                is_result: !candidate.is_state,
            })
        };
        Ok(["startsWith", "endsWith"].into_iter().zip(steady_ends(&texts)).filter_map(found).collect())
    }
}

/// Returns the start and the end that all texts share. Each stops at punctuation, since random digits may agree in part.
fn steady_ends(texts: &[String]) -> [Option<String>; 2] {
    let first = &texts[0];
    let marks = || first.match_indices(|it: char| !it.is_alphanumeric());
    let start = marks()
        .rev()
        .map(|(at, mark)| &first[..at + mark.len()])
        .find(|part| texts.iter().all(|it| it.starts_with(part)));
    let end = marks().map(|(at, _)| &first[at..]).find(|part| texts.iter().all(|it| it.ends_with(part)));
    // Digits alone are more likely a year or an hour than anything that the code chose.
    [start, end].map(|part| part.filter(|it| it.contains(char::is_alphabetic)).map(String::from))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ends(texts: [&str; 2]) -> [Option<String>; 2] {
        steady_ends(&texts.map(String::from))
    }

    #[test]
    fn a_steady_part_ends_at_punctuation() {
        assert_eq!(ends(["EXP-10-4711.pdf", "EXP-10-4821.pdf"]), [Some("EXP-10-".into()), Some(".pdf".into())]);
        assert_eq!(ends(["a17", "a18"]), [None, None]);
        assert_eq!(ends(["2026-01-02", "2026-03-04"]), [None, None]);
    }
}
