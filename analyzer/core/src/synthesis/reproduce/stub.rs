//! How a mock answers one recorded call.

use evertest_proto as proto;
use evertest_proto::MethodInfo;

use crate::java::{classes::id_of, expr::Expr};

/// The stub for one recorded call of a collaborator.
#[derive(Clone)]
pub struct Stub {
    /// The call's position among the scenario's calls.
    pub position: usize,
    /// The collaborator's node, or `None` for a static method.
    pub collaborator: Option<u32>,
    pub method: MethodInfo,
    pub effects: Vec<Expr>,
    pub reply: Reply,
    /// The code does nothing with the answer, so the call is a command.
    pub answer_unused: bool,
    /// The call's arguments in production.
    pub arguments: Vec<proto::Value>,
}

#[derive(Clone, PartialEq)]
pub enum Reply {
    /// Mockito's default answer will do.
    Default,
    /// The expression may be one of the call's arguments.
    Returns(Expr),
    Throws(Expr),
}

impl Stub {
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let reply = match &mut self.reply {
            Reply::Returns(expr) | Reply::Throws(expr) => Some(expr),
            Reply::Default => None,
        };
        self.effects.iter_mut().chain(reply)
    }

    pub fn calls_back(&self) -> bool {
        self.effects.iter().any(Expr::calls_back)
            || matches!(&self.reply, Reply::Returns(answer) if answer.calls_back())
    }

    pub fn to_proto(&self) -> proto::Stub {
        proto::Stub {
            collaborator: self.collaborator,
            method: Some(id_of(&self.method)),
            effects: self.effects.iter().map(Expr::to_proto).collect(),
            result: if let Reply::Returns(expr) | Reply::Throws(expr) = &self.reply {
                Some(expr.to_proto())
            } else {
                None
            },
            arguments: self.arguments.clone(),
            throws: matches!(self.reply, Reply::Throws(_)),
        }
    }
}
