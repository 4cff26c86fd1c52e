//! What may run what. It errs towards too much, since the tests that it picks are then run to see.

use std::collections::{BTreeSet, HashMap, HashSet};

use evertest_proto::MethodId;

use crate::code::{Code, Kind, Member};

#[derive(Default)]
pub struct Graph<'a> {
    needs: HashMap<&'a MethodId, Vec<&'a MethodId>>,
    needed_by: HashMap<&'a MethodId, Vec<&'a MethodId>>,
}

impl<'a> Graph<'a> {
    pub fn of_production(code: &'a Code) -> Graph<'a> {
        let mut graph = Graph::default();
        graph.add(code, code);
        graph
    }

    /// JUnit runs what a test's class, its supertypes, its subtypes and the classes around it have besides tests.
    pub fn add_tests(&mut self, tests: &'a Code, production: &'a Code) {
        self.add(tests, production);
        let mentioned = HashSet::<&MethodId>::from_iter(
            tests.members.iter().flat_map(|it| &it.mentions).filter(|it| !it.overrides).flat_map(|it| &it.target),
        );
        let with_tests = HashSet::<&str>::from_iter(
            tests.members.iter().filter(|it| it.is_test()).map(|it| it.id.class_name.as_str()),
        );
        for member in &tests.members {
            let Some(class) = tests.class(&member.id.class_name) else { continue };
            let lineage = tests.lineage(&class.id.class_name);
            if member.kind() == Kind::Class {
                let outer = member.id.class_name.rsplit_once('$').and_then(|(outer, _)| tests.class(outer));
                outer.filter(|_| !member.is_static).into_iter().for_each(|outer| self.link(&member.id, &outer.id));
                for parent in lineage.iter().filter(|it| with_tests.contains(*it)).filter_map(|it| tests.class(it)) {
                    self.link(&parent.id, &member.id);
                }
            } else if !member.is_test() && (member.kind() == Kind::Field || !mentioned.contains(&member.id)) {
                self.link(&class.id, &member.id);
            }
        }
    }

    /// These, and all that may run one of them.
    pub fn reaching(&self, members: impl IntoIterator<Item = &'a MethodId>) -> HashSet<&'a MethodId> {
        closure(&self.needed_by, members)
    }

    /// The members of `code` that this one may run, by their positions.
    pub fn reached(&self, member: &'a Member, code: &Code) -> BTreeSet<usize> {
        closure(&self.needs, [&member.id]).into_iter().filter_map(|id| Some(code.get(id)?.index)).collect()
    }

    fn add(&mut self, code: &'a Code, production: &'a Code) {
        for member in &code.members {
            for mention in &member.mentions {
                // What an annotation processor has made stands for its class.
                let class = || production.class(&mention.target.as_ref()?.class_name);
                let target = code.target(mention).or_else(|| production.target(mention)).or_else(class);
                target.into_iter().for_each(|target| self.link(&member.id, &target.id));
            }
            let Some(class) = code.class(&member.id.class_name).filter(|_| member.kind() != Kind::Class) else {
                continue;
            };
            self.link(&member.id, &class.id);
            member.parents.iter().for_each(|parent| self.link(parent, &member.id));
            // A library may call what overrides a method of its own, on any object that has been made.
            let is_foreign = |id: &MethodId| code.get(id).or(production.get(id)).is_none_or(Member::is_of_a_library);
            if member.parents.iter().any(is_foreign) || (member.kind() == Kind::Field && !member.is_static) {
                for constructor in code.of_class(&class.id.class_name).filter(|it| it.id.is_constructor()) {
                    self.link(&constructor.id, &member.id);
                }
            }
        }
    }

    fn link(&mut self, from: &'a MethodId, to: &'a MethodId) {
        self.needs.entry(from).or_default().push(to);
        self.needed_by.entry(to).or_default().push(from);
    }
}

fn closure<'a>(
    edges: &HashMap<&'a MethodId, Vec<&'a MethodId>>,
    starts: impl IntoIterator<Item = &'a MethodId>,
) -> HashSet<&'a MethodId> {
    let (mut seen, mut pending) = (HashSet::new(), Vec::from_iter(starts));
    while let Some(next) = pending.pop() {
        if seen.insert(next) {
            pending.extend(edges.get(next).into_iter().flatten());
        }
    }
    seen
}
