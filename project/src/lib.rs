//! The user's code: where it is, what its sources say, and its test files.

mod jdk;
mod layout;
pub mod maven;
mod source;
mod syntax;
mod test_file;
mod tree;

pub use jdk::Jdk;
pub use layout::{Project, test_command};
pub use source::{SourceFile, Sources};
pub use test_file::{TestFile, TestMethod, adopted_ids};
pub use tree::Tree;
