//! Proof that nothing is to be done, which can be checked without making the plan.
//!
//! Whether an action is up to date follows from the plan and from what `stat` says of some files. A receipt lists
//! those, and the files that the plan was made from. After a line with its format's version come a CRC-32 and
//! [`Content`].

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::{now, stamps};
use crate::state::{FOLDER, Stamp};
use crate::{Summary, Word};

const HEADER: &[u8] = b"llvm-components receipt 1\n";

#[derive(Serialize, Deserialize)]
struct Content<'a> {
    key: &'a str,
    fresh: usize,
    paths: Vec<&'a str>,
    stamps: Vec<Option<Stamp>>,
}

/// What a plan is made from. Create it before reading any of that, and give it to the [`Executor`](crate::Executor).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Receipt {
    key: String,
    begun: i64,
    /// The files and folders that planning depends on, present or not.
    pub consulted: Vec<PathBuf>,
}

fn location(root: &Path) -> PathBuf {
    root.join(FOLDER).join("receipt")
}

impl Receipt {
    /// `key` has all else that the plan depends on, such as its goals and the planner's version.
    pub fn new(key: impl Into<String>) -> Self {
        Self {
            key: key.into(),
            begun: now(),
            consulted: Vec::new(),
        }
    }

    /// What a build in `root` would come to, if one with this key left nothing to do and no file has changed since.
    pub fn check(&self, root: &Path) -> Option<Summary> {
        let lock = File::open(root.join(FOLDER).join("lock")).ok()?;
        lock.try_lock_shared().ok()?;
        let bytes = fs::read(location(root)).ok()?;
        let (checksum, bytes) = bytes.strip_prefix(HEADER)?.split_first_chunk()?;
        let content: Content = postcard::from_bytes(bytes)
            .ok()
            .filter(|_| crc32fast::hash(bytes) == u32::from_le_bytes(*checksum))?;
        (content.key == self.key && stamps(root, &content.paths) == content.stamps).then(|| {
            Summary {
                fresh: content.fresh,
                ..Summary::default()
            }
        })
    }

    /// `seen` has every file that was looked at to find that `fresh` actions, all there are, are up to date.
    pub(crate) fn write(
        &self,
        root: &Path,
        seen: &[(&Word, Option<Stamp>)],
        fresh: usize,
    ) -> Option<()> {
        let real: Vec<PathBuf> = self
            .consulted
            .iter()
            .filter_map(|path| root.join(path).canonicalize().ok())
            .collect();
        let mut paths: Vec<&str> = self
            .consulted
            .iter()
            .chain(&real)
            .map(|path| path.to_str())
            .collect::<Option<_>>()?;
        let mut found = stamps(root, &paths);
        found
            .iter()
            .flatten()
            .all(|stamp| stamp.settles() <= self.begun)
            .then_some(())?;
        paths.extend(seen.iter().map(|(path, _)| &***path));
        found.extend(seen.iter().map(|(_, stamp)| *stamp));
        let bytes = postcard::to_allocvec(&Content {
            key: &self.key,
            fresh,
            paths,
            stamps: found,
        })
        .ok()?;
        fs::write(
            location(root),
            [HEADER, &crc32fast::hash(&bytes).to_le_bytes(), &bytes].concat(),
        )
        .ok()
    }
}
