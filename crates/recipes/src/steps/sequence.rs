//! Goes through a library's steps in order, and hands the files of each to the next.

use super::context::StepContext;
use super::dispatch::{apply_step, takes_all_files};
use super::{compile, objects};
use crate::Result;
use crate::format::{RecipeStep, StepKind};
use crate::plan::{LibraryBuild, LibraryInput, StepFile, inputs_of};

/// Adds the actions of one build, and returns the files that its last step leaves.
pub(crate) fn add_steps(
    build: &mut LibraryBuild,
    mut inputs: Vec<LibraryInput>,
) -> Result<Vec<StepFile>> {
    let steps = chosen_steps(build)?;
    check_order(build, &steps);
    let compiles =
        |step: &&StepContext| matches!(step.kind, StepKind::Compile | StepKind::Assemble);
    let (compiling, later) = steps.split_at(steps.iter().take_while(compiles).count());
    let mut files: Vec<StepFile> = inputs.iter().map(|input| input.file.clone()).collect();
    for step in compiling {
        files = apply_step(build, step, &files)?;
    }
    if build.purpose.keeps_objects() {
        if files.len() < inputs.len() {
            inputs.retain(|input| !input.file.is_generated_header());
        }
        build.info.objects = objects::of(build, compiling, &inputs, &files);
    }
    note_code(build, &files);
    for step in later {
        files = apply_step(build, step, &files)?;
        note_code(build, &files);
    }
    Ok(files)
}

/// A lower bound on the number of actions of one build. It is far quicker than making them.
pub(crate) fn least_actions(build: &mut LibraryBuild) -> Result<usize> {
    let listings = build.planned.listings.len();
    let inputs = inputs_of(build)?;
    build.planned.listings.truncate(listings);
    let mut files = inputs.len();
    let sources = inputs.iter().filter(|one| compile::is_source(&one.file));
    let sources = sources.count();
    let mut is_first = true;
    let mut count = 0;
    for step in chosen_steps(build)? {
        let is_for_some = step.keys.condition.tests("file");
        if takes_all_files(&step)? {
            files = 1;
        }
        count += match step.kind {
            _ if is_for_some => 0,
            StepKind::Compile if is_first => sources,
            StepKind::Compile
            | StepKind::Assemble
            | StepKind::Alias
            | StepKind::Check
            | StepKind::Test => 0,
            _ => files,
        };
        is_first = false;
    }
    Ok(count)
}

/// What a step leaves is the library's code, until a step turns it into something else.
fn note_code(build: &mut LibraryBuild, files: &[StepFile]) {
    if !files.is_empty() && files.iter().all(|file| file.has_symbols) {
        build.info.code = files.iter().map(|file| file.path.clone()).collect();
    }
}

fn check_order(build: &mut LibraryBuild, steps: &[StepContext]) {
    let is_for_all = |step: &&StepContext| !step.keys.condition.tests("file");
    let for_all = steps.iter().filter(is_for_all);
    let after_prepare = for_all.skip_while(|step| step.kind != StepKind::Prepare);
    let mut optimizations = after_prepare.filter(|step| step.kind == StepKind::Optimize);
    if let Some(step) = optimizations.find(|step| !step.has("flags")) {
        let problem = "`optimize` after `prepare` drops every function that nothing in the library \
                       calls; put `prepare` last";
        build.lints.warn(&step.keys.place, problem);
    }
}

/// The steps whose conditions hold. They have no files yet.
fn chosen_steps<'a>(build: &mut LibraryBuild<'a>) -> Result<Vec<StepContext<'a>>> {
    let library = build.library;
    let mut steps = Vec::new();
    for (index, RecipeStep { kind, keys }) in library.steps.iter().enumerate() {
        // A condition on `file` is asked later, for each file.
        if keys.condition.tests("file") || keys.condition.holds(build.scope)? {
            steps.push(StepContext::new(*kind, index + 1, keys, build.scope));
        }
    }
    // The library's `output` names the result of the last step that makes a file. If there is no
    // such step, a `copy` is put first, which takes its `output` from the library's own keys.
    if let Some(output) = library.keys.get("output") {
        let makes_file = |step: &&mut StepContext| {
            !matches!(
                step.kind,
                StepKind::Alias | StepKind::Check | StepKind::Test
            )
        };
        match steps.iter_mut().rfind(makes_file) {
            Some(last) if last.output.is_some() => {
                let problem = "this file is not made, since the last step has an `output` of its \
                               own; remove one of the two";
                build.lints.warn(&output.place, problem);
            }
            Some(last) => last.output = Some(output),
            None => steps.insert(
                0,
                StepContext::new(StepKind::Copy, 0, &library.keys, build.scope),
            ),
        }
    }
    Ok(steps)
}
