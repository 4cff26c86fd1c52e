//! The types of `evertest.toml`, and their defaults. The doc comments of its tables and keys are written for users,
//! because `docs/configuration.md` is generated from them.

mod load;
mod model;
mod network;
#[cfg(test)]
mod reference;
mod sampling;
mod schedule;
mod tokens;

use std::{collections::BTreeMap, net::SocketAddr, path::PathBuf};

use evertest_proto::{covers, redaction};
use serde::Deserialize;

pub use load::{ConfigError, check_service};
pub use model::{Intent, Mode, Model};
pub use network::{Tls, is_local, is_loopback};
pub use sampling::{KEYS, Rule, Sampling, check_scope};
pub use schedule::{CutTime, Week, is_rehearsal, now};
pub use tokens::{Role, TokenFiles, TokenHolder, Tokens, read_token};

/// The contents of `evertest.toml`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize, schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub project: Project,
    pub sampling: Sampling,
    pub redact: Redact,
    pub collaborators: Collaborators,
    pub bundle: Bundle,
    pub collector: Collector,
    pub web: Web,
    pub tokens: TokenFiles,
    pub tls: Option<Tls>,
    pub store: Store,
    pub kafka: Option<Kafka>,
    pub model: Option<Model>,
    /// The folder that the file is in. Every path in a loaded config is absolute.
    #[serde(skip)]
    pub root: PathBuf,
}

/// A config with its tokens, as a daemon has it between two reloads.
#[derive(Clone, Debug, PartialEq)]
pub struct LoadedConfig {
    pub config: Config,
    pub tokens: Tokens,
}

/// The Java project to watch and to write tests for. A server that gets its projects from `evertest baseline --server`
/// needs no such table.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize, schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Project {
    /// The name of the service that the data is stored under. It is required.
    pub name: String,
    /// The packages to watch, with all below them. A class name works too. At least one is required.
    pub include: Vec<String>,
    /// The packages and classes within `include` that are not watched.
    #[serde(default)]
    pub exclude: Vec<String>,
    /// The folders and jars with the project's compiled classes. A Spring Boot jar brings its libraries along. By
    /// default Maven or Gradle supplies them.
    pub classes: Option<Vec<PathBuf>>,
    /// The folders and jars with the project's sources. By default Maven or Gradle supplies them.
    pub sources: Option<Vec<PathBuf>>,
    /// The folders with the tests' sources. `evertest apply` writes to the first. By default Maven or Gradle supplies
    /// them.
    pub test_sources: Option<Vec<PathBuf>>,
    /// The project's dependencies, JUnit among them. By default Maven or Gradle supplies them.
    pub classpath: Option<Vec<PathBuf>>,
    /// The command that `evertest baseline` runs, word by word. By default it is the build's test command.
    pub test: Option<Vec<String>>,
    /// The command that `evertest apply` runs afterwards, word by word. By default it is the build's formatter.
    pub format: Option<Vec<String>>,
    /// The encoding of the sources. By default it is the build's, and without a build it is UTF-8.
    pub encoding: Option<String>,
    /// Options for the JVM that runs tests. They come after those of the build.
    #[serde(default)]
    pub jvm_options: Vec<String>,
}

/// What is replaced in recorded values before they leave the JVM.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize, schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Redact {
    /// How much text is replaced.
    pub mode: RedactMode,
    /// Harmless words, fields (`sku` or `com.acme.Order#sku`), classes or packages, whose text is kept.
    pub keep: Vec<String>,
    /// More secrets: the fields, parameters and map keys whose names end in one of these.
    pub names: Vec<String>,
    /// More secrets: classes or packages, with all that their objects refer to.
    pub types: Vec<String>,
}

/// The values of `redact.mode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize, schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RedactMode {
    /// All text that the program does not know is replaced, as well as what the rules find.
    #[default]
    Strict,
    /// Only what a name, a type or a form gives away is replaced.
    Rules,
}

/// Which objects a test mocks. A change counts from the next recording on.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize, schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Collaborators {
    /// The classes, interfaces or packages whose objects are mocked, whatever they look like.
    pub add: Vec<String>,
    /// The classes, interfaces or packages whose objects are rebuilt for real. This wins over `add`.
    pub remove: Vec<String>,
}

/// How many tests a bundle holds, and when a daemon cuts one.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize, schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Bundle {
    /// The most tests of one method in a bundle.
    pub tests_per_method: u32,
    /// The most tests in a bundle.
    pub tests: u32,
    /// The weekday and the time, in UTC, at which a daemon cuts that ISO week's bundle.
    #[cfg_attr(test, schemars(with = "String"))]
    pub cut: CutTime,
}

/// The port that agents connect to, and its limits.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize, schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Collector {
    /// The address to listen on. `evertest record` takes a free port instead.
    pub listen: SocketAddr,
    /// The most agents that may be connected to one collector at once.
    pub agents: u32,
    /// The most scenarios and counts that one service may send to one collector in a second.
    pub items_per_second: u32,
    /// The most behaviours that are stored for one service.
    pub behaviours_per_service: u32,
}

/// The port for the pages, the API, `/healthz`, `/readyz` and `/metrics`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize, schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Web {
    /// The address to listen on.
    pub listen: SocketAddr,
}

/// The ClickHouse database that holds all recorded data.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize, schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Store {
    /// The HTTP address of a ClickHouse server. By default an embedded engine keeps the data in `.evertest/`.
    pub url: Option<String>,
    /// The cluster, as `system.clusters` names it, if `url` leads to replicas. ClickHouse Cloud needs none.
    pub cluster: Option<String>,
    /// The name of the database.
    pub database: String,
    /// The user on the server that `url` names. The password is read from `$EVERTEST_STORE_PASSWORD`.
    pub user: String,
    /// The path of a copy of `libchdb.so`, the embedded engine, for a machine that cannot fetch it.
    pub engine: Option<PathBuf>,
    /// How many days a behaviour is kept after it was last seen.
    pub retention_days: u32,
}

/// The Kafka cluster through which collectors tell analyzers of new scenarios. Without this table Kafka is not used.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize, schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Kafka {
    /// The brokers' addresses, as in `kafka.internal:9092`. At least one is required.
    pub brokers: Vec<String>,
    /// The start of the topics' names, which go on with `.scenarios` and `.dead`.
    pub topic_prefix: String,
    /// How many partitions the `.scenarios` topic gets, if evertest has to create it.
    pub partitions: u32,
    /// Settings that are passed to librdkafka, such as `security.protocol`. `sasl.password`, or with OAuth the client's
    /// secret, may be given in `$EVERTEST_KAFKA_PASSWORD` instead.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, String>"))]
    settings: toml::Table,
}

impl Config {
    pub const FILE_NAME: &str = "evertest.toml";

    pub fn data_folder(&self) -> PathBuf {
        self.root.join(".evertest")
    }

    /// Creates the data folder and returns it. Git is told to ignore all that is in it, since production's data must
    /// not be committed by accident.
    pub fn create_data_folder(&self) -> Result<PathBuf, ConfigError> {
        let (folder, ignore) = (self.data_folder(), self.data_folder().join(".gitignore"));
        if !ignore.exists() {
            let created = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(ignore, "*\n"));
            created.map_err(|error| ConfigError(format!("cannot create {}: {error}", folder.display())))?;
        }
        Ok(folder)
    }

    /// Returns the moment before which data has expired.
    pub fn retention_cutoff(&self) -> jiff::Timestamp {
        now() - jiff::SignedDuration::from_hours(24 * i64::from(self.store.retention_days))
    }

    /// Returns the options with which an agent reaches this config's collector, with placeholders for what is unknown.
    pub fn agent_options(&self, service: &str) -> String {
        let (listen, scheme) = (self.collector.listen, if self.tls.is_some() { "https" } else { "http" });
        let address = if listen.ip().is_unspecified() { format!("HOST:{}", listen.port()) } else { listen.to_string() };
        let token = if self.tokens.agents.is_empty() { "" } else { ",token_file=FILE" };
        let service = if service.is_empty() { "NAME" } else { service };
        let is_project = self.has_project() && self.project.name == service;
        let include = if is_project { self.project.include.join(";") } else { "com.acme".into() };
        format!("collector={scheme}://{address}{token},service={service},include={include}")
    }

    /// Returns the language model, unless there is none or its mode gives it no say in verdicts.
    pub fn verdict_model(&self) -> Option<&Model> {
        self.model.as_ref().filter(|model| model.mode != Mode::Evidence)
    }

    /// Returns whether there is a `[project]` table. A server may have none, and `project` is then empty.
    pub fn has_project(&self) -> bool {
        !self.project.include.is_empty()
    }
}

impl Project {
    /// Returns whether the agent watches a class.
    pub fn watches(&self, class_name: &str) -> bool {
        let any = |prefixes: &[String]| prefixes.iter().any(|prefix| covers(prefix, class_name));
        any(&self.include) && !any(&self.exclude)
    }
}

impl Redact {
    /// Returns the agent's options for this mode and this list of what to keep. They are options and not rules, so that
    /// a collector cannot loosen either.
    pub fn agent_options(&self) -> [(&'static str, String); 2] {
        let mode = redaction::Mode::from(self.mode).as_str_name().to_lowercase();
        [("redact_mode", mode), ("redact_keep", self.keep.join(";"))]
    }
}

impl From<RedactMode> for redaction::Mode {
    fn from(mode: RedactMode) -> Self {
        match mode {
            RedactMode::Strict => redaction::Mode::Strict,
            RedactMode::Rules => redaction::Mode::Rules,
        }
    }
}

impl Kafka {
    /// Returns the settings under librdkafka's dotted names. TOML reads an unquoted name with dots as tables within
    /// tables, so those are flattened again.
    pub fn settings(&self) -> BTreeMap<String, String> {
        let mut settings = BTreeMap::new();
        let mut waiting: Vec<_> = self.settings.iter().map(|(name, value)| (name.clone(), value)).collect();
        while let Some((name, value)) = waiting.pop() {
            match value.as_table() {
                Some(table) => waiting.extend(table.iter().map(|(rest, value)| (format!("{name}.{rest}"), value))),
                None => drop(settings.insert(name, load::to_rule_value(value))),
            }
        }
        settings
    }
}

impl Default for Bundle {
    fn default() -> Self {
        Bundle { tests_per_method: 5, tests: 200, cut: CutTime::default() }
    }
}

impl Default for Collector {
    fn default() -> Self {
        Collector {
            listen: SocketAddr::from(([127, 0, 0, 1], 7417)),
            agents: 2_000,
            items_per_second: 20_000,
            behaviours_per_service: 1_000_000,
        }
    }
}

impl Default for Web {
    fn default() -> Self {
        Web { listen: SocketAddr::from(([127, 0, 0, 1], 7418)) }
    }
}

impl Default for Store {
    fn default() -> Self {
        Store {
            url: None,
            cluster: None,
            database: "evertest".into(),
            user: "default".into(),
            engine: None,
            retention_days: 30,
        }
    }
}

impl Default for Kafka {
    fn default() -> Self {
        Kafka { brokers: Vec::new(), topic_prefix: "evertest".into(), partitions: 16, settings: toml::Table::new() }
    }
}
