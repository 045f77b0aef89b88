//! The names that a value mentions, and what gives them their words.

use std::rc::Rc;

use llvm_components_pipeline::Word;

use super::Alternative;
use crate::Result;
use crate::error::Place;

/// The words that a name stands for.
pub(crate) type Value = Rc<[Word]>;

/// What each name stands for. `place` is where the name is written, for errors.
pub(crate) trait Bindings {
    /// The value for a condition to test. It is empty for a tool that is not installed.
    fn value(&self, name: &str, place: &Place) -> Result<Value>;

    /// The value for a placeholder. A tool that is named here must be installed.
    fn required_value(&self, name: &str, place: &Place) -> Result<Value>;

    /// One copy of each word, however many actions have it.
    fn shared(&self, word: &str) -> Word;
}

/// A name in a placeholder or a condition. These are collected while a recipe is read, so that each
/// can be checked whether or not a build comes to it.
#[derive(Clone, Debug)]
pub(crate) struct Mention {
    pub name: String,
    pub place: Place,
    /// The part of a condition that this is the first test of.
    pub starts: Option<Alternative>,
}

impl Mention {
    pub fn new(name: &str, place: &Place) -> Self {
        Self {
            name: name.to_owned(),
            place: place.clone(),
            starts: None,
        }
    }

    /// The `NAME` of `library.NAME`.
    pub fn library(&self) -> Option<&str> {
        self.name.strip_prefix("library.")
    }
}

/// A value is true if it has a word other than `false`.
pub(super) fn is_true(words: &[Word]) -> bool {
    words.iter().any(|word| !matches!(&**word, "" | "false"))
}
