//! The second line of redaction. A store may hold scenarios from an older agent, or from one with a weaker mode, and
//! each is redacted here before a test, a bundle, a dataset or a prompt is made from it.

use evertest_config::Redact;
use evertest_proto::{Capture, Origin, RedactSettings, Scenario};

use crate::Workshop;

/// Whether a scenario has values that were redacted less than the config asks.
pub fn needs_redaction(scenario: &Scenario, config: &Redact) -> bool {
    scenario.origin() != Origin::Model && scenario.redaction_mode() < config.mode.into()
}

impl Workshop<'_> {
    /// A scenario that cannot be redacted loses its values, and so gets no test.
    pub fn redacted(&self, scenario: Scenario) -> Scenario {
        let config = self.site.redact;
        if !needs_redaction(&scenario, config) {
            return scenario;
        }
        let settings = || RedactSettings {
            mode: evertest_proto::redaction::Mode::from(config.mode).into(),
            names: config.names.clone(),
            types: config.types.clone(),
            keep: config.keep.clone(),
            classes: self.site.watched_classes(),
        };
        let is_whole = scenario.check().is_ok() && scenario.capture.as_ref().is_some_and(|it| it.before.is_some());
        let redacted = is_whole.then(|| self.verifier.redact(scenario.clone(), settings).ok()).flatten();
        let capture = redacted.and_then(|it| it.capture).map(|mut capture| {
            if capture.redacted {
                // The search may have copied a recorded value into its program.
                capture.program.clear();
            }
            capture
        });
        let origin = scenario.origin().into();
        Scenario { capture: capture.or(Some(Capture { origin, ..Capture::default() })), ..scenario }
    }
}
