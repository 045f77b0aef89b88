//! The counts of a build that has ended.

use crate::fs::Word;

/// What a build came to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The actions that ran and succeeded, or that a dry run would start.
    pub ran: usize,
    /// How many of those ran on another machine.
    pub remote: usize,
    /// The actions whose outputs came from a cache, so that they did not run.
    pub cached: usize,
    /// Whether a cache was asked for results.
    pub has_cache: bool,
    /// How many of those that ran were compared with a result in a cache. `None` unless the build
    /// [verifies](crate::Reuse::Verify).
    pub verified: Option<usize>,
    /// How many of those made other bytes.
    pub mismatched: usize,
    /// The actions that were up to date.
    pub fresh: usize,
    /// Those that failed.
    pub failed: usize,
    /// Whether it was told to stop before it was done.
    pub interrupted: bool,
    /// Every existing file that the actions read and none makes, headers and tools included, if
    /// that was asked for.
    pub sources: Vec<Word>,
    /// With those, the paths at which a new file would shadow one.
    pub absent: Vec<Word>,
    /// With those too, the folders whose names were read.
    pub listed: Vec<Word>,
}

impl Summary {
    /// That of a build which was stopped before it began.
    pub fn interrupted() -> Self {
        Self {
            interrupted: true,
            ..Self::default()
        }
    }

    /// How many actions got new outputs, whether by running or from a cache.
    pub fn made(&self) -> usize {
        self.ran + self.cached
    }

    /// Whether everything is up to date now.
    pub fn succeeded(&self) -> bool {
        self.failed == 0 && !self.interrupted
    }
}
