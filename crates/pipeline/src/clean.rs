//! Removes what builds have made, and nothing else.

use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use foldhash::HashSet;

use crate::db::{Lock, OpenMode, Receipt, StatCache, State, Version, absolute};
use crate::error::Error;
use crate::events::Event;
use crate::fs::{FileId, FileType, partial};
use crate::plan::{ActionId, ActionKind, Graph, Plan, Sources, is_untouched_output};

/// Removes the files that builds in the plan's root are on record as having made, and that are
/// still outputs. What a generator makes stays. Returns the number of files.
///
/// If the plan owns its root, this also removes former outputs that nobody has changed or made a
/// source, and the folders that are left empty.
pub fn clean(plan: &Plan, report: &mut dyn FnMut(Event)) -> Result<usize, Error> {
    if !plan.root.exists() {
        return Ok(0);
    }
    let root = absolute(&plan.root)?;
    let Some(lock) = Lock::take(&root, &AtomicBool::new(false), &mut || {
        report(Event::Waiting)
    })?
    else {
        return Ok(0);
    };
    let mut state = State::open(&root, OpenMode::Write { depth: lock.depth });
    let graph = Graph::new(plan, &mut state.paths)?;
    let mut files = StatCache::new(&root, state);

    let mut made: Vec<Version> = Vec::new();
    for (_, record) in files.state.records() {
        made.extend(record.outputs.iter().map(|&id| files.state.version(id)));
    }
    let recorded: HashSet<FileId> = made.iter().map(|version| version.file).collect();
    let sources = Sources::of_plan(&graph, &mut files);
    let mut doomed = Vec::new();
    let mut cleaned = Vec::new();
    for id in graph.all() {
        if matches!(
            graph.action(id).kind(),
            ActionKind::Alias | ActionKind::Generator
        ) {
            continue;
        }
        let mut has_run = files.state.record(graph.key(id)).is_some();
        for &output in graph.outputs(id) {
            if recorded.contains(&output) {
                has_run = true;
                doomed.push(output);
            }
        }
        if has_run {
            doomed.extend(scratch_files(id, &graph, &mut files));
            cleaned.push(graph.key(id));
        }
    }
    if plan.owns_root {
        doomed.retain(|&file| sources.same_as(file, &mut files).is_none());
        for version in made {
            if graph.producer(version.file).is_none()
                && is_untouched_output(version, &sources, &mut files)
            {
                doomed.push(version.file);
            }
        }
        let records = files.state.records().iter();
        doomed.extend(records.filter_map(|(_, record)| record.depfile()));
    }

    let mut removed = 0;
    for file in doomed {
        let is_device = files.entry(file).map(|entry| entry.file_type) == Some(FileType::Special);
        if !is_device && fs::remove_file(files.location(file)).is_ok() {
            removed += 1;
        }
        if plan.owns_root {
            remove_empty_folders(&root, Path::new(files.text(file)));
        }
    }
    if plan.owns_root {
        State::remove(&root);
    } else {
        // The records of generators, and those of other plans in this folder, still hold.
        for key in cleaned {
            files.state.forget(key);
        }
        files.state.finish();
    }
    Receipt::remove(&root);
    Ok(removed)
}

/// What the executor itself has an action write besides its outputs.
fn scratch_files(id: ActionId, graph: &Graph, files: &mut StatCache) -> Vec<FileId> {
    let action = graph.action(id);
    let mut paths = Vec::new();
    if let Some(depfile) = &action.depfile {
        paths.push(depfile.to_string());
    }
    if let Some((path, _)) = &action.response_file {
        paths.push(path.to_string());
    }
    if graph.plan.owns_root {
        paths.extend(action.outputs.iter().map(|output| partial(output)));
    }
    paths.iter().map(|path| files.id_in("", path)).collect()
}

fn remove_empty_folders(root: &Path, file: &Path) {
    for folder in file.ancestors().skip(1) {
        let is_inside = folder.is_relative() && folder.file_name().is_some();
        if !is_inside || fs::remove_dir(root.join(folder)).is_err() {
            return;
        }
    }
}
