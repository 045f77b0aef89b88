//! What the partition decides: which pieces there are, and what each has.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::ir::{Binding, ItemId};
use crate::obstacle::Obstacle;
use crate::store::{Store, damaged, decode, encode, write_store};

/// The dyndep file of a library. The pieces are in the order of the last link.
pub(crate) type Verdict = Result<Vec<Piece>, Obstacle>;

/// A hash of some [`Contents`], in hexadecimal digits.
const DIGEST_LENGTH: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Piece {
    /// The name of its files.
    pub name: String,
    /// What it is of, for people.
    pub title: String,
    pub side: Side,
    /// The name of the pieces that it is linked with before the last link.
    pub group: String,
    /// That of its contents.
    pub digest: String,
    /// The positions of the inputs that it has something of.
    pub inputs: Vec<usize>,
    /// About how many instructions `opt` will have to work on.
    pub work: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Side {
    /// It defines what the library exports.
    Exported,
    /// It defines what is internal to the library, but needed by several pieces. The last link makes
    /// that internal again, and drops what every piece has inlined.
    Shared,
}

impl Side {
    pub fn word(self) -> &'static str {
        match self {
            Self::Exported => "exported",
            Self::Shared => "shared",
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Contents {
    /// The lines for the target, and any assembly.
    pub target: String,
    /// The lines for the module flags and other named metadata.
    pub metadata: String,
    /// How many nodes those number.
    pub metadata_count: u32,
    pub has_typed_pointers: bool,
    pub parts: Vec<Part>,
}

/// What a piece has of one input.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Part {
    pub stem: String,
    pub has_unit_lists: bool,
    pub globals: Vec<Entry>,
    pub lists: Vec<ListPart>,
    /// By position in the input's summary.
    pub bindings: Vec<(u32, Binding)>,
}

/// A definition or a declaration.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub item: ItemId,
    pub pointer_type: ItemId,
    pub name: String,
    pub prefix: String,
    pub unnamed_addr: String,
    pub comdat: Option<String>,
    pub annotations: Vec<(String, ItemId)>,
}

/// One input's elements of a list such as `llvm.global_ctors`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ListPart {
    pub name: String,
    /// Its place among the piece's others, in link order.
    pub rank: usize,
    pub count: u32,
    pub elements: ItemId,
    /// The list's line, but for its length and its elements.
    pub frame: ItemId,
}

impl Contents {
    /// Its digest, and its value in the store, which starts with that.
    pub fn encoded(&self) -> (String, Vec<u8>) {
        let bytes = encode(self);
        let digest = blake3::hash(&bytes).to_hex()[..DIGEST_LENGTH].to_owned();
        let value = [digest.as_bytes(), &bytes].concat();
        (digest, value)
    }

    pub fn write_all(path: &Path, mut values: Vec<Vec<u8>>) -> io::Result<()> {
        values.sort_unstable();
        write_store(path, &values)
    }

    /// A step names its contents by their digest, so it does not rerun when only others change.
    pub fn read(path: &Path, digest: &str) -> io::Result<Self> {
        let mut store = Store::open(path)?;
        let (mut low, mut high) = (0, store.count);
        while low < high {
            let middle = low.midpoint(high);
            let found = store.bytes(middle, DIGEST_LENGTH as u64)?;
            match found[..].cmp(digest.as_bytes()) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Greater => high = middle,
                std::cmp::Ordering::Equal => {
                    return decode(&store.bytes(middle, u64::MAX)?[DIGEST_LENGTH..]);
                }
            }
        }
        Err(damaged())
    }
}
