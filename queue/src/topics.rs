//! The two topics, and which partition a class belongs to.

use std::{collections::BTreeSet, time::Duration};

use anyhow::{Context, Result, bail};
use evertest_config::Kafka;
use rdkafka::{
    admin::{AdminClient, AdminOptions, NewTopic, TopicReplication},
    client::DefaultClientContext,
    types::RDKafkaErrorCode::{TopicAlreadyExists, TopicAuthorizationFailed},
};

use crate::{Side, client_config, refused};

pub const PATIENCE: Duration = Duration::from_secs(10);
const BROKERS_DEFAULT: TopicReplication = TopicReplication::Fixed(-1);

/// The classes that one analyzer works on.
#[derive(Clone, Debug, PartialEq)]
pub enum Share {
    All,
    Partitions { own: BTreeSet<i32>, of: u32 },
}

impl Share {
    /// The empty class stands for what is done once for a service, such as cutting its bundle.
    pub fn holds(&self, service: &str, class_name: &str) -> bool {
        match self {
            Share::All => true,
            // As librdkafka's `consistent` partitioner has it.
            Share::Partitions { own, of } => {
                !own.is_empty() && own.contains(&((crc32fast::hash(key(service, class_name).as_bytes()) % of) as i32))
            }
        }
    }
}

pub fn key(service: &str, class_name: &str) -> String {
    format!("{service}/{class_name}")
}

pub fn scenarios(kafka: &Kafka) -> String {
    format!("{}.scenarios", kafka.topic_prefix)
}

pub fn dead(kafka: &Kafka) -> String {
    format!("{}.dead", kafka.topic_prefix)
}

/// Creates the topics unless they are there. A user who may not do that has had them created.
pub async fn check(kafka: &Kafka) -> Result<()> {
    let admin: AdminClient<DefaultClientContext> =
        client_config(kafka, Side::Producer, &[])?.create().map_err(refused)?;
    let (scenarios, dead) = (scenarios(kafka), dead(kafka));
    let topics =
        [NewTopic::new(&scenarios, kafka.partitions as i32, BROKERS_DEFAULT), NewTopic::new(&dead, 1, BROKERS_DEFAULT)];
    let outcomes = admin.create_topics(&topics, &AdminOptions::new().request_timeout(Some(PATIENCE))).await;
    for outcome in outcomes.with_context(|| format!("cannot reach Kafka at {}", kafka.brokers.join(", ")))? {
        if let Err((topic, code)) = outcome
            && ![TopicAlreadyExists, TopicAuthorizationFailed].contains(&code)
        {
            bail!("cannot create the topic {topic}: {code}");
        }
    }
    Ok(())
}

/// Returns once that has worked.
pub async fn create(kafka: Kafka) {
    while let Err(error) = check(&kafka).await {
        evertest_metrics::RETRIES.add("kafka", 1);
        tracing::warn!("{error:#}; analyzers find their work in the store meanwhile");
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
}
