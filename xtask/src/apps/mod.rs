//! `bench apps`: measures the bundles of whole programs, with no baseline and no caps. Each program is recorded once
//! under `evertest record`, and once as in production.

mod recording;
mod report;

use std::{collections::BTreeSet, fs, path::Path, time::Instant};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use self::{recording::Mode, report::Column};
use crate::{
    quality::{
        bundle::Bundle,
        coverage, mutation,
        project::{LAUNCHER, LibraryProject, build_tools},
        report::Share,
        scenarios,
    },
    subject::{Subject, chosen},
};

const PROGRAMS: [Subject; 3] = [
    Subject { name: "checkstyle", package: "com.puppycrawl.tools.checkstyle" },
    Subject { name: "flyway-core", package: "org.flywaydb.core" },
    Subject { name: "spark-core", package: "spark" },
];

#[derive(Args)]
pub struct Options {
    /// Run only these programs, such as flyway-core
    programs: Vec<String>,
    /// Record only in this mode
    #[arg(long, value_enum)]
    mode: Option<Mode>,
    /// How many seconds the workload is repeated for in production mode
    #[arg(long, default_value_t = 30)]
    seconds: u32,
    /// Leave out PIT, which takes most of the time
    #[arg(long)]
    no_pit: bool,
}

pub fn bench(evertest: &Path, options: &Options) -> Result<()> {
    let programs = chosen(&PROGRAMS, &options.programs)?;
    build_tools()?;
    let mut columns = Vec::new();
    for program in programs {
        for &mode in Mode::value_variants().iter().filter(|&&mode| options.mode.is_none_or(|only| only == mode)) {
            let (title, started) = (format!("{}, {mode}", program.name), Instant::now());
            let project = LibraryProject::strict(&format!("target/apps/{mode}"), program, evertest);
            project.prepare()?;
            let under_jacoco = timed(|| recording::measure_coverage(&project))?;
            let under_record = match mode {
                Mode::Record => Some(timed(|| recording::under_record(&project))?),
                Mode::Production => recording::in_production(&project, evertest, options.seconds).map(|()| None)?,
            };
            let column = Column { under_jacoco, under_record, ..measure(&project, title, options)? };
            let (seconds, bundle) = (started.elapsed().as_secs(), project.path("bundle"));
            eprintln!("{} took {seconds} s, and its bundle is in {}", column.title, bundle.display());
            columns.push(column);
        }
    }
    print!("{}", report::text(&columns));
    let Share { part, whole } = columns.iter().map(|column| column.as_promised).sum();
    ensure!(part == whole, "{} tests do not do as their manifest promises; they are named above", whole - part);
    Ok(())
}

/// Analyzes what the project has recorded, and measures its bundle.
fn measure(project: &LibraryProject, title: String, options: &Options) -> Result<Column> {
    let analysis = scenarios::analyze(project)?;
    let bundle = Bundle::write(project, "bundle")?;
    ensure!(!bundle.tests.is_empty(), "{title} has no tests; see the logs in {}", project.path("").display());
    // Maven and Gradle run tests with assertions on.
    let as_promised = bundle.run("shipped", &["-ea"])?;
    let gaps = coverage::gaps(project, &[])?;
    let killed = if options.no_pit {
        Share::default()
    } else {
        mutation::killed(project, "pit", &mutation::sample(&gaps), "*RecordedTest", &bundle.classpath()?)?
    };
    Ok(Column {
        title,
        behaviours: analysis.behaviours,
        verified: analysis.verified,
        with_reflection: with_reflection(project, &bundle)?,
        branches: gaps.values().map(|gap| gap.branches).sum(),
        as_promised,
        seconds: analysis.seconds,
        fresh_run: time_fresh_run(project)?,
        killed,
        reasons: analysis.reasons,
        ..Column::default()
    })
}

/// Returns the seconds in which a new `javac` compiles one small test and a new JVM runs it.
fn time_fresh_run(project: &LibraryProject) -> Result<f64> {
    let test = "class OneTest { @org.junit.jupiter.api.Test void one() {} }";
    fs::create_dir_all(project.path("one"))?;
    fs::write(project.path("one/OneTest.java"), test)?;
    let junit = ["-cp", &project.classpath(&["one"])?, LAUNCHER, "execute", "--select-class=OneTest"];
    timed(|| {
        project.javac(&project.path("one"), "one")?;
        project.succeed("one", project.command("java").args(junit))
    })
}

fn timed(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let started = Instant::now();
    work().map(|()| started.elapsed().as_secs_f64())
}

fn with_reflection(project: &LibraryProject, bundle: &Bundle) -> Result<Share> {
    let reflective: BTreeSet<_> = scenarios::scenarios(project)?
        .into_iter()
        .filter(|scenario| scenario.analysis.test.as_ref().is_some_and(|test| test.uses_reflection))
        .map(|scenario| scenario.id)
        .collect();
    Ok(Share::of(bundle.tests.iter().map(|test| reflective.contains(&test.id))))
}
