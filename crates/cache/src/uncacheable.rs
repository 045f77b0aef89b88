//! Says why a result must not be stored or restored, though its run was hermetic.

use llvm_components_pipeline::{
    ActionResult, DependencyKind, FileDigest, FileKind, InputSet, Output, Program, Step, Task,
    Uncacheable,
};

/// Checks the files that a run has read, or would read.
pub(crate) fn check_inputs(task: &Task, input_set: &InputSet) -> Result<(), Uncacheable> {
    for file in &input_set.inputs {
        match file.kind {
            FileKind::File | FileKind::Program | FileKind::Alias => {}
            FileKind::Missing => {
                return Err(Uncacheable::about_file("", &file.path, " is missing"));
            }
            _ => return Err(no_file(&file.path)),
        }
    }
    if task.action.commands().next().is_some() && input_set.tools.is_empty() {
        return Err(Uncacheable::new("its program was not found"));
    }
    for file in &input_set.dependencies {
        if file.kind == DependencyKind::Header && file.file_kind == FileKind::Other {
            return Err(no_file(&file.subject));
        }
    }
    Ok(())
}

fn no_file(path: &str) -> Uncacheable {
    let kind = "one of its inputs is not a file";
    Uncacheable::of_kind(kind, format!("{path} is not a file"))
}

/// Checks that a result can stand for a run of the task.
pub(crate) fn check_result(task: &Task, result: &ActionResult) -> Result<(), Uncacheable> {
    // A later tool could write through a link, and so outside the build folder.
    let has_link = result
        .files()
        .any(|output| matches!(output, Output::Link(_)));
    if has_link && !makes_link(task) {
        return Err(Uncacheable::new("its output is a link"));
    }
    Ok(())
}

/// A command that sleeps and leaves only empty stamps is there for its delay, which no hit gives.
pub(crate) fn check_is_no_delay(
    result: &ActionResult,
    programs: &[Program],
) -> Result<(), Uncacheable> {
    let sleeps = programs.iter().any(|program| program.name() == "sleep");
    if sleeps && result.files().all(|output| output.bytes().is_empty()) {
        return Err(Uncacheable::new("it only waits, and then leaves a stamp"));
    }
    Ok(())
}

/// Checks that a result's side outputs may be restored now. A script may make a file only where
/// there is none, so one that is not known to be the action's own is never replaced.
pub(crate) fn check_side_outputs(
    input_set: &InputSet,
    result: &ActionResult,
) -> Result<(), String> {
    let dependencies = &input_set.dependencies;
    for side in &result.side_outputs {
        let path = &side.path;
        let found = dependencies.binary_search_by(|one| {
            (one.kind, &one.subject).cmp(&(DependencyKind::SideOutput, path))
        });
        let Ok(position) = found else {
            return Err(format!(
                "its cached result has {path}, which its run did not write"
            ));
        };
        let obstacle = &dependencies[position];
        let is_free = match (obstacle.file_kind, &side.content) {
            (FileKind::Missing, _) | (FileKind::Other, None) => true,
            (FileKind::File | FileKind::Program, Some(output)) => {
                obstacle.digest == FileDigest::digest_of(output.bytes())
            }
            _ => false,
        };
        if !is_free {
            return Err(format!(
                "its cached result would replace {path}, which it has not made"
            ));
        }
    }
    Ok(())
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
