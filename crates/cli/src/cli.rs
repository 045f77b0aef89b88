//! The command line's shape, and which module handles each part of it.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};
use clap_complete::Shell;
use llvm_components_ninja::stand_in::{NAME as NINJA, is_name as is_ninja};
use llvm_components_recipes::BUILT_IN;
use llvm_components_resolver::query::Fact;
use llvm_components_resolver::{Llvm, llvm_config};
use llvm_components_support::closest;

use crate::build::cache_command::CacheCommand;
use crate::build::choice::Choice;
use crate::build::clean::Clean;
use crate::build::command::{AnyBuild, RecipeBuild};
use crate::build::devices::Devices;
use crate::build::init::Init;
use crate::build::sources::Sources;
use crate::inspect::diff::Diff;
use crate::inspect::symbols::Symbols;
use crate::inspect::timings::Timings;
use crate::link::catalog::Catalog;
use crate::link::classify::Classify;
use crate::link::doctor::Doctor;
use crate::link::export::Export;
use crate::link::graph::Graph;
use crate::link::list::List;
use crate::link::needs::NeedsCommand;
use crate::link::packages::Packages;
use crate::link::query::{self, QueryCommand};
use crate::link::stand_in;
use crate::link::which;
use crate::link::why::Why;
use crate::shim::Shim;
use crate::{build, manual, ninja, output};

const EXAMPLES: &str = "\
Examples:
  llvm-components --libs x86 nvptx
  c++ jit.cpp $(llvm-components --llvm 19 --cxxflags --ldflags --libs --system-libs orcjit native)
  llvm-components --link-static --libs clangTooling lldELF
  c++ -shared pass.cpp $(llvm-components --for plugin --cxxflags --ldflags --libs)

Without a flag that chooses an LLVM, it takes LLVM_COMPONENTS_PREFIX, then the one whose \
llvm-config is on PATH, then the newest in the usual places or in those that \
LLVM_COMPONENTS_SEARCH_PATH lists.";

#[derive(Subcommand)]
enum Commands {
    /// Show every installation found, which one is chosen, and why not the others
    List(List),
    /// Show the packages that are built on an LLVM, such as Clang, or the libraries of one
    Packages(Packages),
    /// Name the components that object files, symbols or a linker's errors call for
    Needs(NeedsCommand),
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
    /// Behave as Ninja
    #[command(disable_help_flag = true)]
    Ninja {
        /// Ninja's own arguments
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Make DIR/bin/llvm-config, a stand-in that is bound to one LLVM, or DIR/bin/ninja
    Shim(Shim),
    /// Print a pkg-config file for some components
    PkgConfig(Export),
    /// Print CMake code that defines an INTERFACE target for some components
    Cmake(Export),
    /// Build a recipe's bitcode libraries, or run a build.ninja
    Build(AnyBuild),
    /// Build, and then look for what a library uses and does not define, or has lost
    Check(RecipeBuild),
    /// Build, and then copy the finished files below a prefix. DESTDIR is honoured
    Install(RecipeBuild),
    /// Remove what has been built
    Clean(Clean),
    /// Show how much the local cache holds, remove results from it, or show the caching settings
    Cache(CacheCommand),
    /// Show each library's sources, their layers and what they shadow
    Sources(Sources),
    /// Show a recipe's targets and devices, or the files that serve one device
    Devices(Devices),
    /// Show what libraries define and leave undefined, and which source supplies each symbol
    Symbols(Symbols),
    /// Show which symbols and functions differ between two libraries or two output folders
    Diff(Diff),
    /// Show where a build's time went
    Timings(Timings),
    /// Print CMake code that defines llvm_components_add_runtime
    CmakeModule,
    /// Print what that function needs to know of a recipe
    #[command(hide = true)]
    CmakeFacts(Choice),
    /// Print a JSON Schema of the recipe format, for editors
    Schema,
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
    Catalog(Catalog),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: Shell,
    },
    /// Print the man page
    Man,
}

fn query_command(has_fact: impl Fn(&str) -> bool) -> Command {
    QueryCommand::augment_args(Command::new("llvm-components").args(query::flags(has_fact)))
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .args_override_self(true)
}

fn whole_command() -> Command {
    Commands::augment_subcommands(query_command(|_| true))
        .after_help(EXAMPLES)
        .args_conflicts_with_subcommands(true)
        .arg_required_else_help(true)
}

/// Lets `--llvm 19 list` mean `list --llvm 19`.
fn put_command_first(arguments: &mut [OsString]) {
    let mut index = 1;
    while let Some(word) = arguments.get(index) {
        let word = word.to_string_lossy();
        match word.split_once('=') {
            Some((flag, _)) if which::is_flag(flag) => index += 1,
            None if which::is_flag(&word) => index += 2,
            _ => break,
        }
    }
    if let Some(word) = arguments.get(index)
        && Commands::has_subcommand(&word.to_string_lossy())
    {
        arguments[1..=index].rotate_right(1);
    }
}

fn has_flag(arguments: &[OsString], name: &str) -> bool {
    let mut words = arguments.iter().map(|word| word.as_encoded_bytes());
    words.any(|word| word.strip_prefix(b"--") == Some(name.as_bytes()))
}

/// A first word that is no command is taken for a component. If no query goes with it, it may be a
/// mistyped command instead.
fn check_command_name(arguments: &[OsString]) -> Result<()> {
    let Some(first) = arguments.get(1).and_then(|word| word.to_str()) else {
        return Ok(());
    };
    if first.starts_with('-') || Commands::has_subcommand(first) {
        return Ok(());
    }
    let has_query = Fact::all().any(|fact| has_flag(arguments, fact.flag));
    let has_format = arguments
        .iter()
        .any(|word| word.to_string_lossy().starts_with("--format"));
    if has_query || has_format {
        return Ok(());
    }
    let whole = whole_command();
    let shown = whole.get_subcommands().filter(|one| !one.is_hide_set());
    if let Some(meant) = closest(first, shown.map(Command::get_name)) {
        bail!("`{first}` is not a command; did you mean `{meant}`?");
    }
    Ok(())
}

/// Defining every command would take a good part of a query's time, so a query is first tried on a
/// definition of its own, with only the facts that it asks for. Any error or help comes from the
/// whole one.
fn parse(mut arguments: Vec<OsString>) -> ArgMatches {
    let is_asked = |fact: &str| has_flag(&arguments, fact);
    if let Some(first) = arguments.get(1)
        && first.as_encoded_bytes().starts_with(b"--")
        && let Ok(matches) = query_command(is_asked).try_get_matches_from(&arguments)
    {
        return matches;
    }
    // The words after `build -t TOOL` are the tool's own, unless `build` can take them all.
    if arguments.get(1).is_some_and(|command| command == "build")
        && let Some(flag) = arguments.iter().position(|word| word == "-t")
        && flag + 2 < arguments.len()
        && whole_command().try_get_matches_from(&arguments).is_err()
    {
        arguments.insert(flag + 2, "--".into());
    }
    whole_command().get_matches_from(arguments)
}

pub fn run(mut arguments: Vec<OsString>) -> Result<ExitCode> {
    if let Some(program) = arguments.first()
        && let Some(suffix) = llvm_config::name_suffix(program)
    {
        return stand_in::run(&arguments[1..], suffix);
    }
    match &arguments[..] {
        [program, rest @ ..] if is_ninja(program) => return Ok(ninja::run(rest)),
        [_, command, rest @ ..] if command == NINJA => return Ok(ninja::run(rest)),
        _ => {}
    }
    put_command_first(&mut arguments);
    if arguments
        .get(1)
        .is_some_and(|first| first == llvm_config::NAME)
    {
        return stand_in::run(&arguments[2..], "");
    }
    check_command_name(&arguments)?;
    let matches = parse(arguments);
    if matches.subcommand().is_none() {
        QueryCommand::from_arg_matches(&matches)?.run(&matches)?;
        return Ok(ExitCode::SUCCESS);
    }
    run_command(Commands::from_arg_matches(&matches)?)
}

/// The commands that return early have statuses of their own.
fn run_command(command: Commands) -> Result<ExitCode> {
    match command {
        Commands::List(list) => list.run()?,
        Commands::Packages(packages) => packages.run()?,
        Commands::LlvmConfig { arguments } => return stand_in::run(&arguments, ""),
        Commands::Ninja { arguments } => return Ok(ninja::run(&arguments)),
        Commands::Needs(needs) => return needs.run(),
        Commands::Why(why) => return why.run(),
        Commands::Graph(graph) => graph.run()?,
        Commands::Doctor(doctor) => return doctor.run(),
        Commands::Shim(shim) => shim.run()?,
        Commands::PkgConfig(export) => export.run(Llvm::pkg_config)?,
        Commands::Cmake(export) => export.run(Llvm::cmake_target)?,
        Commands::Build(build) => return build.run(),
        Commands::Check(build) => return build.check(),
        Commands::Install(build) => return build.install(),
        Commands::Clean(clean) => clean.run()?,
        Commands::Cache(cache) => cache.run()?,
        Commands::Sources(sources) => sources.run()?,
        Commands::Symbols(symbols) => return symbols.run(),
        Commands::Diff(diff) => return diff.run(),
        Commands::Timings(timings) => timings.run()?,
        Commands::CmakeModule => output::print(llvm_components_recipes::CMAKE_MODULE)?,
        Commands::CmakeFacts(choice) => output::print(choice.to_build()?.plan()?.cmake_facts())?,
        Commands::Schema => output::print(llvm_components_recipes::schema())?,
        Commands::Devices(devices) => devices.run()?,
        Commands::ExportNinja(choice) => build::export::run(&choice)?,
        Commands::Init(init) => init.run()?,
        Commands::Recipe { name } => {
            if let Some((_, text)) = BUILT_IN.iter().find(|(known, _)| *known == name) {
                output::print(text)?;
            }
        }
        Commands::Step { arguments } => build::step::run(arguments)?,
        Commands::Classify(classify) => classify.run()?,
        Commands::Catalog(catalog) => catalog.run()?,
        Commands::Completions { shell } => manual::completions(whole_command(), shell)?,
        Commands::Man => manual::man_page(whole_command())?,
    }
    Ok(ExitCode::SUCCESS)
}
