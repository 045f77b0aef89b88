//! What earlier builds did: a log that is only appended to, and is read as far as it is whole.
//!
//! After its first line, which has the format's version, each entry is a length, a CRC-32 and an [`Entry`] in
//! postcard's encoding. Paths and versions are numbered in the order of their entries.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::Word;

const HEADER: &[u8] = b"llvm-components state 1\n";

/// The folder under a plan's root.
pub(crate) const FOLDER: &str = ".llvm-components";

pub(crate) type Digest = [u8; 16];

pub(crate) fn digest_of(hash: blake3::Hash) -> Digest {
    std::array::from_fn(|index| hash.as_bytes()[index])
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct FileId(pub u32);

/// A file with one content. Thousands of actions refer to the same few hundred headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct VersionId(pub u32);

/// What `stat` says, with times in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub size: u64,
    pub modified: i64,
    pub changed: i64,
    pub inode: u64,
}

/// One successful run of an action.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub steps: Digest,
    pub environment: Digest,
    pub effects: Digest,
    pub inputs: Vec<VersionId>,
    /// Headers, tools, their libraries, and the absent files that would shadow any of those.
    pub discovered: Vec<VersionId>,
    pub outputs: Vec<VersionId>,
    pub milliseconds: u32,
}

#[derive(Serialize, Deserialize)]
enum Entry<'a> {
    Path(&'a str),
    Hashed(FileId, Stamp, Digest),
    Version(FileId, Digest),
    /// By the action's first output. `None` withdraws what was there.
    Ran(FileId, Option<Record>),
}

#[derive(Default)]
pub(crate) struct State {
    paths: Vec<Word>,
    ids: HashMap<Word, FileId>,
    /// The number in the log of each path that is there. Others are written when an entry first needs them.
    logged_as: Vec<Option<FileId>>,
    logged_paths: u32,
    hashed: Vec<Option<(Stamp, Digest)>>,
    records: Vec<Option<Box<Record>>>,
    versions: Vec<(FileId, Digest)>,
    version_ids: HashMap<(FileId, Digest), VersionId>,
    superseded: usize,
    /// `None` when nothing is to be written, or nothing more can be.
    log: Option<File>,
    pending: Vec<u8>,
}

impl State {
    pub fn path_in(root: &Path) -> PathBuf {
        root.join(FOLDER).join("state")
    }

    /// Whatever cannot be read is forgotten, which only costs a rebuild.
    pub fn open(root: &Path, is_writable: bool) -> Self {
        let path = Self::path_in(root);
        let bytes = fs::read(&path).unwrap_or_default();
        let mut state = Self::default();
        let mut rest = bytes.strip_prefix(HEADER);
        while let Some(after) = rest.and_then(|rest| state.replay(rest)) {
            rest = Some(after);
        }
        let is_mostly_live = state.superseded <= 1000 + state.paths.len();
        if !is_writable {
            state
        } else if rest.is_some_and(<[u8]>::is_empty) && is_mostly_live {
            state.log = OpenOptions::new().append(true).open(path).ok();
            state
        } else {
            state.rewritten(&path)
        }
    }

    /// Applies the entry at the start of `bytes`, and returns what follows it.
    fn replay<'a>(&mut self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let (length, bytes) = bytes.split_first_chunk()?;
        let (checksum, bytes) = bytes.split_first_chunk()?;
        let (entry, rest) = bytes.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        (crc32fast::hash(entry) == u32::from_le_bytes(*checksum)).then_some(())?;
        match postcard::from_bytes(entry).ok()? {
            Entry::Path(path) => {
                let id = Some(self.id(path)).filter(|id| id.0 == self.logged_paths)?;
                self.logged_as[id.0 as usize] = Some(id);
                self.logged_paths += 1;
            }
            Entry::Hashed(file, stamp, digest) => {
                self.superseded += usize::from(
                    self.hashed
                        .get_mut(file.0 as usize)?
                        .replace((stamp, digest))
                        .is_some(),
                );
            }
            Entry::Version(file, digest) => self.versions.push((
                Some(file).filter(|file| file.0 < self.logged_paths)?,
                digest,
            )),
            Entry::Ran(file, record) => {
                let lists = record
                    .iter()
                    .flat_map(|record| [&record.inputs, &record.discovered, &record.outputs]);
                lists
                    .flatten()
                    .all(|version| (version.0 as usize) < self.versions.len())
                    .then_some(())?;
                let before =
                    std::mem::replace(self.records.get_mut(file.0 as usize)?, record.map(Box::new));
                self.superseded += usize::from(before.is_some());
            }
        }
        Some(rest)
    }

    /// The same knowledge in a new log, which replaces the old in one step.
    fn rewritten(self, path: &Path) -> Self {
        let new_path = path.with_extension("new");
        let mut new = Self {
            log: File::create(&new_path).ok(),
            pending: HEADER.to_vec(),
            ..Self::default()
        };
        for (file, record) in self.records() {
            let mut record = record.clone();
            for version in [
                &mut record.inputs,
                &mut record.discovered,
                &mut record.outputs,
            ]
            .into_iter()
            .flatten()
            {
                let (old, digest) = self.version(*version);
                let file = new.id(self.path(old));
                if let Some(hashed) = self.hashed(old).filter(|_| new.hashed(file).is_none()) {
                    new.set_hashed(file, hashed.0, hashed.1);
                }
                *version = new.version_id(file, digest);
            }
            let file = new.id(self.path(file));
            new.set_record(file, Some(record));
        }
        new.flush();
        new.log = new
            .log
            .take()
            .filter(|_| fs::rename(new_path, path).is_ok());
        new
    }

    pub fn id(&mut self, path: &str) -> FileId {
        self.ids.get(path).copied().unwrap_or_else(|| {
            let (id, path) = (FileId(self.paths.len() as u32), Word::from(path));
            self.ids.insert(path.clone(), id);
            self.paths.push(path);
            self.logged_as.push(None);
            self.hashed.push(None);
            self.records.push(None);
            id
        })
    }

    pub fn path(&self, file: FileId) -> &Word {
        &self.paths[file.0 as usize]
    }

    pub fn file_count(&self) -> usize {
        self.paths.len()
    }

    pub fn hashed(&self, file: FileId) -> Option<(Stamp, Digest)> {
        self.hashed[file.0 as usize]
    }

    pub fn set_hashed(&mut self, file: FileId, stamp: Stamp, digest: Digest) {
        self.hashed[file.0 as usize] = Some((stamp, digest));
        let logged = self.logged(file);
        self.append(&Entry::Hashed(logged, stamp, digest));
    }

    pub fn version(&self, version: VersionId) -> (FileId, Digest) {
        self.versions[version.0 as usize]
    }

    pub fn version_id(&mut self, file: FileId, digest: Digest) -> VersionId {
        // A build that runs nothing never needs this index.
        if self.version_ids.is_empty() {
            self.version_ids = self
                .versions
                .iter()
                .copied()
                .zip((0..).map(VersionId))
                .collect();
        }
        let next = VersionId(self.versions.len() as u32);
        let id = *self.version_ids.entry((file, digest)).or_insert(next);
        if id == next {
            self.versions.push((file, digest));
            let logged = self.logged(file);
            self.append(&Entry::Version(logged, digest));
        }
        id
    }

    pub fn record(&self, first_output: FileId) -> Option<&Record> {
        self.records[first_output.0 as usize].as_deref()
    }

    /// What an action is on record as depending on without declaring it.
    pub fn discovered(&self, first_output: FileId) -> impl Iterator<Item = (FileId, Digest)> {
        self.record(first_output)
            .into_iter()
            .flat_map(|record| &record.discovered)
            .map(|&version| self.version(version))
    }

    /// Lends a record out, so that it can be read while files are looked at. Nothing is logged.
    pub fn take_record(&mut self, first_output: FileId) -> Option<Box<Record>> {
        self.records[first_output.0 as usize].take()
    }

    pub fn put_back(&mut self, first_output: FileId, record: Box<Record>) {
        self.records[first_output.0 as usize] = Some(record);
    }

    pub fn records(&self) -> impl Iterator<Item = (FileId, &Record)> {
        (0..)
            .map(FileId)
            .zip(&self.records)
            .filter_map(|(file, record)| Some((file, record.as_deref()?)))
    }

    pub fn set_record(&mut self, first_output: FileId, record: Option<Record>) {
        let logged = self.logged(first_output);
        self.append(&Entry::Ran(logged, record.clone()));
        self.records[first_output.0 as usize] = record.map(Box::new);
    }

    fn logged(&mut self, file: FileId) -> FileId {
        self.logged_as[file.0 as usize].unwrap_or_else(|| {
            self.append(&Entry::Path(&self.path(file).clone()));
            self.logged_paths += 1;
            *self.logged_as[file.0 as usize].insert(FileId(self.logged_paths - 1))
        })
    }

    fn append(&mut self, entry: &Entry) {
        if let Some(bytes) = self
            .log
            .as_ref()
            .and_then(|_| postcard::to_allocvec(entry).ok())
        {
            self.pending.extend(
                [bytes.len() as u32, crc32fast::hash(&bytes)]
                    .into_iter()
                    .flat_map(u32::to_le_bytes)
                    .chain(bytes),
            );
        }
    }

    /// After a failed write, such as on a full disk, nothing more is written.
    pub fn flush(&mut self) {
        self.log
            .take_if(|log| log.write_all(&self.pending).is_err());
        self.pending.clear();
    }
}
