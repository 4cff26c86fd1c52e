//! `[model]`.

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Model {
    pub url: String,
    pub name: String,
    pub temperature: f64,
    pub examples: bool,
    pub timeout_seconds: u32,
    pub concurrency: u32,
    pub token_budget: u32,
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
        if !(0.0..=2.0).contains(&self.temperature) {
            return Err(format!("`model.temperature` is {}. Set it between 0 and 2", self.temperature));
        }
        crate::load::check_ranges([
            ("model.timeout_seconds", self.timeout_seconds, 86_400),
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
            temperature: 0.0,
            examples: true,
            timeout_seconds: 300,
            concurrency: 4,
            token_budget: 1_000_000,
        }
    }
}
