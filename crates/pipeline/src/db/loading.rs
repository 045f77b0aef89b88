//! Loads the state, and keeps its file whole and small. What cannot be read or written is
//! forgotten, which only costs a rebuild.
//!
//! A build that runs inside a command of another build in the same folder cannot append to that
//! build's log. It keeps one of its own, `state.1` or deeper, which later builds merge.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::file_state::FileState;
use super::format1_reader::take_entry;
use super::log::{Format, LogEntry, Reader, Writer};
use super::schema::{DepListId, FoldersId, Lookup, LookupId, Record, Status, Version, VersionId};
use super::state::State;
use crate::fs::{Entry, FileId, STATE_FOLDER};

/// A log is compacted when it is longer than twice its baseline, and this much.
const SLACK: u64 = 64 << 10;

/// About how much of a log a small action takes.
const BYTES_PER_ACTION: u64 = 240;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OpenMode {
    ReadOnly,
    /// `depth` is the number of builds of this folder that this one runs inside.
    Write {
        depth: usize,
    },
}

/// How a log was found.
enum Condition {
    /// It can be appended to. It may have been left by a first build that was killed.
    Sound { has_baseline: bool },
    /// It is missing, damaged, in an old format, or mostly superseded.
    ToBeRewritten,
}

fn log_path(root: &Path, depth: usize) -> PathBuf {
    match depth {
        0 => root.join(STATE_FOLDER).join("state"),
        _ => root.join(STATE_FOLDER).join(format!("state.{depth}")),
    }
}

fn nested_logs(root: &Path) -> Vec<PathBuf> {
    let paths = (1..).map(|depth| log_path(root, depth));
    paths.take_while(|path| path.exists()).collect()
}

impl State {
    pub fn open(root: &Path, mode: OpenMode) -> Self {
        let mut state = Self::default();
        let condition = state.load(&log_path(root, 0));
        let nested = nested_logs(root);
        for path in &nested {
            let mut other = Self::default();
            other.load(path);
            state.merge(&other);
        }

        let OpenMode::Write { depth } = mode else {
            return state;
        };
        let path = log_path(root, depth);
        if let Condition::Sound { has_baseline } = condition
            && depth == 0
            && nested.is_empty()
        {
            state.log = Writer::append_to(&path).unwrap_or_default();
            state.lacks_baseline = !has_baseline;
            return state;
        }
        let state = state.rewritten(root, &path);
        if depth == 0 && state.log.is_open() {
            for path in nested.iter().rev() {
                _ = fs::remove_file(path);
            }
        }
        state
    }

    /// Makes room for a plan of this size. A table that grows by doubling would leave as much
    /// memory again behind it.
    pub fn reserve(&mut self, actions: usize) {
        let files = 2 * actions + 1000;
        let more_files = files.saturating_sub(self.paths.len());
        self.paths.reserve(more_files);
        self.file_states
            .reserve(files.saturating_sub(self.file_states.len()));
        self.path_index
            .reserve(files.saturating_sub(self.path_index.len()));
        self.versions
            .reserve(files.saturating_sub(self.versions.len()));
        self.records
            .reserve(actions.saturating_sub(self.records.len()));
    }

    /// Removes the logs in `root`.
    pub fn remove(root: &Path) {
        for path in nested_logs(root).iter().rev() {
            _ = fs::remove_file(path);
        }
        _ = fs::remove_file(log_path(root, 0));
    }

    fn load(&mut self, path: &Path) -> Condition {
        let Some(mut reader) = Reader::open(path) else {
            return Condition::ToBeRewritten;
        };
        self.reserve((reader.length / BYTES_PER_ACTION) as usize);
        let format = reader.format;
        let mut baseline = None;
        while let Some(mut frame) = reader.next_frame() {
            let mut is_baseline = false;
            while !frame.is_empty() {
                let taken = match format {
                    Format::One => take_entry(frame),
                    Format::Two(_) | Format::Three => postcard::take_from_bytes(frame),
                };
                let Ok((mut entry, rest)) = taken else {
                    return Condition::ToBeRewritten;
                };
                if let (Format::Two(written), LogEntry::Ran(_, record)) = (format, &mut entry)
                    && record.status == Status::Finished
                {
                    record.to_mut().status = Status::Format2(written);
                }
                if !self.knows_all_in(&entry) {
                    return Condition::ToBeRewritten;
                }
                is_baseline |= matches!(entry, LogEntry::Baseline);
                self.apply(entry);
                // A path that is logged twice would shift the numbers of all later ones.
                if self.logged_paths != self.paths.len() {
                    return Condition::ToBeRewritten;
                }
                frame = rest;
            }
            if is_baseline {
                baseline = Some(reader.position);
            }
        }
        let is_whole = reader.position == reader.length;
        let is_overgrown = baseline.is_some_and(|length| reader.length > 2 * length + SLACK);
        if format != Format::Three || !is_whole || is_overgrown {
            return Condition::ToBeRewritten;
        }
        Condition::Sound {
            has_baseline: baseline.is_some(),
        }
    }

    /// Whether every number in an entry refers to something that came before it.
    fn knows_all_in(&self, entry: &LogEntry) -> bool {
        let is_path = |file: &FileId| file.index() < self.paths.len();
        let are_versions =
            |ids: &[VersionId]| ids.iter().all(|id| (id.0 as usize) < self.versions.len());
        let is_record = |record: &Record| {
            let mut lookups = record.lookups().iter();
            record.depfile().iter().all(is_path)
                && are_versions(&record.inputs)
                && are_versions(&record.outputs)
                && are_versions(record.headers())
                && record
                    .tools
                    .is_none_or(|id| (id.0 as usize) < self.tools.len())
                && lookups.all(|id| (id.0 as usize) < self.lookups.len())
        };
        match entry {
            LogEntry::Path(_) | LogEntry::Baseline => true,
            LogEntry::Hashed(file, _)
            | LogEntry::Unfinished(file, _)
            | LogEntry::Version(Version { file, .. }) => is_path(file),
            LogEntry::Tools(versions) => are_versions(versions),
            LogEntry::Folders(folders) => folders.iter().all(is_path),
            LogEntry::Lookup(lookup) => {
                let Some(folders) = self.folders.get(lookup.folders.0 as usize) else {
                    return false;
                };
                let is_position = |position: &u32| (*position as usize) < folders.len();
                is_path(&lookup.name) && lookup.found.iter().all(is_position)
            }
            LogEntry::Ran(file, record) => is_path(file) && is_record(record),
            LogEntry::TracedDep(traced) => {
                let is_list = |id: FoldersId| (id.0 as usize) < self.folders.len();
                is_path(&traced.dep.subject) && traced.dep.folders.is_none_or(is_list)
            }
            LogEntry::DepList(list) => list
                .iter()
                .all(|id| (id.0 as usize) < self.traced.all.len()),
            LogEntry::RanObserved(file, record, observed) => {
                is_path(file)
                    && is_record(record)
                    && observed.why_not_hermetic.iter().all(is_path)
                    && (observed.deps.0 as usize) < self.traced.lists.len()
            }
        }
    }

    /// Takes the records of `other` that are later than this state's own.
    fn merge(&mut self, other: &Self) {
        for (output, record) in other.records() {
            let own_output = self.paths.id(other.paths.text(*output));
            let own = self.record(own_output);
            if own.is_none_or(|own| own.ran_at < record.ran_at) {
                self.copy_record(other, *output, record);
            }
        }
    }

    /// The records and what they refer to, in a new log that replaces the old in one step.
    fn rewritten(self, root: &Path, path: &Path) -> Self {
        let mut new_path = path.to_owned();
        new_path.as_mut_os_string().push(".new");
        let mut new = Self {
            log: Writer::create(&new_path).unwrap_or_default(),
            ..Self::default()
        };
        new.reserve(self.records.len());
        for (output, record) in self.records() {
            // Without this, the records of actions that are long gone would pile up.
            let exists = |file: FileId| Entry::below(root, self.paths.text(file)).is_some();
            let mut outputs = record.outputs.iter().map(|&id| self.version(id).file);
            if exists(*output) || outputs.any(exists) {
                new.copy_record(&self, *output, record);
            }
        }
        new.lacks_baseline = true;
        // A first build's log, or one that is about to be upgraded, has its true size only later.
        let mut records = new.records.iter();
        if records.any(|(_, record)| !matches!(record.status, Status::Format1 | Status::Format2(_)))
        {
            new.finish();
        }
        new.flush();
        if !new.log.is_open() || fs::rename(&new_path, path).is_err() {
            new.log = Writer::default();
            _ = fs::remove_file(new_path);
        }
        new
    }

    /// Copies a record from a state in which everything has other numbers.
    fn copy_record(&mut self, from: &Self, output: FileId, record: &Record) {
        let mut copy = record.clone();
        self.copy_versions(from, &mut copy.inputs);
        self.copy_versions(from, &mut copy.outputs);
        if let Some(tools) = &mut copy.tools {
            let mut versions = from.tools(*tools).to_vec();
            self.copy_versions(from, &mut versions);
            *tools = self.tools_id(&versions);
        }
        if let Some(from_depfile) = &mut copy.from_depfile {
            self.copy_versions(from, &mut from_depfile.headers);
            self.copy_lookups(from, &mut from_depfile.lookups);
            from_depfile.depfile = from_depfile.depfile.map(|file| self.copy_file(from, file));
        }
        if let Some(observed) = &mut copy.observed {
            observed.deps = self.copy_dep_list(from, observed.deps);
            observed.why_not_hermetic = observed
                .why_not_hermetic
                .map(|text| self.copy_file(from, text));
        }
        let output = self.copy_file(from, output);
        self.set_record(output, copy);
    }

    fn copy_versions(&mut self, from: &Self, ids: &mut [VersionId]) {
        for id in ids {
            let version = from.version(*id);
            let file = self.copy_file(from, version.file);
            *id = self.version_id(Version { file, ..version });
        }
    }

    fn copy_lookups(&mut self, from: &Self, ids: &mut [LookupId]) {
        // Most lookups of a record search the same folders.
        let mut copied_folders = HashMap::default();
        for id in ids {
            let lookup = from.lookup(*id);
            let folders = *copied_folders
                .entry(lookup.folders)
                .or_insert_with(|| self.copy_folders(from, lookup.folders));
            let name = self.copy_file(from, lookup.name);
            *id = self.lookup_id(Lookup {
                folders,
                name,
                found: lookup.found.clone(),
            });
        }
    }

    fn copy_dep_list(&mut self, from: &Self, id: DepListId) -> DepListId {
        let mut copied_folders = HashMap::default();
        let mut deps = Vec::new();
        for &id in from.dep_list(id).iter() {
            let mut traced = from.traced_dep(id);
            traced.dep.subject = self.copy_file(from, traced.dep.subject);
            if let Some(folders) = &mut traced.dep.folders {
                *folders = *copied_folders
                    .entry(*folders)
                    .or_insert_with(|| self.copy_folders(from, *folders));
            }
            deps.push(traced);
        }
        self.dep_list_id(&deps)
    }

    fn copy_folders(&mut self, from: &Self, id: FoldersId) -> FoldersId {
        let old = from.folders(id).iter();
        let new: Vec<FileId> = old.map(|&file| self.copy_file(from, file)).collect();
        self.folders_id(&new)
    }

    fn copy_file(&mut self, from: &Self, file: FileId) -> FileId {
        let own = self.paths.id(from.paths.text(file));
        if self.file_state_mut(own).hashed().is_none()
            && let Some(hashed) = from
                .file_states
                .get(file.index())
                .and_then(FileState::hashed)
        {
            self.add(LogEntry::Hashed(own, hashed));
        }
        own
    }
}
