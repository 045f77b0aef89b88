//! Starts one program as a shell would.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, PipeWriter};
use std::path::{Path, PathBuf, is_separator};
use std::process::{self, ExitStatus, Stdio};
use std::time::Duration;

use crate::disk::FileType;
use crate::plan::declared;
use crate::{Stop, Word};

/// These say where scratch files go and where Windows is, and cannot change a result.
const ALWAYS_INHERITED: [&str; 3] = ["TMPDIR", "TEMP", "SystemRoot"];

/// `ENOEXEC`, on every Unix.
const NOT_AN_EXECUTABLE: i32 = 8;

/// One program to run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Invocation<'a> {
    /// The program first, as it was written.
    pub arguments: Vec<&'a str>,
    /// Where it runs.
    pub folder: PathBuf,
    /// The variables that it gets.
    pub environment: &'a [(Word, Word)],
    /// Whether it gets this process's too.
    pub inherits_environment: bool,
    /// What stands for this process's `PATH` in the search for the program.
    pub search_path: Option<&'a OsStr>,
    /// Where its standard output goes, if not to `messages`.
    pub stdout: Option<File>,
    /// Where all else goes. `None` gives it this process's terminal.
    pub messages: Option<PipeWriter>,
    /// How long its action is expected to take.
    pub expected: Duration,
}

impl<'a> Invocation<'a> {
    /// A program that runs in `folder` with this process's environment and terminal.
    pub fn new(arguments: impl IntoIterator<Item = &'a str>, folder: impl Into<PathBuf>) -> Self {
        Self {
            arguments: arguments.into_iter().collect(),
            folder: folder.into(),
            environment: &[],
            inherits_environment: true,
            search_path: None,
            stdout: None,
            messages: None,
            expected: Duration::ZERO,
        }
    }

    /// The file that would be run now, as seen from the folder. It is the bare name if no folder
    /// of `PATH` has it.
    pub fn program(&self) -> PathBuf {
        let name = self.arguments.first().copied().unwrap_or_default();
        if name.contains(is_separator) {
            return name.into();
        }
        let search_path = match (declared(self.environment, "PATH"), self.search_path) {
            (Some(path), _) => Some(path.into()),
            (None, _) if !self.inherits_environment => None,
            (None, Some(path)) => Some(path.to_owned()),
            (None, None) => std::env::var_os("PATH"),
        };
        let Some(search_path) = search_path else {
            return name.into();
        };
        for candidate in candidates_on_path(name, &search_path) {
            if let Ok(metadata) = self.folder.join(&candidate).metadata()
                && FileType::of(&metadata) == FileType::Program
            {
                return candidate;
            }
        }
        name.into()
    }

    /// A command with this program, folder and environment, and no arguments yet.
    pub fn bare_command(&self) -> process::Command {
        let mut command = match self.arguments.first() {
            // The system searches this process's own `PATH` as a shell would, at no cost here.
            Some(name) if self.has_own_search_path() => self.command_for(Path::new(name)),
            _ => self.command_for(&self.program()),
        };
        #[cfg(unix)]
        if let Some(name) = self.arguments.first() {
            std::os::unix::process::CommandExt::arg0(&mut command, name);
        }
        self.set_place(&mut command);
        command
    }

    fn has_own_search_path(&self) -> bool {
        let is_own = |path: &OsStr| std::env::var_os("PATH").as_deref() == Some(path);
        self.inherits_environment
            && declared(self.environment, "PATH").is_none()
            && self.search_path.is_none_or(is_own)
    }

    /// On Unix a relative program is found from the new folder, and a script gets that spelling as
    /// its `$0`. Windows would look from the old one.
    fn command_for(&self, program: &Path) -> process::Command {
        if cfg!(unix) || program.parent() == Some(Path::new("")) {
            process::Command::new(program)
        } else {
            process::Command::new(self.folder.join(program))
        }
    }

    fn set_place(&self, command: &mut process::Command) {
        command.current_dir(&self.folder);
        if !self.inherits_environment {
            command.env_clear();
            for name in ALWAYS_INHERITED {
                if let Some(value) = std::env::var_os(name) {
                    command.env(name, value);
                }
            }
        } else if std::env::var_os("PWD").as_deref() != Some(self.folder.as_os_str()) {
            command.env("PWD", &self.folder);
        }
        for (name, value) in self.environment {
            command.env(&**name, &**value);
        }
    }

    /// Runs it as a process of its own.
    pub fn spawn(self, stop: &Stop) -> io::Result<ExitStatus> {
        let mut child = match self.start(self.bare_command()) {
            // A shell runs a script that has no `#!` line itself.
            Err(cause) if cfg!(unix) && cause.raw_os_error() == Some(NOT_AN_EXECUTABLE) => {
                let mut shell = process::Command::new("/bin/sh");
                shell.arg(self.program());
                self.set_place(&mut shell);
                self.start(shell)?
            }
            other => other?,
        };
        drop(self);
        stop.watching(child.id(), || child.wait())
    }

    fn start(&self, mut command: process::Command) -> io::Result<process::Child> {
        command.args(self.arguments.iter().skip(1));
        if let Some(messages) = &self.messages {
            command.stdin(Stdio::null());
            command.stdout(messages.try_clone()?);
            command.stderr(messages.try_clone()?);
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

/// The paths at which a shell looks for a bare name, in order.
pub(crate) fn candidates_on_path(name: &str, search_path: &OsStr) -> impl Iterator<Item = PathBuf> {
    std::env::split_paths(search_path).map(move |folder| {
        // An empty entry stands for the working folder.
        if folder.as_os_str().is_empty() {
            Path::new(".").join(name)
        } else {
            folder.join(name)
        }
    })
}
