//! Why a toolchain cannot be installed or removed.

use std::fmt::Display;
use std::io;
use std::path::Path;

use llvm_components_support::{Failure, impl_error};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// A failure, worded to be shown as it is. `Debug` reads like `Display`.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Failure<ErrorKind>);

impl_error!(0);

/// What kind of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or a folder cannot be read or written.
    Io,
    /// The channel or its mirror cannot be read.
    Channel,
    /// The channel has no such toolchain, or none is installed.
    NoSuchVersion,
    /// A package cannot be downloaded or unpacked, or does not have its hash.
    Package,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, problem: impl Display) -> Self {
        Self(Failure::new(kind, problem))
    }

    /// For `map_err`.
    pub(crate) fn io(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self(Failure::io(ErrorKind::Io, verb, path, cause))
    }

    /// rattler wraps an error in several others, and the innermost says what happened.
    pub(crate) fn of_rattler(
        kind: ErrorKind,
        what: impl Display,
        cause: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        let mut innermost: &dyn std::error::Error = &cause;
        while let Some(source) = innermost.source() {
            innermost = source;
        }
        // reqwest ends its text with the URL, and a mirror's may hold a token.
        let text = innermost.to_string();
        let (text, _) = text.split_once(" for url (").unwrap_or((&text, ""));
        Self(Failure::new(kind, format!("{what}: {text}")).caused_by(cause))
    }

    pub(crate) fn advise(self, advice: impl Display) -> Self {
        Self(self.0.advise_below(advice))
    }
}
