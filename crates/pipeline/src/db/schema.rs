//! The types that the state stores. Their fields and the order of their variants are a stored
//! format.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::fs::{Content, DependencyKind, Digest, FileId, Stat, Time};

/// What a file with this stat was found to hold. The stat was settled.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Hashed {
    pub stat: Stat,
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
pub(crate) struct TracedDep {
    pub dep: Dep,
    pub value: Digest,
}

/// Something that a run can depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Dep {
    pub kind: DependencyKind,
    /// A path, or the name of a variable or a program.
    pub subject: FileId,
    /// For a name that is absent from several folders, those. A compile looks for hundreds of names
    /// in the same few.
    pub folders: Option<FoldersId>,
}

impl Dep {
    pub fn new(kind: DependencyKind, subject: FileId) -> Self {
        Self {
            kind,
            subject,
            folders: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct TracedDepId(pub u32);

/// The number of a list of traced dependencies. Similar commands often share theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct DepListId(pub u32);

/// What observing a run has shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Observed {
    /// All that it depends on besides its inputs, headers and tools. There are none if a part of
    /// the run could not be seen.
    pub deps: DepListId,
    /// Why it was not hermetic. The text is kept as a path is.
    pub why_not_hermetic: Option<FileId>,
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
    pub from_depfile: Option<Box<DepfileRecord>>,
    /// When the build that ran it began.
    pub ran_at: Time,
    /// The latest touch of an input or a header that this run has taken in.
    pub as_of: Time,
    /// The latest mtime of its outputs as it left them, folders aside.
    pub outputs_modified: Time,
    pub milliseconds: u32,
    /// `None` if nothing observed the run. The log has this beside the rest, which is as in format 2.
    #[serde(skip)]
    pub observed: Option<Observed>,
}

/// What an action turned out to read, and where it looked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct DepfileRecord {
    /// The files of its depfile. In a record of format 1, its tools are among them.
    pub headers: Versions,
    pub lookups: Box<[LookupId]>,
    /// Kept only if the plan owns its root, so that `clean` finds it when the action is gone.
    pub depfile: Option<FileId>,
    /// Whether a run under format 2 was known to depend on more than the recorded files.
    pub reads_more: bool,
}

impl Record {
    /// Whether it can show that an action which is no generator is up to date.
    pub fn is_usable(&self) -> bool {
        matches!(
            self.status,
            Status::Finished | Status::Format1 | Status::Format2(_)
        )
    }

    pub fn duration(&self) -> Duration {
        Duration::from_millis(self.milliseconds.into())
    }

    pub fn headers(&self) -> &[VersionId] {
        match &self.from_depfile {
            Some(from_depfile) => &from_depfile.headers,
            None => &[],
        }
    }

    pub fn lookups(&self) -> &[LookupId] {
        match &self.from_depfile {
            Some(from_depfile) => &from_depfile.lookups,
            None => &[],
        }
    }

    pub fn depfile(&self) -> Option<FileId> {
        self.from_depfile.as_ref()?.depfile
    }

    pub fn reads_more(&self) -> bool {
        self.from_depfile
            .as_ref()
            .is_some_and(|from_depfile| from_depfile.reads_more)
    }
}

/// A duration as a record keeps it.
pub(crate) fn milliseconds(duration: Duration) -> u32 {
    u32::try_from(duration.as_millis()).unwrap_or(u32::MAX)
}
