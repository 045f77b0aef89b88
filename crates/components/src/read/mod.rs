//! Turns files into an [`Llvm`](crate::Llvm): an installation's CMake package, its headers and
//! libraries where it has no such package, or a catalog. It starts in `open.rs`.

#[cfg(all(feature = "catalog", feature = "symbols"))]
mod bare;
pub(crate) mod binding;
#[cfg(feature = "catalog")]
pub(crate) mod catalog;
mod config_file;
pub(crate) mod dependencies;
mod exported_targets;
pub(crate) mod folders;
mod graph_builder;
pub(crate) mod headers;
pub(crate) mod layout;
pub(crate) mod open;
