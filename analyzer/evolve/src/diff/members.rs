//! Pairs the members that are gone with those that are new.

use std::collections::HashSet;

use evertest_proto::MethodId;

use super::Diff;
use crate::{
    code::{Kind, Member},
    likeness::{Bag, best_pairs},
};

const ALIKE: f64 = 0.75;
const SOMEWHAT_ALIKE: f64 = 0.5;
/// A smaller body may be another's by chance.
const TELLING_BODY: usize = 30;

/// What tells a member, but for its class.
struct Traits<'a> {
    member: &'a Member,
    /// In the new revision's names.
    id: MethodId,
    name: Bag,
    body: Bag,
    javadoc: Bag,
    types: Bag,
    /// The members of the new revision that used to mention it, or that do now.
    users: HashSet<usize>,
}

impl<'a> Diff<'a> {
    pub(super) fn pair_the_rest(&mut self) {
        let paired = HashSet::<usize>::from_iter(self.pairs.values().copied());
        let is_hidden = |old: &Member| self.now(old).is_none_or(|now| now.is_private && !old.is_private);
        let is_member = |it: &&Member| it.kind() != Kind::Class;
        let gone = self.old.members.iter().filter(is_member).filter(|it| is_hidden(it));
        let mut gone = Vec::from_iter(gone.map(|it| Traits::of(it, self.renames.id(&it.id))));
        let added = self.new.members.iter().filter(is_member).filter(|it| !paired.contains(&it.index));
        let mut added = Vec::from_iter(added.map(|it| Traits::of(it, it.id.clone())));
        for (&old, &new) in &self.pairs {
            for (user, traits) in [(&self.old.members[old], &mut gone), (&self.new.members[new], &mut added)] {
                let targets = HashSet::<&MethodId>::from_iter(user.mentions.iter().flat_map(|it| &it.target));
                for each in traits.iter_mut().filter(|it| !targets.is_empty() && targets.contains(&it.member.id)) {
                    each.users.insert(new);
                }
            }
        }
        let mut scored = Vec::new();
        for old in &gone {
            let lineage = self.new.lineage(&old.id.class_name);
            let score = |new: &Traits| Some((old.score(new, &lineage)?, old.member.index, new.member.index));
            scored.extend(added.iter().filter_map(score));
        }
        let found = best_pairs(scored);
        self.pairs.extend(found.iter().copied());
        // An abstract method has no body to go by, but what implements it has.
        for (old, new) in found {
            let is_free = |it: &&Member| !self.pairs.values().any(|&taken| taken == it.index);
            let old = self.old.members[old].parents.iter().filter_map(|it| self.old.get(it));
            let new = self.new.members[new].parents.iter().filter_map(|it| self.new.get(it)).filter(is_free);
            let parents = old.filter(|it| self.now(it).is_none()).zip(new).map(|(old, new)| (old.index, new.index));
            let parents = Vec::from_iter(parents);
            self.pairs.extend(parents);
        }
    }
}

impl<'a> Traits<'a> {
    fn of(member: &'a Member, id: MethodId) -> Self {
        let words = member.words(member.body());
        Traits {
            name: Bag::of_words(&id.name),
            body: Bag::of_tokens(&Vec::from_iter(words.into_iter().filter(|word| !"{}();".contains(word)))),
            javadoc: Bag::of_words(member.javadoc()),
            types: Bag::of(id.parameter_types().into_iter().chain([result(&id)])),
            users: HashSet::new(),
            member,
            id,
        }
    }

    /// Nothing unless there is reason to take them for the same. The lineage is that of its own class, as it is now.
    fn score(&self, new: &Traits, lineage: &[&str]) -> Option<f64> {
        let (is_at_home, is_namesake) = (lineage.contains(&new.id.class_name.as_str()), self.id.name == new.id.name);
        let (is_constructor, to_constructor) = (self.id.is_constructor(), new.id.is_constructor());
        let is_factory = |it: &Traits| it.member.is_static && result(&it.id) == it.id.class_name;
        let fits = match (is_constructor, to_constructor) {
            (false, false) => is_at_home || is_namesake || self.id.descriptor == new.id.descriptor,
            (true, true) => self.id.class_name == new.id.class_name,
            _ => self.id.class_name == new.id.class_name && (is_factory(self) || is_factory(new)),
        };
        if !fits || self.member.kind() != new.member.kind() || (new.member.is_private && !self.member.is_private) {
            return None;
        }
        let [name, body, javadoc, types] = [
            (&self.name, &new.name),
            (&self.body, &new.body),
            (&self.javadoc, &new.javadoc),
            (&self.types, &new.types),
        ]
        .map(|(old, new)| old.likeness(new));
        let has_its_users = !self.users.is_disjoint(&new.users);
        let signs = [has_its_users, javadoc >= ALIKE, name >= SOMEWHAT_ALIKE, body >= SOMEWHAT_ALIKE];
        let is_same = match (is_at_home, is_namesake) {
            (true, true) => true,
            (true, false) if is_constructor != to_constructor => types == 1.0,
            (true, false) if types == 1.0 => body >= ALIKE || signs.iter().filter(|sign| **sign).count() >= 2,
            (true, false) if self.id.parameter_types() == new.id.parameter_types() && has_its_users => {
                body >= SOMEWHAT_ALIKE || new.id.name.starts_with(&self.id.name)
            }
            (true, false) => body >= ALIKE && (self.body.size() >= TELLING_BODY || has_its_users),
            // Many classes have a `toString` like another's.
            (false, _) if !self.member.parents.is_empty() => false,
            (false, true) => body >= SOMEWHAT_ALIKE || has_its_users,
            (false, false) => body >= ALIKE && self.body.size() >= TELLING_BODY,
        };
        is_same.then(|| name + 2.0 * body + javadoc + types + f64::from(is_at_home) + f64::from(has_its_users))
    }
}

/// What a call of it gives, or a field's type.
pub fn result(id: &MethodId) -> String {
    if id.is_constructor() { id.class_name.clone() } else { id.return_type() }
}
