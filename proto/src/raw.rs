//! An agent's messages as the collector reads them, with each scenario left encoded. Most scenarios are duplicates,
//! whose values the collector never needs. The field numbers must match those in `collector.proto` and
//! `scenario.proto`.

use prost::{Message, Name, Oneof, bytes::Bytes};

use crate::{Behaviour, CallEstimate, ExceptionCount, Health, Hello, TestReport};

include!(concat!(env!("OUT_DIR"), "/raw/evertest.v1.Collector.rs"));

#[derive(Message)]
pub struct AgentMessage {
    #[prost(oneof = "Kind", tags = "1, 2")]
    pub kind: Option<Kind>,
}

#[derive(Oneof)]
pub enum Kind {
    #[prost(message, tag = "1")]
    Hello(Hello),
    #[prost(message, tag = "2")]
    Batch(Batch),
}

#[derive(Message)]
pub struct Batch {
    #[prost(uint64, tag = "1")]
    pub sequence: u64,
    /// Each item is an encoded `Scenario`.
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub scenarios: Vec<Bytes>,
    #[prost(message, repeated, tag = "3")]
    pub calls: Vec<CallEstimate>,
    #[prost(message, repeated, tag = "4")]
    pub tests: Vec<TestReport>,
    #[prost(message, tag = "5")]
    pub health: Option<Health>,
    #[prost(message, repeated, tag = "6")]
    pub exceptions: Vec<ExceptionCount>,
}

/// The fields of a `Scenario` that tell whether it is worth storing. Decoding skips all the others.
#[derive(Message)]
pub struct ScenarioHeader {
    #[prost(message, tag = "1")]
    pub behaviour: Option<Behaviour>,
    #[prost(message, tag = "2")]
    capture: Option<CaptureHeader>,
}

#[derive(Message)]
struct CaptureHeader {
    #[prost(bool, tag = "1")]
    late: bool,
}

impl ScenarioHeader {
    pub fn is_late(&self) -> bool {
        self.capture.as_ref().is_some_and(|capture| capture.late)
    }
}

impl Name for AgentMessage {
    const NAME: &str = crate::AgentMessage::NAME;
    const PACKAGE: &str = crate::AgentMessage::PACKAGE;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Capture, Scenario, agent_message};

    #[test]
    fn nothing_of_a_batch_is_lost() {
        let behaviour = Some(Behaviour { shape: vec!["zero".into()], ..Default::default() });
        let capture = Some(Capture { late: true, call_site: "a.B.c".into(), ..Default::default() });
        let batch = crate::Batch {
            sequence: 7,
            scenarios: vec![Scenario { behaviour: behaviour.clone(), capture }],
            calls: vec![CallEstimate { behaviour: None, calls: 2, key: 0 }],
            tests: vec![TestReport::default()],
            health: Some(Health::default()),
            exceptions: vec![ExceptionCount { count: 3, ..Default::default() }],
        };
        let bytes = crate::AgentMessage { kind: Some(agent_message::Kind::Batch(batch)) }.encode_to_vec();
        let read = AgentMessage::decode(&*bytes).unwrap();
        assert_eq!(read.encode_to_vec(), bytes);
        let Some(Kind::Batch(batch)) = read.kind else { panic!("no batch") };
        let header = ScenarioHeader::decode(&*batch.scenarios[0]).unwrap();
        assert_eq!((header.is_late(), header.behaviour), (true, behaviour));
    }
}
