//! Which scenarios are worth storing: for each behaviour a few exact ones, and late ones only until then.

use std::collections::{HashMap, HashSet};

use evertest_proto::{Rules, covers};
use evertest_store::{Kept, ScenarioRow};

/// Each deploy adds one, until retention takes it away.
const MOST_VERSIONS: usize = 200;

/// What the store holds of one behaviour, for each version of its code.
pub type Holdings = Vec<Kept>;

/// What one service will have in the store once the write in hand is done.
pub struct Stock {
    /// Of the behaviours in this write.
    pub holdings: HashMap<String, Holdings>,
    /// Of all its behaviours.
    pub count: u64,
    most: u64,
    seen: HashSet<String>,
}

#[derive(Debug, PartialEq)]
pub enum Admission {
    Wanted,
    Duplicate,
    TooManyBehaviours,
}

impl Stock {
    pub fn new(count: u64, most: u32) -> Stock {
        Stock { holdings: HashMap::new(), count, most: most.into(), seen: HashSet::new() }
    }

    pub fn is_full(&self) -> bool {
        self.count >= self.most
    }

    pub fn has(&self, behaviour: &str) -> bool {
        self.holdings.get(behaviour).is_some_and(|holdings| !holdings.is_empty())
    }

    /// Whether it holds all the exact scenarios that it wants of this one's behaviour.
    pub fn has_enough(&self, row: &ScenarioRow, quota: u64) -> bool {
        let mut versions = self.holdings.get(&row.behaviour).into_iter().flatten();
        versions.any(|kept| kept.code == row.code && kept.exact >= quota)
    }

    pub fn admit(&mut self, row: &ScenarioRow, quota: u64) -> Admission {
        if !self.has(&row.behaviour) {
            if self.is_full() {
                return Admission::TooManyBehaviours;
            }
            self.count += 1;
        }
        let holdings = self.holdings.entry(row.behaviour.clone()).or_default();
        if holdings.len() < MOST_VERSIONS && holdings.iter().all(|kept| kept.code != row.code) {
            holdings.push(Kept { code: row.code.clone(), ..Default::default() });
        }
        let kept = holdings.iter_mut().find(|kept| kept.code == row.code);
        let is_wanted =
            self.seen.insert(row.id.clone()) && kept.is_some_and(|kept| admit(kept, row.late, row.bytes, quota));
        if is_wanted { Admission::Wanted } else { Admission::Duplicate }
    }
}

/// How many exact scenarios to keep of each of a method's behaviours.
pub fn quota(rules: &Rules, method: impl ToString) -> u64 {
    let own = rules.scoped.iter().find(|own| covers(&own.scope, &method.to_string()));
    own.map_or(rules.scenarios_per_behaviour, |own| own.scenarios_per_behaviour).into()
}

/// Past the quota the size must halve each time, so few more can come.
pub fn wants(kept: &Kept, late: bool, bytes: u32, quota: u64) -> bool {
    if late { kept.exact == 0 && kept.inexact < quota } else { kept.exact < quota || bytes < kept.smallest / 2 }
}

/// Counts the scenario in if it is worth storing.
fn admit(kept: &mut Kept, late: bool, bytes: u32, quota: u64) -> bool {
    let wanted = wants(kept, late, bytes, quota);
    if wanted && late {
        kept.inexact += 1;
    } else if wanted {
        kept.smallest = if kept.exact == 0 { bytes } else { kept.smallest.min(bytes) };
        kept.exact += 1;
    }
    wanted
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use evertest_proto::{Behaviour, Capture, Hello, Scenario};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn row(&(shape, late, size): &(u8, bool, usize)) -> ScenarioRow {
        let behaviour = Behaviour { shape: vec![shape.to_string()], ..Default::default() };
        let capture = Capture { late, call_site: "x".repeat(size), ..Default::default() };
        ScenarioRow::new(&Hello::default(), &Scenario { behaviour: Some(behaviour), capture: Some(capture) })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), ..Default::default() })]

        #[test]
        fn whatever_comes_each_behaviour_within_the_limit_keeps_a_few_and_none_twice(
            offered in prop::collection::vec((0u8..8, any::<bool>(), prop_oneof![0usize..4, 0usize..4_000]), 0..200),
            quota in 1u64..4,
            most in 1u32..10,
        ) {
            let (rows, mut stock) = (Vec::from_iter(offered.iter().map(row)), Stock::new(0, most));
            let stored: Vec<_> = rows.iter().filter(|row| stock.admit(row, quota) == Admission::Wanted).collect();
            prop_assert_eq!(BTreeSet::from_iter(stored.iter().map(|row| &row.id)).len(), stored.len());
            let behaviours = BTreeSet::from_iter(stored.iter().map(|row| &row.behaviour));
            let distinct = BTreeSet::from_iter(rows.iter().map(|row| &row.behaviour)).len();
            prop_assert_eq!((behaviours.len(), stock.count as usize), (distinct.min(most as usize), behaviours.len()));
            for behaviour in behaviours {
                let is_exact = |row: &&ScenarioRow| row.behaviour == *behaviour && !row.late;
                let smallest = rows.iter().filter(is_exact).map(|row| row.bytes).min();
                let kept: Vec<_> = stored.iter().copied().filter(is_exact).map(|row| row.bytes).collect();
                // Each one past the quota is half the size of the one before.
                prop_assert!(kept.len() as u64 <= quota + 12);
                prop_assert!(smallest.is_none_or(|smallest| kept.iter().any(|bytes| bytes / 2 <= smallest)));
            }
        }
    }

    fn admitted(scenarios: &[(bool, u32)]) -> Vec<bool> {
        let mut kept = Kept::default();
        scenarios.iter().map(|&(late, bytes)| admit(&mut kept, late, bytes, 2)).collect()
    }

    #[test]
    fn keeps_the_quota_and_then_only_much_smaller_ones() {
        assert_eq!(admitted(&[(false, 900), (false, 1000), (false, 500), (false, 400)]), [true, true, false, true]);
    }

    #[test]
    fn late_captures_never_crowd_out_exact_ones() {
        assert_eq!(admitted(&[(true, 10), (true, 10), (true, 10), (false, 99)]), [true, true, false, true]);
        assert_eq!(admitted(&[(false, 99), (true, 10)]), [true, false]);
    }
}
