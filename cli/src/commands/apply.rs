//! `evertest apply`: merges a bundle into the project's tests, and runs the project's formatter on them.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use evertest_config::Config;
use evertest_core::words::count;
use evertest_project::Project;

use crate::output::Output;

pub fn run(config: &Config, bundle: &Path, output: Output) -> Result<()> {
    let applied = evertest_analyzer::apply(config, bundle)?;
    let mut text =
        format!("Added {} and {}", count(applied.tests, "test"), count(applied.findings, "disabled finding"));
    text += &if applied.already_there == 0 {
        ".".into()
    } else {
        format!("; the project already had {}.", applied.already_there)
    };
    if applied.enabled > 0 {
        text += &format!(" Enabled {} whose bug is fixed.", count(applied.enabled, "finding"));
    }
    for file in &applied.files {
        text += &format!("\n  {}", file.strip_prefix(&config.root).unwrap_or(file).display());
    }
    output.print(serde_json::to_value(&applied)?, &text)?;
    format(config, &applied.files)
}

/// Runs the project's formatters on the files that tests were added to.
pub fn format(config: &Config, files: &[PathBuf]) -> Result<()> {
    for (mut command, name) in if files.is_empty() { Vec::new() } else { formatters(config, files)? } {
        tracing::info!(target: "progress", "Formatting with {name}");
        let failed = || format!("the tests are in place, but {name} failed. Run your formatter by hand");
        let status = command.stdin(Stdio::null()).stdout(std::io::stderr()).status();
        ensure!(status.with_context(failed)?.success(), failed());
    }
    Ok(())
}

/// Returns the configured formatter, or else the build's formatter for each module that received files. Each comes with
/// a name for messages.
fn formatters(config: &Config, files: &[PathBuf]) -> Result<Vec<(Command, String)>> {
    if let Some([program, arguments @ ..]) = config.project.format.as_deref() {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&config.root);
        return Ok(vec![(command, format!("`project.format` ({program})"))]);
    }
    let Project { mut modules, tool: Some(tool) } = Project::locate(config)? else { return Ok(Vec::new()) };
    let has_files = |folder: &PathBuf| files.iter().any(|file| file.starts_with(folder));
    modules.retain(|module| !module.format_tasks.is_empty() && module.test_sources.iter().any(has_files));
    modules
        .iter()
        .map(|module| Ok((tool.formatter(&config.root, module, files)?, module.format_tasks.join(" "))))
        .collect()
}
