//! Finds an installation, and chooses among several.
//!
//! `places.rs` knows the install layouts.

mod binding;
pub(crate) mod packages;
pub(crate) mod places;
mod root;
mod search;
mod sightings;
mod wrapper;

pub use binding::Binding;
pub use packages::PACKAGE_PATH_VARIABLE;
pub(crate) use packages::SearchPaths;
pub use places::SHIM_LINK;
pub(crate) use root::Root;
pub use search::{Candidate, Search};
pub use sightings::{Origin, PREFIX_VARIABLE};
