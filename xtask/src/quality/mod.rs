//! `bench quality`: measures how good a bundle is. Half of a library's test classes play production, and the other half
//! are its suite.

pub mod bundle;
pub mod coverage;
mod junit_report;
mod labels;
pub mod mutation;
pub mod project;
pub mod report;
pub mod scenarios;
mod shipped;

use std::{fs, path::Path, time::Instant};

use anyhow::Result;
use clap::{Args, ValueEnum};
use evertest_proto::digest;

use self::{project::LibraryProject, report::Figures};
use crate::subject::{SUBJECTS, chosen};

/// This seed decides the split of the test classes and every sample.
const SEED: &str = "1";

#[derive(Args)]
pub struct Options {
    /// Run only these libraries, such as commons-csv
    libraries: Vec<String>,
    /// Keep what the stages before this one left in target/quality
    #[arg(long, value_enum, default_value_t = Stage::Record)]
    from: Stage,
    /// Leave out the stages after this one
    #[arg(long, value_enum, default_value_t = Stage::Rules)]
    until: Stage,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, ValueEnum)]
enum Stage {
    Record,
    Analyze,
    Ship,
    Label,
    Mutate,
    /// Records and analyzes again in rules mode. The other stages run in strict mode
    Rules,
}

pub fn bench(evertest: &Path, options: &Options) -> Result<()> {
    project::build_tools()?;
    let mut all = Vec::new();
    for subject in chosen(&SUBJECTS, &options.libraries)? {
        let project = LibraryProject::new(subject, evertest);
        let saved = project.path("figures.json");
        let mut figures = if options.from == Stage::Record {
            Figures::default()
        } else {
            serde_json::from_slice(&fs::read(&saved)?)?
        };
        for &stage in Stage::value_variants().iter().filter(|&&stage| options.from <= stage && stage <= options.until) {
            let started = Instant::now();
            match stage {
                Stage::Record => project.record()?,
                Stage::Analyze => figures = scenarios::analyze(&project)?,
                Stage::Ship => {
                    (figures.passing, figures.branches) =
                        (shipped::passing(&project)?, coverage::new_branches(&project)?)
                }
                Stage::Label => figures.labels = labels::compare(&project)?,
                Stage::Mutate => (figures.killed, figures.killed_by_production) = mutation::kills(&project)?,
                Stage::Rules => {
                    let project = LibraryProject::within("target/quality/rules", subject, evertest);
                    project.record()?;
                    figures.verified_in_rules_mode = scenarios::analyze(&project)?.verified;
                }
            }
            fs::write(&saved, serde_json::to_vec(&figures)?)?;
            let name = stage.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
            eprintln!("{}: {name} took {} s", subject.name, started.elapsed().as_secs());
        }
        all.push((subject.name, figures));
    }
    print!("{}", report::text(&all));
    Ok(())
}

/// Sorts the items into an order that looks random and is always the same.
pub fn shuffled<T>(mut items: Vec<T>, key: impl Fn(&T) -> String) -> Vec<T> {
    items.sort_by_cached_key(|item| digest([SEED, &key(item)]));
    items
}
