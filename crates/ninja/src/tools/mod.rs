//! Ninja's tools, which `-t` names. They print what Ninja prints, in its order.

mod arguments;
mod cleaning;
mod commands;
mod drawing;
mod graph;
mod listing;
mod logs;
mod missing;

use std::io::Write;
use std::path::Path;

use llvm_components_pipeline::Event;
use typed_arena::Arena;

use crate::syntax::parse;
use crate::{Error, Result};
use arguments::Request;
use cleaning::Cleaner;
use graph::Graph;

/// One of Ninja's tools, with its arguments.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tool {
    /// Only say what would be removed or rewritten.
    pub dry_run: bool,
    /// Name each file that is removed.
    pub verbose: bool,
    request: Request,
    /// Targets or rules.
    names: Vec<String>,
}

/// What a tool did, besides printing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolSummary {
    /// The files that were removed, or that would be.
    pub removed: usize,
    /// The commands that read a built file with nothing to order them after it.
    pub unordered: usize,
}

impl Tool {
    /// The name of each tool, and what it does.
    pub const ALL: [(&str, &str); 15] = [
        (
            "clean",
            "remove what has been built: all, some targets, or with -r some rules",
        ),
        (
            "cleandead",
            "remove what was built and is no longer in the manifest",
        ),
        ("commands", "print the commands that make some targets"),
        (
            "compdb",
            "print a compilation database: of all, or of some rules",
        ),
        (
            "compdb-targets",
            "print a compilation database for some targets",
        ),
        ("deps", "print the headers that .ninja_deps has"),
        ("graph", "print some targets as a graph for Graphviz"),
        ("inputs", "print all that some targets are made from"),
        (
            "missingdeps",
            "print what reads a built file without depending on it",
        ),
        ("multi-inputs", "print that for each target apart"),
        (
            "query",
            "print what a file is made from, and what is made from it",
        ),
        (
            "recompact",
            "drop what is superseded from .ninja_log and .ninja_deps",
        ),
        ("restat", "put the present times of outputs in .ninja_log"),
        ("rules", "print the names of the rules"),
        (
            "targets",
            "print targets: by `depth N`, by `rule NAME`, or `all`",
        ),
    ];

    /// The tool `name`, with the words that follow it on Ninja's command line.
    pub fn new(name: &str, arguments: &[impl AsRef<str>]) -> Result<Self> {
        let (request, names) = arguments::parse(name, arguments)?;
        Ok(Self {
            dry_run: false,
            verbose: false,
            request,
            names,
        })
    }

    /// Runs it on the manifest `file` in the folder `root`.
    pub(crate) fn run(
        &self,
        root: &Path,
        file: &str,
        out: &mut dyn Write,
        report: &mut dyn FnMut(Event),
    ) -> Result<ToolSummary> {
        // CMake runs this one before it has written every manifest.
        if let Request::Restat = self.request {
            logs::restat(root, &self.names, self.dry_run, report)?;
            return Ok(ToolSummary::default());
        }
        let texts = Arena::new();
        let parsed = parse(root, file, &texts)?;
        let mut graph = Graph::new(&parsed, root)?;
        let mut text = Text(out);
        let out = &mut text;
        let names = &self.names[..];
        match &self.request {
            Request::Clean(scope) => {
                let cleaner = Cleaner::new(self, &mut graph, report)?;
                let removed = cleaner.clean(*scope, names, out)?;
                return Ok(ToolSummary {
                    removed,
                    unordered: 0,
                });
            }
            Request::Commands { only_last } => commands::commands(&graph, names, *only_last, out)?,
            Request::Compdb { expands } => {
                commands::database_of_rules(&graph, names, *expands, out)?
            }
            Request::CompdbTargets { expands } => {
                commands::database_of_targets(&graph, names, *expands, out)?
            }
            Request::Deps => logs::deps(&mut graph, names, out)?,
            Request::Graph => drawing::draw(&mut graph, names, out, report)?,
            Request::Inputs(style) => listing::inputs(&graph, names, style, out)?,
            Request::MissingDeps => {
                let unordered = missing::report(&mut graph, names, out)?;
                return Ok(ToolSummary {
                    removed: 0,
                    unordered,
                });
            }
            Request::MultiInputs(style) => listing::inputs_apart(&graph, names, style, out)?,
            Request::Query => listing::query(&mut graph, names, out, report)?,
            Request::Recompact if !self.dry_run => logs::recompact(&graph, report)?,
            Request::Recompact | Request::Restat => {}
            Request::Rules { describes } => listing::rules(&parsed, *describes, out)?,
            Request::Targets => listing::targets(&graph, names, out)?,
        }
        Ok(ToolSummary::default())
    }
}

/// Where a tool prints. `write!` gives this crate's error for it.
struct Text<'a>(&'a mut dyn Write);

impl Text<'_> {
    fn write_fmt(&mut self, text: std::fmt::Arguments) -> Result<()> {
        let written = self.0.write_fmt(text);
        written.map_err(|cause| Error::io("cannot write the result", cause))
    }
}
