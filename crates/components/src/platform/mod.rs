//! The machine that an LLVM is for, which need not be the one that this program runs on.

pub(crate) mod c_runtime;
pub(crate) mod naming;
mod triple;

pub(crate) use naming::{file_name_in, library_name};
pub(crate) use triple::{Machine, System, architecture, is_this_machine, normalize_triple};
