//! Runs a fixture under mutants, to see what each of them changes.

use evertest_proto::{Mutant, MutantRun, Mutate, Mutation, Program, State};

use super::{
    context::Context,
    reproduce::{Fixture, Moment},
};
use crate::{
    java::{RunError, expr::Expr},
    test::{Mutants, Skip, run_mutants},
};

pub struct Mutator<'a> {
    pub cx: &'a Context<'a>,
    pub fixture: &'a Fixture,
}

/// Whether a mutant changed how the call ends, what it tells a mock, or an observed value.
pub fn has_effect(run: &MutantRun) -> bool {
    run.ends_otherwise || run.calls_differ || !run.changed.is_empty()
}

impl Mutator<'_> {
    pub fn reached(&self) -> Result<Mutants, Skip> {
        let Mutation { has_control: true, reached, .. } = self.cx.request.jvm.mutate(self.request(&[]))? else {
            return Err(Skip::MutantsFailed);
        };
        Ok(Mutants::choose(reached, self.cx.behaviour, self.cx.request.source))
    }

    /// Tells, for each mutant, which of the expressions have another value after the call.
    pub fn run<'m>(
        &self,
        mutants: impl IntoIterator<Item = &'m Mutant>,
        observe: &[Expr],
    ) -> Result<Mutation, RunError> {
        run_mutants(self.cx.request.jvm, self.request(observe), mutants)
    }

    /// Returns the values that the expressions have after the call under one mutant.
    pub fn observe(&self, mutant: &Mutant, observe: &[Expr]) -> Result<Vec<State>, RunError> {
        let request = Mutate { reports_values: true, mutants: vec![mutant.id], ..self.request(observe) };
        Ok(self.cx.request.jvm.mutate(request)?.runs.pop().map(|run| run.observed).unwrap_or_default())
    }

    fn request(&self, observe: &[Expr]) -> Mutate {
        let observe = observe.iter().map(Expr::to_proto).collect();
        let program = Some(Program { observe, ..self.fixture.program(Moment::AfterTheCall) });
        Mutate { program, throws: self.cx.behaviour.thrown.is_some(), ..Mutate::default() }
    }
}
