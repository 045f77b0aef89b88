//! Removes the outputs of actions that have left the plan, where a clean build would differ.

use std::fs;

use foldhash::{HashMap, HashSet};

use super::checks::Sources;
use super::graph::{ActionId, Graph};
use crate::db::{StatCache, Version};
use crate::fs::{DependencyKind, FileId};

/// Removes generated headers whose action has left the plan, since a clean build would not find
/// them. This is only for a plan that owns its root.
pub(crate) fn remove_stale_outputs(actions: &[ActionId], graph: &Graph, files: &mut StatCache) {
    let mut left: HashMap<FileId, Version> = HashMap::default();
    for (_, record) in files.state.records() {
        for &output in &record.outputs {
            let version = files.state.version(output);
            if graph.producer(version.file).is_none() {
                left.insert(version.file, version);
            }
        }
    }
    if left.is_empty() {
        return;
    }
    let mut used = HashSet::default();
    let mut lookups = HashSet::default();
    for &id in actions {
        let key = graph.key(id);
        used.extend(files.state.discovered(key).map(|version| version.file));
        let deps = files.state.traced_deps_of(key).map(|traced| traced.dep);
        let seen = deps
            .filter(|dep| matches!(dep.kind, DependencyKind::Content | DependencyKind::Presence));
        used.extend(seen.map(|dep| dep.subject));
        if let Some(record) = files.state.record(key) {
            lookups.extend(record.lookups().iter().copied());
        }
    }
    for lookup in lookups {
        used.extend(files.found_by(lookup));
    }
    left.retain(|file, _| used.contains(file));
    if left.is_empty() {
        return;
    }
    let sources = Sources::of_plan(graph, files);
    for version in left.into_values() {
        if is_untouched_output(version, &sources, files) {
            _ = fs::remove_file(files.location(version.file));
        }
    }
    files.start_round();
}

/// Whether a file that is no longer an output is still as a build made it, and is no source.
pub(crate) fn is_untouched_output(made: Version, sources: &Sources, files: &mut StatCache) -> bool {
    let path = std::path::Path::new(files.text(made.file));
    let is_inside = path.is_relative() && !path.starts_with("..");
    // A link holds nothing to lose, and its content changes with its target's.
    let is_as_made =
        files.location(made.file).is_symlink() || files.content(made.file) == made.content;
    is_inside && is_as_made && sources.same_as(made.file, files).is_none()
}
