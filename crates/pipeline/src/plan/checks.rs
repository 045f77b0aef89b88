//! Refuses a plan that lacks a file, or that would overwrite a source, before any action starts.

use std::path::PathBuf;

use foldhash::HashMap;

use super::action::ActionKind;
use super::graph::{ActionId, Graph};
use crate::db::StatCache;
use crate::error::{Error, ErrorKind};
use crate::fs::{FileId, Word};

/// Refuses a build that needs a file which is missing and which nothing makes.
pub(crate) fn check_nothing_is_missing(
    goals: &[Word],
    actions: &[ActionId],
    graph: &Graph,
    files: &mut StatCache,
) -> Result<(), Error> {
    let is_lacking = |files: &mut StatCache, file: FileId| {
        graph.producer(file).is_none() && files.entry(file).is_none()
    };
    for goal in goals {
        let file = files.state.paths.id(goal);
        if is_lacking(files, file) {
            let message = format!("{goal} is missing, and nothing makes it");
            return Err(Error::new(&None, ErrorKind::Missing, message).about([&**goal]));
        }
    }
    for &id in actions {
        let action = graph.action(id);
        // CMake orders an alias after a folder that need not exist.
        let order_only = match action.kind() {
            ActionKind::Alias => &[],
            _ => graph.order_only(id),
        };
        for &file in graph.inputs(id).iter().chain(order_only) {
            if is_lacking(files, file) {
                let message = format!(
                    "{} needs {}, which is missing or unreadable and which nothing makes",
                    action.outputs[0],
                    files.text(file)
                );
                let paths = [files.text(file), &action.outputs[0]];
                return Err(Error::new(&action.origin, ErrorKind::Missing, message).about(paths));
            }
        }
    }
    Ok(())
}

/// Refuses a build in which an output is a source under another spelling.
///
/// Where the root may hold sources, a manifest may well read a generated file by two paths. There
/// this refuses only a strict action that would remove its own input.
pub(crate) fn check_no_output_is_a_source(
    actions: &[ActionId],
    graph: &Graph,
    files: &mut StatCache,
) -> Result<(), Error> {
    let mut all_sources = None;
    for &id in actions {
        let action = graph.action(id);
        if action.kind() != ActionKind::Strict {
            continue;
        }
        for &output in graph.outputs(id) {
            if files.entry(output).is_none() {
                continue;
            }
            let source = if graph.plan.owns_root {
                let sources = all_sources.get_or_insert_with(|| Sources::of_plan(graph, files));
                sources.same_as(output, files)
            } else {
                own_input_at(output, id, graph, files)
            };
            if let Some(source) = source {
                let message = format!(
                    "the output {} would overwrite the source {}; build in another folder, or \
                     give the output another name",
                    files.text(output),
                    files.text(source)
                );
                return Err(Error::new(
                    &action.origin,
                    ErrorKind::OutputIsSource,
                    message,
                ));
            }
        }
    }
    Ok(())
}

fn own_input_at(
    output: FileId,
    id: ActionId,
    graph: &Graph,
    files: &mut StatCache,
) -> Option<FileId> {
    let inode = files.entry(output)?.stat.inode;
    graph.inputs(id).iter().copied().find(|&input| {
        graph.producer(input).is_none()
            && inodes_of(input, files).contains(&Some(inode))
            && is_same_file(output, input, files)
    })
}

/// The declared inputs that no action makes, by inode. That is quick to compare, and only a match
/// needs its real path.
pub(crate) struct Sources(HashMap<u64, Vec<FileId>>);

impl Sources {
    pub fn of_plan(graph: &Graph, files: &mut StatCache) -> Self {
        let mut by_inode: HashMap<u64, Vec<FileId>> = HashMap::default();
        for id in graph.all() {
            for &input in graph.inputs(id) {
                if graph.producer(input).is_some() {
                    continue;
                }
                for inode in inodes_of(input, files).into_iter().flatten() {
                    let sources = by_inode.entry(inode).or_default();
                    if !sources.contains(&input) {
                        sources.push(input);
                    }
                }
            }
        }
        Self(by_inode)
    }

    /// The source that would be lost if `file` were removed.
    pub fn same_as(&self, file: FileId, files: &mut StatCache) -> Option<FileId> {
        let mut alike = self.0.get(&files.entry(file)?.stat.inode)?.iter().copied();
        alike.find(|&source| is_same_file(file, source, files))
    }
}

/// The inode of a path itself, and that of what it leads to.
fn inodes_of(file: FileId, files: &mut StatCache) -> [Option<u64>; 2] {
    [files.entry(file), files.target(file)].map(|entry| Some(entry?.stat.inode))
}

/// Whether `source` is `file`, or is a link that leads to it. A hard link is a file of its own.
///
/// The two have the same inode, so paths that differ only in letter case are one file too.
fn is_same_file(file: FileId, source: FileId, files: &StatCache) -> bool {
    let folded = |path: Option<PathBuf>| Some(path?.to_string_lossy().to_lowercase());
    let place = folded(files.real_location(file));
    let source_target = folded(llvm_components_support::real_path(files.location(source)).ok());
    place.is_some() && (place == folded(files.real_location(source)) || place == source_target)
}
