//! Why a table or a selection is refused.

use std::fmt::{self, Display};

/// A table that contradicts itself, or a name that it lacks. `Debug` reads like `Display`.
///
/// A table is made in memory, so this has no file or line. [`Error::name`] tells the place.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    name: String,
    message: String,
}

/// What kind of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The table lists a target, a device or an alias twice.
    Duplicate,
    /// The table has no target of this name.
    UnknownTarget,
    /// The table has no device or alias of this name.
    UnknownDevice,
    /// The target is marked as [unavailable](crate::Target::unavailable).
    UnavailableTarget,
    /// The device belongs to a target that was not selected.
    DeviceOfOtherTarget,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, name: &str, message: String) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            message,
        }
    }

    /// What kind it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The target, device or alias that is at fault.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}
