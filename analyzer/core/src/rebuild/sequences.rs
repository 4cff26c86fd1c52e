//! Rebuilds publishers, streams and iterators from the elements that production took from them.

use evertest_catalog::{ChainList, EMPTY_FACTORIES, FAILURE_FACTORIES, ITEM_FACTORIES, SINGLE_PUBLISHERS};
use evertest_proto::{JavaType, node};

use super::{Planner, Recipe, collections};
use crate::{
    java::{
        RunError,
        expr::Expr,
        types::{LIST, OBJECT, generic, named},
    },
    values::compare::View,
};

impl<'a> Planner<'a> {
    pub(super) fn sequence(&mut self, view: View<'a>, declared: &JavaType) -> Result<Option<Recipe>, RunError> {
        let element = declared.arguments.first().cloned().unwrap_or_else(|| named(OBJECT));
        let (Some(node), Some(items)) = (view.node(), self.items(view, &[element])?) else { return Ok(None) };
        let failure = match view.field("failure") {
            Some(failure) => self.value(failure.value, &named("java.lang.Throwable"), "failure")?.map(Some),
            None => Some(None),
        };
        Ok(failure.and_then(|failure| self.sequence_of(&node.r#type, items, failure, declared)).map(Recipe::of))
    }

    /// Writes a sequence of this type that gives the items, and then fails if there is a `failure`.
    pub fn sequence_of(
        &self,
        type_name: &str,
        items: Vec<Expr>,
        failure: Option<Expr>,
        declared: &JavaType,
    ) -> Option<Expr> {
        let element = collections::argument_type(declared, 1, 0, items.iter());
        let is_generic = !self.classes.get(type_name)?.type_variables.is_empty();
        let ty = self.classes.nameable(&generic(type_name, Vec::from_iter(is_generic.then_some(element))));
        let make = |list: ChainList, argument| {
            Some(self.classes.chain(type_name, &list.of(type_name)?, None, argument)?.with(|it| it.ty = ty.clone()))
        };
        let all = |element: &str| Expr::Array(element.into(), items.clone());
        let list = || {
            collections::constant(
                node::Kind::List,
                items.clone(),
                generic(LIST, ty.arguments.clone()),
                self.options.release,
            )
        };
        let given = match (type_name, &items[..]) {
            ("java.lang.Iterable", _) => list()?,
            ("java.util.Iterator", _) => Expr::jdk("java.util.List#iterator()", Some(list()?), Vec::new(), ty.clone()),
            (_, []) if type_name.starts_with("java.") => {
                Expr::jdk(&format!("{type_name}#empty()"), None, Vec::new(), ty.clone())
            }
            _ if let Some(kind) =
                type_name.strip_prefix("java.util.stream.").and_then(|it| it.strip_suffix("Stream")) =>
            {
                let element = if kind.is_empty() { OBJECT.into() } else { kind.to_lowercase() };
                Expr::jdk(&format!("{type_name}#of({element}...)"), None, vec![all(&element)], ty.clone())
            }
            (_, []) if failure.is_some() => return make(FAILURE_FACTORIES, failure),
            (_, []) => make(EMPTY_FACTORIES, None)?,
            (_, [only, ..]) if SINGLE_PUBLISHERS.matches(type_name) => make(ITEM_FACTORIES, Some(only.clone()))?,
            _ => make(ITEM_FACTORIES, Some(all(OBJECT)))?,
        };
        match failure {
            Some(failure) => self.classes.chain(
                type_name,
                &["concatWith"],
                Some(given),
                Some(make(FAILURE_FACTORIES, Some(failure))?),
            ),
            None => Some(given),
        }
    }
}
