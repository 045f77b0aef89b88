//! Finds the packages that are built on an LLVM, such as Clang, and adds them to its graph.

mod config_file;
pub(crate) mod load;
mod resource_dir;
mod search;
