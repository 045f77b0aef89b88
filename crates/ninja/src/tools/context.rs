//! What a running tool has: its arguments, the manifest, and somewhere to print.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::Path;

use foldhash::HashMap;
use llvm_components_pipeline::Event;
use typed_arena::Arena;

use super::manifest_graph::Graph;
use crate::logs::BuildLog;
use crate::syntax::parse;
use crate::{Error, ErrorKind, Result};

/// What a tool did, besides printing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolSummary {
    /// The files that were removed, or that would be.
    pub removed: usize,
    /// The commands that read a built file with nothing to order them after it.
    pub unordered: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Arguments {
    /// Each flag that was given, by its letter, with any value.
    pub flags: HashMap<char, String>,
    /// The other words, such as targets or rules.
    pub names: Vec<String>,
}

pub(super) struct Context<'a> {
    pub root: &'a Path,
    pub file: &'a str,
    /// Keeps the manifest's text.
    pub texts: &'a Arena<String>,
    pub arguments: &'a Arguments,
    pub usage: &'a str,
    pub dry_run: bool,
    pub verbose: bool,
    pub out: &'a mut dyn Write,
    pub report: &'a mut dyn FnMut(Event),
    pub summary: ToolSummary,
}

impl<'a> Context<'a> {
    pub fn has_flag(&self, letter: char) -> bool {
        self.arguments.flags.contains_key(&letter)
    }

    pub fn names(&self) -> &'a [String] {
        &self.arguments.names
    }

    /// Fails with `problem` and the tool's usage if there is no name.
    pub fn require_names(&self, problem: &str) -> Result<()> {
        if self.names().is_empty() {
            return Err(usage_error(problem, self.usage));
        }
        Ok(())
    }

    pub fn read_graph(&self) -> Result<Graph<'a>> {
        Graph::new(parse(self.root, self.file, self.texts)?, self.root)
    }

    /// The `.ninja_log` in `folder`, if there is one.
    pub fn read_build_log(&mut self, folder: &Path) -> Option<BuildLog> {
        let log = BuildLog::new(folder).loaded();
        if let Some(warning) = log.version_warning() {
            self.warn(warning);
        }
        if log.exists() { Some(log) } else { None }
    }

    pub fn warn(&mut self, warning: impl Display) {
        (self.report)(Event::Warning(&warning.to_string()));
    }

    /// Lets a tool print with `write!`, and get this crate's error.
    pub fn write_fmt(&mut self, text: fmt::Arguments) -> Result<()> {
        let written = self.out.write_fmt(text);
        written.map_err(|cause| Error::io("cannot write the result", cause))
    }
}

pub(super) fn usage_error(problem: impl Display, usage: &str) -> Error {
    let message = format!("{problem}\nusage: ninja -t {usage}");
    Error::new(ErrorKind::Usage, message)
}

pub(super) fn cannot_rewrite(cause: io::Error) -> Error {
    Error::io("cannot rewrite .ninja_log or .ninja_deps", cause)
}
