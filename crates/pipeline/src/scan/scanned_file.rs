//! One file as the actions that read it find it: its content, and when it was last touched.

use crate::fs::{Content, Digest, FileId, Time};

/// One file as it is now.
#[derive(Clone, Copy)]
pub(crate) struct ScannedFile {
    pub file: FileId,
    pub content: Content,
    /// `None` if it is absent.
    pub modified: Option<Time>,
    pub producer: ProducerKind,
    pub touches: Touches,
}

/// The moment at which a file was touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Touch {
    pub time: Time,
    pub file: FileId,
}

/// The latest touches that reach a reader through one file.
#[derive(Clone, Copy, Default)]
pub(crate) struct Touches {
    pub latest: Option<Touch>,
    /// The latest that comes from a file which is never there. That is how a manifest says that a
    /// command is to run in every build, so this counts for all.
    pub forced: Option<Touch>,
}

impl Touches {
    pub(super) fn add(&mut self, other: Self) {
        self.latest = self.latest.max(other.latest);
        self.forced = self.forced.max(other.forced);
    }

    pub(super) fn at(time: Option<Time>, file: FileId) -> Self {
        Self {
            latest: time.map(|time| Touch { time, file }),
            forced: None,
        }
    }
}

/// What kind of action produces a file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ProducerKind {
    Source,
    Strict,
    Effects,
    Alias,
}

/// What an action hands from its inputs to its dependents.
#[derive(Clone, Copy, Default)]
pub(crate) struct Propagated {
    pub touches: Touches,
    /// For an alias, a digest of the content of its inputs.
    pub content: Option<Digest>,
}

/// The latest mtime of some outputs. That of a folder also changes when others write in it.
pub(crate) fn latest_written(outputs: &[ScannedFile]) -> Time {
    let files = outputs
        .iter()
        .filter(|scanned| scanned.content != Content::Opaque);
    files
        .filter_map(|scanned| scanned.modified)
        .max()
        .unwrap_or_default()
}
