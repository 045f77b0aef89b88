//! A stand-in for `llvm-config`, and the shim that binds it to one LLVM.
//!
//! It only arranges the usual answers in that program's way. What it resolves differently is
//! [`Policy::LlvmConfig`](crate::Policy::LlvmConfig).
//!
//! ```
//! use llvm_components_resolver::{Search, llvm_config};
//!
//! let arguments = ["--release", "19", "--version"].map(Into::into);
//! let output = llvm_config::run(Search::default(), &arguments, "", None);
//! assert!(output.succeeded && output.text.starts_with("19."));
//! ```

mod arguments;
mod shim;
mod stand_in;

pub use crate::read::binding::Binding;
pub use arguments::{CHOICE_FLAGS, NAME, name_suffix};
pub use shim::{shim_in_home, write_shim};
pub use stand_in::{Diagnostic, Output, run};
