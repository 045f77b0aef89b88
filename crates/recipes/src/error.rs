//! The crate's error, and the place in a recipe that one points at.

use std::fmt::Display;
use std::io;
use std::path::Path;

use llvm_components_pipeline::Word;
use llvm_components_support::{Failure, abridged, closest, impl_error};

/// The most valid names that a message lists.
const MAX_SHOWN: usize = 100;

/// A failure, worded to be shown as it is. `Debug` reads like `Display`.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Failure<ErrorKind>);

impl_error!(0);

/// What kind of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or a folder cannot be read or written.
    Io,
    /// The recipe is not TOML, or not UTF-8.
    Syntax,
    /// The recipe has a `format` that only a later release reads.
    UnsupportedFormat,
    /// The recipe has a wrong key, value or placeholder, or contradicts itself.
    Invalid,
    /// The recipe, one of its values or its plan is past a limit.
    TooLarge,
    /// [`Recipe::set`](crate::Recipe::set) was given an unknown option or an unfit value.
    BadOption,
    /// A target or a device cannot be selected. The source is a
    /// [`devices::Error`](crate::devices::Error).
    BadSelection,
    /// The source folder, the output folder or a path in one cannot be used. A source folder that
    /// does not exist is [`Io`](Self::Io).
    BadFolder,
    /// A file or a layer that the recipe or a list names is not in the tree.
    MissingSource,
    /// A `SOURCES` list cannot be used. The source is a [`sources::Error`](crate::sources::Error).
    BadList,
    /// A program that the plan needs is not installed.
    MissingTool,
    /// The devices were `auto`, and no GPU was found.
    NoGpu,
    /// The LLVM lacks what the recipe asks of it. The source is a
    /// [`resolver::Error`](crate::resolver::Error).
    Llvm,
    /// A library, an output or a value of an axis was asked for that the plan does not have.
    BadGoal,
    /// No recipe was named, and the source folder has no `llvm-components.toml`.
    NoRecipe,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, problem: impl Display) -> Self {
        Self(Failure::new(kind, problem))
    }

    /// Another crate's error, in its own words.
    pub(crate) fn wrapping(
        kind: ErrorKind,
        cause: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        Self(Failure::new(kind, &cause).caused_by(cause))
    }

    /// The message is `cannot VERB PATH: CAUSE`.
    pub(crate) fn io(verb: &str, path: &Path, cause: io::Error) -> Self {
        Self(Failure::io(ErrorKind::Io, verb, path, cause))
    }

    /// Starts the message with `FILE:LINE: `.
    pub(crate) fn at(self, place: &Place) -> Self {
        Self(self.0.at(&*place.file, place.line))
    }

    /// Records a place that the message names already.
    pub(crate) fn about(self, file: Option<&Path>, line: Option<u32>) -> Self {
        Self(self.0.about(file, line))
    }

    pub(crate) fn advise_below(self, advice: impl Display) -> Self {
        Self(self.0.advise_below(advice))
    }
}

/// A line of a recipe.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Place {
    pub file: Word,
    pub line: u32,
}

impl Place {
    /// The recipe is [invalid](ErrorKind::Invalid) here.
    pub fn error(&self, problem: impl Display) -> Error {
        self.error_of(ErrorKind::Invalid, problem)
    }

    pub fn error_of(&self, kind: ErrorKind, problem: impl Display) -> Error {
        Error::new(kind, problem).at(self)
    }
}

/// The message "`name` is not WHAT", with the closest of the `known` names or else all of them.
pub(crate) fn unknown<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let advice = match closest(name, known.iter().copied()) {
        Some(close) => format!("did you mean `{close}`?"),
        None if known.is_empty() => "there are none".to_owned(),
        None => format!("the valid ones are: {}", abridged(&known, ", ", MAX_SHOWN)),
    };
    format!("`{name}` is not {what}; {advice}")
}
