//! The error of a setting that makes no sense, or of a file that cannot be used.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use llvm_components_support::Failure;

/// A failure. Its message is complete, and never has a token in it.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Failure<ErrorKind>);

/// What kind of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting is malformed, or contradicts another.
    Setting,
    /// A token file or a credential helper gives no token.
    Token,
    /// A file cannot be read, written or run.
    Io,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, problem: impl Display) -> Self {
        Self(Failure::new(kind, problem))
    }

    pub(crate) fn setting(problem: impl Display) -> Self {
        Self::new(ErrorKind::Setting, problem)
    }

    pub(crate) fn at(file: &Path, line: u32, problem: impl Display) -> Self {
        Self(Failure::new(ErrorKind::Setting, problem).at(file, line))
    }

    pub(crate) fn io(verb: &str, path: &Path, cause: io::Error) -> Self {
        let problem = format!("cannot {verb} {}: {cause}", path.display());
        let failure = Failure::new(ErrorKind::Io, problem).about(Some(path), None);
        Self(failure.caused_by(cause))
    }

    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind()
    }

    /// The file at fault.
    pub fn file(&self) -> Option<&Path> {
        self.0.file()
    }

    /// The line in that file, counted from 1.
    pub fn line(&self) -> Option<u32> {
        self.0.line()
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(&self.0, formatter)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source()
    }
}
