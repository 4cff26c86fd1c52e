//! `[model]`.

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Model {
    pub url: String,
    pub name: String,
    pub embedding_name: Option<String>,
    pub mode: Mode,
    pub intent: Intent,
    pub samples: u32,
    pub temperature: f64,
    pub examples: bool,
    pub timeout_seconds: u32,
    pub concurrency: u32,
    pub token_budget: u32,
}

/// Who answers the five questions.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Evidence,
    Model,
    Hybrid,
}

/// What a model is shown of a method, to work out what it should do.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Intent {
    Off,
    Declaration,
    /// For comparison, since a model that sees a bug tends to take it for the intent.
    Body,
}

impl Model {
    pub(crate) fn check(&self) -> Result<(), String> {
        let host = ["http://", "https://"].iter().find_map(|scheme| self.url.strip_prefix(scheme));
        // The address is not repeated, since it may hold a key.
        if host.is_none_or(|rest| rest.is_empty() || rest.contains(['@', '?', '#', ' '])) {
            return Err(
                "`model.url` must be like \"http://127.0.0.1:11434/v1\". A key goes in $EVERTEST_MODEL_KEY".into()
            );
        }
        if self.name.trim().is_empty() {
            return Err("`model.name` is missing. Give the name by which the server knows the model".into());
        }
        if self.embedding_name.as_ref().is_some_and(|name| name.trim().is_empty()) {
            return Err("`model.embedding_name` is empty. Name an embedding model, or leave the key out".into());
        }
        if !(0.0..=2.0).contains(&self.temperature) {
            return Err(format!("`model.temperature` is {}. Set it between 0 and 2", self.temperature));
        }
        crate::load::check_ranges([
            ("model.timeout_seconds", self.timeout_seconds, 86_400),
            ("model.samples", self.samples, 20),
            ("model.concurrency", self.concurrency, 256),
            ("model.token_budget", self.token_budget, 1_000_000_000),
        ])
    }
}

impl Default for Model {
    fn default() -> Self {
        Model {
            url: String::new(),
            name: String::new(),
            embedding_name: None,
            mode: Mode::Hybrid,
            intent: Intent::Declaration,
            samples: 3,
            temperature: 0.0,
            examples: true,
            timeout_seconds: 300,
            concurrency: 4,
            token_budget: 1_000_000,
        }
    }
}
