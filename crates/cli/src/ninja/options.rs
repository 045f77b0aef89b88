//! Ninja's command line, and the variables that give this product's own options.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use lexopt::Arg::{Long, Short, Value};
use lexopt::{Parser, ValueExt};
use llvm_components_ninja::Tool;
use llvm_components_support::is_switched_on;

use super::VERSION;
use super::wording::complain;
use crate::build::running::DebugMode;
use crate::output;

const USAGE: &str = "\
usage: ninja [options] [targets...]

This is llvm-components, standing in for Ninja. Without targets it builds the default ones.

  -C DIR         work in DIR
  -f FILE        read FILE instead of build.ninja
  -j N           run N commands at once; 0 is 256
  -k N           go on until N commands have failed; 0 is never to stop
  -l N           start no further command while the load average is near N
  -n             only show what would run
  -v, --verbose  show each command in full
  --quiet        show only what the commands print
  -d MODE        see `-d list`
  -w FLAG        see `-w list`
  -t TOOL        run a tool on the words that follow; see `-t list`
  --version      print the version of Ninja that this follows

  LLVM_COMPONENTS_EXPLAIN=1   say why each command runs, and what prevents an early stop
  LLVM_COMPONENTS_NO_FORK=1   start a new process for every command
  LLVM_COMPONENTS_NO_OBSERVE=1
                              do not watch what commands read
  LLVM_COMPONENTS_TRACE=FILE  write a timeline to FILE in the build folder
  LLVM_COMPONENTS_CACHE=DIR   keep results in DIR; each caching flag of `build` has such a variable
  LLVM_COMPONENTS_REBUILD=1   run every command again, and replace its entry in the cache

`llvm-components cache settings` shows the caching settings, and where each came from.
";

const MODES: &str = "\
debugging modes:
  explain      say why each command runs
  keepdepfile  keep a depfile once it is in .ninja_deps
  keeprsp      keep a response file once its command has succeeded
";

const WARNINGS: &str = "\
warning flags:
  phonycycle={err,warn}  whether a phony statement may name its own output as an input
";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Verbosity {
    Quiet,
    #[default]
    Normal,
    Verbose,
}

/// Whose words say why a command runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Explaining {
    AsNinja,
    InFull,
}

#[derive(Default)]
pub struct Options {
    pub folder: Option<PathBuf>,
    pub file: Option<String>,
    pub jobs: Option<usize>,
    pub failure_limit: usize,
    pub max_load: Option<f64>,
    pub dry_run: bool,
    pub verbosity: Verbosity,
    pub explaining: Option<Explaining>,
    pub keeps_depfiles: bool,
    pub keeps_response_files: bool,
    pub refuses_phony_cycles: bool,
    pub no_fork: bool,
    pub no_observe: bool,
    pub trace: Option<PathBuf>,
    pub tool: Option<String>,
    /// The targets, or the arguments of the tool.
    pub words: Vec<String>,
}

pub enum Call {
    Run(Options),
    /// There is only this to print.
    Answer {
        text: String,
        status: u8,
    },
}

impl Call {
    pub fn parse(arguments: &[OsString]) -> Result<Self> {
        let answer = |text: &str, status: u8| {
            Ok(Self::Answer {
                text: text.into(),
                status,
            })
        };
        let mut options = Options {
            failure_limit: 1,
            ..Options::default()
        };
        let mut parser = Parser::from_args(arguments);
        parser.set_short_equals(false);
        while let Some(argument) = parser.next()? {
            match argument {
                Value(target) => options.words.push(target.string()?),
                Short('C') => options.folder = Some(parser.value()?.into()),
                Short('f') => options.file = Some(parser.value()?.string()?),
                Short('j') => {
                    options.jobs = Some(parser.value()?.parse().context("invalid -j parameter")?)
                }
                Short('k') => {
                    let limit: i64 = parser.value()?.parse().context("invalid -k parameter")?;
                    options.failure_limit = if limit > 0 {
                        limit as usize
                    } else {
                        usize::MAX
                    };
                }
                Short('l') => {
                    let load: f64 = parser.value()?.parse().context("invalid -l parameter")?;
                    options.max_load = if load > 0.0 { Some(load) } else { None };
                }
                Short('n') => options.dry_run = true,
                Short('v') => options.verbosity = Verbosity::Verbose,
                // As with getopt, any start of a name will do that fits no other.
                Long(name) if name.len() > 3 && "verbose".starts_with(name) => {
                    options.verbosity = Verbosity::Verbose
                }
                Long(name) if "quiet".starts_with(name) => options.verbosity = Verbosity::Quiet,
                Long(name) if name.len() > 3 && "version".starts_with(name) => {
                    return answer(&format!("{VERSION}\n"), 0);
                }
                Short('d') => match &*parser.value()?.string()? {
                    "list" => return answer(MODES, 1),
                    mode => options.set_mode(mode)?,
                },
                Short('w') => match &*parser.value()?.string()? {
                    "list" => return answer(WARNINGS, 1),
                    flag => options.set_warning(flag)?,
                },
                Short('t') => {
                    let name = parser.value()?.string()?;
                    if name == "list" {
                        return answer(&list_of_tools(), 0);
                    }
                    options.tool = Some(name);
                    for word in parser.raw_args()? {
                        options.words.push(word.string()?);
                    }
                }
                Short('h') | Long("help") => {
                    output::print_aside(USAGE);
                    return answer("", 1);
                }
                other => bail!("{}; `ninja -h` names the options", other.unexpected()),
            }
        }
        options.read_variables();
        Ok(Self::Run(options))
    }
}

impl Options {
    fn set_mode(&mut self, mode: &str) -> Result<()> {
        match clap::ValueEnum::from_str(mode, false) {
            Ok(DebugMode::Explain) => self.explaining = Some(Explaining::AsNinja),
            Ok(DebugMode::Keepdepfile) => self.keeps_depfiles = true,
            Ok(DebugMode::Keeprsp) => self.keeps_response_files = true,
            // Neither changes a build.
            Err(_) if mode == "stats" || mode == "nostatcache" => {
                complain("warning", format!("-d {mode} does nothing here"))
            }
            Err(_) => bail!("unknown debug setting '{mode}'; `-d list` names them"),
        }
        Ok(())
    }

    fn set_warning(&mut self, flag: &str) -> Result<()> {
        match flag.split_once('=') {
            Some(("phonycycle", level @ ("err" | "warn"))) => {
                self.refuses_phony_cycles = level == "err"
            }
            Some((name @ ("dupbuild" | "depfilemulti"), "err" | "warn")) => {
                complain("warning", format!("deprecated warning '{name}'"));
            }
            _ => bail!("unknown warning flag '{flag}'; `-w list` names them"),
        }
        Ok(())
    }

    fn read_variables(&mut self) {
        let value = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty());
        let is_on = |name: &str| is_switched_on(value(name));
        if is_on("LLVM_COMPONENTS_EXPLAIN") {
            self.explaining = Some(Explaining::InFull);
        }
        self.no_fork = is_on("LLVM_COMPONENTS_NO_FORK");
        self.no_observe = is_on("LLVM_COMPONENTS_NO_OBSERVE");
        self.trace = value("LLVM_COMPONENTS_TRACE").map(PathBuf::from);
    }
}

pub fn list_of_tools() -> String {
    let mut text = String::from("ninja subtools:\n");
    for (name, purpose) in Tool::ALL {
        text += &format!("{name:>14}  {purpose}\n");
    }
    text
}
