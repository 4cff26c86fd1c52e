//! Runs the planner's guesses, within a budget, and remembers what each has made.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use evertest_proto::{Expression, Program, State, Statement};
use prost::Message;

use crate::java::{Jvm, RunError, environments};

/// The limit of distinct guesses for one capture, over all attempts at it.
const MOST_TRIALS: usize = 500;
/// Code that has met a guard this often is not worth more guesses, which would mostly meet one too.
const MOST_REFUSALS: u32 = 12;

/// The guesses that have been run for one capture. Each attempt to rebuild it starts with the same ones.
#[derive(Default)]
pub struct Trials {
    made: RefCell<HashMap<Vec<u8>, Option<Rc<State>>>>,
    count: Cell<usize>,
    refusals: Cell<u32>,
}

impl Trials {
    /// Allows as many guesses again, and keeps what the earlier ones have made.
    pub fn renew(&self) {
        self.count.set(0);
        self.refusals.set(0);
    }

    /// Runs a setup, and returns the value of `object` after it. Returns `None` if that fails, or the budget is spent.
    pub(super) fn make(
        &self,
        jvm: &dyn Jvm,
        setup: Vec<Statement>,
        object: Expression,
    ) -> Result<Option<Rc<State>>, RunError> {
        let [environment, ..] = environments();
        let program = Program { environment: Some(environment), setup, observe: vec![object], ..Default::default() };
        let (key, mut made) = (program.encode_to_vec(), self.made.borrow_mut());
        if !made.contains_key(&key) && self.count.get() < MOST_TRIALS && self.refusals.get() < MOST_REFUSALS {
            self.count.update(|count| count + 1);
            let state = match jvm.replay(program) {
                Err(RunError::Refused(_)) => {
                    self.refusals.update(|count| count + 1);
                    None
                }
                replay => replay?.observed.pop(),
            };
            made.insert(key.clone(), state.map(Rc::new));
        }
        Ok(made.get(&key).cloned().flatten())
    }
}
