#![doc = include_str!("../README.md")]

mod bitcode;
mod bitstream;
mod definitions;
#[cfg(feature = "demangle")]
mod demangle;
mod error;
mod exports;
mod globals;
mod module;
mod native;
mod reader;
mod records;

pub use definitions::definitions;
#[cfg(feature = "demangle")]
pub use demangle::{demangle, demangle_like_llvm};
pub use error::{Error, ErrorKind};
pub use exports::Exports;
pub use module::{Format, Module, Symbol};
pub use reader::Reader;
