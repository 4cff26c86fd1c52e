//! The user's code: where it is, what its sources say, and its test files.

mod build_tool;
mod gradle;
mod jdk;
mod layout;
mod maven;
mod mentions;
mod module;
pub mod outline;
mod signature;
mod source;
pub mod syntax;
mod test_file;
mod tree;

pub use build_tool::{Build, BuildTool, test_command};
pub use jdk::Jdk;
pub use layout::Project;
pub use module::Module;
pub use source::{Header, SourceFile, Sources};
pub use test_file::{MARKER, TestFile, TestMethod, adopted_ids, indented};
pub use tree::Tree;
