//! Keeps the counts of all builds in one file of the local cache.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};

use super::files::lock;
use super::folder::LocalStorage;
use crate::checksum::{with_checksum, without_checksum};
use crate::error::Error;
use crate::key::{Key, KeyHasher};
use crate::stats::Stats;

const NAME: &str = "stats";
const MAX_SIZE: u64 = 1 << 20;

fn key() -> Key {
    KeyHasher::new(NAME).finish()
}

/// Damaged counts start again from zero.
fn read(file: &File) -> io::Result<Stats> {
    let mut bytes = Vec::new();
    file.take(MAX_SIZE).read_to_end(&mut bytes)?;
    let content = without_checksum(key(), &bytes).unwrap_or_default();
    Ok(postcard::from_bytes(&content).unwrap_or_default())
}

impl LocalStorage {
    /// What it has counted since the counts were last [reset](Self::reset_stats).
    pub fn stats(&self) -> Result<Stats, Error> {
        let path = self.path().join(NAME);
        let result = File::open(&path).and_then(|file| {
            _ = file.lock_shared();
            read(&file)
        });
        match result {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Stats::default()),
            result => result.map_err(|cause| Error::io("read", &path, cause)),
        }
    }

    /// Sets its counts to zero.
    pub fn reset_stats(&self) -> Result<(), Error> {
        let path = self.path().join(NAME);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                Err(Error::io("remove", &path, cause))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn add_stats(&self, more: Stats) -> io::Result<()> {
        let Some(mut file) = lock(&self.path().join(NAME))? else {
            return Ok(());
        };
        let mut stats = read(&file)?;
        stats.add(more);
        let content = postcard::to_allocvec(&stats).map_err(io::Error::other)?;
        let bytes = with_checksum(key(), &[&content]);
        file.rewind()?;
        file.write_all(&bytes)?;
        file.set_len(bytes.len() as u64)
    }
}
