//! Turns stored scenarios into proved tests and bundles. The decisions are in `evertest_core`, which does no I/O. This
//! crate connects them to the store, the project and the verifier.
//!
//! A recorded call takes this path: `scheduler` finds that its behaviour has no current analysis, `pipeline` judges it and
//! writes and proves its test in a session from `jvm`, and [`bundle`] ships the test. [`Analyzer`] is the entry point for
//! commands, and [`Daemon`] for a server.

mod analyzer;
pub mod bundle;
mod code;
pub mod crashes;
mod dataset;
mod explore;
mod generate;
pub mod in_memory;
mod jvm;
mod pipeline;
pub mod replay;
mod scheduler;
pub mod upload;

pub use analyzer::{Analyzer, Portion, Redo};
pub use bundle::apply::{Applied, apply, replace};
pub use code::Code;
pub use explore::{Exploration, Explored};
pub use generate::{Attempt, Generation};
pub use jvm::{ModuleContext, ModuleContexts, ModuleSession, Verifier, VerifierFolder, needs_redaction};
pub use scheduler::{Daemon, retention};

/// Tells whether a folder is missing or empty, so that writing into it can overwrite nothing.
pub fn is_new_or_empty(folder: &std::path::Path) -> bool {
    std::fs::read_dir(folder).map_or(!folder.exists(), |mut entries| entries.next().is_none())
}
