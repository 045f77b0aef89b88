//! Why a build cannot start. A command that fails is an [`Event`](crate::Event), not this.

use std::fmt::Display;
use std::io;

use llvm_components_support::{Failure, impl_error};

use crate::fs::Word;

/// A plan that cannot be run, worded to be shown as it is. `Debug` reads like `Display`.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    failure: Failure<ErrorKind>,
    paths: Vec<Word>,
}

impl_error!(failure);

/// What kind of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The system refused something, such as writing in the root or starting a thread.
    Io,
    /// An action has no output.
    NoOutput,
    /// Two actions make one file.
    DuplicateOutput,
    /// Some actions need each other.
    Cycle,
    /// An input or a goal is missing, and no action makes it.
    Missing,
    /// An action would overwrite a source.
    OutputIsSource,
    /// A dyndep file cannot be used.
    Dyndep,
}

impl Error {
    /// `origin` is the file and the line that the action at fault comes from.
    pub(crate) fn new(origin: &Option<(Word, u32)>, kind: ErrorKind, message: String) -> Self {
        let mut failure = Failure::new(kind, message);
        if let Some((file, line)) = origin {
            failure = failure.at(&**file, *line);
        }
        let paths = Vec::new();
        Self { failure, paths }
    }

    /// The error of a [`DyndepLoader`](crate::DyndepLoader), for this line of this file.
    pub fn in_dyndep(file: &str, line: u32, message: impl Into<String>) -> Self {
        let origin = Some((file.into(), line));
        Self::new(&origin, ErrorKind::Dyndep, message.into())
    }

    pub(crate) fn about(mut self, paths: impl IntoIterator<Item: Into<Word>>) -> Self {
        self.paths = paths.into_iter().map(Into::into).collect();
        self
    }

    /// A file could not be read or written.
    pub fn io(what: impl Display, cause: io::Error) -> Self {
        let mut error = Self::new(&None, ErrorKind::Io, format!("{what}: {cause}"));
        error.failure = error.failure.caused_by(cause);
        error
    }

    /// The files that it is about: those of a cycle, an output that is made twice, or a missing
    /// file and then any output that needs it.
    pub fn paths(&self) -> &[Word] {
        &self.paths
    }
}
