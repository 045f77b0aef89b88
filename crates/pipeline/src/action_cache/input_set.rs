//! All that an action depends on, in terms that mean the same in another build folder.

use crate::fs::{DependencyKind, Digest, Word};

/// The files that decide what an action makes, as they are now. A path below the plan's root or
/// below the base folder is spelt from the root.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InputSet {
    /// Its declared inputs, in order.
    pub inputs: Vec<FileDigest>,
    /// The programs of its commands, and their libraries. The first is its first program.
    pub tools: Vec<FileDigest>,
    /// All else, in order.
    pub dependencies: Vec<Dependency>,
}

/// Something that a run was seen to depend on, and what it is now.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Dependency {
    /// What of the subject counts.
    pub kind: DependencyKind,
    /// A path, or the name of a variable or a program.
    pub subject: Word,
    /// For a name that was absent from several folders, those.
    pub folders: Vec<Word>,
    /// For a file whose content counts, what is there.
    pub file_kind: FileKind,
    /// For such a file, this is as in a [`FileDigest`]. It is all zeros if there is nothing.
    /// For a side output it tells of a file in its place that the action has not made.
    pub digest: [u8; 16],
}

impl Dependency {
    /// One to [ask about](crate::CacheRequest::inspect).
    pub fn new(kind: DependencyKind, subject: impl Into<Word>) -> Self {
        Self {
            kind,
            subject: subject.into(),
            folders: Vec::new(),
            file_kind: FileKind::Other,
            digest: [0; 16],
        }
    }
}

/// A path, and what it leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileDigest {
    /// The path. Any links in it are as the action would follow them.
    pub path: Word,
    /// What is there.
    pub kind: FileKind,
    /// For a file or a program, this is [`FileDigest::digest_of`] its bytes.
    pub digest: [u8; 16],
}

impl FileDigest {
    /// The first half of a BLAKE3 hash.
    pub fn digest_of(bytes: &[u8]) -> [u8; 16] {
        Digest::of(bytes).0
    }
}

/// What a path leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
