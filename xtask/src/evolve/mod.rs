//! How many obsolete tests `evolve` finds and repairs, and whether it ever repairs a regression away.

mod oracle;
mod refactorings;
mod regressions;
mod releases;
mod tally;
mod worktree;

use std::path::Path;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::{model::Choice, root, run, subject::Subject};

#[derive(Args)]
pub struct Options {
    #[arg(value_enum, default_values = ["releases", "refactorings", "regressions"])]
    parts: Vec<Part>,
    /// Only the libraries, or the kinds of refactoring, with this in their names
    #[arg(long, default_value = "")]
    only: String,
    /// For the part `model`: how many of the tests that `releases` has left to put to it
    #[arg(long, default_value_t = 10)]
    sample: usize,
    #[command(flatten)]
    model: Choice,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    Releases,
    Refactorings,
    Regressions,
    Model,
}

pub fn bench(evertest: &Path, options: &Options) -> Result<()> {
    let tools = Subject { name: "evolve", package: "" };
    run(&mut tools.dependencies("copy-dependencies", &root().join(worktree::FOLDER), "lib"))?;
    options.parts.iter().try_for_each(|part| match part {
        Part::Releases => releases::bench(evertest, &options.only),
        Part::Refactorings => refactorings::bench(evertest, &options.only),
        Part::Regressions => regressions::bench(evertest),
        Part::Model => releases::with_a_model(evertest, options.sample, &options.model),
    })
}
