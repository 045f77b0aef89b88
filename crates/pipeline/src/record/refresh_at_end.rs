//! Lets a build settle although its commands see each other's work.
//!
//! A command may list a folder that a later one writes in, or look in vain for a file that a later
//! one makes. A clean build would go the same way, so the next build has nothing to run again for.
//! When a build ends, such traced dependencies are brought up to date.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use crate::db::{Dep, Observed, Record, TracedDep, TracedDepId};
use crate::fs::{DependencyKind, Digest, FileId, Time, joined, split};
use crate::plan::{ActionId, ActionKind, Selection};
use crate::scan::{DependencyScan, latest_written};

/// What this build's actions have changed. There may be millions of paths, so these are hashes.
#[derive(Default)]
pub(super) struct WrittenPaths {
    /// The last action to change each path.
    paths: HashMap<u64, ActionId>,
    names: HashSet<u64>,
    /// An action that has changed something in each folder.
    folders: HashMap<u64, ActionId>,
}

fn hash(text: &str) -> u64 {
    FixedState::default().hash_one(text)
}

impl WrittenPaths {
    pub fn add(&mut self, path: &str, writer: ActionId) {
        self.paths.insert(hash(path), writer);
        let (mut folder, name) = split(path);
        self.names.insert(hash(name));
        // The executor makes the folders above an output unseen.
        while self.folders.insert(hash(folder), writer).is_none() && folder != "." && folder != "/"
        {
            let (above, name) = split(folder);
            if !folder.starts_with('/') {
                self.paths.entry(hash(folder)).or_insert(writer);
                self.names.insert(hash(name));
                folder = above;
            }
        }
    }
}

/// Call this when no more actions will run, whether all have succeeded or not.
pub(super) fn accept_later_writes(
    scan: &mut DependencyScan,
    written: &WrittenPaths,
    selection: &Selection,
) {
    if written.paths.is_empty() {
        return;
    }
    let mut outdated: HashMap<TracedDepId, (Digest, ActionId)> = HashMap::default();
    for number in 0..scan.files.state.all_traced_deps().len() {
        let id = TracedDepId(number as u32);
        let traced = scan.files.state.traced_dep(id);
        if let Some(writer) = writer_of(scan, traced.dep, written) {
            let value = scan.value_of(traced.dep, scan.graph.action(writer));
            if value != traced.value {
                outdated.insert(id, (value, writer));
            }
        }
    }
    if outdated.is_empty() {
        return;
    }
    for &id in &selection.order {
        if selection.is_done[id.index()] {
            update_record(scan, id, &outdated);
        }
    }
}

/// The action of this build that has changed what a dependency is on.
fn writer_of(scan: &mut DependencyScan, dep: Dep, written: &WrittenPaths) -> Option<ActionId> {
    let subject = scan.files.text(dep.subject);
    let (_, name) = split(subject);
    match dep.kind {
        DependencyKind::Variable
        | DependencyKind::Session
        | DependencyKind::OnPath
        | DependencyKind::OnOwnPath
        | DependencyKind::Vouched => {
            return None;
        }
        DependencyKind::Listing => {
            let real = scan.files.root_paths.resolve(subject);
            let folder = hash(real.as_deref().unwrap_or(subject));
            let in_it = written.folders.get(&folder);
            return in_it.or(written.paths.get(&folder)).copied();
        }
        _ if !written.names.contains(&hash(name)) => return None,
        _ => {}
    }
    let mut writer = None;
    for path in scan.paths_of(dep) {
        writer = Some(writer_of_path(scan, path, written)?);
    }
    writer
}

fn writer_of_path(scan: &DependencyScan, file: FileId, written: &WrittenPaths) -> Option<ActionId> {
    let path = scan.files.text(file);
    if let Some(&writer) = written.paths.get(&hash(path)) {
        return Some(writer);
    }
    let (folder, name) = split(path);
    let real = joined(&scan.files.root_paths.resolve(folder)?, name);
    written
        .paths
        .get(&hash(scan.files.root_paths.spell(&real)))
        .copied()
}

fn update_record(
    scan: &mut DependencyScan,
    id: ActionId,
    outdated: &HashMap<TracedDepId, (Digest, ActionId)>,
) {
    let key = scan.graph.key(id);
    let state = &scan.files.state;
    let Some(record) = state.record(key) else {
        return;
    };
    let Some(observed) = record.observed else {
        return;
    };
    let list = state.dep_list(observed.deps);
    if !list.iter().any(|traced| outdated.contains_key(traced)) {
        return;
    }
    let mut deps: Vec<TracedDep> = Vec::new();
    for number in list.iter() {
        let mut traced = state.traced_dep(*number);
        if let Some(&(value, writer)) = outdated.get(number) {
            // A file that was read may have been read too early, unless its writer had to wait.
            let may_be_stale = traced.dep.kind == DependencyKind::Content
                && value != Digest::NOTHING
                && writer != id
                && !scan.graph.waits_for(writer, id);
            if !may_be_stale {
                traced.value = value;
            }
        }
        deps.push(traced);
    }
    let mut record = record.clone();
    let deps = scan.files.state.dep_list_id(&deps);
    record.observed = Some(Observed { deps, ..observed });
    scan.files.state.set_record(key, record);
}

/// An action with effects may also write an output from further back, as the install step of
/// CMake's `ExternalProject` writes the build step's byproducts. Call this when all the actions
/// have succeeded, so that the next build does not take such a change for an edit.
///
/// `earliest` has the start of each action with effects. Each action before those gets the earliest
/// start among its dependents.
pub(super) fn accept_writes_by_dependents(
    scan: &mut DependencyScan,
    mut earliest: HashMap<ActionId, Time>,
    selection: &Selection,
) {
    if earliest.is_empty() {
        return;
    }
    let graph = scan.graph;
    for &id in selection.order.iter().rev() {
        let dependents = selection.edges.neighbors(id);
        let times = dependents.filter_map(|dependent| earliest.get(&dependent));
        let Some(&started) = times.min() else {
            continue;
        };
        earliest.entry(id).or_insert(started);
        let mut outputs = graph.outputs(id).iter();
        if graph.action(id).kind() != ActionKind::Alias
            && outputs.any(|&output| scan.files.since(output) > started)
        {
            record_outputs_anew(scan, id);
        }
    }
}

pub(super) fn record_outputs_anew(scan: &mut DependencyScan, id: ActionId) {
    let outputs = scan.scan_all(scan.graph.outputs(id));
    let versions = scan.versions(&outputs);
    let modified = latest_written(&outputs);
    if let Some(old) = scan.record(id)
        && (old.outputs != versions || old.outputs_modified != modified)
    {
        let record = Record {
            outputs: versions,
            outputs_modified: modified,
            ..old.clone()
        };
        scan.set_record(id, record);
    }
}
