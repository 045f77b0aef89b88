//! Calls the function of one step, for each of its files or once for all of them.

use std::borrow::Cow;

use super::context::StepContext;
use super::{bitcode, command, compile, embed, files};
use crate::Result;
use crate::format::StepKind;
use crate::plan::{FileKind, LibraryBuild, StepFile};

/// Adds a step's action to the plan, and returns the files that go on to the next step.
#[derive(Clone, Copy)]
enum AddAction {
    OneResult(fn(&mut LibraryBuild, &StepContext) -> Result<StepFile>),
    Results(fn(&mut LibraryBuild, &StepContext) -> Result<Vec<StepFile>>),
}

impl AddAction {
    fn call(self, build: &mut LibraryBuild, step: &StepContext) -> Result<Vec<StepFile>> {
        match self {
            Self::OneResult(add) => Ok(vec![add(build, step)?]),
            Self::Results(add) => add(build, step),
        }
    }
}

enum Handler {
    EachFile(AddAction),
    AllFiles(AddAction),
}

fn handler_of(step: &StepContext) -> Result<Handler> {
    use AddAction::{OneResult, Results};
    use Handler::{AllFiles, EachFile};
    Ok(match step.kind {
        StepKind::Compile => EachFile(OneResult(compile::compile)),
        StepKind::Assemble => EachFile(OneResult(bitcode::assemble)),
        StepKind::Link => AllFiles(OneResult(bitcode::link)),
        StepKind::Optimize => EachFile(OneResult(bitcode::optimize)),
        StepKind::Prepare => EachFile(OneResult(bitcode::prepare)),
        StepKind::Spirv => EachFile(OneResult(bitcode::spirv)),
        StepKind::Archive => AllFiles(OneResult(bitcode::archive)),
        StepKind::Check => EachFile(OneResult(bitcode::check)),
        StepKind::Alias => EachFile(OneResult(files::alias)),
        StepKind::Copy => EachFile(OneResult(files::copy)),
        StepKind::Amalgamate => AllFiles(OneResult(files::amalgamate)),
        StepKind::Template => EachFile(OneResult(files::template)),
        StepKind::Write => AllFiles(OneResult(files::write)),
        StepKind::Embed => EachFile(OneResult(embed::embed)),
        StepKind::Index => AllFiles(OneResult(embed::index)),
        StepKind::Test if step.is_true("each")? => EachFile(Results(command::test)),
        StepKind::Test => AllFiles(Results(command::test)),
        StepKind::Command if step.is_true("each")? => EachFile(Results(command::command)),
        StepKind::Command => AllFiles(Results(command::command)),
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
    let mut inputs = Cow::Borrowed(inputs);
    let mut headers = Vec::new();
    if step.kind == StepKind::Compile && inputs.iter().any(StepFile::is_generated_header) {
        let generated = inputs
            .to_mut()
            .extract_if(.., |file| file.is_generated_header());
        headers.extend(generated.map(|file| file.path));
    }
    let inputs = &*inputs;
    let step = StepContext {
        inputs,
        headers: &headers,
        files_in_step: inputs.len(),
        ..*step
    };
    let can_start = matches!(
        step.kind,
        StepKind::Command | StepKind::Test | StepKind::Write
    );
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
        return add.call(build, step);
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
        results.splice(..0, add.call(build, &of_chosen)?);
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
            results.extend(add.call(build, &of_one)?);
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
        StepKind::Assemble => match step.input().kind {
            FileKind::Text => Ok(true),
            FileKind::Bitcode => Ok(false),
            FileKind::Unknown if !step.input().is_in_tree() => Ok(false),
            // It would be copied to the name of a finished file of bitcode.
            _ if step.output.is_some() => Err(step.wrong_kind(step.input(), "llvm-as cannot read")),
            _ => Ok(false),
        },
        _ => Ok(true),
    }
}
