//! Works out what to call in place of a member that is gone, and with which arguments.

use evertest_project::syntax::{Node, arguments, children};

use super::{Diff, members::result};
use crate::{
    code::{Kind, Member},
    likeness::Bag,
};

pub struct Successor<'a> {
    pub member: &'a Member,
    /// Nothing if it is static or a constructor.
    pub receiver: Option<Given>,
    pub arguments: Vec<Given>,
    /// The type of the old member's result and that of the new one's.
    pub results: (String, String),
    /// No input is lost, and none is made up.
    pub is_exact: bool,
}

/// What fills a place in the new call.
#[derive(Clone, PartialEq)]
pub enum Given {
    Receiver,
    /// By its position in the old call, with its type there.
    Argument(usize, String),
    /// Templates to try, the likeliest first. See `Edits::spelled`.
    Guess(Vec<String>),
}

impl<'a> Diff<'a> {
    pub(super) fn successor(&self, old: &'a Member) -> Option<Successor<'a>> {
        if old.kind() == Kind::Class {
            return None;
        }
        let Some(new) = self.now(old).filter(|new| old.is_private || !new.is_private) else {
            return self.forwarded(old).or_else(|| Some(self.bound(old, self.overload(old)?)));
        };
        let successor = self.bound(old, new);
        let is_same = self.renames.id(&old.id) == new.id && old.is_static == new.is_static;
        // If production still calls it as before, the swap has changed what production does.
        let is_changed = |it: &Member| self.change_of(it).is_some();
        let calls_it = |it: &&Member| it.mentions.iter().any(|it| !it.overrides && it.target.as_ref() == Some(&old.id));
        let is_swap = || !successor.keeps_order() && self.old.members.iter().filter(calls_it).all(is_changed);
        (!is_same || is_swap()).then_some(successor)
    }

    /// Binds by name, then by type, and then what is left by position. A receiver counts as a parameter where it cannot
    /// stay one.
    fn bound(&self, old: &'a Member, new: &'a Member) -> Successor<'a> {
        let id = self.renames.id(&old.id);
        let has_receiver = |it: &Member| !it.is_static && !it.id.is_constructor();
        let stays = has_receiver(old)
            && has_receiver(new)
            && self.new.lineage(&id.class_name).contains(&new.id.class_name.as_str());
        let places = |member: &Member, id: &evertest_proto::MethodId| {
            let receiver = (has_receiver(member) && !stays).then(|| ("this".to_owned(), id.class_name.clone()));
            Vec::from_iter(member.parameter_names.iter().cloned().zip(id.parameter_types()).chain(receiver))
        };
        let (from, to) = (places(old, &id), places(new, &new.id));
        let mut bound: Vec<Option<usize>> = vec![None; to.len()];
        for pass in 0..3 {
            let unbound =
                |bound: &[Option<usize>]| Vec::from_iter((0..from.len()).filter(|n| !bound.contains(&Some(*n))));
            let is_even = unbound(&bound).len() == bound.iter().filter(|it| it.is_none()).count();
            for (position, (name, ty)) in to.iter().enumerate() {
                let fits = |&n: &usize| match pass {
                    0 => from[n].0 == *name && name != "this",
                    1 => from[n].1 == *ty,
                    _ => is_even && from[n].0 != "this" && name != "this",
                };
                bound[position] = bound[position].or_else(|| unbound(&bound).into_iter().find(fits));
            }
        }
        let given = |(position, bound): (usize, &Option<usize>)| match *bound {
            Some(n) if from[n].0 == "this" => Given::Receiver,
            Some(n) => Given::Argument(n, from[n].1.clone()),
            None => Given::Guess(self.guesses(old, new, position, &to[position].1)),
        };
        let mut arguments = Vec::from_iter(bound.iter().enumerate().map(given));
        let receiver = has_receiver(new).then(|| if stays { Some(Given::Receiver) } else { arguments.pop() }).flatten();
        // A call need give nothing for new varargs.
        arguments.pop_if(|last| new.is_varargs && matches!(last, Given::Guess(_)));
        let is_lost = |n: usize| !bound.contains(&Some(n)) && old.words(old.body()).contains(&from[n].0.as_str());
        let is_made_up = |(given, name): (&Given, &String)| {
            matches!(given, Given::Guess(_)) && self.replaced(old, new, name).is_none()
        };
        let is_exact = !(0..from.len()).any(is_lost)
            && !arguments.iter().zip(&new.parameter_names).any(is_made_up)
            && !matches!(receiver, Some(Given::Guess(_)));
        Successor { member: new, receiver, arguments, results: (result(&id), result(&new.id)), is_exact }
    }

    /// For a method that only passed its call on, as a deprecated one does.
    fn forwarded(&self, old: &'a Member) -> Option<Successor<'a>> {
        let (syntax, body) = (&old.source.syntax, old.node()?.child_by_field_name("body")?);
        let [statement] = Vec::from_iter(children(body).filter(|it| !it.is_extra()))[..] else { return None };
        let call = if statement.kind().ends_with("_invocation") { statement } else { statement.named_child(0)? };
        call.child_by_field_name("arguments")?;
        let at = call.child_by_field_name("name").unwrap_or(call).start_byte();
        let target = old.mentions.iter().filter(|it| it.at as usize == at).find_map(|it| self.old.target(it))?;
        let new = self.now(target).filter(|new| !new.is_private && new.parameter_names == target.parameter_names)?;
        let id = self.renames.id(&old.id);
        let given = |node: Node| match old.parameter_names.iter().position(|name| name == syntax.text_of(node)) {
            Some(position) => Some(Given::Argument(position, id.parameter_types().swap_remove(position))),
            None if node.kind() == "this" => Some(Given::Receiver),
            None => Some(Given::Guess(vec![self.constant(self.old, old, node)?])),
        };
        let receiver = match call.child_by_field_name("object") {
            _ if new.is_static || new.id.is_constructor() => None,
            Some(object) => Some(given(object)?),
            None => Some(Given::Receiver),
        };
        let arguments = arguments(call).into_iter().map(given).collect::<Option<_>>()?;
        Some(Successor { member: new, receiver, arguments, results: (result(&id), result(&new.id)), is_exact: true })
    }

    /// The most alike of those that were there before too.
    fn overload(&self, old: &Member) -> Option<&'a Member> {
        let id = self.renames.id(&old.id);
        let is_factory = |it: &Member| it.is_static && it.kind() == Kind::Method && result(&it.id) == id.class_name;
        let may_be = |it: &&Member| match it.id.name == id.name {
            true => it.kind() == old.kind() && result(&it.id) == result(&id),
            false => id.is_constructor() && is_factory(it) && it.id.parameter_types() == id.parameter_types(),
        };
        let types = Bag::of(id.parameter_types());
        let likeness = |it: &Member| Bag::of(it.id.parameter_types()).likeness(&types);
        let outer = id.class_name.rsplit_once('$').filter(|_| id.is_constructor()).map_or("", |(outer, _)| outer);
        let namesakes = self
            .new
            .of_class(&id.class_name)
            .chain(self.new.of_class(outer))
            .filter(|it| !it.is_private)
            .filter(may_be);
        // One with fewer parameters would lose a part of the test's input.
        let wider = namesakes.filter(|it| it.parameter_names.len() >= old.parameter_names.len());
        wider.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    }
}

impl Successor<'_> {
    fn keeps_order(&self) -> bool {
        self.arguments.iter().enumerate().all(|(position, it)| matches!(it, Given::Argument(n, _) if *n == position))
    }
}
