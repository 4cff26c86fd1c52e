//! Renders a bundle's `report.html`, a single file that needs nothing else to be read. The templates of the web pages
//! are in this crate's `templates/` too, since they share its layout and style, but the `web` crate fills those.

use askama::Template;

/// What a bundle's report shows.
#[derive(Default, Template)]
#[template(path = "report.html")]
pub struct Report {
    pub service: String,
    pub week: String,
    pub revision: String,
    /// The tests that fail today, because they reproduce a bug.
    pub findings: Vec<ReportedTest>,
    pub tests: Vec<ReportedTest>,
    /// The behaviours that need a test and have none.
    pub skipped: Vec<ReportedSkip>,
    /// How many verified tests the bundle's caps left for a later bundle.
    pub waiting: u64,
    /// How many behaviours had no verdict on this code yet.
    pub not_analyzed: u64,
    /// The week of the previous bundle, if there is one.
    pub since: Option<String>,
    /// The tests of the previous bundle that this one lacks.
    pub retired: Vec<ReportedSkip>,
}

/// A test or a finding, as the report shows it.
pub struct ReportedTest {
    pub id: String,
    pub method: String,
    pub name: String,
    /// How often production ran it, as in `seen about 1,200 times`.
    pub seen: String,
    /// Short notes for a reviewer, such as `model-written`.
    pub marks: Vec<&'static str>,
    /// A sentence on how the test's values were redacted. It is empty if none of them was recorded.
    pub redaction: &'static str,
    /// How the test compares with the previous bundle: `added`, `changed` or `unchanged`.
    pub change: String,
    /// For a finding, this says what goes wrong and where. It is empty for any other test.
    pub problem: String,
    /// The Java source of the test method.
    pub code: String,
    /// How many mutants make the test fail.
    pub mutants_caught: usize,
    /// A few of those mutants.
    pub catches: Vec<ReportedCatch>,
    /// The strings in the test that are not wholly stand-ins.
    pub production_text: Vec<String>,
}

/// A fault that makes a test fail, as a line of source before and after.
pub struct ReportedCatch {
    pub place: String,
    pub before: String,
    pub after: String,
    /// No test of the project's own suite comes to the fault.
    pub is_new: bool,
}

/// A behaviour that has no test in the bundle.
pub struct ReportedSkip {
    pub id: String,
    pub method: String,
    /// Says why there is no test, and what to do about it.
    pub reason: String,
    /// The reason's stable code, for looking it up in the manual. It is empty in a bundle from before reasons had codes.
    pub code: String,
}

impl Report {
    pub fn html(&self) -> askama::Result<String> {
        self.render()
    }

    fn count(&self, change: &str) -> usize {
        self.findings.iter().chain(&self.tests).filter(|test| test.change == change).count()
    }

    /// Returns each string from production once, so that a reviewer can check them all for what redaction missed.
    fn production_text(&self) -> std::collections::BTreeSet<&str> {
        self.findings.iter().chain(&self.tests).flat_map(|test| &test.production_text).map(String::as_str).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_production_stays_text() {
        let text = || "<script>x</script>".to_owned();
        let test = ReportedTest {
            id: text(),
            method: text(),
            name: text(),
            seen: text(),
            marks: vec![],
            redaction: "",
            change: text(),
            problem: text(),
            code: text(),
            mutants_caught: 1,
            catches: vec![ReportedCatch { place: text(), before: text(), after: text(), is_new: true }],
            production_text: vec![text()],
        };
        let skipped = || vec![ReportedSkip { id: text(), method: text(), reason: text(), code: text() }];
        let report = Report {
            service: text(),
            week: text(),
            revision: text(),
            findings: vec![test],
            tests: vec![],
            skipped: skipped(),
            waiting: 0,
            not_analyzed: 0,
            since: Some(text()),
            retired: skipped(),
        };
        let html = report.html().unwrap();
        assert!(html.contains("&#60;script&#62;x") && !html.contains("<script"));
    }

    #[test]
    fn a_reason_is_followed_by_its_code_if_it_has_one() {
        let skip = |reason: &str, code: &str| ReportedSkip {
            id: String::new(),
            method: String::new(),
            reason: reason.into(),
            code: code.into(),
        };
        let skipped = vec![skip("it is new", "too_long"), skip("it is old", "")];
        let html = Report { skipped, ..Report::default() }.html().unwrap();
        assert!(html.contains("<td>it is new <code class=\"soft\">too_long</code></td>"));
        assert!(html.contains("<td>it is old</td>"));
    }
}
