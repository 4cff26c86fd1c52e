//! Turns a replay's calls of mocks into stubs and verifications.

mod matchers;
mod value_objects;
mod writer;

pub use self::writer::{Command, Mocking, writes};
use self::{
    matchers::{CallGroup, Matcher, MatcherPlanner},
    writer::{MockResponse, MockitoWriter},
};
use super::{
    assertions::Chosen,
    checks::{CheckChooser, Found, value_at},
    context::Context,
    reproduce::{Moment, Replay, Reply},
};
use crate::{
    java::{
        RunError,
        classes::{is_jdk, name_of, return_type},
        expr::{Check, Expr, default_value},
        types::{self, OBJECT},
    },
    test::Skip,
    values::compare::alike,
};

/// Of the calls in one group, this many have their arguments asserted.
const CHECKED_CALLS: usize = 3;
/// No mutant can tell which of the checks within a Mockito `Answer` matter, so a call gets the first few.
const MOST_TRANSIENT_CHECKS: usize = 5;

/// Plans what the mocks of a test answer, and what is verified of them.
pub struct MockPlanner<'a> {
    pub cx: &'a Context<'a>,
}

/// The calls of mocks, before it is known what to assert of their arguments.
#[derive(Default)]
pub struct MockPlan {
    groups: Vec<(CallGroup, Vec<MockResponse>)>,
    /// The arguments that no `equals` can match, and the checks on them that still hold after the focal call.
    pub arguments: Vec<Expr>,
    pub found: Vec<Found>,
}

impl MockPlan {
    /// Whether a check is about an argument that the focal method changes after it has handed it over.
    pub fn changes_later(&self, check: &Check) -> bool {
        let mut responses = self.groups.iter().flat_map(|(group, responses)| group.calls.iter().zip(responses));
        responses.any(|(&call, response)| response.is_transient && call_of(check) == Some(call as u32))
    }
}

impl MockPlanner<'_> {
    pub fn plan(&self, replay: &Replay, known: &[(u32, Expr)]) -> Result<MockPlan, RunError> {
        let mut plan = MockPlan::default();
        if replay.mock_calls.is_empty() {
            return Ok(plan);
        }
        for group in (MatcherPlanner { cx: self.cx }).groups(replay, known)? {
            let mut responses = Vec::new();
            for (count, &call) in group.calls.iter().enumerate() {
                let stub = replay.mock_calls[call].stub.map(|stub| &replay.fixture.stubs[stub as usize]);
                let mut response = MockResponse {
                    checks: Vec::new(),
                    is_transient: false,
                    effects: stub.map(|stub| stub.effects.clone()).unwrap_or_default(),
                    reply: stub.map_or_else(|| self.spelled_out_default(&group), |stub| stub.reply.clone()),
                };
                // A finding has to pass after any fix, whatever the fixed code tells its collaborators.
                let is_checked = count < CHECKED_CALLS && !self.cx.request.is_finding();
                for (matcher, index) in group.matchers.iter().zip(0..).filter(|_| is_checked) {
                    let Matcher::ByField(ty) = matcher else { continue };
                    let argument = Expr::Argument { call: Some(call as u32), index, ty: ty.clone() };
                    let (lasting, transient) = self.argument_checks(replay, known, call as u32, &argument)?;
                    response.is_transient |= !transient.is_empty();
                    response.checks.extend(transient.into_iter().map(|found| within_answer(found.check)));
                    let root = plan.arguments.len();
                    let renumbered = |it: Found| Found { position: [&[root], &it.position[1..]].concat(), ..it };
                    plan.found.extend(lasting.into_iter().map(renumbered));
                    plan.arguments.push(argument);
                }
                responses.push(response);
            }
            plan.groups.push((group, responses));
        }
        Ok(plan)
    }

    /// Writes the stubs and the verifications, with what has been chosen to assert.
    pub fn write(&self, replay: &Replay, plan: MockPlan, chosen: &Chosen) -> Result<Mocking, Skip> {
        let mut writer = MockitoWriter::new(self.cx);
        for (group, responses) in &plan.groups {
            // Once a method has a stub, strict Mockito refuses a call of it that has none.
            let mut overloads = plan
                .groups
                .iter()
                .filter(|(other, _)| other.mock == group.mock && name_of(&other.method) == name_of(&group.method));
            let is_stubbed = overloads.any(|(_, responses)| responses.iter().any(MockResponse::needs_stub));
            let mut responses = responses.clone();
            for (response, &call) in responses.iter_mut().zip(&group.calls) {
                let own = chosen.checks.iter().filter(|check| call_of(check) == Some(call as u32));
                response.checks.extend(own.cloned().map(within_answer));
            }
            // A test that only gets back what its stub returns says at least how often the stub was asked, as in a retry.
            let is_passed_on = group.calls.len() > 1
                && matches!(&chosen.checks[..], [only] if responses.iter().any(|it| it.reply == Reply::Returns(only.sides()[0].clone())));
            writer
                .write(replay, group, responses, is_stubbed, is_passed_on)
                .ok_or_else(|| Skip::UnstubbableMethod { method: name_of(&group.method).into() })?;
        }
        for call in &chosen.withheld {
            let mock = call.collaborator.and_then(|node| replay.fixture.variables.get(&node));
            let method = call.method.as_ref().and_then(|id| self.cx.classes.resolve(id));
            let is_unused = replay.mock_calls.iter().all(|other| other.collaborator != call.collaborator);
            mock.zip(method).into_iter().for_each(|(mock, method)| writer.never(mock, method, is_unused));
        }
        Ok(writer.mocking)
    }

    /// Returns the checks on an argument that still hold after the focal call, and those that hold only during the
    /// mock's.
    fn argument_checks(
        &self,
        replay: &Replay,
        known: &[(u32, Expr)],
        call: u32,
        argument: &Expr,
    ) -> Result<(Vec<Found>, Vec<Found>), RunError> {
        let run = |moment, during, exprs: &[Expr]| {
            Ok(replay.fixture.run(self.cx.request.jvm, moment, during, exprs)?.observed)
        };
        let observe = |moment, exprs: &[Expr]| run(moment, Some(call), exprs);
        let found = CheckChooser::new(self.cx, known, &observe).find(Some(argument.clone()), &[])?;
        let actuals: Vec<_> = found.iter().map(|found| found.actual().clone()).collect();
        let (then, later) = (observe(Moment::AfterTheCall, &actuals)?, run(Moment::AfterTheCall, None, &actuals)?);
        let (mut lasting, mut transient) = (Vec::new(), Vec::new());
        for (position, found) in found.into_iter().enumerate() {
            let values = value_at(&then, position).zip(value_at(&later, position));
            if values.is_some_and(|(then, later)| alike(then, later)) {
                lasting.push(Found { is_result: false, ..found });
            } else if *found.expected() != Expr::Literal(default_value(&found.expected().ty().name)) {
                // A default value that is filled in later, such as an id, is not worth asserting.
                transient.push(found);
            }
        }
        transient.truncate(MOST_TRANSIENT_CHECKS);
        Ok((lasting, transient))
    }

    /// Returns Mockito's default answer as an explicit reply where the test should show it: in a late capture, where
    /// that null or empty answer is the guess that worked, and in a finding, whose mocks may have another default.
    fn spelled_out_default(&self, group: &CallGroup) -> Reply {
        let returned = return_type(&group.method);
        match returned.name.as_str() {
            _ if !self.cx.capture.late && !self.cx.request.is_finding() => Reply::Default,
            "java.util.Optional" => Reply::Returns(Expr::jdk("java.util.Optional#empty()", None, Vec::new(), returned)),
            name if name == types::STRING || name == OBJECT || (name.contains('.') && !is_jdk(name)) => {
                Reply::Returns(Expr::NULL)
            }
            _ => Reply::Default,
        }
    }
}

/// Returns the position of the mock's call whose argument a check is about, if it is about one.
pub fn call_of(check: &Check) -> Option<u32> {
    check.sides()[1]
        .all()
        .into_iter()
        .find_map(|part| if let Expr::Argument { call, .. } = part { *call } else { None })
}

/// Rewrites a check on an argument as it is written within a Mockito `Answer`.
fn within_answer(mut check: Check) -> Check {
    check.sides_mut()[1].replace(&mut |part| match part {
        Expr::Argument { index, ty, .. } => Some(Expr::Argument { call: None, index: *index, ty: ty.clone() }),
        _ => None,
    });
    check
}
