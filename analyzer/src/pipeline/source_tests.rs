//! Handles the tests that a model writes from source alone, for `evertest generate`. Such a test has no recorded scenario,
//! so it is proved first, and the call that it makes is judged afterwards.

use anyhow::Result;
use evertest_core::{judge::suite::Suite, test::Skip};
use evertest_model::{Reply, write::Goal};
use evertest_proto::{Exchange, Origin, Scenario, Verdict, WrittenTest};

use super::{
    Case, Judge, Rejection, Requirements, Step,
    prove::reply::{ProvedReply, ReplyProver},
};
use crate::ModuleSession;

/// Proves a test that was written from source, and finds the case that it stands for.
pub struct SourceTestProver<'a> {
    session: &'a ModuleSession<'a>,
    suite: Option<&'a Suite>,
    judge: Judge<'a>,
}

/// A proved test that was written from source.
pub struct SourceTest {
    /// The call of the focal method that adds the most to the suite.
    pub case: Case,
    pub proved: ProvedReply,
}

impl<'a> SourceTestProver<'a> {
    pub fn new(session: &'a ModuleSession<'a>, suite: Option<&'a Suite>) -> Self {
        SourceTestProver { session, suite, judge: Judge::new(session, suite) }
    }

    /// Proves a stored test again on the current code, which needs no model.
    pub fn prove_stored(&self, scenario: Scenario) -> Result<Case> {
        let written = scenario.capture.as_ref().and_then(|capture| capture.written.clone()).unwrap_or_default();
        let (reply, id) = (Reply { text: written.reply.clone(), is_cut: written.reply_is_cut }, scenario.id());
        let stored = self.judge.judge(scenario)?;
        let outline = self.session.context.outline()?;
        let requirements = Requirements { goal: Goal::Reach, behaviour: stored.behaviour(), outline, mends: true };
        let mut case = match self.prove(&reply, &requirements)? {
            Ok(SourceTest { mut case, proved }) => {
                case.set_test(proved.test);
                case
            }
            Err(Rejection { complaint, .. }) => {
                let mut case = stored;
                case.set_verdict(Verdict::NeedTest);
                case.skip(&Skip::ModelTestOutdated { complaint });
                case
            }
        };
        (case.analysis.scenario, case.analysis.origin) = (id, Origin::Model.into());
        let WrittenTest { request, reply, .. } = written;
        case.analysis.exchanges.push(Exchange { purpose: "test".into(), request, reply, failure: String::new() });
        Ok(case)
    }

    /// Proves the test in a model's reply. A test in which the focal method crashes is rejected, since it would pin a bug.
    pub fn prove(&self, reply: &Reply, requirements: &Requirements) -> Result<Result<SourceTest, Rejection>> {
        let proved = match ReplyProver::new(self.session, self.suite, requirements)?.prove(reply)? {
            Ok(proved) => proved,
            Err(rejection) => return Ok(Err(rejection)),
        };
        let cases = proved.run.calls.iter().map(|call| self.judge.judge(call.clone())).collect::<Result<Vec<_>>>()?;
        Ok(match cases.into_iter().max_by_key(|case| (case.crash().is_some(), case.analysis.gains.len())) {
            Some(case) if case.crash().is_none() => Ok(SourceTest { case, proved }),
            _ => Err(Rejection {
                step: Step::Outcome,
                complaint: "it pins an exception that nothing declares or documents".into(),
                correct_run: Some(proved.run.into()),
            }),
        })
    }
}
