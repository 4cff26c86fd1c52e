//! The collector's side. It never waits for Kafka.

use anyhow::Result;
use evertest_config::Kafka;
use evertest_metrics::{DROPS, NOTICES, QUEUE_DEPTH};
use evertest_proto::Notice;
use prost::Message;
use rdkafka::{
    ClientContext,
    producer::{BaseRecord, DeliveryResult, Producer, ProducerContext, ThreadedProducer},
};
use tokio::task::JoinHandle;

use crate::{Side, client_config, refused, topics};

pub struct Outlet {
    producer: ThreadedProducer<Deliveries>,
    topic: String,
    creating: JoinHandle<()>,
}

struct Deliveries;

impl Outlet {
    pub fn open(kafka: &Kafka) -> Result<Outlet> {
        let defaults = [("queue.buffering.max.kbytes", "16384"), ("message.timeout.ms", "60000"), ("linger.ms", "50")];
        let producer =
            client_config(kafka, Side::Producer, &defaults)?.create_with_context(Deliveries).map_err(refused)?;
        QUEUE_DEPTH.set("notices", 0);
        Ok(Outlet { producer, topic: topics::scenarios(kafka), creating: tokio::spawn(topics::create(kafka.clone())) })
    }

    pub fn send(&self, notice: &Notice) {
        let (key, payload) = (topics::key(&notice.service, &notice.class_name), notice.encode_to_vec());
        match self.producer.send(BaseRecord::to(&self.topic).key(&key).payload(&payload)) {
            Ok(()) => QUEUE_DEPTH.add("notices", 1),
            Err(_) => DROPS.add("notice not queued for Kafka", 1),
        }
    }
}

impl Drop for Outlet {
    fn drop(&mut self) {
        self.creating.abort();
        let _ = self.producer.flush(topics::PATIENCE / 2);
    }
}

impl ClientContext for Deliveries {}

impl ProducerContext for Deliveries {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult, (): ()) {
        QUEUE_DEPTH.add("notices", -1);
        match result {
            Ok(_) => NOTICES.add("sent", 1),
            Err(_) => DROPS.add("notice not delivered to Kafka", 1),
        }
    }
}
