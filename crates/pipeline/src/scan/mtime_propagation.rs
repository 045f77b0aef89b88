//! What each file means to the actions that read it: its content, and when it was last *touched*.
//!
//! | The file is | Its latest touch is |
//! |---|---|
//! | A source | Its mtime |
//! | Made by an action | Its mtime, the action's last run if its `restat` says so, or a touch that the action did not run for |
//! | An alias | The latest among its inputs |
//! | An alias without inputs | Its mtime, or this build if there is no such file |
//!
//! So a hermetic action does not run for a touch, but passes it on to those that are not hermetic.

use super::context::DependencyScan;
use super::scanned_file::{ProducerKind, Propagated, ScannedFile, Touch, Touches};
use crate::fs::{Content, Digest, FileId, ListHasher};
use crate::plan::{ActionId, ActionKind, Restat};

impl DependencyScan<'_> {
    /// A file as it is on disk. Its producer must be done.
    pub fn scan_file(&mut self, file: FileId) -> ScannedFile {
        let modified = self.files.modified(file);
        let mut scanned = ScannedFile {
            file,
            content: self.files.content(file),
            modified,
            producer: ProducerKind::Source,
            touches: Touches::at(modified, file),
        };
        let Some(producer) = self.graph.producer(file) else {
            return scanned;
        };
        let action = self.graph.action(producer);
        match action.kind() {
            ActionKind::Strict => scanned.producer = ProducerKind::Strict,
            ActionKind::Alias if !action.inputs.is_empty() || !action.order_only.is_empty() => {
                scanned.producer = ProducerKind::Alias;
            }
            // An alias without inputs is a source that may be missing, and is then new in every build.
            ActionKind::Alias => {
                if scanned.content == Content::Absent {
                    scanned.producer = ProducerKind::Alias;
                    scanned.touches = Touches::at(Some(self.begun), file);
                    scanned.touches.forced = scanned.touches.latest;
                }
            }
            ActionKind::Effects | ActionKind::Generator => {
                scanned.producer = ProducerKind::Effects;
                let counts_run = match (action.restat, scanned.content) {
                    // A folder's mtime does not tell whether a file in it was written again.
                    (Restat::Off, _) | (_, Content::Opaque) => true,
                    (Restat::UnlessMissing, Content::Absent) => true,
                    (Restat::UnlessMissing | Restat::On, _) => false,
                };
                if counts_run && let Some(record) = self.record(producer) {
                    scanned.touches.add(Touches::at(Some(record.ran_at), file));
                    if scanned.content == Content::Absent {
                        scanned.touches.forced = scanned.touches.latest;
                    }
                }
            }
        }
        if let Some(propagated) = self.propagated.get(&producer) {
            scanned.touches.add(propagated.touches);
        }
        scanned
    }

    /// The same for a declared input, where an alias has the content of what it stands for.
    pub fn scan_input(&mut self, file: FileId) -> ScannedFile {
        let mut scanned = self.scan_file(file);
        if scanned.producer == ProducerKind::Alias
            && let Some(producer) = self.graph.producer(file)
            && let Some(digest) = self
                .propagated
                .get(&producer)
                .and_then(|alias| alias.content)
        {
            // A file of that name may exist too, as a side effect of an input.
            let both = [digest.0, scanned.content.to_bytes()];
            scanned.content = Content::Bytes(Digest::of(both.as_flattened()));
        }
        scanned
    }

    pub fn scan_all(&mut self, files: &[FileId]) -> Vec<ScannedFile> {
        files.iter().map(|&file| self.scan_file(file)).collect()
    }

    /// Works out what an alias passes on. Call this once an action's outputs are final, whether it
    /// ran or not, and before a dependent is checked.
    pub fn propagate_alias(&mut self, id: ActionId) {
        let graph = self.graph;
        let action = graph.action(id);
        if action.kind() != ActionKind::Alias
            || (action.inputs.is_empty() && action.order_only.is_empty())
        {
            return;
        }
        self.files.stat_all(graph.inputs(id));
        let mut propagated = Propagated::default();
        let mut hasher = ListHasher::default();
        for &input in graph.inputs(id) {
            let scanned = self.scan_input(input);
            hasher.add(scanned.content.to_bytes());
            propagated.touches.add(scanned.touches);
        }
        propagated.content = Some(hasher.finish());
        self.propagated.insert(id, propagated);
    }

    /// Has an action that does not run hand a touch to its dependents.
    pub fn propagate_touch(&mut self, id: ActionId, touch: Touch) {
        self.has_skipped_touch = true;
        let mut propagated = Propagated::default();
        propagated.touches.latest = Some(touch);
        self.propagated.insert(id, propagated);
    }

    /// Whether an action runs in every build.
    pub fn is_forced(&mut self, id: ActionId) -> bool {
        let graph = self.graph;
        let mut inputs = graph.inputs(id).iter();
        inputs.any(|&input| {
            graph.producer(input).is_some() && self.scan_file(input).touches.forced.is_some()
        })
    }
}
