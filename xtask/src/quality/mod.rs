//! Half of a library's test classes play production and the other half are its suite. How good is the bundle?

mod coverage;
mod labels;
mod mutation;
mod report;
mod scenarios;
mod shipped;
pub mod trial;

use std::{fs, path::Path, time::Instant};

use anyhow::Result;
use clap::{Args, ValueEnum};
use evertest_proto::digest;

use self::{report::Figures, trial::Trial};
use crate::subject::{SUBJECTS, chosen};

/// For the split and for every sample.
const SEED: &str = "1";

#[derive(Args)]
pub struct Options {
    /// Only these, such as commons-csv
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
    trial::build_tools()?;
    let mut all = Vec::new();
    for subject in chosen(&SUBJECTS, &options.libraries)? {
        let trial = Trial::new(subject, evertest);
        let saved = trial.path("figures.json");
        let mut figures = if options.from == Stage::Record {
            Figures::default()
        } else {
            serde_json::from_slice(&fs::read(&saved)?)?
        };
        for &stage in Stage::value_variants().iter().filter(|&&stage| options.from <= stage && stage <= options.until) {
            let started = Instant::now();
            match stage {
                Stage::Record => trial.record()?,
                Stage::Analyze => figures = scenarios::analyze(&trial)?,
                Stage::Ship => {
                    (figures.passing, figures.branches) = (shipped::passing(&trial)?, coverage::new_branches(&trial)?)
                }
                Stage::Label => figures.labels = labels::compare(&trial)?,
                Stage::Mutate => (figures.killed, figures.killed_by_production) = mutation::kills(&trial)?,
                Stage::Rules => {
                    let trial = Trial::within("target/quality/rules", subject, evertest);
                    trial.record()?;
                    figures.verified_in_rules_mode = scenarios::analyze(&trial)?.verified;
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

/// In an order that looks random and is always the same.
pub fn shuffled<T>(mut items: Vec<T>, key: impl Fn(&T) -> String) -> Vec<T> {
    items.sort_by_cached_key(|item| digest([SEED, &key(item)]));
    items
}
