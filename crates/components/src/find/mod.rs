//! Finds the installations on a machine, and chooses one.

pub(crate) mod candidates;
#[cfg(feature = "llvm-config")]
pub(crate) mod choice;
mod location;
pub(crate) mod search;
mod wrapper;
