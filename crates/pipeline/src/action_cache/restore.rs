//! Tells the cache what an action depends on, and puts on record what it restores.
//!
//! A restored result is what the action makes of one input set. The record is drawn up from the
//! same file states as that input set, so it is true whatever changes afterwards.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use llvm_components_preload::Trace;

use super::input_set::{Dependency, InputSet};
use super::never_cached::{side_outputs_of, why_uncacheable};
use super::portable_inputs::InputSetBuilder;
use crate::db::{Dep, Observed, Record, Status, TracedDep, milliseconds};
use crate::deps::{Observation, Program};
use crate::fs::{DependencyKind, FileId, Time, Word};
use crate::plan::ActionId;
use crate::record::RunRecorder;
use crate::scan::{DependencyScan, Discovered, latest_written};

/// A record that waits for its result. The values of side outputs are not known before that comes.
struct Draft {
    record: Record,
    deps: Vec<TracedDep>,
}

#[derive(Default)]
pub(crate) struct Restorer {
    pub input_sets: InputSetBuilder,
    /// The record that each action would get for its last input set.
    drafts: HashMap<ActionId, Draft>,
    /// Whether outputs were restored since this round began.
    has_restored: bool,
}

impl Restorer {
    /// The action's input set if it were to depend on these things.
    pub fn inspect(
        &mut self,
        scan: &mut DependencyScan,
        id: ActionId,
        dependencies: &[Dependency],
    ) -> InputSet {
        let mut listed = Vec::new();
        let mut deps = Vec::new();
        for dependency in dependencies {
            let paths = &mut scan.files.state.paths;
            let mut dep = Dep::new(dependency.kind, paths.id(&dependency.subject));
            if dependency.kind == DependencyKind::Header {
                listed.push(dep.subject);
                continue;
            }
            if !dependency.folders.is_empty() {
                let folders = dependency.folders.iter();
                let folders: Vec<FileId> = folders.map(|folder| paths.id(folder)).collect();
                dep.folders = Some(scan.files.state.folders_id(&folders));
            }
            deps.push(dep);
        }
        let discovered = scan.discover_by(id, &listed);
        self.draft(scan, id, discovered, &deps)
    }

    /// The same for all that a run on another machine was seen to depend on, whose depfile has
    /// `listed` some files. `Err` says why that run was not hermetic.
    pub fn inspect_trace(
        &mut self,
        scan: &mut DependencyScan,
        id: ActionId,
        trace: Trace,
        listed: &[Word],
    ) -> Result<(InputSet, Vec<Program>), String> {
        let graph = scan.graph;
        let root_paths = &scan.files.root_paths;
        let is_local = false;
        let observation = Observation::of(
            trace,
            graph.action(id),
            graph.plan,
            root_paths,
            scan.vouched,
            is_local,
        );
        if let Some(uncacheable) = why_uncacheable(&observation) {
            return Err(uncacheable.reason);
        }
        if let Some(path) = side_outputs_of(&observation).next() {
            return Err(format!("it wrote {path}, which is not one of its outputs"));
        }
        let listed: Vec<FileId> = listed
            .iter()
            .map(|path| scan.files.id_in("", path))
            .collect();
        let discovered = scan.discover_by(id, &listed);
        let deps = scan.deps_of_trace(id, &observation.inputs, &discovered);
        let deps: Vec<Dep> = deps.into_iter().map(|(dep, _)| dep).collect();
        let input_set = self.draft(scan, id, discovered, &deps);
        Ok((input_set, observation.programs))
    }

    /// The same for the files that its last run read.
    pub fn recall(&mut self, scan: &mut DependencyScan, id: ActionId) -> InputSet {
        let read = scan.files.state.undeclared_reads(scan.graph.key(id));
        self.input_sets.input_set(scan, id, &read, &[])
    }

    /// The input set with these dependencies as they are now. The record for it is kept ready.
    fn draft(
        &mut self,
        scan: &mut DependencyScan,
        id: ActionId,
        discovered: Discovered,
        wanted: &[Dep],
    ) -> InputSet {
        let action = scan.graph.action(id);
        let mut deps = Vec::new();
        for &dep in wanted {
            let value = scan.value_of(dep, action);
            deps.push(TracedDep { dep, value });
        }
        let input_set = self.input_sets.input_set(scan, id, &discovered.read, &deps);
        let record = scan.snapshot(id, discovered, Time::now(), &HashSet::default());
        self.drafts.insert(id, Draft { record, deps });
        input_set
    }

    /// Call this when the cache has declined an action.
    pub fn declined(&mut self, id: ActionId) {
        self.drafts.remove(&id);
    }

    /// Call this when the cache has written an action's outputs.
    pub fn restored(
        &mut self,
        scan: &mut DependencyScan,
        recorder: &mut RunRecorder,
        id: ActionId,
        took: Duration,
    ) {
        let graph = scan.graph;
        self.has_restored = true;
        recorder.note_changes(scan, id, None);
        for &output in graph.outputs(id) {
            scan.files.stat_again(output);
        }
        let Some(mut draft) = self.drafts.remove(&id) else {
            return scan.files.state.set_unfinished(graph.key(id), scan.begun);
        };
        for traced in &mut draft.deps {
            if traced.dep.kind == DependencyKind::SideOutput {
                let file = traced.dep.subject;
                recorder.note_side_output(scan.files.text(file), id);
                scan.files.stat_again(file);
                traced.value = scan.value_of(traced.dep, graph.action(id));
            }
        }
        record_own_depfile(scan, id, &mut draft.record);
        let observed = Observed {
            deps: scan.files.state.dep_list_id(&draft.deps),
            why_not_hermetic: None,
        };
        let outputs = scan.scan_all(graph.outputs(id));
        let record = Record {
            status: Status::Finished,
            outputs: scan.versions(&outputs),
            outputs_modified: latest_written(&outputs),
            ran_at: scan.begun,
            milliseconds: milliseconds(took),
            observed: Some(observed),
            ..draft.record
        };
        scan.set_record(id, record);
    }

    /// Call this before checking an action that may follow a restored one.
    ///
    /// A restore changes only known files and their folders, so unlike a run it starts no round
    /// at once. That would have every header looked at again for each hit.
    pub fn notice_restores(&mut self, scan: &mut DependencyScan) {
        if self.has_restored {
            self.has_restored = false;
            scan.files.start_round();
        }
    }
}

/// A depfile that must stay is on record beside the headers, and was restored after the draft.
fn record_own_depfile(scan: &mut DependencyScan, id: ActionId, record: &mut Record) {
    let (Some(path), Some(from_depfile)) =
        (&scan.graph.action(id).depfile, &mut record.from_depfile)
    else {
        return;
    };
    let depfile = scan.files.id_in("", path);
    for version in &mut from_depfile.headers {
        if scan.files.state.version(*version).file == depfile {
            scan.files.stat_again(depfile);
            let scanned = scan.scan_file(depfile);
            *version = scan.versions(&[scanned])[0];
            record.as_of = record.as_of.max(scanned.modified.unwrap_or_default());
        }
    }
}
