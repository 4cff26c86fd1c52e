//! Tests of the analyzer's rules. Each gives Java source and a call to [`harness::check`], and compares the test that comes
//! out with an inline snapshot. They run on real JVMs, which they share, and need no store.
//!
//! Each file holds one family of rules, and each test is named for its rule. `docs/contributing.md` says how to
//! change one.

mod harness;
#[expect(dead_code, reason = "these tests use only the jars of the end-to-end tests")]
#[path = "../../../tests/sandbox.rs"]
mod sandbox;

mod access;
mod assertions;
mod assertj;
mod authorship;
mod callbacks;
mod collections;
mod contracts;
mod descriptions;
mod exceptions;
mod generics;
mod habits;
mod jdk_values;
mod junit4;
mod layout;
mod literals;
mod mocks;
mod mutants;
mod naming;
mod no_test;
mod objects;
mod outside;
mod reactive;
mod search;
mod sequences;
mod shrinking;
mod stand_ins;
mod stubs;
mod surroundings;
mod threads;
mod verdicts;
