//! The flags that say how to run a plan, and the executor that they set up.

use std::io::{IsTerminal, stderr};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use clap::{Args, Command, FromArgMatches, ValueEnum};
use llvm_components_cache::{Cache, Settings};
use llvm_components_fork::Forking;
use llvm_components_recipes::pipeline::{Event, Executor, Processes, Summary, jobserver};

use super::caching::Caching;
use super::diagnostics::Shown;
use super::events::EventJson;
use super::report::Reporter;
use crate::host;
use crate::output::{self, Format};

#[derive(Args)]
#[command(next_help_heading = "How to run")]
pub struct Running {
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
    /// Do not watch what commands read. Only declared files and depfiles then count, and the cache
    /// keeps no command
    #[arg(long, env = "LLVM_COMPONENTS_NO_OBSERVE", value_parser = clap::builder::FalseyValueParser::new())]
    no_observe: bool,
    /// Write a timeline for chrome://tracing or Perfetto
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Fail if there is a warning about the recipe, its lists or its libraries
    #[arg(long)]
    pub deny_warnings: bool,
    #[command(flatten)]
    pub format: Format,
    #[command(flatten)]
    pub caching: Caching,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum DebugMode {
    /// As --explain
    Explain,
    /// Keep depfiles, which `build` always does
    Keepdepfile,
    /// Keep a response file once its command has succeeded
    Keeprsp,
}

/// An executor that Ctrl-C stops, and the runner and the cache that it borrows.
pub struct Driver {
    executor: Executor<'static>,
    forking: Option<Forking<Processes>>,
    cache: Cache,
}

/// A driver, and the reporting of its build.
pub struct ShownBuild<'a> {
    driver: Driver,
    reporter: Reporter<'a>,
}

/// More commands at once would run out of file descriptors.
pub const MAX_JOBS: usize = 256;

impl Running {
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
    pub fn start(&self) -> Result<ShownBuild<'_>> {
        self.start_with(self.caching.load()?.settings()?)
    }

    pub fn start_with(&self, caching: Settings) -> Result<ShownBuild<'_>> {
        let mut executor = Executor::new();
        if self.jobs.is_none() {
            executor.jobserver = inherited_jobserver();
        }
        executor.jobs = match self.jobs {
            None if executor.jobserver.is_none() => executor.jobs,
            None | Some(0) => MAX_JOBS,
            Some(jobs) => jobs,
        };
        executor.failure_limit = if self.keep_going == 0 {
            usize::MAX
        } else {
            self.keep_going
        };
        executor.keeps_terminal = self.format.is_json();
        executor.dry_run = self.dry_run;
        executor.observes = !self.no_observe;
        executor.max_load = self.max_load.filter(|&load| load > 0.0);
        executor.keeps_response_files = self.modes.contains(&DebugMode::Keeprsp);
        Ok(ShownBuild {
            driver: Driver::new(executor, !self.no_fork, caching)?,
            reporter: Reporter::new(self),
        })
    }

    pub fn show_installed(&self, files: &[PathBuf]) -> Result<()> {
        if !self.format.is_json() {
            return output::print_lines(files.iter().map(|file| file.display()));
        }
        for file in files {
            let path = file.to_string_lossy();
            output::print_json_line(&EventJson::Installed { path })?;
        }
        Ok(())
    }
}

#[allow(unsafe_code)]
pub fn inherited_jobserver() -> Option<jobserver::Client> {
    static CLIENT: OnceLock<Option<jobserver::Client>> = OnceLock::new();

    // SAFETY: this is called once, while this process has no file open that the descriptors in
    // MAKEFLAGS could be mistaken for, and `true` has them checked to be pipes.
    let adopt = || unsafe { jobserver::Client::from_env_ext(true) }.client.ok();
    CLIENT.get_or_init(adopt).clone()
}

impl Driver {
    pub fn new(executor: Executor<'static>, forks: bool, mut caching: Settings) -> Result<Self> {
        host::catch_interrupts(&executor.interrupt).context("cannot handle Ctrl-C")?;
        // The cache would remember it.
        if executor.dry_run {
            caching.size_limit = None;
        }
        let mut forking = None;
        if forks {
            forking = Some(Forking::new(Processes));
        }
        Ok(Self {
            executor,
            forking,
            cache: Cache::new(caching)?,
        })
    }

    pub fn executor(&self) -> Executor<'_> {
        let mut executor = self.executor.clone();
        if let Some(forking) = &self.forking {
            executor.runner = forking;
        }
        self.cache.attach(&mut executor);
        executor
    }
}

impl ShownBuild<'_> {
    /// Has the messages of the commands coloured, and each shown only once.
    pub fn tidy_messages(&mut self) {
        self.reporter.shown = Some(Shown::default());
    }

    /// Calls `build` with the executor and a handler that shows its events.
    pub fn run<T>(
        &mut self,
        root: &Path,
        build: impl FnOnce(&Executor, &mut dyn FnMut(Event)) -> T,
    ) -> T {
        let executor = self.driver.executor();
        let result = build(&executor, &mut |event| self.reporter.report(&event, root));
        self.reporter.pause();
        result
    }

    pub fn finish(self, summary: Summary) -> Result<Summary> {
        self.reporter.finish(&summary)?;
        Ok(summary)
    }
}

pub fn exit_code(summary: &Summary) -> ExitCode {
    // This is what a shell gives for a program that Ctrl-C ended.
    if summary.interrupted {
        return ExitCode::from(130);
    }
    output::status(summary.failed == 0 && summary.mismatched == 0)
}
