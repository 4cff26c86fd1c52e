//! Decides what a behaviour is: already tested, in need of a test, or error-prone.

pub mod authorship;
pub mod contract;
pub mod crash;
pub mod handlers;
pub mod intent;
pub mod suite;
pub mod verdict;
