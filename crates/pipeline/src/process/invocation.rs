//! Starts one program as a shell would.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, PipeWriter};
use std::path::{Path, PathBuf, is_separator};
use std::process::{self, ExitStatus, Stdio};
use std::time::Duration;

use llvm_components_preload::{Child, Launch, Recorder};

use super::stop::Stop;
use crate::fs::{FileType, Word, candidates_on_path};
use crate::host;
use crate::plan::{declared, search_path_in, variable_in};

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
    /// What records the run, if it is to be observed. [`spawn`](Self::spawn) sees to that. A
    /// program that is started in another way counts as not observed.
    pub recorder: Option<&'a Recorder>,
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
            recorder: None,
        }
    }

    /// The file that would be run now, as seen from the folder. It is the bare name if no folder
    /// of `PATH` has it.
    pub fn program(&self) -> PathBuf {
        let name = self.arguments.first().copied().unwrap_or_default();
        if name.contains(is_separator) {
            return name.into();
        }
        let search_path = search_path_in(
            self.environment,
            self.inherits_environment,
            self.search_path,
        );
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

    /// The value of a variable as the program gets it.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        variable_in(self.environment, self.inherits_environment, name)
    }

    /// A command with this program, folder and environment, and no arguments yet.
    pub fn bare_command(&self) -> process::Command {
        let name = self.arguments.first().copied().unwrap_or_default();
        // The system searches this process's own `PATH` as a shell would, at no cost here.
        let program = if self.has_own_search_path() {
            name.into()
        } else {
            self.program()
        };
        let mut command = host::command(&program, name, &self.folder);
        self.set_folder_and_environment(&mut command);
        command
    }

    fn has_own_search_path(&self) -> bool {
        let is_own = |path: &OsStr| std::env::var_os("PATH").as_deref() == Some(path);
        self.inherits_environment
            && declared(self.environment, "PATH").is_none()
            && self.search_path.is_none_or(is_own)
    }

    fn set_folder_and_environment(&self, command: &mut process::Command) {
        command.current_dir(&self.folder);
        if !self.inherits_environment {
            command.env_clear();
        }
        command.envs(self.own_variables());
    }

    /// The variables that it gets besides any that it inherits.
    fn own_variables(&self) -> Vec<(OsString, OsString)> {
        let mut variables = Vec::new();
        if !self.inherits_environment {
            for name in host::ALWAYS_INHERITED {
                if let Some(value) = std::env::var_os(name) {
                    variables.push((name.into(), value));
                }
            }
        } else if std::env::var_os("PWD").as_deref() != Some(self.folder.as_os_str()) {
            variables.push(("PWD".into(), self.folder.clone().into()));
        }
        for (name, value) in self.environment {
            variables.push((OsString::from(&**name), OsString::from(&**value)));
        }
        variables
    }

    /// `None` if it cannot be observed. A start that fails is also left to the plain
    /// way, which knows what to try next.
    fn start_observed(&self, recorder: &Recorder) -> Option<Child> {
        let program = self.program();
        if program.parent() == Some(Path::new("")) {
            return None;
        }
        let mut launch = Launch::new(program, self.arguments.iter().copied(), &self.folder);
        launch.messages = Some(self.messages.as_ref()?);
        launch.stdout = self.stdout.as_ref();
        if !self.inherits_environment {
            launch.environment.clear();
        }
        for (name, value) in self.own_variables() {
            match launch
                .environment
                .iter_mut()
                .find(|(other, _)| *other == name)
            {
                Some((_, old)) => *old = value,
                None => launch.environment.push((name, value)),
            }
        }
        recorder.start(&launch).ok()?
    }

    /// Runs it as a process of its own.
    pub fn spawn(self, stop: &Stop) -> io::Result<ExitStatus> {
        if let Some(recorder) = self.recorder
            && let Some(child) = self.start_observed(recorder)
        {
            drop(self);
            let (status, cpu_time) = stop.watching(child.id(), || child.wait())?;
            recorder.add_cpu_time(cpu_time);
            return Ok(status);
        }
        let mut child = match self.start(self.bare_command()) {
            Ok(child) => child,
            Err(cause) => {
                let mut shell = host::shell_for(&self.program(), &cause).ok_or(cause)?;
                self.set_folder_and_environment(&mut shell);
                self.start(shell)?
            }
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
            host::set_apart(&mut command);
        }
        if let Some(file) = &self.stdout {
            command.stdout(file.try_clone()?);
        }
        command.spawn()
    }
}
