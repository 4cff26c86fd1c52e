//! Applies a change to a stand-in. The change is made everywhere that the stand-in occurs, so that equal values stay
//! equal.

use evertest_proto::{Capture, Expression, Node, Program, Value, expression, value::Kind};

use crate::values::{
    primitives::{like, number_of},
    stand_ins::{characters_of, has_word, replace_word},
};

/// One change to the stand-ins of a capture, and of the program that makes its call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edit {
    /// Replaces words, numbers or whole strings. Each pair is an old text and its replacement.
    Words(Vec<(String, String)>),
    /// Replaces binary data that equals `from`.
    Bytes { from: Vec<u8>, to: Vec<u8> },
}

/// The first of the characters that hold a word's place during a replacement, so that two words can be swapped. They
/// are for private use, so no stand-in contains them.
const FIRST_PLACEHOLDER: char = '\u{f8f0}';

impl Edit {
    pub fn word(from: &str, to: &str) -> Edit {
        Edit::Words(vec![(from.into(), to.into())])
    }

    pub fn applied_to(&self, program: &Program) -> Program {
        let mut program = program.clone();
        visit(&mut program, &mut |expression| {
            expression.literal.iter_mut().for_each(|value| self.apply_to_value(value));
            self.apply_to_bytes(&mut expression.data);
            if let Some(date) = date_of(expression) {
                let numbers = Vec::from_iter(self.edited_text(&date).split('-').map(|number| number.parse().ok()));
                for (operand, number) in expression.operands.iter_mut().zip(numbers) {
                    operand.literal = Some(Value { kind: number.map(Kind::IntValue) });
                }
            }
        });
        program
    }

    /// Edits the capture's values, and adds the replacements to its lists of stand-ins.
    pub fn apply_to_capture(&self, capture: &mut Capture) {
        capture.later_values_mut().into_iter().for_each(|value| self.apply_to_value(value));
        let call_arguments = capture.collaborator_calls.iter_mut().flat_map(|call| &mut call.arguments);
        for state in capture.before.iter_mut().chain(&mut capture.after).chain(call_arguments) {
            state.arguments.iter_mut().chain(&mut state.result).for_each(|value| self.apply_to_value(value));
            state.heap.iter_mut().flat_map(|heap| &mut heap.nodes).for_each(|node| self.apply_to_node(node));
        }
        if let (Edit::Words(pairs), Some(redaction)) = (self, &mut capture.redaction) {
            for list in [&mut redaction.stand_ins, &mut redaction.secret_stand_ins] {
                let is_listed = |from: &str| list.iter().any(|word| has_word(from, word));
                let new = Vec::from_iter(pairs.iter().filter(|(from, _)| is_listed(from)).map(|(_, to)| to.clone()));
                list.extend(new);
            }
        }
    }

    fn apply_to_node(&self, node: &mut Node) {
        self.apply_to_bytes(&mut node.data);
        if let Some(text) = characters_of(node) {
            let character = |unit: u16| Value { kind: Some(Kind::CharValue(unit.into())) };
            node.items = self.edited_text(&text).encode_utf16().map(character).collect();
        } else {
            let fields = node.fields.iter_mut().flat_map(|field| &mut field.value);
            node.items.iter_mut().chain(fields).for_each(|value| self.apply_to_value(value));
        }
    }

    pub fn apply_to_bytes(&self, data: &mut Vec<u8>) {
        match (self, str::from_utf8(data)) {
            (Edit::Bytes { from, to }, _) if from == data => data.clone_from(to),
            (Edit::Words(_), Ok(text)) => *data = self.edited_text(text).into(),
            _ => {}
        }
    }

    fn apply_to_value(&self, value: &mut Value) {
        let edited = match &value.kind {
            Some(Kind::Text(text)) if text.utf16.is_empty() => {
                Some(Kind::Text(evertest_proto::Text { utf8: self.edited_text(&text.utf8), ..text.clone() }))
            }
            Some(Kind::CharValue(unit)) => char::from_u32(*unit)
                .and_then(|old| self.edited_text(&old.to_string()).encode_utf16().next())
                .map(|unit| Kind::CharValue(unit.into())),
            // A `long` is parsed as such, because beyond 2^53 a float cannot hold it exactly.
            Some(Kind::LongValue(number)) => self
                .replaced_number(&number.unsigned_abs().to_string())
                .map(|new: i64| Kind::LongValue(new * number.signum())),
            _ => number_of(value)
                .and_then(|old| like(value, self.replaced_number::<f64>(&old.abs().to_string())?.copysign(old))?.kind),
        };
        value.kind = edited.or(value.kind.take());
    }

    /// Returns the replacement for a number, if the edit replaces that whole number.
    fn replaced_number<T: std::str::FromStr>(&self, number: &str) -> Option<T> {
        let Edit::Words(pairs) = self else { return None };
        pairs.iter().find(|(from, _)| from == number)?.1.parse().ok()
    }

    /// Applies the edit to a text. It also replaces each word's lower-case and upper-case forms, since code often keeps
    /// a text in both.
    fn edited_text(&self, text: &str) -> String {
        let Edit::Words(pairs) = self else { return text.into() };
        let cases = pairs.iter().flat_map(|(from, to)| {
            [
                (from.clone(), to.clone()),
                (from.to_lowercase(), to.to_lowercase()),
                (from.to_uppercase(), to.to_uppercase()),
            ]
        });
        let cases = Vec::from_iter(
            cases.zip(FIRST_PLACEHOLDER..).map(|((from, to), placeholder)| (from, placeholder.to_string(), to)),
        );
        let masked =
            cases.iter().fold(text.to_owned(), |text, (from, placeholder, _)| replace_word(&text, from, placeholder));
        cases.iter().fold(masked, |text, (_, placeholder, to)| text.replace(placeholder, to))
    }
}

/// Visits each expression of a program, the outer ones first.
pub fn visit(program: &mut Program, visitor: &mut dyn FnMut(&mut Expression)) {
    let stubs = program.stubs.iter_mut().flat_map(|stub| stub.effects.iter_mut().chain(&mut stub.result));
    let setup = program.setup.iter_mut().flat_map(|statement| &mut statement.expression);
    let mut pending = Vec::from_iter(setup.chain(&mut program.call).chain(stubs));
    while let Some(expression) = pending.pop() {
        visitor(expression);
        pending.extend(&mut expression.operands);
    }
}

/// Returns the date that an expression builds, as text. A plan writes a `LocalDate` as three numbers, but a capture and
/// its stand-ins hold it as one string.
pub fn date_of(expression: &Expression) -> Option<String> {
    let member = expression.member.as_ref().filter(|_| expression.kind() == expression::Kind::Invoke)?;
    let numbers: Vec<_> =
        expression.operands.iter().map(|it| number_of(it.literal.as_ref()?)).collect::<Option<_>>()?;
    match (member.class_name.as_str(), &numbers[..]) {
        ("java.time.LocalDate", [year, month, day]) => Some(format!("{year}-{month:02}-{day:02}")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_follows_a_word_through_its_cases_and_can_swap_two() {
        assert_eq!(
            Edit::word("Alpha", "Refund").edited_text("Alpha ALPHA alpha alphabet"),
            "Refund REFUND refund alphabet"
        );
        let swap = Edit::Words(vec![("foo".into(), "bar".into()), ("bar".into(), "foo".into())]);
        assert_eq!(swap.edited_text("foo-bar"), "bar-foo");
    }

    #[test]
    fn a_number_keeps_its_type_and_its_sign() {
        let edited = |kind| {
            let mut value = Value { kind: Some(kind) };
            Edit::word("123456", "150001").apply_to_value(&mut value);
            value.kind.unwrap()
        };
        assert_eq!(edited(Kind::LongValue(-123_456)), Kind::LongValue(-150_001));
        assert_eq!(edited(Kind::IntValue(123_456)), Kind::IntValue(150_001));
        assert_eq!(edited(Kind::IntValue(7)), Kind::IntValue(7));
    }
}
