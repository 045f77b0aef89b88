//! Finds the `LLVMConfig.cmake` of an installation, and chooses among several.
//!
//! A new install layout is a line in one of the tables of `places.rs`.

pub(crate) mod places;
mod root;
mod search;
mod sightings;

pub use places::SHIM_LINK;
pub(crate) use root::Root;
pub use search::{Candidate, Search};
pub use sightings::{Origin, PREFIX_VARIABLE};
