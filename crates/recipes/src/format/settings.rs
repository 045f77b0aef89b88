//! The keys of one table: a library's, a step's or a target's.

use llvm_components_pipeline::Word;

use crate::Result;
use crate::error::{Place, unknown};
use crate::language::{Bindings, Condition, Mention, Node, Words};

/// The keys that take `true`, `false` or a condition.
#[rustfmt::skip]
pub(super) const TRUTHS: [&str; 9] = [
    "internalize", "only-needed", "backend", "copy", "stdout", "each", "depfile", "per-device",
    "pure",
];

/// The keys that take a table of values. Any other key takes words.
pub(super) const TABLES: [&str; 3] = ["matrix", "values", "environment"];

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub place: Place,
    pub condition: Condition,
    /// An entry of one of the [`TABLES`] has a key such as `matrix.size`.
    values: Vec<(String, Words)>,
    /// The placeholders `library.NAME` that it has outside `sources`. Their files are inputs of its
    /// actions.
    pub mentioned_libraries: Vec<String>,
}

impl Settings {
    /// A step that is only a name has no keys.
    pub(super) fn parse(node: &Node, mentions: &mut Vec<Mention>) -> Result<Self> {
        let mut values = Vec::new();
        let mut mentioned_libraries = Vec::new();
        for (key, node) in node.entries().unwrap_or_default() {
            let earlier = mentions.len();
            match key.as_str() {
                "step" | "steps" | "when" | "unless" => {}
                key if TRUTHS.contains(&key) => {
                    values.push((key.to_owned(), Words::parse_truth(node, mentions)?));
                }
                key if TABLES.contains(&key) => {
                    for (name, node) in node.entries()? {
                        values.push((format!("{key}.{name}"), Words::parse_any(node, mentions)?));
                    }
                }
                key => values.push((key.to_owned(), Words::parse(node, mentions)?)),
            }
            for mention in &mentions[earlier..] {
                if key != "sources" && mention.library().is_some() {
                    mentioned_libraries.push(mention.name.clone());
                }
            }
        }
        Ok(Self {
            place: node.place.clone(),
            condition: Condition::of(node, mentions)?,
            values,
            mentioned_libraries,
        })
    }

    pub fn get(&self, key: &str) -> Option<&Words> {
        let (_, words) = self.values.iter().find(|(other, _)| other == key)?;
        Some(words)
    }

    pub fn required(&self, key: &str) -> Result<&Words> {
        let missing = || self.place.error(format!("this step needs `{key}`; add it"));
        self.get(key).ok_or_else(missing)
    }

    /// The entries of one of the [`TABLES`].
    pub fn table<'a>(&'a self, key: &'a str) -> impl Iterator<Item = (&'a str, &'a Words)> {
        self.values.iter().filter_map(move |(whole_key, words)| {
            let name = whole_key.strip_prefix(key)?.strip_prefix('.')?;
            Some((name, words))
        })
    }

    /// The one word of a key, if it is there and gives any.
    pub fn word(&self, key: &str, bindings: &dyn Bindings) -> Result<Option<Word>> {
        match self.get(key) {
            Some(words) => words.optional(bindings),
            None => Ok(None),
        }
    }

    /// As [`Self::keyword`], but a key that is there must give a word.
    pub fn filled_keyword<T: Copy>(
        &self,
        key: &str,
        what: &str,
        meanings: &[(&str, T)],
        bindings: &dyn Bindings,
    ) -> Result<Option<T>> {
        if let Some(words) = self.get(key) {
            words.one(bindings)?;
        }
        self.keyword(key, what, meanings, bindings)
    }

    /// The meaning of a key that takes one of a few words. `what` says what such a word is.
    pub fn keyword<T: Copy>(
        &self,
        key: &str,
        what: &str,
        meanings: &[(&str, T)],
        bindings: &dyn Bindings,
    ) -> Result<Option<T>> {
        let Some(words) = self.get(key) else {
            return Ok(None);
        };
        let Some(word) = words.optional(bindings)? else {
            return Ok(None);
        };
        match meanings.iter().find(|(name, _)| **name == *word) {
            Some(&(_, meaning)) => Ok(Some(meaning)),
            None => {
                let known = meanings.iter().map(|(name, _)| *name);
                Err(words.place.error(unknown(what, &word, known)))
            }
        }
    }
}
