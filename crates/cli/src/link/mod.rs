//! The commands that ask about an LLVM. Each has a file with its flags and its output.

pub mod catalog;
pub mod classify;
pub mod doctor;
pub mod environment;
pub mod export;
pub mod graph;
pub mod list;
pub mod needs;
pub mod packages;
pub mod query;
pub mod stand_in;
pub mod why;

// Several commands share these.
mod json;
mod selection;
pub mod which;
