//! Why the lists of a tree give no sources.

use llvm_components_support::{Failure, impl_error};

/// A list that cannot be read, or that names a missing file. `Debug` reads like `Display`.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(pub(crate) Failure<ErrorKind>);

impl_error!(0);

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
