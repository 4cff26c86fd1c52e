//! Writes the times among a call's inputs relative to now, if the call compares them with a clock that no mock can set.

use evertest_proto::{Environment, Program, Value, value::Kind};

use super::{Fixture, Moment, Replay, comparison::produced};
use crate::{
    java::{
        RunError,
        expr::{Expr, Statement, VariableId},
        types::named,
    },
    synthesis::context::Context,
    values::{
        compare::{FieldPath, View, differences, heap_of, inputs},
        primitives::number_of,
        stand_ins::text_of,
    },
};

const INSTANT: &str = "java.time.Instant";
const DURATION: &str = "java.time.Duration";
const NOW: VariableId = VariableId(9 << 24);

const DAY: i64 = 86_400_000;
/// Each unit with its milliseconds, the largest first.
const UNITS: [(&str, i64); 5] =
    [("Days", DAY), ("Hours", 3_600_000), ("Minutes", 60_000), ("Seconds", 1_000), ("Millis", 1)];
/// A number is taken for a time in milliseconds, or in seconds, if it is this near to the clock.
const NEAR_IN_MILLIS: i64 = 20 * 365 * DAY;
const NEAR_IN_SECONDS: i64 = 2 * 365 * DAY;

/// A test must hold if this many seconds pass before its call reads the clock, and if none do.
const SLOW_SECONDS: i64 = 10;
/// In steps of 25 hours, this many runs meet each hour of the day and each day of the week.
const TIMES_OF_DAY: u32 = 24;

/// A value that differs between two runs: the position of its output, its path there, and whether it may be a time.
type Change = (usize, FieldPath, bool);

/// How the times among the inputs are written.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Times {
    #[default]
    AsRecorded,
    /// Each is a round duration before or after now.
    Rounded,
    /// Each is a little further from now than that, since a round duration may be the very limit that the code tests.
    WithMargin,
}

impl Times {
    /// Returns the ways that are worth trying for a call, the best first.
    pub fn to_try(cx: &Context) -> &'static [Times] {
        let held = heap_of(cx.before)
            .iter()
            .flat_map(|node| node.items.iter().chain(node.fields.iter().flat_map(|it| &it.value)));
        let mut values = held.chain(inputs(cx.before).map(|it| it.value)).chain(cx.capture.later_values());
        let mut instants = heap_of(cx.before).iter().filter(|node| node.r#type == INSTANT).flat_map(|node| &node.items);
        let is_time = |value: &Value| offset_of(value, cx.capture.clock_millis).is_some();
        match values.any(is_time) || instants.any(|text| millis_of(text).is_some_and(|it| is_time(&it))) {
            true => &[Times::Rounded, Times::WithMargin, Times::AsRecorded],
            false => &[Times::AsRecorded],
        }
    }
}

pub fn make_times_relative(cx: &Context, fixture: &mut Fixture, times: Times) {
    let relative = |value: &Value| {
        let (offset, getter) = offset_of(value, cx.capture.clock_millis)?;
        Some((from_now(offset, times == Times::WithMargin), getter))
    };
    let mut replacement = |part: &Expr| match part {
        Expr::Invoke(made) if made.member.class_name == "java.util.Date" => {
            let [Expr::Literal(millis)] = &made.arguments[..] else { return None };
            Some(Expr::jdk(&format!("java.util.Date#from({INSTANT})"), None, vec![relative(millis)?.0], part.ty()))
        }
        Expr::Invoke(made) if made.member.class_name == INSTANT => {
            let [Expr::Literal(text)] = &made.arguments[..] else { return None };
            Some(relative(&millis_of(text)?)?.0)
        }
        Expr::Literal(value) => relative(value).map(|(instant, getter)| {
            Expr::jdk(&format!("{INSTANT}#{getter}()"), Some(instant), Vec::new(), named("long"))
        }),
        _ => None,
    };
    if times != Times::AsRecorded {
        fixture.exprs_mut().for_each(|expr| expr.replace(&mut replacement));
        let value = Expr::jdk(&format!("{INSTANT}#now()"), None, Vec::new(), named(INSTANT));
        fixture.setup.insert(0, Statement::Let { variable: NOW, ty: named(INSTANT), name: "now".into(), value });
    }
}

/// Whether a call with relative times does the same however fast the machine is, and whenever the test runs.
pub fn holds_at_any_time(cx: &Context, replay: &Replay) -> Result<bool, RunError> {
    let shifted = |seconds: i64| {
        let mut fixture = replay.fixture.clone();
        let now = fixture.setup[0].expr_mut();
        *now =
            Expr::jdk(&format!("{INSTANT}#plusSeconds(long)"), Some(now.clone()), vec![Expr::long(seconds)], now.ty());
        fixture.program(Moment::AfterTheCall)
    };
    let later = |step: u32| {
        let program = replay.fixture.program(Moment::AfterTheCall);
        Program {
            environment: program.environment.clone().map(|it| Environment { hours_ahead: 25 * step, ..it }),
            ..program
        }
    };
    let changes = |program: Program| -> Result<Option<Vec<Change>>, RunError> {
        let run = cx.request.jvm.replay(program)?;
        let scenario = run.scenario.unwrap_or_default();
        let after = scenario.capture.and_then(|capture| capture.after);
        let pairs = produced(replay.capture.after.as_ref(), &replay.mock_calls)
            .into_iter()
            .zip(produced(after.as_ref(), &run.mock_calls));
        let changed = pairs.enumerate().flat_map(|(place, ((_, here), (_, there)))| {
            differences(here, there, &|_| false)
                .into_iter()
                .map(move |path| (place, path.clone(), may_be_a_time(here, &path)))
        });
        Ok((scenario.behaviour.as_ref() == Some(&replay.behaviour)).then(|| changed.collect()))
    };
    // A value that differs a year later, such as a new timestamp, is not asserted anyway.
    let Some(unasserted) = changes(replay.fixture.program(Moment::AfterTheCallElsewhere))? else { return Ok(false) };
    for program in [shifted(-SLOW_SECONDS), shifted(1)].into_iter().chain((1..TIMES_OF_DAY).map(later)) {
        if !changes(program)?.is_some_and(|all| all.iter().all(|change| change.2 && unasserted.contains(change))) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A small number that varies is a duration, which two runs may well agree on by chance.
fn may_be_a_time(value: View, path: &FieldPath) -> bool {
    let end = path.iter().try_fold(value, |view, step| view.step(step));
    end.and_then(|it| number_of(it.value)).is_none_or(|number| number > 1e9)
}

/// Reads the text of an `Instant`.
fn millis_of(text: &Value) -> Option<Value> {
    let instant: jiff::Timestamp = text_of(text)?.parse().ok()?;
    Some(Value { kind: Some(Kind::LongValue(instant.as_millisecond())) })
}

/// If a value is a time, returns its distance from `now` in milliseconds, and the getter that gives it from an instant.
fn offset_of(value: &Value, now: i64) -> Option<(i64, &'static str)> {
    let (Some(Kind::LongValue(number)), true) = (&value.kind, now > 0) else { return None };
    let near = |millis: i64, limit: i64| Some(millis.saturating_sub(now)).filter(|it| it.saturating_abs() < limit);
    let in_millis = near(*number, NEAR_IN_MILLIS).map(|offset| (offset, "toEpochMilli"));
    in_millis.or(near(number.saturating_mul(1_000), NEAR_IN_SECONDS).map(|offset| (offset, "getEpochSecond")))
}

fn from_now(offset: i64, has_margin: bool) -> Expr {
    let now = Expr::Variable(NOW, named(INSTANT));
    let Some((unit, count)) = duration(offset.abs(), has_margin) else { return now };
    let duration =
        Expr::jdk(&format!("{DURATION}#of{unit}(long)"), None, vec![Expr::int(count as i32)], named(DURATION));
    let verb = if offset > 0 { "plus" } else { "minus" };
    Expr::jdk(
        &format!("{INSTANT}#{verb}(java.time.temporal.TemporalAmount)"),
        Some(now),
        vec![duration],
        named(INSTANT),
    )
}

/// Rounds to the largest unit that is off by at most a fiftieth. Returns `None` for no time at all.
fn duration(millis: i64, has_margin: bool) -> Option<(&'static str, i64)> {
    if millis < 1_000 {
        return has_margin.then_some(("Minutes", 1));
    }
    let rounded = |size: i64| (millis + size / 2) / size * size;
    let position =
        UNITS.iter().position(|(_, size)| (rounded(*size) - millis).abs() * 50 <= millis || *size == 1_000)?;
    let ((unit, size), (smaller, smaller_size)) = (UNITS[position], UNITS[position + 1]);
    Some(if has_margin { (smaller, (rounded(size) + size / 4) / smaller_size) } else { (unit, rounded(size) / size) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_as_round_as_it_can_be() {
        assert_eq!(duration(3 * DAY + 17, false), Some(("Days", 3)));
        assert_eq!(duration(30 * DAY - 4, false), Some(("Days", 30)));
        assert_eq!(duration(DAY + DAY / 2, false), Some(("Hours", 36)));
        assert_eq!(duration(9_400, false), Some(("Seconds", 9)));
        assert_eq!(duration(3, false), None);
    }

    #[test]
    fn a_margin_is_a_quarter_of_the_unit() {
        assert_eq!(duration(3 * DAY + 17, true), Some(("Hours", 78)));
        assert_eq!(duration(3, true), Some(("Minutes", 1)));
    }
}
