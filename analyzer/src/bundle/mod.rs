//! Ships proved tests. A bundle is chosen from the store, turned into files, sent as a zip, and applied to the project.

pub(crate) mod apply;
mod archive;
mod choose;
mod files;
mod manifest;
mod names;
mod omission;
mod tables;

pub use archive::{archive, check_destination, report_in, unpack};
pub(crate) use archive::{with_archive, zip};
pub use choose::{choose, why_not_pending};
pub use manifest::FILE as MANIFEST;
pub use manifest::Manifest;
pub use tables::parameterized_test;

/// Maps each path within a bundle to the file's content.
type Files = std::collections::BTreeMap<String, Vec<u8>>;

const REPORT: &str = "report.html";
