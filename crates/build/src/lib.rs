//! Links LLVM from a build script, without running `llvm-config`.
//!
//! ```toml
//! [package.metadata.llvm-components]
//! version = ">=17"
//! components = ["orcjit", "native"]
//! ```
//!
//! ```no_run
//! // In `main` of build.rs:
//! llvm_components_build::link().unwrap();
//! ```
//!
//! [`Link`] says the same in code, and can return the [`Directive`]s instead of printing them.
//!
//! # Features
//!
//! `metadata` (default) reads the table above. Without it a build script compiles under half as many crates.
//! `recipes` adds `Runtime`, which builds a recipe into `OUT_DIR`.

mod directive;
mod environment;
mod error;
mod link;
#[cfg(feature = "metadata")]
mod metadata;
#[cfg(feature = "recipes")]
mod runtime;

pub use directive::Directive;
pub use error::Error;
pub use link::{Link, Linked};
pub use llvm_components_resolver::{self as resolver, LinkMode};
#[cfg(feature = "recipes")]
pub use runtime::Runtime;

/// Links what `[package.metadata.llvm-components]` asks for: [`Link::from_metadata`], then [`Link::emit`].
#[cfg(feature = "metadata")]
pub fn link() -> Result<Linked, Error> {
    Link::from_metadata()?.emit()
}
