//! What the cache knows about compilers and LLVM's tools. Every rule errs towards a miss.

mod fitness;
mod place;

use std::path::PathBuf;

use llvm_components_pipeline::{
    Action, Command, Footprint, Made, Step, Task, Word, is_compiler, words_in,
};

use crate::reading::Ties;
#[cfg(feature = "remote")]
pub(crate) use fitness::why_footprint_is_unfit;
pub(crate) use fitness::{why_command_is_unfit, why_files_are_unfit, why_run_is_unfit};
#[cfg(feature = "remote")]
pub(crate) use place::records_working_folder;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tool {
    Compiler,
    /// `llvm-link`, `llvm-ar` and `llvm-spirv` keep nothing of the folders that their inputs are
    /// in.
    Linker,
    /// `opt` and `llc` keep an input's path only if they read or write text.
    Optimiser,
    Other,
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub(crate) fn tool_of(command: &Command) -> Tool {
    let Some(program) = command.arguments.get(usize::from(command.is_launcher)) else {
        return Tool::Other;
    };
    let name = file_name(program).trim_end_matches(".exe");
    match name.trim_end_matches(|last: char| last.is_ascii_digit() || "-.".contains(last)) {
        "llvm-link" | "llvm-ar" | "llvm-spirv" => Tool::Linker,
        "opt" | "llc" => Tool::Optimiser,
        _ if is_compiler(name) => Tool::Compiler,
        _ => Tool::Other,
    }
}

/// A command's arguments, with the words of its action's response file in place of `@FILE`. That is
/// only for the tools whose syntax for such a file is known.
pub(crate) fn arguments_of(command: &Command, action: &Action) -> Vec<Word> {
    let Some((path, content)) = &action.response_file else {
        return command.arguments.clone();
    };
    let is_read_so = tool_of(command) != Tool::Other && cfg!(unix);
    let mut arguments = Vec::new();
    for argument in &command.arguments {
        if is_read_so && argument.strip_prefix('@') == Some(path) {
            arguments.extend(words_in(content).into_iter().map(Word::from));
        } else {
            arguments.push(argument.clone());
        }
    }
    arguments
}

pub(crate) fn working_folder(command: &Command, task: &Task) -> PathBuf {
    task.root
        .join(command.folder.as_deref().unwrap_or_default())
}

/// Whether a task is a recipe's or CMake's built-in step that makes a link.
pub(crate) fn makes_link(task: &Task) -> bool {
    let [Step::Builtin(words)] = &task.action.steps[..] else {
        return false;
    };
    let words: Vec<&str> = words.iter().map(|word| &**word).collect();
    matches!(
        words[..],
        ["alias", ..] | ["cmake", _, "create_symlink", ..]
    )
}

fn is_llvm(footprint: &Footprint) -> bool {
    footprint.tools.iter().any(|tool| {
        let name = file_name(&tool.path).to_ascii_lowercase();
        name.contains("clang") || name.contains("llvm")
    })
}

/// The ties of a run with this machine's tools.
pub(crate) fn ties_of(task: &Task, footprint: &Footprint, made: &Made) -> Ties {
    Ties {
        to_place: place::may_show(task, footprint, made),
        // LLVM's tools print only English.
        to_language: !made.printed.is_empty() && !is_llvm(footprint),
        to_image: false,
    }
}
