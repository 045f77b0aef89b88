#![doc = include_str!("../README.md")]

mod bitcode;
mod definitions;
#[cfg(feature = "demangle")]
mod demangle;
mod error;
mod exports;
mod module;
mod native;
mod reader;
mod relaxation;

pub use bitcode::signatures::signatures;
pub use bitcode::symbol_table::count_modules;
pub use definitions::definitions;
#[cfg(feature = "demangle")]
pub use demangle::{demangle, demangle_like_llvm};
pub use error::{Error, ErrorKind};
pub use exports::Exports;
pub use module::{Format, Module, Symbol};
pub use reader::{Reader, thin_members};
pub use relaxation::repair_relaxations;
