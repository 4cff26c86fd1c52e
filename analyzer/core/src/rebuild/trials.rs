//! Runs the planner's guesses, within a budget, and remembers what each has made.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use evertest_proto::{Expression, Program, State, Statement, expression::Kind};
use prost::Message;

use crate::{
    java::{Jvm, RunError, environments, expr::Expr},
    values::compare::heap_of,
};

/// A replay reads at least this many elements of a collection, which is more than any assertion lists.
pub const FEWEST_ELEMENTS_READ: u32 = 128;
/// The limit of distinct guesses for one capture, over all attempts at it.
const MOST_TRIALS: usize = 500;
/// Code that has had to be stopped this often is not worth more guesses, which would mostly end the same way.
const MOST_REFUSALS: u32 = 12;

/// The guesses that have been run for one capture. Each attempt to rebuild it starts with the same ones.
#[derive(Default)]
pub struct Trials {
    /// How many elements of each collection a run reports, if not all.
    pub max_elements: Option<u32>,
    made: RefCell<HashMap<Vec<u8>, Option<Rc<State>>>>,
    instances: RefCell<HashMap<String, Option<Expr>>>,
    count: Cell<usize>,
    refusals: Cell<u32>,
}

impl Trials {
    /// Of each collection that a guess makes, only this many elements are read.
    pub fn reading(max_elements: u32) -> Trials {
        Trials { max_elements: Some(max_elements), ..Trials::default() }
    }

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
        let (environment, max_elements) = (environments().into_iter().next(), Some(FEWEST_ELEMENTS_READ));
        let program = Program { environment, setup, observe: vec![object], max_elements, ..Default::default() };
        let (key, mut made) = (program.encode_to_vec(), self.made.borrow_mut());
        if !made.contains_key(&key) && self.count.get() < MOST_TRIALS && self.refusals.get() < MOST_REFUSALS {
            self.count.update(|count| count + 1);
            let state = match self.run(jvm, program) {
                Err(RunError::Refused(_) | RunError::Endless) => {
                    self.refusals.update(|count| count + 1);
                    None
                }
                state => state?,
            };
            made.insert(key.clone(), state.map(Rc::new));
        }
        Ok(made.get(&key).cloned().flatten())
    }

    /// A guess first runs with the least limit, which is the same for all captures, so that they share its result.
    fn run(&self, jvm: &dyn Jvm, program: Program) -> Result<Option<State>, RunError> {
        let wider = (self.max_elements != program.max_elements).then(|| program.clone());
        let state = make_with_plain_numbers(jvm, program)?;
        match wider.filter(|_| state.iter().flat_map(heap_of).any(|node| node.cut)) {
            Some(wider) => make_with_plain_numbers(jvm, Program { max_elements: self.max_elements, ..wider }),
            None => Ok(state),
        }
    }

    /// Returns some object of a class, for which `find` is asked once.
    pub(super) fn instance_of(&self, class_name: &str, find: impl FnOnce() -> Option<Expr>) -> Option<Expr> {
        self.instances.borrow_mut().entry(class_name.into()).or_insert_with(find).clone()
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
