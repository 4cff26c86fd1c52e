//! Gives the analyzer a JVM and the sources for each module of a project.
//!
//! [`ModuleContexts`] opens a [`ModuleContext`] for each module that has work. Each thread starts a [`ModuleSession`] from that
//! context, and each session owns one [`Verifier`].

mod context;
mod contracts;
mod dependencies;
mod modules;
mod process;
mod redact;
mod session;
mod source;
mod verifier;

pub use context::ModuleContext;
pub(crate) use dependencies::{Dependencies, Dependency};
pub use modules::ModuleContexts;
pub(crate) use modules::{join, spawn_with_deep_stack};
pub use redact::needs_redaction;
pub(crate) use redact::redaction_of;
pub use session::ModuleSession;
pub use verifier::{Verifier, VerifierFolder};
