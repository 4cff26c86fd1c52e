use std::{fs, path::Path};

use anyhow::{Context, Result};
use serde_json::json;

use crate::{jars, output::Output};

pub fn run(out: &Path, output: Output) -> Result<()> {
    fs::write(out, jars::AGENT)
        .with_context(|| format!("cannot write {}. Name a file in a folder that exists", out.display()))?;
    let usage =
        format!("java -javaagent:{}=collector=http://127.0.0.1:7417,service=NAME,include=com.acme …", out.display());
    output.print(
        json!({ "agent": out }),
        &format!("Wrote the agent. With `evertest serve` running, use it as in:\n  {usage}"),
    )
}
