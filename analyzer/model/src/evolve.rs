//! ReAccept's questions: what a project's history teaches, whether a test is obsolete, and how to repair it.

use askama::Template;
use serde_json::json;

use crate::{
    Failure, Message, Question, Reply,
    prompt::{self, Block},
    write,
};

const EXAMPLE_TOKENS: usize = 300;
const MOST_RULES: usize = 5;
const SENTENCE_TOKENS: usize = 80;
const REPLY_TOKENS: u64 = 300;

/// From the history. Both are diffs, but for a test that was not updated.
pub struct Example {
    pub method: String,
    pub test: String,
    pub is_updated: bool,
}

pub struct Brief {
    /// A diff of each changed method that the test uses.
    pub change: String,
    /// What a class that has lost a member now has.
    pub offered: String,
    pub test: String,
    pub problem: String,
    pub example: Option<Example>,
}

#[derive(Template)]
#[template(path = "experience.txt")]
struct Experience<'a> {
    examples: Vec<(Block<'a>, Block<'a>, bool)>,
}

#[derive(Template)]
#[template(path = "obsolete.txt")]
struct Judgement<'a> {
    experience: Block<'a>,
    change: Block<'a>,
    test: Block<'a>,
}

#[derive(Template)]
#[template(path = "repair.txt")]
struct Repair<'a> {
    example: Option<(Block<'a>, Block<'a>, bool)>,
    change: Block<'a>,
    offered: Block<'a>,
    test: Block<'a>,
    problem: Block<'a>,
}

pub fn experience(examples: &[Example]) -> Question {
    let rules = json!({"rules": {"type": "array", "items": {"type": "string"}}});
    for_json("experience", Experience { examples: examples.iter().map(Example::blocks).collect() }, rules)
}

/// The answer to `experience`, a rule a line.
pub fn rules(reply: &Reply) -> Result<String, Failure> {
    reply.object(|it| {
        let rules = it["rules"].as_array()?.iter().filter_map(|rule| rule.as_str()).take(MOST_RULES);
        Some(Vec::from_iter(rules.map(|rule| prompt::within(rule, SENTENCE_TOKENS))).join("\n"))
    })
}

/// The answer to `Brief::judgement`: why the test needs an update, if it does.
pub fn need(reply: &Reply) -> Result<Option<String>, Failure> {
    reply.object(|it| {
        let why = prompt::within(it["reason"].as_str()?, SENTENCE_TOKENS);
        Some(it["obsolete"].as_bool()?.then(|| why.into()))
    })
}

impl Brief {
    pub fn judgement(&self, experience: &str) -> Question {
        let (change, test) = (Block::new(&self.change, prompt::METHOD), Block::new(&self.test, prompt::TESTS));
        let prompt = Judgement { experience: Block::new(experience, prompt::RELATED), change, test };
        for_json("obsolete", prompt, json!({"reason": {"type": "string"}, "obsolete": {"type": "boolean"}}))
    }

    pub fn repair(&self, last: Option<(&str, &str)>) -> Question {
        let prompt = Repair {
            example: self.example.as_ref().map(Example::blocks),
            change: Block::new(&self.change, prompt::METHOD),
            offered: Block::new(&self.offered, EXAMPLE_TOKENS),
            test: Block::new(&self.test, prompt::TESTS),
            problem: Block::new(&self.problem, EXAMPLE_TOKENS),
        };
        let most_tokens = REPLY_TOKENS + (self.test.len() / prompt::BYTES_A_TOKEN).min(prompt::TESTS) as u64;
        let messages = [Message::new("user", prompt)].into_iter().chain(write::retry(last, most_tokens)).collect();
        Question { purpose: "repair", messages, most_tokens, ..Question::default() }
    }
}

impl Example {
    fn blocks(&self) -> (Block<'_>, Block<'_>, bool) {
        (Block::new(&self.method, EXAMPLE_TOKENS), Block::new(&self.test, EXAMPLE_TOKENS), self.is_updated)
    }
}

fn for_json(purpose: &'static str, prompt: impl ToString, properties: serde_json::Value) -> Question {
    let required = Vec::from_iter(properties.as_object().into_iter().flat_map(|it| it.keys()));
    let schema =
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    Question {
        purpose,
        messages: vec![Message::new("user", prompt)],
        schema: Some(schema),
        most_tokens: REPLY_TOKENS,
        sample: None,
    }
}
