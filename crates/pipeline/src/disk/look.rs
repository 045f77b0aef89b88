//! One look at a path.

use super::{Entry, FileType, Stamp, Time};
use crate::state::{Digest, Hashed};

/// The number of a round of this build. `Files` says what a round is.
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
pub(crate) struct Look {
    /// `None` if nothing is there.
    pub(super) file_type: Option<FileType>,
    pub(super) stamp: Stamp,
    /// That of a regular file, once something has asked for it.
    pub(super) digest: Option<Digest>,
    /// Whether any later edit would show in the stamp.
    pub(super) is_settled: bool,
    /// The path has been as it is now at least since then.
    pub(super) since: Time,
    pub(super) round: Round,
}

impl Look {
    pub fn of_earlier_build(hashed: Hashed) -> Self {
        Self {
            file_type: Some(FileType::File),
            stamp: hashed.stamp,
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
            stamp: self.stamp,
            digest: self.digest?,
        })
    }

    pub(super) fn is_of_this_build(&self) -> bool {
        self.round >= Round::FIRST
    }

    pub(super) fn entry(&self) -> Option<Entry> {
        Some(Entry {
            file_type: self.file_type?,
            stamp: self.stamp,
        })
    }
}

/// What tells one writing of a file from another. A new mode or a new hard link leaves it the same.
#[derive(Default)]
pub(crate) struct Writing {
    stamp: Stamp,
    /// It is not worked out for this alone.
    digest: Option<Digest>,
}

impl Writing {
    pub(super) fn of(look: &Look) -> Self {
        Self {
            stamp: Stamp {
                changed: Time::default(),
                ..look.stamp
            },
            digest: look.digest,
        }
    }

    pub fn is_same_as(&self, earlier: &Self) -> bool {
        self.stamp == earlier.stamp && (earlier.digest.is_none() || self.digest == earlier.digest)
    }
}
