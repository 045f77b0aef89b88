//! Says whether a result may depend on where the build folder or the base folder is.
//!
//! What a known or a vouched program makes is searched for the path. Any other program may hash it
//! or write it in some other way, so for that it is enough to have learnt it.

use std::collections::HashSet;
use std::path::Path;

use llvm_components_compiler::{Tool, may_hide_paths};
use llvm_components_pipeline::{Aspect, Footprint, Made, Output, Program, Step, Task};

use crate::roots::Root;

/// One finished run.
pub(crate) struct Run<'a> {
    pub task: &'a Task,
    pub footprint: &'a Footprint,
    pub made: &'a Made<'a>,
    pub programs: &'a [Program],
}

/// The kind of a program that is known.
pub(crate) fn tool_of(program: &Program) -> Option<Tool> {
    if !program.is_known() {
        return None;
    }
    Tool::of(&path_of(program))
}

pub(crate) fn path_of(program: &Program) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(&program.process.program)
}

impl Run<'_> {
    /// `more_arguments` is what its files of arguments hold.
    pub fn is_tied_to(&self, root: &Root, more_arguments: &str) -> bool {
        self.may_have_asked_for_paths()
            || self.may_have_changed(root, more_arguments)
            || self.has_searched_above(root)
            || self.may_have_hidden_paths()
            || self.made.files().any(|output| root.may_show_in(output))
    }

    /// Whether it only links, and so passes on what its inputs hold. Those are in the key.
    pub fn only_links(&self) -> bool {
        let makes_code =
            |program: &Program| Tool::makes_code(&path_of(program), &program.process.arguments);
        self.has_linker() && !self.programs.iter().any(makes_code)
    }

    fn has_linker(&self) -> bool {
        let mut programs = self.programs.iter();
        programs.any(|program| Tool::is_linker(&path_of(program)))
    }

    fn may_have_hidden_paths(&self) -> bool {
        if self.only_links() {
            return false;
        }
        // A program that is stripped right after it was made still has a build ID from its debug
        // information.
        let mut has_debug_information = false;
        let mut strips = false;
        for program in self.programs {
            let mut words = program.process.arguments.iter();
            match tool_of(program) {
                Some(Tool::Compiler) => {
                    has_debug_information |=
                        words.any(|word| word.starts_with("-g") || word.starts_with('@'))
                }
                Some(Tool::Converter) => strips = true,
                _ => {}
            }
        }
        (has_debug_information && strips && self.has_linker())
            || self
                .made
                .files()
                .any(|output| may_hide_paths(output.bytes()))
    }

    fn may_have_asked_for_paths(&self) -> bool {
        let mut dependencies = self.footprint.dependencies.iter();
        let has_resolved =
            dependencies.any(|one| one.aspect == Aspect::RealPath && !one.subject.starts_with('/'));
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
    fn may_have_changed(&self, root: &Root, more_arguments: &str) -> bool {
        let action = &self.task.action;
        let is_in = |word: &str| root.shows_in(word.as_bytes());
        if let [Step::Builtin(words)] = &action.steps[..] {
            let mut outputs = self.made.outputs.iter();
            let has_files = outputs.any(|output| !matches!(output, Output::Link(_)));
            return has_files && words.iter().any(|word| is_in(word));
        }
        let mut is_given = matches!(&action.response_file, Some((_, content)) if is_in(content));
        is_given |= is_in(more_arguments);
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
            let edits_text =
                tool == Some(Tool::Utility) && !Tool::only_moves_files(&path_of(program));
            can_change_text |= program.is_suspect() || (edits_text && !program.is_vouched);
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
        for dependency in &self.footprint.dependencies {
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
                } else if folder.is_relative() && dependency.aspect == Aspect::Absence {
                    names_below.insert(subject.file_name());
                }
            }
        }
        !names_below.is_disjoint(&names_above)
    }
}
