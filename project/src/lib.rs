//! The user's code: where it is, what its sources say, and its test files.

mod build_tool;
mod gradle;
mod jdk;
mod layout;
mod maven;
mod mentions;
mod module;
mod source;
mod syntax;
mod test_file;
mod tree;

pub use build_tool::{Build, BuildTool, test_command};
pub use jdk::Jdk;
pub use layout::Project;
pub use module::Module;
pub use source::{SourceFile, Sources};
pub use test_file::{TestFile, TestMethod, adopted_ids};
pub use tree::Tree;
