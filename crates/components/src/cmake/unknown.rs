//! What cannot be known without running CMake.
//!
//! An unknown value spreads to all that is made from it. It becomes an error only when a query
//! needs it.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use llvm_components_support::line_at;

use crate::fs::text;
use crate::{Error, ErrorKind};

/// A place in a CMake file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub file: Arc<Path>,
    pub offset: usize,
}

impl Place {
    pub fn unknown(&self, reason: impl Display) -> UnknownValue {
        UnknownValue {
            place: self.clone(),
            reason: reason.to_string().into(),
        }
    }

    /// The value of something that is valid CMake but is not evaluated here, such as "a loop".
    pub fn needs_cmake(&self, what: impl Display) -> UnknownValue {
        self.unknown(format!("{what} cannot be followed without CMake"))
    }

    /// The error for a file that CMake would refuse too.
    pub fn damage(&self, problem: impl Display) -> Error {
        let error = self.locate(Error::malformed(problem));
        error.advise_below("restore the file, or install this LLVM again")
    }

    /// Most places never become an error, so the line is counted only now.
    fn locate(&self, error: Error) -> Error {
        let text = text::read(&self.file).unwrap_or_default();
        let offset = self.offset.min(text.trim_end().len());
        error.at(&self.file, line_at(text.as_bytes(), offset))
    }
}

/// Stands in for a value, and says where and why it became unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct UnknownValue {
    place: Place,
    reason: Arc<str>,
}

impl UnknownValue {
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// `subject` is what depends on it.
    pub fn error(&self, subject: impl Display) -> Error {
        let problem = format!("{}, and {subject} depends on it", self.reason);
        let error = self
            .place
            .locate(Error::new(ErrorKind::Unsupported, problem));
        error.advise_below(
            "other queries still work; for this one, write that part of the file out as its result",
        )
    }
}

/// A value, or why it is not known.
pub(crate) type Known<T> = Result<T, UnknownValue>;
