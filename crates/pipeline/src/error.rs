//! Why a build cannot start. A command that fails is an [`Event`](crate::Event), not this.

use std::fmt::{self, Display};
use std::io;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;

use crate::{Action, Word};

/// A plan that cannot be run, worded to be shown as it is. `Debug` reads like `Display`.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    origin: Option<(Word, u32)>,
    message: String,
    paths: Vec<Word>,
    cause: Option<Arc<AssertUnwindSafe<io::Error>>>,
}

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
    /// A file that amends actions cannot be used.
    Dyndep,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        Self {
            kind,
            origin: None,
            message,
            paths: Vec::new(),
            cause: None,
        }
    }

    pub(crate) fn at(action: &Action, kind: ErrorKind, message: String) -> Self {
        Self {
            origin: action.origin.clone(),
            ..Self::new(kind, message)
        }
    }

    /// The error of an [`DyndepLoader`](crate::DyndepLoader), for this line of this file.
    pub fn in_dyndep(file: &str, line: u32, message: impl Into<String>) -> Self {
        Self {
            origin: Some((file.into(), line)),
            ..Self::new(ErrorKind::Dyndep, message.into())
        }
    }

    pub(crate) fn about(mut self, paths: impl IntoIterator<Item: Into<Word>>) -> Self {
        self.paths = paths.into_iter().map(Into::into).collect();
        self
    }

    pub(crate) fn io(what: impl Display, cause: io::Error) -> Self {
        let mut error = Self::new(ErrorKind::Io, format!("{what}: {cause}"));
        error.cause = Some(Arc::new(AssertUnwindSafe(cause)));
        error
    }

    /// What kind it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file that the action at fault comes from, if its [origin](Action::origin) is known.
    pub fn file(&self) -> Option<&Path> {
        self.origin.as_ref().map(|(file, _)| Path::new(&**file))
    }

    /// The files that it is about: those of a cycle, an output that is made twice, or a missing
    /// file and then any output that needs it.
    pub fn paths(&self) -> &[Word] {
        &self.paths
    }

    /// The line in that file.
    pub fn line(&self) -> Option<u32> {
        self.origin.as_ref().map(|(_, line)| *line)
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.origin == other.origin && self.message == other.message
    }
}

impl Eq for Error {}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some((file, line)) = &self.origin {
            write!(formatter, "{file}:{line}: ")?;
        }
        formatter.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.cause.as_ref()?.0)
    }
}
