//! The steps that run LLVM's tools on bitcode.

use glob::Pattern;
use llvm_components_pipeline::{Action, Command, Word};

use super::context::StepContext;
use super::response_file;
use crate::Result;
use crate::builtins::BuiltinStep;
use crate::plan::{FileKind, LibraryBuild, Purpose, StepFile};

/// Windows allows a command line 32 KiB, and its shell 8 KiB.
const MAX_OPERANDS_LENGTH: usize = 8000;

pub(super) fn assemble(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    let start = vec![step.tool("llvm-as")];
    convert(build, step, start, "assemble", ".bc", 20)
}

pub(super) fn optimize(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    let mut start = vec![step.tool("opt")];
    if step.has("flags") {
        start.extend(step.flags(build)?);
    } else {
        start.push("-O3".into());
    }
    convert(build, step, start, "optimize", ".opt.bc", 50)
}

pub(super) fn spirv(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    let mut start = Vec::new();
    if step.is_true("backend")? {
        let triple = build.variant.map_or("spirv64--", |one| &one.clang_triple);
        start.push(step.tool("clang"));
        start.extend([&format!("--target={triple}"), "-c", "-x", "ir"].map(Word::from));
    } else {
        start.push(step.tool("llvm-spirv"));
    }
    start.extend(step.flags(build)?);
    convert(build, step, start, "translate", ".spv", 20)
}

pub(super) fn link(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    let result = step.declare_result(build, ".bc")?;
    let mut arguments = vec![step.tool("llvm-link")];
    arguments.extend(step.flags(build)?);
    for flag in ["internalize", "only-needed"] {
        if step.is_true(flag)? {
            arguments.push(format!("--{flag}").into());
        }
    }
    arguments.extend(["-o".into(), result.path.clone()]);

    let mut operands = link_operands(build, step)?;
    let others = step.files_named_by("with", build)?;
    operands.extend(others.iter().cloned());
    let mut action = step.action("link", &result.path, cost(step, 5));
    action.inputs.extend(others);
    step.add(build, with_operands(action, arguments, operands))?;
    Ok(result)
}

/// The step's files in link order, with `--override` before each that may replace a definition.
fn link_operands(build: &LibraryBuild, step: &StepContext) -> Result<Vec<Word>> {
    let mut first = Vec::new();
    for text in step.words("first")? {
        let bad = |cause: glob::PatternError| format!("`first` has a bad pattern: {}", cause.msg);
        first.push(Pattern::new(&text).map_err(|cause| step.error(bad(cause)))?);
    }
    let mut files: Vec<&StepFile> = step.inputs.iter().collect();
    files.sort_by_key(|file| !first.iter().any(|pattern| pattern.matches(&file.source)));

    let mut excepted = Vec::new();
    for folder in step.words("override-except")? {
        excepted.push(build.tree.relative(&folder) + "/");
    }
    let is_excepted = |file: &StepFile| {
        excepted
            .iter()
            .any(|folder| file.source.starts_with(folder))
    };
    let has_overrides = step.has("override-except");
    let mut overrides: Vec<bool> = Vec::new();
    for file in &files {
        overrides.push(has_overrides && !is_excepted(file));
    }
    // llvm-link needs something to override.
    if !overrides.contains(&false) {
        overrides[0] = false;
    }

    let mut operands = Vec::new();
    for (file, overrides) in files.into_iter().zip(overrides) {
        if overrides {
            operands.push(step.intern("--override"));
        }
        operands.push(file.path.clone());
    }
    Ok(operands)
}

pub(super) fn archive(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    // llvm-ar takes any file, and a linker then passes over those that it cannot read.
    for file in step.inputs {
        let is_readable = match file.kind {
            FileKind::Object | FileKind::Bitcode | FileKind::Spirv => true,
            // Only its recipe knows what a user's program makes.
            FileKind::Unknown => !file.is_in_tree(),
            _ => false,
        };
        if !is_readable {
            return Err(step.wrong_kind(file, "no linker reads from an archive"));
        }
    }
    let result = step.declare_result(build, ".a")?;
    let arguments = vec![step.tool("llvm-ar"), "qcsD".into(), result.path.clone()];
    let action = step.action("archive", &result.path, 50);
    step.add(build, with_operands(action, arguments, step.paths()))?;
    Ok(result)
}

/// The file is turned into text, changed in place, and assembled again.
pub(super) fn prepare(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    let result = step.declare_result(build, ".prepared.bc")?;
    let text = build.intermediate(&format!("{}.prepared.ll", step.input().name));
    let action = step.action("prepare", &result.path, cost(step, 10));
    let action = disassembling(action, step, &text);
    let assemble = conversion(vec![step.tool("llvm-as")], &text, &result);
    let action = action
        .then(BuiltinStep::Prepare { text: &text })
        .then(assemble)
        .then(BuiltinStep::Remove { file: &text });
    step.add(build, action)?;
    Ok(result)
}

/// Its only output is an empty file that says that the check has passed.
pub(super) fn check(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    let file = step.input();
    if build.purpose == Purpose::Check {
        let passed = build.intermediate(&format!("{}.checked", file.name));
        let text = build.intermediate(&format!("{}.checked.ll", file.name));
        let check = BuiltinStep::Check {
            text: &text,
            library: &file.path,
            passed: &passed,
        };
        let mut action = step.action("check", &passed, cost(step, 1));
        action = disassembling(action, step, &text);
        action = action.then(check);
        action = action.then(BuiltinStep::Remove { file: &text });
        step.add(build, action)?;
        build.info.external.extend(step.words("external")?);
        build.info.checks.push(passed);
        build.info.checked.push(file.path.clone());
    }
    Ok(file.clone())
}

/// A guess in milliseconds, from one for each source that went into the step's files.
fn cost(step: &StepContext, for_each_source: u32) -> u32 {
    step.weight().saturating_mul(for_each_source)
}

/// Adds the action of a tool that turns one file into another, whose name gets `ending`.
fn convert(
    build: &mut LibraryBuild,
    step: &StepContext,
    start: Vec<Word>,
    verb: &str,
    ending: &str,
    cost_per_source: u32,
) -> Result<StepFile> {
    let result = step.declare_result(build, ending)?;
    let action = step.action(verb, &result.path, cost(step, cost_per_source));
    let command = conversion(start, &step.input().path, &result);
    step.add(build, action.then(command))?;
    Ok(result)
}

/// `start`, followed by `-o RESULT INPUT`.
fn conversion(mut start: Vec<Word>, input: &Word, result: &StepFile) -> Command {
    start.extend(["-o".into(), result.path.clone(), input.clone()]);
    staged(start, &result.path)
}

/// LLVM's tools write bit by bit, so `output` gets another name until it is whole.
fn staged(arguments: Vec<Word>, output: &Word) -> Command {
    let mut command = Command::new(arguments);
    command.staged = Some(output.clone());
    command
}

/// Adds the steps that write the step's file as text.
fn disassembling(action: Action, step: &StepContext, text: &Word) -> Action {
    let input = step.input().path.clone();
    let command = Command::new([step.tool("llvm-dis"), "-o".into(), text.clone(), input]);
    action
        .then(BuiltinStep::FolderFor { file: text })
        .then(command)
}

/// Adds a command of `arguments` and `operands`. Those go in a response file if they are many.
fn with_operands(mut action: Action, mut arguments: Vec<Word>, operands: Vec<Word>) -> Action {
    let output = action.outputs[0].clone();
    if response_file::length_of(&operands) <= MAX_OPERANDS_LENGTH {
        arguments.extend(operands);
    } else {
        arguments.push(response_file::add(&mut action, &operands));
    }
    action.then(staged(arguments, &output))
}
