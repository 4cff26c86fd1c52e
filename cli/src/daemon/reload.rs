//! Follows the config and the token files as they change. A mistake in them leaves all as it was.

use std::{collections::BTreeMap, net::SocketAddr, path::PathBuf, sync::Arc, time::Duration};

use evertest_config::{Config, ConfigError, KEYS, Loaded, Rule};
use evertest_metrics::DROPS;
use evertest_store::{Action, Store};
use tokio::sync::watch;

use crate::api::host_name;

const POLL: Duration = Duration::from_millis(500);

pub struct Source {
    pub file: PathBuf,
    pub web_listen: Option<SocketAddr>,
    pub has_collector: bool,
}

impl Source {
    pub fn read(&self) -> Result<Loaded, ConfigError> {
        let mut config = Config::load(&self.file)?;
        config.web.listen = self.web_listen.unwrap_or(config.web.listen);
        let loaded = Loaded { tokens: config.tokens.read()?, config };
        self.check(&loaded).map(|()| loaded)
    }

    fn check(&self, Loaded { config, tokens }: &Loaded) -> Result<(), ConfigError> {
        tokens.check_cover(self.has_collector.then_some(config.collector.listen), config.web.listen)
    }

    /// What cannot change in a running process stays as it was.
    fn succeed(&self, old: &Loaded, mut new: Loaded) -> Result<Loaded, ConfigError> {
        let (was, read) = (&old.config, new.config.clone());
        let config = &mut new.config;
        (config.collector.listen, config.web.listen) = (was.collector.listen, was.web.listen);
        (config.tls, config.kafka) = (was.tls.clone(), was.kafka.clone());
        config.store = evertest_config::Store { retention_days: read.store.retention_days, ..was.store.clone() };
        if *config != read {
            tracing::warn!("new addresses, [tls], [kafka] and [store] count from the next start");
        }
        self.check(&new).map(|()| new)
    }
}

pub async fn follow(source: Source, publish: watch::Sender<Arc<Loaded>>, store: &Store) {
    let mut taken = Ok(Loaded::clone(&publish.borrow()));
    let mut last = taken.clone();
    loop {
        tokio::time::sleep(POLL).await;
        let now = source.read().map_err(|mistake| mistake.0);
        // A file that is being written must not count, so it has to read the same twice.
        if std::mem::replace(&mut last, now.clone()) != now || std::mem::replace(&mut taken, now.clone()) == now {
            continue;
        }
        let old = publish.borrow().clone();
        match now.and_then(|new| source.succeed(&old, new).map_err(|mistake| mistake.0)) {
            Ok(new) => {
                let (changes, store) = (changes(&old.config, &new.config), store.clone());
                publish.send_replace(new.into());
                tracing::info!(sampling = ?changes.iter().map(|(_, rule)| rule).collect::<Vec<_>>(), "reloaded the config");
                let who = format!("{} on {}", source.file.display(), host_name());
                tokio::spawn(async move {
                    store.add_changes("", &who, &changes).await.inspect_err(|error| tracing::warn!("{error:#}"))
                });
            }
            Err(mistake) => {
                DROPS.add("config with a mistake", 1);
                tracing::error!("{mistake}. The config stays as it was");
            }
        }
    }
}

fn changes(old: &Config, new: &Config) -> Vec<(Action, Rule)> {
    let rules = |config: &Config| -> BTreeMap<_, _> {
        let general = KEYS.iter().map(|(key, _)| (String::new(), key.to_string())).zip(config.in_force("", &[], ""));
        let scoped =
            |(service, Rule { scope, key, value })| ((format!("{service} {scope}").trim().to_owned(), key), value);
        general.chain(config.sampling.written().map(scoped)).collect()
    };
    let (old, mut new) = (rules(old), rules(new));
    old.keys().for_each(|place| _ = new.entry(place.clone()).or_insert("(removed)".into()));
    let changed = new.into_iter().filter(|(place, value)| old.get(place) != Some(value));
    changed.map(|((scope, key), value)| (Action::Reload, Rule { scope, key, value })).collect()
}
