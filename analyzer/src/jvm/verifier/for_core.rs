//! Answers the core's questions to a JVM, and remembers the answers that cannot change.

use std::rc::Rc;

use evertest_core::java::{ClassScope, Jvm, RunError, classes::is_jdk};
use evertest_proto::{
    ClassInfo, Mutate, Mutation, Program, Replay, State, Trial, Trials, covers, verifier_request::Kind,
};
use prost::Message;

use super::{BEHAVIOUR_TIMEOUT, RUN_TIMEOUT, SERVICE_TIMEOUT, StaleLoaders, Verifier};
use crate::jvm::Dependency;

/// A mutant that never ends costs a new JVM, so after this many the others of a request are given up.
const MAX_STUCK_MUTANTS: usize = 2;
/// The planner's guesses are remembered until they take this much memory.
const MAX_MADE_BYTES: usize = 96 << 20;

/// A class, unless it cannot be loaded, and the keys of the class files that its description comes from.
pub(super) struct Described {
    class: Option<Rc<ClassInfo>>,
    files: Vec<u64>,
}

impl Jvm for Verifier<'_> {
    fn class(&self, name: &str) -> Option<Rc<ClassInfo>> {
        if let Some(Described { class, files }) = self.classes.borrow().get(name) {
            self.dependencies.note_keys(files);
            return class.clone();
        }
        self.replace_stale_loaders().ok()?;
        let class = self.ask(Kind::Describe(name.into()), SERVICE_TIMEOUT).ok()?.class_info.map(Rc::new);
        let names = class.iter().flat_map(|class| &class.supertypes).map(String::as_str).chain([name]);
        let files = Vec::from_iter(
            names.filter(|name| !is_jdk(name) || self.is_own(name)).map(|name| Dependency::Class(name).key()),
        );
        self.dependencies.note_keys(&files);
        self.classes.borrow_mut().insert(name.into(), Described { class: class.clone(), files });
        class
    }

    fn scope_of(&self, class_name: &str) -> ClassScope {
        if self.watched.watches(class_name) {
            return ClassScope::Watched;
        }
        self.dependencies.note(Dependency::Mention(class_name));
        if self.mentioned.contains(class_name) || self.is_own(class_name) {
            ClassScope::Referenced
        } else {
            ClassScope::Foreign
        }
    }

    fn make(&self, program: Program) -> Result<Option<State>, RunError> {
        if self.made_bytes.get() > MAX_MADE_BYTES {
            self.made.clear();
            self.made_bytes.set(0);
        }
        let (key, mut new) = (program.encode_to_vec(), None);
        let made = self.made.get(&key, &self.dependencies, || {
            new = self.replay(program)?.observed.pop();
            let made = new.as_ref().map(State::encode_to_vec);
            self.made_bytes.update(|bytes| bytes + key.len() + made.as_ref().map_or(0, Vec::len));
            Ok(made.map(Rc::from))
        })?;
        Ok(new.or_else(|| State::decode(&*made?).ok()))
    }

    fn replay(&self, program: Program) -> Result<Replay, RunError> {
        self.check_behaviour_timeout()?;
        self.replace_stale_loaders()?;
        let replay = self.ask(Kind::Replay(program), RUN_TIMEOUT)?.replay.unwrap_or_default();
        self.run_has_failed.update(|has_failed| has_failed || replay.is_endless);
        if replay.is_endless { Err(RunError::Endless) } else { Ok(replay) }
    }

    fn trials(&self, trials: Trials) -> Result<Vec<Trial>, RunError> {
        self.check_behaviour_timeout()?;
        self.run_trials(trials)
    }

    fn mutate(&self, mut request: Mutate) -> Result<Mutation, RunError> {
        let mut runs = Vec::new();
        for _ in 0..MAX_STUCK_MUTANTS {
            self.replace_stale_loaders()?;
            let mut mutation = self.ask(Kind::Mutate(request.clone()), BEHAVIOUR_TIMEOUT)?.mutation.unwrap_or_default();
            let done = mutation.runs.len();
            runs.append(&mut mutation.runs);
            if mutation.is_stuck {
                self.restart();
            }
            if !mutation.is_stuck || !mutation.has_control || done + 1 >= request.mutants.len() {
                return Ok(Mutation { runs, ..mutation });
            }
            request.mutants.drain(..=done);
        }
        Ok(Mutation { runs, ..Mutation::default() })
    }

    fn start_over(&self) {
        self.stale_loaders.set(self.stale_loaders.get().max(StaleLoaders::Probed));
    }
}

impl Verifier<'_> {
    fn is_own(&self, class_name: &str) -> bool {
        self.watched.include.iter().any(|prefix| covers(prefix, class_name))
    }

    fn check_behaviour_timeout(&self) -> Result<(), RunError> {
        match self.behaviour_started.get().elapsed() > BEHAVIOUR_TIMEOUT {
            true => Err(RunError::TooSlow { seconds: BEHAVIOUR_TIMEOUT.as_secs() }),
            false => Ok(()),
        }
    }
}
