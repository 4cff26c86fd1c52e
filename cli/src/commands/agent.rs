//! `evertest agent`: writes the agent's jar, and shows how to use it.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use evertest_config::Config;
use serde_json::json;

use crate::{jars, output::Output};

pub fn run(config: &Config, out: &Path, output: Output) -> Result<()> {
    // Java 8 maps its jars into memory, and crashes if one is overwritten. A new file leaves it the old one.
    if out.is_file() {
        let _ = out.canonicalize().and_then(fs::remove_file);
    }
    fs::write(out, jars::AGENT)
        .with_context(|| format!("cannot write {}. Name a file in a folder that exists", out.display()))?;
    let usage = format!("java '-javaagent:{}={}' …", out.display(), config.agent_options(&config.project.name));
    output.print(
        json!({ "agent": out }),
        &format!("Wrote the agent. With `evertest serve` running, use it as in:\n  {usage}"),
    )
}
