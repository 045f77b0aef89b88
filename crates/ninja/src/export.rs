//! Writes a plan as a manifest that Ninja runs.

use llvm_components_pipeline::{Action, Plan, Word};

use crate::paths::quoted;
use crate::{Error, Result};

/// The text of a `build.ninja` for the plan's root. `builtin` is a command that does a built-in step, given its
/// arguments.
pub fn export(plan: &Plan, builtin: &[&str]) -> Result<String> {
    let mut text = String::from(
        "# Made by llvm-components.\nninja_required_version = 1.10\n\nrule run\n  command = $line\n\n",
    );
    for action in &plan.actions {
        text += &format!(
            "build{}: {}{}",
            paths(&action.outputs)?,
            if action.steps.is_empty() {
                "phony"
            } else {
                "run"
            },
            paths(&action.inputs)?
        );
        for (mark, files) in [("||", &action.after), ("|@", &action.alongside)]
            .into_iter()
            .filter(|(_, files)| !files.is_empty())
        {
            text += &format!(" {mark}{}", paths(files)?);
        }
        text.push('\n');
        let line = command(action, builtin);
        let mut variables = vec![("line", &*line), ("description", &action.label)];
        variables.extend(
            action
                .depfile
                .iter()
                .flat_map(|depfile| [("depfile", &**depfile), ("deps", "gcc")]),
        );
        variables.extend(
            action
                .response_file
                .iter()
                .flat_map(|(path, content)| [("rspfile", &**path), ("rspfile_content", content)]),
        );
        for (name, value) in variables.into_iter().filter(|_| !action.steps.is_empty()) {
            text += &format!("  {name} = {}\n", escaped(value, "\r\n")?);
        }
    }
    plan.goals
        .iter()
        .filter(|goals| !goals.is_empty())
        .try_for_each(|goals| paths(goals).map(|goals| text += &format!("\ndefault{goals}\n")))?;
    Ok(text)
}

/// The executor removes old outputs and makes a depfile's folder, and Ninja does neither.
fn command(action: &Action, builtin: &[&str]) -> String {
    let folder = action
        .depfile
        .as_ref()
        .and_then(|path| path.rsplit_once('/'))
        .map(|(folder, _)| format!("mkdir -p -- {} && ", quoted(folder)));
    let outputs: Vec<_> = action.outputs.iter().map(|path| quoted(path)).collect();
    format!(
        "{}rm -f -- {} && {}",
        folder.unwrap_or_default(),
        outputs.join(" "),
        action.shell_line(builtin)
    )
}

fn paths(paths: &[Word]) -> Result<String> {
    paths
        .iter()
        .map(|path| {
            Ok(format!(
                " {}",
                escaped(path, "|\r\n")?
                    .replace(' ', "$ ")
                    .replace(':', "$:")
            ))
        })
        .collect()
}

fn escaped(text: &str, impossible: &str) -> Result<String> {
    match text.chars().find(|&letter| impossible.contains(letter)) {
        Some(letter) => Err(Error(format!(
            "Ninja has no way to write the {letter:?} in {text:?}; avoid it"
        ))),
        None => Ok(text.replace('$', "$$")),
    }
}
