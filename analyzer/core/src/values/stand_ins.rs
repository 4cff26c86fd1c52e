//! Tells the values that redaction made up from those that production had.

use std::{collections::BTreeSet, sync::LazyLock};

use evertest_proto::{Capture, Node, Redaction, State, Value, value::Kind};

use crate::values::{
    compare::{View, heap_of},
    primitives::number_of,
};

/// A number of at least this size may have been computed from a stand-in.
const LONG_NUMBER: f64 = 1e5;

/// The stand-ins of one capture.
pub struct StandIns<'a> {
    capture: &'a Capture,
    redaction: &'a Redaction,
}

impl<'a> StandIns<'a> {
    pub fn of(capture: &'a Capture) -> Self {
        static NONE: LazyLock<Redaction> = LazyLock::new(Redaction::default);
        StandIns { capture, redaction: capture.redaction.as_ref().unwrap_or(&NONE) }
    }

    pub(crate) fn in_inputs(&self) -> &'a [String] {
        &self.redaction.stand_ins
    }

    pub(crate) fn is_secret(&self, stand_in: &str) -> bool {
        self.redaction.secret_stand_ins.iter().any(|it| it == stand_in)
    }

    /// Whether this value itself, and not only something that it refers to, may differ from production's input.
    pub(crate) fn is_replaced_input(&self, value: View) -> bool {
        self.capture.redacted && holds(self.in_inputs(), value)
    }

    /// Whether redaction replaced this output. A copy of an input does not count, since a replay makes the same copy.
    pub(crate) fn is_replaced_output(&self, value: View) -> bool {
        self.capture.redacted && holds(&self.redaction.output_stand_ins, value)
    }

    /// Whether a text has no letter or digit that came from production.
    pub fn is_made_up(&self, text: &str) -> bool {
        let rest = self.in_inputs().iter().fold(text.to_owned(), |rest, word| replace_word(&rest, word, " "));
        rest != text && !rest.contains(char::is_alphanumeric)
    }

    /// Whether a test may be named for a value of its replay, which may be a stand-in or be computed from one.
    pub(crate) fn may_name(&self, value: View) -> bool {
        match (&value.value.kind, number_of(value.value)) {
            _ if self.in_inputs().is_empty() => true,
            (Some(Kind::Text(text)), _) => self.may_name_text(&text.to_string()),
            (Some(Kind::CharValue(unit)), _) => {
                char::from_u32(*unit).is_none_or(|it| self.may_name_text(&it.to_string()))
            }
            (_, Some(number)) => !(number >= LONG_NUMBER || holds(self.in_inputs(), value)),
            _ if value.node().is_some_and(|node| node.r#type.starts_with("java.math.")) => {
                !value.items().any(|digits| holds(self.in_inputs(), digits))
            }
            _ => true,
        }
    }

    /// Whether a test may be named after a text, which requires that redaction let each of its words through.
    pub(crate) fn may_name_text(&self, text: &str) -> bool {
        self.in_inputs().is_empty() || self.is_recorded(text)
    }

    /// Whether an input's text holds a stand-in.
    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.in_inputs().iter().any(|word| has_word(text, word))
    }

    /// Whether a text holds no stand-in.
    pub(crate) fn is_absent_from(&self, text: &str) -> bool {
        !self.in_inputs().iter().chain(&self.redaction.output_stand_ins).any(|word| has_word(text, word))
    }

    /// Whether each word of a text is among the recorded values, and is no stand-in.
    pub(crate) fn is_recorded(&self, text: &str) -> bool {
        let message = self.capture.failure.iter().flat_map(|failure| &failure.message);
        let recorded = values_of(self.capture).filter_map(text_of).chain(message.map(ToString::to_string));
        let recorded = Vec::from_iter(recorded);
        let recorded = BTreeSet::from_iter(recorded.iter().flat_map(|text| tokens(text)));
        tokens(text).all(|token| recorded.contains(token)) && self.is_absent_from(text)
    }
}

/// Marks, in a capture that the search has made, the stand-ins that it took from its seeds. The seeds were redacted by
/// `rules`.
pub fn inherit<'a>(capture: &mut Capture, rules: Redaction, seeds: impl Iterator<Item = &'a Capture>) {
    let offered = BTreeSet::from_iter(seeds.flat_map(|seed| StandIns::of(seed).in_inputs()));
    let is_held =
        |word: &&String| values_of(capture).any(|value| holds(std::slice::from_ref(word), View { heap: &[], value }));
    let stand_ins = offered.into_iter().filter(is_held).cloned().collect();
    capture.redaction = Some(Redaction { stand_ins, ..rules });
}

/// Replaces `word` wherever it is not a part of a longer word or number.
pub(crate) fn replace_word(text: &str, word: &str, with: &str) -> String {
    let (mut replaced, mut done) = (String::new(), 0);
    for start in word_starts(text, word) {
        replaced.extend([&text[done..start], with]);
        done = start + word.len();
    }
    replaced + &text[done..]
}

pub(crate) fn has_word(text: &str, word: &str) -> bool {
    word_starts(text, word).next().is_some()
}

/// Returns a string, or a character as one.
pub(crate) fn text_of(value: &Value) -> Option<String> {
    match value.kind.as_ref()? {
        Kind::Text(text) => Some(text.to_string()),
        Kind::CharValue(unit) => char::from_u32(*unit).map(String::from),
        _ => None,
    }
}

/// Returns the text of an array or a list of characters.
pub(crate) fn characters_of(node: &Node) -> Option<String> {
    let unit = |item: &Value| if let Some(Kind::CharValue(unit)) = item.kind { Some(unit as u16) } else { None };
    let units: Vec<_> = node.items.iter().map(unit).collect::<Option<_>>()?;
    String::from_utf16(&units).ok().filter(|text| !text.is_empty())
}

fn holds(stand_ins: &[String], value: View) -> bool {
    // The stand-ins within binary data are not listed.
    if value.node().is_some_and(|node| !node.data.is_empty()) {
        return true;
    }
    match (text_of(value.value).or_else(|| characters_of(value.node()?)), number_of(value.value)) {
        (Some(text), _) => stand_ins.iter().any(|word| has_word(&text, word)),
        (_, Some(number)) => stand_ins.iter().any(|it| it.parse().is_ok_and(|it: f64| is_close(it, number.abs()))),
        _ => false,
    }
}

/// Whether two numbers are nearly equal, since a `float` does not hold its digits exactly.
fn is_close(a: f64, b: f64) -> bool {
    a == b || (b.fract() != 0.0 && a as f32 == b as f32)
}

fn word_starts<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let continues = |left: Option<char>, right: Option<char>| {
        left.zip(right).is_some_and(|(left, right)| {
            (left.is_numeric() && right.is_numeric()) || (left.is_alphabetic() && right.is_lowercase())
        })
    };
    text.match_indices(word).map(|(start, _)| start).filter(move |&start| {
        let (before, after) = (&text[..start], &text[start + word.len()..]);
        let follows_escape = before.chars().rev().nth(1) == Some('\\');
        (follows_escape || !continues(before.chars().next_back(), word.chars().next()))
            && !continues(word.chars().next_back(), after.chars().next())
    })
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|token| !token.is_empty())
}

fn values_of(capture: &Capture) -> impl Iterator<Item = &Value> {
    let arguments = capture.collaborator_calls.iter().flat_map(|call| &call.arguments);
    capture.before.iter().chain(&capture.after).chain(arguments).flat_map(values_in).chain(capture.later_values())
}

fn values_in(state: &State) -> impl Iterator<Item = &Value> {
    let held =
        heap_of(state).iter().flat_map(|node| node.items.iter().chain(node.fields.iter().flat_map(|it| &it.value)));
    state.arguments.iter().chain(&state.result).chain(held)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(text: &str) -> Value {
        Value { kind: Some(Kind::Text(text.into())) }
    }

    fn capture() -> Capture {
        let before = State { arguments: vec![text("Alpha wants a refund"), text("gold")], ..State::default() };
        let redaction = Redaction { stand_ins: vec!["Alpha".into(), "123456".into()], ..Redaction::default() };
        Capture { before: Some(before), redaction: Some(redaction), redacted: true, ..Capture::default() }
    }

    #[test]
    fn a_word_is_replaced_only_where_it_stands_alone() {
        assert_eq!(replace_word("foo food myfoo fooBar 1foo \\nfoo", "foo", "x"), "x food myfoo xBar 1x \\nx");
        assert_eq!(replace_word("12 123 a12", "12", "7"), "7 123 a7");
    }

    #[test]
    fn a_name_takes_no_stand_in_and_nothing_made_from_one() {
        let capture = capture();
        let may_name = |value: Value| StandIns::of(&capture).may_name(View { heap: &[], value: &value });
        let texts = ["gold", "refund", "Alpha", "ALPHA", "Al", "A410"].map(|it| may_name(text(it)));
        assert_eq!(texts, [true, true, false, false, false, false]);
        let numbers = [12, 123_456, 123_457].map(|it| may_name(Value { kind: Some(Kind::IntValue(it)) }));
        assert_eq!(numbers, [true, false, false]);
    }

    #[test]
    fn text_is_made_up_if_only_stand_ins_and_punctuation_are_in_it() {
        let capture = capture();
        let made_up = ["Alpha (123456)", "Alpha wants", "--"].map(|it| StandIns::of(&capture).is_made_up(it));
        assert_eq!(made_up, [true, false, false]);
    }
}
