//! Java as a test sees it: types, classes and their members, literals and expressions, and the JVM that runs them.

mod access;
pub mod classes;
pub(crate) mod expr;
mod jvm;
pub mod literal;
mod source;
pub(crate) mod types;

pub use self::{
    classes::Classes,
    jvm::{ClassScope, Jvm, RunError, branch_id, environments},
    source::{Author, Condition, Role, Source, Term, TimeUse},
    types::CONTINUATION,
};
