//! Puts plain values in place of the long texts and the recorded times that a call only hands on, or never reads.

use std::collections::BTreeSet;

use evertest_proto::{Mutant, Value, value::Kind};

use super::Shrinker;
use crate::{
    java::{RunError, expr::Expr},
    synthesis::reproduce::{Fixture, Replay},
    values::compare::{View, inputs, reachable},
};

const LONGEST_PLAIN_TEXT: usize = 60;
const MOST_REPLACEMENTS: usize = 6;

/// A recorded value and the one that may take its place.
enum Replacement {
    /// It applies to a string, and to an array of the same bytes.
    Text { old: Vec<u8>, new: String },
    /// It applies to the milliseconds of a `Date`.
    Time { old: i64, new: i64 },
}

impl Shrinker<'_> {
    /// The mutants in `kept` must keep their effect.
    pub(super) fn with_plain_values(&self, start: &Replay, kept: &[&Mutant]) -> Result<Option<Replay>, RunError> {
        let mut best = None::<Replay>;
        for replacement in self.replacements(&start.fixture).into_iter().take(MOST_REPLACEMENTS) {
            let current = best.as_ref().unwrap_or(start);
            if replacement.is_examined_by(current) {
                continue;
            }
            let expected = replacement.applied_to(current);
            if let Some(replay) = self.run(current, expected.fixture.clone())?
                && self.gives_the_same(&expected, &replay)
                && self.does_as_well(current, &replay, kept)?
            {
                best = Some(replay);
            }
        }
        Ok(best)
    }

    /// A text is replaced by the name of the parameter that takes it, and a time by a few seconds, so that values stay apart.
    fn replacements(&self, fixture: &Fixture) -> Vec<Replacement> {
        let mut fixture = fixture.clone();
        let exprs = Vec::from_iter(fixture.exprs_mut().map(|expr| &*expr));
        let parts = Vec::from_iter(exprs.into_iter().flat_map(Expr::all));
        let parameter_for = |value: &Expr| {
            parts.iter().find_map(|part| {
                let Expr::Invoke(call) = part else { return None };
                let position = call.arguments.iter().position(|argument| argument == value)?;
                let name = self.cx.classes.method(&call.member)?.parameters.get(position)?.name.clone();
                Some(name).filter(|name| name.len() > 2)
            })
        };
        let (mut found, mut times) = (Vec::new(), BTreeSet::new());
        for &part in &parts {
            let old = match part {
                Expr::Literal(Value { kind: Some(Kind::Text(text)) }) => text.utf8.as_bytes(),
                Expr::Bytes(bytes) => bytes,
                Expr::Invoke(made) if made.member.class_name == "java.util.Date" && made.member.is_constructor() => {
                    if let [Expr::Literal(Value { kind: Some(Kind::LongValue(millis @ 1..)) })] = made.arguments[..] {
                        times.insert(millis);
                    }
                    continue;
                }
                _ => continue,
            };
            let texts = || {
                found
                    .iter()
                    .filter_map(|it| if let Replacement::Text { old, new } = it { Some((old, new)) } else { None })
            };
            if old.len() > LONGEST_PLAIN_TEXT && texts().all(|(other, _)| other != old) {
                let name = parameter_for(part).unwrap_or("text".into());
                let uses = texts().filter(|(_, new)| new.starts_with(&name)).count();
                let new = if uses == 0 { name } else { format!("{name} {}", uses + 1) };
                found.push(Replacement::Text { old: old.into(), new });
            }
        }
        found.extend(times.into_iter().zip(1..).map(|(old, rank)| Replacement::Time { old, new: rank * 1_000 }));
        found
    }
}

impl Replacement {
    /// Whether the call may look into the value: it reads it, and does not hand it on. Another value that happens to give
    /// the same answer, as most texts do for a pattern, would then make a poorer test.
    fn is_examined_by(&self, replay: &Replay) -> bool {
        let holds = |roots: Vec<View>, followed: &dyn Fn(&str) -> bool| {
            reachable(roots.into_iter(), followed).into_iter().any(|value| self.matches(value))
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

    /// Returns the replay as it would be with the new value, if the call does nothing with it but hand it on.
    fn applied_to(&self, replay: &Replay) -> Replay {
        let mut replay = replay.clone();
        for expr in replay.fixture.exprs_mut() {
            expr.replace(&mut |part| match part {
                Expr::Literal(value) => self.for_value(value).map(Expr::Literal),
                Expr::Bytes(bytes) => self.for_bytes(bytes).map(Expr::Bytes),
                _ => None,
            });
        }
        let replace = |value: &mut Value| self.for_value(value).into_iter().for_each(|new| *value = new);
        replay.fixture.stubs.iter_mut().flat_map(|stub| &mut stub.arguments).for_each(replace);
        let told = replay.mock_calls.iter_mut().flat_map(|call| &mut call.arguments);
        for state in replay.capture.before.iter_mut().chain(&mut replay.capture.after).chain(told) {
            state.receiver.iter_mut().chain(&mut state.arguments).chain(&mut state.result).for_each(replace);
            for node in state.heap.iter_mut().flat_map(|heap| &mut heap.nodes) {
                node.items.iter_mut().chain(node.fields.iter_mut().flat_map(|it| &mut it.value)).for_each(replace);
                self.for_bytes(&node.data).into_iter().for_each(|new| node.data = new);
            }
        }
        replay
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
