//! Lists what a build depends on from outside, for a caller that watches files itself.

use foldhash::HashSet;

use crate::Summary;
use crate::disk::{DependencyKind, Files};
use crate::graph::Selection;
use crate::judge::Judge;
use crate::paths::FileId;

/// Fills in the files that the selected actions depend on and that none makes.
pub(crate) fn list_sources(selection: &Selection, judge: &mut Judge, summary: &mut Summary) {
    let graph = judge.graph;
    let mut listed = judge.files_of(&selection.order);
    let files = &mut judge.files;
    let mut lookups = HashSet::default();
    for &id in &selection.order {
        if let Some(record) = files.state.record(graph.key(id)) {
            lookups.extend(record.lookups().iter().copied());
        }
    }
    let mut matters = HashSet::default();
    for &id in &selection.order {
        matters.extend(files.state.facts_of(graph.key(id)).map(|fact| fact.matter));
    }
    for matter in matters {
        match (matter.aspect, matter.folders) {
            (_, Some(folders)) => {
                let name = files.text(matter.subject).to_owned();
                for folder in files.state.folders(folders).to_vec() {
                    let candidate = files.id_below(folder, &name);
                    listed.push(topmost_absent(candidate, files));
                }
            }
            (DependencyKind::Absence, None) => listed.push(topmost_absent(matter.subject, files)),
            (DependencyKind::Content | DependencyKind::Time, None) => listed.push(matter.subject),
            (DependencyKind::Listing, None) => {
                summary.listed.push(files.state.paths.shown(matter.subject))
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
        if graph.maker(file).is_some() {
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
fn topmost_absent(mut file: FileId, files: &mut Files) -> FileId {
    loop {
        let folder = files.folder_of(file);
        if folder == file || files.entry(folder).is_some() {
            return file;
        }
        file = folder;
    }
}
