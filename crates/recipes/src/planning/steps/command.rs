//! The step that runs a user's own program.

use std::path::Path;
use std::sync::Arc;

use llvm_components_pipeline::{Command, Trust, Word};

use super::task::Task;
use crate::Result;
use crate::format::placeholders::gives_built_path;
use crate::planning::item::Item;
use crate::planning::library_build::LibraryBuild;
use crate::system::program_file;

/// Scripts and version managers rarely run without these.
const INHERITED_VARIABLES: [&str; 2] = ["PATH", "HOME"];

pub(super) fn command(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    let result = task.declare_result(build, ".out")?;
    let mut action = task.action("generate", &result.path, 200);
    action.trust = if task.truth("pure")? {
        Trust::Vouched
    } else {
        Trust::Observed
    };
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
    let mut command = Command::default();
    if gives_built_path(template) && !Path::new(&*name).has_root() {
        command
            .arguments
            .push(format!("./{}", name.trim_start_matches("./")).into());
    } else {
        command.arguments.push(program(&name, build, task));
    }
    command.arguments.extend(words.map(|(word, _)| word));
    if task.truth("stdout")? {
        command.stdout = Some(result.path.clone());
    }

    action.environment = inherited(&INHERITED_VARIABLES, task);
    task.add(build, action.then(command))?;
    Ok(result)
}

/// Those of some variables that this machine has.
pub(super) fn inherited(names: &[&str], task: &Task) -> Arc<[(Word, Word)]> {
    let mut environment = Vec::new();
    for name in names {
        if let Some(value) = task.scope.context.host.variable(name) {
            environment.push((task.shared(name), value));
        }
    }
    environment.into()
}

/// It is one of the tree if it has a `/`, or else a tool of the machine.
pub(super) fn program(name: &str, build: &LibraryBuild, task: &Task) -> Word {
    if name.contains('/') {
        program_file(build.draft.tree.absolute(name)).into()
    } else {
        task.tool(name)
    }
}
