//! The command line's shape, and which module handles each part of it.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};
use clap_complete::Shell;
use llvm_components_resolver::query::Fact;
use llvm_components_resolver::{Llvm, llvm_config};
use llvm_components_support::closest;

#[cfg(feature = "build")]
use crate::build_commands::BuildCommand;
use crate::link::catalog::Catalog;
use crate::link::classify::Classify;
use crate::link::doctor::Doctor;
use crate::link::environment::{Env, Run};
use crate::link::export::{Cmake, Export};
use crate::link::graph::Graph;
use crate::link::list::List;
use crate::link::needs::NeedsCommand;
use crate::link::packages::Packages;
use crate::link::query::{self, QueryCommand};
use crate::link::stand_in;
use crate::link::which;
use crate::link::why::Why;
use crate::shim::Shim;
use crate::toolchain::ToolchainCommand;
use crate::{manual, output};

const EXAMPLES: &str = "\
Examples:
  llvm-components toolchain install 21
  llvm-components --libs x86 nvptx
  c++ jit.cpp $(llvm-components --llvm 19 --cxxflags --ldflags --libs --system-libs orcjit native)
  llvm-components --link-static --libs clangTooling lldELF
  c++ -shared pass.cpp $(llvm-components --for plugin --cxxflags --ldflags --libs)

Without a flag that chooses an LLVM, it takes LLVM_COMPONENTS_PREFIX, then the toolchain that an \
llvm-toolchain.toml pins, then the one whose llvm-config is on PATH, then the newest in the usual \
places or in those that LLVM_COMPONENTS_SEARCH_PATH lists, and last the newest toolchain.";

/// The commands that only the feature `build` has.
const BUILD_COMMANDS: [&str; 17] = [
    "build",
    "cache",
    "check",
    "clean",
    "cmake-facts",
    "devices",
    "diff",
    "export-ninja",
    "init",
    "install",
    "ninja",
    "recipe",
    "schema",
    "sources",
    "step",
    "symbols",
    "timings",
];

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
    /// Make DIR/bin/llvm-config, a stand-in that is bound to one LLVM, or DIR/bin/ninja
    Shim(Box<Shim>),
    /// Print a pkg-config file for some components
    PkgConfig(Export),
    /// Print CMake code that defines an INTERFACE target for some components
    Cmake(Cmake),
    /// Print CMake code that defines llvm_components_link and llvm_components_add_runtime
    CmakeModule,
    /// Install an LLVM from conda-forge, list or remove those, or pin one for a project
    #[command(subcommand)]
    Toolchain(ToolchainCommand),
    /// Run a command with the variables by which other tools find the chosen LLVM
    Run(Run),
    /// Print those variables for a shell or for CI
    Env(Env),
    #[cfg(feature = "build")]
    #[command(flatten)]
    Build(Box<BuildCommand>),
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
    if BUILD_COMMANDS.contains(&first) {
        bail!(
            "this program was built without `{first}`; build it with the Cargo feature `build`, which is on by default"
        );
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
    #[cfg(feature = "build")]
    if let Some(rest) = crate::ninja::arguments_in(&arguments) {
        return Ok(crate::ninja::run(rest));
    }
    put_command_first(&mut arguments);
    if arguments
        .get(1)
        .is_some_and(|first| first == llvm_config::NAME)
    {
        return stand_in::run(&arguments[2..], "");
    }
    check_command_name(&arguments)?;
    let mut matches = parse(arguments);
    if matches.subcommand().is_none() {
        QueryCommand::from_arg_matches_mut(&mut matches)?.run(&matches)?;
        return Ok(ExitCode::SUCCESS);
    }
    run_command(Commands::from_arg_matches_mut(&mut matches)?)
}

/// The commands that return early have statuses of their own.
fn run_command(command: Commands) -> Result<ExitCode> {
    match command {
        Commands::List(list) => list.run()?,
        Commands::Packages(packages) => packages.run()?,
        Commands::LlvmConfig { arguments } => return stand_in::run(&arguments, ""),
        Commands::Needs(needs) => return needs.run(),
        Commands::Why(why) => return why.run(),
        Commands::Graph(graph) => graph.run()?,
        Commands::Doctor(doctor) => return doctor.run(),
        Commands::Shim(shim) => shim.run()?,
        Commands::PkgConfig(export) => export.run(Llvm::pkg_config)?,
        Commands::Cmake(cmake) => cmake.run()?,
        Commands::CmakeModule => {
            output::print(llvm_components_resolver::CMAKE_MODULE)?;
            #[cfg(feature = "build")]
            output::print(format!("\n{}", llvm_components_recipes::CMAKE_MODULE))?;
        }
        Commands::Toolchain(command) => return command.run(),
        Commands::Run(run) => return run.run(),
        Commands::Env(env) => env.run()?,
        #[cfg(feature = "build")]
        Commands::Build(command) => return command.run(),
        Commands::Classify(classify) => classify.run()?,
        Commands::Catalog(catalog) => catalog.run()?,
        Commands::Completions { shell } => manual::completions(whole_command(), shell)?,
        Commands::Man => manual::man_page(whole_command())?,
    }
    Ok(ExitCode::SUCCESS)
}

#[cfg(all(test, feature = "build"))]
mod tests {
    use super::*;

    #[test]
    fn a_program_without_the_feature_knows_every_command_that_it_lacks() {
        let commands = BuildCommand::augment_subcommands(Command::new(""));
        let mut names: Vec<&str> = commands.get_subcommands().map(Command::get_name).collect();
        names.sort_unstable();
        assert_eq!(names, BUILD_COMMANDS);
    }
}
