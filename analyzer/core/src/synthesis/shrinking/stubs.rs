//! Leaves out the answers of mocks that a test can do without.

use evertest_proto::Mutant;

use super::{Shrinker, setup::without_unused_variables};
use crate::{
    java::{
        RunError,
        classes::{is_jdk, name_of},
        expr::Expr,
        types::STRING,
    },
    synthesis::reproduce::{Fixture, Replay, Reply, Stub},
};

impl Shrinker<'_> {
    /// The mutants in `kept` must keep their effect.
    pub(super) fn with_fewer_answers(&self, start: &Replay, kept: &[&Mutant]) -> Result<Option<Replay>, RunError> {
        let mut best = None::<Replay>;
        for (position, first) in start.fixture.stubs.iter().enumerate() {
            let current = best.as_ref().unwrap_or(start);
            if start.fixture.stubs[..position].iter().any(|earlier| is_same_question(earlier, first)) {
                continue;
            }
            let unanswered = self.may_go_unanswered(first).then_some(Reply::Default);
            for reply in unanswered.into_iter().chain(repeated_answer(&current.fixture, first)) {
                let mut fixture = current.fixture.clone();
                let stubs = fixture.stubs.iter_mut().filter(|stub| is_same_question(stub, first));
                stubs.for_each(|stub| stub.reply = reply.clone());
                if let Some(replay) = self.run(current, without_unused_variables(fixture))?
                    && self.gives_the_same(current, &replay)
                    && self.does_as_well(current, &replay, kept)?
                {
                    best = Some(replay);
                    break;
                }
            }
        }
        Ok(best)
    }

    /// Whether no condition mentions a stub, and it gives what the call may never use: a getter's default or a text that is
    /// only logged, or an object that the call has no time to use before it throws.
    fn may_go_unanswered(&self, stub: &Stub) -> bool {
        let may_be_unused = match &stub.reply {
            Reply::Returns(it @ Expr::Literal(_)) => {
                stub.method.parameters.is_empty() && (it.ty().name == STRING || it.is_default())
            }
            Reply::Returns(Expr::Variable(_, ty)) => self.cx.behaviour.thrown.is_some() && !is_jdk(&ty.name),
            _ => false,
        };
        stub.collaborator.is_some()
            && may_be_unused
            && self.cx.request.hints.iter().all(|hint| !hint.text.contains(name_of(&stub.method)))
    }
}

/// Returns a stub's answer if the mock gives a new copy of it at each of several calls, as a getter of a list may.
fn repeated_answer(fixture: &Fixture, first: &Stub) -> Option<Reply> {
    let made = |stub: &Stub| {
        let Reply::Returns(variable) = &stub.reply else { return None };
        let declaration = fixture.setup.iter().find(|it| it.variable().as_ref() == Some(variable))?;
        Some(declaration.expr()).filter(|it| matches!(it, Expr::Invoke(call) if is_jdk(&call.member.class_name)))
    };
    let (answer, mut stubs) = (made(first)?, fixture.stubs.iter().filter(|stub| is_same_question(stub, first)));
    (stubs.clone().any(|stub| stub.reply != first.reply) && stubs.all(|stub| made(stub) == Some(answer)))
        .then(|| first.reply.clone())
}

fn is_same_question(one: &Stub, other: &Stub) -> bool {
    (one.collaborator, &one.method.id, &one.arguments) == (other.collaborator, &other.method.id, &other.arguments)
}
