//! Steps through one CMake file, keeping its variables and blocks. Knows nothing of LLVM.
//!
//! Conditions are not evaluated. A variable that is set under one is in doubt, which is an error only if it is used.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;

use super::syntax::{Argument, Command, Lexer, Quoting};
use super::variables::{Doubt, Variables};
use crate::text::line_at;
use crate::{Error, Result};

const BLOCKS: [&str; 6] = ["if", "foreach", "while", "function", "macro", "block"];

pub(super) struct Script<'a> {
    file: &'a Path,
    text: &'a str,
    lexer: Lexer<'a>,
    open_blocks: Vec<(&'static str, usize)>,
    pub variables: Variables,
}

impl Command<'_> {
    pub(super) fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// An argument as written, or nothing if there are fewer.
    pub(super) fn word(&self, index: usize) -> &str {
        self.arguments
            .get(index)
            .map_or("", |argument| argument.text)
    }

    pub(super) fn after(&self, count: usize) -> &[Argument<'_>] {
        self.arguments.get(count..).unwrap_or_default()
    }
}

impl<'a> Script<'a> {
    pub fn new(file: &'a Path, text: &'a str) -> Self {
        let mut variables = Variables::default();
        for (name, path) in [
            ("CMAKE_CURRENT_LIST_FILE", Some(file)),
            ("CMAKE_CURRENT_LIST_DIR", file.parent()),
        ] {
            variables.set(
                name,
                Ok(path.unwrap_or(file).to_string_lossy().into_owned()),
                0,
            );
        }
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
        let Some(command) = self
            .lexer
            .next()
            .map_err(|(offset, problem)| self.error(offset, problem))?
        else {
            return match self.open_blocks.last() {
                Some(&(block, at)) => Err(self.error(
                    at,
                    format!("this `{block}` never ends; the file seems cut short"),
                )),
                None => Ok(None),
            };
        };
        if let Some(block) = BLOCKS.iter().find(|block| command.is(block)) {
            self.open_blocks.push((block, command.offset));
        } else if let Some((start, block)) = command.name.split_at_checked(3)
            && start.eq_ignore_ascii_case("end")
            && !self
                .open_blocks
                .pop()
                .is_some_and(|(open, _)| open.eq_ignore_ascii_case(block))
        {
            return Err(self.error(
                command.offset,
                format!("this `{}` ends nothing", command.name),
            ));
        } else if command.is("return") && !self.in_block() {
            return Err(self.error(command.offset, "`return` hides the rest of the file"));
        }
        Ok(Some(command))
    }

    pub fn in_block(&self) -> bool {
        !self.open_blocks.is_empty()
    }

    /// Carries out `command` if it changes a variable.
    pub fn assign(&mut self, command: &Command) {
        let offset = command.offset;
        let appends = command.is("list") && command.word(0) == "APPEND";
        let unknown = |what: &str| {
            Err(Doubt {
                offset,
                reason: format!("{what} cannot be followed without CMake"),
            })
        };
        let (name, value) = if command.is("set") || command.is("unset") {
            let end = command
                .arguments
                .iter()
                .position(|argument| argument.text == "CACHE");
            (
                command.word(0),
                self.joined(
                    command
                        .arguments
                        .get(1..end.unwrap_or(command.arguments.len()))
                        .unwrap_or_default(),
                ),
            )
        } else if appends {
            (command.word(1), self.joined(command.after(2)))
        } else if command.is("get_filename_component") && command.arguments.len() == 3 {
            let path = self.variables.expand(&command.arguments[1]);
            let value = path.and_then(|path| match command.word(2) {
                "PATH" | "DIRECTORY" => Ok(Path::new(&*path)
                    .parent()
                    .map_or(path.to_string(), |up| up.display().to_string())),
                // Files are opened by their real path.
                "REALPATH" | "ABSOLUTE" => Ok(path.into_owned()),
                _ => unknown("this part of a path"),
            });
            (command.word(0), value)
        } else if command.is("list")
            && !matches!(
                command.word(0),
                "FIND" | "GET" | "LENGTH" | "JOIN" | "SUBLIST"
            )
        {
            (command.word(1), unknown("this change to a list"))
        } else if command.is("string") {
            let in_place = matches!(command.word(0), "APPEND" | "PREPEND" | "CONCAT");
            let replaces = [("REPLACE", 3), ("REGEX", 4), ("STRIP", 2)]
                .into_iter()
                .find(|(mode, _)| command.word(0) == *mode);
            let Some(output) = replaces.map(|(_, output)| output).or(in_place.then_some(1)) else {
                return;
            };
            (command.word(output), unknown("this change to a string"))
        } else {
            return;
        };
        let value = if self.in_block() {
            unknown("a variable that is set under a condition")
        } else {
            value
        };
        if appends {
            self.variables.append(name, value, offset)
        } else {
            self.variables.set(name, value, offset)
        }
    }

    /// The arguments' values as one CMake list.
    pub fn joined(&self, arguments: &[Argument]) -> std::result::Result<String, Doubt> {
        let mut values = Vec::new();
        for argument in arguments {
            let value = self.variables.expand(argument)?;
            values
                .extend((!value.is_empty() || argument.quoting != Quoting::None).then_some(value));
        }
        Ok(values.join(";"))
    }

    pub fn value(&self, argument: &Argument<'a>) -> Result<Cow<'a, str>> {
        self.variables
            .expand(argument)
            .map_err(|doubt| self.error(doubt.offset, doubt.reason))
    }

    pub fn variable(&self, name: &str) -> Result<Option<&str>> {
        let value = self
            .variables
            .get(name)
            .map(|variable| variable.value.as_deref());
        value.transpose().map_err(|doubt| {
            self.error(
                doubt.offset,
                format!("{}, and {name} depends on it", doubt.reason),
            )
        })
    }

    pub fn error(&self, offset: usize, problem: impl Display) -> Error {
        let line = line_at(self.text.as_bytes(), offset);
        Error::at_line(
            self.file,
            line,
            format!("{problem}\nrestore the file, or install this LLVM again"),
        )
    }

    pub fn error_at_end(&self, problem: impl Display) -> Error {
        self.error(self.text.trim_end().len(), problem)
    }
}

/// The items of a CMake list.
pub(super) fn items(list: &str) -> impl Iterator<Item = &str> {
    let ends = memchr::memchr_iter(b';', list.as_bytes()).chain([list.len()]);
    let parts = ends.scan(0, |start, end| {
        Some(&list[std::mem::replace(start, end + 1)..end])
    });
    parts.map(str::trim_ascii).filter(|item| !item.is_empty())
}
