//! Reads the CMake package files of LLVM and of the projects on it, without CMake.
//!
//! What such files usually do is evaluated. Anything else that could change an answer puts that
//! answer in doubt, and is never skipped.

// These know the CMake language, and nothing of LLVM.
mod assignments;
mod branches;
mod conditions;
mod doubt;
mod expressions;
mod patterns;
mod properties;
mod script;
mod syntax;
mod toolchain;
mod variables;

// These know the files of a package.
mod config;
mod export_file;
mod exported;
mod interpreter;
mod libraries;
mod locations;
mod package_config;

pub(crate) use config::{Config, package_version};
pub(crate) use doubt::Doubt;
pub(crate) use interpreter::Export;
pub(crate) use libraries::{GraphSource, extend_graph, read_graph};
pub(crate) use locations::locations;
pub(crate) use package_config::{PackageConfig, WantedVersion};
