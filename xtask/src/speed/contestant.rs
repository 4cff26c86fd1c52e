//! The agents that a JVM can run under. None sends anything beyond loopback.

use super::Bench;
use super::libraries::SURPRISE;
use crate::daemon::Daemon;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contestant {
    Plain,
    Evertest,
    JaCoCo,
    OpenTelemetry,
}

impl Contestant {
    /// `include` has packages, with `;` between.
    pub(super) fn options(self, bench: &Bench, sink: &Daemon, include: &str) -> Vec<String> {
        let agent = |jar: &str| format!("-javaagent:{}", bench.folder.join(jar).display());
        match self {
            Contestant::Plain => Vec::new(),
            Contestant::Evertest => {
                vec![format!(
                    "{}=collector={},service=bench,include={include},redact_keep={SURPRISE}",
                    agent("evertest-agent.jar"),
                    sink.agents
                )]
            }
            Contestant::JaCoCo => {
                vec![format!(
                    "{}=output=none,includes={}.*",
                    agent("org.jacoco.agent-runtime.jar"),
                    include.replace(';', ".*:")
                )]
            }
            Contestant::OpenTelemetry => {
                let exporters = ["traces", "metrics", "logs"].map(|signal| format!("-Dotel.{signal}.exporter=none"));
                exporters.into_iter().chain([agent("opentelemetry-javaagent.jar")]).collect()
            }
        }
    }
}
