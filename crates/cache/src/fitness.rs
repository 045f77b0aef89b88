//! Says why a result must not be kept or used, though its run was hermetic.

use std::collections::HashMap;

use llvm_components_compiler::has_offload_kernels;
use llvm_components_pipeline::{Aspect, FileKind, Footprint, Made, Output, Step, Task, Word};
use llvm_components_support::real_path;

/// What can be told from the files that a run would read. This looks at the disk.
pub(crate) fn why_files_are_unfit(task: &Task, footprint: &Footprint) -> Option<String> {
    for file in &footprint.inputs {
        match file.kind {
            FileKind::File | FileKind::Program | FileKind::Alias => {}
            FileKind::Missing => return Some(format!("{} is missing", file.path)),
            _ => return Some(format!("{} is not a file", file.path)),
        }
    }
    if task.action.commands().next().is_some() && footprint.tools.is_empty() {
        return Some("its program was not found".into());
    }
    let mut by_content: HashMap<[u8; 16], &Word> = HashMap::new();
    for file in &footprint.dependencies {
        let path = &file.subject;
        if file.aspect == Aspect::Header && file.kind == FileKind::Other {
            return Some(format!("{path} is not a file"));
        }
        // Whether two such headers count as one depends on their inodes or their times.
        if file.kind == FileKind::File
            && let Some(twin) = by_content.insert(file.digest, path)
            && real_path(task.root.join(&**twin)).ok() != real_path(task.root.join(&**path)).ok()
            && let Ok(text) = std::fs::read_to_string(task.root.join(&**path))
            && text
                .lines()
                .any(|line| line.contains("pragma") && line.contains(" once"))
        {
            return Some(format!(
                "{twin} and {path} are alike, and have `#pragma once`"
            ));
        }
    }
    None
}

/// The same, and what only a finished run shows.
pub(crate) fn why_run_is_unfit(task: &Task, footprint: &Footprint, made: &Made) -> Option<String> {
    for output in &made.outputs {
        match output {
            Output::Link(_) if !makes_link(task) => return Some("its output is a link".into()),
            Output::File(bytes) | Output::Program(bytes)
                if is_compiled(footprint) && has_offload_kernels(bytes) =>
            {
                return Some("the names of its OpenMP kernels differ on every disk".into());
            }
            _ => {}
        }
    }
    why_files_are_unfit(task, footprint)
}

/// A link or an optimiser only passes on the names that its inputs have.
fn is_compiled(footprint: &Footprint) -> bool {
    let is_object = |path: &str| {
        [".o", ".bc", ".a", ".ll"]
            .iter()
            .any(|ending| path.ends_with(ending))
    };
    footprint.inputs.is_empty() || !footprint.inputs.iter().all(|input| is_object(&input.path))
}

/// Whether a task is a recipe's or CMake's built-in step that makes a link.
pub(crate) fn makes_link(task: &Task) -> bool {
    let [Step::Builtin(words)] = &task.action.steps[..] else {
        return false;
    };
    let words: Vec<&str> = words.iter().map(|word| &**word).collect();
    matches!(
        words[..],
        ["alias", ..] | ["cmake", _, "create_symlink", ..]
    )
}
