//! Plans the mock that takes a collaborator's place.

use evertest_proto::{JavaType, java_type::Kind};

use super::{Planner, Recipe};
use crate::{
    java::{
        expr::Expr,
        types::{self, Bindings, EXECUTOR, OBJECT, generic, named},
    },
    test::EXECUTOR_CLASS,
};

impl Planner<'_> {
    /// Mocks the widest type that fits where the collaborator is held and has the methods that were called. Returns
    /// `None` if the project has no Mockito.
    pub(super) fn mock(&self, index: u32, declared: &JavaType) -> Option<Recipe> {
        if self.options.direct_executors.contains(&index) {
            return Some(Recipe::of(self.direct_executor(index)));
        }
        self.classes.has_mockito().then_some(())?;
        let recorded = &self.heap[index as usize].r#type;
        let called_as: Vec<_> = self.options.called_as.get(&index).into_iter().flatten().collect();
        let fallback = self.classes.nameable(&named(recorded)).name;
        let mut fitting =
            [&declared.name].into_iter().chain(called_as.iter().copied()).chain([recorded, &fallback]).filter(|name| {
                *name != OBJECT && self.classes.can_name(name) && self.classes.is_subtype(name, &declared.name)
            });
        let has_all = |name: &&String| called_as.iter().all(|owner| self.classes.is_subtype(name, owner));
        let name = fitting.clone().find(has_all).or_else(|| fitting.next())?;
        let arguments =
            if *name == declared.name { declared.arguments.iter().map(concrete).collect() } else { Vec::new() };
        let mock = if self.options.receiver == Some(index) { Expr::PartialMock } else { Expr::Mock };
        Some(Recipe::of(mock(index, self.classes.nameable(&generic(name, arguments)))))
    }

    /// As a plain `Executor` this is printed as `Runnable::run`, which throws a task's exception anyway.
    fn direct_executor(&self, index: u32) -> Expr {
        let (member, ty) = match self.heap[index as usize].r#type.as_str() {
            EXECUTOR => ("<init>()", EXECUTOR),
            _ if self.options.rethrows_from_tasks => ("rethrowing()", EXECUTOR_CLASS),
            _ => ("<init>()", EXECUTOR_CLASS),
        };
        Expr::jdk(&format!("{EXECUTOR_CLASS}#{member}"), None, Vec::new(), named(ty))
    }
}

/// Replaces a wildcard by its bound, since a mock of a type with a wildcard cannot be stubbed to return anything.
fn concrete(argument: &JavaType) -> JavaType {
    let ty = types::substitute(argument, &Bindings::new());
    JavaType { kind: Kind::Class.into(), ..ty }
}
