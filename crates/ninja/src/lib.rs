//! Builds a `build.ninja`, turns one into a [`Plan`](llvm_components_pipeline::Plan), and turns a
//! plan into one.
//!
//! ```
//! use llvm_components_ninja::Build;
//! use llvm_components_ninja::pipeline::Executor;
//!
//! let folder = tempfile::tempdir()?;
//! let manifest = "rule say\n  command = echo $word > $out\nbuild a: say\n  word = hello\n";
//! std::fs::write(folder.path().join("build.ninja"), manifest)?;
//!
//! let mut build = Build::new(folder.path(), |name| std::env::var_os(name))?;
//! let summary = build.run(&Executor::new(), &mut |_event| {})?;
//! assert!(summary.succeeded());
//! assert_eq!(std::fs::read_to_string(folder.path().join("a"))?, "hello\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Build`] does all that `ninja` does. [`Manifest`] only reads, for a caller that wants the plan.

mod build;
mod cmake;
mod error;
mod export;
mod log;
mod manifest;
mod paths;
mod syntax;
mod translate;

pub use build::Build;
pub use cmake::Builtins;
pub use error::{Error, ErrorKind};
pub use export::export;
pub use llvm_components_pipeline as pipeline;
pub use manifest::Manifest;

type Result<T> = std::result::Result<T, Error>;
