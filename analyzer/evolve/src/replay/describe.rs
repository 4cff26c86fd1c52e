//! Describes a replayed call's inputs, and how its outcome differs between the revisions.

use evertest_core::values::{
    compare::{View, alike},
    describe::{self, describe},
};
use evertest_proto::{Capture, Scenario, State, Value, simple_name};

/// Describes the receiver and the arguments of a scenario's call, as in `amount = 50`.
pub fn inputs(scenario: &Scenario) -> String {
    let before = Capture {
        after: None,
        failure: None,
        call_site: String::new(),
        collaborator_calls: Vec::new(),
        static_reads: Vec::new(),
        ..scenario.capture.clone().unwrap_or_default()
    };
    let given = describe::values(&before).into_iter();
    Vec::from_iter(given.map(|(label, value)| format!("{label} = {value}"))).join(", ")
}

/// Describes the first difference that a caller could see, as the old and the new outcome. The receiver counts only for
/// a `void` method, since a method that returns a value may only have filled a cache.
pub fn difference(old: &Capture, new: &Capture, is_void: bool) -> Option<[String; 2]> {
    let states = [old, new].map(|it| it.after.clone().unwrap_or_default());
    let ending = |side: usize| match &[old, new][side].failure {
        Some(failure) => {
            let message = failure.message.as_ref().filter(|_| failure.explicit).map(|it| format!(": {it}"));
            format!("throws {}{}", failure.types.first().map_or("", |it| simple_name(it)), message.unwrap_or_default())
        }
        None => {
            format!("returns {}", states[side].result.as_ref().map_or(String::new(), |it| describe(&states[side], it)))
        }
    };
    if old.failure.is_some() || new.failure.is_some() {
        return Some([0, 1].map(|side| ending(side).trim_end().to_owned())).filter(|[old, new]| old != new);
    }
    let differs = |label: &str, states: [&State; 2], part: &dyn Fn(&State) -> Option<&Value>| {
        let [old, new] = states.map(|state| View::of(state, part(state)));
        let shown = |state| format!("{label} {}", describe(state, part(state).unwrap_or(&Value::default())));
        (!alike(old, new)).then(|| states.map(shown))
    };
    let after = [&states[0], &states[1]];
    let argument = |n: usize| differs(&format!("leaves argument {} as", n + 1), after, &|it| it.arguments.get(n));
    let commands = [old, new].map(|it| {
        let calls = it.collaborator_calls.iter().filter_map(|call| call.method.as_ref().zip(call.arguments.as_ref()));
        Vec::from_iter(calls.filter(|(method, given)| !given.arguments.is_empty() || method.return_type() == "void"))
    });
    let command = |n: usize| match commands.each_ref().map(|all| all.get(n)) {
        [Some((one, old)), Some((other, new))] if one.name == other.name => (0..old.arguments.len())
            .find_map(|n| differs(&format!("calls {} with", one.name), [old, new], &|it| it.arguments.get(n))),
        both => Some(
            both.map(|it| it.map_or("makes no further call".into(), |(method, _)| format!("calls {}", method.name))),
        ),
    };
    differs("returns", after, &|it| it.result.as_ref())
        .or_else(|| differs("leaves its object as", after, &|it| it.receiver.as_ref()).filter(|_| is_void))
        .or_else(|| (0..states[0].arguments.len()).find_map(argument))
        .or_else(|| (0..commands[0].len().max(commands[1].len())).find_map(command))
}

#[cfg(test)]
mod tests {
    use evertest_proto::{StaticRead, value::Kind};

    use super::*;

    #[test]
    fn a_parameter_named_like_a_label_is_still_an_input() {
        let value = Value { kind: Some(Kind::ClassName("a.Till".into())) };
        let capture = Capture {
            before: Some(State { arguments: vec![value.clone()], ..State::default() }),
            parameter_names: vec!["calls".into()],
            static_reads: vec![StaticRead {
                class_name: "a.Till".into(),
                field: "KIND".into(),
                value: Some(value),
                ..Default::default()
            }],
            ..Capture::default()
        };
        assert_eq!(inputs(&Scenario { capture: Some(capture), ..Scenario::default() }), "calls = a.Till.class");
    }
}
