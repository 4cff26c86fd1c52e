//! What a run's questions have cost.

use std::{collections::BTreeMap, fmt};

use evertest_core::words::count;
use serde::Serialize;

#[derive(Clone, Default, Serialize)]
pub struct Usage {
    pub asked: u64,
    /// Those that the store had the answer to, which are not among the asked.
    pub remembered: u64,
    pub prompt_tokens: u64,
    pub reply_tokens: u64,
    /// Of all questions together, also those that overlap.
    pub seconds: f64,
    /// How many got no answer, for each reason.
    pub failures: BTreeMap<String, u64>,
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Usage { asked, remembered, seconds, .. } = self;
        let (prompt, reply) = (count(self.prompt_tokens, "prompt token"), count(self.reply_tokens, "reply token"));
        writeln!(
            f,
            "The model: {asked} asked and {remembered} remembered, for {prompt} and {reply} in {seconds:.1} s."
        )?;
        self.failures.iter().try_for_each(|(why, &n)| writeln!(f, "No answer to {}: {why}.", count(n, "question")))
    }
}
