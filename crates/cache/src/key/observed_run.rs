//! A finished run, with all that is looked at to find its extra inputs.

use std::borrow::Cow;
use std::collections::BTreeMap;

use llvm_components_compiler::{KnownProgram, words_in};
use llvm_components_pipeline::{ActionResult, InputSet, Program, Task};

use super::response_files::response_files_of;

pub(crate) struct ObservedRun<'a> {
    pub task: &'a Task,
    pub input_set: &'a InputSet,
    pub result: &'a ActionResult<'a>,
    pub programs: &'a [Program],
    /// The text of each file that a tool was given as `@FILE`.
    pub response_files: BTreeMap<String, String>,
    /// The arguments of its compilers, and the words in those files and in the action's response file.
    pub compiler_arguments: Vec<String>,
}

/// The kind of a program that is known.
pub(super) fn kind_of(program: &Program) -> Option<KnownProgram> {
    if !program.is_known() {
        return None;
    }
    KnownProgram::of(&path_of(program))
}

pub(super) fn edits_text(program: &Program) -> bool {
    kind_of(program) == Some(KnownProgram::Utility)
        && !KnownProgram::only_moves_files(&path_of(program))
}

pub(super) fn path_of(program: &Program) -> Cow<'_, str> {
    String::from_utf8_lossy(&program.process.program)
}

impl<'a> ObservedRun<'a> {
    /// This looks at the disk.
    pub fn new(
        task: &'a Task,
        input_set: &'a InputSet,
        result: &'a ActionResult<'a>,
        programs: &'a [Program],
    ) -> Self {
        let response_files = response_files_of(task, input_set, programs);
        let mut compiler_arguments = Vec::new();
        for program in programs {
            if kind_of(program) == Some(KnownProgram::Compiler) {
                compiler_arguments.extend(program.process.arguments.iter().skip(1).cloned());
            }
        }
        if !compiler_arguments.is_empty() {
            let response = task.action.response_file.iter().map(|(_, text)| &**text);
            for text in response_files.values().map(String::as_str).chain(response) {
                compiler_arguments.extend(words_in(text));
            }
        }
        Self {
            task,
            input_set,
            result,
            programs,
            response_files,
            compiler_arguments,
        }
    }

    /// Whether this is true of the bytes of an output or of a side output.
    pub fn any_output(&self, is_true: impl Fn(&[u8]) -> bool) -> bool {
        self.result.files().any(|output| is_true(output.bytes()))
    }

    /// Whether it only links, and so passes on what its inputs hold. Those are in the key.
    pub fn only_links(&self) -> bool {
        let is_linker = |program: &Program| KnownProgram::is_linker(&path_of(program));
        let makes_code = |program: &Program| {
            KnownProgram::makes_code(&path_of(program), &program.process.arguments)
        };
        self.programs.iter().any(is_linker) && !self.programs.iter().any(makes_code)
    }
}
