//! What one build has found out so far. The other files of this folder add its methods.

use std::time::Duration;

use foldhash::HashMap;

use super::folder_search::FolderSearch;
use super::scanned_file::Propagated;
use crate::db::{Dep, Record, Round, StatCache};
use crate::deps::{OutputSpellings, ToolFinder};
use crate::error::Error;
use crate::fs::{Digest, FileId, ListHasher, Time};
use crate::ninja_log::NinjaLog;
use crate::plan::{ActionId, ActionKind, Graph, Rebaser};

pub(crate) struct DependencyScan<'a> {
    pub files: StatCache,
    pub graph: &'a Graph<'a>,
    pub ninja_log: Option<Box<dyn NinjaLog + 'a>>,
    /// It is there if the build has a base folder.
    pub rebaser: Option<Rebaser>,
    /// Whether commands are observed, and the traces of earlier runs count.
    pub observes: bool,
    /// The names of the programs that the user vouches for.
    pub vouched: &'a [String],
    /// When this pass over the plan began. What runs in it counts as touched then.
    pub begun: Time,
    /// Whether some action has not run although a file of it was touched.
    pub(super) has_skipped_touch: bool,
    pub tools: ToolFinder<'a>,
    pub folder_search: FolderSearch,
    pub(super) output_spellings: OutputSpellings,
    pub(super) propagated: HashMap<ActionId, Propagated>,
    pub(super) values: HashMap<Dep, KnownValue>,
    /// This is kept only so that its memory is used again.
    pub(super) hasher: ListHasher,
}

/// The value of a dependency, and when it was found.
#[derive(Clone, Copy)]
pub(super) struct KnownValue {
    pub digest: Digest,
    pub round: Round,
    pub time: Time,
}

impl<'a> DependencyScan<'a> {
    pub fn new(files: StatCache, graph: &'a Graph<'a>) -> Self {
        Self {
            files,
            graph,
            ninja_log: None,
            rebaser: None,
            observes: false,
            vouched: &[],
            begun: Time::now(),
            has_skipped_touch: false,
            tools: ToolFinder::new(graph.plan),
            folder_search: FolderSearch::default(),
            output_spellings: OutputSpellings::default(),
            propagated: HashMap::default(),
            values: HashMap::default(),
            hasher: ListHasher::default(),
        }
    }

    /// The record of the action's last run.
    pub fn record(&self, id: ActionId) -> Option<&Record> {
        self.files.state.record(self.graph.key(id))
    }

    pub fn set_record(&mut self, id: ActionId, record: Record) {
        self.files.state.set_record(self.graph.key(id), record);
    }

    /// Call this before checking actions again that were checked before.
    pub fn start_pass(&mut self) {
        self.begun = Time::now();
        self.propagated.clear();
    }

    /// Each file that some actions declare or have on record, once. Aliases are left out.
    pub fn files_of(&self, actions: &[ActionId]) -> Vec<FileId> {
        let graph = self.graph;
        let state = &self.files.state;
        let mut is_listed = vec![false; state.paths.len()];
        let mut files = Vec::new();
        for &id in actions {
            let declared = graph.inputs(id).iter().chain(graph.outputs(id));
            let discovered = state.discovered(graph.key(id)).map(|version| version.file);
            for file in declared.copied().chain(discovered) {
                if is_listed[file.index()] {
                    continue;
                }
                is_listed[file.index()] = true;
                let producer = graph.producer(file);
                if producer.is_none_or(|id| graph.action(id).kind() != ActionKind::Alias) {
                    files.push(file);
                }
            }
        }
        files
    }

    /// `file` must be up to date.
    pub fn load_dyndep(&mut self, file: FileId) -> Result<(), Error> {
        // This puts the file on the receipt.
        self.files.target(file);
        let root = self.files.root().to_owned();
        self.graph
            .load_dyndep(file, &root, &mut self.files.state.paths)
    }

    /// The time of the action's last run, or else the plan's guess.
    pub fn expected_time(&self, id: ActionId) -> Duration {
        match self.record(id) {
            Some(record) if !record.outputs.is_empty() => record.duration(),
            _ => self.graph.action(id).cost,
        }
    }
}
