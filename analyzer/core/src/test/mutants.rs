//! Chooses the mutants that a test is measured against.

use evertest_proto::{Behaviour, Mutant, Mutate, Mutation, mutant::Kind};

use crate::java::{Author, Jvm, RunError, Source};

/// The limits of mutants in the focal method with its helpers, and in the other methods that it calls.
const MOST_OWN: usize = 150;
const MOST_OTHERS: usize = 50;

/// The mutants that one call reaches.
#[derive(Clone, Default)]
pub struct Mutants {
    /// Those of the focal method come first, and then those of its helpers.
    pub own: Vec<Mutant>,
    pub others: Vec<Mutant>,
    /// Those in generated code, such as Lombok's getters. No test has to catch them, but they show which values a call uses.
    pub generated: Vec<Mutant>,
}

impl Mutants {
    /// Chooses among the mutants that a call of this behaviour has `reached`.
    pub fn choose(reached: Vec<Mutant>, behaviour: &Behaviour, source: &dyn Source) -> Mutants {
        let is_own = |mutant: &Mutant| behaviour.paths.iter().any(|path| path.method == mutant.method);
        let (mut own, others): (Vec<_>, Vec<_>) = reached.into_iter().partition(is_own);
        // If there are too many, or they are too costly to run all, those that change the logic matter most.
        own.sort_by_key(|it| (it.method != behaviour.method, [Kind::Sibling, Kind::Number].contains(&it.kind())));
        own.truncate(MOST_OWN);
        // In a method that returns something, an empty body is much the same fault as a wrong result.
        let others = others.into_iter().filter(|it| it.kind() != Kind::Body || it.replacement.is_empty());
        let is_written = |it: &Mutant| it.method.as_ref().is_some_and(|id| source.author_of(id) == Author::Person);
        let (mut others, mut generated): (Vec<_>, Vec<_>) = others.partition(is_written);
        others.truncate(MOST_OTHERS);
        generated.truncate(MOST_OTHERS);
        Mutants { own, others, generated }
    }

    /// Returns those in people's code.
    pub fn all(&self) -> impl Iterator<Item = &Mutant> {
        self.own.iter().chain(&self.others)
    }

    pub fn retain(&mut self, keeps: impl Fn(&Mutant) -> bool) {
        self.own.retain(&keeps);
        self.others.retain(&keeps);
    }

    pub fn is_own(&self, id: u64) -> bool {
        self.own.iter().any(|mutant| mutant.id == id)
    }
}

/// Runs a request under these mutants. If one of them hangs or brings the verifier down, it is left out.
pub fn run_mutants<'m>(
    jvm: &dyn Jvm,
    request: Mutate,
    mutants: impl IntoIterator<Item = &'m Mutant>,
) -> Result<Mutation, RunError> {
    let mutants = Vec::from_iter(mutants);
    if mutants.is_empty() {
        return Ok(Mutation::default());
    }
    let ids = |keeps: &dyn Fn(&Mutant) -> bool| mutants.iter().filter(|it| keeps(it)).map(|it| it.id).collect();
    match jvm.mutate(Mutate { mutants: ids(&|_| true), ..request.clone() }) {
        // Which mutant it was is not known, but those that leave code out are the least likely.
        Err(RunError::Crashed(_) | RunError::Hung { .. }) => {
            jvm.mutate(Mutate { mutants: ids(&|it| [Kind::Body, Kind::Result].contains(&it.kind())), ..request })
        }
        outcome => outcome,
    }
}
