//! Finds the paths among a command's arguments, so that they can be spelt from its folder.

use std::path::Path;

use llvm_components_pipeline::{Action, Command, Rebase, Step, Tracking, Trust, Word};

use crate::flags::{split_flag, stops_before_linking};
use crate::response_file::text_with;
use crate::{Tool, arguments_of, can_run_elsewhere, words_in};

/// Another program may change its folder before it opens a path, or keep the path for later. A link
/// gains nothing, since it does not put the paths of its inputs in its output.
fn may_respell(command: &Command, action: &Action) -> bool {
    let is_trusted = action.trust != Trust::Observed && action.tracking == Tracking::Content;
    let is_compile = Tool::of_command(command) == Some(Tool::Compiler)
        && (command.is_launcher || stops_before_linking(&arguments_of(command, action)));
    is_trusted || is_compile || can_run_elsewhere(command, action)
}

pub(crate) fn respell_action(action: &mut Action, respell: &mut Rebase) {
    let mut is_respelt = Vec::new();
    for step in &action.steps {
        is_respelt.push(matches!(step, Step::Run(command) if may_respell(command, action)));
    }
    let is_alone = action.commands().count() == 1;
    for (step, is_respelt) in action.steps.iter_mut().zip(is_respelt) {
        let (Step::Run(command), true) = (step, is_respelt) else {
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
fn respelt(argument: &str, folder: Option<&Word>, respell: &mut Rebase) -> Option<String> {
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
