//! The parts of an error. Each crate wraps them in an error type of its own.

use std::error::Error;
use std::fmt::{self, Display};
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A kind for programs, and a message for people: a problem, and perhaps advice.
///
/// The message is complete. It repeats the file, the line and the cause, so that showing it is
/// enough. `Debug` prints the same text, because build scripts unwrap.
#[derive(Clone)]
pub struct Failure<Kind> {
    kind: Kind,
    // Boxed, so that a `Result` stays small.
    parts: Box<Parts>,
}

#[derive(Clone, Default)]
struct Parts {
    problem: String,
    advice: Option<Advice>,
    file: Option<PathBuf>,
    line: Option<u32>,
    /// Shared, because the errors of other libraries can rarely be cloned.
    cause: Option<Arc<AssertUnwindSafe<Box<dyn Error + Send + Sync>>>>,
}

#[derive(Clone, PartialEq)]
enum Advice {
    SameLine(String),
    NextLine(String),
}

impl<Kind: Copy> Failure<Kind> {
    /// A failure with no place, advice or cause yet.
    pub fn new(kind: Kind, problem: impl Display) -> Self {
        let parts = Parts {
            problem: problem.to_string(),
            ..Parts::default()
        };
        Self {
            kind,
            parts: Box::new(parts),
        }
    }

    /// The message is `cannot VERB PATH: CAUSE`.
    pub fn io(kind: Kind, verb: &str, path: &Path, cause: std::io::Error) -> Self {
        let problem = format!("cannot {verb} {}: {cause}", path.display());
        let failure = Self::new(kind, problem).about(Some(path), None);
        failure.caused_by(cause)
    }

    /// Places it on a line of a file. The message then starts with `FILE:LINE: `.
    pub fn at(mut self, file: impl AsRef<Path>, line: u32) -> Self {
        let file = file.as_ref();
        self.parts.problem = format!("{}:{line}: {}", file.display(), self.parts.problem);
        self.about(Some(file), Some(line))
    }

    /// Records a place that the problem's text names already.
    pub fn about(mut self, file: Option<&Path>, line: Option<u32>) -> Self {
        self.parts.file = file.map(Path::to_owned);
        self.parts.line = line;
        self
    }

    /// Says what to do, after a semicolon. Any earlier advice becomes a part of the problem.
    pub fn advise(mut self, advice: impl Display) -> Self {
        self.parts.problem = self.to_string();
        self.parts.advice = Some(Advice::SameLine(advice.to_string()));
        self
    }

    /// The same, on a line of its own.
    pub fn advise_below(mut self, advice: impl Display) -> Self {
        self.parts.problem = self.to_string();
        self.parts.advice = Some(Advice::NextLine(advice.to_string()));
        self
    }

    /// Records the error that led to this one.
    pub fn caused_by(mut self, cause: impl Error + Send + Sync + 'static) -> Self {
        self.parts.cause = Some(Arc::new(AssertUnwindSafe(Box::new(cause))));
        self
    }

    /// Its kind.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The message without its last advice.
    pub fn problem(&self) -> &str {
        &self.parts.problem
    }

    /// What to do.
    pub fn advice(&self) -> Option<&str> {
        match self.parts.advice.as_ref()? {
            Advice::SameLine(advice) | Advice::NextLine(advice) => Some(advice),
        }
    }

    /// The file at fault.
    pub fn file(&self) -> Option<&Path> {
        self.parts.file.as_deref()
    }

    /// The line in that file, counted from 1.
    pub fn line(&self) -> Option<u32> {
        self.parts.line
    }
}

/// The causes are not compared. The message has their text.
impl<Kind: PartialEq> PartialEq for Failure<Kind> {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.parts.problem == other.parts.problem
            && self.parts.advice == other.parts.advice
    }
}

impl<Kind: Eq> Eq for Failure<Kind> {}

impl<Kind> Display for Failure<Kind> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let problem = &self.parts.problem;
        match &self.parts.advice {
            None => formatter.write_str(problem),
            Some(Advice::SameLine(advice)) => write!(formatter, "{problem}; {advice}"),
            Some(Advice::NextLine(advice)) => write!(formatter, "{problem}\n{advice}"),
        }
    }
}

impl<Kind> fmt::Debug for Failure<Kind> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl<Kind> Error for Failure<Kind> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        let cause = self.parts.cause.as_ref()?;
        Some(&*cause.0)
    }
}

/// Makes the calling crate's `Error` an error, given the field that holds its `Failure<ErrorKind>`.
/// A build script that only links then needs no crate of derive macros.
///
/// `Debug` prints the message alone, or else through the format that is given.
#[macro_export]
macro_rules! impl_error {
    ($field:tt) => {
        $crate::impl_error!($field, "{}");
    };
    ($field:tt, $debug:literal) => {
        impl Error {
            /// What kind it is.
            pub fn kind(&self) -> ErrorKind {
                self.$field.kind()
            }

            /// The file at fault, if there is one.
            pub fn file(&self) -> Option<&std::path::Path> {
                self.$field.file()
            }

            /// The line in that file, counted from 1, if one line is at fault.
            pub fn line(&self) -> Option<u32> {
                self.$field.line()
            }
        }

        impl std::fmt::Display for Error {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.$field, formatter)
            }
        }

        impl std::fmt::Debug for Error {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                write!(formatter, $debug, self)
            }
        }

        impl std::error::Error for Error {
            fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
                std::error::Error::source(&self.$field)
            }
        }
    };
}
