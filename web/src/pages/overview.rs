//! The first page: findings, then what production runs against what the suite does.

use askama::Template;
use evertest_core::words::{thousands, times};
use evertest_proto::Verdict;
use evertest_store::{PackageBranches, VerdictCount};

use super::{Frame, Page, TABS, page};
use crate::api::scenarios::{Entry, entries};

const FINDINGS: usize = 20;
const PACKAGES: usize = 15;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    frame: Frame,
    trouble: String,
    has_scenarios: bool,
    has_baseline: bool,
    counts: Vec<VerdictCount>,
    findings: Vec<Entry>,
    has_more_findings: bool,
    packages: Vec<PackageBranches>,
}

pub async fn show(frame: Frame) -> Page {
    let (store, service) = (&frame.web.store, &frame.service);
    let (mut findings, counts, packages, trouble, baseline, any) = tokio::try_join!(
        store.findings(service, FINDINGS + 1),
        store.count_verdicts(service),
        store.branches_by_package(service, PACKAGES),
        store.trouble(service),
        store.baseline(service),
        store.ids_starting(service, "", 1)
    )?;
    let has_more_findings = findings.len() > FINDINGS;
    findings.truncate(FINDINGS);
    let mut findings = entries(store, service, &findings).await?;
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.calls));
    let (has_scenarios, has_baseline) = (!any.is_empty(), baseline.is_some());
    page(Overview { frame, trouble, has_scenarios, has_baseline, counts, findings, has_more_findings, packages })
}

impl Overview {
    fn verdicts(&self) -> [(String, String); 3] {
        [Verdict::ErrorProne, Verdict::NeedTest, Verdict::AlreadyTested].map(|verdict| {
            let own = self.counts.iter().filter(|count| count.verdict == verdict as i32);
            (verdict.to_string(), thousands(own.map(|count| count.behaviours).sum()))
        })
    }

    fn verified(&self) -> String {
        thousands(self.counts.iter().map(|count| count.with_test).sum())
    }

    /// In percent of the longest bar.
    fn width(&self, branches: u64) -> String {
        let longest = self.packages.iter().map(|package| package.production).max().unwrap_or(1);
        format!("{:.1}%", 100.0 * branches as f64 / longest as f64)
    }
}

/// What goes wrong, and where.
fn problem(finding: &Entry) -> &str {
    let evidence = finding.analysis.answers.last().map_or("", |answer| &answer.evidence);
    finding.analysis.test.as_ref().map_or(evidence, |test| &test.problem)
}
