//! The error of a setting that makes no sense, or of a folder that cannot be looked after.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use llvm_components_support::Failure;

/// A failure. Its message is complete, and never has a token in it.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Failure<()>);

impl Error {
    pub(crate) fn new(problem: impl Display) -> Self {
        Self(Failure::new((), problem))
    }

    pub(crate) fn at(file: &Path, line: u32, problem: impl Display) -> Self {
        Self(Failure::new((), problem).at(file, line))
    }

    pub(crate) fn of_file(verb: &str, path: &Path, cause: io::Error) -> Self {
        let problem = format!("cannot {verb} {}: {cause}", path.display());
        Self(Failure::new((), problem).caused_by(cause))
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(&self.0, formatter)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source()
    }
}
