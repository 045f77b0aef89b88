//! The flags of each tool.

use lexopt::Arg::{Long, Short, Value};
use lexopt::{Parser, ValueExt};
use llvm_components_support::closest;

use super::Tool;
use super::cleaning::Scope;
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Debug)]
pub(super) enum Request {
    Clean(Scope),
    Commands {
        only_last: bool,
    },
    /// `expands` puts the words of a response file in its place.
    Compdb {
        expands: bool,
    },
    CompdbTargets {
        expands: bool,
    },
    Deps,
    Graph,
    Inputs(InputsStyle),
    MissingDeps,
    MultiInputs(InputsStyle),
    Query,
    Recompact,
    Restat,
    Rules {
        describes: bool,
    },
    Targets,
}

#[derive(Clone, Debug)]
pub(super) struct InputsStyle {
    pub is_sorted: bool,
    pub is_quoted: bool,
    /// What stands between a target and its input.
    pub delimiter: String,
    pub line_end: char,
}

/// The request, and the words that are no flags.
pub(super) fn parse(tool: &str, arguments: &[impl AsRef<str>]) -> Result<(Request, Vec<String>)> {
    let (mut request, usage) = plain_request(tool)?;
    let misuse = |problem: &str| {
        Error::new(
            ErrorKind::Usage,
            format!("{problem}\nusage: ninja -t {usage}"),
        )
    };
    let mut parser = Parser::from_args(arguments.iter().map(AsRef::as_ref));
    parser.set_short_equals(false);
    let names = read_all(&mut parser, &mut request).map_err(|error| misuse(&error.to_string()))?;
    match (&mut request, names.is_empty()) {
        (Request::Clean(Scope::Rules), true) => return Err(misuse("expected a rule to clean")),
        (Request::Clean(scope @ Scope::All { .. }), false) => *scope = Scope::Targets,
        (Request::Query, true) => return Err(misuse("expected a target to query")),
        (Request::CompdbTargets { .. }, true) => {
            return Err(misuse(
                "compdb-targets expects the name of at least one target",
            ));
        }
        _ => {}
    }
    Ok((request, names))
}

/// What a tool does without flags, and how it is called.
fn plain_request(tool: &str) -> Result<(Request, &'static str)> {
    let style = InputsStyle {
        is_sorted: true,
        is_quoted: true,
        delimiter: "\t".into(),
        line_end: '\n',
    };
    Ok(match tool {
        "clean" => (
            Request::Clean(Scope::All {
                generators_too: false,
            }),
            "clean [-g] [TARGET...], or clean -r RULE...",
        ),
        "cleandead" => (Request::Clean(Scope::Dead), "cleandead"),
        "commands" => (
            Request::Commands { only_last: false },
            "commands [-s] [TARGET...]",
        ),
        "compdb" => (Request::Compdb { expands: false }, "compdb [-x] [RULE...]"),
        // Ninja's own tests ask for these very words.
        "compdb-targets" => (
            Request::CompdbTargets { expands: false },
            "compdb [-hx] target [targets]\n\noptions:\n  -h     display this help message\n  \
             -x     expand @rspfile style response file invocations",
        ),
        "deps" => (Request::Deps, "deps [TARGET...]"),
        "graph" => (Request::Graph, "graph [TARGET...]"),
        "inputs" => (
            Request::Inputs(style),
            "inputs [--print0] [--no-shell-escape] [--dependency-order] [TARGET...]",
        ),
        "missingdeps" => (Request::MissingDeps, "missingdeps [TARGET...]"),
        "multi-inputs" => (
            Request::MultiInputs(style),
            "multi-inputs [--print0] [--delimiter TEXT] [TARGET...]",
        ),
        "query" => (Request::Query, "query FILE..."),
        "recompact" => (Request::Recompact, "recompact"),
        "restat" => (Request::Restat, "restat [OUTPUT...]"),
        "rules" => (Request::Rules { describes: false }, "rules [-d]"),
        "targets" => (Request::Targets, "targets [depth N | rule [NAME] | all]"),
        _ => return Err(unknown_tool(tool)),
    })
}

fn unknown_tool(tool: &str) -> Error {
    if ["browse", "msvc", "urtle", "wincodepage"].contains(&tool) {
        return Error::unsupported(format!(
            "the tool '{tool}' is not supported; run Ninja for it"
        ));
    }
    let message = match closest(tool, Tool::ALL.map(|(name, _)| name)) {
        Some(known) => format!("unknown tool '{tool}', did you mean '{known}'?"),
        None => format!("unknown tool '{tool}'; `-t list` names the tools"),
    };
    Error::unsupported(message)
}

fn read_all(
    parser: &mut Parser,
    request: &mut Request,
) -> std::result::Result<Vec<String>, lexopt::Error> {
    use Request::{Clean, Commands, Compdb, CompdbTargets, Inputs, MultiInputs, Rules};

    let mut names = Vec::new();
    while let Some(argument) = parser.next()? {
        match (&mut *request, argument) {
            (_, Value(name)) => names.push(name.string()?),
            (Clean(Scope::All { generators_too }), Short('g')) => *generators_too = true,
            (Clean(Scope::Rules), Short('g' | 'r')) => {}
            (Clean(scope @ Scope::All { .. }), Short('r')) => *scope = Scope::Rules,
            (Commands { only_last }, Short('s')) => *only_last = true,
            (Compdb { expands } | CompdbTargets { expands }, Short('x')) => *expands = true,
            (Rules { describes }, Short('d')) => *describes = true,
            (Inputs(style) | MultiInputs(style), Short('0') | Long("print0")) => {
                style.line_end = '\0'
            }
            (Inputs(style), Short('E') | Long("no-shell-escape")) => style.is_quoted = false,
            (Inputs(style), Short('d') | Long("dependency-order")) => style.is_sorted = false,
            (MultiInputs(style), Short('d') | Long("delimiter")) => {
                style.delimiter = parser.value()?.string()?
            }
            (_, other) => return Err(other.unexpected()),
        }
    }
    Ok(names)
}
