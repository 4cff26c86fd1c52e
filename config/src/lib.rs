//! `evertest.toml`. `evertest.example.toml` describes each key.

mod load;

use std::{net::SocketAddr, path::PathBuf};

use evertest_proto::{Limits, Rules};
use serde::Deserialize;

pub use load::ConfigError;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub project: Project,
    #[serde(default)]
    pub sampling: Sampling,
    #[serde(default)]
    pub redact: Redact,
    #[serde(default)]
    pub collaborators: Collaborators,
    #[serde(default)]
    pub bundle: Bundle,
    #[serde(default)]
    pub collector: Collector,
    #[serde(default)]
    pub store: Store,
    /// The file's folder. Every path in a loaded config is absolute.
    #[serde(skip)]
    pub root: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    pub name: String,
    pub include: Vec<String>,
    #[serde(default)]
    pub exclude: Vec<String>,
    pub classes: Option<Vec<PathBuf>>,
    pub sources: Option<Vec<PathBuf>>,
    pub test_sources: Option<Vec<PathBuf>>,
    pub classpath: Option<Vec<PathBuf>>,
    pub test: Option<Vec<String>>,
    pub format: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sampling {
    pub enabled: bool,
    pub captures_per_second: Option<u32>,
    pub scenarios_per_behaviour: u32,
    pub depth: u32,
    pub elements: u32,
    pub scenario_kib: u32,
    pub queue_mib: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Redact {
    pub names: Vec<String>,
    pub types: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Collaborators {
    pub add: Vec<String>,
    pub remove: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bundle {
    pub tests_per_method: usize,
    pub tests: usize,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Collector {
    pub listen: SocketAddr,
    pub token_file: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Store {
    pub url: Option<String>,
    pub database: String,
    pub user: String,
    pub engine: Option<PathBuf>,
}

impl Config {
    pub const FILE_NAME: &str = "evertest.toml";

    pub fn data_folder(&self) -> PathBuf {
        self.root.join(".evertest")
    }

    /// What agents are told. `default_rate` applies unless the config sets the captures a second.
    pub fn rules(&self, default_rate: u32) -> Rules {
        let sampling = &self.sampling;
        Rules {
            enabled: sampling.enabled,
            captures_per_second: sampling.captures_per_second.unwrap_or(default_rate),
            scenarios_per_behaviour: sampling.scenarios_per_behaviour,
            limits: Some(Limits {
                depth: sampling.depth,
                elements: sampling.elements,
                scenario_bytes: sampling.scenario_kib << 10,
                queue_bytes: u64::from(sampling.queue_mib) << 20,
            }),
            redact_names: self.redact.names.clone(),
            redact_types: self.redact.types.clone(),
            collaborators: self.collaborators.add.clone(),
            not_collaborators: self.collaborators.remove.clone(),
            ..Default::default()
        }
    }
}

impl Project {
    /// Whether the agent watches a class. Its `Scope` has the same rule.
    pub fn watches(&self, class_name: &str) -> bool {
        let any = |prefixes: &[String]| prefixes.iter().any(|prefix| Self::covers(prefix, class_name));
        any(&self.include) && !any(&self.exclude)
    }

    pub fn covers(prefix: &str, class_name: &str) -> bool {
        class_name.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '$']))
    }
}

impl Default for Sampling {
    fn default() -> Self {
        Sampling {
            enabled: true,
            captures_per_second: None,
            scenarios_per_behaviour: 3,
            depth: 8,
            elements: 1_000,
            scenario_kib: 256,
            queue_mib: 16,
        }
    }
}

impl Default for Bundle {
    fn default() -> Self {
        Bundle { tests_per_method: 5, tests: 200 }
    }
}

impl Default for Collector {
    fn default() -> Self {
        Collector { listen: SocketAddr::from(([127, 0, 0, 1], 7417)), token_file: None }
    }
}

impl Default for Store {
    fn default() -> Self {
        Store { url: None, database: "evertest".into(), user: "default".into(), engine: None }
    }
}
