//! Gives each test of a bundle a name that no other of its class has.

use std::collections::BTreeMap;

use evertest_core::synthesis::naming::{spelled, tell_apart};
use evertest_proto::{Analysis, BehaviourId};

/// Maps each behaviour's id to its test's final name. Tests that share a name get names that say how they differ or, failing
/// that, numbers.
pub fn distinct_names(analyses: &BTreeMap<BehaviourId, Analysis>) -> BTreeMap<&BehaviourId, String> {
    let mut by_name = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (id, analysis) in analyses {
        let Some(test) = &analysis.test else { continue };
        let class = (&test.package_name, &test.subject);
        by_name.entry((class, &test.name)).or_default().insert(id, test);
    }
    let (mut names, mut uses) = (BTreeMap::new(), BTreeMap::<_, usize>::new());
    for ((class, name), tests) in by_name {
        for (id, name) in tests.keys().zip(tell_apart(name, &Vec::from_iter(tests.values().copied()))) {
            let number = *uses.entry((class, name.clone())).and_modify(|uses| *uses += 1).or_insert(1);
            names.insert(*id, if number == 1 { name } else { format!("{name}Case{number}") });
        }
    }
    names
}

/// Changes the name of an analysis's test, in its code too, and spells it in the project's style.
pub fn rename(analysis: &mut Analysis, name: &str) {
    let (Some(test), Some(behaviour)) = (&mut analysis.test, &analysis.behaviour) else { return };
    let name = spelled(name, &behaviour.focal().name, test.name_style());
    test.code = test.code.replacen(&format!("void {}(", test.name), &format!("void {name}("), 1);
    test.name = name;
}
