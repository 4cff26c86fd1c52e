//! Runs the planner's guesses, within a budget, and remembers what each has made.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use evertest_proto::{Expression, Program, State, Statement, expression::Kind};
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
            let state = match make_with_plain_numbers(jvm, program) {
                Err(RunError::Refused(_)) => {
                    self.refusals.update(|count| count + 1);
                    None
                }
                state => state?,
            };
            made.insert(key.clone(), state.map(Rc::new));
        }
        Ok(made.get(&key).cloned().flatten())
    }
}

/// Numbers the nodes in the order of their first use while the program runs. The same guess then makes the same program in
/// every scenario, and the JVM need run it only once.
fn make_with_plain_numbers(jvm: &dyn Jvm, mut program: Program) -> Result<Option<State>, RunError> {
    let mut nodes = Vec::new();
    for statement in &mut program.setup {
        statement.expression.iter_mut().for_each(|expression| renumber(expression, &mut nodes));
        statement.variable = statement.variable.map(|variable| position(variable - 1, &mut nodes) + 1);
    }
    program.observe.iter_mut().for_each(|expression| renumber(expression, &mut nodes));
    let mut state = jvm.make(program)?;
    for node in state.iter_mut().flat_map(|state| &mut state.heap).flat_map(|heap| &mut heap.nodes) {
        node.recorded = node.recorded.and_then(|position| nodes.get(position as usize).copied());
    }
    Ok(state)
}

fn renumber(expression: &mut Expression, nodes: &mut Vec<u32>) {
    match expression.kind() {
        Kind::Variable => expression.variable = position(expression.variable - 1, nodes) + 1,
        Kind::Mock => expression.variable = position(expression.variable, nodes),
        _ => {}
    }
    expression.operands.iter_mut().for_each(|operand| renumber(operand, nodes));
}

/// Returns a node's place in the list, and adds it if it has none.
fn position(node: u32, nodes: &mut Vec<u32>) -> u32 {
    nodes.iter().position(|known| *known == node).unwrap_or_else(|| {
        nodes.push(node);
        nodes.len() - 1
    }) as u32
}
