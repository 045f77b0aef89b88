//! The crate's error, and the place in a recipe that one points at.

use std::fmt::{self, Display};

use llvm_components_pipeline::Word;

/// A failure, worded to be shown as it is. `Debug` reads like `Display`.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self(message.to_string())
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}

/// A line of a recipe.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Place {
    pub file: Word,
    pub line: u32,
}

impl Place {
    pub fn error(&self, problem: impl Display) -> Error {
        Error(format!("{}:{}: {problem}", self.file, self.line))
    }
}

/// Says that `name` is no such thing, with a guess or else all that are.
pub(crate) fn unknown<'a>(
    kind: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str> + Clone,
) -> String {
    match (
        llvm_components_devices::closest(name, known.clone()),
        known.into_iter().collect::<Vec<_>>(),
    ) {
        (Some(close), _) => format!("`{name}` is not {kind}; did you mean `{close}`?"),
        (None, known) if known.is_empty() => format!("`{name}` is not {kind}; there are none"),
        (None, known) => format!(
            "`{name}` is not {kind}; the valid ones are: {}",
            known.join(", ")
        ),
    }
}
