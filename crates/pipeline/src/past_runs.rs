//! What the state says of past runs: what each made and read, and how long it took.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use foldhash::HashMap;

use crate::db::{Lock, OpenMode, Receipt, State, Status, absolute};
use crate::error::Error;
use crate::events::Event;
use crate::fs::{Content, FileId};

/// The records of a build folder. No other build starts there until this is dropped.
pub struct PastRuns {
    state: State,
    /// For each file that was made, the first output of its action.
    keys: HashMap<FileId, FileId>,
    lock: Option<Lock>,
}

impl PastRuns {
    /// Waits for any other build in `root`.
    pub fn open(root: &Path, report: &mut dyn FnMut(Event)) -> Result<Self, Error> {
        let root = absolute(root)?;
        let lock = Lock::take(&root, &AtomicBool::new(false), &mut || {
            report(Event::Waiting)
        })?;
        let depth = lock.as_ref().map_or(0, |lock| lock.depth);
        Receipt::remove(&root);
        let state = State::open(&root, OpenMode::Write { depth });
        Ok(Self::of(state, lock))
    }

    /// Only reads them, and does not wait.
    pub fn read(root: &Path) -> Self {
        Self::of(State::open(root, OpenMode::ReadOnly), None)
    }

    fn of(state: State, lock: Option<Lock>) -> Self {
        let mut keys = HashMap::default();
        for (key, record) in state.records() {
            for &output in &record.outputs {
                keys.insert(state.version(output).file, *key);
            }
        }
        Self { state, keys, lock }
    }

    /// Whether an action has made the file that a plan spells so.
    pub fn has_made(&self, path: &str) -> bool {
        self.key_of(path).is_some()
    }

    /// Whether the action with this first output has ever started.
    pub fn has_started(&self, path: &str) -> bool {
        let key = self.state.paths.find(path);
        key.is_some_and(|key| self.state.record(key).is_some())
    }

    /// How long the last run took of the action with this first output, if that run was finished.
    /// For outputs from a cache, it is the time of the run that made them.
    pub fn time_of(&self, path: &str) -> Option<Duration> {
        let record = self.state.record(self.state.paths.find(path)?)?;
        if record.status == Status::Unfinished || record.outputs.is_empty() {
            return None;
        }
        Some(record.duration())
    }

    /// The files that the last run of the action with this first output read without declaring
    /// them, by its depfile or its trace.
    pub fn files_read_by(&self, path: &str) -> Vec<&str> {
        let state = &self.state;
        let Some(key) = state.paths.find(path) else {
            return Vec::new();
        };
        let discovered = state
            .discovered(key)
            .filter(|version| version.content != Content::Absent);
        let files = discovered
            .map(|version| version.file)
            .chain(state.traced_reads(key));
        files.map(|file| state.paths.text(file)).collect()
    }

    /// Forgets the run that made a file, so that a later file of that name is not taken for it.
    pub fn forget(&mut self, path: &str) {
        if let Some(key) = self.key_of(path) {
            self.state.forget(key);
        }
    }

    fn key_of(&self, path: &str) -> Option<FileId> {
        self.keys.get(&self.state.paths.find(path)?).copied()
    }
}

impl Drop for PastRuns {
    fn drop(&mut self) {
        self.state.finish();
        self.lock.take();
    }
}
