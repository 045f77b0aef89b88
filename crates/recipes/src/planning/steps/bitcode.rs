//! The steps that run LLVM's tools on bitcode.

use glob::Pattern;
use llvm_components_pipeline::{Action, Command, Word};

use super::response_file;
use super::task::Task;
use crate::Result;
use crate::builtins::BuiltinStep;
use crate::planning::item::Item;
use crate::planning::library_build::{LibraryBuild, Purpose};

/// Windows allows a command line 32 KiB, and its shell 8 KiB.
const MAX_OPERANDS_LENGTH: usize = 8000;

pub(super) fn assemble(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    let start = vec![task.tool("llvm-as")];
    let result = task.declare_result(build, ".bc")?;
    let action = task.action("assemble", &result.path, cost(task, 20));
    task.add(build, action.then(conversion(start, task, &result)))?;
    Ok(result)
}

pub(super) fn optimize(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    let mut start = vec![task.tool("opt")];
    if task.has("flags") {
        start.extend(task.flags(build)?);
    } else {
        start.push("-O3".into());
    }
    let result = task.declare_result(build, ".opt.bc")?;
    let action = task.action("optimize", &result.path, cost(task, 50));
    task.add(build, action.then(conversion(start, task, &result)))?;
    Ok(result)
}

pub(super) fn spirv(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    let mut start = Vec::new();
    if task.truth("backend")? {
        let triple = build
            .variant
            .map_or("spirv64--", |variant| &variant.clang_triple);
        start.push(task.tool("clang"));
        start.extend([&format!("--target={triple}"), "-c", "-x", "ir"].map(Word::from));
    } else {
        start.push(task.tool("llvm-spirv"));
    }
    start.extend(task.flags(build)?);
    let result = task.declare_result(build, ".spv")?;
    let action = task.action("translate", &result.path, cost(task, 20));
    task.add(build, action.then(conversion(start, task, &result)))?;
    Ok(result)
}

pub(super) fn link(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    let result = task.declare_result(build, ".bc")?;
    let mut arguments = vec![task.tool("llvm-link")];
    arguments.extend(task.flags(build)?);
    for flag in ["internalize", "only-needed"] {
        if task.truth(flag)? {
            arguments.push(format!("--{flag}").into());
        }
    }
    arguments.extend(["-o".into(), result.path.clone()]);

    let mut operands = link_operands(build, task)?;
    let others = task.files_named_by("with", build)?;
    operands.extend(others.iter().cloned());
    let mut action = task.action("link", &result.path, cost(task, 5));
    action.inputs.extend(others);
    task.add(build, with_operands(action, arguments, operands))?;
    Ok(result)
}

/// The task's files in link order, with `--override` before each that may replace a definition.
fn link_operands(build: &LibraryBuild, task: &Task) -> Result<Vec<Word>> {
    let mut first = Vec::new();
    for text in task.words("first")? {
        let bad = |cause: glob::PatternError| format!("`first` has a bad pattern: {}", cause.msg);
        first.push(Pattern::new(&text).map_err(|cause| task.error(bad(cause)))?);
    }
    let mut items: Vec<&Item> = task.items.iter().collect();
    items.sort_by_key(|item| !first.iter().any(|pattern| pattern.matches(&item.file)));

    let mut excepted = Vec::new();
    for folder in task.words("override-except")? {
        excepted.push(build.draft.tree.relative(&folder) + "/");
    }
    let is_excepted = |item: &Item| excepted.iter().any(|folder| item.file.starts_with(folder));
    let has_overrides = task.has("override-except");
    let mut overrides: Vec<bool> = Vec::new();
    for item in &items {
        overrides.push(has_overrides && !is_excepted(item));
    }
    // llvm-link needs something to override.
    if !overrides.contains(&false) {
        overrides[0] = false;
    }

    let mut operands = Vec::new();
    for (item, overrides) in items.into_iter().zip(overrides) {
        if overrides {
            operands.push(task.shared("--override"));
        }
        operands.push(item.path.clone());
    }
    Ok(operands)
}

pub(super) fn archive(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    let result = task.declare_result(build, ".a")?;
    let arguments = vec![task.tool("llvm-ar"), "qcsD".into(), result.path.clone()];
    let action = task.action("archive", &result.path, 50);
    task.add(build, with_operands(action, arguments, task.paths()))?;
    Ok(result)
}

/// The file is turned into text, changed in place, and assembled again.
pub(super) fn prepare(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    let result = task.declare_result(build, ".prepared.bc")?;
    let text = build.intermediate(&format!("{}.prepared.ll", task.item().name));
    let action = task.action("prepare", &result.path, cost(task, 10));
    let action = disassembling(action, task, &text);
    let assemble = vec![
        task.tool("llvm-as"),
        "-o".into(),
        result.path.clone(),
        text.clone(),
    ];
    let action = action
        .then(BuiltinStep::Prepare { text: &text })
        .then(staged(assemble, &result.path))
        .then(BuiltinStep::Remove { file: &text });
    task.add(build, action)?;
    Ok(result)
}

/// Its only output is an empty file that says that the check has passed.
pub(super) fn check(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    let item = task.item();
    if build.purpose == Purpose::Check {
        let passed = build.intermediate(&format!("{}.checked", item.name));
        let text = build.intermediate(&format!("{}.checked.ll", item.name));
        let check = BuiltinStep::Check {
            text: &text,
            library: &item.path,
            passed: &passed,
        };
        let action = disassembling(task.action("check", &passed, cost(task, 1)), task, &text);
        task.add(
            build,
            action.then(check).then(BuiltinStep::Remove { file: &text }),
        )?;
        build.plan.external.extend(task.words("external")?);
        build.plan.checks.push(passed);
        build.plan.checked.push(item.path.clone());
    }
    Ok(item.clone())
}

/// A guess in milliseconds, from one for each source that went into the task's files.
fn cost(task: &Task, for_each_source: u32) -> u32 {
    task.weight().saturating_mul(for_each_source)
}

/// `start`, followed by `-o RESULT INPUT`.
fn conversion(mut start: Vec<Word>, task: &Task, result: &Item) -> Command {
    start.extend([
        task.shared("-o"),
        result.path.clone(),
        task.item().path.clone(),
    ]);
    staged(start, &result.path)
}

/// LLVM's tools write bit by bit, so `output` gets another name until it is whole.
fn staged(arguments: Vec<Word>, output: &Word) -> Command {
    let mut command = Command::new(arguments);
    command.staged = Some(output.clone());
    command
}

/// Adds the steps that write the task's file as text.
fn disassembling(action: Action, task: &Task, text: &Word) -> Action {
    let input = task.item().path.clone();
    let command = Command::new([task.tool("llvm-dis"), "-o".into(), text.clone(), input]);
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
