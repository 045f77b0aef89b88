//! Steps through the commands of one CMake file, and checks that its blocks are closed. It
//! evaluates nothing.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use super::syntax::{Command, Lexer, SyntaxError};
use super::unknown::Place;
use crate::{Error, Result};

/// The kinds of command that open a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Block {
    If,
    /// This is `foreach` or `while`.
    Loop,
    /// This is `function` or `macro`.
    Definition,
    Scope,
}

const BLOCKS: [(&str, Block); 6] = [
    ("if", Block::If),
    ("foreach", Block::Loop),
    ("while", Block::Loop),
    ("function", Block::Definition),
    ("macro", Block::Definition),
    ("block", Block::Scope),
];

/// What a command does to the nesting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Nesting {
    Opens(Block),
    Closes,
    Keeps,
}

pub(crate) struct Script<'a> {
    file: Arc<Path>,
    lexer: Lexer<'a>,
    /// The name and the offset of each command whose block has not ended yet.
    open_blocks: Vec<(&'static str, usize)>,
    /// What the last command did.
    pub nesting: Nesting,
}

impl<'a> Script<'a> {
    pub fn new(file: &Path, text: &'a str) -> Self {
        Self {
            file: file.into(),
            lexer: Lexer::new(text),
            open_blocks: Vec::new(),
            nesting: Nesting::Keeps,
        }
    }

    /// The next command. One that opens or closes a block has already done so.
    pub fn next(&mut self) -> Result<Option<Command<'a>>> {
        match self.lexer.next() {
            Ok(Some(command)) => {
                self.nesting = self.track_blocks(&command)?;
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

    fn track_blocks(&mut self, command: &Command) -> Result<Nesting> {
        if let Some(&(name, block)) = BLOCKS.iter().find(|(name, _)| command.is(name)) {
            self.open_blocks.push((name, command.offset));
            return Ok(Nesting::Opens(block));
        }
        if let Some((start, block)) = command.name.split_at_checked(3)
            && start.eq_ignore_ascii_case("end")
        {
            let innermost = self.open_blocks.pop();
            if innermost.is_none_or(|(open, _)| !open.eq_ignore_ascii_case(block)) {
                let problem = format!("this `{}` ends nothing", command.name);
                return Err(self.error(command.offset, problem));
            }
            return Ok(Nesting::Closes);
        }
        let is_in_if = matches!(self.open_blocks.last(), Some(("if", _)));
        if (command.is("else") || command.is("elseif")) && !is_in_if {
            let problem = format!("this `{}` belongs to no `if`", command.name);
            return Err(self.error(command.offset, problem));
        }
        Ok(Nesting::Keeps)
    }

    pub fn in_loop(&self) -> bool {
        let mut names = self.open_blocks.iter().map(|(name, _)| *name);
        names.any(|name| name == "foreach" || name == "while")
    }

    pub fn in_block(&self) -> bool {
        !self.open_blocks.is_empty()
    }

    pub fn place(&self, offset: usize) -> Place {
        Place {
            file: self.file.clone(),
            offset,
        }
    }

    pub fn error(&self, offset: usize, problem: impl Display) -> Error {
        self.place(offset).damage(problem)
    }

    pub fn error_at_end(&self, problem: impl Display) -> Error {
        self.error(usize::MAX, problem)
    }
}
