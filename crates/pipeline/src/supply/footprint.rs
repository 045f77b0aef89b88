//! All that a pure action depends on, in terms that mean the same in another build folder.

use crate::Word;
use crate::state::Digest;

/// The files that decide what an action makes, as they are now. A path below the plan's root is
/// spelt from there.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Footprint {
    /// Its declared inputs, in order.
    pub inputs: Vec<Fingerprint>,
    /// Its programs, their libraries, and the other programs and settings that a compiler has. The
    /// first is its first program.
    pub tools: Vec<Fingerprint>,
    /// The files of its depfile, in the order of their paths.
    pub headers: Vec<Fingerprint>,
    /// The other files that those show it to read, such as an assembler's.
    pub implied: Vec<Fingerprint>,
    /// The files that a search for a header would find, but that it does not read. A file that
    /// would shadow a header shows here. So does a link for which GCC lists what it leads to.
    pub found: Vec<Fingerprint>,
    /// Whether it depends on more than all these, as with `__DATE__` or `-MMD`.
    pub reads_more: bool,
    /// Whether a source can put the path of a source in the output, as `__FILE__` does.
    pub spells_paths: bool,
}

/// A path, and what it leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fingerprint {
    /// The path. Any links in it are as the action would follow them.
    pub path: Word,
    /// What is there.
    pub kind: FileKind,
    /// For a file or a program, this is [`Fingerprint::digest_of`] its bytes.
    pub digest: [u8; 16],
}

impl Fingerprint {
    /// The first half of a BLAKE3 hash.
    pub fn digest_of(bytes: &[u8]) -> [u8; 16] {
        Digest::of(bytes).0
    }
}

/// What a path leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A file that cannot be run.
    File,
    /// A file that can.
    Program,
    /// Only a name for other files, whose content the digest stands for.
    Alias,
    /// Nothing.
    Missing,
    /// A folder or a device, whose content is unknown.
    Other,
}
