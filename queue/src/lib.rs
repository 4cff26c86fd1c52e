//! Kafka carries notices of new scenarios from collectors to analyzers, and shares the classes out among the analyzers.
//! The scenarios themselves are in the store before a notice is sent, so a lost notice costs only time.

mod consumer;
mod producer;
mod topics;

use anyhow::Result;
use evertest_config::{ConfigError, Kafka};
use rdkafka::{ClientConfig, error::KafkaError};

pub use consumer::{NoticeConsumer, PendingNotices};
pub use producer::NoticeProducer;
pub use topics::{Assignment, check};

/// Users cannot override these. They make sure that a notice is delivered once, reaches the analyzer that owns its
/// class, and is committed only when its work is done.
const REQUIRED_SETTINGS: [(&str, &str); 5] = [
    ("enable.idempotence", "true"),
    ("partitioner", "consistent"),
    ("enable.auto.offset.store", "false"),
    ("auto.offset.reset", "earliest"),
    ("partition.assignment.strategy", "roundrobin"),
];
/// This many of `REQUIRED_SETTINGS`, from the start, are for producers. The rest are for consumers.
const REQUIRED_BY_PRODUCERS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum ClientKind {
    Producer,
    Consumer,
}

/// Returns a client's settings. The user's `[kafka.settings]` override `defaults`.
fn client_config(kafka: &Kafka, kind: ClientKind, defaults: &[(&str, &str)]) -> Result<ClientConfig> {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", kafka.brokers.join(",")).set("client.id", "evertest");
    // A topic that the broker created by itself would have a single partition.
    config.set("allow.auto.create.topics", "false");
    config.set("topic.metadata.refresh.interval.ms", "15000").set("reconnect.backoff.max.ms", "4000");
    let required = if kind == ClientKind::Producer {
        &REQUIRED_SETTINGS[..REQUIRED_BY_PRODUCERS]
    } else {
        &REQUIRED_SETTINGS[REQUIRED_BY_PRODUCERS..]
    };
    config.extend(defaults.iter().chain(required).map(|&(name, value)| (name.into(), value.into())));
    for (name, value) in kafka.settings() {
        if let Some((_, needed)) =
            REQUIRED_SETTINGS.iter().find(|(required, needed)| *required == name && *needed != value)
        {
            anyhow::bail!(ConfigError(format!(
                "evertest needs `{name}` to be {needed}. Take it out of [kafka.settings]"
            )));
        }
        config.set(name, value);
    }
    let has_oauth = config.get("sasl.oauthbearer.method").is_some_and(|method| method.eq_ignore_ascii_case("oidc"));
    let secret = if has_oauth { "sasl.oauthbearer.client.secret" } else { "sasl.password" };
    config.extend(std::env::var("EVERTEST_KAFKA_PASSWORD").map(|password| (secret.into(), password)));
    Ok(config)
}

/// Words an error about a setting anew, because librdkafka's own message repeats the value, which may be a password.
fn config_error(error: KafkaError) -> ConfigError {
    ConfigError(match error {
        KafkaError::ClientConfig(_, cause, name, _) => format!("in [kafka.settings], `{name}` is refused: {cause}"),
        other => format!("[kafka] is refused: {other}"),
    })
}
