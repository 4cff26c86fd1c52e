//! What a test is before it is text, what it is written for, and why a scenario may have none.

mod blanks;
mod draft;
mod framework;
mod helpers;
mod mutants;
mod skip;

pub use self::{
    blanks::Blank,
    draft::{Draft, Ending, Name},
    framework::{ASSERTJ, Framework, MOCKITO, Style},
    helpers::{CONTINUATIONS_CLASS, HELPER_CLASS, HELPERS, helpers_of},
    mutants::{Mutants, run_mutants},
    skip::{Divergence, DivergenceCause, Input, MissingFramework, Obstacle, Skip},
};
pub(crate) use self::{
    draft::{Awaiting, Lazy, Pinned, injectable_bean, temporary_folder},
    framework::{junit4, jupiter, testng},
    helpers::{CRASHES_CLASS, ELEMENTS_CLASS, EXECUTOR_CLASS},
};
