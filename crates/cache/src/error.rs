//! The error of a setting that makes no sense, or of a file that cannot be used.

use std::fmt::Display;
use std::io;
use std::path::Path;

use llvm_components_support::{Failure, impl_error};

/// A failure. Its message is complete, and never has a token in it.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Failure<ErrorKind>);

impl_error!(0);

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

    pub(crate) fn token(problem: impl Display) -> Self {
        Self::new(ErrorKind::Token, problem)
    }

    pub(crate) fn at(file: &Path, line: u32, problem: impl Display) -> Self {
        Self(Failure::new(ErrorKind::Setting, problem).at(file, line))
    }

    pub(crate) fn io(verb: &str, path: &Path, cause: io::Error) -> Self {
        Self(Failure::io(ErrorKind::Io, verb, path, cause))
    }
}
