//! Writes a plan as a manifest that Ninja runs.

use llvm_components_pipeline::{Action, Plan, Word};

use crate::paths::push_quoted;
use crate::{Error, ErrorKind, Result};

const START: &str = "# Made by llvm-components.
ninja_required_version = 1.10

rule run
  command = $line

";

/// Whether [`export`] wrote this manifest.
pub fn is_exported(manifest: &str) -> bool {
    manifest.lines().next() == START.lines().next()
}

/// The text of a `build.ninja` for the plan's root. `builtin` is a command that does a built-in
/// step, given its arguments.
pub fn export(plan: &Plan, builtin: &[&str]) -> Result<String> {
    crate::host::check_has_shell()?;
    let mut text = String::from(START);
    for action in &plan.actions {
        text += &build_line(action)?;
        if !action.steps.is_empty() {
            text += &variables(action, builtin)?;
        }
    }
    if let Some(goals) = &plan.goals
        && !goals.is_empty()
    {
        text += &format!("\ndefault{}\n", paths(goals)?);
    }
    Ok(text)
}

fn build_line(action: &Action) -> Result<String> {
    let rule = if action.steps.is_empty() {
        "phony"
    } else {
        "run"
    };
    let outputs = paths(&action.outputs)?;
    let inputs = paths(&action.inputs)?;
    let mut line = format!("build{outputs}: {rule}{inputs}");
    if !action.order_only.is_empty() {
        line += &format!(" ||{}", paths(&action.order_only)?);
    }
    if !action.validations.is_empty() {
        line += &format!(" |@{}", paths(&action.validations)?);
    }
    Ok(line + "\n")
}

fn variables(action: &Action, builtin: &[&str]) -> Result<String> {
    let line = command(action, builtin);
    let mut variables = vec![("line", &*line), ("description", &action.label)];
    if let Some(depfile) = &action.depfile {
        variables.push(("depfile", depfile));
        variables.push(("deps", "gcc"));
    }
    if let Some((path, content)) = &action.response_file {
        variables.push(("rspfile", path));
        variables.push(("rspfile_content", content));
    }
    let mut text = String::new();
    for (name, value) in variables {
        text += &format!("  {name} = {}\n", escaped(value, "\r\n")?);
    }
    Ok(text)
}

/// The executor removes old outputs and makes a depfile's folder, and Ninja does neither.
fn command(action: &Action, builtin: &[&str]) -> String {
    let mut line = String::new();
    if let Some(depfile) = &action.depfile
        && let Some((folder, _)) = depfile.rsplit_once('/')
    {
        line.push_str("mkdir -p -- ");
        push_quoted(&mut line, folder);
        line.push_str(" && ");
    }
    line.push_str("rm -f --");
    for output in &action.outputs {
        line.push(' ');
        push_quoted(&mut line, output);
    }
    line + " && " + &action.shell_line(builtin)
}

/// Each path with a space before it.
fn paths(paths: &[Word]) -> Result<String> {
    let mut text = String::new();
    for path in paths {
        let path = escaped(path, "|\r\n")?;
        text.push(' ');
        text.push_str(&path.replace(' ', "$ ").replace(':', "$:"));
    }
    Ok(text)
}

/// `impossible` has the letters that Ninja cannot write in this place.
fn escaped(text: &str, impossible: &str) -> Result<String> {
    if let Some(letter) = text.chars().find(|&letter| impossible.contains(letter)) {
        let problem = format!("Ninja has no way to write the {letter:?} in {text:?}; avoid it");
        return Err(Error::new(ErrorKind::NotExportable, problem));
    }
    Ok(text.replace('$', "$$"))
}
