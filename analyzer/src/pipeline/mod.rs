//! Takes a behaviour from its scenarios to a verdict and a proved test, or to the reason why it has no test.
//!
//! | stage | type | takes | gives |
//! |---|---|---|---|
//! | judge | [`Judge`] | a scenario of a [`Job`] | a [`Case`], which has the verdict |
//! | write | [`TestWriter`] | a case | [`write::Written`], usually a draft of a test |
//! | prove | [`prove::Prover`] | drafts | a [`prove::Proof`] for each |
//! | store | [`ResultStore`] | a finished case | an analysis in the store |
//!
//! No stage calls another. [`Pipeline`] drives the first three, and holds every way back to an earlier one. The scheduler
//! hands it the jobs, and passes its cases to the last stage. [`LlmAssistant`] helps between the stages if a language
//! model is configured.

mod assistant;
mod case;
mod driver;
mod job;
mod judge;
mod prove;
mod source_tests;
mod store;
mod versions;
mod write;

pub use assistant::{LlmAssistant, subject_of};
pub use case::Case;
pub use driver::Pipeline;
pub use job::{Demand, History, Job, StoredAs};
pub use judge::Judge;
pub use prove::reply::{Rejection, Requirements, Step};
pub use source_tests::SourceTestProver;
pub use store::{Analyses, ResultStore};
pub use versions::Versions;
pub use write::{TestWriter, Types};
