//! The step that runs a user's own program.

use std::path::Path;

use llvm_components_pipeline::{Command, Word};

use super::task::Task;
use crate::Result;
use crate::format::placeholders::gives_built_path;
use crate::language::Template;
use crate::planning::item::Item;
use crate::planning::library_build::LibraryBuild;
use crate::system::program_file;

/// Scripts and version managers rarely run without these.
const INHERITED_VARIABLES: [&str; 2] = ["PATH", "HOME"];

pub(super) fn command(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    let result = task.declare_result(build, ".out")?;
    let mut action = task.action("generate", &result.path, 200);
    let mut scope = task.scope.inner();
    scope.bind("input", task.paths());
    scope.bind("output", [result.path.clone()]);
    if task.truth("depfile")? {
        let depfile = build.intermediate(&format!("{}.d", result.name));
        scope.bind("depfile", [depfile.clone()]);
        action.depfile = Some(depfile);
    }

    let run = task.settings.required("run")?;
    let mut words = run.traced(&scope)?.into_iter();
    let Some((name, template)) = words.next() else {
        return Err(run.place.error("`run` is empty; name a program"));
    };
    let mut command = Command::new([program(&name, template, build, task)]);
    command.arguments.extend(words.map(|(word, _)| word));
    if task.truth("stdout")? {
        command.stdout = Some(result.path.clone());
    }

    let mut environment = Vec::new();
    for name in INHERITED_VARIABLES {
        if let Some(value) = scope.context.host.variable(name) {
            environment.push((task.shared(name), value));
        }
    }
    action.environment = environment.into();
    task.add(build, action.then(command))?;
    Ok(result)
}

/// It is one that was built, one of the tree if it has a `/`, or else a tool of the machine.
fn program(name: &str, template: &Template, build: &LibraryBuild, task: &Task) -> Word {
    if gives_built_path(template) && !Path::new(name).has_root() {
        format!("./{name}").into()
    } else if name.contains('/') {
        program_file(build.draft.tree.absolute(name)).into()
    } else {
        task.tool(name)
    }
}
