//! What Ninja's options mean: the build or the tool that they run, and the exit status.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;

use llvm_components_driver::messages::{mismatch_advice, sources_of_outputs};
use llvm_components_driver::{Driver, Jobs, cache, inherited_jobserver};
use llvm_components_pipeline::{Event, Executor, Summary};

use super::console::Console;
use super::messages::message_for;
use super::options::{Options, Verbosity};
use super::status_printer::{INTERRUPTED, StatusPrinter};
use crate::{Build, Error, ErrorKind, Result, Tool};

/// What `-t missingdeps` ends with if it finds some.
const MISSING_DEPENDENCIES: u8 = 3;

/// One call of `ninja`. The numbers that its methods return are exit statuses.
pub struct StandIn<'a> {
    options: Options,
    environment: &'a dyn Fn(&str) -> Option<OsString>,
    console: &'a dyn Console,
}

impl<'a> StandIn<'a> {
    /// Reads the arguments after the program's name. It breaks with an exit status once it has
    /// answered a flag such as `--version`.
    pub fn new(
        arguments: &[OsString],
        environment: &'a dyn Fn(&str) -> Option<OsString>,
        console: &'a dyn Console,
    ) -> Result<ControlFlow<u8, Self>> {
        let mut options = Options::default();
        let reply = options.read_arguments(arguments, console);
        if let Some((text, status)) = reply.map_err(|error| Error::new(ErrorKind::Usage, error))? {
            let written = console.stdout(text.as_bytes());
            written.map_err(|cause| Error::io("cannot write the result", cause))?;
            return Ok(ControlFlow::Break(status));
        }
        options.read_variables(environment);
        let this = Self {
            options,
            environment,
            console,
        };
        if let Some(folder) = this.folder()
            && this.options.tool.is_none()
            && !this.is_quiet()
        {
            // Editors look for these very quotes.
            console.info(format!("Entering directory `{}'", folder.display()));
        }
        Ok(ControlFlow::Continue(this))
    }

    /// The folder that `-C` names.
    pub fn folder(&self) -> Option<&Path> {
        self.options.folder.as_deref()
    }

    /// The build that the options ask for, in `folder`.
    pub fn open(&self, folder: impl AsRef<Path>) -> Result<Build> {
        let options = &self.options;
        let mut build = Build::new(folder, self.environment)?;
        if let Some(file) = &options.file {
            build.file = file.clone();
        }
        if options.tool.is_some() {
            return Ok(build);
        }
        build.targets = options.words.clone();
        build.removes_depfiles = !options.keeps_depfiles;
        build.refuses_phony_cycles = options.refuses_phony_cycles;
        build.splits_opt = options.splits_opt;
        if self.takes_jobserver()
            && inherited_jobserver().is_some()
            && !self.is_quiet()
            && let Some(Ok(flags)) = (self.environment)("MAKEFLAGS").map(OsString::into_string)
        {
            self.console
                .info(format!("Jobserver mode detected: {flags}"));
        }
        Ok(build)
    }

    /// Runs the tool that `-t` names, which prints to `out`. `None` if there is none.
    pub fn run_tool(&self, build: &Build, out: &mut dyn Write) -> Option<u8> {
        let name = self.options.tool.as_ref()?;
        let result = Tool::new(name, &self.options.words).and_then(|mut tool| {
            tool.dry_run = self.options.dry_run;
            tool.verbose = self.options.verbosity == Verbosity::Verbose;
            build.run_tool(&tool, out, &mut |event| {
                if let Event::Warning(warning) = event {
                    self.console.report("warning", warning);
                }
            })
        });
        let error = match result {
            Ok(summary) if summary.unordered > 0 => return Some(MISSING_DEPENDENCIES),
            Ok(_) => return Some(0),
            Err(error) => error,
        };
        let is_fatal = name == "compdb-targets" && error.kind() == ErrorKind::UnknownTarget;
        let level = if is_fatal { "fatal" } else { "error" };
        self.console.report(level, message_for(&error));
        Some(1)
    }

    /// The executor that the options ask for, with a cache of these settings.
    pub fn driver(&self, build: &Build, cache: cache::Settings) -> Result<Driver, cache::Error> {
        let options = &self.options;
        let mut executor = Executor::new();
        executor.failure_limit = options.failure_limit;
        executor.finishes_running = true;
        executor.passes_interrupt_on = true;
        executor.max_load = options.max_load;
        executor.keeps_response_files = options.keeps_response_files;
        executor.dry_run = options.dry_run;
        executor.observes = !options.no_observe;
        executor.is_throwaway = is_compiler_check(build);
        let ninjas_default = match executor.jobs {
            processors @ ..=2 => processors + 1,
            processors => processors + 2,
        };
        let jobs = if self.takes_jobserver() {
            Jobs::JobserverOr(ninjas_default)
        } else {
            Jobs::Fixed(options.jobs.unwrap_or(ninjas_default))
        };
        let mut driver = Driver::new(executor, jobs, cache)?;
        if !options.no_fork && !is_compiler_check(build) {
            driver.enable_forking();
        }
        Ok(driver)
    }

    /// Builds the targets, and shows that as Ninja would.
    pub fn run_build(&self, build: &mut Build, executor: &Executor) -> Result<u8> {
        let mut printer = StatusPrinter::new(&self.options, self.console, executor, build.root())?;
        let result = build.run_with_manifests(executor, &mut |event, manifest| {
            printer.show(&event, manifest)
        });
        printer.close()?;
        let error = match result {
            Ok(summary) => return Ok(self.conclude(&summary, build, printer.last_failure)),
            Err(error) => error,
        };
        let message = message_for(&error);
        if printer.has_started() && error.kind() == ErrorKind::Plan {
            self.console.info(format!("build stopped: {message}."));
        } else {
            self.console.report("error", message);
        }
        Ok(1)
    }

    fn is_quiet(&self) -> bool {
        self.options.verbosity == Verbosity::Quiet
    }

    fn takes_jobserver(&self) -> bool {
        self.options.jobs.is_none() && !self.options.dry_run
    }

    /// Prints a build's last line, and returns its exit status.
    fn conclude(&self, summary: &Summary, build: &Build, last_failure: u8) -> u8 {
        let console = self.console;
        if summary.interrupted {
            console.info("build stopped: interrupted by user.");
            return INTERRUPTED;
        }
        if !self.is_quiet() {
            let sources = sources_of_outputs(summary);
            if summary.made() + summary.failed == 0 {
                console.info("no work to do.");
            } else if !sources.is_empty() {
                console.info(format!("{} ran{sources}.", summary.ran));
            }
        }
        if let Some(advice) = mismatch_advice(summary) {
            console.report("error", advice);
        }
        if summary.failed == 0 {
            return u8::from(summary.mismatched > 0);
        }
        let problem = if summary.failed < self.options.failure_limit {
            "cannot make progress due to previous errors"
        } else if self.options.failure_limit > 1 {
            "subcommands failed"
        } else {
            "subcommand failed"
        };
        if !build.has_reached_targets {
            console.report("error", format!("rebuilding '{}': {problem}", build.file));
            return 1;
        }
        console.info(format!("build stopped: {problem}."));
        last_failure
    }
}

/// Whether this is one of the many small projects that CMake builds once and then removes.
pub fn is_compiler_check(build: &Build) -> bool {
    let is_scratch = |name: &OsStr| name == "CMakeScratch" || name == "CMakeTmp";
    matches!(&build.targets[..], [target] if target.starts_with("cmTC_"))
        && build.root().iter().any(is_scratch)
}
