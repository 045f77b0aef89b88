//! Reads Ninja's command line, and the variables that give this product's own options.

use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;

use lexopt::Arg::{Long, Short, Value};
use lexopt::{Parser, ValueExt};
use llvm_components_support::is_switched_on;

use super::console::Console;
use crate::Tool;

/// CMake and Meson choose what to write by this.
const VERSION: &str = "1.13.2";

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
pub(super) enum Verbosity {
    Quiet,
    #[default]
    Normal,
    Verbose,
}

/// Whose words say why a command runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Explaining {
    AsNinja,
    InFull,
}

#[derive(Default)]
pub(super) struct Options {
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
    pub splits_opt: bool,
    pub timeline: Option<PathBuf>,
    pub status_format: Option<String>,
    pub tool: Option<String>,
    /// The targets, or the arguments of the tool.
    pub words: Vec<String>,
}

/// What a flag such as `--version` prints instead of a build, and the exit status.
pub(super) type Reply = (String, u8);

impl Options {
    /// Warnings and the usage go to the console's stderr.
    pub fn read_arguments(
        &mut self,
        arguments: &[OsString],
        console: &dyn Console,
    ) -> Result<Option<Reply>, lexopt::Error> {
        let reply = |text: &str, status: u8| Ok(Some((text.into(), status)));
        self.failure_limit = 1;
        let mut parser = Parser::from_args(arguments);
        parser.set_short_equals(false);
        while let Some(argument) = parser.next()? {
            match argument {
                Value(target) => self.words.push(target.string()?),
                Short('C') => self.folder = Some(parser.value()?.into()),
                Short('f') => self.file = Some(parser.value()?.string()?),
                Short('j') => self.jobs = Some(number(&mut parser, "-j")?),
                Short('k') => {
                    self.failure_limit = match number::<i64>(&mut parser, "-k")? {
                        limit @ 1.. => limit as usize,
                        _ => usize::MAX,
                    }
                }
                Short('l') => {
                    let load: f64 = number(&mut parser, "-l")?;
                    self.max_load = if load > 0.0 { Some(load) } else { None };
                }
                Short('n') => self.dry_run = true,
                Short('v') => self.verbosity = Verbosity::Verbose,
                // As with getopt, any start of a name will do that fits no other.
                Long(name) if name.len() > 3 && "verbose".starts_with(name) => {
                    self.verbosity = Verbosity::Verbose
                }
                Long(name) if "quiet".starts_with(name) => self.verbosity = Verbosity::Quiet,
                Long(name) if name.len() > 3 && "version".starts_with(name) => {
                    return reply(&format!("{VERSION}\n"), 0);
                }
                Short('d') => match &*parser.value()?.string()? {
                    "list" => return reply(MODES, 1),
                    mode => self.set_mode(mode, console)?,
                },
                Short('w') => match &*parser.value()?.string()? {
                    "list" => return reply(WARNINGS, 1),
                    flag => self.set_warning(flag, console)?,
                },
                Short('t') => {
                    let name = parser.value()?.string()?;
                    if name == "list" {
                        return reply(&Tool::list(), 0);
                    }
                    self.tool = Some(name);
                    for word in parser.raw_args()? {
                        self.words.push(word.string()?);
                    }
                }
                Short('h') | Long("help") => {
                    console.stderr(USAGE.as_bytes());
                    return reply("", 1);
                }
                other => {
                    let problem = other.unexpected();
                    return Err(format!("{problem}; `ninja -h` names the options").into());
                }
            }
        }
        Ok(None)
    }

    fn set_mode(&mut self, mode: &str, console: &dyn Console) -> Result<(), String> {
        match mode {
            "explain" => self.explaining = Some(Explaining::AsNinja),
            "keepdepfile" => self.keeps_depfiles = true,
            "keeprsp" => self.keeps_response_files = true,
            // Neither changes a build.
            "stats" | "nostatcache" => {
                console.report("warning", format!("-d {mode} does nothing here"))
            }
            _ => {
                return Err(format!(
                    "unknown debug setting '{mode}'; `-d list` names them"
                ));
            }
        }
        Ok(())
    }

    fn set_warning(&mut self, flag: &str, console: &dyn Console) -> Result<(), String> {
        match flag.split_once('=') {
            Some(("phonycycle", level @ ("err" | "warn"))) => {
                self.refuses_phony_cycles = level == "err"
            }
            Some((name @ ("dupbuild" | "depfilemulti"), "err" | "warn")) => {
                console.report("warning", format!("deprecated warning '{name}'"));
            }
            _ => {
                return Err(format!(
                    "unknown warning flag '{flag}'; `-w list` names them"
                ));
            }
        }
        Ok(())
    }

    pub fn read_variables(&mut self, environment: &dyn Fn(&str) -> Option<OsString>) {
        let is_on = |name: &str| is_switched_on(environment(name));
        if is_on("LLVM_COMPONENTS_EXPLAIN") {
            self.explaining = Some(Explaining::InFull);
        }
        self.no_fork = is_on("LLVM_COMPONENTS_NO_FORK");
        self.no_observe = is_on("LLVM_COMPONENTS_NO_OBSERVE");
        self.splits_opt = is_on(llvm_components_split::VARIABLE);
        let timeline = environment("LLVM_COMPONENTS_TRACE").filter(|file| !file.is_empty());
        self.timeline = timeline.map(PathBuf::from);
        self.status_format = environment("NINJA_STATUS").and_then(|text| text.into_string().ok());
    }
}

fn number<T>(parser: &mut Parser, flag: &str) -> Result<T, lexopt::Error>
where
    T: FromStr<Err: std::error::Error + Send + Sync + 'static>,
{
    let number = parser.value()?.parse();
    number.map_err(|cause| format!("invalid {flag} parameter: {cause}").into())
}
