//! Keeps the local cache within its limit.
//!
//! Listing every file would cost each build a second. So the builds add what they write to a count
//! in one file, and only the one that takes it past the limit lists the files and removes some.

use std::fs;
use std::io::{ErrorKind, Read, Seek, Write};
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::files::lock;
use super::folder::{LocalStorage, Usage};
use super::limit;
use crate::error::Error;
use crate::key::ALL_FORMATS;

const COUNT_FILE: &str = "size";

/// A build that is killed leaves at most this much out of the count.
const MAX_UNCOUNTED: u64 = 16 << 20;

/// No write takes this long, so an older partial file is a killed build's.
const ABANDONED: Duration = Duration::from_secs(3600);

impl LocalStorage {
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
        for format in ALL_FORMATS {
            _ = fs::remove_file(self.path.with_file_name(format).join(COUNT_FILE));
        }
        Ok(removed)
    }

    pub(crate) fn has_uncounted(&self) -> bool {
        self.uncounted.load(Ordering::Relaxed) > 0
    }

    pub(crate) fn count_if_due(&self) -> Result<(), Error> {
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
        let failure = |cause| Error::io("write", &path, cause);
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
                return Err(Error::io("remove", &file.path, cause));
            }
            total -= file.size;
            removed.files += 1;
            removed.bytes += file.size;
        }
        Ok((removed, total))
    }
}
