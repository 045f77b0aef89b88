//! Why a file gives no symbols.

use std::fmt::Display;
use std::io;
use std::path::Path;

use llvm_components_support::{Failure, impl_error};

/// A file that cannot be read, worded to be shown as it is. `Debug` reads like `Display`.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Failure<ErrorKind>);

impl_error!(0);

/// What kind of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The system cannot read it.
    Io,
    /// It is no object file, archive or bitcode.
    UnknownFormat,
    /// It is cut short or garbled.
    Damaged,
    /// It is an archive without an index.
    NoSymbolTable,
    /// It is of a kind that is not read, such as a universal binary.
    Unsupported,
}

/// An error before it is known which file it is about.
pub(crate) struct Fault {
    pub kind: ErrorKind,
    /// This follows the file's name.
    problem: String,
    advice: &'static str,
}

impl Fault {
    pub fn new(kind: ErrorKind, problem: impl Display, advice: &'static str) -> Self {
        Self {
            kind,
            problem: problem.to_string(),
            advice,
        }
    }

    pub fn damaged() -> Self {
        Self::new(
            ErrorKind::Damaged,
            "is cut short or damaged",
            "build it again",
        )
    }

    /// `label` is the path, or that and a member's name.
    pub fn of(self, path: &Path, label: impl Display) -> Error {
        let failure = Failure::new(self.kind, format!("{label} {}", self.problem));
        Error(failure.about(Some(path), None).advise(self.advice))
    }
}

impl From<object::Error> for Fault {
    fn from(_: object::Error) -> Self {
        Self::damaged()
    }
}

impl Error {
    /// The message without its advice.
    pub fn problem(&self) -> &str {
        self.0.problem()
    }

    /// What to do. The message ends with this.
    pub fn advice(&self) -> Option<&str> {
        self.0.advice()
    }

    pub(crate) fn io(path: &Path, cause: io::Error) -> Self {
        Self(Failure::io(ErrorKind::Io, "read", path, cause))
    }
}
