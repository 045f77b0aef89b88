//! The crate's error.

use std::fmt::{self, Display};

use llvm_components_resolver as resolver;

/// A failure, worded to be shown as it is. `Debug` prints the same text on lines of its own, for `unwrap`.
#[derive(Clone)]
pub struct Error {
    kind: Option<resolver::ErrorKind>,
    message: String,
}

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self {
            kind: None,
            message: message.to_string(),
        }
    }

    pub(crate) fn with_advice(self, advice: impl Display) -> Self {
        Self {
            message: format!("{}\n{advice}", self.message),
            ..self
        }
    }

    /// The class of the failure, if it lies in LLVM's installation or in a component's name.
    pub fn kind(&self) -> Option<resolver::ErrorKind> {
        self.kind
    }
}

impl From<resolver::Error> for Error {
    fn from(error: resolver::Error) -> Self {
        Self {
            kind: Some(error.kind()),
            message: error.to_string(),
        }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "\n{self}")
    }
}

impl std::error::Error for Error {}
