#![doc = include_str!("../README.md")]

mod build;
mod cmake;
mod dyndep;
mod error;
mod export;
mod host;
mod logs;
mod manifest;
mod paths;
mod syntax;
mod tools;
mod translate;

pub use build::Build;
pub use cmake::Builtins;
pub use error::{Error, ErrorKind};
pub use export::{export, is_exported};
pub use llvm_components_pipeline as pipeline;
pub use manifest::Manifest;
pub use tools::{Tool, ToolSummary};

type Result<T> = std::result::Result<T, Error>;
