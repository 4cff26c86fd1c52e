//! The commands, one module each. The daemons are in `crate::daemon`.

pub mod agent;
pub mod analyze;
pub mod apply;
pub mod attach;
pub mod baseline;
pub mod bundle;
pub mod dataset;
pub mod demo;
pub mod dismiss;
pub mod doctor;
pub mod erase;
pub mod eval;
pub mod evolve;
pub mod explain;
pub mod explore;
pub mod findings;
pub mod generate;
pub mod init;
pub mod mcp;
pub mod record;
pub mod sampling;
pub mod scenarios;
