//! What was last found at one path.

use super::schema::Hashed;
use crate::fs::{Digest, Entry, FileType, Stat, Time};

/// The number of a round of this build. `StatCache` says what a round is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Round(pub(super) u32);

impl Round {
    /// The default comes before all rounds, and stands for earlier builds.
    pub const FIRST: Self = Self(1);
}

/// What a path was last seen to hold. A link is not followed. The default knows nothing.
///
/// There is one of these for every path, so it is kept small.
#[derive(Clone, Copy, Default)]
pub(crate) struct FileState {
    /// `None` if nothing is there.
    pub(super) file_type: Option<FileType>,
    pub(super) stat: Stat,
    /// That of a regular file, once something has asked for it.
    pub(super) digest: Option<Digest>,
    /// Whether any later edit would show in the stat.
    pub(super) is_settled: bool,
    /// The path has been as it is now at least since then.
    pub(super) since: Time,
    pub(super) round: Round,
}

impl FileState {
    pub fn of_earlier_build(hashed: Hashed) -> Self {
        Self {
            file_type: Some(FileType::File),
            stat: hashed.stat,
            digest: Some(hashed.digest),
            is_settled: true,
            ..Self::default()
        }
    }

    /// What a later build may rely on.
    pub fn hashed(&self) -> Option<Hashed> {
        if !self.is_settled {
            return None;
        }
        Some(Hashed {
            stat: self.stat,
            digest: self.digest?,
        })
    }

    pub(super) fn is_of_this_build(&self) -> bool {
        self.round >= Round::FIRST
    }

    pub(super) fn entry(&self) -> Option<Entry> {
        Some(Entry {
            file_type: self.file_type?,
            stat: self.stat,
        })
    }
}

/// What tells one writing of a file from another. A new mode or a new hard link leaves it the same.
#[derive(Default)]
pub(crate) struct Writing {
    stat: Stat,
    /// It is not worked out for this alone.
    digest: Option<Digest>,
}

impl Writing {
    pub(super) fn of(file_state: &FileState) -> Self {
        Self {
            stat: Stat {
                changed: Time::default(),
                ..file_state.stat
            },
            digest: file_state.digest,
        }
    }

    pub fn is_same_as(&self, earlier: &Self) -> bool {
        self.stat == earlier.stat && (earlier.digest.is_none() || self.digest == earlier.digest)
    }
}
