//! Lists what a build depends on from outside, for a caller that watches files itself.

use foldhash::HashSet;

use super::context::DependencyScan;
use crate::db::StatCache;
use crate::fs::{DependencyKind, FileId};
use crate::plan::Selection;
use crate::summary::Summary;

/// Fills in the files that the selected actions depend on and that none makes.
pub(crate) fn list_sources(
    selection: &Selection,
    scan: &mut DependencyScan,
    summary: &mut Summary,
) {
    let graph = scan.graph;
    let mut listed = scan.files_of(&selection.order);
    let files = &mut scan.files;
    let mut lookups = HashSet::default();
    let mut deps = HashSet::default();
    for &id in &selection.order {
        let key = graph.key(id);
        if let Some(record) = files.state.record(key) {
            lookups.extend(record.lookups().iter().copied());
        }
        deps.extend(files.state.traced_deps_of(key).map(|traced| traced.dep));
    }
    for dep in deps {
        match (dep.kind, dep.folders) {
            (_, Some(folders)) => {
                let name = files.text(dep.subject).to_owned();
                for folder in files.state.folders(folders).to_vec() {
                    let candidate = files.id_below(folder, &name);
                    listed.push(topmost_absent(candidate, files));
                }
            }
            (DependencyKind::Absence, None) => listed.push(topmost_absent(dep.subject, files)),
            (DependencyKind::Content | DependencyKind::Time, None) => listed.push(dep.subject),
            (DependencyKind::Listing, None) => {
                summary.listed.push(files.state.paths.shown(dep.subject))
            }
            _ => {}
        }
    }
    summary.listed.sort_unstable();
    for lookup in lookups {
        let folders = files.state.lookup(lookup).folders;
        for position in 0..files.state.folders(folders).len() {
            let candidate = files.candidate(lookup, position as u32);
            listed.push(topmost_absent(candidate, files));
        }
    }
    listed.sort_unstable();
    listed.dedup();
    for file in listed {
        if graph.producer(file).is_some() {
            continue;
        }
        let path = files.state.paths.shown(file);
        match files.entry(file) {
            Some(_) => summary.sources.push(path),
            None => summary.absent.push(path),
        }
    }
}

/// The file, or its topmost folder that does not exist, which stands for all below it.
fn topmost_absent(mut file: FileId, files: &mut StatCache) -> FileId {
    loop {
        let folder = files.folder_of(file);
        if folder == file || files.entry(folder).is_some() {
            return file;
        }
        file = folder;
    }
}
