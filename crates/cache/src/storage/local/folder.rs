//! Gets and puts values: one file for each key, below a folder that names the format.
//!
//! A file is written under another name and then renamed, so builds need no lock. Its mtime says
//! when it was last used.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use super::files::{PARTIAL, write_whole};
use super::limit;
use crate::config::{Configuration, RawValue, Setting};
use crate::entry::MAX_RESULT;
use crate::error::Error;
use crate::key::{ALL_FORMATS, FORMAT, Key};

/// A local cache. It touches no file but those that it has named.
#[derive(Debug)]
pub struct LocalStorage {
    /// The folder of this format.
    pub(super) path: PathBuf,
    /// Without one, the stored limit is read when it is needed, since another build may change it.
    pub(super) size_limit: Option<u64>,
    /// How many bytes this process has written that are not in the folder's count yet.
    pub(super) uncounted: AtomicU64,
}

/// Some of a cache's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// How many there are. Most commands have two: a manifest and an entry.
    pub files: usize,
    /// The space that they take, in whole blocks of 4 KiB.
    pub bytes: u64,
}

pub(super) struct StoredFile {
    pub used: SystemTime,
    pub size: u64,
    pub path: PathBuf,
}

fn size_on_disk(length: u64) -> u64 {
    length.next_multiple_of(4096)
}

impl LocalStorage {
    /// The size limit of a cache that was never given one, in bytes.
    pub const DEFAULT_LIMIT: u64 = limit::DEFAULT;

    /// The cache in a folder, which is made once there is something to store. A `size_limit` stands
    /// in for the one that the cache remembers, and does not replace it.
    pub fn new(folder: &Path, size_limit: Option<u64>) -> Self {
        Self {
            path: folder.join(FORMAT),
            size_limit,
            uncounted: AtomicU64::new(0),
        }
    }

    /// The one that a user has set, whatever is wrong with the other settings.
    pub fn configured(configuration: &Configuration) -> Result<Option<Self>, Error> {
        let levels = &configuration.levels;
        let Some(folder) = levels.value(Setting::Cache, RawValue::path)? else {
            return Ok(None);
        };
        let size_limit = levels.value(Setting::CacheSize, RawValue::size)?;
        Ok(Some(Self::new(&folder, size_limit)))
    }

    /// A build does this at once, since it may never have a result to write.
    pub(crate) fn remember_limit(&self) {
        if let Some(given) = self.size_limit
            && limit::stored(&self.path) != Some(given)
        {
            // A cache that is read-only still gives hits, and the first write reports it.
            _ = limit::store(&self.path, given);
        }
    }

    /// What it holds now.
    pub fn usage(&self) -> Result<Usage, Error> {
        let files = self.files()?;
        Ok(Usage {
            files: files.len(),
            bytes: files.iter().map(|file| file.size).sum(),
        })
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

    pub(super) fn known_limit(&self) -> Option<u64> {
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
            Err(cause) => Err(Error::io("read", &path, cause)),
        }
    }

    pub(crate) fn put(&self, key: Key, bytes: &[u8]) -> Result<(), Error> {
        let written = write_whole(&self.path_of(key), bytes);
        written.map_err(|cause| Error::io("write in", &self.path, cause))?;
        let size = size_on_disk(bytes.len() as u64);
        self.uncounted.fetch_add(size, Ordering::Relaxed);
        Ok(())
    }

    pub(super) fn files(&self) -> Result<Vec<StoredFile>, Error> {
        let mut files = Vec::new();
        for format in ALL_FORMATS {
            files.extend(Self::files_in(&self.path.with_file_name(format))?);
        }
        Ok(files)
    }

    fn files_in(top: &Path) -> Result<Vec<StoredFile>, Error> {
        let mut files = Vec::new();
        for number in 0..=u8::MAX {
            let start = format!("{number:02x}");
            let folder = top.join(&start);
            let entries = match fs::read_dir(&folder) {
                Ok(entries) => entries,
                Err(cause) if cause.kind() == ErrorKind::NotFound => continue,
                Err(cause) => return Err(Error::io("read", &folder, cause)),
            };
            for entry in entries.flatten() {
                if is_own_name(&entry.file_name().to_string_lossy(), &start)
                    && let Ok(metadata) = entry.metadata()
                    && metadata.is_file()
                {
                    files.push(StoredFile {
                        used: metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH),
                        size: size_on_disk(metadata.len()),
                        path: entry.path(),
                    });
                }
            }
        }
        Ok(files)
    }
}

fn is_own_name(name: &str, start: &str) -> bool {
    let (key, rest) = name.split_once('.').unwrap_or((name, PARTIAL));
    let is_key = key.len() == 64 && key.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_key && key.starts_with(start) && rest.ends_with(PARTIAL)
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
