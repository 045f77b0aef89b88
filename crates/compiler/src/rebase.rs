//! Finds the absolute paths among a command's arguments, and has them made relative to its folder.

use std::path::Path;

use llvm_components_pipeline::{Action, Command, Rebase, Step, Tracking, Trust, Word};

use crate::command_line::{arguments_of, stops_before_linking, text_with, words_in};
use crate::flags::Flag;
use crate::known_programs::KnownProgram;
use crate::remote_execution::can_run_elsewhere;

/// Another program may change its folder before it opens a path, or keep the path for later. A link
/// gains nothing, since it does not put the paths of its inputs in its output.
fn may_rebase(command: &Command, action: &Action) -> bool {
    let is_trusted = action.trust != Trust::Observed && action.tracking == Tracking::Content;
    let is_compile = KnownProgram::of_command(command) == Some(KnownProgram::Compiler)
        && (command.is_launcher || stops_before_linking(&arguments_of(command, action)));
    is_trusted || is_compile || can_run_elsewhere(command, action)
}

pub(crate) fn rebase_action(action: &mut Action, rebase: &mut Rebase) {
    let mut is_rebased = Vec::new();
    for step in &action.steps {
        is_rebased.push(matches!(step, Step::Run(command) if may_rebase(command, action)));
    }
    let is_alone = action.commands().count() == 1;
    for (step, is_rebased) in action.steps.iter_mut().zip(is_rebased) {
        if !is_rebased {
            continue;
        }
        let Step::Run(command) = step else {
            continue;
        };
        let folder = command.folder.clone();
        let mut rebased = |argument: &str| rebased(argument, folder.as_ref(), rebase);
        // A compiler finds its own files from where it really is, so its path stays.
        let programs = command.programs().count();
        for word in command.arguments[programs..]
            .iter_mut()
            .chain(&mut command.staged)
        {
            if let Some(text) = rebased(word) {
                *word = text.into();
            }
        }
        if is_alone && let Some((_, content)) = &mut action.response_file {
            let before = words_in(content);
            let mut after = Vec::new();
            for word in &before {
                after.push(rebased(word).unwrap_or(word.clone()));
            }
            if after != before {
                *content = text_with(&after).into();
            }
        }
    }
}

/// A macro's value is text, and stays as it is.
fn rebased(argument: &str, folder: Option<&Word>, rebase: &mut Rebase) -> Option<String> {
    let path = match Flag::parse(argument) {
        Some(flag) if flag.kind.has_path() => flag.joined_value,
        _ => argument,
    };
    if !Path::new(path).is_absolute() {
        return None;
    }
    let flag = &argument[..argument.len() - path.len()];
    Some(format!("{flag}{}", rebase(folder, path)?))
}
