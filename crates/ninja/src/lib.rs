#![doc = include_str!("../README.md")]

// A manifest goes from `syntax` through `translate` to a `manifest`, whose plan `build` runs.
// `tools` work on the syntax, and `export` goes the other way.

mod build;
mod cmake_steps;
mod error;
mod export;
mod host;
mod logs;
mod manifest;
mod paths;
mod shared_logs;
#[cfg(feature = "stand-in")]
pub mod stand_in;
mod syntax;
mod timings;
mod tools;
mod translate;

pub use build::Build;
#[doc(hidden)]
pub use cmake_steps::run_cmake_step;
use error::Result;
pub use error::{Error, ErrorKind};
pub use export::{export, is_exported};
pub use llvm_components_pipeline as pipeline;
pub use manifest::Manifest;
pub use tools::{Tool, ToolSummary};
