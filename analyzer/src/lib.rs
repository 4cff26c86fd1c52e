//! The stages around the analyzer's core: they read the store and the project, run the verifier, and write bundles.

mod analyst;
mod analyze;
mod apply;
mod bundle;
mod evidence;
mod manifest;
mod prove;
mod verifier;
mod workshop;

pub use analyze::{Summary, analyze};
pub use apply::{Applied, apply};
pub use bundle::bundle;
pub use manifest::Manifest;
pub use workshop::{Site, Workshop};
