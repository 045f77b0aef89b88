//! Reads a *bare* installation: one with headers and libraries, and no CMake files.
//!
//! The headers have the version and the targets. The catalog of the release has the libraries in
//! `llvm-config`'s order. The archives' symbols have the last word on what each library needs,
//! since even a patch release may add a dependency.

mod graph;
pub(crate) mod open;
mod settings;
mod system;
