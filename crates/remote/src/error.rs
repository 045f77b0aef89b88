//! What can go wrong, by what the caller should do about it.

use std::fmt::{self, Display};
use std::time::Duration;

use bazel_remote_apis::google::rpc;
use tonic::{Code, Status};
use tonic_types::StatusExt;

/// The longest pause that a server can ask for.
const MAX_RETRY_DELAY: Duration = Duration::from_secs(3600);

/// A failure. Its message is complete, and is one line.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    pub(crate) message: String,
    retry_delay: Option<Duration>,
}

/// The kinds of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options make no sense.
    Options,
    /// The server cannot be reached, or is too slow or asks for a pause. Connect again later.
    Unavailable,
    /// The server does not allow this kind of call, or cannot serve it.
    Refused,
    /// The server does not accept the headers. A newer token may help.
    Unauthenticated,
    /// The server has no worker for a job's platform.
    NoWorker,
    /// The server has sent something that is damaged, or that the specification forbids.
    Corrupt,
    /// The server no longer has something.
    Missing,
    /// Only this value or this job is at fault.
    Isolated,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// What one try of a call gives.
pub(crate) type Reply<T> = std::result::Result<T, Status>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self {
            kind,
            message: message.to_string(),
            retry_delay: None,
        }
    }

    pub(crate) fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn corrupt(what: impl Display) -> Self {
        Self::new(ErrorKind::Corrupt, format!("it sent {what}"))
    }

    fn of_code(code: Code, text: &str) -> Self {
        let kind = match code {
            Code::NotFound => ErrorKind::Missing,
            Code::Unavailable | Code::Cancelled | Code::DeadlineExceeded => ErrorKind::Unavailable,
            Code::Unauthenticated => ErrorKind::Unauthenticated,
            Code::PermissionDenied | Code::Unimplemented => ErrorKind::Refused,
            _ => ErrorKind::Isolated,
        };
        if text.is_empty() {
            return Self::new(kind, format!("{code:?}"));
        }
        Self::new(kind, format!("{code:?}: {text}"))
    }

    /// For the status of one blob or one job, which says nothing of the server.
    pub(crate) fn of_item(status: &rpc::Status) -> Self {
        let error = Self::of_code(status.code.into(), &status.message);
        match error.kind {
            ErrorKind::Missing | ErrorKind::Unauthenticated => error,
            _ => error.with_kind(ErrorKind::Isolated),
        }
    }

    /// For the status of one blob of a batch.
    pub(crate) fn check(status: Option<&rpc::Status>) -> Result<()> {
        match status {
            Some(status) if status.code != 0 => Err(Self::of_item(status)),
            _ => Ok(()),
        }
    }

    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether other values and jobs are unaffected by it.
    pub fn is_isolated(&self) -> bool {
        matches!(
            self.kind,
            ErrorKind::Isolated | ErrorKind::Corrupt | ErrorKind::Missing
        )
    }

    /// How long the server has asked to be left alone.
    pub fn retry_delay(&self) -> Option<Duration> {
        self.retry_delay
    }
}

/// The delay in a status's `google.rpc.RetryInfo`.
pub(crate) fn retry_delay_of(status: &Status) -> Option<Duration> {
    let delay = status.get_details_retry_info()?.retry_delay?;
    Some(delay.min(MAX_RETRY_DELAY))
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        // Only the innermost cause says what happened, such as a certificate that is not trusted.
        let first = std::error::Error::source(&status);
        if let Some(cause) = std::iter::successors(first, |cause| cause.source()).last() {
            return Self::new(ErrorKind::Unavailable, cause);
        }
        let mut error = Self::of_code(status.code(), status.message());
        error.retry_delay = retry_delay_of(&status);
        if error.retry_delay.is_some() && error.kind == ErrorKind::Isolated {
            error.kind = ErrorKind::Unavailable;
        }
        error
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
