//! A method's contracts: what it should do, as far as rules can read that from its declaration. Its body is never
//! looked at.

mod sentences;

use std::cmp::Ordering;

use evertest_catalog::NON_NULL_ANNOTATIONS;
use evertest_proto::{Capture, MethodId, State, Value, node, simple_name, value::Kind};

use crate::{
    java::types::is_primitive,
    values::{
        compare::{View, heap_of},
        describe::describe,
        parsed::{ParsedValue, Reader, Written},
        primitives::number_of,
    },
};

const ARROWS: [&str; 8] = ["==", "=>", "=", "-->", "->", "→", "returns", "// returns"];

/// What a method's source says of it, outside its body.
#[derive(Default)]
pub struct Declaration {
    pub javadoc: String,
    /// The simple names of the method's annotations.
    pub annotations: Vec<String>,
    pub parameter_names: Vec<String>,
    pub is_varargs: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Contract {
    /// The contract applies to a call for which all of these hold.
    when: Vec<Condition>,
    pub then: Outcome,
    /// The contract in the words of its source, such as a line of Javadoc.
    pub intent: String,
    pub source: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Returns(ParsedValue),
    NotNull,
    /// A void method leaves its first argument with this value.
    Leaves(ParsedValue),
    /// The call throws no `NullPointerException`.
    TakesNull,
    /// The call throws this exception. The name is as the Javadoc has it, until `read` has resolved it.
    Throws(String),
    /// This and the next two are laws of `equals` and `compareTo`, which take a second call to check.
    Symmetric,
    SameHash,
    Antisymmetric,
}

/// A condition on a call's inputs. Each number is the position of an argument.
#[derive(Clone, Debug, PartialEq)]
enum Condition {
    Is(usize, ParsedValue),
    IsEmpty(usize),
    IsReceiver(usize),
    Compares(usize, &'static [Ordering], Operand),
    /// The receiver has no state. An example in Javadoc applies only then, since it does not say what state it assumes.
    Stateless,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operand {
    Number(f64),
    Argument(usize),
}

/// Reads the contracts from a method's Javadoc and annotations. `resolve` gives the binary name of an exception.
pub fn read(method: &MethodId, declaration: &Declaration, resolve: impl Fn(&str) -> Option<String>) -> Vec<Contract> {
    let lines = plain_lines(&declaration.javadoc);
    let mut contracts = Vec::from_iter(lines.iter().filter_map(|line| example(method, declaration, line)));
    contracts.extend(sentences::read(method, declaration, &lines.join(" ")));
    let annotation = declaration.annotations.iter().find(|name| NON_NULL_ANNOTATIONS.matches(name));
    if let Some(name) = annotation.filter(|_| returns_object(method)) {
        contracts.push(Contract {
            when: Vec::new(),
            then: Outcome::NotNull,
            intent: format!("@{name}"),
            source: "its annotation",
        });
    }
    contracts.retain_mut(|contract| match &mut contract.then {
        Outcome::Throws(name) => resolve(name).map(|binary| *name = binary).is_some(),
        _ => true,
    });
    contracts
}

/// Returns the contracts that a method inherits from `Object#equals` or `Comparable#compareTo`.
pub fn inherited(method: &MethodId, is_comparable: bool) -> Vec<Contract> {
    let returns = |kind| Outcome::Returns(ParsedValue::Plain(Value { kind: Some(kind) }));
    let (is_null, is_other) = (Condition::Is(0, ParsedValue::NULL), Condition::Is(0, ParsedValue::Any));
    let (source, all) = match (method.name.as_str(), method.descriptor.as_str()) {
        ("equals", "(Ljava/lang/Object;)Z") => (
            "the contract of equals",
            vec![
                (is_null, returns(Kind::BooleanValue(false)), "nothing equals null"),
                (Condition::IsReceiver(0), returns(Kind::BooleanValue(true)), "an object equals itself"),
                (is_other.clone(), Outcome::Symmetric, "a equals b just when b equals a"),
                (is_other, Outcome::SameHash, "equal objects have the same hash code"),
            ],
        ),
        ("compareTo", _) if is_comparable && method.parameter_types().len() == 1 && method.return_type() == "int" => (
            "the contract of compareTo",
            vec![
                (Condition::IsReceiver(0), returns(Kind::IntValue(0)), "an object ranks with itself"),
                (is_other, Outcome::Antisymmetric, "a comes before b just when b comes after a"),
            ],
        ),
        _ => return Vec::new(),
    };
    all.into_iter()
        .map(|(when, then, intent)| Contract { when: vec![when], then, intent: intent.into(), source })
        .collect()
}

/// Returns the contracts that a call breaks, or may break as far as its recorded values show. Where several contracts
/// state the call's outcome, keeping one of them is enough.
pub fn suspect<'a>(contracts: &'a [Contract], capture: &Capture) -> Vec<&'a Contract> {
    let Some(before) = &capture.before else { return Vec::new() };
    let mut applying =
        Vec::from_iter(contracts.iter().filter(|contract| contract.when.iter().all(|it| it.holds(before))));
    let is_whole =
        |contract: &Contract| matches!(contract.then, Outcome::Returns(_) | Outcome::Leaves(_) | Outcome::Throws(_));
    let keeps_one = applying.iter().any(|contract| is_whole(contract) && !contract.may_be_broken_by(capture));
    let is_satisfied = |contract: &Contract| keeps_one && (is_whole(contract) || contract.then == Outcome::TakesNull);
    applying.retain(|contract| !is_satisfied(contract) && contract.may_be_broken_by(capture));
    applying.sort_by_key(|contract| contract.then == Outcome::TakesNull);
    applying
}

/// Describes how a call ended, in a few words.
pub fn ending(capture: &Capture) -> String {
    let result = capture.after.as_ref().and_then(|after| Some(describe(after, after.result.as_ref()?)));
    let thrown = capture.failure.as_ref().and_then(|failure| failure.types.first());
    thrown.map(|name| simple_name(name).into()).or(result).unwrap_or("no exception".into())
}

impl Contract {
    /// Returns the arguments of a call that would test this contract, if the contract names any.
    pub fn arguments(&self, method: &MethodId) -> Option<Vec<ParsedValue>> {
        let mut arguments = vec![ParsedValue::Any; method.parameter_types().len()];
        for condition in &self.when {
            if let Condition::Is(position, datum) = condition {
                *arguments.get_mut(*position)? = datum.clone();
            }
        }
        (self.when.contains(&Condition::Stateless) || arguments.iter().any(ParsedValue::is_null)).then_some(arguments)
    }

    fn is_whole_example(&self) -> bool {
        self.when.contains(&Condition::Stateless)
            && !self.when.iter().any(|it| matches!(it, Condition::Is(_, ParsedValue::Any)))
    }

    /// Whether a call threw a `NullPointerException` while its only nulls were those that this contract allows.
    fn fails_on_its_null(&self, capture: &Capture) -> bool {
        let Some((before, failure)) = capture.before.as_ref().zip(capture.failure.as_ref()) else { return false };
        let held = heap_of(before)
            .iter()
            .flat_map(|node| node.items.iter().chain(node.fields.iter().flat_map(|field| &field.value)));
        let nulls = before.arguments.iter().chain(held).filter(|value| value.kind.is_none()).count();
        let own = self.when.iter().filter(|it| matches!(it, Condition::Is(_, datum) if datum.is_null())).count();
        failure.types.first().is_some_and(|name| name == "java.lang.NullPointerException")
            && own > 0
            && nulls == own
            && heap_of(before).iter().all(|node| node.kind() != node::Kind::Collaborator)
    }

    fn may_be_broken_by(&self, capture: &Capture) -> bool {
        // A contract speaks of the future or the publisher itself, and not of what that gives.
        if capture.continuation().awaited || capture.continuation().crashed_in_task {
            return false;
        }
        let result = capture.after.as_ref().filter(|after| after.result.is_some()).map(View::result);
        match (&self.then, &capture.failure) {
            // An exception breaks these only in a complete example or on the allowed null. Otherwise another check of
            // the input may have thrown it.
            (Outcome::Returns(_) | Outcome::Leaves(_) | Outcome::TakesNull, Some(_)) => {
                self.is_whole_example() || self.fails_on_its_null(capture)
            }
            (_, Some(_)) | (Outcome::TakesNull, None) => false,
            // The code has changed since the recording, so only a replay can tell the result.
            (_, None) if capture.after.is_none() => true,
            (Outcome::Returns(datum), None) => result.is_some_and(|result| !result.is_cut() && !datum.is(result)),
            (Outcome::Leaves(datum), None) => capture.after.as_ref().is_some_and(|after| {
                let argument = View::of(after, after.arguments.first());
                argument.node().is_some() && !argument.is_cut() && !datum.is(argument)
            }),
            (Outcome::NotNull, None) => result.is_some_and(|result| result.value.kind.is_none()),
            (Outcome::SameHash, None) => {
                result.is_some_and(|result| result.value.kind == Some(Kind::BooleanValue(true)))
            }
            (Outcome::Throws(_) | Outcome::Symmetric | Outcome::Antisymmetric, None) => true,
        }
    }
}

impl Condition {
    fn holds(&self, before: &State) -> bool {
        let argument = |position: &usize| before.arguments.get(*position).map(|value| View::of(before, Some(value)));
        let number = |position: &usize| number_of(argument(position)?.value);
        match self {
            Condition::Is(position, datum) => argument(position).is_some_and(|value| datum.is(value)),
            Condition::IsEmpty(position) => {
                argument(position).is_some_and(|value| match (&value.value.kind, value.node()) {
                    (Some(Kind::Text(text)), _) => text.to_string().is_empty(),
                    (_, Some(node)) => {
                        let holds_items = [node::Kind::Array, node::Kind::List, node::Kind::Set, node::Kind::Map]
                            .contains(&node.kind());
                        holds_items
                            && node.items.is_empty()
                            && node.data.is_empty()
                            && node.length.is_none()
                            && !node.cut
                    }
                    _ => false,
                })
            }
            Condition::IsReceiver(position) => {
                before.receiver.is_some() && before.arguments.get(*position) == before.receiver.as_ref()
            }
            Condition::Compares(position, orders, operand) => {
                let other = match operand {
                    Operand::Number(number) => Some(*number),
                    Operand::Argument(other) => number(other),
                };
                number(position)
                    .zip(other)
                    .and_then(|(a, b)| a.partial_cmp(&b))
                    .is_some_and(|order| orders.contains(&order))
            }
            Condition::Stateless => {
                before.receiver.is_none()
                    || View::of(before, before.receiver.as_ref()).node().is_some_and(|it| it.fields.is_empty())
            }
        }
    }
}

/// Reads an example such as `add(2, 3) = 5`, where `*` stands for any argument but null.
fn example(method: &MethodId, declaration: &Declaration, line: &str) -> Option<Contract> {
    let (before, call) = line.split_once(&format!("{}(", method.name))?;
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let owner = before.strip_suffix('.').map(|before| before.rsplit(|c| !is_name(c)).next().unwrap_or_default());
    let lead = &before[..before.len() - owner.map_or(0, |owner| owner.len() + 1)];
    let is_another = owner.is_some_and(|it| {
        it.is_empty() || (it.starts_with(char::is_uppercase) && it != simple_name(&method.class_name))
    });
    if is_another || lead.ends_with(is_name) || lead.trim_end().ends_with(['(', ',', '!', '=', '+', '-']) {
        return None;
    }
    let mut reader = Reader(call);
    let (mut arguments, types) = (reader.list(')')?, method.parameter_types());
    if declaration.is_varargs
        && let Some(last) = types.len().checked_sub(1).filter(|&last| last <= arguments.len())
        && !matches!(&arguments[last..], [Written::List(_) | Written::Null { is_element: false }])
    {
        let rest = arguments.split_off(last);
        arguments.push(Written::List(rest));
    }
    reader.eat(";");
    let throws = reader.eat("throws");
    (throws || ARROWS.iter().any(|arrow| reader.eat(arrow))).then_some(())?;
    let then = match (reader.eat("throws"), reader.value()?) {
        (_, Written::Name(name)) if name.ends_with("Exception") => Outcome::Throws(name),
        (false, result @ Written::List(_)) if !throws && method.return_type() == "void" => {
            Outcome::Leaves(result.typed(types.first()?).filter(ParsedValue::is_exact)?)
        }
        (false, result) if !throws => {
            Outcome::Returns(result.typed(&method.return_type()).filter(ParsedValue::is_exact)?)
        }
        _ => return None,
    };
    let rest = reader.0.trim();
    let is_end = rest.is_empty()
        || rest.starts_with([';', '('])
        || rest.starts_with("//")
        || rest == "."
        || rest.starts_with(". ");
    (is_end && arguments.len() == types.len()).then_some(())?;
    let given = arguments
        .iter()
        .zip(&types)
        .enumerate()
        .map(|(position, (it, ty))| Some(Condition::Is(position, it.typed(ty)?)));
    let when = given.chain([Some(Condition::Stateless)]).collect::<Option<_>>()?;
    let intent = Vec::from_iter(
        line[lead.len()..line.len() - reader.0.len()].split("  ").map(str::trim).filter(|it| !it.is_empty()),
    )
    .join(" ");
    Some(Contract { when, then, intent, source: "its Javadoc" })
}

fn returns_object(method: &MethodId) -> bool {
    !is_primitive(&method.return_type()) && method.return_type() != "void"
}

/// Returns a Javadoc's lines without their stars and markup, and with entities resolved.
fn plain_lines(javadoc: &str) -> Vec<String> {
    let inner = javadoc.trim_start_matches("/**").trim_end_matches("*/");
    let mut text =
        Vec::from_iter(inner.lines().map(|line| line.trim_start().strip_prefix('*').unwrap_or(line))).join("\n");
    for tag in ["{@code", "{@link", "{@literal"] {
        while let Some(start) = text.find(tag) {
            let mut depth = 0;
            let closes = |c: char| {
                depth += i32::from(c == '{') - i32::from(c == '}');
                depth == 0
            };
            if let Some(end) = text[start..].find(closes) {
                text.remove(start + end);
            }
            let space = usize::from(text[start + tag.len()..].starts_with(' '));
            text.replace_range(start..start + tag.len() + space, "");
        }
    }
    for tag in ["pre", "code", "p", "li", "ul", "tt", "b", "i", "em", "br"] {
        text = text.replace(&format!("<{tag}>"), "").replace(&format!("</{tag}>"), "");
    }
    for (entity, plain) in [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&rarr;", "→"), ("&amp;", "&")] {
        text = text.replace(entity, plain);
    }
    text.lines().map(|line| line.trim().into()).collect()
}

#[cfg(test)]
mod tests;
