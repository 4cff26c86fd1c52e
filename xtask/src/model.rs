//! How well a language model classifies scenarios and writes tests.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Result, ensure};
use clap::Args;
use evertest_cluster::Ollama;

use crate::{quality::trial::Trial, root, run, subject::SUBJECTS};

const LOCAL: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
const CONTEXT: u32 = 8_192;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    model: Choice,
    /// E-Test's labelled scenarios. Without them only generation is measured
    #[arg(long, value_name = "FILE")]
    scenarios: Option<PathBuf>,
    #[arg(long, default_value_t = 30)]
    rows: usize,
    #[arg(long, default_value_t = 20)]
    methods: usize,
}

#[derive(Args)]
pub struct Choice {
    /// An OpenAI-compatible API [default: an Ollama that is started here, with SmolLM2-1.7B]
    #[arg(long, requires = "name")]
    url: Option<String>,
    #[arg(long, requires = "url")]
    name: Option<String>,
}

pub fn bench(evertest: &Path, options: &Options) -> Result<()> {
    let (table, _server) = options.model.start()?;
    let trial = Trial::within("target/model", SUBJECTS[2], evertest);
    trial.prepare()?;
    ensure!(trial.path("sources/org").exists(), "the repository has no sources of {}", trial.subject.name);
    fs::write(trial.path("evertest.toml"), fs::read_to_string(trial.path("evertest.toml"))? + &table)?;
    let started = Instant::now();
    if let Some(file) = &options.scenarios {
        run(trial.evertest(&["eval", "--shortest", &options.rows.to_string()]).arg(file.canonicalize()?))?;
    }
    // The second run has the same replies, from the store.
    for more in [&[][..], &["--no-mending"]] {
        println!("\ngenerate {}", more.concat());
        run(trial.evertest(&["generate", "--dry-run", "--limit", &options.methods.to_string()]).args(more))?;
    }
    eprintln!("It took {} s.", started.elapsed().as_secs());
    Ok(())
}

impl Choice {
    /// The `[model]` table, and the server that must outlive its use.
    pub fn start(&self) -> Result<(String, Option<Ollama>)> {
        if let Some((url, name)) = self.url.as_ref().zip(self.name.as_ref()) {
            return Ok((format!("[model]\nurl = {url:?}\nname = {name:?}\ntoken_budget = 100_000_000\n"), None));
        }
        let ollama = Ollama::start(&root().join("target/model/ollama"), CONTEXT)?;
        let (url, name) = (ollama.url(), ollama.add(LOCAL, Some("q4_K_M"))?);
        Ok((format!("[model]\nurl = {url:?}\nname = {name:?}\nconcurrency = 1\ntimeout_seconds = 900\n"), Some(ollama)))
    }
}
