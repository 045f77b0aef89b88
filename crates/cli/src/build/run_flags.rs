//! The flags that say how to run a plan, and the executor that they set up.

use std::io::{IsTerminal, stderr};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, Command, FromArgMatches, ValueEnum};
use llvm_components_cache::Settings;
use llvm_components_driver::pipeline::{Executor, Summary};
use llvm_components_driver::{Driver, Jobs};
use llvm_components_support::is_switched_on;

use crate::cache_flags::CacheFlags;
use crate::host;
use crate::output::{self, Format};

#[derive(Args)]
#[command(next_help_heading = "How to run")]
pub struct RunFlags {
    /// Run N commands at once; 0 is 256 [default: Make's or Cargo's job slots, else one for
    /// each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<usize>,
    /// Go on until N commands have failed; 0, or no number, is never to stop
    #[arg(short, long, value_name = "N", num_args = 0..=1)]
    #[arg(default_value_t = 1, default_missing_value = "0")]
    keep_going: usize,
    /// Start no further command while the load average is within 1 of N
    #[arg(short = 'l', long, value_name = "N")]
    max_load: Option<f64>,
    /// Only list what would run
    #[arg(short = 'n', long)]
    pub dry_run: bool,
    /// Say why each command runs, and why a cache had no result for it
    #[arg(long)]
    explain: bool,
    /// One of Ninja's debugging modes
    #[arg(short = 'd', value_enum, value_name = "MODE")]
    modes: Vec<DebugMode>,
    /// Show each command in full
    #[arg(short, long)]
    pub verbose: bool,
    /// Show no progress, but only what the commands print
    #[arg(long, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Start a new process for every command, instead of forking clang and LLVM's tools once they
    /// are loaded
    #[arg(long)]
    no_fork: bool,
    /// Do not observe what commands read. Only declared files and depfiles then count, and the cache
    /// stores no command
    #[arg(long, env = "LLVM_COMPONENTS_NO_OBSERVE")]
    #[arg(value_parser = OsStringValueParser::new().map(|value| is_switched_on(Some(value))))]
    no_observe: bool,
    #[command(flatten)]
    pub splitting: Splitting,
    /// Write a timeline for chrome://tracing or Perfetto
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Fail if there is a warning about the recipe, its lists or its libraries
    #[arg(long)]
    pub deny_warnings: bool,
    #[command(flatten)]
    pub format: Format,
    #[command(flatten)]
    pub caching: CacheFlags,
}

#[derive(Args)]
pub struct Splitting {
    /// Optimise each linked library in pieces, so that an edit reruns only a few. Its bytes then differ
    #[arg(long, env = llvm_components_recipes::split::VARIABLE)]
    #[arg(value_parser = OsStringValueParser::new().map(|value| is_switched_on(Some(value))))]
    pub split_opt: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum DebugMode {
    /// As --explain
    Explain,
    /// Keep depfiles, which `build` always does
    Keepdepfile,
    /// Keep a response file once its command has succeeded
    Keeprsp,
}

impl RunFlags {
    /// The defaults, for a command that builds only in order to answer.
    pub fn for_a_question() -> Result<Self> {
        let matches = Self::augment_args(Command::new("")).get_matches_from([""]);
        let mut running = Self::from_arg_matches(&matches)?;
        running.quiet = !stderr().is_terminal();
        Ok(running)
    }

    pub fn explains(&self) -> bool {
        self.explain || self.modes.contains(&DebugMode::Explain)
    }

    /// A recipe's commands inherit no variables, so nothing is handed down to them.
    pub fn driver_for_recipe(&self) -> Result<Driver> {
        self.driver(self.caching.load()?.settings()?)
    }

    /// The executor that these flags ask for. Ctrl-C stops it.
    pub fn driver(&self, cache: Settings) -> Result<Driver> {
        let mut executor = Executor::new();
        let jobs = match self.jobs {
            Some(jobs) => Jobs::Fixed(jobs),
            None => Jobs::JobserverOr(executor.jobs),
        };
        executor.failure_limit = match self.keep_going {
            0 => usize::MAX,
            limit => limit,
        };
        executor.keeps_terminal = self.format.is_json();
        executor.dry_run = self.dry_run;
        executor.observes = !self.no_observe;
        executor.max_load = self.max_load.filter(|&load| load > 0.0);
        executor.keeps_response_files = self.modes.contains(&DebugMode::Keeprsp);
        host::catch_interrupts(&executor.interrupt).context("cannot handle Ctrl-C")?;
        let mut driver = Driver::new(executor, jobs, cache)?;
        if !self.no_fork {
            driver.enable_forking();
        }
        Ok(driver)
    }
}

pub fn exit_code(summary: &Summary) -> ExitCode {
    // This is what a shell gives for a program that Ctrl-C ended.
    if summary.interrupted {
        return ExitCode::from(130);
    }
    output::status(summary.failed == 0 && summary.mismatched == 0)
}
