//! Calls the function of one step, for each of its files or once for all of them.

use super::context::StepContext;
use super::{bitcode, command, compile, embed, files};
use crate::Result;
use crate::format::StepKind;
use crate::plan::{LibraryBuild, StepFile};

/// Adds a step's action to the plan, and returns the file that goes on to the next step.
type AddAction = fn(&mut LibraryBuild, &StepContext) -> Result<StepFile>;

enum Handler {
    EachFile(AddAction),
    AllFiles(AddAction),
}

fn handler_of(step: &StepContext) -> Result<Handler> {
    use Handler::{AllFiles, EachFile};
    Ok(match step.kind {
        StepKind::Compile => EachFile(compile::compile),
        StepKind::Assemble => EachFile(bitcode::assemble),
        StepKind::Link => AllFiles(bitcode::link),
        StepKind::Optimize => EachFile(bitcode::optimize),
        StepKind::Prepare => EachFile(bitcode::prepare),
        StepKind::Spirv => EachFile(bitcode::spirv),
        StepKind::Archive => AllFiles(bitcode::archive),
        StepKind::Check => EachFile(bitcode::check),
        StepKind::Alias => EachFile(files::alias),
        StepKind::Copy => EachFile(files::copy),
        StepKind::Amalgamate => AllFiles(files::amalgamate),
        StepKind::Template => EachFile(files::template),
        StepKind::Write => AllFiles(files::write),
        StepKind::Embed => EachFile(embed::embed),
        StepKind::Index => AllFiles(embed::index),
        StepKind::Command if step.is_true("each")? => EachFile(command::command),
        StepKind::Command => AllFiles(command::command),
    })
}

pub(super) fn takes_all_files(step: &StepContext) -> Result<bool> {
    Ok(matches!(handler_of(step)?, Handler::AllFiles(_)))
}

/// Adds the step's actions, and returns the files that go on to the next step.
pub(super) fn apply_step(
    build: &mut LibraryBuild,
    step: &StepContext,
    inputs: &[StepFile],
) -> Result<Vec<StepFile>> {
    let step = StepContext {
        inputs,
        files_in_step: inputs.len(),
        ..*step
    };
    let can_start = matches!(step.kind, StepKind::Command | StepKind::Write);
    if inputs.is_empty() && !can_start {
        let problem = "this step has no file to work on; give the library `sources` or `layers`";
        return Err(step.error(problem));
    }
    for file in inputs {
        build.lints.files.insert(file.source.clone());
    }
    match handler_of(&step)? {
        Handler::AllFiles(add) => apply_to_all(build, &step, add),
        Handler::EachFile(add) => apply_to_each(build, &step, add),
    }
}

/// The result comes first, and the files that the step's condition rules out follow it.
fn apply_to_all(
    build: &mut LibraryBuild,
    step: &StepContext,
    add: AddAction,
) -> Result<Vec<StepFile>> {
    if !step.keys.condition.tests("file") {
        return Ok(vec![add(build, step)?]);
    }
    let mut chosen = Vec::new();
    let mut results = Vec::new();
    for file in step.inputs {
        if step.keys.condition.holds(&step.scope_for(file))? {
            chosen.push(file.clone());
        } else {
            results.push(file.clone());
        }
    }
    if !chosen.is_empty() {
        let of_chosen = StepContext {
            inputs: &chosen,
            ..*step
        };
        results.insert(0, add(build, &of_chosen)?);
    }
    Ok(results)
}

/// A file that the step's condition or its kind rules out goes on unchanged.
fn apply_to_each(
    build: &mut LibraryBuild,
    step: &StepContext,
    add: AddAction,
) -> Result<Vec<StepFile>> {
    let mut results = Vec::new();
    for file in step.inputs {
        let scope = step.scope_for(file);
        let mut of_one = StepContext {
            scope: &scope,
            inputs: std::slice::from_ref(file),
            is_for_each_file: true,
            ..*step
        };
        if step.keys.condition.holds(&scope)? && suits_file(&of_one)? {
            results.push(add(build, &of_one)?);
        } else if step.output.is_some() {
            // It must still arrive under its finished name.
            of_one.kind = StepKind::Copy;
            results.push(files::copy(build, &of_one)?);
        } else {
            results.push(file.clone());
        }
    }
    Ok(results)
}

fn suits_file(step: &StepContext) -> Result<bool> {
    match step.kind {
        StepKind::Compile => compile::suits_file(step),
        StepKind::Assemble => Ok(step.input().extension() == "ll"),
        _ => Ok(true),
    }
}
