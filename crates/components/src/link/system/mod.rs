//! The libraries from outside LLVM that follow its own on a line.

pub(crate) mod entry;
pub(crate) mod line;
mod private_libraries;
pub(crate) mod static_executable;
