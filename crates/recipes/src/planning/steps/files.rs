//! The steps that copy, link, join and write files without any program.

use llvm_components_pipeline::Word;

use super::task::Task;
use crate::Result;
use crate::builtins::BuiltinStep;
use crate::language::{file_name, identifier};
use crate::planning::item::Item;
use crate::planning::library_build::{LibraryBuild, Purpose};
use crate::system::HAS_LINKS;

pub(super) fn copy(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    let mut result = task.declare_result(build, "")?;
    result.embedded = task.item().embedded.clone();
    result.has_symbols |= task.item().has_symbols;
    // A copy keeps its name, which an earlier step of this build may have used.
    let is_own = task
        .item()
        .path
        .starts_with(&format!("{}/", build.intermediate("")));
    if is_own && result.path == build.intermediate(&task.item().name) {
        result.path = build.intermediate(&format!("copy.{}/{}", task.number, result.name));
    }
    let step = BuiltinStep::Copy {
        from: &task.item().path,
        to: &result.path,
    };
    task.add_builtin(build, "copy", &result.path, step)?;
    Ok(result)
}

/// The file itself goes on to the next step.
pub(super) fn alias(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    let target = &task.item().path;
    let names = task.settings.required("names")?;
    let copies = task.truth("copy")? || !HAS_LINKS;
    for name in names.all(task.scope)? {
        let link = &build.add_product(&name, &names.place, Some(target.clone()))?;
        if copies {
            let step = BuiltinStep::Copy {
                from: target,
                to: link,
            };
            task.add_builtin(build, "copy", link, step)?;
        } else {
            task.add_builtin(build, "alias", link, BuiltinStep::Alias { target, link })?;
        }
    }
    Ok(task.item().clone())
}

pub(super) fn amalgamate(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    let result = task.declare_result(build, ".h")?;
    let default_guard = identifier(file_name(&result.path)).to_uppercase();
    let guard = task.word("guard")?.unwrap_or(default_guard.into());
    let licences = task.files_named_by("licence", build)?;
    let depfile = build.intermediate(&format!("{}.d", result.name));
    let step = BuiltinStep::Amalgamate {
        to: &result.path,
        depfile: &depfile,
        guard: &guard,
        licence: licences.first().map(|path| &**path),
        headers: task.items.iter().map(|item| &*item.path).collect(),
    };
    let mut action = task.action("amalgamate", &result.path, 10).then(step);
    action.inputs = [licences, task.paths()].concat();
    action.depfile = Some(depfile);
    task.add(build, action)?;
    Ok(result)
}

pub(super) fn template(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    let result = task.declare_result(build, ".filled")?;
    let mut values = Vec::new();
    for (name, words) in task.settings.table("values") {
        values.push((name, words.all(task.scope)?.join(" ")));
    }
    let step = BuiltinStep::Template {
        from: &task.item().path,
        to: &result.path,
        values: values.iter().map(|(name, text)| (*name, &**text)).collect(),
    };
    task.add_builtin(build, "fill", &result.path, step)?;
    Ok(result)
}

pub(super) fn write(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    let result = task.declare_result(build, ".txt")?;
    // The lines may use a link line, which a plan for names alone does not work out.
    let mut lines: Vec<Word> = Vec::new();
    if build.purpose != Purpose::Names {
        lines = task.settings.required("lines")?.all(task.scope)?;
    }
    let step = BuiltinStep::Write {
        to: &result.path,
        lines: lines.iter().map(|line| &**line).collect(),
    };
    task.add_builtin(build, "write", &result.path, step)?;
    Ok(result)
}
