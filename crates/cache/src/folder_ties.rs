//! Says whether a result may depend on where the build folder or the base folder is.
//!
//! What a known or a vouched program makes is searched for the path. Any other program may hash it
//! or write it in some other way, so for that it is enough to have learnt it.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use llvm_components_compiler::{Tool, words_in};
use llvm_components_pipeline::{
    ActionResult, DependencyKind, InputSet, Output, Program, Step, Task,
};

use crate::argument_files::argument_files_of;
use crate::roots::Root;

/// One finished run.
pub(crate) struct Run<'a> {
    pub task: &'a Task,
    pub input_set: &'a InputSet,
    pub made: &'a ActionResult<'a>,
    pub programs: &'a [Program],
    /// The text of each of its files of arguments.
    pub argument_files: BTreeMap<String, String>,
    /// The arguments of its compilers, and the words in those files and in its response file.
    pub compiler_arguments: Vec<String>,
}

/// The kind of a program that is known.
pub(crate) fn tool_of(program: &Program) -> Option<Tool> {
    if !program.is_known() {
        return None;
    }
    Tool::of(&path_of(program))
}

pub(crate) fn edits_text(program: &Program) -> bool {
    tool_of(program) == Some(Tool::Utility) && !Tool::only_moves_files(&path_of(program))
}

pub(crate) fn path_of(program: &Program) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(&program.process.program)
}

impl<'a> Run<'a> {
    /// This looks at the disk.
    pub fn new(
        task: &'a Task,
        input_set: &'a InputSet,
        made: &'a ActionResult<'a>,
        programs: &'a [Program],
    ) -> Self {
        let argument_files = argument_files_of(task, input_set, programs);
        let mut compiler_arguments = Vec::new();
        for program in programs {
            if tool_of(program) == Some(Tool::Compiler) {
                compiler_arguments.extend(program.process.arguments.iter().skip(1).cloned());
            }
        }
        if !compiler_arguments.is_empty() {
            let response = task.action.response_file.iter().map(|(_, text)| &**text);
            for text in argument_files.values().map(String::as_str).chain(response) {
                compiler_arguments.extend(words_in(text));
            }
        }
        Self {
            task,
            input_set,
            made,
            programs,
            argument_files,
            compiler_arguments,
        }
    }

    pub fn is_tied_to(&self, root: &Root) -> bool {
        self.may_have_asked_for_paths()
            || self.may_have_changed(root)
            || self.has_searched_above(root)
            || self.has_sought_profile_by(root)
            || self.may_have_hidden(root)
            || self.made.files().any(|output| root.may_show_in(output))
    }

    fn may_have_asked_for_paths(&self) -> bool {
        let mut dependencies = self.input_set.dependencies.iter();
        let has_resolved = dependencies
            .any(|one| one.aspect == DependencyKind::RealPath && !one.subject.starts_with('/'));
        for program in self.programs {
            let process = &program.process;
            let knows_folder = has_resolved
                || process.uses.folder
                || process.variables.iter().any(|name| name == "PWD");
            if (program.is_suspect() && knows_folder) || Tool::prints_real_paths(&path_of(program))
            {
                return true;
            }
        }
        false
    }

    /// Whether the path was given to something that can turn it into other text, as `md5sum` does.
    fn may_have_changed(&self, root: &Root) -> bool {
        let action = &self.task.action;
        let is_in = |word: &str| root.shows_in(word.as_bytes());
        if let [Step::Builtin(words)] = &action.steps[..] {
            let mut outputs = self.made.outputs.iter();
            let has_files = outputs.any(|output| !matches!(output, Output::Link(_)));
            return has_files && words.iter().any(|word| is_in(word));
        }
        let mut is_given = matches!(&action.response_file, Some((_, content)) if is_in(content));
        is_given |= self.argument_files.values().any(|text| is_in(text));
        let mut can_change_text = false;
        for program in self.programs {
            let tool = tool_of(program);
            if tool.is_some_and(Tool::is_toolchain) {
                continue;
            }
            is_given |= program
                .process
                .arguments
                .iter()
                .skip(1)
                .any(|word| is_in(word));
            can_change_text |= program.is_suspect() || (edits_text(program) && !program.is_vouched);
        }
        is_given && can_change_text
    }

    /// Whether one name was looked for in the folder and then in those above it, as a formatter
    /// looks for its settings. From another folder that search would go elsewhere.
    fn has_searched_above(&self, root: &Root) -> bool {
        if self.programs.iter().all(Program::is_known) {
            return false;
        }
        let Some(parent) = Path::new(&root.real).parent() else {
            return false;
        };
        let mut names_below = HashSet::new();
        let mut names_above = HashSet::new();
        for dependency in &self.input_set.dependencies {
            let subject = Path::new(&*dependency.subject);
            let mut folders: Vec<&Path> = dependency
                .folders
                .iter()
                .map(|folder| Path::new(&**folder))
                .collect();
            if folders.is_empty() {
                folders.extend(subject.parent());
            }
            for folder in folders {
                if folder == parent {
                    names_above.insert(subject.file_name());
                } else if folder.is_relative() && dependency.aspect == DependencyKind::Absence {
                    names_below.insert(subject.file_name());
                }
            }
        }
        !names_below.is_disjoint(&names_above)
    }
}
