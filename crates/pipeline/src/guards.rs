//! What is checked and put right before any action starts.

use std::fs;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use crate::discover::real_place;
use crate::disk::{DependencyKind, Files};
use crate::graph::{ActionId, Graph};
use crate::paths::FileId;
use crate::plan::Kind;
use crate::state::Version;
use crate::{Error, ErrorKind, Word};

/// Refuses a build that needs a file which is missing and which nothing makes.
pub(crate) fn check_nothing_is_missing(
    goals: &[Word],
    actions: &[ActionId],
    graph: &Graph,
    files: &mut Files,
) -> Result<(), Error> {
    let is_lacking = |files: &mut Files, file: FileId| {
        graph.maker(file).is_none() && files.entry(file).is_none()
    };
    for goal in goals {
        let file = files.state.paths.id(goal);
        if is_lacking(files, file) {
            let message = format!("{goal} is missing, and nothing makes it");
            return Err(Error::new(ErrorKind::Missing, message).about([&**goal]));
        }
    }
    for &id in actions {
        let action = graph.action(id);
        // CMake orders an alias after a folder that need not exist.
        let after = match action.kind() {
            Kind::Alias => &[],
            _ => graph.order_only(id),
        };
        for &file in graph.inputs(id).iter().chain(after) {
            if is_lacking(files, file) {
                let message = format!(
                    "{} needs {}, which is missing or unreadable and which nothing makes",
                    action.outputs[0],
                    files.text(file)
                );
                let paths = [files.text(file), &action.outputs[0]];
                return Err(Error::at(action, ErrorKind::Missing, message).about(paths));
            }
        }
    }
    Ok(())
}

/// Refuses a build in which an output is a source under another spelling.
///
/// Where the root may hold sources, a manifest may well read a generated file by two paths. There
/// this refuses only a pure action that would remove its own input.
pub(crate) fn check_no_output_is_a_source(
    actions: &[ActionId],
    graph: &Graph,
    files: &mut Files,
) -> Result<(), Error> {
    let mut all_sources = None;
    for &id in actions {
        let action = graph.action(id);
        if action.kind() != Kind::Pure {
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
                return Err(Error::at(action, ErrorKind::OutputIsSource, message));
            }
        }
    }
    Ok(())
}

fn own_input_at(output: FileId, id: ActionId, graph: &Graph, files: &mut Files) -> Option<FileId> {
    let inode = files.entry(output)?.stamp.inode;
    graph.inputs(id).iter().copied().find(|&input| {
        graph.maker(input).is_none()
            && inodes_of(input, files).contains(&Some(inode))
            && is_same_file(output, input, files)
    })
}

/// The declared inputs that no action makes, by inode. That is quick to compare, and only a match
/// needs its real path.
pub(crate) struct Sources(HashMap<u64, Vec<FileId>>);

impl Sources {
    pub fn of_plan(graph: &Graph, files: &mut Files) -> Self {
        let mut by_inode: HashMap<u64, Vec<FileId>> = HashMap::default();
        for id in graph.all() {
            for &input in graph.inputs(id) {
                if graph.maker(input).is_some() {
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
    pub fn same_as(&self, file: FileId, files: &mut Files) -> Option<FileId> {
        let mut alike = self.0.get(&files.entry(file)?.stamp.inode)?.iter().copied();
        alike.find(|&source| is_same_file(file, source, files))
    }
}

/// The inode of a path itself, and that of what it leads to.
fn inodes_of(file: FileId, files: &mut Files) -> [Option<u64>; 2] {
    [files.entry(file), files.target(file)].map(|entry| Some(entry?.stamp.inode))
}

/// Whether `source` is `file`, or is a link that leads to it. A hard link is a file of its own.
///
/// The two have the same inode, so paths that differ only in letter case are one file too.
fn is_same_file(file: FileId, source: FileId, files: &Files) -> bool {
    let folded = |path: Option<PathBuf>| Some(path?.to_string_lossy().to_lowercase());
    let place = folded(real_place(files, file));
    let source_target = folded(llvm_components_support::real_path(files.location(source)).ok());
    place.is_some() && (place == folded(real_place(files, source)) || place == source_target)
}

/// Removes generated headers whose action has left the plan, since a clean build would not find
/// them. This is only for a plan that owns its root.
pub(crate) fn remove_leftovers(actions: &[ActionId], graph: &Graph, files: &mut Files) {
    let mut left: HashMap<FileId, Version> = HashMap::default();
    for (_, record) in files.state.records() {
        for &output in &record.outputs {
            let version = files.state.version(output);
            if graph.maker(version.file).is_none() {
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
        let matters = files.state.facts_of(key).map(|fact| fact.matter);
        let seen = matters.filter(|matter| {
            matches!(
                matter.aspect,
                DependencyKind::Content | DependencyKind::Presence
            )
        });
        used.extend(seen.map(|matter| matter.subject));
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
        if is_only_a_product(version, &sources, files) {
            _ = fs::remove_file(files.location(version.file));
        }
    }
    files.start_round();
}

/// Whether a file that is no longer an output is still as a build made it, and is no source.
pub(crate) fn is_only_a_product(made: Version, sources: &Sources, files: &mut Files) -> bool {
    let path = std::path::Path::new(files.text(made.file));
    let is_inside = path.is_relative() && !path.starts_with("..");
    // A link holds nothing to lose, and its content changes with its target's.
    let is_as_made =
        files.location(made.file).is_symlink() || files.content(made.file) == made.content;
    is_inside && is_as_made && sources.same_as(made.file, files).is_none()
}
