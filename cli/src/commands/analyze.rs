use anyhow::Result;
use evertest_analyzer::{Summary, analyze};
use evertest_core::words::count;

use super::{Opened, scenarios::find};
use crate::{
    jars,
    output::{Output, progress_bar},
};

pub async fn run((config, store): &Opened, ids: &[String], output: Output) -> Result<()> {
    let behaviours = if ids.is_empty() { Vec::new() } else { store.behaviours(&config.project.name).await? };
    let asked_for = ids.iter().map(|id| Ok(find(&behaviours, id)?.id.clone())).collect::<Result<_>>()?;
    let summary = analyze(config, store, jars::VERIFIER, &asked_for, &progress_bar("Analyzing")).await?;
    let mut text = format!("Analyzed {}.\n{}", count(summary.analyzed, "new behaviour"), verdicts(&summary));
    if summary.already_tested + summary.need_test + summary.error_prone == 0 {
        text = "Nothing is recorded yet. Run `evertest record -- CMD…` first.".into();
    } else {
        text += &format!(
            "{} verified, {} without a test. Next: evertest bundle --out bundle\n",
            summary.verified, summary.skipped
        );
        if !summary.has_baseline {
            text += "There is no baseline, so nothing counts as already tested. Run `evertest baseline`.";
        }
    }
    output.print(serde_json::to_value(&summary)?, &text)
}

pub fn verdicts(summary: &Summary) -> String {
    let rows = [
        ("already-tested", summary.already_tested),
        ("need-test", summary.need_test),
        ("error-prone", summary.error_prone),
    ];
    rows.map(|(verdict, count)| format!("  {verdict:<15}{count:>6}\n")).concat()
}
