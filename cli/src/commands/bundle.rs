use std::path::Path;

use anyhow::Result;
use evertest_core::words::count;

use super::Opened;
use crate::output::Output;

pub async fn run((config, store): &Opened, out: &Path, output: Output) -> Result<()> {
    let manifest = evertest_analyzer::bundle(config, store, out, this_week()).await?;
    let (findings, folder) = (manifest.findings(), out.display());
    let mut text = format!(
        "Wrote {} and {} to {folder}",
        count(findings, "finding"),
        count(manifest.tests.len() - findings, "test")
    );
    text += &if manifest.waiting == 0 { ".".into() } else { format!("; {} more are waiting.", manifest.waiting) };
    text += &format!("\nRead {}", out.join("report.html").display());
    if !manifest.tests.is_empty() {
        text += &format!(", then: evertest apply {folder}");
    }
    output.print(serde_json::to_value(&manifest)?, &text)
}

/// The ISO week in UTC, as `2026-W52`.
pub fn this_week() -> String {
    jiff::Timestamp::now().strftime("%G-W%V").to_string()
}
