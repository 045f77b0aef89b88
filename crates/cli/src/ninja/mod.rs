//! The stand-in for Ninja. It has that program's command line, messages and exit statuses, over the
//! same executor as `build -C`.

mod line;
mod options;
mod screen;
mod shim;
mod status;
mod wording;

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use llvm_components_cache::{HandDown, Settings};
use llvm_components_ninja::pipeline::{Event, Executor, Summary};
use llvm_components_ninja::{Build, ErrorKind, Tool};

use crate::build::caching::{Caching, mismatch_advice, sources_of_outputs};
use crate::build::manifest::run_tool;
use crate::build::running::{Driver, MAX_JOBS, inherited_jobserver};
use crate::environment;
pub use options::list_of_tools;
use options::{Call, Options, Verbosity};
use screen::Screen;
pub use shim::{find_shim, write_shim};
use wording::{complain, inform};

pub const NAME: &str = "ninja";

/// CMake and Meson choose what to write by this.
const VERSION: &str = "1.13.2";

/// What `-t missingdeps` ends with if it finds some.
const MISSING_DEPENDENCIES: u8 = 3;

/// What a shell gives for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// Whether this program was started under a name such as `ninja` or `ninja-build`.
pub fn is_name(program: &OsStr) -> bool {
    let name = Path::new(program).file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(NAME.as_bytes())
}

pub fn run(arguments: &[OsString]) -> ExitCode {
    match try_run(arguments) {
        Ok(status) => ExitCode::from(status),
        Err(error) => {
            complain("fatal", crate::output::with_causes(&error));
            ExitCode::FAILURE
        }
    }
}

fn try_run(arguments: &[OsString]) -> Result<u8> {
    let options = match Call::parse(arguments)? {
        Call::Run(options) => options,
        Call::Answer { text, status } => {
            crate::output::print(text)?;
            return Ok(status);
        }
    };
    // A relative path in a variable starts where this program was started.
    let caching = Caching::default().load_for_manifest();
    if let Some(folder) = &options.folder {
        if options.tool.is_none() && options.verbosity != Verbosity::Quiet {
            // Editors look for these very quotes.
            inform(format!("Entering directory `{}'", folder.display()));
        }
        std::env::set_current_dir(folder)
            .with_context(|| format!("chdir to '{}'", folder.display()))?;
    }
    let mut build = Build::new(".", |name| std::env::var_os(name))?;
    if let Some(file) = &options.file {
        build.file = file.clone();
    }
    match &options.tool {
        Some(name) => use_tool(name, &options, &build),
        None => build_targets(&options, build, caching),
    }
}

fn use_tool(name: &str, options: &Options, build: &Build) -> Result<u8> {
    let result = Tool::new(name, &options.words).and_then(|mut tool| {
        tool.dry_run = options.dry_run;
        tool.verbose = options.verbosity == Verbosity::Verbose;
        run_tool(build, &tool, &mut |event| {
            if let Event::Warning(warning) = event {
                complain("warning", warning);
            }
        })
    });
    let error = match result {
        Ok(summary) if summary.unordered > 0 => return Ok(MISSING_DEPENDENCIES),
        Ok(_) => return Ok(0),
        Err(error) => error,
    };
    let is_fatal = name == "compdb-targets" && error.kind() == ErrorKind::UnknownTarget;
    complain(
        if is_fatal { "fatal" } else { "error" },
        wording::of_error(&error),
    );
    Ok(1)
}

fn build_targets(
    options: &Options,
    mut build: Build,
    caching: Result<(Settings, HandDown)>,
) -> Result<u8> {
    build.targets = options.words.clone();
    build.removes_depfiles = !options.keeps_depfiles;
    build.refuses_phony_cycles = options.refuses_phony_cycles;
    let executor = executor_for(options, &build);
    let forks = !options.no_fork && !executor.is_throwaway;
    // CMake would take a wrong setting for a broken compiler, and a check's paths are never reused.
    let (caching, hand_down) = if executor.is_throwaway {
        (Settings::default(), None)
    } else {
        let (settings, hand_down) = caching?;
        (settings, Some(hand_down))
    };
    environment::prepare_for_commands(build.root(), hand_down.as_ref());
    let driver = Driver::new(executor, forks, caching)?;
    let executor = driver.executor();
    let mut screen = Screen::new(options, &executor, build.root())?;
    let result = build.run_showing(&executor, &mut |event, manifest| {
        screen.show(&event, manifest)
    });
    screen.close()?;

    let status = match result {
        Ok(summary) => conclude(&summary, &build, options, &screen),
        Err(error) if screen.has_started() && error.kind() == ErrorKind::Plan => {
            inform(format!("build stopped: {}.", wording::of_error(&error)));
            1
        }
        Err(error) => {
            complain("error", wording::of_error(&error));
            1
        }
    };
    // Freeing a large manifest piece by piece would be a tenth of a build with little to do.
    std::mem::forget(build);
    Ok(status)
}

fn executor_for(options: &Options, build: &Build) -> Executor<'static> {
    let mut executor = Executor::new();
    if options.jobs.is_none() && !options.dry_run {
        executor.jobserver = inherited_jobserver();
    }
    if executor.jobserver.is_some()
        && options.verbosity != Verbosity::Quiet
        && let Ok(flags) = std::env::var("MAKEFLAGS")
    {
        inform(format!("Jobserver mode detected: {flags}"));
    }
    executor.jobs = match options.jobs {
        None if executor.jobserver.is_some() => MAX_JOBS,
        // This is Ninja's default.
        None if executor.jobs <= 2 => executor.jobs + 1,
        None => executor.jobs + 2,
        Some(0) => MAX_JOBS,
        Some(jobs) => jobs,
    };
    executor.failure_limit = options.failure_limit;
    executor.finishes_running = true;
    executor.passes_interrupt_on = true;
    executor.max_load = options.max_load;
    executor.keeps_response_files = options.keeps_response_files;
    executor.dry_run = options.dry_run;
    executor.observes = !options.no_observe;
    executor.is_throwaway = is_compiler_check(build);
    executor
}

/// Whether this is one of the many small projects that CMake builds once and then removes.
fn is_compiler_check(build: &Build) -> bool {
    let is_scratch = |name: &OsStr| name == "CMakeScratch" || name == "CMakeTmp";
    matches!(&build.targets[..], [target] if target.starts_with("cmTC_"))
        && build.root().iter().any(is_scratch)
}

/// Prints a build's last line, and returns its exit status.
fn conclude(summary: &Summary, build: &Build, options: &Options, screen: &Screen) -> u8 {
    if summary.interrupted {
        inform("build stopped: interrupted by user.");
        return INTERRUPTED;
    }
    if options.verbosity != Verbosity::Quiet {
        let sources = sources_of_outputs(summary);
        if summary.made() + summary.failed == 0 {
            inform("no work to do.");
        } else if !sources.is_empty() {
            inform(format!("{} ran{sources}.", summary.ran));
        }
    }
    if let Some(advice) = mismatch_advice(summary) {
        complain("error", advice);
    }
    if summary.failed == 0 {
        return u8::from(summary.mismatched > 0);
    }
    let problem = if summary.failed < options.failure_limit {
        "cannot make progress due to previous errors"
    } else if options.failure_limit > 1 {
        "subcommands failed"
    } else {
        "subcommand failed"
    };
    if !build.has_reached_targets() {
        complain("error", format!("rebuilding '{}': {problem}", build.file));
        return 1;
    }
    inform(format!("build stopped: {problem}."));
    screen.last_failure
}
