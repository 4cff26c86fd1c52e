//! Kafka carries notices of new scenarios from collectors to analyzers, and shares the classes out among the analyzers.
//! The scenarios themselves are in the store before a notice is sent, so a lost notice costs only time.

mod inbox;
mod outlet;
mod topics;

use anyhow::Result;
use evertest_config::{ConfigError, Kafka};
use rdkafka::{ClientConfig, error::KafkaError};

pub use inbox::{Inbox, Work};
pub use outlet::Outlet;
pub use topics::{Share, check};

/// That each notice is delivered once, to the right analyzer, and done before it counts as done rests on these.
const FIXED: [(&str, &str); 5] = [
    ("enable.idempotence", "true"),
    ("partitioner", "consistent"),
    ("enable.auto.offset.store", "false"),
    ("auto.offset.reset", "earliest"),
    ("partition.assignment.strategy", "roundrobin"),
];
const OF_PRODUCERS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Producer,
    Consumer,
}

/// The user's settings override `defaults`.
fn client_config(kafka: &Kafka, side: Side, defaults: &[(&str, &str)]) -> Result<ClientConfig> {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", kafka.brokers.join(",")).set("client.id", "evertest");
    // A topic that is made by accident has a single partition.
    config.set("allow.auto.create.topics", "false");
    config.set("topic.metadata.refresh.interval.ms", "15000").set("reconnect.backoff.max.ms", "4000");
    let fixed = if side == Side::Producer { &FIXED[..OF_PRODUCERS] } else { &FIXED[OF_PRODUCERS..] };
    config.extend(defaults.iter().chain(fixed).map(|&(name, value)| (name.into(), value.into())));
    for (name, value) in kafka.settings() {
        if let Some((_, needed)) = FIXED.iter().find(|(fixed, needed)| *fixed == name && *needed != value) {
            anyhow::bail!(ConfigError(format!(
                "evertest needs `{name}` to be {needed}. Take it out of [kafka.settings]"
            )));
        }
        config.set(name, value);
    }
    config.extend(std::env::var("EVERTEST_KAFKA_PASSWORD").map(|password| ("sasl.password".into(), password)));
    Ok(config)
}

/// librdkafka's own message would repeat the value, which may be a password.
fn refused(error: KafkaError) -> ConfigError {
    ConfigError(match error {
        KafkaError::ClientConfig(_, cause, name, _) => format!("in [kafka.settings], `{name}` is refused: {cause}"),
        other => format!("[kafka] is refused: {other}"),
    })
}
