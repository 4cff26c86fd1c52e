//! Follows the requests for one test, from the model's first reply to its last retry.

use std::collections::BTreeMap;

use anyhow::Result;
use evertest_core::judge::suite::Suite;
use evertest_model::{
    Answered, Reply,
    write::{Brief, Goal},
};
use evertest_project::outline::Outline;

use crate::{
    ModuleSession,
    pipeline::{
        Case, Rejection, Requirements, Step,
        prove::reply::{ProvedReply, ReplyProver},
    },
};

/// The E-Test paper allows this many retries for each of syntax, compilation and outcome.
const RETRIES_PER_STEP: u32 = 5;

/// One test that the model is being asked for.
pub struct Conversation<'a> {
    case: &'a mut Case,
    pub brief: Brief,
    pub last: Option<RejectedReply>,
    retries: BTreeMap<Step, u32>,
}

/// A reply and what is wrong with it, both of which the next request shows to the model.
#[derive(PartialEq)]
pub struct RejectedReply {
    pub text: String,
    pub complaint: String,
}

/// What follows a reply.
#[derive(PartialEq)]
pub enum Next {
    AskAgain,
    Stop,
}

impl<'a> Conversation<'a> {
    pub fn new(case: &'a mut Case, brief: Brief) -> Self {
        Conversation { case, brief, last: None, retries: BTreeMap::new() }
    }

    pub fn method(&self) -> String {
        self.case.method()
    }

    /// Proves a reply, and records the exchange and its result in the case.
    pub fn receive(
        &mut self,
        answered: Answered<Reply>,
        session: &ModuleSession,
        suite: Option<&Suite>,
        outline: &Outline,
    ) -> Result<Next> {
        let Answered { outcome, mut exchange } = answered;
        let requirements =
            Requirements { goal: self.brief.goal, behaviour: self.case.behaviour(), outline, mends: true };
        let mut next = Next::Stop;
        match outcome {
            Err(failure) => self.case.should_retry |= failure.may_pass(),
            Ok(reply) => match ReplyProver::new(session, suite, &requirements)?.prove(&reply)? {
                Ok(proved) => self.accept(proved),
                Err(rejection) => {
                    exchange.failure.clone_from(&rejection.complaint);
                    next = self.reject(reply, rejection);
                }
            },
        }
        if next == Next::Stop && self.case.analysis.test.is_none() {
            self.case.note_model_gave_no_test(&exchange.failure);
        }
        self.case.analysis.exchanges.push(exchange);
        Ok(next)
    }

    fn accept(&mut self, ProvedReply { mut test, strings, run }: ProvedReply) {
        test.production_text = strings.into_iter().filter(|text| self.brief.subject.input.contains(text)).collect();
        test.problem = match self.brief.goal {
            Goal::Refute => {
                // The failure's text starts with the name of the assertion's exception.
                let (_, message) = run.failure_message.split_once(": ").unwrap_or_default();
                format!("a result that a model takes for wrong ({message})")
            }
            _ => self.case.crash().map(|crash| crash.problem.clone()).unwrap_or_default(),
        };
        self.case.set_test(test);
    }

    fn reject(&mut self, reply: Reply, Rejection { step, complaint, .. }: Rejection) -> Next {
        let rejected = Some(RejectedReply { text: reply.text, complaint });
        // After a repeated reply the next request would be the same as this one, and so would its reply.
        let is_repeated = self.last == rejected;
        self.last = rejected;
        if step == Step::Stopped || is_repeated {
            return Next::Stop;
        }
        let retries = self.retries.entry(step).or_default();
        *retries += 1;
        if *retries <= RETRIES_PER_STEP { Next::AskAgain } else { Next::Stop }
    }
}
