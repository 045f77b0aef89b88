//! The mock that the crate `remote` has for its own tests.

#[path = "../../../crates/remote/tests/mock/mod.rs"]
mod mock;

pub use mock::*;
