//! Writes the finding for a call whose result contradicts a documented contract.

use evertest_proto::{Contradiction, Value, simple_name, value::Kind};

use super::{
    checks::value_at,
    context::Context,
    reproduce::{Moment, Replay},
};
use crate::{
    java::{
        expr::{Check, Expr},
        types::{self, named},
    },
    judge::contract::{self, Contract, Outcome},
    test::{Ending, Skip},
    values::{compare::View, describe::describe, primitives::number_of},
};

/// Checks that a replay breaks a contract, and writes the assertions that show it.
pub struct Refuter<'a> {
    pub cx: &'a Context<'a>,
}

impl Refuter<'_> {
    /// Returns the finding's ending, its assertions and the contradiction. The replay itself must break the contract,
    /// since a recording may be inexact.
    pub fn refute(&self, replay: &Replay, contract: &Contract) -> Result<(Ending, Vec<Check>, Contradiction), Skip> {
        let kept = || Skip::ContractKept;
        contract::suspect(std::slice::from_ref(contract), &replay.capture).first().ok_or_else(kept)?;
        let result = replay.fixture.result();
        let mut actual = contract::ending(&replay.capture);
        let (ending, checks, expected) = match &contract.then {
            Outcome::Throws(name) if self.cx.classes.can_name(name) => {
                (Ending::Throws { exception: name.clone(), message: None }, Vec::new(), simple_name(name).into())
            }
            Outcome::Throws(_) => return Err(kept()),
            Outcome::Returns(datum) => {
                (Ending::Returns, vec![Check::Equals { expected: datum.expr(), actual: result }], datum.to_string())
            }
            Outcome::Leaves(datum) => {
                let first = replay.fixture.inputs.len() - self.cx.before.arguments.len();
                let (argument, _) = replay.fixture.inputs.get(first).ok_or_else(kept)?;
                if let Some(after) = replay.capture.after.as_ref().filter(|_| replay.capture.failure.is_none()) {
                    actual = describe(after, after.arguments.first().ok_or_else(kept)?);
                }
                let check = Check::Equals { expected: datum.expr(), actual: argument.clone() };
                (Ending::Returns, vec![check], datum.to_string())
            }
            Outcome::TakesNull => (Ending::DoesNotThrow, Vec::new(), "no exception".into()),
            Outcome::NotNull => {
                (Ending::Returns, vec![Check::Differs { unexpected: Expr::NULL, actual: result }], "an object".into())
            }
            Outcome::Symmetric | Outcome::SameHash | Outcome::Antisymmetric => {
                let premise = (contract.then == Outcome::SameHash).then(|| Check::Equals {
                    expected: Expr::literal(Kind::BooleanValue(true)),
                    actual: result.clone(),
                });
                let sides = self.sides(replay, &contract.then, result).ok_or_else(kept)?;
                let observed = replay.fixture.run(self.cx.request.jvm, Moment::AfterTheCall, None, &sides)?.observed;
                let (first, second) = value_at(&observed, 0).zip(value_at(&observed, 1)).ok_or_else(kept)?;
                let is_reversed = contract.then == Outcome::Antisymmetric;
                let agree = if is_reversed {
                    number_of(first.value).map(|it| -it) == number_of(second.value)
                } else {
                    first.value == second.value
                };
                (!agree).then_some(()).ok_or_else(kept)?;
                let [one, other] = sides;
                let shown = [0, 1].map(|side| {
                    describe(&observed[side], value_at(&observed, side).map_or(&Value::default(), |it| it.value))
                });
                actual = shown.join(" and ");
                let check = match is_reversed {
                    true => Check::Equals {
                        expected: Expr::int(0),
                        actual: Expr::jdk("java.lang.Integer#sum(int,int)", None, vec![one, other], named("int")),
                    },
                    false => Check::Equals { expected: one, actual: other },
                };
                let expected = if is_reversed { "opposite signs" } else { "the same twice" };
                (Ending::Returns, premise.into_iter().chain([check]).collect(), expected.into())
            }
        };
        Ok((
            ending,
            checks,
            Contradiction { intent: contract.intent.clone(), source: contract.source.into(), expected, actual },
        ))
    }

    /// Returns the two expressions that a law of `equals` or `compareTo` relates.
    fn sides(&self, replay: &Replay, contract: &Outcome, result: Expr) -> Option<[Expr; 2]> {
        let [(receiver, _), (argument, _)] = &replay.fixture.inputs[..] else { return None };
        let is_mock =
            View::of(self.cx.before, self.cx.before.arguments.first()).is(evertest_proto::node::Kind::Collaborator);
        let argument = Some(argument).filter(|it| !is_mock && !types::is_primitive(&it.ty().name))?;
        let on = |target: &Expr, member: &str, arguments, ty| {
            Expr::jdk(&format!("java.lang.Object#{member}"), Some(target.clone()), arguments, named(ty))
        };
        let sign = |number| Expr::jdk("java.lang.Integer#signum(int)", None, vec![number], named("int"));
        Some(match contract {
            Outcome::Symmetric => [result, on(argument, "equals(java.lang.Object)", vec![receiver.clone()], "boolean")],
            Outcome::SameHash => [receiver, argument].map(|target| on(target, "hashCode()", Vec::new(), "int")),
            _ => [result, self.cx.classes.call(&self.cx.focal, Some(argument.clone()), vec![receiver.clone()])?]
                .map(sign),
        })
    }
}
