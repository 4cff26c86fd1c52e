//! What has changed in the production code, member by member, through renames and moves.

mod classes;
mod lines;
mod members;
mod successor;
mod values;

use std::collections::{BTreeMap, HashSet};

use evertest_proto::MethodId;

pub use self::{
    classes::Renames,
    lines::Probes,
    successor::{Given, Successor},
};
use crate::code::{Code, Kind, Member};

pub struct Diff<'a> {
    pub old: &'a Code,
    pub new: &'a Code,
    pub renames: Renames,
    pub changes: Vec<Change<'a>>,
    /// How to write what used to mention a member of `old`, by that member's position.
    pub successors: BTreeMap<usize, Successor<'a>>,
    /// Each member of `old` that lives on, and what it is in `new`.
    pairs: BTreeMap<usize, usize>,
}

#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub old: Option<&'a Member>,
    pub new: Option<&'a Member>,
}

impl<'a> Diff<'a> {
    pub fn between(old: &'a Code, new: &'a Code) -> Diff<'a> {
        let renames = Renames::between(old, new);
        let same = |member: &Member| Some((member.index, new.get(&renames.id(&member.id))?.index));
        let pairs = old.members.iter().filter_map(same).collect();
        let mut diff = Diff { old, new, renames, changes: Vec::new(), successors: BTreeMap::new(), pairs };
        // A member may be known by its callers, once those are.
        diff.pair_the_rest();
        diff.pair_the_rest();

        let paired = HashSet::<&usize>::from_iter(diff.pairs.values());
        let added = new.members.iter().filter(|it| !paired.contains(&it.index) && !it.is_of_a_library());
        let all = old.members.iter().map(|it| Change { old: Some(it), new: diff.now(it) });
        let all = all.chain(added.map(|it| Change { old: None, new: Some(it) }));
        diff.changes = all.filter(|change| !change.is_nothing()).collect();
        let successor = |change: &Change<'a>| Some((change.old?.index, diff.successor(change.old?)?));
        diff.successors = diff.changes.iter().filter_map(successor).collect();
        diff
    }

    /// What a member of `old` has become.
    pub fn now(&self, member: &Member) -> Option<&'a Member> {
        self.pairs.get(&member.index).map(|&index| &self.new.members[index])
    }

    /// The position of a member's change, if it has one. Those of `old` come first, in its order.
    pub fn change_of(&self, member: &Member) -> Option<usize> {
        self.changes.binary_search_by_key(&member.index, |it| it.old.map_or(usize::MAX, |old| old.index)).ok()
    }

    pub fn is_gone(&self, id: &MethodId) -> bool {
        let is_gone = |it: &Member| {
            self.now(it).is_none_or(|now| now.is_private && !it.is_private) && !self.successors.contains_key(&it.index)
        };
        self.old.get(id).is_some_and(is_gone)
    }

    pub fn changed(&self, side: fn(&Change<'a>) -> Option<&'a Member>) -> Vec<&'a MethodId> {
        self.changes.iter().filter_map(side).map(|member| &member.id).collect()
    }
}

impl Change<'_> {
    /// Whether its callers see a difference, whatever its body does.
    pub fn is_redeclared(&self) -> bool {
        self.old.zip(self.new).is_none_or(|(old, new)| old.id != new.id || old.is_static != new.is_static)
    }

    pub fn label(&self) -> String {
        match (self.old.map(Member::label), self.new.map(Member::label)) {
            (Some(old), Some(new)) if old != new => format!("{old} is now {new}"),
            (Some(old), Some(_)) => format!("{old} has changed"),
            (Some(old), None) => format!("{old} is gone"),
            (None, new) => format!("{} is new", new.unwrap_or_default()),
        }
    }

    fn is_nothing(&self) -> bool {
        let Some((old, new)) = self.old.zip(self.new).filter(|_| !self.is_redeclared()) else { return false };
        // A comma after an enum's constant is the enum's own token.
        let words = |it: &'_ Member| {
            let all = it.words(it.tokens()).into_iter().filter(|word| it.kind() != Kind::Class || *word != ",");
            Vec::from_iter(all.map(String::from))
        };
        old.source.syntax.text == new.source.syntax.text || words(old) == words(new)
    }
}
