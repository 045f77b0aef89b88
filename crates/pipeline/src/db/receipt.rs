//! Proof that nothing is to be done, which can be checked without making the plan.
//!
//! Whether an action is up to date follows from the plan and from what `stat` says of some files.
//! A receipt lists those, and the files that the plan was made from. After a line with its format's
//! version come a CRC-32 and then, in postcard's encoding: the key, the number of actions, a list
//! of paths, and a list of their stats, with `None` for a path at which there is nothing. Last
//! may come a list of what no stat shows, such as variables, each a kind, a subject and a digest.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use postcard::take_from_bytes;
use serde::{Deserialize, Serialize};

use super::lock::lock_path;
use super::stat_cache::StatCache;
use crate::fs::{
    DependencyKind, Digest, Entry, RootPaths, STATE_FOLDER, Stat, Time, current_value, in_chunks,
    text_of,
};
use crate::summary::Summary;

const HEADER: &[u8] = b"llvm-components receipt 1\n";

/// This many of the files that changed last come first. They are the likeliest to change again,
/// and a check ends at the first difference.
const RECENT: usize = 256;

/// How many entries are decoded and checked at a time.
const BATCH: usize = 16_384;

/// What a plan is made from. Create it before reading any of that, and give it to the
/// [`Executor`](crate::Executor).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Receipt {
    key: String,
    pub(crate) begun: Time,
    /// The files and folders that planning depends on, present or not.
    pub consulted: Vec<PathBuf>,
}

/// Something that no stat shows, and its value.
type OtherValue<'a> = (DependencyKind, &'a str, Digest);

fn location(root: &Path) -> PathBuf {
    root.join(STATE_FOLDER).join("receipt")
}

impl Receipt {
    /// `key` has all else that the plan depends on, such as its goals and the planner's version.
    /// If actions inherit the environment, it should have `PATH`.
    pub fn new(key: impl Into<String>) -> Self {
        Self {
            key: key.into(),
            begun: Time::now(),
            consulted: Vec::new(),
        }
    }

    /// What a build in `root` would come to, if one with this key left nothing to do and no file
    /// has changed since.
    pub fn check(&self, root: &Path) -> Option<Summary> {
        let lock = File::open(lock_path(root, 0)).ok()?;
        lock.try_lock_shared().ok()?;
        let bytes = fs::read(location(root)).ok()?;
        let (checksum, bytes) = bytes.strip_prefix(HEADER)?.split_first_chunk()?;
        if crc32fast::hash(bytes) != u32::from_le_bytes(*checksum) {
            return None;
        }
        let ((key, fresh, count), mut paths): ((&str, usize, usize), _) =
            take_from_bytes(bytes).ok()?;
        if key != self.key {
            return None;
        }
        let mut stats = paths;
        for _ in 0..count {
            take::<&[u8]>(&mut stats)?;
        }
        if take::<usize>(&mut stats)? != count {
            return None;
        }

        let mut left = count;
        let mut batch = Vec::new();
        while left > 0 {
            // The first batch is small, since it has the likeliest changes.
            let size = if left == count { RECENT } else { BATCH };
            batch.clear();
            for _ in 0..size.min(left) {
                batch.push((take(&mut paths)?, take(&mut stats)?));
            }
            left -= batch.len();
            if !are_unchanged(root, &batch) {
                return None;
            }
        }
        let mut values: Vec<OtherValue> = Vec::new();
        if !stats.is_empty() {
            values = take(&mut stats)?;
        }
        let root_paths = RootPaths::of(root);
        let is_same = |(kind, subject, value): &OtherValue| {
            current_value(&root_paths, *kind, subject) == Some(*value)
        };
        if in_chunks(&values, |part| part.iter().all(is_same)).contains(&false) {
            return None;
        }
        Some(Summary {
            fresh,
            ..Summary::default()
        })
    }

    /// `files` has looked at all that shows `fresh` actions, which are all there are, to be up to
    /// date. Nothing is written if a file of the plan is too new to be sure that the plan saw it.
    pub(crate) fn write(&self, files: &StatCache, values: &[OtherValue], fresh: usize) {
        let root = files.root();
        let mut consulted = Vec::new();
        for path in &self.consulted {
            consulted.push(text_of(path).into_owned());
            if let Ok(real) = llvm_components_support::real_path(root.join(path)) {
                consulted.push(text_of(&real).into_owned());
            }
        }
        consulted.sort_unstable();
        consulted.dedup();
        let mut planned_from = Vec::new();
        for path in &consulted {
            let stat = stat_at(root, path);
            if stat.is_some_and(|stat| stat.settles() > self.begun) {
                return;
            }
            planned_from.push((path.as_str(), stat));
        }
        let mut checked = files.all_statted();
        if checked.len() > RECENT {
            checked.select_nth_unstable_by_key(RECENT, |&file| {
                Reverse(files.last_stat(file).map(|stat| stat.changed))
            });
        }
        let checked = checked
            .iter()
            .map(|&file| (files.text(file), files.last_stat(file)));
        _ = self.write_entries(
            root,
            fresh,
            planned_from.iter().copied().chain(checked),
            values,
        );
    }

    /// Writes one value at a time, so that they need not all be in memory.
    fn write_entries<'a>(
        &self,
        root: &Path,
        fresh: usize,
        entries: impl Iterator<Item = (&'a str, Option<Stat>)> + Clone,
        values: &[OtherValue],
    ) -> io::Result<()> {
        let mut out = Encoder {
            file: BufWriter::with_capacity(64 << 10, File::create(location(root))?),
            checksum: crc32fast::Hasher::new(),
            waiting: Vec::new(),
        };
        out.file.write_all(HEADER)?;
        out.file.write_all(&[0; 4])?;
        let count = entries.clone().count();
        out.add(&(&self.key, fresh, count))?;
        for (path, _) in entries.clone() {
            out.add(&path)?;
        }
        out.add(&count)?;
        for (_, stat) in entries {
            out.add(&stat)?;
        }
        out.add(&values)?;
        out.file.seek(SeekFrom::Start(HEADER.len() as u64))?;
        out.file.write_all(&out.checksum.finalize().to_le_bytes())?;
        out.file.flush()
    }

    pub(crate) fn remove(root: &Path) {
        _ = fs::remove_file(location(root));
    }
}

/// Decodes the value at the start of `bytes`, and moves past it.
fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Option<T> {
    let (value, rest) = take_from_bytes(bytes).ok()?;
    *bytes = rest;
    Some(value)
}

fn are_unchanged(root: &Path, entries: &[(&str, Option<Stat>)]) -> bool {
    let parts = in_chunks(entries, |part| {
        part.iter().all(|(path, stat)| stat_at(root, path) == *stat)
    });
    !parts.contains(&false)
}

struct Encoder {
    file: BufWriter<File>,
    checksum: crc32fast::Hasher,
    /// This is kept only so that its memory is used again.
    waiting: Vec<u8>,
}

impl Encoder {
    fn add(&mut self, value: &impl Serialize) -> io::Result<()> {
        let bytes = postcard::to_extend(value, std::mem::take(&mut self.waiting));
        self.waiting = bytes.map_err(io::Error::other)?;
        self.checksum.update(&self.waiting);
        self.file.write_all(&self.waiting)?;
        self.waiting.clear();
        Ok(())
    }
}

fn stat_at(root: &Path, path: &str) -> Option<Stat> {
    Some(Entry::below(root, path)?.stat)
}
