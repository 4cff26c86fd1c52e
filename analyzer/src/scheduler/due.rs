//! Finds the behaviours that have no current analysis, and orders them by their worth.

use std::{cmp::Reverse, collections::HashMap};

use anyhow::Result;
use evertest_core::judge::handlers::Tallies;
use evertest_store::{BehaviourSelector, StoredBehaviour};

use crate::{Analyzer, Code, Portion, Redo};

/// A pass for new crashes takes no more behaviours than this, so that the next crash need not wait long.
const MAX_NEW_CRASHES: usize = 8;

/// Returns the behaviours that a pass is to work on. Those in `asked_for` are always among them.
pub async fn due(
    analyzer: &Analyzer<'_>,
    code: &Code,
    tallies: &Tallies,
    asked_for: &[&str],
) -> Result<Vec<StoredBehaviour>> {
    let (store, service) = (analyzer.store, &code.service);
    let is_assigned = |behaviour: &StoredBehaviour| {
        analyzer.assignment.holds(service, behaviour.class_name()) && analyzer.is_in_scope(&behaviour.method)
    };
    if let Portion::NewCrashes { since } = analyzer.portion {
        let mut due = store.behaviours(service, BehaviourSelector::UnjudgedThrowing(&code.context())).await?;
        due.retain(|behaviour| is_assigned(behaviour) && behaviour.first_recorded_at >= since);
        due.sort_by_key(|behaviour| Reverse(behaviour.first_recorded_at));
        due.truncate(MAX_NEW_CRASHES);
        return Ok(due);
    }
    let mut due = without_current_analysis(analyzer, code).await?;
    due.extend(with_changed_exception_handling(analyzer, code, tallies).await?);
    due.sort_by(|a, b| (&a.method, &a.id).cmp(&(&b.method, &b.id)));
    due.dedup_by(|a, b| a.id == b.id);
    due.retain(|behaviour| is_assigned(behaviour) && !asked_for.contains(&behaviour.id.0.as_str()));
    due.extend(store.behaviours(service, BehaviourSelector::These(asked_for)).await?);
    let calls = store.calls(service, &Vec::from_iter(due.iter().map(|it| it.id.0.as_str()))).await?;
    Ok(by_worth(due, |behaviour| calls.get(&behaviour.id).copied().unwrap_or(0)))
}

/// Puts possible crashes first. As in a bundle, each method then has its first turn before any has its second, and what
/// production runs more often goes earlier.
fn by_worth(mut behaviours: Vec<StoredBehaviour>, calls: impl Fn(&StoredBehaviour) -> u64) -> Vec<StoredBehaviour> {
    behaviours.sort_by_cached_key(|behaviour| Reverse(calls(behaviour)));
    let mut turns = HashMap::<_, usize>::new();
    let mut placed = Vec::from_iter(behaviours.into_iter().map(|behaviour| {
        let turn = turns.entry((behaviour.method.clone(), behaviour.throws)).or_default();
        *turn += 1;
        ((!behaviour.throws, *turn), behaviour)
    }));
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, behaviour)| behaviour).collect()
}

async fn without_current_analysis(analyzer: &Analyzer<'_>, code: &Code) -> Result<Vec<StoredBehaviour>> {
    let context = code.context();
    let which = match analyzer.redo {
        Redo::Nothing => BehaviourSelector::Unjudged(&context),
        Redo::Unanswered => BehaviourSelector::UnjudgedOrUnanswered(&context),
        Redo::All => BehaviourSelector::All,
    };
    analyzer.store.behaviours(&code.service, which).await
}

/// Returns the behaviours whose verdict rests on whether production handles their exception, if that has changed since.
async fn with_changed_exception_handling(
    analyzer: &Analyzer<'_>,
    code: &Code,
    tallies: &Tallies,
) -> Result<Vec<StoredBehaviour>> {
    let mut judged = analyzer.store.judged_handlings(&code.service).await?;
    judged.retain(|it| it.handling() != tallies.handling(&it.counted_as));
    let ids = Vec::from_iter(judged.iter().map(|it| it.behaviour.as_str()));
    analyzer.store.behaviours(&code.service, BehaviourSelector::These(&ids)).await
}

#[cfg(test)]
mod tests {
    use evertest_proto::BehaviourId;

    use super::*;

    #[test]
    fn exceptions_come_first_and_then_one_behaviour_of_each_method() {
        let behaviour = |(id, method, calls): (&str, &str, u64)| StoredBehaviour {
            id: BehaviourId(id.into()),
            method: method.into(),
            first_recorded_at: 0,
            evidence: String::new(),
            bytes: calls,
            throws: id == "throws",
        };
        let all = [("hot again", "hot", 800), ("cold", "cold", 2), ("hot", "hot", 900), ("throws", "hot", 1)];
        let ordered = by_worth(all.map(behaviour).into(), |it| it.bytes);
        assert_eq!(Vec::from_iter(ordered.iter().map(|it| &it.id.0)), ["throws", "hot", "cold", "hot again"]);
    }
}
