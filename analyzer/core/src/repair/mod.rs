//! Searches for other stand-ins when those that redaction chose take other branches than production did.
//!
//! Only stand-ins change, since all else is as production had it. What takes their place comes from the program: its
//! constants, and what its decisions compared. This is the idea of Clause and Orso's Camouflage (ICSE 2011).

mod candidates;
mod edit;

use std::collections::BTreeSet;

use evertest_proto::{Behaviour, Capture, Program, Trial, Trials, Value, trial::Ending, value::Kind};

use self::{candidates::Candidates, edit::Edit};
use crate::{Halt, Lab, explore::branch_id};

const MOST_EDITS: usize = 10;
const MOST_CANDIDATES: usize = 240;
const CANDIDATES_AT_ONCE: usize = 40;

pub(crate) struct Repair<'a> {
    pub lab: &'a dyn Lab,
    /// What production did.
    pub behaviour: &'a Behaviour,
    /// What it returned, if that is a decision.
    pub decision: Option<&'a Value>,
    /// The strings in the code that ran.
    pub constants: Vec<String>,
}

/// A call's result, if it is a boolean or an enum constant. `return code.startsWith("EXP")` decides with no branch.
pub(crate) fn decision_of(capture: &Capture) -> Option<&Value> {
    let result = capture.after.as_ref()?.result.as_ref();
    result.filter(|it| matches!(it.kind, Some(Kind::BooleanValue(_) | Kind::Constant(_))))
}

impl Repair<'_> {
    /// `program` makes the capture's call. Returns a capture that comes closer to production, if one is found.
    pub fn closer(&self, capture: &Capture, mut program: Program) -> Result<Option<Capture>, Halt> {
        let (mut capture, mut is_closer) = (capture.clone(), false);
        let Some(mut trial) = self.run(vec![program.clone()])?.pop() else { return Ok(None) };
        for _ in 0..MOST_EDITS {
            if self.distance(&trial) == 0.0 {
                break;
            }
            let mut edits = Candidates::new(&capture, &program, &self.constants).after(&trial, &self.wanted());
            edits.truncate(MOST_CANDIDATES);
            let Some((edit, closer)) = self.best(&edits, &program, self.distance(&trial))? else { break };
            edit.apply_to_capture(&mut capture);
            (program, trial, is_closer) = (edit.applied_to(&program), closer, true);
        }
        Ok(is_closer.then_some(capture))
    }

    /// Of equally good edits the first wins, since the plainest come first.
    fn best<'e>(&self, edits: &'e [Edit], program: &Program, now: f64) -> Result<Option<(&'e Edit, Trial)>, Halt> {
        let (mut best, mut least) = (None, now);
        for some in edits.chunks(CANDIDATES_AT_ONCE) {
            let trials = self.run(some.iter().map(|edit| edit.applied_to(program)).collect())?;
            let is_stuck = trials.len() < some.len();
            for (edit, trial) in some.iter().zip(trials) {
                if self.distance(&trial) < least {
                    (least, best) = (self.distance(&trial), Some((edit, trial)));
                }
            }
            // Once an edit gains a whole branch, the next round knows more than the rest of this one would.
            if is_stuck || now - least >= 0.5 {
                break;
            }
        }
        Ok(best)
    }

    fn run(&self, programs: Vec<Program>) -> Result<Vec<Trial>, Halt> {
        self.lab.trials(Trials { programs, settled: Vec::new(), reports_texts: true })
    }

    fn wanted(&self) -> BTreeSet<u64> {
        let paths = self.behaviour.paths.iter().filter_map(|path| Some((path.method.as_ref()?, &path.branches)));
        paths.flat_map(|(method, branches)| branches.iter().map(|&branch| branch_id(method, branch))).collect()
    }

    /// Each recorded branch that the trial lacks counts between a half and one, and another ending counts one.
    fn distance(&self, trial: &Trial) -> f64 {
        if matches!(trial.ending(), Ending::Unbuilt | Ending::Stopped | Ending::Stuck) {
            return f64::INFINITY;
        }
        let lack = |branch: u64| match trial.misses.iter().find(|miss| miss.branch == branch) {
            Some(miss) => 1.0 - 0.5 / (2.0 + f64::from(miss.distance).ln_1p()),
            None => 1.0,
        };
        let ends_alike = match &self.behaviour.thrown {
            Some(thrown) => trial.cause.split(' ').next() == Some(&thrown.r#type),
            None => {
                trial.ending() == Ending::Returned && self.decision.is_none_or(|it| trial.decision.as_ref() == Some(it))
            }
        };
        let lacking = self.wanted().into_iter().filter(|branch| !trial.taken.contains(branch));
        lacking.map(lack).sum::<f64>() + f64::from(!ends_alike)
    }
}
