//! Finds the paths among a command's arguments, so that they can be spelt from its folder.

use std::path::Path;

use llvm_components_pipeline::{Action, Respell, Step, Tracking, Trust, Word};

use crate::flags::split_flag;
use crate::response_file::text_with;
use crate::{Tool, words_in};

pub(crate) fn respell_action(action: &mut Action, respell: &mut Respell) {
    // Another program may change its folder before it opens a path, or keep the path for later.
    let is_trusted = action.trust != Trust::Observed && action.tracking == Tracking::Content;
    let is_known =
        |command| crate::can_run_elsewhere(command, action) || is_launched_compile(command);
    if is_trusted || action.commands().all(is_known) {
        respell_commands(action, respell);
    }
}

fn is_launched_compile(command: &llvm_components_pipeline::Command) -> bool {
    command.is_launcher && Tool::of_command(command) == Some(Tool::Compiler)
}

fn respell_commands(action: &mut Action, respell: &mut Respell) {
    let is_alone = action.commands().count() == 1;
    for step in &mut action.steps {
        let Step::Run(command) = step else {
            continue;
        };
        let folder = command.folder.clone();
        let mut respelt = |argument: &str| respelt(argument, folder.as_ref(), respell);
        // A compiler finds its own files from where it really is, so its path stays.
        let programs = command.programs().count();
        for word in command.arguments[programs..]
            .iter_mut()
            .chain(&mut command.staged)
        {
            if let Some(text) = respelt(word) {
                *word = text.into();
            }
        }
        if is_alone && let Some((_, content)) = &mut action.response_file {
            let before = words_in(content);
            let mut after = Vec::new();
            for word in &before {
                after.push(respelt(word).unwrap_or(word.clone()));
            }
            if after != before {
                *content = text_with(&after).into();
            }
        }
    }
}

/// A macro's value is text, and stays as it is.
fn respelt(argument: &str, folder: Option<&Word>, respell: &mut Respell) -> Option<String> {
    let path = match split_flag(argument) {
        Some((_, role, value)) if role.has_path() => value,
        _ => argument,
    };
    if !Path::new(path).is_absolute() {
        return None;
    }
    let flag = &argument[..argument.len() - path.len()];
    Some(format!("{flag}{}", respell(folder, path)?))
}
