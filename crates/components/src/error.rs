//! The crate's one error: a kind for programs and a whole message for people.

use std::fmt::{self, Display};
use std::path::Path;

/// What went wrong, for a caller that wants to react to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No usable LLVM is where it was looked for.
    NotFound,
    /// A file cannot be read.
    Io,
    /// A file or a value is cut short, too large or not understood.
    Malformed,
    /// A name is close to a component's, but is none.
    Misspelt,
    /// A name is like no component's.
    UnknownComponent,
    /// A name belongs to a target that this LLVM did not build.
    TargetNotBuilt,
    /// A name is a component in other releases of LLVM only.
    OtherRelease,
    /// A library that the request needs is not on disk.
    MissingLibrary,
    /// Libraries depend on each other, so they have no link order.
    Cycle,
    /// A catalog was asked for something that only an installation has.
    NeedsInstallation,
}

/// A failure, worded to be shown as it is. `Debug` prints the same text, since build scripts unwrap.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
        }
    }

    pub(crate) fn io(path: &Path, cause: impl Display) -> Self {
        Self::new(
            ErrorKind::Io,
            format!("cannot read {}: {cause}", path.display()),
        )
    }

    pub(crate) fn at_line(file: &Path, line: usize, problem: impl Display) -> Self {
        Self::new(
            ErrorKind::Malformed,
            format!("{}:{line}: {problem}", file.display()),
        )
    }

    /// The class of this failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}

/// The first few of `items`, so that a message stays one message however many there are.
pub(crate) fn abridged(items: &[impl Display], separator: &str, shown: usize) -> String {
    let first = items
        .iter()
        .take(shown)
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(separator);
    match items.len().saturating_sub(shown) {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
