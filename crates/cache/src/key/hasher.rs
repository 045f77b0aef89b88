//! The keys under which values are stored, and the hash that makes them.

use std::fmt::{self, Display};

use super::prefixes::Prefixes;

/// This goes into every key, and names the cache's own folder. It changes with any change to what
/// a key covers or to how a value is written, so that releases share a cache without meeting.
pub(crate) const FORMAT: &str = "llvm-components-2";

/// The folder of each format, the latest first. The keys of an earlier one lack some of what decides
/// a result, so nothing is taken from it, but it counts towards the size and is trimmed.
pub(crate) const ALL_FORMATS: [&str; 2] = [FORMAT, "llvm-components-1"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(pub [u8; 32]);

/// Hashes a list of parts so that no two lists look alike.
pub(crate) struct KeyHasher(Vec<u8>);

impl KeyHasher {
    pub fn new(kind: &str) -> Self {
        let mut hasher = Self(Vec::new());
        hasher.add(FORMAT);
        hasher.add(kind);
        hasher
    }

    pub fn add(&mut self, part: impl AsRef<[u8]>) {
        let part = part.as_ref();
        self.0.extend((part.len() as u64).to_le_bytes());
        self.0.extend_from_slice(part);
    }

    pub fn add_words(&mut self, words: &[impl AsRef<str>], prefixes: &Prefixes) {
        self.add((words.len() as u64).to_le_bytes());
        for word in words {
            self.add(prefixes.normalise(word.as_ref()));
        }
    }

    pub fn finish(self) -> Key {
        Key(*blake3::hash(&self.0).as_bytes())
    }
}

impl Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&blake3::Hash::from_bytes(self.0).to_hex())
    }
}
