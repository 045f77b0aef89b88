//! Steps through one CMake file, keeping its variables and blocks.
//!
//! Conditions are not evaluated. A variable that is set under one is *in doubt*, which is an error
//! only if it is used.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use llvm_components_support::line_at;

use super::syntax::{Argument, Command, Lexer, Quoting, SyntaxError};
use super::variables::{Doubt, Value, Variables};
use crate::{Error, Result};

const BLOCKS: [&str; 6] = ["if", "foreach", "while", "function", "macro", "block"];

pub(super) struct Script<'a> {
    file: &'a Path,
    text: &'a str,
    lexer: Lexer<'a>,
    /// The name and the offset of each command whose block has not ended yet.
    open_blocks: Vec<(&'static str, usize)>,
    pub variables: Variables,
}

impl<'a> Script<'a> {
    pub fn new(file: &'a Path, text: &'a str) -> Self {
        let mut variables = Variables::default();
        variables.set_path("CMAKE_CURRENT_LIST_FILE", file);
        variables.set_path("CMAKE_CURRENT_LIST_DIR", file.parent().unwrap_or(file));
        Self {
            file,
            text,
            lexer: Lexer::new(text),
            open_blocks: Vec::new(),
            variables,
        }
    }

    /// The next command. One that opens or closes a block has already done so.
    pub fn next(&mut self) -> Result<Option<Command<'a>>> {
        match self.lexer.next() {
            Ok(Some(command)) => {
                self.track_blocks(&command)?;
                Ok(Some(command))
            }
            Ok(None) => {
                if let Some(&(block, offset)) = self.open_blocks.last() {
                    let problem = format!("this `{block}` never ends; the file seems cut short");
                    return Err(self.error(offset, problem));
                }
                Ok(None)
            }
            Err(SyntaxError { offset, problem }) => Err(self.error(offset, problem)),
        }
    }

    fn track_blocks(&mut self, command: &Command) -> Result<()> {
        if let Some(block) = BLOCKS.iter().find(|block| command.is(block)) {
            self.open_blocks.push((block, command.offset));
        } else if let Some((start, block)) = command.name.split_at_checked(3)
            && start.eq_ignore_ascii_case("end")
        {
            let innermost = self.open_blocks.pop();
            if innermost.is_none_or(|(open, _)| !open.eq_ignore_ascii_case(block)) {
                let problem = format!("this `{}` ends nothing", command.name);
                return Err(self.error(command.offset, problem));
            }
        } else if command.is("return") && !self.in_block() {
            return Err(self.error(command.offset, "`return` hides the rest of the file"));
        }
        Ok(())
    }

    pub fn in_block(&self) -> bool {
        !self.open_blocks.is_empty()
    }

    /// Carries out `command` if it changes a variable.
    pub fn assign(&mut self, command: &Command) {
        let Some((name, mut value)) = self.assignment_in(command) else {
            return;
        };
        if self.in_block() {
            value = unknown(command, "a variable that is set under a condition");
        }
        if command.is("list") && command.word(0) == "APPEND" {
            self.variables.append(name, value, command.offset);
        } else {
            self.variables.set(name, value, command.offset);
        }
    }

    /// The variable that `command` writes, and what it writes or appends.
    fn assignment_in<'c>(&self, command: &Command<'c>) -> Option<(&'c str, Value)> {
        if command.is("set") || command.is("unset") {
            let values = command.after(1);
            let end = values.iter().position(|word| word.text == "CACHE");
            let value = self.joined(&values[..end.unwrap_or(values.len())]);
            return Some((command.word(0), value));
        }
        if command.is("get_filename_component") && command.arguments.len() == 3 {
            return Some((command.word(0), self.part_of_path(command)));
        }
        if command.is("list") {
            return match command.word(0) {
                "APPEND" => Some((command.word(1), self.joined(command.after(2)))),
                "FIND" | "GET" | "LENGTH" | "JOIN" | "SUBLIST" => None,
                _ => Some((command.word(1), unknown(command, "this change to a list"))),
            };
        }
        if command.is("string") {
            let output = match command.word(0) {
                "APPEND" | "PREPEND" | "CONCAT" => command.word(1),
                "STRIP" => command.word(2),
                "REPLACE" => command.word(3),
                "REGEX" => command.word(4),
                _ => return None,
            };
            return Some((output, unknown(command, "this change to a string")));
        }
        None
    }

    /// The value of `get_filename_component(NAME PATH PART)`.
    fn part_of_path(&self, command: &Command) -> Value {
        let path = self.variables.expand(&command.arguments[1])?;
        let path = Path::new(&*path);
        match command.word(2) {
            "PATH" | "DIRECTORY" => Ok(path.parent().unwrap_or(path).display().to_string()),
            // Files are opened by their real path already.
            "REALPATH" | "ABSOLUTE" => Ok(path.display().to_string()),
            _ => unknown(command, "this part of a path"),
        }
    }

    /// The arguments' values as one CMake list. An empty one counts only if it is quoted.
    fn joined(&self, arguments: &[Argument]) -> Value {
        let mut values = Vec::new();
        for argument in arguments {
            let value = self.variables.expand(argument)?;
            if !value.is_empty() || argument.quoting != Quoting::None {
                values.push(value);
            }
        }
        Ok(values.join(";"))
    }

    pub fn value(&self, argument: &Argument<'a>) -> Result<Cow<'a, str>> {
        let value = self.variables.expand(argument);
        value.map_err(|doubt| self.error(doubt.offset, doubt.reason))
    }

    /// `None` if it is not set, and an error if it is in doubt.
    pub fn variable(&self, name: &str) -> Result<Option<&str>> {
        let Some(variable) = self.variables.get(name) else {
            return Ok(None);
        };
        match &variable.value {
            Ok(value) => Ok(Some(value)),
            Err(doubt) => {
                let problem = format!("{}, and {name} depends on it", doubt.reason);
                Err(self.error(doubt.offset, problem))
            }
        }
    }

    /// The folders that a variable lists. There are none if it is not set.
    pub fn folders(&self, name: &str) -> Result<Vec<PathBuf>> {
        // Rebuilding a path drops doubled and trailing separators.
        let tidy = |folder: &str| Path::new(folder).components().collect();
        let list = self.variable(name)?.unwrap_or_default();
        Ok(items(list).map(tidy).collect())
    }

    pub fn error(&self, offset: usize, problem: impl Display) -> Error {
        Error::malformed(problem)
            .at(self.file, line_at(self.text.as_bytes(), offset))
            .advise_below("restore the file, or install this LLVM again")
    }

    pub fn error_at_end(&self, problem: impl Display) -> Error {
        self.error(self.text.trim_end().len(), problem)
    }
}

fn unknown(command: &Command, what: &str) -> Value {
    let reason = format!("{what} cannot be followed without CMake");
    Err(Doubt::new(command.offset, reason))
}

/// The items of a CMake list that are not empty.
pub(super) fn items(list: &str) -> impl Iterator<Item = &str> {
    let items = list.split(';').map(str::trim_ascii);
    items.filter(|item| !item.is_empty())
}

/// The truth of a variable's value, by the rules of CMake's `if`.
pub(super) fn is_true(value: &str) -> bool {
    const FALSE: [&str; 8] = ["", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND"];
    let value = value.to_ascii_uppercase();
    !FALSE.contains(&&*value) && !value.ends_with("-NOTFOUND")
}
