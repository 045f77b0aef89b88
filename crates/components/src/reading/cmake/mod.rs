//! Reads LLVM's CMake package files without CMake.
//!
//! Only what such generated files use is evaluated. Anything else that could change an answer is an error with its
//! line, and is never skipped.

mod config;
mod exports;
mod link_items;
mod script;
mod syntax;
mod variables;

pub(crate) use config::{Config, Export, package_version};
pub(crate) use exports::{locations, read_graph};
