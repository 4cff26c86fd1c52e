//! The project's development tasks: tests, linters, packaging and benchmarks. See `cargo xtask --help`.

mod apps;
mod cluster;
mod collector_process;
mod dist;
mod evolve;
mod explore;
mod intent;
mod model;
mod pages;
mod quality;
#[cfg(test)]
mod repository;
mod speed;
mod subject;
mod suites;
mod testing;

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};

/// The collector is benchmarked against servers that run in this process, so they get the same allocator as it has.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
enum Task {
    /// Run every Rust, Java and end-to-end test, after fetching the tools that they need
    Test(testing::Options),
    /// Fetch the tests' tools and print their environment, for `eval "$(cargo xtask tools)"` before a plain `cargo test`
    Tools,
    /// Run rustfmt, clippy, Spotless, Error Prone and javac's lint
    Lint,
    /// Format the Rust and the Java
    Format,
    /// Build an archive with the binary and the embedded ClickHouse, in target/dist
    Dist,
    /// Start a Kafka broker and a ClickHouse server on loopback, until Ctrl-C
    Cluster,
    /// Run Commons CLI's, CSV's and Lang's suites with and without the agent, and compare each test's result
    Suites {
        /// Run only these libraries, such as commons-csv
        libraries: Vec<String>,
    },
    /// Measure evertest's speed beside its peers, or run another benchmark
    #[command(args_conflicts_with_subcommands = true)]
    Bench {
        #[command(subcommand)]
        other: Option<Benchmark>,
        #[command(flatten)]
        speed: speed::Options,
    },
}

#[derive(Subcommand)]
enum Benchmark {
    /// How many behaviours of five libraries get a test, and how good those tests are
    Quality(quality::Options),
    /// The same for three whole programs, under `record` and in production mode
    Apps(apps::Options),
    /// How many branches of 30 classes the search covers
    Explore(explore::Options),
    /// How many injected defects contradict what their methods promise
    Intent(intent::Options),
    /// How many obsolete tests are found and repaired, and whether a regression is ever repaired away
    Evolve(evolve::Options),
    /// How well a language model classifies scenarios and writes tests
    Model(model::Options),
    /// How long the pages and a bundle take with a million scenarios
    Pages,
}

fn main() -> Result<()> {
    std::env::set_current_dir(root())?;
    match Task::parse() {
        Task::Test(options) => testing::test(&options),
        Task::Tools => testing::tools::print_environment(),
        Task::Lint => {
            testing::prerequisites::check_for_building()?;
            run(cargo().args(["fmt", "--all", "--check"]))?;
            run(cargo().args(["clippy", "--locked", "--workspace", "--all-targets", "--", "-D", "warnings"]))?;
            // The lint builds into a folder of its own. Otherwise Maven would find nothing to compile, and check
            // nothing.
            let build = format!("-Devertest.build={}", root().join("target/java-lint").display());
            run(maven().args(["-Plint", &build, "spotless:check", "test-compile"]))
        }
        Task::Format => {
            run(cargo().args(["fmt", "--all"]))?;
            run(maven().args(["-Plint", "spotless:apply"]))
        }
        Task::Dist => dist::build(&release_binary()?),
        Task::Cluster => cluster::run(&release_binary()?),
        Task::Suites { libraries } => suites::compare(&release_binary()?, &libraries),
        Task::Bench { other: Some(Benchmark::Pages), .. } => pages::bench(&release_binary()?),
        Task::Bench { other: Some(Benchmark::Quality(options)), .. } => quality::bench(&release_binary()?, &options),
        Task::Bench { other: Some(Benchmark::Apps(options)), .. } => apps::bench(&release_binary()?, &options),
        Task::Bench { other: Some(Benchmark::Explore(options)), .. } => explore::bench(&release_binary()?, &options),
        Task::Bench { other: Some(Benchmark::Intent(options)), .. } => intent::bench(&release_binary()?, &options),
        Task::Bench { other: Some(Benchmark::Evolve(options)), .. } => evolve::bench(&release_binary()?, &options),
        Task::Bench { other: Some(Benchmark::Model(options)), .. } => model::bench(&release_binary()?, &options),
        // The collector's load and the servers that it is compared with run in this process, which must be optimised.
        Task::Bench { other: None, speed } if cfg!(debug_assertions) && speed.needs_optimising() => run(cargo()
            .args(["run", "--release", "--package", "xtask", "--example", "xtask", "--"])
            .args(std::env::args_os().skip(1))),
        Task::Bench { other: None, speed } => speed::bench(&release_binary()?, &speed),
    }
}

/// Returns the root of the repository.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is within the workspace")
}

/// Returns the binary that `$EVERTEST` names, or else makes a release build.
fn release_binary() -> Result<PathBuf> {
    if let Some(binary) = std::env::var_os("EVERTEST") {
        return Ok(std::path::absolute(binary)?);
    }
    run(cargo().args(["build", "--locked", "--release"]))?;
    Ok(root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into())).join("release/evertest"))
}

fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    // These variables describe xtask itself. Some build scripts watch them, and would run again on seeing them change.
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Returns a Maven command for the project in `agent-java`.
fn maven() -> Command {
    let mut maven = Command::new("mvn");
    maven.args(["-B", "--no-transfer-progress"]).current_dir("agent-java");
    maven
}

/// Runs a command with this process's terminal, and fails if the command does.
fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(status.success(), "{:?} {:?} failed", command.get_program(), command.get_args().collect::<Vec<_>>());
    Ok(())
}
