use anyhow::Result;
use evertest_core::words::count;
use serde_json::json;

use super::{Opened, scenarios::find};
use crate::output::Output;

pub async fn run((config, store): &Opened, given: &[String], undo: bool, output: Output) -> Result<()> {
    let behaviours = store.behaviours(&config.project.name).await?;
    let ids = given.iter().map(|id| Ok(find(&behaviours, id)?.id.clone())).collect::<Result<Vec<_>>>()?;
    store.set_dismissed(&config.project.name, &ids, !undo).await?;
    let text =
        format!("{} {} later bundles.", count(ids.len(), "test"), if undo { "may be in" } else { "will stay out of" });
    output.print(json!({ "ids": ids.iter().map(|id| &id.0).collect::<Vec<_>>(), "dismissed": !undo }), &text)
}
