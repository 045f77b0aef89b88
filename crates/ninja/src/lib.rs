#![doc = include_str!("../README.md")]

mod build;
mod cmake;
mod error;
mod export;
mod host;
mod log;
mod manifest;
mod paths;
mod syntax;
mod translate;

pub use build::Build;
pub use cmake::Builtins;
pub use error::{Error, ErrorKind};
pub use export::{export, is_exported};
pub use llvm_components_pipeline as pipeline;
pub use manifest::Manifest;

type Result<T> = std::result::Result<T, Error>;
