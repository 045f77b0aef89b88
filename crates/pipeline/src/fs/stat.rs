//! What `stat` says of a file, and from when on that can be trusted to show an edit.

use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::paths::below;
use crate::host;

/// Two edits this close can get the same times. Linux's clock for files is never coarser than
/// 10 ms.
pub(crate) const TICK: Duration = Duration::from_millis(20);

/// The same for a file system that keeps whole seconds, or even ones.
const COARSE_TICK: Duration = Duration::from_secs(2);

const SECOND: i64 = 1_000_000_000;

/// Nanoseconds since 1970.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Time(pub i64);

impl Time {
    pub const BEFORE_ALL: Self = Self(-1);

    pub fn now() -> Self {
        Self::of(SystemTime::now())
    }

    pub fn of(time: SystemTime) -> Self {
        let since = time.duration_since(SystemTime::UNIX_EPOCH);
        Self(i64::try_from(since.unwrap_or_default().as_nanos()).unwrap_or(i64::MAX))
    }

    pub fn next_tick(self) -> Self {
        Self(self.0 + TICK.as_nanos() as i64)
    }

    /// How long it is until then. Zero for a time in the past.
    pub fn remaining(self) -> Duration {
        Duration::from_nanos(u64::try_from(self.0 - Self::now().0).unwrap_or(0))
    }

    pub fn elapsed(self) -> Duration {
        Duration::from_nanos(u64::try_from(Self::now().0 - self.0).unwrap_or(0))
    }
}

impl From<Time> for SystemTime {
    fn from(time: Time) -> Self {
        Self::UNIX_EPOCH + Duration::from_nanos(u64::try_from(time.0).unwrap_or(0))
    }
}

/// What changes whenever a file does. `changed` is the ctime, which no program can set back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stat {
    pub size: u64,
    pub modified: Time,
    pub changed: Time,
    pub inode: u64,
}

impl Stat {
    fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().map(Time::of).unwrap_or_default();
        Self {
            size: metadata.len(),
            modified,
            changed: host::change_time(metadata).map_or(modified, Time),
            inode: host::inode(metadata),
        }
    }

    /// From when on any further edit shows in the stat. A stat that was taken later than this
    /// is *settled*.
    pub fn settles(&self) -> Time {
        let has_whole_seconds = self.changed.0 % SECOND == 0;
        let tick = if has_whole_seconds { COARSE_TICK } else { TICK };
        Time(self.changed.0.saturating_add(tick.as_nanos() as i64))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileType {
    File,
    /// A file that can be run.
    Program,
    Link,
    Folder,
    /// A device or a pipe, which must not be read.
    Special,
}

impl FileType {
    pub fn is_regular(self) -> bool {
        matches!(self, Self::File | Self::Program)
    }

    pub fn of(metadata: &Metadata) -> Self {
        if metadata.is_symlink() {
            Self::Link
        } else if metadata.is_dir() {
            Self::Folder
        } else if !metadata.is_file() {
            Self::Special
        } else if host::can_run(metadata) {
            Self::Program
        } else {
            Self::File
        }
    }
}

/// Something that exists at a path. A link is not followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub file_type: FileType,
    pub stat: Stat,
}

impl Entry {
    pub fn at(path: &Path) -> Option<Self> {
        let metadata = path.symlink_metadata().ok()?;
        Some(Self {
            file_type: FileType::of(&metadata),
            stat: Stat::of(&metadata),
        })
    }

    /// The entry at a path in text that starts from `root`.
    pub fn below(root: &Path, path: &str) -> Option<Self> {
        Self::at(&below(root, path))
    }
}
