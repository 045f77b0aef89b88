//! The command line's shape, and which module handles each part of it.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Command, FromArgMatches, Subcommand};
use clap_complete::Shell;
use llvm_components_recipes::BUILT_IN;
use llvm_components_resolver::Llvm;

use crate::build::{self, Build, Clean, RecipeBuild};
use crate::classify::Classify;
use crate::export::Export;
use crate::project::Choice;
use crate::query::{self, Query};
use crate::shim::Shim;
use crate::which::Which;
use crate::{devices::Devices, init::Init, sources::Sources};
use crate::{doctor::Doctor, graph::Graph, list::List, needs::Needs, why::Why};
use crate::{manual, output, stand_in};

const EXAMPLES: &str = "\
Examples:
  llvm-components --libs x86 nvptx
  c++ jit.cpp $(llvm-components --llvm 19 --cxxflags --ldflags --libs --system-libs orcjit native)

Without a flag that chooses an LLVM, it takes LLVM_COMPONENTS_PREFIX, then the one whose llvm-config is on PATH, \
then the newest in the usual places or in those that LLVM_COMPONENTS_SEARCH_PATH lists.";

#[derive(Subcommand)]
enum Task {
    /// Show every installation found, which one is chosen, and why not the others
    List(List),
    /// Name the components that object files, symbols or a linker's errors call for
    Needs(Needs),
    /// Show the shortest chain by which components pull a library in
    Why(Why),
    /// Draw what components are made of, with the size of each archive
    Graph(Graph),
    /// Check an installation, and say what to do about each finding
    Doctor(Doctor),
    /// Behave as the chosen LLVM's llvm-config
    #[command(disable_help_flag = true)]
    LlvmConfig {
        /// --llvm or --sysroot, and then llvm-config's own arguments
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Make DIR/bin/llvm-config, a stand-in that is bound to one LLVM
    Shim(Shim),
    /// Print a pkg-config file for some components
    PkgConfig(Export),
    /// Print CMake code that defines an INTERFACE target for some components
    Cmake(Export),
    /// Build a recipe's bitcode libraries, or run a build.ninja
    Build(Build),
    /// Build, and then look for functions that a library calls and does not define
    Check(RecipeBuild),
    /// Build, and then copy the finished files below a prefix. DESTDIR is honoured
    Install(RecipeBuild),
    /// Remove what has been built
    Clean(Clean),
    /// Show each library's sources, their layers and what they shadow
    Sources(Sources),
    /// Show a recipe's targets and devices, or the files that serve one device
    Devices(Devices),
    /// Write a recipe's plan as a build.ninja in the output folder
    ExportNinja(Choice),
    /// Write a starter recipe and a small runtime for it
    Init(Init),
    /// Print a built-in recipe
    Recipe {
        /// Its name
        #[arg(value_parser = BUILT_IN.map(|(name, _)| name))]
        name: String,
    },
    /// Do one of a plan's built-in steps in this folder
    #[command(hide = true)]
    Step {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Say whether names are target libraries or target specifiers
    Classify(Classify),
    /// Print a catalog of an LLVM, for --catalog to answer from where that LLVM is not installed
    Catalog(Which),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: Shell,
    },
    /// Print the man page
    Man,
}

fn query_command() -> Command {
    Query::augment_args(Command::new("llvm-components").args(query::flags()))
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .args_override_self(true)
}

fn whole_command() -> Command {
    Task::augment_subcommands(query_command())
        .after_help(EXAMPLES)
        .args_conflicts_with_subcommands(true)
        .arg_required_else_help(true)
}

/// Lets `--llvm 19 list` mean `list --llvm 19`.
fn put_command_first(arguments: &mut [OsString]) {
    let chooses = |flag: &OsString| {
        ["--llvm", "--sysroot", "--release", "--catalog"]
            .iter()
            .any(|name| flag == name)
    };
    let command = 1 + 2 * arguments
        .iter()
        .skip(1)
        .step_by(2)
        .take_while(|flag| chooses(flag))
        .count();
    if arguments
        .get(command)
        .and_then(|word| word.to_str())
        .is_some_and(Task::has_subcommand)
    {
        arguments[1..=command].rotate_right(1);
    }
}

pub fn run(mut arguments: Vec<OsString>) -> Result<ExitCode> {
    if let Some(version) = arguments
        .first()
        .and_then(|program| stand_in::named_version(program))
    {
        return stand_in::run(&arguments[1..], version);
    }
    put_command_first(&mut arguments);
    // Defining every command would take a good part of a query's time.
    if arguments.get(1).is_some_and(|first| first == "llvm-config") {
        return stand_in::run(&arguments[2..], None);
    }
    let is_query = arguments
        .get(1)
        .is_some_and(|first| first.as_encoded_bytes().starts_with(b"--"));
    let quick = is_query
        .then(|| query_command().try_get_matches_from(&arguments).ok())
        .flatten();
    let matches = quick.unwrap_or_else(|| whole_command().get_matches_from(arguments));
    if matches.subcommand().is_none() {
        Query::from_arg_matches(&matches)?.run(&matches)?;
        return Ok(ExitCode::SUCCESS);
    }
    match Task::from_arg_matches(&matches)? {
        Task::List(list) => list.run()?,
        Task::LlvmConfig { arguments } => return stand_in::run(&arguments, None),
        Task::Needs(needs) => return needs.run(),
        Task::Why(why) => return why.run(),
        Task::Graph(graph) => graph.run()?,
        Task::Doctor(doctor) => return doctor.run(),
        Task::Shim(shim) => shim.run()?,
        Task::PkgConfig(export) => export.run(Llvm::pkg_config)?,
        Task::Cmake(export) => export.run(Llvm::cmake_target)?,
        Task::Build(build) => return build.run(),
        Task::Check(build) => return build.check(),
        Task::Install(build) => return build.install(),
        Task::Clean(clean) => clean.run()?,
        Task::Sources(sources) => sources.run()?,
        Task::Devices(devices) => devices.run()?,
        Task::ExportNinja(choice) => build::export(&choice)?,
        Task::Init(init) => init.run()?,
        Task::Recipe { name } => BUILT_IN
            .iter()
            .filter(|(other, _)| *other == name)
            .try_for_each(|(_, text)| output::print(text))?,
        Task::Step { arguments } => build::step(arguments)?,
        Task::Classify(classify) => classify.run()?,
        Task::Catalog(which) => output::print(which.open()?.to_catalog())?,
        Task::Completions { shell } => manual::completions(whole_command(), shell)?,
        Task::Man => manual::man_page(whole_command())?,
    }
    Ok(ExitCode::SUCCESS)
}
