//! Why a manifest cannot be read, built or written.

use std::fmt::{self, Display};
use std::io;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;

use llvm_components_pipeline::{self as pipeline, Word};
use llvm_components_support::closest;

/// A file and a line in it.
pub(crate) type Origin = (Word, u32);

/// A failure, worded to be shown as it is. `Debug` reads like `Display`.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    origin: Option<Origin>,
    message: String,
    paths: Vec<Word>,
    cause: Option<Cause>,
}

#[derive(Clone)]
enum Cause {
    Io(Arc<AssertUnwindSafe<io::Error>>),
    Plan(Box<pipeline::Error>),
}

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
    /// A tool was given arguments that it does not take.
    Usage,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            origin: None,
            message: message.into(),
            paths: Vec::new(),
            cause: None,
        }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub(crate) fn io(what: impl Display, cause: io::Error) -> Self {
        let mut error = Self::new(ErrorKind::Io, format!("{what}: {cause}"));
        error.cause = Some(Cause::Io(Arc::new(AssertUnwindSafe(cause))));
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

    /// The same error for the executor. `origin` is its place, unless it has one.
    pub(crate) fn into_amendment(self, origin: Origin) -> pipeline::Error {
        let (file, line) = self.origin.unwrap_or(origin);
        pipeline::Error::in_dyndep(&file, line, self.message)
    }

    /// Gives it a place, unless it has one.
    pub(crate) fn at(mut self, origin: &Origin) -> Self {
        self.origin.get_or_insert_with(|| origin.clone());
        self
    }

    /// What kind it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The manifest file at fault, as seen from the build folder.
    pub fn file(&self) -> Option<&Path> {
        match (&self.origin, &self.cause) {
            (Some((file, _)), _) => Some(Path::new(&**file)),
            (None, Some(Cause::Plan(cause))) => cause.file(),
            (None, _) => None,
        }
    }

    /// For an unknown target: its name, and then any that may have been meant.
    pub fn paths(&self) -> &[Word] {
        &self.paths
    }

    /// The line in that file.
    pub fn line(&self) -> Option<u32> {
        match (&self.origin, &self.cause) {
            (Some((_, line)), _) => Some(*line),
            (None, Some(Cause::Plan(cause))) => cause.line(),
            (None, _) => None,
        }
    }
}

impl From<pipeline::Error> for Error {
    fn from(cause: pipeline::Error) -> Self {
        let mut error = Self::new(ErrorKind::Plan, cause.to_string());
        error.cause = Some(Cause::Plan(Box::new(cause)));
        error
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
        match self.cause.as_ref()? {
            Cause::Io(cause) => Some(&cause.0),
            Cause::Plan(cause) => Some(&**cause),
        }
    }
}
