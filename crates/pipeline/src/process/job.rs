//! Runs one action's steps, and clears up after a failure. Knows nothing of other actions or of
//! the state.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, PipeWriter};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf, is_separator};

use llvm_components_preload::{Recorder, Trace};

use super::invocation::Invocation;
use super::output::OutputCollector;
use super::runner::Runner;
use super::stop::Stop;
use crate::deps::{Observation, depfile_text, take_headers};
use crate::events::{Outcome, ProcessFailure};
use crate::fs::{Entry, FileType, RootPaths, partial};
use crate::plan::{Action, ActionKind, Command, Plan, Pool, Step};

/// What all jobs of a build have in common.
#[derive(Clone, Copy)]
pub(crate) struct JobContext<'a> {
    pub plan: &'a Plan,
    /// The plan's root, made absolute.
    pub root: &'a Path,
    pub root_paths: &'a RootPaths,
    pub runner: &'a dyn Runner,
    pub vouched: &'a [String],
    /// Whether commands are observed.
    pub observes: bool,
    /// Whether the console pool gets this process's terminal.
    pub lends_terminal: bool,
    pub keeps_response_files: bool,
}

pub(crate) struct Job<'a> {
    context: JobContext<'a>,
    action: &'a Action,
    stop: &'a Stop,
    /// It is set when a program fails.
    failure: Cell<Option<ProcessFailure>>,
    recorder: Option<Recorder>,
    /// How many programs it has started.
    programs: Cell<u32>,
}

/// A file that is written under another name until it is whole.
struct Staged {
    partial: PathBuf,
    whole: PathBuf,
}

impl<'a> Job<'a> {
    pub fn new(context: JobContext<'a>, action: &'a Action, stop: &'a Stop) -> Self {
        let mut recorder = None;
        if context.observes && action.is_observable() && action.commands().next().is_some() {
            recorder = Recorder::new();
        }
        Self {
            context,
            action,
            stop,
            failure: Cell::new(None),
            recorder,
            programs: Cell::new(0),
        }
    }

    /// What was seen of its run, if that was observed. A step that needs no program always is.
    pub fn into_observation(self) -> Option<Observation> {
        let trace = match self.recorder {
            Some(recorder) => recorder.finish(self.programs.get()),
            None if self.action.commands().next().is_none() => Trace::default(),
            None => return None,
        };
        let JobContext {
            plan, root_paths, ..
        } = self.context;
        let is_local = true;
        Some(Observation::of(
            trace,
            self.action,
            plan,
            root_paths,
            self.context.vouched,
            is_local,
        ))
    }

    /// How it ended, and what it printed.
    pub fn run(&self, collector: &OutputCollector) -> (Outcome, Vec<u8>) {
        let outputs = self.action.outputs.iter();
        let outputs: Vec<PathBuf> = outputs.map(|path| self.at(path)).collect();
        let before: Vec<Option<Entry>> = outputs.iter().map(|path| Entry::at(path)).collect();
        let mut printed = Vec::new();
        let mut result = self.prepare(&outputs, &before);
        if result.is_ok() {
            result = self.run_collecting(collector, &mut printed);
        }
        self.stop.forget_left_behind();
        if let (Some(prefix), Some(depfile)) = (&self.action.header_prefix, &self.action.depfile) {
            let headers = take_headers(&mut printed, prefix);
            let text = depfile_text(&self.action.outputs[0], &headers);
            let path = self.at(depfile);
            result = result
                .and_then(|()| fs::write(&path, text).map_err(|cause| cannot_write(&path, cause)));
        }

        // A program may answer the signal by ending well, with its work half done.
        if self.stop.has_signalled() {
            result = Err("it was stopped".into());
        }

        let Err(problem) = result else {
            if let Some((path, _)) = &self.action.response_file
                && !self.context.keeps_response_files
            {
                remove(&self.at(path));
            }
            return (Outcome::Succeeded, printed);
        };
        self.remove_half_made(&outputs, &before);
        if self.stop.is_requested() {
            return (Outcome::Stopped, printed);
        }
        let process = self.failure.get();
        (Outcome::Failed { problem, process }, printed)
    }

    /// Removes what a run that did not succeed has made. As in Ninja, an action with effects keeps
    /// its outputs after a failure, so that a program whose check failed can be debugged. If it was
    /// stopped, only those stay that a person may have written. It runs again all the same.
    fn remove_half_made(&self, outputs: &[PathBuf], before: &[Option<Entry>]) {
        for (output, before) in outputs.iter().zip(before) {
            let is_ours = match self.action.kind() {
                ActionKind::Strict => true,
                // Without its manifest a build could not even try again.
                ActionKind::Generator => false,
                _ => before.is_none() && self.stop.is_requested(),
            };
            if is_ours {
                remove(output);
            }
        }
    }

    fn at(&self, path: &str) -> PathBuf {
        self.context.root.join(path)
    }

    fn prepare(&self, outputs: &[PathBuf], before: &[Option<Entry>]) -> Result<(), String> {
        // A strict action starts as in a clean build. An archiver would add to an old output, and
        // any tool would write through an old link.
        let starts_clean = self.action.kind() == ActionKind::Strict;
        for (output, entry) in outputs.iter().zip(before) {
            if entry.is_none() {
                make_folder_for(output)?;
            } else if starts_clean {
                remove(output);
            }
        }
        if let Some(depfile) = &self.action.depfile {
            let depfile = self.at(depfile);
            make_folder_for(&depfile)?;
            if starts_clean {
                remove(&depfile);
            }
        }
        if let Some((path, content)) = &self.action.response_file {
            let path = self.at(path);
            make_folder_for(&path)?;
            fs::write(&path, content.as_bytes()).map_err(|cause| cannot_write(&path, cause))?;
        }
        Ok(())
    }

    fn run_collecting(
        &self,
        collector: &OutputCollector,
        printed: &mut Vec<u8>,
    ) -> Result<(), String> {
        let has_terminal = self.context.lends_terminal && self.action.pool == Some(Pool::Console);
        if has_terminal || self.action.commands().next().is_none() {
            return self.run_guarded(None);
        }
        let pipe = collector.open();
        let pipe = pipe.map_err(|cause| format!("cannot open a pipe: {cause}"))?;
        let result = self.run_guarded(Some(&pipe));
        drop(pipe);
        collector.wait(self.stop);
        *printed = collector.take_text();
        // A stop may have cut short a background child that was still writing an output.
        if self.stop.has_stopped_left_behind() {
            return Err("it was stopped".into());
        }
        result
    }

    fn run_guarded(&self, pipe: Option<&PipeWriter>) -> Result<(), String> {
        let panic = match panic::catch_unwind(AssertUnwindSafe(|| self.run_steps(pipe))) {
            Ok(result) => return result,
            Err(panic) => panic,
        };
        let message = match panic.downcast_ref::<String>() {
            Some(message) => message,
            None => panic.downcast_ref::<&str>().copied().unwrap_or_default(),
        };
        Err(format!("its runner panicked: {message}"))
    }

    fn run_steps(&self, pipe: Option<&PipeWriter>) -> Result<(), String> {
        for step in &self.action.steps {
            if self.stop.is_requested() {
                return Err("it was stopped".into());
            }
            match step {
                Step::Builtin(arguments) => match self.context.plan.builtins_for(arguments) {
                    Some(builtins) => (builtins.run)(arguments, self.context.root)?,
                    None => return Err(format!("no built-in step takes {arguments:?}")),
                },
                Step::Run(command) => self.run_command(command, pipe)?,
            }
        }
        Ok(())
    }

    fn run_command(&self, command: &Command, pipe: Option<&PipeWriter>) -> Result<(), String> {
        let program = command.arguments.first().map_or("", |program| program);
        let cannot_run = |cause: io::Error| {
            let mut advice = "";
            if cause.kind() == io::ErrorKind::NotFound && self.at(program).is_file() {
                advice = "; the program of its #! line is missing, or that line ends in CRLF";
            }
            format!("cannot run {program}: {cause}{advice}")
        };
        // A shell tidies the spelling of a folder in the same way for `PWD`.
        let folder = self.at(command.folder.as_deref().unwrap_or_default());
        let folder: PathBuf = folder.components().collect();
        let arguments = command.arguments.iter().map(|word| &**word);
        let partial_name = command.staged.as_deref().map(partial);
        let mut invocation = Invocation::new(arguments, &folder);
        invocation.environment = &self.action.environment;
        invocation.inherits_environment = self.action.inherits_environment;
        invocation.search_path = self.context.plan.search_path.as_deref();
        invocation.expected = self.action.cost;
        invocation.recorder = self.recorder.as_ref();
        self.programs.set(self.programs.get() + 1);
        if let Some(pipe) = pipe {
            invocation.messages = Some(pipe.try_clone().map_err(cannot_run)?);
        }

        let mut staged = Vec::new();
        if let (Some(name), Some(partial_name)) = (&command.staged, &partial_name) {
            for argument in &mut invocation.arguments {
                if *argument == &**name {
                    *argument = partial_name;
                }
            }
            staged.push(Staged::start(&folder, name));
        }
        if let Some(path) = &command.stdout {
            let stdout = Staged::start(self.context.root, path);
            let file = File::create(&stdout.partial);
            invocation.stdout = Some(file.map_err(|cause| cannot_write(&stdout.partial, cause))?);
            staged.push(stdout);
        }

        let mut result = match self.context.runner.run(invocation, self.stop) {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => {
                self.failure.set(Some(ProcessFailure::Ended(status)));
                let name = program.rsplit(is_separator).next().unwrap_or(program);
                Err(format!("{name} ended with {status}"))
            }
            Err(_) if !folder.is_dir() => Err(format!("cannot enter {}", folder.display())),
            Err(cause) => {
                self.failure.set(Some(match cause.kind() {
                    std::io::ErrorKind::PermissionDenied => ProcessFailure::NotAllowed,
                    _ => ProcessFailure::NotStarted,
                }));
                Err(cannot_run(cause))
            }
        };
        for Staged { partial, whole } in staged {
            if result.is_ok() {
                result = fs::rename(&partial, &whole).map_err(|cause| cannot_write(&whole, cause));
            }
            if result.is_err() {
                remove(&partial);
            }
        }
        result
    }
}

impl Staged {
    fn start(folder: &Path, name: &str) -> Self {
        let partial = folder.join(partial(name));
        remove(&partial);
        Self {
            partial,
            whole: folder.join(name),
        }
    }
}

/// Removes a file or a link. An output may also be a device, such as `/dev/null`.
fn remove(path: &Path) {
    if Entry::at(path).is_some_and(|entry| entry.file_type != FileType::Special) {
        _ = fs::remove_file(path);
    }
}

fn make_folder_for(file: &Path) -> Result<(), String> {
    match file.parent() {
        Some(folder) if !folder.exists() => {
            fs::create_dir_all(folder).map_err(|cause| cannot_write(file, cause))
        }
        _ => Ok(()),
    }
}

fn cannot_write(path: &Path, cause: io::Error) -> String {
    format!("cannot write {}: {cause}", path.display())
}
