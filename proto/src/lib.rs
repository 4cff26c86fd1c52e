//! `evertest.v1`: the one format for the wire and the store, and the ids that are derived from it.

mod ids;
mod json;
mod names;
mod text;

pub use generated::*;
pub use ids::{BehaviourId, digest};
pub use json::to_json;
pub use names::{package_of, simple_name};

#[allow(clippy::large_enum_variant)]
mod generated {
    tonic::include_proto!("evertest.v1");
}
