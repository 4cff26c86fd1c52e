//! The daemons, as operators run them.

pub mod rig;
pub mod wire;
