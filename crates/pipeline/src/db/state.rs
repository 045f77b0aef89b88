//! What earlier builds did. Each change is also appended to a log, if one is open.

use std::borrow::Cow;
use std::num::NonZeroU32;
use std::sync::Arc;

use foldhash::HashMap;

use super::file_state::FileState;
use super::log::{LogEntry, Writer};
use super::schema::{
    DepListId, FoldersId, Lookup, LookupId, Record, Status, ToolsId, TracedDep, TracedDepId,
    Version, VersionId,
};
use crate::fs::{DependencyKind, FileId, Paths, Time};

#[derive(Default)]
pub(crate) struct State {
    pub paths: Paths,
    /// The last known state of each path, by this build or an earlier one. This and `path_index` go
    /// by [`FileId`], and may be shorter than `paths`.
    pub file_states: Vec<FileState>,
    pub(super) path_index: Vec<PathIndex>,
    pub(super) versions: Vec<Version>,
    pub(super) records: Vec<(FileId, Record)>,
    pub(super) tools: Vec<Box<[VersionId]>>,
    pub(super) tools_ids: HashMap<Box<[VersionId]>, ToolsId>,
    pub(super) folders: Vec<Box<[FileId]>>,
    pub(super) folders_ids: HashMap<Box<[FileId]>, FoldersId>,
    pub(super) lookups: Vec<Lookup>,
    /// The latest lookup of each name in each list. It is filled in when it is first needed.
    pub(super) lookup_ids: HashMap<(FoldersId, FileId), LookupId>,
    pub(super) traced: TracedDeps,
    pub(super) log: Writer,
    /// How many of `paths` are in the log. The others are written before the next entry.
    pub(super) logged_paths: usize,
    /// Whether the log gets its [baseline](LogEntry::Baseline) at the end of this build.
    pub(super) lacks_baseline: bool,
}

/// Each traced dependency and each list of them is kept once, since thousands of records share most
/// of theirs.
#[derive(Default)]
pub(super) struct TracedDeps {
    pub all: Vec<TracedDep>,
    pub lists: Vec<Arc<[TracedDepId]>>,
    /// This is filled in when it is first needed.
    ids: HashMap<TracedDep, TracedDepId>,
    /// Only the lists that this build has added.
    list_ids: HashMap<Arc<[TracedDepId]>, DepListId>,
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
pub(super) struct PathIndex {
    latest_version: Option<Index>,
    /// The index in `records` of the action whose first output this is.
    record: Option<Index>,
}

impl State {
    pub fn file_state_mut(&mut self, file: FileId) -> &mut FileState {
        if self.file_states.len() <= file.index() {
            self.file_states
                .resize(self.paths.len(), FileState::default());
        }
        &mut self.file_states[file.index()]
    }

    /// Puts the digest of a file on record, if a later build can rely on it.
    pub fn log_hash(&mut self, file: FileId) {
        if let Some(hashed) = self.file_state_mut(file).hashed() {
            self.write(&LogEntry::Hashed(file, hashed));
        }
    }

    pub fn version(&self, id: VersionId) -> Version {
        self.versions[id.0 as usize]
    }

    pub fn version_id(&mut self, version: Version) -> VersionId {
        if let Some(latest) = self.path_index_mut(version.file).latest_version
            && self.versions[latest.get()] == version
        {
            return VersionId(latest.get() as u32);
        }
        self.add(LogEntry::Version(version));
        VersionId(self.versions.len() as u32 - 1)
    }

    pub fn tools(&self, id: ToolsId) -> &[VersionId] {
        &self.tools[id.0 as usize]
    }

    pub fn tools_id(&mut self, versions: &[VersionId]) -> ToolsId {
        if !self.tools_ids.contains_key(versions) {
            self.add(LogEntry::Tools(versions.into()));
        }
        self.tools_ids[versions]
    }

    pub fn folders(&self, id: FoldersId) -> &[FileId] {
        &self.folders[id.0 as usize]
    }

    pub fn folders_id(&mut self, folders: &[FileId]) -> FoldersId {
        if !self.folders_ids.contains_key(folders) {
            self.add(LogEntry::Folders(folders.into()));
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
        self.add(LogEntry::Lookup(Cow::Owned(lookup)));
        id
    }

    pub fn traced_dep(&self, id: TracedDepId) -> TracedDep {
        self.traced.all[id.0 as usize]
    }

    pub fn all_traced_deps(&self) -> &[TracedDep] {
        &self.traced.all
    }

    pub fn dep_list(&self, id: DepListId) -> &Arc<[TracedDepId]> {
        &self.traced.lists[id.0 as usize]
    }

    pub fn traced_dep_id(&mut self, traced: TracedDep) -> TracedDepId {
        if self.traced.ids.is_empty() {
            let numbered = self.traced.all.iter().copied().zip((0..).map(TracedDepId));
            self.traced.ids.extend(numbered);
        }
        let next = TracedDepId(self.traced.all.len() as u32);
        let id = *self.traced.ids.entry(traced).or_insert(next);
        if id == next {
            self.add(LogEntry::TracedDep(traced));
        }
        id
    }

    pub fn dep_list_id(&mut self, deps: &[TracedDep]) -> DepListId {
        let list: Vec<TracedDepId> = deps
            .iter()
            .map(|&traced| self.traced_dep_id(traced))
            .collect();
        if let Some(&id) = self.traced.list_ids.get(&list[..]) {
            return id;
        }
        let id = DepListId(self.traced.lists.len() as u32);
        self.add(LogEntry::DepList(list.into()));
        self.traced.list_ids.insert(self.dep_list(id).clone(), id);
        id
    }

    /// The traced dependencies of the last run of the action with this first output.
    pub fn traced_deps_of(&self, first_output: FileId) -> impl Iterator<Item = TracedDep> {
        let observed = self.record(first_output).and_then(|record| record.observed);
        let list = observed.map(|observed| &**self.dep_list(observed.deps));
        list.unwrap_or_default()
            .iter()
            .map(|&id| self.traced_dep(id))
    }

    /// The files that only its trace shows that run to have read.
    pub fn traced_reads(&self, first_output: FileId) -> impl Iterator<Item = FileId> {
        let deps = self.traced_deps_of(first_output).map(|traced| traced.dep);
        let read = deps.filter(|dep| dep.kind == DependencyKind::Content);
        read.map(|dep| dep.subject)
    }

    pub fn record(&self, first_output: FileId) -> Option<&Record> {
        let index = self.path_index.get(first_output.index())?.record?;
        Some(&self.records[index.get()].1)
    }

    /// Every record, with the first output of its action.
    pub fn records(&self) -> &[(FileId, Record)] {
        &self.records
    }

    pub fn set_record(&mut self, first_output: FileId, record: Record) {
        self.add(match record.observed {
            Some(observed) => LogEntry::RanObserved(first_output, Cow::Owned(record), observed),
            None => LogEntry::Ran(first_output, Cow::Owned(record)),
        });
    }

    pub fn set_unfinished(&mut self, first_output: FileId, time: Time) {
        self.add(LogEntry::Unfinished(first_output, time));
    }

    /// Leaves a record that says nothing was made.
    pub fn forget(&mut self, first_output: FileId) {
        let record = Record {
            ran_at: Time::now(),
            ..Record::default()
        };
        self.set_record(first_output, record);
    }

    /// The files that the depfile of an action's last run named.
    pub fn headers_of(&self, first_output: FileId) -> impl Iterator<Item = FileId> {
        let record = self.record(first_output);
        let headers = record.map(Record::headers).unwrap_or_default();
        headers.iter().map(|&id| self.version(id).file)
    }

    /// The files that the last run of an action read by its depfile, and then those by its trace.
    pub fn undeclared_reads(&self, first_output: FileId) -> Vec<FileId> {
        let headers = self.headers_of(first_output);
        headers.chain(self.traced_reads(first_output)).collect()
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
            self.log.append(&LogEntry::Baseline);
        }
        self.flush();
    }

    pub(super) fn add(&mut self, entry: LogEntry) {
        self.write(&entry);
        self.apply(entry);
    }

    fn write(&mut self, entry: &LogEntry) {
        if self.log.is_open() {
            while self.logged_paths < self.paths.len() {
                let path = self.paths.text(FileId(self.logged_paths as u32));
                self.log.append(&LogEntry::Path(path));
                self.logged_paths += 1;
            }
            self.log.append(entry);
        }
    }

    /// Changes the state in memory as an entry says.
    pub(super) fn apply(&mut self, entry: LogEntry) {
        match entry {
            LogEntry::Path(path) => {
                self.paths.id(path);
                self.logged_paths += 1;
            }
            LogEntry::Hashed(file, hashed) => {
                *self.file_state_mut(file) = FileState::of_earlier_build(hashed)
            }
            LogEntry::Version(version) => {
                let index = Index::new(self.versions.len());
                self.path_index_mut(version.file).latest_version = Some(index);
                self.versions.push(version);
            }
            LogEntry::Tools(versions) => {
                let id = ToolsId(self.tools.len() as u32);
                self.tools_ids.insert(Box::from(&*versions), id);
                self.tools.push(versions.into());
            }
            LogEntry::Folders(folders) => {
                let id = FoldersId(self.folders.len() as u32);
                self.folders_ids.insert(Box::from(&*folders), id);
                self.folders.push(folders.into());
            }
            LogEntry::Lookup(lookup) => self.lookups.push(lookup.into_owned()),
            LogEntry::Ran(file, record) => *self.record_mut(file) = record.into_owned(),
            LogEntry::Unfinished(file, time) => {
                let record = self.record_mut(file);
                record.status = Status::Unfinished;
                record.ran_at = time;
            }
            LogEntry::Baseline => {}
            LogEntry::TracedDep(traced) => self.traced.all.push(traced),
            LogEntry::DepList(list) => self.traced.lists.push(list.into()),
            LogEntry::RanObserved(file, record, observed) => {
                *self.record_mut(file) = Record {
                    observed: Some(observed),
                    ..record.into_owned()
                };
            }
        }
    }

    fn record_mut(&mut self, first_output: FileId) -> &mut Record {
        let next = Index::new(self.records.len());
        let index = *self.path_index_mut(first_output).record.get_or_insert(next);
        if index == next {
            self.records.push((first_output, Record::default()));
        }
        &mut self.records[index.get()].1
    }

    fn path_index_mut(&mut self, file: FileId) -> &mut PathIndex {
        if self.path_index.len() <= file.index() {
            self.path_index
                .resize(self.paths.len(), PathIndex::default());
        }
        &mut self.path_index[file.index()]
    }
}
