//! What the flags of compilers, linkers and LLVM's tools mean.

mod recorded_paths;
mod table;
mod uncacheable;

pub use recorded_paths::*;
pub(crate) use table::{Flag, FlagKind, kind_of};
pub use table::{depends_on_processor, may_precede_path};
pub(crate) use uncacheable::uses_module_cache;
