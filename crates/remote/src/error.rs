//! What can go wrong, by what the caller should do about it.

use std::fmt::{self, Display};

use bazel_remote_apis::google::rpc;
use tonic::Code;

/// A failure. Its message is complete, and is one line.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The kinds of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options make no sense.
    Options,
    /// The server cannot be reached, or is too slow. Every later call fails too.
    Unavailable,
    /// The server does not allow this kind of call, or cannot serve it.
    Refused,
    /// The server has sent something that the specification forbids.
    Corrupt,
    /// The server no longer has something.
    Missing,
    /// Only this value or this job is at fault.
    Isolated,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self {
            kind,
            message: message.to_string(),
        }
    }

    pub(crate) fn corrupt(what: impl Display) -> Self {
        Self::new(ErrorKind::Corrupt, format!("it sent {what}"))
    }

    pub(crate) fn of_code(code: Code, text: &str) -> Self {
        let kind = match code {
            Code::NotFound => ErrorKind::Missing,
            // These are also what a broken connection gives.
            Code::Unavailable | Code::Unknown | Code::Cancelled | Code::DeadlineExceeded => {
                ErrorKind::Unavailable
            }
            _ => ErrorKind::Refused,
        };
        Self::new(kind, format!("{code:?}: {text}"))
    }

    /// For the status of one part of an answer.
    pub(crate) fn check(status: Option<&rpc::Status>) -> Result<()> {
        match status {
            Some(status) if status.code != 0 => {
                Err(Self::of_code(status.code.into(), &status.message))
            }
            _ => Ok(()),
        }
    }

    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl From<tonic::Status> for Error {
    fn from(status: tonic::Status) -> Self {
        // Only the innermost cause says what happened, such as a certificate that is not trusted.
        let first = std::error::Error::source(&status);
        match std::iter::successors(first, |cause| cause.source()).last() {
            Some(cause) => Self::new(ErrorKind::Unavailable, cause),
            None => Self::of_code(status.code(), status.message()),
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
        Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}
