//! Reads the CMake package files of LLVM and of the projects on it without CMake.
//!
//! Only what such generated files use is evaluated. Anything else that could change an answer is an
//! error with its line, and is never skipped.

// These know the CMake language, and nothing of LLVM.
mod link_items;
mod properties;
mod script;
mod syntax;
mod variables;

// These know the files of a package.
mod config;
mod export_file;
mod libraries;
mod locations;
mod package_config;

pub(crate) use config::{Config, Export, package_version};
pub(crate) use libraries::{extend_graph, read_graph};
pub(crate) use locations::locations;
pub(crate) use package_config::PackageConfig;
