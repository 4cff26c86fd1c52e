//! Asks a language model about what the evidence leaves open: answers to the five questions of a verdict, the values that
//! a method is meant to give, and tests that the write stage cannot make. Whatever goes wrong with the model, a case stays
//! as the evidence left it.

mod conversation;
mod intent;

use anyhow::Result;
use evertest_config::{Intent, Mode};
use evertest_core::{
    judge::{suite::Suite, verdict::vote},
    test::Draft,
};
use evertest_model::{
    Answered, Client, Reply, Topic,
    classify::{Subject, classify},
    select::{self, Selector},
    write::{Brief, Goal},
};
use evertest_project::{Project, outline::Outline};
use evertest_proto::{Answer, Scenario, Verdict};
use futures_util::future::join_all;
use tokio::runtime::Handle;

use self::{
    conversation::{Conversation, Next, RejectedReply},
    intent::IntentCheck,
};
use super::{Case, case::FIRST_CORRECTNESS_QUESTION};
use crate::ModuleSession;

/// A language model, with the project's sources and tests to choose its context from.
pub struct LlmAssistant<'a> {
    pub selector: Selector<'a>,
    pub runtime: Handle,
    client: &'a Client,
    service: &'a str,
}

/// The model's answers to the five questions of a verdict.
pub type Opinion = Answered<[bool; 5]>;

impl<'a> LlmAssistant<'a> {
    pub fn new(client: &'a Client, project: &Project, service: &'a str) -> Result<Self> {
        let selector = Selector::new(Outline::read(project)?, Some(client), service);
        Ok(LlmAssistant { selector, client, service, runtime: Handle::current() })
    }

    /// Returns an opinion for each case, in the same order, or `None` where the model's answers could change nothing.
    pub fn opinions(
        &self,
        session: &ModuleSession,
        suite: Option<&Suite>,
        cases: &[Option<&Case>],
    ) -> Result<Vec<Option<Opinion>>> {
        let mut subjects = Vec::new();
        for case in cases {
            subjects.push(match case {
                Some(case) => self.subject_worth_asking(session, suite, case)?.map(|subject| (case.method(), subject)),
                None => None,
            });
        }
        let ask = async |subject: &Option<(String, Subject)>| {
            let (method, subject) = subject.as_ref()?;
            Some(classify(self.client, self.topic(method), subject).await)
        };
        Ok(self.runtime.block_on(join_all(subjects.iter().map(ask))))
    }

    /// Replaces the case's answers to its open questions with the model's, and votes on the verdict again.
    pub fn apply_opinion(&self, opinion: &Opinion, case: &mut Case) {
        case.analysis.exchanges.push(opinion.exchange.clone());
        let answers = match &opinion.outcome {
            Ok(answers) => answers,
            Err(failure) => return case.should_retry |= failure.may_pass(),
        };
        let open = self.open_questions(case);
        for question in (0..open.len()).filter(|&question| open[question]) {
            let evidence = format!("says {}", self.client.model().name);
            case.analysis.answers[question] = Answer { yes: answers[question], evidence, by_model: true };
        }
        let verdict = vote(std::array::from_fn(|question| case.analysis.answers[question].yes));
        case.analysis.suspected = verdict == Verdict::ErrorProne && case.analysis.verdict() != verdict;
        case.set_verdict(verdict);
    }

    pub fn checks_intent(&self) -> bool {
        self.client.model().intent != Intent::Off
    }

    /// Has the model predict the values that each draft asserts. A draft becomes a finding if a prediction differs.
    pub fn check_intent(&self, session: &ModuleSession, drafted: Vec<(&mut Case, &mut Draft)>) -> Result<()> {
        IntentCheck { assistant: self, session }.run(drafted)
    }

    /// Asks for a test of each case, and again with a complaint for as long as a reply is rejected and retries are left.
    /// This is E-Test's loop. In each round the model gets all requests at once, and the replies are proved one by one.
    pub fn write_tests(&self, session: &ModuleSession, suite: Option<&Suite>, cases: Vec<&mut Case>) -> Result<()> {
        let mut open = Vec::new();
        for case in cases {
            let focal = self.selector.outline.find(case.behaviour().focal());
            let subject = subject_of(&case.scenario, session, suite, &self.selector, &self.runtime)?;
            if let (Some(focal), Some(subject)) = (focal, subject) {
                let brief = self.selector.brief(focal, subject, goal(case), session.test_libraries()?);
                open.push(Conversation::new(case, self.runtime.block_on(brief)));
            }
        }
        while !open.is_empty() {
            let ask = async |it: &Conversation<'_>| self.ask_for_test(&it.method(), &it.brief, it.last.as_ref()).await;
            let replies = self.runtime.block_on(join_all(open.iter().map(ask)));
            for (mut conversation, reply) in std::mem::take(&mut open).into_iter().zip(replies) {
                if conversation.receive(reply, session, suite, &self.selector.outline)? == Next::AskAgain {
                    open.push(conversation);
                }
            }
        }
        Ok(())
    }

    pub async fn ask_for_test(&self, method: &str, brief: &Brief, last: Option<&RejectedReply>) -> Answered<Reply> {
        let question = brief.question(last.map(|last| (last.text.as_str(), last.complaint.as_str())));
        self.client.ask(self.topic(method), &question, |reply| Ok(reply.clone())).await
    }

    fn subject_worth_asking(
        &self,
        session: &ModuleSession,
        suite: Option<&Suite>,
        case: &Case,
    ) -> Result<Option<Subject>> {
        let open = self.open_questions(case);
        if !open.contains(&true) {
            return Ok(None);
        }
        let subject = subject_of(&case.scenario, session, suite, &self.selector, &self.runtime)?;
        // If only coverage is in question and the method has no test, the case needs one whatever the model says.
        Ok(subject.filter(|subject| open[FIRST_CORRECTNESS_QUESTION] || !subject.tests.is_empty()))
    }

    /// Tells for each of the five questions whether the model answers it.
    fn open_questions(&self, case: &Case) -> [bool; 5] {
        if self.client.model().mode == Mode::Model { [true; 5] } else { case.presumed_answers }
    }

    fn topic<'t>(&'t self, method: &'t str) -> Topic<'t> {
        Topic { service: self.service, method }
    }
}

/// Gathers what a model is shown about a scenario: its method, its input and related tests. Returns `None` if the method's
/// source is not at hand.
pub fn subject_of(
    scenario: &Scenario,
    session: &ModuleSession,
    suite: Option<&Suite>,
    selector: &Selector,
    runtime: &Handle,
) -> Result<Option<Subject>> {
    let (Some(behaviour), Some(capture)) = (&scenario.behaviour, &scenario.capture) else { return Ok(None) };
    let Some(focal) = selector.outline.find(behaviour.focal()) else { return Ok(None) };
    let caller = select::call_site(capture).map(|(class_name, file_name, _)| session.source_in(class_name, file_name));
    let input = select::input(behaviour.focal(), capture, caller.transpose()?.flatten().as_deref());
    let tests = suite.map(|suite| suite.tests_of(behaviour)).unwrap_or_default();
    Ok(Some(runtime.block_on(selector.subject(focal, &tests, input))))
}

fn goal(case: &Case) -> Goal {
    match (case.analysis.verdict(), case.crash()) {
        (_, Some(_)) => Goal::Crash,
        (Verdict::ErrorProne, None) => Goal::Refute,
        _ => Goal::Pin,
    }
}
