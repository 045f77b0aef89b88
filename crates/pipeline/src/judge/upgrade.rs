//! Completes a record of format 1, so that what a released version built need not be built again.
//!
//! Such a record has the content of every file, but no times and no lookups. The mtime of the
//! action's newest output stands for the time of its run, as it would for Ninja.

use foldhash::HashSet;

use super::Judge;
use super::freshness::{Cause, Evidence, cause_to_run, latest_written};
use super::signature::Edition;
use crate::discover::Recency;
use crate::graph::ActionId;
use crate::paths::FileId;
use crate::state::{Record, Status};

impl Judge<'_> {
    /// Why the action must run. If it need not, its record is now one of today's format.
    pub(super) fn upgrade(&mut self, id: ActionId, old: Record, now: &Evidence) -> Option<Cause> {
        let graph = self.graph;
        let action = graph.action(id);
        let ran = now.outputs.iter().filter_map(|seen| seen.modified).max();
        let ran = ran.unwrap_or_default();
        let mut completed = Record {
            as_of: ran,
            outputs_modified: latest_written(&now.outputs),
            ..old
        };
        for version in self.builtins.versions_with_same_results() {
            if self.signature(action, Edition::Format1(version), Recency::ThisRound)
                == completed.signature
            {
                completed.signature = now.signature;
                break;
            }
        }
        let cause = cause_to_run(action.kind(), &completed, now, &self.files.state);
        if cause.is_some() {
            return cause;
        }

        // Today more dependencies are found than then. Each of those must be older than the run.
        let Some(discovered) = self.discover(id) else {
            return Some(Cause::New);
        };
        let recorded = now.inputs.iter().chain(&now.headers).chain(&now.outputs);
        let recorded: HashSet<FileId> = recorded.map(|seen| seen.file).collect();
        let mut used = self.found_by_all(&discovered.lookups);
        used.extend(&discovered.read);
        for &version in self.files.state.tools(discovered.tools.id) {
            used.insert(self.files.state.version(version).file);
        }
        for file in used {
            if !recorded.contains(&file) && self.files.modified(file) > Some(ran) {
                return Some(Cause::Changed(file));
            }
        }
        // Without its depfile, the headers could not be told from the tools.
        let has_lost_depfile = action.depfile.as_ref().is_some_and(|path| {
            let location = self.files.root().join(&**path);
            !location.exists()
        });
        let mut read = discovered.read.iter();
        if has_lost_depfile || read.any(|&file| self.files.entry(file).is_none()) {
            return Some(Cause::New);
        }
        let mut record = self.snapshot(id, discovered, ran, &HashSet::default());
        record.status = Status::Finished;
        record.milliseconds = completed.milliseconds;
        self.files.state.set_record(graph.key(id), record);
        None
    }
}
