//! Keeps the local cache within its limit.
//!
//! Listing every file would cost each build a second. So the builds add what they write to a count
//! in one file, and only the one that takes it past the limit lists the files and removes some.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use super::{Folder, PARTIAL, limit};
use crate::Error;
use crate::key::OLD_FORMATS;

const COUNT_FILE: &str = "size";

/// A build that is killed leaves at most this much out of the count.
const MAX_UNCOUNTED: u64 = 16 << 20;

/// No write takes this long, so an older partial file is a killed build's.
const ABANDONED: Duration = Duration::from_secs(3600);

/// Another build holds the count only for a moment, unless it is trimming or has been paused.
const LOCK_TRIES: u32 = 50;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

/// Some of a cache's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// How many there are. Most commands have two: an index and a result.
    pub files: usize,
    /// The space that they take, in whole blocks of 4 KiB.
    pub bytes: u64,
}

struct KeptFile {
    used: SystemTime,
    size: u64,
    path: PathBuf,
}

pub(super) fn size_on_disk(length: u64) -> u64 {
    length.next_multiple_of(4096)
}

impl Folder {
    /// What it holds now.
    pub fn usage(&self) -> Result<Usage, Error> {
        let files = self.files()?;
        Ok(Usage {
            files: files.len(),
            bytes: files.iter().map(|file| file.size).sum(),
        })
    }

    /// Removes what has been unused for longest, until it is within its limit. Returns what it
    /// removed.
    pub fn trim(&self) -> Result<Usage, Error> {
        self.trim_and_forget_count(self.limit()?)
    }

    /// Removes every result. Returns what it removed.
    pub fn clear(&self) -> Result<Usage, Error> {
        self.trim_and_forget_count(0)
    }

    fn trim_and_forget_count(&self, size: u64) -> Result<Usage, Error> {
        let (removed, _) = self.trim_to(size)?;
        _ = fs::remove_file(self.path.join(COUNT_FILE));
        for format in OLD_FORMATS {
            _ = fs::remove_file(self.path.with_file_name(format).join(COUNT_FILE));
        }
        Ok(removed)
    }

    pub(crate) fn has_uncounted(&self) -> bool {
        self.uncounted.load(Ordering::Relaxed) > 0
    }

    pub(super) fn count_if_due(&self) -> Result<(), Error> {
        let limit = self.size_limit.unwrap_or(limit::DEFAULT);
        if self.uncounted.load(Ordering::Relaxed) < MAX_UNCOUNTED.min(limit / 20) {
            return Ok(());
        }
        self.count()
    }

    /// Adds what this process has written to the count, and trims the cache if that is too high.
    pub(crate) fn count(&self) -> Result<(), Error> {
        let added = self.uncounted.swap(0, Ordering::Relaxed);
        let path = self.path.join(COUNT_FILE);
        let failure = |cause| Error::of_file("write", &path, cause);
        let Some(mut file) = lock(&path).map_err(failure)? else {
            // Without the file, the next build counts afresh.
            _ = fs::remove_file(&path);
            return Ok(());
        };
        let mut text = String::new();
        _ = (&file).take(64).read_to_string(&mut text);
        let mut total = match text.trim().parse::<u64>() {
            Ok(before) => before.saturating_add(added),
            Err(_) => self.usage()?.bytes,
        };
        let limit = self.settle_limit(total.saturating_sub(added));
        if total > limit {
            // With a tenth free, the next builds need not list the files again.
            (_, total) = self.trim_to(limit / 10 * 9)?;
        }
        file.rewind().map_err(failure)?;
        writeln!(file, "{total:20}").map_err(failure)
    }

    /// `held` is the size before this build's writes. An inferred limit is stored, or it would grow
    /// with the cache.
    fn settle_limit(&self, held: u64) -> u64 {
        if let Some(limit) = self.known_limit() {
            return limit;
        }
        let inferred = limit::inferred(held);
        _ = limit::store(&self.path, inferred);
        inferred
    }

    /// Returns what it removed, and the size of the rest.
    fn trim_to(&self, size: u64) -> Result<(Usage, u64), Error> {
        let mut files = self.files()?;
        files.sort_unstable_by_key(|file| file.used);
        let mut total: u64 = files.iter().map(|file| file.size).sum();
        let mut removed = Usage::default();
        for file in files {
            let must_go = if file.path.extension().is_some() {
                file.used.elapsed().is_ok_and(|age| age > ABANDONED)
            } else {
                total > size || size == 0
            };
            if !must_go {
                continue;
            }
            if let Err(cause) = fs::remove_file(&file.path)
                && cause.kind() != ErrorKind::NotFound
            {
                return Err(Error::of_file("remove", &file.path, cause));
            }
            total -= file.size;
            removed.files += 1;
            removed.bytes += file.size;
        }
        Ok((removed, total))
    }

    fn files(&self) -> Result<Vec<KeptFile>, Error> {
        let mut files = Self::files_in(&self.path)?;
        for format in OLD_FORMATS {
            files.extend(Self::files_in(&self.path.with_file_name(format))?);
        }
        Ok(files)
    }

    fn files_in(top: &Path) -> Result<Vec<KeptFile>, Error> {
        let mut files = Vec::new();
        for number in 0..=u8::MAX {
            let start = format!("{number:02x}");
            let folder = top.join(&start);
            let entries = match fs::read_dir(&folder) {
                Ok(entries) => entries,
                Err(cause) if cause.kind() == ErrorKind::NotFound => continue,
                Err(cause) => return Err(Error::of_file("read", &folder, cause)),
            };
            for entry in entries.flatten() {
                if is_own_name(&entry.file_name().to_string_lossy(), &start)
                    && let Ok(metadata) = entry.metadata()
                    && metadata.is_file()
                {
                    files.push(KeptFile {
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

/// `None` if another process keeps it.
pub(crate) fn lock(path: &Path) -> io::Result<Option<File>> {
    let mut options = File::options();
    let file = options
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    for _ in 0..LOCK_TRIES {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
            // Some network file systems have no locks. A count that is a little low does no harm.
            Ok(()) | Err(TryLockError::Error(_)) => return Ok(Some(file)),
        }
    }
    Ok(None)
}
