//! The keys of a library, a step or a target: how one is declared, and the values that a table has.

use llvm_components_pipeline::Word;

use crate::Result;
use crate::error::{Place, unknown};
use crate::language::{Bindings, Condition, Mentions, Node, Words};
use Takes::{List, Special};

/// A key's name, what it takes, and the description that the schema gives to editors.
#[derive(Clone, Copy)]
pub(super) struct Key(pub &'static str, pub Takes, pub &'static str);

#[derive(Clone, Copy)]
pub(super) enum Takes {
    /// A list of words.
    List,
    /// One of these words, unless a placeholder or a choice gives it.
    OneOf(&'static [&'static str]),
    /// `true`, `false` or a condition.
    Bool,
    /// A table of values.
    Table,
    /// Something that the table's own parser reads. `schema.rs` has its shape.
    Special,
}

pub(super) const WHEN: Key = Key("when", Special, "Placeholders, and what they must match.");
pub(super) const UNLESS: Key = Key(
    "unless",
    Special,
    "Placeholders, and what they must not match.",
);
pub(super) const BECAUSE: Key = Key("because", List, "The reason to give.");

/// Checks that `table` has no other keys than these. `of` says what kind of table it is.
pub(super) fn check_keys(table: &Node, of: &str, keys: &[Key]) -> Result<()> {
    let names: Vec<&str> = keys.iter().map(|Key(name, ..)| *name).collect();
    table.check_keys(of, &names)
}

#[derive(Clone, Debug)]
pub(crate) struct Keys {
    pub place: Place,
    pub condition: Condition,
    /// An entry of a nested table has a key such as `matrix.size`.
    values: Vec<(String, Words)>,
    /// The placeholders `library.NAME` that it has outside `sources`. Their files are inputs of its
    /// actions.
    pub mentioned_libraries: Vec<String>,
}

impl Keys {
    /// Those of a step that the planner adds by itself.
    pub fn empty(place: Place) -> Self {
        Self {
            place,
            condition: Condition::default(),
            values: Vec::new(),
            mentioned_libraries: Vec::new(),
        }
    }

    /// A step that is only a name has no keys.
    pub(super) fn parse(node: &Node, known: &[Key], mentions: &mut Mentions) -> Result<Self> {
        let mut values = Vec::new();
        let mut mentioned_libraries = Vec::new();
        for (key, node) in node.entries().unwrap_or_default() {
            let earlier = mentions.names.len();
            let Some(Key(_, takes, _)) = known.iter().find(|Key(name, ..)| name == key) else {
                continue;
            };
            match takes {
                List | Takes::OneOf(_) => values.push((key.clone(), Words::parse(node, mentions)?)),
                Takes::Bool => values.push((key.clone(), Words::parse_bool(node, mentions)?)),
                Takes::Table => {
                    for (name, node) in node.entries()? {
                        values.push((format!("{key}.{name}"), Words::parse_any(node, mentions)?));
                    }
                }
                Special => {}
            }
            for mention in &mentions.names[earlier..] {
                if key != "sources" && mention.library().is_some() {
                    mentioned_libraries.push(mention.name.clone());
                }
            }
        }
        Ok(Self {
            place: node.place.clone(),
            condition: mentions.parse_condition(node)?,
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

    /// The entries of a key that takes a table.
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
    pub fn nonempty_keyword<T: Copy>(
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
