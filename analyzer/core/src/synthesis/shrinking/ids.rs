//! Sets apart the ids among a call's arguments that are equal only by chance, so that a test notices if they are swapped.

use evertest_proto::{Mutant, Value, value::Kind};

use super::Shrinker;
use crate::{
    java::{RunError, expr::Expr},
    synthesis::reproduce::Replay,
};

impl Shrinker<'_> {
    /// The mutants in `kept` must keep their effect.
    pub(super) fn with_distinct_ids(&self, start: &Replay, kept: &[&Mutant]) -> Result<Option<Replay>, RunError> {
        let mut fixture = start.fixture.clone();
        let Expr::Invoke(call) = &mut fixture.call else { return Ok(None) };
        let arguments =
            call.arguments.iter_mut().zip(fixture.inputs.iter_mut().skip(usize::from(call.target.is_some())));
        let (mut taken, mut has_changed) = (Vec::new(), false);
        for (parameter, (argument, (input, _))) in self.cx.focal.parameters.iter().zip(arguments) {
            let Expr::Literal(id) = argument else { continue };
            if parameter.name == "id" || parameter.name.ends_with("Id") {
                while let Some(next) = successor(id).filter(|_| taken.contains(id)) {
                    (*id, *input, has_changed) = (next.clone(), Expr::Literal(next), true);
                }
                taken.push(id.clone());
            }
        }
        let Some(replay) = (if has_changed { self.run(start, fixture)? } else { None }) else { return Ok(None) };
        Ok(self.does_as_well(start, &replay, kept)?.then_some(replay))
    }
}

fn successor(id: &Value) -> Option<Value> {
    let kind = match id.kind.as_ref()? {
        Kind::IntValue(number) => Kind::IntValue(number.checked_add(1)?),
        Kind::LongValue(number) => Kind::LongValue(number.checked_add(1)?),
        _ => return None,
    };
    Some(Value { kind: Some(kind) })
}
