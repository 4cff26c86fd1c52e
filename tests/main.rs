//! The end-to-end tests run the built binary on real JVMs and a real ClickHouse. The Java that they record is in
//! `programs/`.

mod agent;
mod bad_input;
mod collaborators;
mod collector;
mod crashes;
mod deployed;
mod evolve;
mod explore;
mod generated_tests;
mod incremental;
mod intent;
mod model;
mod parameterized;
mod privacy;
mod projects;
mod sandbox;
mod spring;
mod stacks;
mod users_build;
mod webflux;
mod workflow;
