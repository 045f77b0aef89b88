//! The crate's error.

use std::io;
use std::path::{Path, PathBuf};

use llvm_components_symbols as symbols;

/// Why libraries cannot be compared. Its message is complete.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or a folder cannot be read, or `llvm-dis` cannot be run.
    #[error("cannot {verb} {}: {cause}", path.display())]
    Io {
        /// What was tried, such as `read`.
        verb: &'static str,
        /// That file.
        path: PathBuf,
        /// What the system said.
        #[source]
        cause: io::Error,
    },
    /// Its symbols are damaged.
    #[error(transparent)]
    Symbols(#[from] symbols::Error),
    /// `llvm-dis` has refused it.
    #[error("llvm-dis cannot read {}: {message}", path.display())]
    Refused {
        /// The library.
        path: PathBuf,
        /// What `llvm-dis` printed.
        message: String,
    },
    /// A file and a folder were to be compared.
    #[error("one is a folder and the other is not; name two libraries, or two folders")]
    FileAndFolder,
    /// Two folders were to be compared, and they have no library.
    #[error("neither folder has a finished library")]
    NoLibraries,
}

pub(crate) fn io_error(verb: &'static str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Io {
        verb,
        path: path.to_owned(),
        cause,
    }
}
