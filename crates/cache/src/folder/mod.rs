//! The local cache: one file for each key, below a folder that names the format.
//!
//! A file is written under another name and then renamed, so any number of builds can share the
//! folder without a lock. Its time says when it was last used.

mod limit;
mod upkeep;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use crate::Error;
use crate::entry::MAX_RESULT;
use crate::key::{FORMAT, Key};
pub use upkeep::Usage;
pub(crate) use upkeep::lock;

const PARTIAL: &str = "partial";

/// A local cache. It touches no file but those that it has named.
#[derive(Debug)]
pub struct Folder {
    /// The folder of this format.
    path: PathBuf,
    /// Without one, the stored limit is read when it is needed, since another build may change it.
    size_limit: Option<u64>,
    /// How many bytes this process has written that are not in the folder's count yet.
    uncounted: AtomicU64,
}

impl Folder {
    /// The size limit of a cache that was never given one, in bytes.
    pub const DEFAULT_LIMIT: u64 = limit::DEFAULT;

    /// The cache in a folder, with a limit that it does not remember. The folder is made once there
    /// is something to keep.
    pub fn new(folder: &Path, size_limit: u64) -> Self {
        Self {
            path: folder.join(FORMAT),
            size_limit: Some(size_limit),
            uncounted: AtomicU64::new(0),
        }
    }

    /// The same, with the limit that it remembers.
    pub fn open(folder: &Path) -> Self {
        Self {
            path: folder.join(FORMAT),
            size_limit: None,
            uncounted: AtomicU64::new(0),
        }
    }

    /// A limit is stored at once, since the build may never have a result to write.
    pub(crate) fn for_build(folder: &Path, size_limit: Option<u64>) -> Self {
        let Some(given) = size_limit else {
            return Self::open(folder);
        };
        let cache = Self::new(folder, given);
        if limit::stored(&cache.path) != Some(given) {
            // A cache that is read-only still gives hits, and the first write reports it.
            _ = limit::store(&cache.path, given);
        }
        cache
    }

    /// How many bytes it may take.
    pub fn limit(&self) -> Result<u64, Error> {
        match self.known_limit() {
            Some(limit) => Ok(limit),
            None => Ok(limit::inferred(self.usage()?.bytes)),
        }
    }

    /// Whether a value of this size would outlast the trimming that it may cause.
    pub(crate) fn has_room_for(&self, size: u64) -> bool {
        size < self.known_limit().unwrap_or(limit::DEFAULT) / 10 * 8
    }

    fn known_limit(&self) -> Option<u64> {
        self.size_limit.or_else(|| limit::stored(&self.path))
    }

    /// The folder that has all its files.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn path_of(&self, key: Key) -> PathBuf {
        let name = key.to_string();
        self.path.join(&name[..2]).join(name)
    }

    pub(crate) fn get(&self, key: Key) -> Result<Option<Vec<u8>>, Error> {
        let path = self.path_of(key);
        match read_and_mark(&path) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::of_file("read", &path, cause)),
        }
    }

    pub(crate) fn put(&self, key: Key, bytes: &[u8]) -> Result<(), Error> {
        let path = self.path_of(key);
        // Processes in different containers can have the same number.
        let now = SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_nanos();
        let partial = path.with_extension(format!("{}-{now}.{PARTIAL}", std::process::id()));
        let result = write_new(&partial, bytes).and_then(|()| fs::rename(&partial, &path));
        if let Err(cause) = result {
            _ = fs::remove_file(&partial);
            return Err(Error::of_file("write in", &self.path, cause));
        }
        let size = upkeep::size_on_disk(bytes.len() as u64);
        self.uncounted.fetch_add(size, Ordering::Relaxed);
        self.count_if_due()
    }

    pub(crate) fn remove(&self, key: Key) {
        _ = fs::remove_file(self.path_of(key));
    }
}

fn read_and_mark(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > 2 * MAX_RESULT {
        return Err(io::Error::other("the cache did not write it"));
    }
    let bytes = fs::read(path)?;
    // A cache that is read-only still gives hits.
    if let Ok(file) = File::options().write(true).open(path) {
        _ = file.set_modified(SystemTime::now());
    }
    Ok(bytes)
}

fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create_new(path);
    if file.is_err()
        && let Some(folder) = path.parent()
    {
        fs::create_dir_all(folder)?;
        file = File::create_new(path);
    }
    file?.write_all(bytes)
}
