//! The code that sets a recorded call up and makes it.

use std::collections::{BTreeMap, BTreeSet};

use evertest_proto::{MethodId, Program};

use super::{Times, stub::Stub};
use crate::{
    java::{
        Jvm, RunError, environments,
        expr::{Expr, RESULT, Statement},
        types::named,
    },
    rebuild::Gaps,
    test::{Awaiting, Pinned},
};

/// How closely the inputs are rebuilt. Each step makes a test a little worse to read.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fidelity {
    /// Each collection that the call does not change is written as `List.of` or the like.
    #[default]
    Plain,
    Exact,
    /// The private fields that a framework sets, such as an id, are set by reflection.
    Injected,
    /// Any field is, and an object that no constructor makes is allocated without one.
    Reflective,
}

/// How much of a scenario to set up.
#[derive(Clone, Default)]
pub struct ReplayOptions {
    pub fidelity: Fidelity,
    /// The fields that the call reads, if the others may be left out.
    pub needed: Option<BTreeSet<String>>,
    /// Whether to pin also what the call may do without: static fields, and a time or id that is only stored.
    pub pins_all: bool,
    /// The static fields that the call assigns, and that the test therefore restores.
    pub restored: Vec<MethodId>,
    pub times: Times,
}

/// All the code that a replay runs: the setup, the stubs and the call.
#[derive(Clone)]
pub struct Fixture {
    pub setup: Vec<Statement>,
    pub pinned: Pinned,
    pub stubs: Vec<Stub>,
    pub gaps: Gaps,
    pub call: Expr,
    pub awaiting: Option<Awaiting>,
    /// These read the files that the call writes.
    pub written_files: Vec<Expr>,
    /// The receiver, if any, and the arguments, each with whether it is one of the project's constants.
    pub inputs: Vec<(Expr, bool)>,
    /// The variable of each node that has one.
    pub variables: BTreeMap<u32, Expr>,
    /// The texts that have taken the place of recorded ones.
    pub made_up_texts: Vec<String>,
    /// How many elements of each collection a run reports, if not all.
    pub max_elements: Option<u32>,
}

/// Says when an observed expression is evaluated.
#[derive(Clone, Copy)]
pub enum Moment {
    WithoutTheCall,
    AfterTheCall,
    /// After the call, in another time zone, locale and year.
    AfterTheCallElsewhere,
}

impl Fixture {
    /// Returns the variable for what the call returns, or for what its future, publisher or stream gives.
    pub fn result(&self) -> Expr {
        Expr::Variable(RESULT, self.awaiting.as_ref().map_or(&self.call, |awaiting| &awaiting.expr).ty())
    }

    /// Returns the expressions that hold recorded values.
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let statements = self.setup.iter_mut().chain(&mut self.pinned.enter).map(Statement::expr_mut);
        let inputs = self.inputs.iter_mut().map(|(input, _)| input);
        statements.chain(self.stubs.iter_mut().flat_map(Stub::exprs_mut)).chain(inputs).chain([&mut self.call])
    }

    /// Runs the fixture, and evaluates `observe` after the call or, with `during`, within the call of a mock at that
    /// position.
    pub fn run(
        &self,
        jvm: &dyn Jvm,
        moment: Moment,
        during: Option<u32>,
        observe: &[Expr],
    ) -> Result<evertest_proto::Replay, RunError> {
        let observe = observe.iter().map(Expr::to_proto).collect();
        jvm.replay(Program { observe, observe_during: during, ..self.program(moment) })
    }

    pub fn program(&self, moment: Moment) -> Program {
        let [here, elsewhere, _] = environments();
        let Pinned { enter, resources, restore, .. } = &self.pinned;
        let closes = resources.iter().filter_map(Statement::variable).map(|resource| {
            Expr::jdk("java.lang.AutoCloseable#close()", Some(resource), Vec::new(), named("void")).to_proto()
        });
        Program {
            environment: Some(if matches!(moment, Moment::AfterTheCallElsewhere) { elsewhere } else { here }),
            setup: self.setup.iter().chain(enter).chain(resources).map(Statement::to_proto).collect(),
            call: (!matches!(moment, Moment::WithoutTheCall)).then(|| self.call.to_proto()),
            awaiting: self.awaiting.as_ref().map(|awaiting| awaiting.expr.to_proto()),
            stubs: self.stubs.iter().map(Stub::to_proto).collect(),
            teardown: closes.chain(restore.iter().map(Expr::to_proto)).collect(),
            max_elements: self.max_elements,
            ..Program::default()
        }
    }
}
