//! Hashes of files, and of anything else that a record must recognise.

use std::fs::File;
use std::io;

use serde::{Deserialize, Serialize};

/// The first half of a BLAKE3 hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Digest(pub [u8; 16]);

impl Digest {
    /// The value of a dependency on something that is not there.
    pub const NOTHING: Self = Self([0; 16]);

    /// The value of a dependency that changed while a command ran. No later one equals it.
    pub const UNKNOWN: Self = Self([0xff; 16]);

    pub fn of(bytes: &[u8]) -> Self {
        Self::of_hash(blake3::hash(bytes))
    }

    pub fn of_file(file: File) -> io::Result<Self> {
        let mut hasher = blake3::Hasher::new();
        io::copy(
            &mut io::BufReader::with_capacity(64 << 10, file),
            &mut hasher,
        )?;
        Ok(Self::of_hash(hasher.finalize()))
    }

    fn of_hash(hash: blake3::Hash) -> Self {
        Self(std::array::from_fn(|index| hash.as_bytes()[index]))
    }
}

/// What a path holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Content {
    Absent,
    /// A folder or a device. What is in one is not tracked.
    Opaque,
    Bytes(Digest),
}

impl Content {
    /// For hashing it as a part of a link's or an alias's content.
    pub fn to_bytes(self) -> [u8; 16] {
        match self {
            Self::Absent => [0; 16],
            Self::Opaque => [1; 16],
            Self::Bytes(digest) => digest.0,
        }
    }
}

/// Hashes a list of parts so that no two lists look alike.
#[derive(Default)]
pub(crate) struct ListHasher(Vec<u8>);

impl ListHasher {
    pub fn add(&mut self, part: impl AsRef<[u8]>) {
        let part = part.as_ref();
        self.0.extend((part.len() as u32).to_le_bytes());
        self.0.extend_from_slice(part);
    }

    /// Another list can then be started. The empty one has the default digest.
    pub fn finish(&mut self) -> Digest {
        if self.0.is_empty() {
            return Digest::default();
        }
        let digest = Digest::of(&self.0);
        self.0.clear();
        digest
    }
}
