//! What earlier builds did. Each change is also appended to a log, if one is open.

mod facts;
mod format1;
mod log;
mod opening;
mod record;

use std::borrow::Cow;
use std::num::NonZeroU32;

use foldhash::HashMap;

use crate::disk::{Look, Time};
use crate::paths::{FileId, Paths};
use log::{Entry, Writer};
pub(crate) use opening::{Access, FOLDER};
pub(crate) use record::{
    Content, Digest, Fact, FactId, FactsId, FoldersId, Hashed, Lookup, LookupId, Matter, Observed,
    Positions, Reading, Record, Signature, Status, ToolsId, Version, VersionId, Versions,
};

#[derive(Default)]
pub(crate) struct State {
    pub paths: Paths,
    /// The last look at each path, by this build or an earlier one. This and `known` go by
    /// [`FileId`], and may be shorter than `paths`.
    pub looks: Vec<Look>,
    known: Vec<Known>,
    versions: Vec<Version>,
    records: Vec<(FileId, Record)>,
    tools: Vec<Box<[VersionId]>>,
    tools_ids: HashMap<Box<[VersionId]>, ToolsId>,
    folders: Vec<Box<[FileId]>>,
    folders_ids: HashMap<Box<[FileId]>, FoldersId>,
    lookups: Vec<Lookup>,
    /// The latest lookup of each name in each list. It is filled in when it is first needed.
    lookup_ids: HashMap<(FoldersId, FileId), LookupId>,
    facts: facts::Facts,
    log: Writer,
    /// How many of `paths` are in the log. The others are written before the next entry.
    logged_paths: usize,
    /// Whether the log gets its [baseline](Entry::Baseline) at the end of this build.
    lacks_baseline: bool,
}

/// An index that takes no more room in an `Option`.
#[derive(Clone, Copy, PartialEq)]
struct Index(NonZeroU32);

impl Index {
    fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    fn get(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// Where the state has more of one path.
#[derive(Clone, Copy, Default)]
struct Known {
    latest_version: Option<Index>,
    /// The index in `records` of the action whose first output this is.
    record: Option<Index>,
}

impl State {
    pub fn look_mut(&mut self, file: FileId) -> &mut Look {
        if self.looks.len() <= file.index() {
            self.looks.resize(self.paths.len(), Look::default());
        }
        &mut self.looks[file.index()]
    }

    /// Puts the digest in a file's look on record, if a later build can rely on it.
    pub fn log_hash(&mut self, file: FileId) {
        if let Some(hashed) = self.look_mut(file).hashed() {
            self.write(&Entry::Hashed(file, hashed));
        }
    }

    pub fn version(&self, id: VersionId) -> Version {
        self.versions[id.0 as usize]
    }

    pub fn version_id(&mut self, version: Version) -> VersionId {
        if let Some(latest) = self.known_mut(version.file).latest_version
            && self.versions[latest.get()] == version
        {
            return VersionId(latest.get() as u32);
        }
        self.add(Entry::Version(version));
        VersionId(self.versions.len() as u32 - 1)
    }

    pub fn tools(&self, id: ToolsId) -> &[VersionId] {
        &self.tools[id.0 as usize]
    }

    pub fn tools_id(&mut self, versions: &[VersionId]) -> ToolsId {
        if !self.tools_ids.contains_key(versions) {
            self.add(Entry::Tools(versions.into()));
        }
        self.tools_ids[versions]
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
        Some(&self.records[index.get()].1)
    }

    /// Every record, with the first output of its action.
    pub fn records(&self) -> &[(FileId, Record)] {
        &self.records
    }

    pub fn set_record(&mut self, first_output: FileId, record: Record) {
        self.add(match record.observed {
            Some(observed) => Entry::RanObserved(first_output, Cow::Owned(record), observed),
            None => Entry::Ran(first_output, Cow::Owned(record)),
        });
    }

    pub fn set_unfinished(&mut self, first_output: FileId, time: Time) {
        self.add(Entry::Unfinished(first_output, time));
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
        let record = self.record(first_output);
        let headers = record.map(Record::headers).unwrap_or_default();
        let tools = record
            .and_then(|record| record.tools)
            .map(|id| self.tools(id));
        let all = headers.iter().chain(tools.unwrap_or_default());
        all.map(|&id| self.version(id))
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
        self.write(&entry);
        self.apply(entry);
    }

    fn write(&mut self, entry: &Entry) {
        if self.log.is_open() {
            while self.logged_paths < self.paths.len() {
                let path = self.paths.text(FileId(self.logged_paths as u32));
                self.log.append(&Entry::Path(path));
                self.logged_paths += 1;
            }
            self.log.append(entry);
        }
    }

    /// Changes the state in memory as an entry says.
    fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Path(path) => {
                self.paths.id(path);
                self.logged_paths += 1;
            }
            Entry::Hashed(file, hashed) => *self.look_mut(file) = Look::of_earlier_build(hashed),
            Entry::Version(version) => {
                let index = Index::new(self.versions.len());
                self.known_mut(version.file).latest_version = Some(index);
                self.versions.push(version);
            }
            Entry::Tools(versions) => {
                let id = ToolsId(self.tools.len() as u32);
                self.tools_ids.insert(Box::from(&*versions), id);
                self.tools.push(versions.into());
            }
            Entry::Folders(folders) => {
                let id = FoldersId(self.folders.len() as u32);
                self.folders_ids.insert(Box::from(&*folders), id);
                self.folders.push(folders.into());
            }
            Entry::Lookup(lookup) => self.lookups.push(lookup.into_owned()),
            Entry::Ran(file, record) => *self.record_mut(file) = record.into_owned(),
            Entry::Unfinished(file, time) => {
                let record = self.record_mut(file);
                record.status = Status::Unfinished;
                record.ran_at = time;
            }
            Entry::Baseline => {}
            Entry::Fact(fact) => self.facts.all.push(fact),
            Entry::Facts(list) => self.facts.lists.push(list.into()),
            Entry::RanObserved(file, record, observed) => {
                *self.record_mut(file) = Record {
                    observed: Some(observed),
                    ..record.into_owned()
                };
            }
        }
    }

    fn record_mut(&mut self, first_output: FileId) -> &mut Record {
        let next = Index::new(self.records.len());
        let index = *self.known_mut(first_output).record.get_or_insert(next);
        if index == next {
            self.records.push((first_output, Record::default()));
        }
        &mut self.records[index.get()].1
    }

    fn known_mut(&mut self, file: FileId) -> &mut Known {
        if self.known.len() <= file.index() {
            self.known.resize(self.paths.len(), Known::default());
        }
        &mut self.known[file.index()]
    }
}
