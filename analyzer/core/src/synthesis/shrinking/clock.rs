//! Takes the pinned clock out of a test that would do the same at any time.

use super::{Shrinker, setup::without_unused_variables};
use crate::{
    java::{
        RunError, TimeUse,
        expr::{Expr, Statement, keeps_real_methods},
        types::named,
    },
    synthesis::reproduce::{Replay, Reply, Stub},
};

/// A test without a pinned clock must hold for this long, which is fifty years.
const LIFETIME_DAYS: i64 = 18_263;
const CHRONO_UNIT: &str = "java.time.temporal.ChronoUnit";

impl Shrinker<'_> {
    /// Lets the call read the real clock if the time makes no difference to it, now or in the life of the test.
    pub(super) fn without_unused_clock(&self, pinned: &Replay) -> Result<Option<Replay>, RunError> {
        let mut fixture = pinned.fixture.clone();
        let resources = std::mem::take(&mut fixture.pinned.resources);
        let reaches_outside =
            |it: &Statement| matches!(it.expr(), Expr::MockStatic(class) if !keeps_real_methods(class));
        if resources.is_empty() || resources.iter().any(reaches_outside) {
            return Ok(None);
        }
        let is_the_same_with = |time: &dyn Fn(&Stub) -> Expr| -> Result<bool, RunError> {
            let mut other = pinned.fixture.clone();
            let clocks = other.stubs.iter_mut().filter(|it| it.collaborator.is_none());
            clocks.for_each(|it| it.reply = Reply::Returns(time(it)));
            Ok(self
                .run(pinned, other)?
                .is_some_and(|it| self.takes_same_path(pinned, &it) && self.gives_the_same(pinned, &it)))
        };
        let is_timeless = is_the_same_with(&|_| Expr::NULL)?
            || (self.only_compares_the_time(pinned) && is_the_same_with(&much_later)?);
        if !is_timeless {
            return Ok(None);
        }
        fixture.stubs.retain(|stub| stub.collaborator.is_some());
        Ok(self.run(pinned, without_unused_variables(fixture))?.filter(|it| self.takes_same_path(pinned, it)))
    }

    /// Whether the source shows that a call reads the clock only to ask if it is before or after another time.
    fn only_compares_the_time(&self, pinned: &Replay) -> bool {
        let methods = pinned.paths.iter().filter_map(|path| path.method.as_ref());
        let uses = Vec::from_iter(methods.flat_map(|method| self.cx.request.source.uses_of_the_time(method)));
        let reads = pinned.mock_calls.iter().filter(|call| call.collaborator.is_none()).count();
        uses.len() >= reads && uses.iter().all(|it| *it == TimeUse::Compared)
    }
}

/// Returns the time that a stub gives, moved past the end of any test's life. For a time without days, that throws.
fn much_later(stub: &Stub) -> Expr {
    let Reply::Returns(time) = &stub.reply else { return Expr::NULL };
    let days = Expr::constant(CHRONO_UNIT, "DAYS", named(CHRONO_UNIT));
    let amount = Expr::long(LIFETIME_DAYS);
    let plus = "java.time.temporal.Temporal#plus(long,java.time.temporal.TemporalUnit)";
    Expr::jdk(plus, Some(time.clone()), vec![amount, days], time.ty())
}
