//! Why the lists of a tree give no sources.

use std::fmt::{self, Display};
use std::path::Path;

use llvm_components_support::Failure;

/// A list that cannot be read, or that names a missing file. `Debug` reads like `Display`.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct Error(pub(crate) Failure<ErrorKind>);

/// What kind of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A list cannot be read. The source is the system's error.
    Io,
    /// A list is larger than [`MAX_LIST_SIZE`](crate::MAX_LIST_SIZE).
    TooLarge,
    /// A list is not UTF-8 text.
    NotText,
    /// A layer has no list, but has a file with nearly that name, such as `sources.txt`.
    MisnamedList,
    /// A list names a file that does not exist.
    MissingSource,
}

impl Error {
    /// What kind it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind()
    }

    /// The list at fault.
    pub fn file(&self) -> Option<&Path> {
        self.0.file()
    }

    /// The line in that list, counted from 1, if one line is at fault.
    pub fn line(&self) -> Option<u32> {
        self.0.line()
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}
