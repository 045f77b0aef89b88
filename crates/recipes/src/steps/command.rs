//! The steps that run a user's own program.

use std::path::Path;
use std::sync::Arc;

use llvm_components_pipeline::{Action, Command, Trust, Word};

use super::context::StepContext;
use crate::Result;
use crate::builtins::BuiltinStep;
use crate::format::placeholders::gives_built_path;
use crate::host::program_file;
use crate::plan::{LibraryBuild, Purpose, Scope, StepFile};

/// Scripts and version managers rarely run without these.
const INHERITED_VARIABLES: [&str; 2] = ["PATH", "HOME"];

pub(super) fn command(build: &mut LibraryBuild, step: &StepContext) -> Result<Vec<StepFile>> {
    let results = results_of(build, step)?;
    let paths: Vec<Word> = results.iter().map(|result| result.path.clone()).collect();
    let mut action = step.action("generate", &paths[0], 200);
    action.outputs.clone_from(&paths);
    action.trust = if step.is_true("pure")? {
        Trust::Vouched
    } else {
        Trust::Observed
    };
    let mut scope = step.scope.inner();
    scope.bind("input", step.paths());
    scope.bind("output", paths.clone());
    if let Some(folder) = folder_of(&results) {
        scope.bind("output.folder", [folder]);
    }
    if step.is_true("depfile")? {
        let depfile = build.intermediate(&format!("{}.d", results[0].name));
        scope.bind("depfile", [depfile.clone()]);
        action.depfile = Some(depfile);
    }

    let mut command = command_of(build, step, &scope)?;
    if step.is_true("stdout")? {
        command.stdout = Some(paths[0].clone());
    }
    action.environment = inherited(&INHERITED_VARIABLES, step);
    step.add(build, action.then(command))?;
    Ok(results)
}

/// Its only output is an empty file that says that it has passed. Its own files go on to the next step.
pub(super) fn test(build: &mut LibraryBuild, step: &StepContext) -> Result<Vec<StepFile>> {
    step.keys.required("run")?;
    if step.has("output") {
        return Err(step.error("a test makes no file; remove its `output`"));
    }
    if build.purpose != Purpose::Check {
        return Ok(step.inputs.to_vec());
    }
    let mut name = step
        .word("name")?
        .map_or(format!("test {}", step.number), |name| name.to_string());
    let mut file = format!("test.{}", step.number);
    if step.is_for_each_file {
        name += &format!(" of {}", step.input().source);
        file += &format!("/{}", step.input().name);
    }
    let passed = build.intermediate(&format!("{file}.passed"));
    let mut scope = step.scope.inner();
    scope.bind("input", step.paths());
    let command = command_of(build, step, &scope)?;

    let mut action = step.action("test", &passed, 200);
    action.trust = Trust::Observed;
    action.environment = inherited(&INHERITED_VARIABLES, step);
    // As in Ninja, what needs an alias of nothing runs in every build.
    let always = build.intermediate(&format!("{file}.always"));
    action.inputs.push(always.clone());
    build
        .planned
        .plan
        .actions
        .push(Action::new(Vec::<Word>::new(), [always]));
    let pass = BuiltinStep::Write {
        to: &passed,
        lines: Vec::new(),
    };
    step.add(build, action.then(command).then(pass))?;
    build.info.tests.push((name, passed));
    Ok(step.inputs.to_vec())
}

/// There is at least one.
fn results_of(build: &mut LibraryBuild, step: &StepContext) -> Result<Vec<StepFile>> {
    if !step.has("outputs") {
        return Ok(vec![step.declare_result(build, ".out")?]);
    }
    let names = step.words("outputs")?;
    if names.is_empty() || step.has("name") {
        return Err(step.error("`outputs` needs at least one name, and takes the place of `name`"));
    }
    let mut results: Vec<StepFile> = Vec::new();
    for name in names {
        let mut result = StepFile::new(build.intermediate(&name), &name);
        result.weight = step.weight();
        // In `output`, `{file}` is the name of each result.
        if let Some(output) = step.output {
            let finished = output.one(&step.scope_for(&result))?;
            result.path = build.add_product(&finished, &output.place, None)?;
        }
        if results.iter().any(|other| other.path == result.path) {
            let path = &result.path;
            return Err(step.error(format!(
                "two of its results would be {path}; use `{{file}}` in `output`"
            )));
        }
        results.push(result);
    }
    Ok(results)
}

/// The folder in which each result has its own name, if there is one.
fn folder_of(results: &[StepFile]) -> Option<&str> {
    let mut folders = results.iter().map(|result| {
        if result.path == result.name {
            return Some(".");
        }
        result.path.strip_suffix(&*result.name)?.strip_suffix('/')
    });
    let first = folders.next()??;
    if !folders.all(|folder| folder == Some(first)) {
        return None;
    }
    Some(first)
}

fn command_of(build: &LibraryBuild, step: &StepContext, scope: &Scope) -> Result<Command> {
    let run = step.keys.required("run")?;
    let mut words = run.with_templates(scope)?.into_iter();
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
    Ok(command)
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
