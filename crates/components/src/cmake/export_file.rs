//! What all the files have in common that CMake's `install(EXPORT)` writes.
//!
//! Their conditions and loops only guard against a second inclusion and check for files. So these
//! are not evaluated, and what is set inside one is unknown.

use std::borrow::Cow;
use std::path::Path;

use super::assignments;
use super::script::Script;
use super::syntax::{Argument, Command};
use super::unknown::Known;
use super::variables::Variables;
use crate::Result;

/// The variable that such a file computes its prefix in.
const PREFIX: &str = "_IMPORT_PREFIX";

/// CMake sets this on such a file's first line of code, and clears it on the last.
const OPEN_MARK: &str = "CMAKE_IMPORT_FILE_VERSION";

pub(crate) struct ExportFile<'a> {
    pub script: Script<'a>,
    variables: Variables,
    is_open: bool,
}

impl<'a> ExportFile<'a> {
    pub fn new(file: &Path, text: &'a str, prefix: &Path) -> Self {
        let mut variables = Variables::default();
        variables.enter(file);
        variables.set_path(PREFIX, prefix);
        Self {
            script: Script::new(file, text),
            variables,
            is_open: false,
        }
    }

    pub fn value(&self, argument: &Argument<'a>) -> Known<Cow<'a, str>> {
        self.variables
            .expand(argument, &self.script.place(argument.offset))
    }

    /// Carries out a command that may set a variable.
    pub fn assign(&mut self, command: &Command) {
        let is_own = |word: &str| word.starts_with("_cmake_") || word == PREFIX;
        if command.word(0) == OPEN_MARK {
            // The block that guards against a second inclusion clears it too, and does not run.
            if !self.script.in_block() {
                self.is_open = command.is("set") && command.arguments.len() > 1;
            }
        } else if !is_own(command.word(0)) && !is_own(command.word(1)) {
            let place = self.script.place(command.offset);
            let mut unknown = None;
            if self.script.in_block() {
                unknown = Some(place.needs_cmake("a variable that is set under a condition"));
            }
            assignments::run(&mut self.variables, command, &place, unknown.as_ref());
        }
    }

    /// Call this after the last command.
    pub fn check_complete(&self) -> Result<()> {
        if self.is_open {
            return Err(self.script.error_at_end(
                "the lines that CMake ends such a file with are missing; it seems cut short",
            ));
        }
        Ok(())
    }
}
