//! The facts that the state keeps.

use std::fs::File;
use std::io;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::disk::{DependencyKind, Stamp, Time};
use crate::paths::FileId;

/// The first half of a BLAKE3 hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Digest(pub [u8; 16]);

impl Digest {
    /// The value of an aspect of something that is not there.
    pub const NOTHING: Self = Self([0; 16]);

    /// The value of an aspect that changed while a command ran. No later one equals it.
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

/// What a file with this stamp was found to hold. The stamp was settled.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Hashed {
    pub stamp: Stamp,
    pub digest: Digest,
}

/// A file with one content. Thousands of records share the versions of a few hundred headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Version {
    pub file: FileId,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct VersionId(pub u32);

/// The number of a list of folders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct FoldersId(pub u32);

/// Positions in a list of folders, in rising order.
pub(crate) type Positions = SmallVec<[u32; 4]>;

/// A name that a compile may have searched some folders for, and the folders that had it. Only
/// a run under format 2 has these.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lookup {
    pub folders: FoldersId,
    pub name: FileId,
    pub found: Positions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct LookupId(pub u32);

/// One thing that a command was seen to depend on, and what it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Fact {
    pub matter: Matter,
    pub value: Digest,
}

/// What a fact is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Matter {
    pub aspect: DependencyKind,
    /// A path, or the name of a variable or a program.
    pub subject: FileId,
    /// For a name that is absent from several folders, those. A compile looks for hundreds of names
    /// in the same few.
    pub folders: Option<FoldersId>,
}

impl Matter {
    pub fn new(aspect: DependencyKind, subject: FileId) -> Self {
        Self {
            aspect,
            subject,
            folders: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct FactId(pub u32);

/// The number of a list of facts. Similar commands often share theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct FactsId(pub u32);

/// What watching a run has shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Observed {
    /// All that it depends on besides its inputs, headers and tools. There are none if a part of
    /// the run could not be seen.
    pub facts: FactsId,
    /// Why it was not hermetic. The text is kept as a path is.
    pub impurity: Option<FileId>,
}

pub(crate) type Versions = SmallVec<[VersionId; 4]>;

/// The number of a list of the versions of some programs and their libraries, with the absent files
/// that would shadow a library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ToolsId(pub u32);

/// What an action does, apart from its files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Signature {
    pub steps: Digest,
    pub environment: Digest,
}

/// How far a record can be relied on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Status {
    /// The action failed, was killed, or read something that changed while it ran.
    #[default]
    Unfinished,
    /// The outputs are what the action makes of exactly the recorded files.
    Finished,
    /// The action succeeded as a generator, for which only times count.
    Generated,
    /// As `Finished`, but from format 1, which has no times and no lookups.
    Format1,
    /// As `Finished`, but from a state of format 2 that was last written then. Its signature covers
    /// some variables.
    Format2(Time),
}

/// The last run of an action.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub status: Status,
    pub signature: Signature,
    pub inputs: Versions,
    pub outputs: Versions,
    pub tools: Option<ToolsId>,
    /// `None` for an action that has no depfile.
    pub reading: Option<Box<Reading>>,
    /// When the build that ran it began.
    pub ran_at: Time,
    /// The latest touch of an input or a header that this run has taken in.
    pub as_of: Time,
    /// The latest mtime of its outputs as it left them, folders aside.
    pub outputs_modified: Time,
    pub milliseconds: u32,
    /// `None` if nobody watched the run. The log has this beside the rest, which is as in format 2.
    #[serde(skip)]
    pub observed: Option<Observed>,
}

/// What an action turned out to read, and where it looked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reading {
    /// The files of its depfile. In a record of format 1, its tools are among them.
    pub headers: Versions,
    pub lookups: Box<[LookupId]>,
    /// Kept only if the plan owns its root, so that `clean` finds it when the action is gone.
    pub depfile: Option<FileId>,
    /// Whether a run under format 2 was known to depend on more than the recorded files.
    pub reads_more: bool,
}

impl Record {
    pub fn headers(&self) -> &[VersionId] {
        match &self.reading {
            Some(reading) => &reading.headers,
            None => &[],
        }
    }

    pub fn lookups(&self) -> &[LookupId] {
        match &self.reading {
            Some(reading) => &reading.lookups,
            None => &[],
        }
    }

    pub fn depfile(&self) -> Option<FileId> {
        self.reading.as_ref()?.depfile
    }

    pub fn reads_more(&self) -> bool {
        self.reading
            .as_ref()
            .is_some_and(|reading| reading.reads_more)
    }
}
