//! What gives a name in a placeholder or a condition its words.

use std::rc::Rc;

use llvm_components_pipeline::Word;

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
    fn intern(&self, word: &str) -> Word;
}

/// A value is true if it has a word other than `false`.
pub(super) fn is_true(words: &[Word]) -> bool {
    words.iter().any(|word| !matches!(&**word, "" | "false"))
}
