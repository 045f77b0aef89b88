//! How a step is carried out, and how a build is stopped.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, PipeWriter};
use std::path::{Path, PathBuf};
use std::process::{self, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Word;

/// Carries out steps, from several threads at once.
pub trait Runner: Sync {
    /// Runs a program to its end.
    fn run(&self, invocation: Invocation, stop: &Stop) -> io::Result<ExitStatus> {
        invocation.spawn(stop)
    }

    /// Does a [`Step::Builtin`](crate::Step::Builtin), whose relative paths start from `root`.
    fn builtin(&self, arguments: &[Word], _root: &Path) -> Result<(), String> {
        Err(format!("no built-in step takes {arguments:?}"))
    }

    /// Text that changes whenever a built-in step may give other bytes.
    fn builtin_version(&self) -> &str {
        ""
    }
}

/// Starts a process for each command, and has no built-in step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Processes;

impl Runner for Processes {}

/// One program to run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Invocation<'a> {
    /// The program first.
    pub arguments: Vec<&'a str>,
    /// Where it runs.
    pub folder: PathBuf,
    /// The variables that it gets.
    pub environment: &'a [(Word, Word)],
    /// Whether it gets this process's too.
    pub inherits_environment: bool,
    /// Where its standard output goes, if not to `messages`.
    pub stdout: Option<File>,
    /// Where all else goes. `None` gives it this process's terminal.
    pub messages: Option<PipeWriter>,
    /// How long its action is expected to take.
    pub expected: std::time::Duration,
}

impl Invocation<'_> {
    /// A command with this program, folder and environment, and no arguments yet.
    pub fn bare_command(&self) -> process::Command {
        let program = self.arguments.first().copied().unwrap_or_default();
        let is_path = program.contains(std::path::is_separator);
        let mut command = process::Command::new(if is_path {
            self.folder.join(program)
        } else {
            program.into()
        });
        if !self.inherits_environment {
            // These say where scratch files go and where Windows is, and cannot change a result.
            let kept = ["TMPDIR", "TEMP", "SystemRoot"]
                .into_iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?)));
            command.env_clear().envs(kept);
        } else {
            command.env("PWD", &self.folder);
        }
        command.current_dir(&self.folder).envs(
            self.environment
                .iter()
                .map(|(name, value)| (&**name, &**value)),
        );
        command
    }

    /// Runs it as a process of its own.
    pub fn spawn(mut self, stop: &Stop) -> io::Result<ExitStatus> {
        const NOT_AN_EXECUTABLE: i32 = 8;
        let mut child = self.start().or_else(|cause| {
            // A shell runs a script that has no `#!` line itself.
            self.arguments.insert(0, "/bin/sh");
            if cfg!(unix) && cause.raw_os_error() == Some(NOT_AN_EXECUTABLE) {
                self.start()
            } else {
                Err(cause)
            }
        })?;
        drop(self);
        stop.watching(child.id(), || child.wait())
    }

    fn start(&self) -> io::Result<process::Child> {
        let mut command = self.bare_command();
        command.args(self.arguments.iter().skip(1));
        if let Some(messages) = &self.messages {
            command
                .stdin(Stdio::null())
                .stdout(messages.try_clone()?)
                .stderr(messages.try_clone()?);
            // A group of its own lets a stop reach whatever it starts.
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
        }
        if let Some(file) = &self.stdout {
            command.stdout(file.try_clone()?);
        }
        command.spawn()
    }
}

/// The processes of one build, so that they can be stopped.
#[derive(Debug, Default)]
pub struct Stop {
    is_requested: AtomicBool,
    running: Mutex<HashSet<u32>>,
}

impl Stop {
    /// Whether the build is ending, so that no further step should start.
    pub fn is_requested(&self) -> bool {
        self.is_requested.load(Ordering::SeqCst)
    }

    /// Calls `wait`. If the build is stopped meanwhile, the process `id` and its group get a signal.
    pub fn watching<T>(&self, id: u32, wait: impl FnOnce() -> T) -> T {
        self.running().insert(id);
        if self.is_requested() {
            signal(id, false);
        }
        let result = wait();
        // A shell that has gone may leave the programs that it started.
        if self.running().remove(&id) && self.is_requested() {
            signal_group(id, true);
        }
        result
    }

    pub(crate) fn request(&self, by_force: bool) {
        self.is_requested.store(true, Ordering::SeqCst);
        self.running().iter().for_each(|&id| signal(id, by_force));
    }

    fn running(&self) -> MutexGuard<'_, HashSet<u32>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(unix)]
fn signal(id: u32, by_force: bool) {
    use rustix::process::{Pid, Signal, kill_process};
    // One that has the terminal leads no group.
    if !signal_group(id, by_force)
        && let Some(process) = Pid::from_raw(id as i32)
    {
        _ = kill_process(process, if by_force { Signal::KILL } else { Signal::TERM });
    }
}

#[cfg(unix)]
fn signal_group(id: u32, by_force: bool) -> bool {
    use rustix::process::{Pid, Signal, kill_process_group};
    Pid::from_raw(id as i32).is_some_and(|group| {
        kill_process_group(group, if by_force { Signal::KILL } else { Signal::TERM }).is_ok()
    })
}

/// Windows sends Ctrl-C to the children itself. After a failure they run to their end.
#[cfg(not(unix))]
fn signal(_id: u32, _by_force: bool) {}

#[cfg(not(unix))]
fn signal_group(_id: u32, _by_force: bool) -> bool {
    false
}
