#![doc = include_str!("../README.md")]

// The way of the data: `pairs` matches the files of two folders, and `library` reads each. Its
// bitcode goes through `llvm_dis`, `parse`, `digests` and `whole`, and becomes `code`. `difference`
// compares.

mod code;
mod difference;
mod digests;
mod error;
mod folder;
mod library;
mod llvm_dis;
mod outline;
mod pairs;
mod parse;
mod whole;

pub use difference::{Change, Difference};
pub use error::Error;
pub use folder::libraries_in;
pub use library::Library;
pub use llvm_dis::llvm_to_read;
pub use pairs::{Comparison, Outcome, compare};
