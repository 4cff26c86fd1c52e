//! The requests and replies of OpenAI's chat completions API, with allowances for the servers that imitate it.

use evertest_config::Model;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Failure, prompt::BYTES_PER_TOKEN};

/// A reasoning model's thoughts count towards the limit on its reply, so that limit is raised by this much.
const REASONING_TOKENS: u64 = 8_000;
const SAMPLING_TEMPERATURE: f64 = 0.7;
const MAX_REPLY_BYTES: usize = 64 << 10;
const SMALLEST_CONTEXT: u64 = 2_048;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Message {
    pub role: &'static str,
    pub content: String,
}

#[derive(Debug, Default)]
pub struct Question {
    /// What the question asks for, as `evertest explain` shows it. It is stored as `Exchange.purpose`.
    pub purpose: &'static str,
    pub messages: Vec<Message>,
    /// The JSON schema of the reply. The messages must describe it too, since a server may ignore it.
    pub schema: Option<Value>,
    pub max_reply_tokens: u64,
    /// Numbers the repeats of one question, so that each is sampled and cached separately.
    pub sample: Option<u32>,
}

/// A model's reply. Its field names are part of the stored JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// Whether the server ended the reply early, at the token limit or by a content filter.
    pub is_cut: bool,
}

/// What later requests do differently, after a server has rejected a parameter or its model has needed more room. The
/// field names are part of the stored JSON.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Dialect {
    /// The older `max_tokens` is tried first, since Ollama ignores its successor `max_completion_tokens`.
    no_max_tokens: bool,
    no_temperature: bool,
    no_schema: bool,
    /// The model has spent a reply's tokens on its thoughts, so it gets more.
    #[serde(default)]
    pub thinks: bool,
}

#[derive(Deserialize)]
pub(crate) struct Completion {
    choices: Vec<Choice>,
    usage: Option<TokenCounts>,
}

#[derive(Deserialize)]
struct Choice {
    message: ReplyMessage,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct ReplyMessage {
    content: Option<String>,
    /// Ollama gives a model's thoughts in this field, and vLLM and llama.cpp in the next.
    reasoning: Option<String>,
    reasoning_content: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TokenCounts {
    prompt_tokens: u32,
    completion_tokens: u32,
}

impl Message {
    pub(crate) fn new(role: &'static str, content: impl ToString) -> Message {
        Message { role, content: content.to_string() }
    }
}

impl Question {
    pub(crate) fn estimated_tokens(&self) -> u64 {
        self.messages.iter().map(|message| message.content.len().div_ceil(BYTES_PER_TOKEN) as u64).sum()
    }

    pub(crate) fn request(&self, model: &Model, dialect: Dialect) -> Value {
        let mut request = json!({"model": model.name, "messages": self.messages});
        if dialect.no_max_tokens {
            request["max_completion_tokens"] = (self.max_reply_tokens + REASONING_TOKENS).into();
        } else {
            request["max_tokens"] = (self.max_reply_tokens + if dialect.thinks { REASONING_TOKENS } else { 0 }).into();
        }
        if !dialect.no_temperature {
            request["temperature"] =
                model.temperature.max(if self.sample.is_some() { SAMPLING_TEMPERATURE } else { 0.0 }).into();
        }
        if let Some(schema) = self.schema.as_ref().filter(|_| !dialect.no_schema) {
            request["response_format"] =
                json!({"type": "json_schema", "json_schema": {"name": "answer", "strict": true, "schema": schema}});
        }
        request
    }

    /// Tells from the server's count of prompt tokens whether it cut the prompt, as Ollama does silently. The count
    /// then equals a full context, or is less than one token for each word.
    fn was_cut_to(&self, tokens: u64) -> bool {
        let words = self.messages.iter().flat_map(|message| message.content.split(|c: char| !c.is_alphanumeric()));
        let context = tokens.next_power_of_two();
        let fills_context = context >= SMALLEST_CONTEXT && context - tokens <= 2 && self.estimated_tokens() > context;
        tokens > 0 && (fills_context || tokens < words.filter(|word| !word.is_empty()).count() as u64)
    }
}

impl Dialect {
    /// Returns the dialect to try after a server's error, or `None` if the error names no parameter that can still be
    /// dropped.
    pub fn after(self, error: &str) -> Option<Dialect> {
        let next = Dialect {
            no_max_tokens: self.no_max_tokens || error.contains("max_completion_tokens"),
            no_temperature: self.no_temperature || error.contains("temperature"),
            no_schema: self.no_schema || error.contains("response_format"),
            ..self
        };
        (next != self).then_some(next)
    }
}

impl Completion {
    /// Returns the tokens of the prompt and of the reply, which are estimated if the server does not count them.
    pub fn tokens(&self, question: &Question) -> (u64, u64) {
        match self.usage.as_ref().filter(|counts| counts.prompt_tokens > 0) {
            Some(counts) => (counts.prompt_tokens.into(), counts.completion_tokens.into()),
            None => (question.estimated_tokens(), question.max_reply_tokens),
        }
    }

    /// Whether the model thought before it answered, and then ran out of tokens.
    pub fn was_cut_by_thinking(&self) -> bool {
        self.choices.first().is_some_and(|Choice { message, finish_reason }| {
            let has_thoughts =
                [&message.reasoning, &message.reasoning_content].into_iter().flatten().any(|it| !it.is_empty())
                    || message.content.as_ref().is_some_and(|text| text.trim_start().starts_with("<think>"));
            has_thoughts && finish_reason.as_deref() == Some("length")
        })
    }

    pub fn reply(self, question: &Question) -> Result<Reply, Failure> {
        if self.usage.is_some_and(|counts| question.was_cut_to(counts.prompt_tokens.into())) {
            return Err(Failure::PromptCut);
        }
        let choice = self.choices.into_iter().next().ok_or(Failure::Malformed)?;
        let is_cut = matches!(choice.finish_reason.as_deref(), Some("length" | "content_filter"));
        let text = choice.message.content.filter(|text| text.len() <= MAX_REPLY_BYTES);
        Ok(Reply { text: text.ok_or(if is_cut { Failure::ReplyCut } else { Failure::Malformed })?, is_cut })
    }
}

impl Reply {
    /// Returns the reply's text, unless it was cut off.
    pub fn whole(&self) -> Result<&str, Failure> {
        if self.is_cut { Err(Failure::ReplyCut) } else { Ok(&self.text) }
    }

    /// Reads the last JSON object in the reply that `read` accepts. If the server ignores the schema, a model may put
    /// prose around it.
    pub(crate) fn object<T>(&self, read: impl Fn(&Value) -> Option<T>) -> Result<T, Failure> {
        let text = self.whole()?;
        let at = |start: usize| serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>().next()?.ok();
        text.rmatch_indices('{').take(100).find_map(|(start, _)| read(&at(start)?)).ok_or(Failure::Malformed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_prompt_shows_in_its_count() {
        let question = Question {
            purpose: "",
            messages: vec![Message::new("user", "total(); ".repeat(2_000))],
            ..Question::default()
        };
        assert_eq!([0, 1_500, 4_095, 4_096, 4_300].map(|n| question.was_cut_to(n)), [false, true, true, true, false]);
    }
}
