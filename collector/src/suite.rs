//! Gathers what a suite's tests report, in an order that does not depend on the order in which they ran.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use evertest_proto::{Behaviour, SuiteBehaviour, SuiteRun};
use tokio::sync::mpsc;

use crate::{Totals, writer::Job};

pub async fn gather(mut waiting: mpsc::UnboundedReceiver<Job>) -> Totals {
    let mut totals = Totals::default();
    // Each test has the number of its arrival.
    let mut tests = BTreeMap::<String, usize>::new();
    let mut behaviours = BTreeMap::<_, (Behaviour, BTreeSet<usize>)>::new();
    while let Some(Job { agent, batch, acknowledgement, done, room: _room, .. }) = waiting.recv().await {
        for report in batch.tests {
            let next = tests.len();
            let test = *tests.entry(report.test).or_insert(next);
            for behaviour in report.behaviours {
                behaviours
                    .entry((behaviour.id(), behaviour.code()))
                    .or_insert((behaviour, BTreeSet::new()))
                    .1
                    .insert(test);
            }
        }
        totals.health.extend(batch.health.map(|health| (agent.run.clone(), health)));
        let _ = done.send(Ok(acknowledgement));
    }
    let positions: HashMap<_, _> = tests.values().copied().zip(0..).collect();
    let exercised = |(behaviour, tests): (Behaviour, BTreeSet<usize>)| {
        let tests: BTreeSet<u32> = tests.iter().map(|test| positions[test]).collect();
        SuiteBehaviour { behaviour: Some(behaviour), tests: tests.into_iter().collect() }
    };
    totals.suite_run =
        SuiteRun { behaviours: behaviours.into_values().map(exercised).collect(), tests: tests.into_keys().collect() };
    totals
}
