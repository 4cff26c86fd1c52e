//! Tests the daemons as operators run them.

mod browser;
mod crashes;
mod fairness;
mod faults;
mod harm;
pub mod harness;
mod limits;
mod mcp;
mod nginx;
mod operator;
mod pages;
mod probe_removal;
mod sampling;
mod security;
mod services;
mod upgrades;
mod weeks;
pub mod wire;
