//! Finds a tool by its name, reads its arguments and runs it.

use std::io::{self, Write};
use std::path::Path;

use lexopt::Arg::{Long, Short, Value};
use lexopt::{Parser, ValueExt};
use llvm_components_pipeline::Event;
use llvm_components_support::closest;
use typed_arena::Arena;

use super::context::{Arguments, Context, ToolSummary, usage_error};
use super::table::{Definition, Flag, TOOLS};
use crate::{Error, Result};

/// One of Ninja's tools, with its arguments.
#[derive(Clone, Debug)]
pub struct Tool {
    /// Only say what would be removed or rewritten.
    pub dry_run: bool,
    /// Name each file that is removed.
    pub verbose: bool,
    definition: &'static Definition,
    arguments: Arguments,
}

impl Tool {
    /// The tool `name`, with the words that follow it on Ninja's command line.
    pub fn new(name: &str, arguments: &[impl AsRef<str>]) -> Result<Self> {
        let definition = TOOLS.iter().find(|tool| tool.name == name);
        let definition = definition.ok_or_else(|| unknown_tool(name))?;
        let parser = Parser::from_args(arguments.iter().map(AsRef::as_ref));
        let arguments = read_arguments(parser, definition.flags);
        Ok(Self {
            dry_run: false,
            verbose: false,
            definition,
            arguments: arguments.map_err(|error| usage_error(error, definition.usage))?,
        })
    }

    /// The text of `-t list`: each tool's name, and what it does.
    pub fn list() -> String {
        let mut text = String::from("ninja subtools:\n");
        for tool in TOOLS {
            text += &format!("{:>14}  {}\n", tool.name, tool.purpose);
        }
        text
    }

    /// Runs it on the manifest `file` in the folder `root`.
    pub(crate) fn run(
        &self,
        root: &Path,
        file: &str,
        out: &mut dyn Write,
        report: &mut dyn FnMut(Event),
    ) -> Result<ToolSummary> {
        let mut context = Context {
            root,
            file,
            texts: &Arena::new(),
            arguments: &self.arguments,
            usage: self.definition.usage,
            dry_run: self.dry_run,
            verbose: self.verbose,
            out,
            report,
            summary: ToolSummary::default(),
        };
        let result = (self.definition.run)(&mut context);
        _ = context.out.flush();
        let Err(error) = result else {
            return Ok(context.summary);
        };
        match error.cause().map(io::Error::kind) {
            Some(io::ErrorKind::BrokenPipe) => Ok(ToolSummary::default()),
            _ => Err(error),
        }
    }
}

fn unknown_tool(name: &str) -> Error {
    if ["browse", "msvc", "urtle", "wincodepage"].contains(&name) {
        let problem = format!("the tool '{name}' is not supported; run Ninja for it");
        return Error::unsupported(problem);
    }
    Error::unsupported(match closest(name, TOOLS.iter().map(|tool| tool.name)) {
        Some(known) => format!("unknown tool '{name}', did you mean '{known}'?"),
        None => format!("unknown tool '{name}'; `-t list` names the tools"),
    })
}

fn read_arguments(mut parser: Parser, flags: &[Flag]) -> Result<Arguments, lexopt::Error> {
    parser.set_short_equals(false);
    let mut arguments = Arguments::default();
    while let Some(argument) = parser.next()? {
        if let Value(name) = argument {
            arguments.names.push(name.string()?);
            continue;
        }
        let flag = flags.iter().find(|flag| match **flag {
            Flag::Short(letter) => argument == Short(letter),
            Flag::Long(letter, name) | Flag::WithValue(letter, name) => {
                argument == Short(letter) || argument == Long(name)
            }
        });
        let (letter, value) = match flag {
            None => return Err(argument.unexpected()),
            Some(Flag::Short(letter) | Flag::Long(letter, _)) => (letter, String::new()),
            Some(Flag::WithValue(letter, _)) => (letter, parser.value()?.string()?),
        };
        arguments.flags.insert(*letter, value);
    }
    Ok(arguments)
}
