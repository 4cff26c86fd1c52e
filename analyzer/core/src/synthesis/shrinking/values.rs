//! Puts plain values in place of stand-ins, long texts and recorded times, where the call does as well with those.

use std::collections::BTreeSet;

use evertest_proto::{Mutant, State, Value, value::Kind};
use heck::ToLowerCamelCase;

use super::{Shrinker, samples};
use crate::{
    java::{RunError, expr::Expr},
    synthesis::{
        reproduce::{Fixture, Replay},
        roles::{self, Text},
    },
    values::{
        compare::{View, inputs, reachable},
        stand_ins::{StandIns, text_of},
    },
};

const LONGEST_PLAIN_TEXT: usize = 60;
/// If the replacements fail together, this many are tried one by one.
const MOST_SINGLE_TRIES: usize = 6;

/// A recorded value and the one that may take its place.
enum Replacement {
    /// It applies to a string, and to an array of the same bytes.
    Text { old: Vec<u8>, new: String },
    /// It applies to the milliseconds of a `Date`.
    Time { old: i64, new: i64 },
}

/// What a call may do with a value that is replaced.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    /// It must hand the value on as it is, or never read it.
    HandsOn,
    /// It may also compare the value and make other texts of it, since the new one is of the same kind.
    Computes,
}

impl Shrinker<'_> {
    /// The mutants in `kept` must keep their effect.
    pub(super) fn with_plain_values(&self, start: &Replay, kept: &[&Mutant]) -> Result<Option<Replay>, RunError> {
        let (mut best, mut all) = (None::<Replay>, self.for_texts(&start.fixture));
        all.extend(for_times(&start.fixture));
        for allowed in [Use::HandsOn, Use::Computes] {
            let group = all.iter().filter(|(_, its_use)| *its_use == allowed).map(|(replacement, _)| replacement);
            let group = Vec::from_iter(group.filter(|it| allowed == Use::Computes || !it.is_examined_by(start)));
            let singles = group.chunks(1).filter(|_| group.len() > 1).take(MOST_SINGLE_TRIES);
            for tried in [&group[..]].into_iter().filter(|it| !it.is_empty()).chain(singles) {
                if let Some(replay) = self.with_replaced(best.as_ref().unwrap_or(start), tried, allowed, kept)? {
                    best = Some(replay);
                    if tried.len() == group.len() {
                        break;
                    }
                }
            }
        }
        Ok(best)
    }

    fn with_replaced(
        &self,
        current: &Replay,
        replacements: &[&Replacement],
        allowed: Use,
        kept: &[&Mutant],
    ) -> Result<Option<Replay>, RunError> {
        let mut expected = current.clone();
        replacements.iter().for_each(|replacement| replacement.apply_to(&mut expected));
        let Some(replay) = self.run(current, expected.fixture.clone())? else { return Ok(None) };
        let is_the_same = match allowed {
            Use::HandsOn => self.gives_the_same(&expected, &replay),
            Use::Computes => self.gives_the_same(&without_letters(expected), &without_letters(replay.clone())),
        };
        Ok((is_the_same && self.does_as_well(current, &replay, kept)?).then_some(replay))
    }

    /// A stand-in or a long text gives way to one that says what it is for. Texts that differ stay apart.
    fn for_texts(&self, fixture: &Fixture) -> Vec<(Replacement, Use)> {
        let (texts, stand_ins) = (roles::texts(self.cx, fixture), StandIns::of(self.cx.capture));
        // A value of another length might be further from a limit, and so show less of it.
        let measures = self.cx.request.hints.iter().any(|hint| hint.text.to_lowercase().contains("length"));
        let mut taken = BTreeSet::from_iter(texts.iter().map(|text| text.content.to_ascii_lowercase()));
        let replacement = |Text { content, role }: &Text| {
            let old = str::from_utf8(content).unwrap_or_default();
            let like_it = |number| samples::text_like(old, role.as_deref(), number);
            let is_stand_in = stand_ins.is_in(old);
            // In `Bearer …` the code looks for the first word, and hands on the rest.
            let scheme = old
                .split_once(' ')
                .filter(|(word, rest)| !stand_ins.is_in(word) && !rest.contains(' ') && is_stand_in && is_noise(rest));
            let has_made_up_key = old.split_once('=').is_some_and(|(key, _)| stand_ins.is_made_up(key));
            let sample = |number| match like_it(number).filter(|_| is_stand_in) {
                _ if let Some((word, _)) = scheme => {
                    Some(format!("{word} token{}", if number == 1 { String::new() } else { format!("{number}") }))
                }
                None if content.len() > LONGEST_PLAIN_TEXT || (is_stand_in && is_noise(old)) || has_made_up_key => {
                    let name = role.as_deref().unwrap_or("text").to_lower_camel_case();
                    Some(if number == 1 { name } else { format!("{name} {number}") })
                }
                like_it => like_it,
            };
            let new = (1..).map_while(sample).find(|new| taken.insert(new.to_ascii_lowercase().into()))?;
            let is_a_name =
                role.as_ref().is_some_and(|it| it.ends_with("name")) && old.chars().all(char::is_alphanumeric);
            let may_compute =
                is_stand_in && like_it(1).is_some() && (samples::is_only_words(old) || is_a_name) && !measures;
            Some((
                Replacement::Text { old: content.clone(), new },
                if may_compute || scheme.is_some() { Use::Computes } else { Use::HandsOn },
            ))
        };
        texts.iter().filter_map(replacement).collect()
    }
}

/// Whether a text is one long run of letters, digits and signs, as a hash or a token is.
fn is_noise(text: &str) -> bool {
    let longest_word = text.split(|it: char| !it.is_ascii_alphanumeric()).max_by_key(|word| word.len());
    longest_word
        .is_some_and(|word| word.len() > LONGEST_PLAIN_TEXT / 3 && word.contains(|it: char| it.is_ascii_digit()))
}

/// A `Date` becomes a few seconds, so that values stay apart, and a time of `java.time` loses its fraction of a second.
fn for_times(fixture: &Fixture) -> Vec<(Replacement, Use)> {
    let (mut dates, mut parsed, mut fixture) = (BTreeSet::new(), Vec::new(), fixture.clone());
    for part in fixture.exprs_mut().flat_map(|expr| Expr::all(expr)) {
        let Expr::Invoke(made) = part else { continue };
        match (made.member.class_name.as_str(), &made.arguments[..]) {
            (
                "java.util.Date" | "java.sql.Timestamp",
                [Expr::Literal(Value { kind: Some(Kind::LongValue(millis @ 1..)) })],
            ) => {
                dates.insert(*millis);
            }
            (class, [Expr::Literal(text)]) if class.starts_with("java.time.") => parsed.extend(text_of(text)),
            _ => {}
        }
    }
    let dates =
        dates.into_iter().zip(1..).map(|(old, rank)| (Replacement::Time { old, new: rank * 1_000 }, Use::HandsOn));
    let rounded = samples::round_times(&parsed);
    dates
        .chain(rounded.into_iter().map(|(old, new)| (Replacement::Text { old: old.into(), new }, Use::Computes)))
        .collect()
}

/// Leaves of each text that a replay holds only whether it is empty.
fn without_letters(mut replay: Replay) -> Replay {
    replace_values(&mut replay, &|value| {
        let text = text_of(value).filter(|text| !text.is_empty() && !matches!(value.kind, Some(Kind::CharValue(_))));
        text.map(|_| Value { kind: Some(Kind::Text("text".into())) })
    });
    replay.capture.failure.iter_mut().for_each(|failure| failure.message = None);
    replay
}

/// Returns what a replay was given, has left, and has told its mocks.
fn states(replay: &mut Replay) -> impl Iterator<Item = &mut State> {
    let told = replay.mock_calls.iter_mut().flat_map(|call| &mut call.arguments);
    replay.capture.before.iter_mut().chain(&mut replay.capture.after).chain(told)
}

fn replace_values(replay: &mut Replay, replacement: &dyn Fn(&Value) -> Option<Value>) {
    let replace = |value: &mut Value| replacement(value).into_iter().for_each(|new| *value = new);
    replay.fixture.stubs.iter_mut().flat_map(|stub| &mut stub.arguments).for_each(replace);
    for state in states(replay) {
        state.receiver.iter_mut().chain(&mut state.arguments).chain(&mut state.result).for_each(replace);
        for node in state.heap.iter_mut().flat_map(|heap| &mut heap.nodes) {
            node.items.iter_mut().chain(node.fields.iter_mut().flat_map(|it| &mut it.value)).for_each(replace);
        }
    }
}

impl Replacement {
    /// Whether the call may look into the value: it reads it, and does not hand it on. Another value that happens to give
    /// the same answer, as most texts do for a pattern, would then make a poorer test.
    fn is_examined_by(&self, replay: &Replay) -> bool {
        let holds = |roots: Vec<View>, followed: &dyn Fn(&str) -> bool| {
            // The roots may be in different heaps.
            roots
                .into_iter()
                .flat_map(|root| reachable(std::iter::once(root), followed))
                .any(|value| self.matches(value))
        };
        let is_in = |roots: Vec<View>| holds(roots, &|_| true);
        let (Some(before), Some(after)) = (&replay.capture.before, &replay.capture.after) else { return true };
        let is_answer = !is_in(inputs(before).collect()) && !replay.fixture.stubs.is_empty();
        let is_read = is_answer || holds(inputs(before).collect(), &|field| replay.reads(field));
        let told = replay.mock_calls.iter().flat_map(|call| &call.arguments).flat_map(inputs);
        let is_stored = inputs(before).zip(inputs(after)).any(|(was, is)| !is_in(vec![was]) && is_in(vec![is]));
        let is_handed_on = is_stored || is_in(told.chain([View::result(after)]).collect());
        is_read && !is_handed_on
    }

    fn matches(&self, value: View) -> bool {
        self.for_value(value.value).is_some() || value.node().is_some_and(|node| self.for_bytes(&node.data).is_some())
    }

    /// Makes a replay what it would be with the new value, if the call does nothing with it but hand it on.
    fn apply_to(&self, replay: &mut Replay) {
        for expr in replay.fixture.exprs_mut() {
            expr.replace(&mut |part| match part {
                Expr::Literal(value) => self.for_value(value).map(Expr::Literal),
                Expr::Bytes(bytes) => self.for_bytes(bytes).map(Expr::Bytes),
                _ => None,
            });
        }
        replace_values(replay, &|value| self.for_value(value));
        for node in states(replay).flat_map(|state| &mut state.heap).flat_map(|heap| &mut heap.nodes) {
            self.for_bytes(&node.data).into_iter().for_each(|new| node.data = new);
        }
        if let Replacement::Text { new, .. } = self {
            replay.fixture.made_up_texts.push(new.clone());
        }
    }

    fn for_value(&self, value: &Value) -> Option<Value> {
        let kind = match (self, value.kind.as_ref()?) {
            (Replacement::Text { old, new }, Kind::Text(text)) if text.utf8.as_bytes() == old => {
                Kind::Text(new.as_str().into())
            }
            (Replacement::Time { old, new }, Kind::LongValue(millis)) if millis == old => Kind::LongValue(*new),
            _ => return None,
        };
        Some(Value { kind: Some(kind) })
    }

    fn for_bytes(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let Replacement::Text { old, new } = self else { return None };
        (bytes == old).then(|| new.as_bytes().into())
    }
}
