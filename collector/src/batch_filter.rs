//! Takes invalid items and known duplicates out of an agent's batches.
//!
//! This is the collector's hot path. Most scenarios are duplicates, so the filter decodes only a scenario's header
//! until it knows that the store may want it.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use evertest_metrics::{DropReason, SCENARIOS};
use evertest_proto::{
    Hello, Rules, Scenario,
    raw::{Batch, ScenarioHeader},
};
use evertest_store::{CallsRow, ExceptionsRow, ScenarioRow};
use prost::Message;
use tonic::Status;

use crate::{
    dedupe_cache::DedupeCache,
    quota::{is_wanted, quota_for},
    validate,
    write_queue::{FilteredBatch, Receipt},
};

/// When an agent is told that the store has enough of a behaviour, more of its batches are already under way. Their
/// acknowledgements do not repeat the behaviour within this time.
const ENOUGH_REPEAT_INTERVAL: Duration = Duration::from_secs(1);

/// Filters the batches of one stream.
pub struct BatchFilter {
    cache: DedupeCache,
    /// The behaviour ids, each with its code version, that were reported as enough since `reported_since`.
    reported_enough: HashSet<(String, String)>,
    reported_since: Instant,
}

impl BatchFilter {
    pub fn new(cache: DedupeCache) -> BatchFilter {
        BatchFilter { cache, reported_enough: HashSet::new(), reported_since: Instant::now() }
    }

    /// Returns what is left to write, and a receipt for what was taken out.
    pub fn filter(
        &mut self,
        agent: &Hello,
        rules: &Rules,
        erasures: u64,
        mut batch: Batch,
    ) -> Result<(FilteredBatch, Receipt), Status> {
        let sequence = batch.sequence;
        let mut receipt = Receipt { sequence, ..Receipt::default() };
        let scenarios = self.new_scenarios(agent, rules, erasures, &batch, &mut receipt)?;
        batch.calls.retain(|estimate| estimate.behaviour.as_ref().is_some_and(|behaviour| behaviour.check().is_ok()));
        let calls = batch.calls.iter().map(|estimate| CallsRow::new(agent, estimate)).collect();
        let exceptions = batch.exceptions.iter().filter(|counted| counted.check().is_ok());
        let exceptions = exceptions.map(|counted| ExceptionsRow::new(agent, sequence, counted)).collect();
        batch.health.iter_mut().for_each(validate::bound_drops);
        let Batch { tests, health, .. } = batch;
        Ok((FilteredBatch { sequence, scenarios, calls, exceptions, tests, health }, receipt))
    }

    /// Returns the batch's valid scenarios that are not known to be duplicates.
    fn new_scenarios(
        &mut self,
        agent: &Hello,
        rules: &Rules,
        erasures: u64,
        batch: &Batch,
        receipt: &mut Receipt,
    ) -> Result<Vec<ScenarioRow>, Status> {
        if self.reported_since.elapsed() > ENOUGH_REPEAT_INTERVAL {
            (self.reported_enough, self.reported_since) = (HashSet::new(), Instant::now());
        }
        let (mut scenarios, mut duplicates) = (Vec::new(), 0);
        for bytes in &batch.scenarios {
            let header = decode::<ScenarioHeader>(bytes)?;
            let (late, behaviour) = (header.is_late(), header.behaviour.unwrap_or_default());
            let (code, quota) = (behaviour.code(), quota_for(rules, behaviour.focal()));
            let id = behaviour.into_id().0;
            let exact_if_duplicate = (self.cache.lock(erasures).versions(&agent.service, &id))
                .and_then(|versions| versions.iter().find(|stored| stored.code == code))
                .filter(|stored| !is_wanted(stored, late, bytes.len() as u32, quota))
                .map(|stored| stored.exact);
            if let Some(exact) = exact_if_duplicate {
                duplicates += 1;
                if exact >= quota && self.reported_enough.insert((id, code)) {
                    // Computing the id consumed the behaviour. Decoding it again here is cheaper than cloning each one.
                    receipt.enough.extend(decode::<ScenarioHeader>(bytes)?.behaviour);
                }
                continue;
            }
            let scenario = decode::<Scenario>(bytes)?;
            match scenario.check_recorded() {
                Ok(()) => scenarios.push(ScenarioRow::of_known_behaviour(agent, &scenario, id, code)),
                Err(flaw) => receipt.refuse(flaw.into()),
            }
        }
        SCENARIOS.add("duplicate", duplicates);
        Ok(scenarios)
    }
}

/// Decodes part of a batch. It needs no bound of its own, because the gRPC codec has bounded the whole batch.
fn decode<M: Message + Default>(bytes: &[u8]) -> Result<M, Status> {
    M::decode(bytes).map_err(|error| {
        DropReason::MessageUnreadable.count(1);
        Status::invalid_argument(format!("this is no evertest.v1.Scenario message: {error}"))
    })
}

#[cfg(test)]
mod tests {
    use evertest_proto::{Acknowledgement, Behaviour, MethodId};

    use super::*;
    use crate::quota::Inventory;

    fn scenario(method: &str) -> Scenario {
        let method = MethodId { class_name: "a.B".into(), name: method.into(), descriptor: "()V".into() };
        Scenario { behaviour: Some(Behaviour { method: Some(method), ..Behaviour::default() }), capture: None }
    }

    fn cache_with(stored: &Scenario) -> DedupeCache {
        let (cache, mut inventory) = (DedupeCache::new(), Inventory::new(0, 10));
        inventory.admit(&ScenarioRow::new(&Hello::default(), stored), 1);
        cache.lock(0).add_durable("", inventory);
        cache
    }

    /// Returns the methods of the scenarios that are left, and what the agent would be told.
    fn filter(cache: DedupeCache, erasures: u64, scenarios: &[Scenario]) -> (Vec<String>, Acknowledgement) {
        let scenarios = scenarios.iter().map(|scenario| scenario.encode_to_vec().into()).collect();
        let rules = Rules { scenarios_per_behaviour: 1, ..Rules::default() };
        let batch = Batch { scenarios, ..Batch::default() };
        let (left, receipt) = BatchFilter::new(cache).filter(&Hello::default(), &rules, erasures, batch).unwrap();
        (left.scenarios.into_iter().map(|row| row.method).collect(), receipt.into())
    }

    #[test]
    fn duplicates_are_taken_out_and_their_behaviour_is_reported_once() {
        let old = scenario("old");
        let (left, acknowledgement) = filter(cache_with(&old), 0, &[old.clone(), scenario("fresh"), old.clone()]);
        assert_eq!(left, ["a.B#fresh"]);
        assert_eq!(acknowledgement.enough, [old.behaviour.unwrap()]);
    }

    #[test]
    fn nothing_is_a_known_duplicate_after_an_erasure() {
        let old = scenario("old");
        assert_eq!(filter(cache_with(&old), 1, &[old]).0, ["a.B#old"]);
    }

    #[test]
    fn an_invalid_scenario_is_refused_with_its_reason() {
        let (left, acknowledgement) = filter(DedupeCache::new(), 0, &[scenario("no name"), scenario("fine")]);
        assert_eq!(left, ["a.B#fine"]);
        assert_eq!(Vec::from_iter(acknowledgement.refused), [("a name is no Java name".into(), 1)]);
    }
}
