//! The step that runs a user's own program.

use std::path::Path;
use std::sync::Arc;

use llvm_components_pipeline::{Command, Trust, Word};

use super::context::StepContext;
use crate::Result;
use crate::format::placeholders::gives_built_path;
use crate::host::program_file;
use crate::plan::{LibraryBuild, StepFile};

/// Scripts and version managers rarely run without these.
const INHERITED_VARIABLES: [&str; 2] = ["PATH", "HOME"];

pub(super) fn command(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    let result = step.declare_result(build, ".out")?;
    let mut action = step.action("generate", &result.path, 200);
    action.trust = if step.is_true("pure")? {
        Trust::Vouched
    } else {
        Trust::Observed
    };
    let mut scope = step.scope.inner();
    scope.bind("input", step.paths());
    scope.bind("output", [result.path.clone()]);
    if step.is_true("depfile")? {
        let depfile = build.intermediate(&format!("{}.d", result.name));
        scope.bind("depfile", [depfile.clone()]);
        action.depfile = Some(depfile);
    }

    let run = step.keys.required("run")?;
    let mut words = run.with_templates(&scope)?.into_iter();
    let Some((name, template)) = words.next() else {
        return Err(run.place.error("`run` is empty; name a program"));
    };
    let mut command = Command::default();
    if gives_built_path(template) && !Path::new(&*name).has_root() {
        let built = format!("./{}", name.trim_start_matches("./"));
        command.arguments.push(built.into());
    } else {
        command.arguments.push(program(&name, build, step));
    }
    command.arguments.extend(words.map(|(word, _)| word));
    if step.is_true("stdout")? {
        command.stdout = Some(result.path.clone());
    }

    action.environment = inherited(&INHERITED_VARIABLES, step);
    step.add(build, action.then(command))?;
    Ok(result)
}

/// The variables of these names that are set, with their values.
pub(super) fn inherited(names: &[&str], step: &StepContext) -> Arc<[(Word, Word)]> {
    let mut environment = Vec::new();
    for name in names {
        if let Some(value) = step.scope.context.host.variable(name) {
            environment.push((step.intern(name), value));
        }
    }
    environment.into()
}

/// A name with a `/` is a file of the tree. Any other is a tool of the machine.
pub(super) fn program(name: &str, build: &LibraryBuild, step: &StepContext) -> Word {
    if name.contains('/') {
        program_file(build.tree.absolute(name)).into()
    } else {
        step.tool(name)
    }
}
