//! Why a manifest cannot be read, built or written.

use std::fmt::Display;
use std::io;
use std::path::Path;

use llvm_components_pipeline::{self as pipeline, Word};
use llvm_components_support::{Failure, closest, impl_error};

/// A file and a line in it.
pub(crate) type Location = (Word, u32);

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, worded to be shown as it is. `Debug` reads like `Display`.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    failure: Failure<ErrorKind>,
    /// The message without its location.
    problem: String,
    paths: Vec<Word>,
}

impl_error!(failure);

/// What kind of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or a folder cannot be read.
    Io,
    /// The manifest is broken, and Ninja would refuse it too.
    Invalid,
    /// The manifest may be sound, but uses a feature or passes a limit that Ninja alone can take.
    Unsupported,
    /// A target that was asked for is not in the manifest.
    UnknownTarget,
    /// The manifest's generator changes it every time.
    NeverSettles,
    /// The executor refused the plan. The source is its error.
    Plan,
    /// A plan has text that Ninja's syntax cannot hold.
    NotExportable,
    /// A command line or `NINJA_STATUS` has something that Ninja does not take.
    Usage,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, problem: impl Display) -> Self {
        Self {
            failure: Failure::new(kind, &problem),
            problem: problem.to_string(),
            paths: Vec::new(),
        }
    }

    pub(crate) fn invalid(problem: impl Display) -> Self {
        Self::new(ErrorKind::Invalid, problem)
    }

    pub(crate) fn unsupported(problem: impl Display) -> Self {
        Self::new(ErrorKind::Unsupported, problem)
    }

    pub(crate) fn io(what: impl Display, cause: io::Error) -> Self {
        let mut error = Self::new(ErrorKind::Io, format!("{what}: {cause}"));
        error.failure = error.failure.caused_by(cause);
        error
    }

    /// `name` is as it was typed, and `path` is to be compared with the `known` targets.
    pub(crate) fn unknown_target<'a>(
        name: &str,
        path: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Self {
        let meant = closest(path, known);
        let message = match meant {
            Some(meant) => format!("`{name}` is not a target; did you mean `{meant}`?"),
            None => format!("`{name}` is not a target"),
        };
        let mut error = Self::new(ErrorKind::UnknownTarget, message);
        error.paths.push(name.into());
        error.paths.extend(meant.map(Word::from));
        error
    }

    /// Gives it a location, unless it has one.
    pub(crate) fn at(mut self, (file, line): &Location) -> Self {
        if self.file().is_none() {
            self.failure = self.failure.at(&**file, *line);
        }
        self
    }

    /// The same error as the executor takes it from a dyndep file.
    pub(crate) fn into_dyndep_error(self) -> pipeline::Error {
        let file = self.file().unwrap_or(Path::new("")).to_string_lossy();
        pipeline::Error::in_dyndep(&file, self.line().unwrap_or(0), &self.problem)
    }

    /// The source, if it is of this type.
    pub(crate) fn cause<T: std::error::Error + 'static>(&self) -> Option<&T> {
        std::error::Error::source(self)?.downcast_ref()
    }

    /// For an unknown target: its name, and then any that may have been meant.
    pub fn paths(&self) -> &[Word] {
        &self.paths
    }
}

impl From<pipeline::Error> for Error {
    fn from(cause: pipeline::Error) -> Self {
        let mut error = Self::new(ErrorKind::Plan, &cause);
        let failure = error.failure.about(cause.file(), cause.line());
        error.failure = failure.caused_by(cause);
        error
    }
}
