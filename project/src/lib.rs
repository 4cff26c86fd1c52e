//! Reads the user's project: its modules, class files, sources and git history. It also adds tests to its test files.

mod build_tool;
mod class_files;
mod clock;
mod encoding;
mod expressions;
mod faults;
mod git;
mod gradle;
mod habits;
mod jdk;
pub mod jvm_options;
mod maven;
mod module;
pub mod outline;
mod project;
mod scratch;
mod signature;
mod source;
pub mod syntax;
mod test_file;
mod tree;

pub use build_tool::{Build, BuildTool, failure_output, test_command};
pub use encoding::Encoding;
pub use git::Repository;
pub use habits::Habits;
pub use jdk::Jdk;
pub use maven::fetch as fetch_with_maven;
pub use module::Module;
pub use project::Project;
pub use scratch::Scratch;
pub use source::{Header, SourceFile, Sources};
pub use test_file::{MARKER, TestFile, TestMethod, adopted_ids, ids_in, indented};
pub use tree::Tree;
