//! The steps that copy, link, join and write files without any program.

use llvm_components_pipeline::Word;

use super::context::StepContext;
use crate::Result;
use crate::builtins::BuiltinStep;
use crate::host::HAS_LINKS;
use crate::language::{file_name, identifier};
use crate::plan::{LibraryBuild, Purpose, StepFile};

pub(super) fn copy(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    let mut result = step.declare_result(build, "")?;
    result.embedded = step.input().embedded.clone();
    result.has_symbols |= step.input().has_symbols;
    // A copy keeps its name, which an earlier step of this build may have used.
    let own_folder = format!("{}/", build.intermediate(""));
    let is_own = step.input().path.starts_with(&own_folder);
    if is_own && result.path == build.intermediate(&step.input().name) {
        result.path = build.intermediate(&format!("copy.{}/{}", step.number, result.name));
    }
    let builtin = BuiltinStep::Copy {
        from: &step.input().path,
        to: &result.path,
    };
    step.add_builtin(build, "copy", &result.path, builtin)?;
    Ok(result)
}

/// The file itself goes on to the next step.
pub(super) fn alias(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    let target = &step.input().path;
    let names = step.keys.required("names")?;
    let copies = step.is_true("copy")? || !HAS_LINKS;
    for name in names.all(step.scope)? {
        let link = &build.add_product(&name, &names.place, Some(target.clone()))?;
        if copies {
            let builtin = BuiltinStep::Copy {
                from: target,
                to: link,
            };
            step.add_builtin(build, "copy", link, builtin)?;
        } else {
            step.add_builtin(build, "alias", link, BuiltinStep::Alias { target, link })?;
        }
    }
    Ok(step.input().clone())
}

pub(super) fn amalgamate(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    let result = step.declare_result(build, ".h")?;
    let default_guard = identifier(file_name(&result.path)).to_uppercase();
    let guard = step.word("guard")?.unwrap_or(default_guard.into());
    let licences = step.files_named_by("licence", build)?;
    let depfile = build.intermediate(&format!("{}.d", result.name));
    let builtin = BuiltinStep::Amalgamate {
        to: &result.path,
        depfile: &depfile,
        guard: &guard,
        licence: licences.first().map(|path| &**path),
        headers: step.inputs.iter().map(|file| &*file.path).collect(),
    };
    let mut action = step.action("amalgamate", &result.path, 10).then(builtin);
    action.inputs = [licences, step.paths()].concat();
    action.depfile = Some(depfile);
    step.add(build, action)?;
    Ok(result)
}

pub(super) fn template(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    let result = step.declare_result(build, ".filled")?;
    let mut values = Vec::new();
    for (name, words) in step.keys.table("values") {
        values.push((name, words.all(step.scope)?.join(" ")));
    }
    let builtin = BuiltinStep::Template {
        from: &step.input().path,
        to: &result.path,
        values: values.iter().map(|(name, text)| (*name, &**text)).collect(),
    };
    step.add_builtin(build, "fill", &result.path, builtin)?;
    Ok(result)
}

pub(super) fn write(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    let result = step.declare_result(build, ".txt")?;
    // The lines may use a link line, which a plan for names alone does not work out.
    let mut lines: Vec<Word> = Vec::new();
    if build.purpose != Purpose::Names {
        lines = step.keys.required("lines")?.all(step.scope)?;
    }
    let builtin = BuiltinStep::Write {
        to: &result.path,
        lines: lines.iter().map(|line| &**line).collect(),
    };
    step.add_builtin(build, "write", &result.path, builtin)?;
    Ok(result)
}
