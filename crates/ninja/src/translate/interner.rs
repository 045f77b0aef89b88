//! Keeps one copy of each word, since thousands of actions share most of theirs.

use foldhash::HashSet;
use llvm_components_pipeline::Word;

pub(super) struct Interner(pub HashSet<Word>);

impl Interner {
    pub fn get(&mut self, text: &str) -> Word {
        if let Some(word) = self.0.get(text) {
            return word.clone();
        }
        let word = Word::from(text);
        self.0.insert(word.clone());
        word
    }
}
