//! The crate's error.

use std::fmt::Display;
use std::path::Path;

use llvm_components_resolver as resolver;
use llvm_components_support::{Failure, impl_error};

/// A failure, worded to be shown as it is. `Debug` prints the same text on lines of its own, for
/// `unwrap`.
#[derive(Clone)]
pub struct Error(Failure<ErrorKind>);

impl_error!(0, "\n{}\n");

/// Where an [`Error`] lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// In LLVM's installation or in a component's name. The source is the resolver's error.
    Llvm(resolver::ErrorKind),
    /// In a variable that is missing or wrong.
    Environment,
    /// In `[package.metadata.llvm-components]`.
    Metadata,
    /// In a path or a name that Cargo cannot be told of.
    Unprintable,
    /// In a recipe or its plan. The source is the error of the `recipes` or `pipeline` crate.
    Recipe,
    /// In one of a recipe's commands, which failed.
    Command,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, problem: impl Display) -> Self {
        Self(Failure::new(kind, problem))
    }

    /// Another crate's error, in its own words and with its own place.
    pub(crate) fn wrapping(
        kind: ErrorKind,
        cause: impl std::error::Error + Send + Sync + 'static,
        file: Option<&Path>,
        line: Option<u32>,
    ) -> Self {
        let failure = Failure::new(kind, &cause).about(file, line);
        Self(failure.caused_by(cause))
    }

    /// Starts the message with `FILE:LINE: `.
    #[cfg(feature = "metadata")]
    pub(crate) fn at(self, file: &Path, line: u32) -> Self {
        Self(self.0.at(file, line))
    }

    pub(crate) fn advise_below(self, advice: impl Display) -> Self {
        Self(self.0.advise_below(advice))
    }
}

impl From<resolver::Error> for Error {
    fn from(error: resolver::Error) -> Self {
        let kind = ErrorKind::Llvm(error.kind());
        Self::wrapping(kind, error.clone(), error.file(), error.line())
    }
}
