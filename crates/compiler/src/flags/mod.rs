//! What the flags of compilers, linkers and LLVM's tools mean.

mod recorded_paths;
mod table;
mod uncacheable;
mod variant;

pub use recorded_paths::*;
pub(crate) use table::{Flag, FlagKind, kind_of};
pub use table::{depends_on_processor, may_precede_path};
pub(crate) use uncacheable::uses_module_cache;
pub use variant::variant_in_flags;
