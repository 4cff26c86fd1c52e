//! The write stage, which turns a case into a draft of its test. A draft has been replayed, but not yet compiled.

use anyhow::Result;
use evertest_core::{
    judge::contract::{self, Contract},
    synthesis::{self, Request},
    test::{Draft, Skip},
};
use evertest_proto::{Capture, Program, Scenario, Verdict};

use super::{Case, Job};
use crate::ModuleSession;

/// Asks the core to rebuild a case's inputs, replay its call and choose the assertions.
pub struct TestWriter<'a> {
    session: &'a ModuleSession<'a>,
    offers_spares: bool,
}

/// The result of the write stage.
pub enum Written {
    Draft(Box<Draft>),
    /// The case needs no draft, usually because the suite tests it already.
    NotNeeded,
    Skipped(Skip),
}

/// How a test spells generic types.
#[derive(Clone, Copy, PartialEq)]
pub enum Types {
    Generic,
    /// Type arguments are left out, which is the second attempt at a test that does not compile.
    Raw,
}

impl<'a> TestWriter<'a> {
    pub fn new(session: &'a ModuleSession<'a>) -> Self {
        TestWriter { session, offers_spares: false }
    }

    /// Returns a writer whose drafts also offer assertions that they do not need, for a model to fill in.
    pub fn with_spare_assertions(session: &'a ModuleSession<'a>) -> Self {
        TestWriter { session, offers_spares: true }
    }

    /// Drafts a test if the job wants one. The test pins what the call does or, for a crash, fails until that is fixed.
    pub fn write(&self, case: &Case, job: &Job) -> Written {
        if let Err(skip) = self.session.style_or_skip() {
            return Written::Skipped(skip);
        }
        let verdict = case.analysis.verdict();
        if verdict == Verdict::ErrorProne && case.crash().is_none() {
            return Written::Skipped(Skip::OnlyModelSuspects);
        }
        if !job.demand.wants_test(verdict) {
            return Written::NotNeeded;
        }
        match synthesis::draft(&self.request(case, &job.siblings, Types::Generic)) {
            Ok(draft) => Written::Draft(draft.into()),
            Err(skip) => Written::Skipped(skip),
        }
    }

    /// Tells whether a draft can be made of a case, whatever its verdict is.
    pub fn can_write(&self, case: &Case) -> bool {
        synthesis::draft(&self.request(case, &[], Types::Generic)).is_ok()
    }

    /// Tells, without a replay, whether a scenario's recorded values may break a contract of its method.
    pub fn may_break_a_contract(&self, scenario: &Scenario) -> Result<bool> {
        Ok(!self.suspected_contracts(scenario)?.is_empty())
    }

    /// Drafts a failing test for the first contract that the case breaks, if it breaks any.
    pub fn write_contract_finding(&self, case: &Case, siblings: &[Scenario], types: Types) -> Result<Option<Draft>> {
        let suspected = self.suspected_contracts(&case.scenario)?;
        if suspected.is_empty() || self.session.style().is_err() {
            return Ok(None);
        }
        self.session.compile_helpers()?;
        let request = |contract| Request {
            contract: Some(contract),
            finding_allows: Some(&[]),
            ..self.request(case, siblings, types)
        };
        Ok(suspected.iter().find_map(|contract| synthesis::draft(&request(contract)).ok()))
    }

    /// Drafts a case's test again without generics. It keeps the values that a contract or the model expects.
    pub fn rewrite_with_raw_types(&self, case: &Case, siblings: &[Scenario]) -> Result<Option<Draft>> {
        let raw = || synthesis::draft(&self.request(case, siblings, Types::Raw)).ok();
        Ok(match (&case.expected_by_model, &case.analysis.contradiction) {
            (None, None) => raw(),
            (None, Some(_)) => self.write_contract_finding(case, siblings, Types::Raw)?,
            (Some(values), contradiction) => raw().filter(|it| it.blanks().len() == values.len()).map(|mut draft| {
                draft.revise(values);
                contradiction.iter().for_each(|it| draft.contradict(it.clone()));
                draft
            }),
        })
    }

    /// Replays a case's call, and returns a scenario with the recorded inputs and the behaviour of the current code.
    pub fn replay_on_current_code(&self, case: &Case, siblings: &[Scenario]) -> Result<Scenario, Skip> {
        synthesis::on_current_code(&self.request(case, siblings, Types::Generic))
    }

    /// Replays a case's call, and returns the values that it leaves and the calls that it makes on collaborators.
    pub fn outcome(&self, case: &Case) -> Result<Capture, Skip> {
        synthesis::outcome(&self.request(case, &[], Types::Generic))
    }

    /// Returns the program that makes a case's call, from which a search can start.
    pub fn program(&self, case: &Case) -> Result<Program, Skip> {
        synthesis::program(&self.request(case, &[], Types::Generic))
    }

    fn suspected_contracts(&self, scenario: &Scenario) -> Result<Vec<Contract>> {
        let (Some(behaviour), Some(capture)) = (&scenario.behaviour, &scenario.capture) else { return Ok(Vec::new()) };
        Ok(contract::suspect(&self.session.contracts(behaviour.focal())?, capture).into_iter().cloned().collect())
    }

    fn request<'r>(&'r self, case: &'r Case, siblings: &'r [Scenario], types: Types) -> Request<'r> {
        Request {
            jvm: &self.session.verifier,
            source: self.session,
            scenario: &case.scenario,
            release: self.session.release,
            generics: types == Types::Generic,
            finding_allows: case.crash().map(|crash| crash.allowed_instead.as_slice()),
            guards_a_fix: case.is_fixed(),
            hints: &case.hints,
            siblings,
            contract: None,
            offers_spares: self.offers_spares,
        }
    }
}

impl Written {
    pub fn is_skipped(&self) -> bool {
        matches!(self, Written::Skipped(_))
    }
}
