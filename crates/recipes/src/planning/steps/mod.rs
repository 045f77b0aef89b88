//! Turns a library's steps into actions. This file decides which files each step gets, and the
//! others make the action for one kind of step.

mod bitcode;
mod command;
mod compile;
mod embedding;
mod files;
mod keywords;
mod offload;
mod parts;
mod response_file;
mod task;

use super::item::Item;
use super::library_build::LibraryBuild;
use super::sources::{Start, sources_of};
use crate::Result;
use crate::format::{RecipeStep, StepKind};
use task::Task;

/// Adds the actions of one build, and returns the files that its last step leaves.
pub(super) fn add_steps(build: &mut LibraryBuild, starts: Vec<Start>) -> Result<Vec<Item>> {
    let steps = chosen_steps(build)?;
    check_order(build, &steps);
    let compiles = |task: &&Task| matches!(task.kind, StepKind::Compile | StepKind::Assemble);
    let (compiling, later) = steps.split_at(steps.iter().take_while(compiles).count());
    let mut items: Vec<Item> = starts.iter().map(|start| start.item.clone()).collect();
    for step in compiling {
        items = apply_step(build, step, &items)?;
    }
    if build.purpose.keeps_parts() {
        build.plan.parts = parts::of(build, compiling, &starts, &items);
    }
    note_code(build, &items);
    for step in later {
        items = apply_step(build, step, &items)?;
        note_code(build, &items);
    }
    Ok(items)
}

/// A number of actions that one build has at least. It is far quicker than making them.
pub(super) fn least_actions(build: &mut LibraryBuild) -> Result<usize> {
    let listings = build.draft.planned.listings.len();
    let starts = sources_of(build)?;
    build.draft.planned.listings.truncate(listings);
    let mut files = starts.len();
    let mut is_first = true;
    let mut count = 0;
    for task in chosen_steps(build)? {
        let is_for_some = task.settings.condition.tests("file");
        if takes_all_files(&task)? {
            files = 1;
        }
        count += match task.kind {
            _ if is_for_some => 0,
            StepKind::Compile if is_first => starts
                .iter()
                .filter(|start| compile::is_source(&start.item))
                .count(),
            StepKind::Compile | StepKind::Assemble | StepKind::Alias | StepKind::Check => 0,
            _ => files,
        };
        is_first = false;
    }
    Ok(count)
}

fn apply_step(build: &mut LibraryBuild, step: &Task, items: &[Item]) -> Result<Vec<Item>> {
    let task = Task {
        items,
        files_in_step: items.len(),
        ..*step
    };
    let can_start = matches!(task.kind, StepKind::Command | StepKind::Write);
    if items.is_empty() && !can_start {
        let problem = "this step has no file to work on; give the library `sources` or `layers`";
        return Err(task.error(problem));
    }
    for item in items {
        build.draft.oversights.files.insert(item.file.clone());
    }
    if takes_all_files(&task)? {
        apply_to_all(build, &task)
    } else {
        apply_to_each(build, &task)
    }
}

/// What a step leaves is the library's code, until a step turns it into something else.
fn note_code(build: &mut LibraryBuild, items: &[Item]) {
    if !items.is_empty() && items.iter().all(|item| item.has_symbols) {
        build.plan.code = items.iter().map(|item| item.path.clone()).collect();
    }
}

fn check_order(build: &mut LibraryBuild, steps: &[Task]) {
    let for_all = steps
        .iter()
        .filter(|task| !task.settings.condition.tests("file"));
    let mut after_prepare = for_all.skip_while(|task| task.kind != StepKind::Prepare);
    if let Some(task) =
        after_prepare.find(|task| task.kind == StepKind::Optimize && !task.has("flags"))
    {
        let problem = "`optimize` after `prepare` drops every function that nothing in the library \
                       calls; put `prepare` last";
        build.draft.oversights.warn(&task.settings.place, problem);
    }
}

/// The steps whose conditions hold, each as a task that has no files yet.
fn chosen_steps<'a>(build: &mut LibraryBuild<'a>) -> Result<Vec<Task<'a>>> {
    let library = build.library;
    let mut tasks = Vec::new();
    for (index, RecipeStep { kind, settings }) in library.steps.iter().enumerate() {
        // A condition on `file` is asked later, for each file.
        if settings.condition.tests("file") || settings.condition.holds(build.scope)? {
            tasks.push(Task::new(*kind, index + 1, settings, build.scope));
        }
    }
    // The library's `output` names the result of the last step that makes a file. If there is no
    // such step, a `copy` is put first, which takes its `output` from the library's own keys.
    if let Some(output) = library.settings.get("output") {
        let makes_file = |task: &&mut Task| !matches!(task.kind, StepKind::Alias | StepKind::Check);
        match tasks.iter_mut().rfind(makes_file) {
            Some(last) if last.output.is_some() => {
                let problem = "this file is not made, since the last step has an `output` of its \
                               own; remove one of the two";
                build.draft.oversights.warn(&output.place, problem);
            }
            Some(last) => last.output = Some(output),
            None => tasks.insert(
                0,
                Task::new(StepKind::Copy, 0, &library.settings, build.scope),
            ),
        }
    }
    Ok(tasks)
}

fn takes_all_files(task: &Task) -> Result<bool> {
    Ok(match task.kind {
        StepKind::Link
        | StepKind::Archive
        | StepKind::Index
        | StepKind::Amalgamate
        | StepKind::Write => true,
        StepKind::Command => !task.truth("each")?,
        StepKind::Compile
        | StepKind::Assemble
        | StepKind::Optimize
        | StepKind::Prepare
        | StepKind::Spirv
        | StepKind::Alias
        | StepKind::Check
        | StepKind::Copy
        | StepKind::Embed
        | StepKind::Template => false,
    })
}

/// The result comes first, and the files that the step's condition rules out follow it.
fn apply_to_all(build: &mut LibraryBuild, task: &Task) -> Result<Vec<Item>> {
    if !task.settings.condition.tests("file") {
        return Ok(vec![apply(build, task)?]);
    }
    let mut chosen = Vec::new();
    let mut results = Vec::new();
    for item in task.items {
        if task.settings.condition.holds(&task.scope_for(item))? {
            chosen.push(item.clone());
        } else {
            results.push(item.clone());
        }
    }
    if !chosen.is_empty() {
        let of_chosen = Task {
            items: &chosen,
            ..*task
        };
        results.insert(0, apply(build, &of_chosen)?);
    }
    Ok(results)
}

/// A file that the step's condition or its kind rules out goes on unchanged.
fn apply_to_each(build: &mut LibraryBuild, task: &Task) -> Result<Vec<Item>> {
    let mut results = Vec::new();
    for item in task.items {
        let scope = task.scope_for(item);
        let mut of_one = Task {
            scope: &scope,
            items: std::slice::from_ref(item),
            is_for_each_file: true,
            ..*task
        };
        if task.settings.condition.holds(&scope)? && suits_file(&of_one)? {
            results.push(apply(build, &of_one)?);
        } else if task.output.is_some() {
            // It must still arrive under its finished name.
            of_one.kind = StepKind::Copy;
            results.push(apply(build, &of_one)?);
        } else {
            results.push(item.clone());
        }
    }
    Ok(results)
}

fn suits_file(task: &Task) -> Result<bool> {
    match task.kind {
        StepKind::Compile => compile::suits_file(task),
        StepKind::Assemble => Ok(task.item().extension() == "ll"),
        _ => Ok(true),
    }
}

/// Adds the task's action, and returns the file that goes on to the next step.
fn apply(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    match task.kind {
        StepKind::Compile => compile::compile(build, task),
        StepKind::Assemble => bitcode::assemble(build, task),
        StepKind::Link => bitcode::link(build, task),
        StepKind::Optimize => bitcode::optimize(build, task),
        StepKind::Prepare => bitcode::prepare(build, task),
        StepKind::Spirv => bitcode::spirv(build, task),
        StepKind::Archive => bitcode::archive(build, task),
        StepKind::Check => bitcode::check(build, task),
        StepKind::Alias => files::alias(build, task),
        StepKind::Copy => files::copy(build, task),
        StepKind::Amalgamate => files::amalgamate(build, task),
        StepKind::Template => files::template(build, task),
        StepKind::Write => files::write(build, task),
        StepKind::Embed => embedding::embed(build, task),
        StepKind::Index => embedding::index(build, task),
        StepKind::Command => command::command(build, task),
    }
}
