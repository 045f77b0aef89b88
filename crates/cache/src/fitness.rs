//! Says why a result must not be kept or used, though its run was hermetic.

use llvm_components_pipeline::{
    ActionResult, DependencyKind, FileDigest, FileKind, InputSet, Output, Program, Step, Task,
    Uncacheable,
};

/// What can be told from the files that a run would read.
pub(crate) fn why_files_are_unfit(task: &Task, input_set: &InputSet) -> Option<Uncacheable> {
    for file in &input_set.inputs {
        match file.kind {
            FileKind::File | FileKind::Program | FileKind::Alias => {}
            FileKind::Missing => {
                return Some(Uncacheable::about_file("", &file.path, " is missing"));
            }
            _ => return Some(no_file(&file.path)),
        }
    }
    if task.action.commands().next().is_some() && input_set.tools.is_empty() {
        return Some(Uncacheable::new("its program was not found"));
    }
    for file in &input_set.dependencies {
        if file.aspect == DependencyKind::Header && file.kind == FileKind::Other {
            return Some(no_file(&file.subject));
        }
    }
    None
}

fn no_file(path: &str) -> Uncacheable {
    let kind = "one of its inputs is not a file";
    Uncacheable::of_kind(kind, format!("{path} is not a file"))
}

/// Why this result cannot stand for a run of the task.
pub(crate) fn why_result_is_unfit(task: &Task, made: &ActionResult) -> Option<Uncacheable> {
    // A later tool could write through a link, and so outside the build folder.
    let has_link = made.files().any(|output| matches!(output, Output::Link(_)));
    if has_link && !makes_link(task) {
        return Some(Uncacheable::new("its output is a link"));
    }
    None
}

/// A command that sleeps and leaves only empty stamps is there for its delay, which no hit gives.
pub(crate) fn why_only_waits(made: &ActionResult, programs: &[Program]) -> Option<Uncacheable> {
    let sleeps = programs.iter().any(|program| program.name() == "sleep");
    if sleeps && made.files().all(|output| output.bytes().is_empty()) {
        return Some(Uncacheable::new("it only waits, and then leaves a stamp"));
    }
    None
}

/// Why a kept result's side outputs must not be written now. A script may make a file only where
/// there is none, so one that is not known to be the action's own is never replaced.
pub(crate) fn why_side_outputs_are_unfit(
    input_set: &InputSet,
    made: &ActionResult,
) -> Option<String> {
    let dependencies = &input_set.dependencies;
    for side in &made.side_outputs {
        let path = &side.path;
        let found = dependencies.binary_search_by(|one| {
            (one.aspect, &one.subject).cmp(&(DependencyKind::SideOutput, path))
        });
        let Ok(position) = found else {
            return Some(format!(
                "its kept result has {path}, which its run did not write"
            ));
        };
        let obstacle = &dependencies[position];
        let is_free = match (obstacle.kind, &side.content) {
            (FileKind::Missing, _) | (FileKind::Other, None) => true,
            (FileKind::File | FileKind::Program, Some(output)) => {
                obstacle.digest == FileDigest::digest_of(output.bytes())
            }
            _ => false,
        };
        if !is_free {
            return Some(format!(
                "its kept result would replace {path}, which it has not made"
            ));
        }
    }
    None
}

/// Whether a task is a recipe's or CMake's built-in step that makes a link.
fn makes_link(task: &Task) -> bool {
    let [Step::Builtin(words)] = &task.action.steps[..] else {
        return false;
    };
    let words: Vec<&str> = words.iter().map(|word| &**word).collect();
    matches!(
        words[..],
        ["alias", ..] | ["cmake", _, "create_symlink", ..]
    )
}
