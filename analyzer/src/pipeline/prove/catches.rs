//! Runs a compiled test under mutants, and notes those that make it fail.

use std::collections::BTreeSet;

use anyhow::Result;
use evertest_core::{
    java::{Jvm, RunError},
    judge::suite::Suite,
    test::{Mutants, run_mutants},
};
use evertest_proto::{Behaviour, Catch, GeneratedTest, Mutant, Mutate, Path, RunTest, mutant::Kind};

use crate::{ModuleSession, jvm::Dependency};

const MOST_SHOWN: usize = 3;
/// The kinds of mutants, with those first that look most like a slip in a real edit.
const TELLING_KINDS: [Kind; 12] = [
    Kind::Boundary,
    Kind::Negation,
    Kind::Operator,
    Kind::Call,
    Kind::Sibling,
    Kind::Sign,
    Kind::Assignment,
    Kind::Number,
    Kind::Concatenation,
    Kind::Text,
    Kind::Result,
    Kind::Body,
];

/// Measures what compiled tests catch.
pub struct MutationTester<'a> {
    pub session: &'a ModuleSession<'a>,
    pub suite: Option<&'a Suite>,
}

impl MutationTester<'_> {
    /// Returns the mutants that a test reaches anywhere, for a test that has no draft to tell them.
    pub fn reached(&self, run: &RunTest, behaviour: &Behaviour) -> Result<Mutants, RunError> {
        let mut reached = self.session.verifier.mutate(request(run))?.reached;
        reached.retain(|mutant| mutant.method.as_ref().is_some_and(|it| !it.class_name.starts_with(&run.class_name)));
        Ok(Mutants::choose(reached, behaviour, self.session))
    }

    /// Returns those of the mutants under which the test fails.
    pub fn caught(&self, run: &RunTest, mutants: &Mutants) -> Result<Mutants, RunError> {
        let runs = run_mutants(&self.session.verifier, request(run), mutants.all())?.runs;
        let mut caught = mutants.clone();
        caught.retain(|mutant| runs.iter().any(|run| run.mutant == mutant.id && run.ends_otherwise));
        Ok(caught)
    }

    /// Adds the caught mutants to a test, and shows a few that are on different lines.
    pub fn record(&self, caught: &Mutants, test: &mut GeneratedTest) -> Result<()> {
        test.own_catches = caught.own.iter().map(|mutant| mutant.id).collect();
        test.other_catches = caught.others.iter().map(|mutant| mutant.id).collect();
        let mut ranked = Vec::from_iter(caught.all().map(|mutant| (mutant, self.is_beyond_suite(mutant))));
        ranked.sort_by_key(|(mutant, is_new)| {
            (!is_new, !caught.is_own(mutant.id), TELLING_KINDS.iter().position(|kind| *kind == mutant.kind()))
        });
        let mut places = BTreeSet::new();
        for &(mutant, is_new) in &ranked {
            let class = mutant.method.as_ref().map_or("", |method| &method.class_name);
            let Some(source) = self.session.source(class)?.filter(|_| test.catches.len() < MOST_SHOWN) else {
                continue;
            };
            let Some(fault) = source.fault(mutant, &|literal| test.code.contains(literal)) else { continue };
            let place = format!("{}:{}", source.path.rsplit('/').next().unwrap_or_default(), fault.line);
            // Faults that the suite may catch too are shown only if there are no others.
            if test.catches.first().is_none_or(|first| first.is_new == is_new) && places.insert(place.clone()) {
                test.catches.push(Catch { place, before: fault.before, after: fault.after, is_new });
            }
        }
        Ok(())
    }

    /// A baseline has no values to replay, so all that it can show is that no test comes to a mutant.
    fn is_beyond_suite(&self, mutant: &Mutant) -> bool {
        let (Some(suite), Some(method)) = (self.suite, &mutant.method) else { return true };
        // The agent does not watch a trivial method, so the baseline says nothing of it.
        let Some(Some(fingerprint)) = self.session.method(method, |it| it.has_probes.then_some(it.fingerprint)) else {
            return false;
        };
        self.session.depend_on(Dependency::SuiteBranches(&method.class_name));
        let path = Path { method: Some(method.clone()), fingerprint, branches: mutant.branches.clone() };
        suite.misses(&path).len() == path.branches.len()
    }
}

/// Stubs are lenient, because an unused one fails a test only under Mockito's extension.
fn request(run: &RunTest) -> Mutate {
    Mutate { test: Some(RunTest { strict_stubs: false, ..run.clone() }), ..Mutate::default() }
}
