//! The types of `evertest.v1`, which is the one format for the wire and the store, with their ids, names and checks.

mod bounded;
mod capture;
mod check;
mod ids;
pub mod json;
mod names;
pub mod raw;
mod text;
mod thrown;

pub use bounded::decode_bounded;
pub use check::Flaw;
pub use generated::*;
pub use ids::{BehaviourId, chunk_id, digest};
pub use names::{covers, package_of, simple_name};

#[allow(clippy::large_enum_variant)]
mod generated {
    tonic::include_proto!("evertest.v1");
}
