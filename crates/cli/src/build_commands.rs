//! The commands of the feature `build`, and which module handles each.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;
use llvm_components_recipes::BUILT_IN;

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
use crate::{build, ninja, output};

#[derive(Subcommand)]
pub enum BuildCommand {
    /// Behave as Ninja
    #[command(disable_help_flag = true)]
    Ninja {
        /// Ninja's own arguments
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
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
    /// Print what llvm_components_add_runtime needs to know of a recipe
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
}

impl BuildCommand {
    /// The commands that return early have statuses of their own.
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Ninja { arguments } => return Ok(ninja::run(&arguments)),
            Self::Build(build) => return build.run(),
            Self::Check(build) => return build.check(),
            Self::Install(build) => return build.install(),
            Self::Clean(clean) => clean.run()?,
            Self::Cache(cache) => cache.run()?,
            Self::Sources(sources) => sources.run()?,
            Self::Symbols(symbols) => return symbols.run(),
            Self::Diff(diff) => return diff.run(),
            Self::Timings(timings) => timings.run()?,
            Self::CmakeFacts(choice) => output::print(choice.to_build()?.plan()?.cmake_facts())?,
            Self::Schema => output::print(llvm_components_recipes::schema())?,
            Self::Devices(devices) => devices.run()?,
            Self::ExportNinja(choice) => build::export::run(&choice)?,
            Self::Init(init) => init.run()?,
            Self::Recipe { name } => {
                if let Some((_, text)) = BUILT_IN.iter().find(|(known, _)| *known == name) {
                    output::print(text)?;
                }
            }
            Self::Step { arguments } => build::step::run(arguments)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
