//! What earlier builds did. Each change is also appended to a log, if one is open.

mod format1;
mod log;
mod opening;
mod record;

use std::borrow::Cow;

use foldhash::HashMap;

use crate::disk::Time;
use crate::paths::{FileId, Paths};
use log::{Entry, Writer};
pub(crate) use opening::{Access, FOLDER};
pub(crate) use record::{
    Content, Digest, FoldersId, Hashed, Lookup, LookupId, Positions, Record, Signature, Status,
    Version, VersionId, Versions,
};

#[derive(Default)]
pub(crate) struct State {
    pub paths: Paths,
    /// By [`FileId`]. It may be shorter than `paths`.
    known: Vec<Known>,
    versions: Vec<Version>,
    records: Vec<(FileId, Record)>,
    folders: Vec<Box<[FileId]>>,
    folders_ids: HashMap<Box<[FileId]>, FoldersId>,
    lookups: Vec<Lookup>,
    /// The latest lookup of each name in each list. It is filled in when it is first needed.
    lookup_ids: HashMap<(FoldersId, FileId), LookupId>,
    log: Writer,
    /// How many of `paths` are in the log. The others are written before the next entry.
    logged_paths: usize,
    /// Whether the log gets its [baseline](Entry::Baseline) at the end of this build.
    lacks_baseline: bool,
}

/// What is known of one path.
#[derive(Clone, Copy, Default)]
struct Known {
    hashed: Option<Hashed>,
    latest_version: Option<VersionId>,
    /// The index in `records` of the action whose first output this is.
    record: Option<u32>,
}

impl State {
    pub fn hashed(&self, file: FileId) -> Option<Hashed> {
        self.known.get(file.index())?.hashed
    }

    pub fn set_hashed(&mut self, file: FileId, hashed: Hashed) {
        self.add(Entry::Hashed(file, hashed));
    }

    pub fn version(&self, id: VersionId) -> Version {
        self.versions[id.0 as usize]
    }

    pub fn version_id(&mut self, version: Version) -> VersionId {
        if let Some(latest) = self.known_mut(version.file).latest_version
            && self.version(latest) == version
        {
            return latest;
        }
        self.add(Entry::Version(version));
        VersionId(self.versions.len() as u32 - 1)
    }

    pub fn folders(&self, id: FoldersId) -> &[FileId] {
        &self.folders[id.0 as usize]
    }

    pub fn folders_id(&mut self, folders: &[FileId]) -> FoldersId {
        if !self.folders_ids.contains_key(folders) {
            self.add(Entry::Folders(folders.into()));
        }
        self.folders_ids[folders]
    }

    pub fn lookup(&self, id: LookupId) -> &Lookup {
        &self.lookups[id.0 as usize]
    }

    pub fn lookup_id(&mut self, lookup: Lookup) -> LookupId {
        if self.lookup_ids.is_empty() {
            for (known, number) in self.lookups.iter().zip(0..) {
                let key = (known.folders, known.name);
                self.lookup_ids.insert(key, LookupId(number));
            }
        }
        let key = (lookup.folders, lookup.name);
        if let Some(&latest) = self.lookup_ids.get(&key)
            && *self.lookup(latest) == lookup
        {
            return latest;
        }
        let id = LookupId(self.lookups.len() as u32);
        self.lookup_ids.insert(key, id);
        self.add(Entry::Lookup(Cow::Owned(lookup)));
        id
    }

    pub fn record(&self, first_output: FileId) -> Option<&Record> {
        let index = self.known.get(first_output.index())?.record?;
        Some(&self.records[index as usize].1)
    }

    /// Every record, with the first output of its action.
    pub fn records(&self) -> &[(FileId, Record)] {
        &self.records
    }

    pub fn set_record(&mut self, first_output: FileId, record: Record) {
        self.add(Entry::Ran(first_output, Cow::Owned(record)));
    }

    /// Leaves a record that says nothing was made.
    pub fn forget(&mut self, first_output: FileId) {
        let record = Record {
            ran_at: Time::now(),
            ..Record::default()
        };
        self.set_record(first_output, record);
    }

    /// The files that an action is on record as depending on without declaring them.
    pub fn discovered(&self, first_output: FileId) -> impl Iterator<Item = Version> {
        let ids = match self.record(first_output) {
            Some(record) => &record.discovered[..],
            None => &[],
        };
        ids.iter().map(|&id| self.version(id))
    }

    /// Writes what waits, so that it outlasts a kill.
    pub fn flush(&mut self) {
        self.log.flush();
    }

    /// Call this at the end of a build.
    pub fn finish(&mut self) {
        if self.lacks_baseline {
            self.lacks_baseline = false;
            self.log.append(&Entry::Baseline);
        }
        self.flush();
    }

    fn add(&mut self, entry: Entry) {
        if self.log.is_open() {
            while self.logged_paths < self.paths.len() {
                let path = self.paths.text(FileId(self.logged_paths as u32));
                self.log.append(&Entry::Path(path));
                self.logged_paths += 1;
            }
            self.log.append(&entry);
        }
        self.apply(entry);
    }

    /// Changes the state in memory as an entry says.
    fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Path(path) => {
                self.paths.id(path);
                self.logged_paths += 1;
            }
            Entry::Hashed(file, hashed) => self.known_mut(file).hashed = Some(hashed),
            Entry::Version(version) => {
                let id = VersionId(self.versions.len() as u32);
                self.known_mut(version.file).latest_version = Some(id);
                self.versions.push(version);
            }
            Entry::Folders(folders) => {
                let id = FoldersId(self.folders.len() as u32);
                self.folders_ids.insert(Box::from(&*folders), id);
                self.folders.push(folders.into());
            }
            Entry::Lookup(lookup) => self.lookups.push(lookup.into_owned()),
            Entry::Ran(file, record) => match self.known_mut(file).record {
                Some(index) => self.records[index as usize].1 = record.into_owned(),
                None => {
                    self.known_mut(file).record = Some(self.records.len() as u32);
                    self.records.push((file, record.into_owned()));
                }
            },
            Entry::Baseline => {}
        }
    }

    fn known_mut(&mut self, file: FileId) -> &mut Known {
        if self.known.len() <= file.index() {
            self.known.resize(self.paths.len(), Known::default());
        }
        &mut self.known[file.index()]
    }
}
