//! The Java agents that the benchmarks compare. None of them sends anything beyond loopback.

use super::{Bench, libraries::LATE_CALL_WORD};
use crate::collector_process::CollectorProcess;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AgentVariant {
    Plain,
    Evertest,
    JaCoCo,
    OpenTelemetry,
}

impl AgentVariant {
    /// Returns the JVM's options for this agent. `include` lists the packages to watch, separated by `;`.
    pub(super) fn options(self, bench: &Bench, collector: &CollectorProcess, include: &str) -> Vec<String> {
        let agent = |jar: &str| format!("-javaagent:{}", bench.folder.join(jar).display());
        match self {
            AgentVariant::Plain => Vec::new(),
            AgentVariant::Evertest => {
                vec![format!(
                    "{}=collector={},service=bench,include={include},redact_keep={LATE_CALL_WORD};x{LATE_CALL_WORD}",
                    agent("evertest-agent.jar"),
                    collector.agents
                )]
            }
            AgentVariant::JaCoCo => {
                vec![format!(
                    "{}=output=none,includes={}.*",
                    agent("org.jacoco.agent-runtime.jar"),
                    include.replace(';', ".*:")
                )]
            }
            AgentVariant::OpenTelemetry => {
                let exporters = ["traces", "metrics", "logs"].map(|signal| format!("-Dotel.{signal}.exporter=none"));
                exporters.into_iter().chain([agent("opentelemetry-javaagent.jar")]).collect()
            }
        }
    }
}
