//! Moves the words of a long command into a file, which clang and LLVM's tools read for `@FILE`.

use llvm_components_pipeline::{Action, Step, Word};

use crate::host::MAX_COMMAND_LENGTH;
use crate::plan::INTERMEDIATE;

pub(super) fn length_of(words: &[Word]) -> usize {
    words.iter().map(|word| word.len() + 1).sum()
}

/// Gives `action` a response file with these words, and returns the argument that stands for them.
pub(super) fn add(action: &mut Action, words: &[Word]) -> Word {
    let mut content = String::new();
    for word in words {
        let escaped = word.replace('\\', r"\\").replace('"', "\\\"");
        content += &format!("\"{escaped}\" ");
    }
    let output = &action.outputs[0];
    let folder = format!("{INTERMEDIATE}/");
    let name = output.strip_prefix(&folder).unwrap_or(output);
    let file = format!("{folder}{name}.rsp");
    action.response_file = Some((file.as_str().into(), content.into()));
    format!("@{file}").into()
}

/// Moves the flags of a command that is too long for this system.
pub(super) fn shorten(action: &mut Action) {
    // The last words are `-o`, the output and the input. The executor must still see the output.
    const KEPT: usize = 3;
    let mut steps = std::mem::take(&mut action.steps);
    for step in &mut steps {
        if let Step::Run(command) = step
            && action.response_file.is_none()
            && length_of(&command.arguments) > MAX_COMMAND_LENGTH
            && command.arguments.len() > KEPT + 1
        {
            let flags = 1 + usize::from(command.is_launcher)..command.arguments.len() - KEPT;
            let argument = add(action, &command.arguments[flags.clone()]);
            command.arguments.splice(flags, [argument]);
        }
    }
    action.steps = steps;
}
