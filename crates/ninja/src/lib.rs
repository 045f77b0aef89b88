//! Turns a `build.ninja` into a [`Plan`](llvm_components_pipeline::Plan), and a plan into a `build.ninja`.
//!
//! ```
//! use llvm_components_ninja::{Builtins, Manifest};
//! use llvm_components_pipeline::Executor;
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("build.ninja"), "rule say\n  command = echo $word > $out\nbuild a: say\n  word = hello\n")?;
//! let mut manifest = Manifest::read(folder.path(), "build.ninja", None)?;
//! manifest.select(&["a"])?;
//!
//! let mut executor = Executor::new();
//! executor.runner = &Builtins;
//! executor.run(manifest.plan(), &mut |_| {})?;
//! assert_eq!(std::fs::read_to_string(folder.path().join("a"))?, "hello\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod actions;
mod cmake;
mod export;
mod lexer;
mod manifest;
mod parser;
mod paths;
mod purity;
mod shell;
mod variables;

use std::fmt::{self, Display};

pub use cmake::Builtins;
pub use export::export;
pub use manifest::Manifest;

/// A failure, worded to be shown as it is. `Debug` reads like `Display`.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    fn at(file: &str, line: u32, problem: impl Display) -> Self {
        Self(format!("{file}:{line}: {problem}"))
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}

type Result<T> = std::result::Result<T, Error>;
