//! Decides what work is due, and on which threads it runs.
//!
//! [`run_pass`] analyzes all behaviours of a service that have no current analysis. [`Daemon`] repeats that for each
//! service, cuts the weekly bundles, and applies [`retention`].

mod daemon;
mod due;
mod new_crashes;
mod pass;
mod queue;
pub mod retention;
mod weekly;

pub use daemon::Daemon;
pub use pass::run_pass;
