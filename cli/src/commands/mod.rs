//! One file for each command.

pub mod agent;
pub mod analyze;
pub mod apply;
pub mod attach;
pub mod baseline;
pub mod bundle;
pub mod collector;
pub mod demo;
pub mod dismiss;
pub mod doctor;
pub mod explain;
pub mod init;
pub mod record;
pub mod scenarios;

/// The config, and its store.
type Opened = (evertest_config::Config, evertest_store::Store);
