//! Notices a command that has read another's output with nothing to order the two.

use foldhash::HashSet;
use llvm_components_support::clean_path;

use crate::deps::Observation;
use crate::fs::{DependencyKind, FileId};
use crate::plan::{ActionId, ActionKind};
use crate::scan::DependencyScan;

/// The warning for an action that has just succeeded.
pub(super) fn warning_of_read(scan: &mut DependencyScan, id: ActionId) -> Option<String> {
    let mut made = scan.files.state.undeclared_reads(scan.graph.key(id));
    made.retain(|&file| scan.graph.producer(file).is_some());
    warning_of(scan, id, "read", &made)
}

/// The same for one that has failed, perhaps because it came too early.
pub(super) fn warning_of_miss(
    scan: &mut DependencyScan,
    id: ActionId,
    observation: &Observation,
) -> Option<String> {
    let mut missed = Vec::new();
    for input in &observation.inputs {
        if input.kind == DependencyKind::Absence {
            let plain = clean_path(&input.subject);
            missed.extend(scan.files.state.paths.find(&plain));
        }
    }
    warning_of(scan, id, "looked for", &missed)
}

fn warning_of(
    scan: &mut DependencyScan,
    id: ActionId,
    verb: &str,
    files: &[FileId],
) -> Option<String> {
    let file = first_unordered(scan, id, files)?;
    let action = scan.graph.action(id);
    let output = &action.outputs[0];
    let file = scan.files.state.paths.shown(file);
    let location = match &action.origin {
        Some((path, line)) => format!("{path}:{line}: "),
        None => String::new(),
    };
    Some(format!(
        "{location}the command for {output} {verb} {file}, which another command makes, and \
         nothing orders the two; add {file} to the inputs of {output}"
    ))
}

fn first_unordered(scan: &DependencyScan, id: ActionId, files: &[FileId]) -> Option<FileId> {
    let graph = scan.graph;
    let mut producers: HashSet<ActionId> = files
        .iter()
        .filter_map(|&file| graph.producer(file))
        .collect();
    // A generator runs before all else.
    producers.retain(|&producer| {
        producer != id
            && !matches!(
                graph.action(producer).kind(),
                ActionKind::Alias | ActionKind::Generator
            )
    });
    graph.remove_awaited_by(id, &mut producers);
    let is_unordered = |producer| producers.contains(&producer) && !graph.waits_for(producer, id);
    files
        .iter()
        .copied()
        .find(|&file| graph.producer(file).is_some_and(is_unordered))
}
