//! Reads `evertest.toml` and checks its values. Each error names the key and says what to write instead.

use std::{fs, io::ErrorKind, path::Path};

use crate::{Config, KEYS, Model, Project, Sampling};

const MAX_SERVICE_BYTES: usize = 200;

/// A mistake in the configuration or on the command line. It ends a command with exit code 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub String);

impl Config {
    pub fn load(file: &Path) -> Result<Config, ConfigError> {
        let name = file.display();
        let text = fs::read_to_string(file).map_err(|error| match error.kind() {
            ErrorKind::NotFound => ConfigError(format!(
                "there is no {name}. Run `evertest init` in the project, or name the file with --config"
            )),
            ErrorKind::InvalidData => ConfigError(format!("{name} is not UTF-8 text. Save it as UTF-8")),
            _ => ConfigError(format!("cannot read {name}: {error}")),
        })?;
        let root = std::path::absolute(file).map_err(|error| ConfigError(format!("cannot locate {name}: {error}")))?;
        Self::parse(&text, root.parent().unwrap_or(&root)).map_err(|error| ConfigError(format!("{name}: {error}")))
    }

    /// Parses and checks the text, and makes its paths absolute by joining them to `root`.
    fn parse(text: &str, root: &Path) -> Result<Config, String> {
        let mut config: Config = toml::from_str(text).map_err(|error| error.to_string().trim_end().to_owned())?;
        config.check()?;
        let project = &mut config.project;
        let lists = [&mut project.classes, &mut project.sources, &mut project.test_sources, &mut project.classpath];
        let tokens = &mut config.tokens;
        let tokens = [&mut tokens.agents, &mut tokens.readers, &mut tokens.ci, &mut tokens.operators];
        let single = config.tls.iter_mut().flat_map(|tls| [&mut tls.certificate, &mut tls.key]);
        for path in lists.into_iter().flatten().chain(tokens).flatten().chain(single).chain(&mut config.store.engine) {
            *path = root.join(&path);
        }
        config.root = root.into();
        Ok(config)
    }

    fn check(&self) -> Result<(), String> {
        let (project, sampling) = (&self.project, &self.sampling);
        let has_project = *project != Project::default();
        if has_project {
            check_service(&project.name).map_err(|error| format!("`project.name`: {error}"))?;
        }
        if has_project && project.include.is_empty() {
            return Err("`project.include` is empty. List the packages to watch, as in include = [\"com.acme\"]".into());
        }
        for (key, prefixes) in [
            ("project.include", &project.include),
            ("project.exclude", &project.exclude),
            ("redact.types", &self.redact.types),
            ("collaborators.add", &self.collaborators.add),
            ("collaborators.remove", &self.collaborators.remove),
        ] {
            if let Some(prefix) = prefixes.iter().find(|prefix| !is_java_name(prefix)) {
                return Err(format!(
                    "`{key}` has {prefix:?}, which is no package or class. Write it like \"com.acme\", with no wildcard"
                ));
            }
        }
        if let Some(entry) =
            self.redact.keep.iter().find(|it| it.trim().is_empty() || it.contains([',', ';', '*', '\0']))
        {
            return Err(format!(
                "`redact.keep` has {entry:?}. Give each word, field or type as an entry of its own, with no wildcard"
            ));
        }
        if let Some(option) = project.jvm_options.iter().find(|option| !option.starts_with('-')) {
            return Err(format!(
                "`project.jvm_options` has {option:?}. Write each option as one word, as in \"-Drate=10\""
            ));
        }
        for (key, command) in [("project.test", &project.test), ("project.format", &project.format)] {
            if command.as_ref().is_some_and(Vec::is_empty) {
                return Err(format!("`{key}` is empty. Give the command word by word, or leave the key out"));
            }
        }
        // The values of [sampling] have the same ranges as a rule's, so they go through a rule's checks.
        for ((key, _), value) in
            KEYS.iter().zip(self.in_force("", &[], "")).filter(|((key, _), _)| !key.starts_with("redact"))
        {
            Sampling::default().set(key, &value).map_err(|error| error.replacen('`', "`sampling.", 1))?;
        }
        sampling
            .written()
            .try_for_each(|(_, rule)| rule.check())
            .map_err(|error| format!("in [[sampling.rules]], {error}"))?;
        if let Some(kafka) = &self.kafka {
            if kafka.brokers.is_empty() {
                return Err("`kafka.brokers` is empty. List some, as in [\"kafka:9092\"], or leave [kafka] out".into());
            }
            let prefix = &kafka.topic_prefix;
            if prefix.is_empty() || !prefix.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)) {
                return Err(format!("`kafka.topic_prefix` is {prefix:?}. Use letters, digits, '.', '_' and '-'"));
            }
        }
        self.model.iter().try_for_each(Model::check)?;
        check_ranges([
            ("bundle.tests_per_method", self.bundle.tests_per_method, 1_000_000),
            ("bundle.tests", self.bundle.tests, 1_000_000),
            ("collector.agents", self.collector.agents, 1_000_000),
            ("collector.items_per_second", self.collector.items_per_second, 1_000_000_000),
            ("collector.behaviours_per_service", self.collector.behaviours_per_service, 1_000_000_000),
            ("store.retention_days", self.store.retention_days, 36_500),
            ("kafka.partitions", self.kafka.as_ref().map_or(1, |kafka| kafka.partitions), 10_000),
        ])?;
        if let Some(cluster) = &self.store.cluster {
            if self.store.url.is_none() {
                return Err("`store.cluster` needs `store.url`, since the embedded store has no replicas".into());
            } else if cluster.is_empty() || !cluster.chars().all(|it| it.is_ascii_alphanumeric() || "._-".contains(it))
            {
                return Err(format!("`store.cluster` is {cluster:?}. Use letters, digits, '.', '_' and '-'"));
            }
        }
        match &self.store.url {
            Some(url) if !url.starts_with("http://") && !url.starts_with("https://") => {
                Err(format!("`store.url` is {url:?}. Give ClickHouse's HTTP address, as in \"http://localhost:8123\""))
            }
            _ => Ok(()),
        }
    }
}

/// Checks a service's name, whether it comes from the config, an agent or a request.
pub fn check_service(name: &str) -> Result<(), ConfigError> {
    if name.is_empty() || name != name.trim() || name.len() > MAX_SERVICE_BYTES || name.contains(char::is_control) {
        return Err(ConfigError(format!(
            "a service's name has 1 to {MAX_SERVICE_BYTES} bytes, on one line and with no spaces around it, as in \"shop\""
        )));
    }
    Ok(())
}

/// Checks that each `(key, value, max)` has a value from 1 to `max`.
pub(crate) fn check_ranges<const N: usize>(ranges: [(&str, u32, u32); N]) -> Result<(), String> {
    match ranges.into_iter().find(|(_, value, max)| !(1..=*max).contains(value)) {
        Some((key, value, max)) => Err(format!("`{key}` is {value}. Set it between 1 and {max}")),
        None => Ok(()),
    }
}

/// Returns a TOML value as it would be written on a command line, with commas between a list's items.
pub(crate) fn to_rule_value(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => text.clone(),
        toml::Value::Array(items) => items.iter().map(to_rule_value).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

pub(crate) fn is_java_name(name: &str) -> bool {
    name.split('.').all(|part| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "_$".contains(c)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SMALLEST: &str = "[project]\nname = \"shop\"\ninclude = [\"com.acme\"]\n";

    fn parse(text: &str) -> Result<Config, String> {
        Config::parse(text, Path::new("/shop"))
    }

    #[test]
    fn the_example_shows_the_defaults() {
        assert_eq!(parse(include_str!("../evertest.example.toml")), parse(SMALLEST));
    }

    #[test]
    fn every_key_in_the_example_exists() {
        let config = parse(&crate::reference::uncommented_example()).unwrap();
        assert_eq!(config.project.classes, Some(vec!["/shop/target/classes".into()]));
        assert_eq!(config.kafka.unwrap().settings()["security.protocol"], "SASL_SSL");
    }

    #[test]
    fn a_file_saved_on_windows_reads_like_a_clean_one() {
        assert_eq!(parse(&format!("\u{feff}{}", SMALLEST.replace('\n', "\r\n"))).unwrap(), parse(SMALLEST).unwrap());
    }

    #[test]
    fn mistakes_are_named_with_a_remedy() {
        for (text, expected) in [
            (SMALLEST.replace("include", "inclde"), "unknown field `inclde`, expected one of `name`, `include`"),
            (SMALLEST.replace("com.acme", "com.acme.*"), "with no wildcard"),
            (format!("{SMALLEST}[sampling]\ndepth = 0"), "`sampling.depth` is 0. Set it between 1 and 32"),
            (format!("{SMALLEST}[store]\nurl = \"db:9000\""), "ClickHouse's HTTP address"),
            ("[store]\ncluster = 'main'".into(), "`store.cluster` needs `store.url`"),
            ("[store]\nurl = 'http://db'\ncluster = 'a`b'".into(), "Use letters, digits"),
            ("[model]\nurl = 'https://me:key@llm/v1'".into(), "A key goes in $EVERTEST_MODEL_KEY"),
            ("[model]\nurl = 'http://llm/v1'".into(), "`model.name` is missing"),
        ] {
            let message = parse(&text).unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }

    #[test]
    fn a_prefix_ends_at_a_name() {
        let project = parse(&format!("{SMALLEST}exclude = [\"com.acme.Legacy\"]")).unwrap().project;
        let watched = ["com.acme.a.B", "com.acmeish.B", "com.acme.Legacy$Part", "com.acme.LegacyFree"]
            .map(|c| project.watches(c));
        assert_eq!(watched, [true, false, false, true]);
    }
}
