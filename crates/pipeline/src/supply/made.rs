//! An action's result as a value, and its way out of a build folder and into one.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use llvm_components_preload::Process;

use super::{FileKind, Fingerprint, Footprint, Task};
use crate::discover::without_steps_back;
use crate::disk::{Entry, FileType};
use crate::paths::{joined, split, text_of};
use crate::run::partial;
use crate::{Step, host};

/// All that a run of an action leaves.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Made<'a> {
    /// One for each of its outputs, in order. So a result cannot name a file.
    pub outputs: Vec<Output<'a>>,
    /// Its depfile, if it wrote one.
    pub depfile: Option<Cow<'a, [u8]>>,
    /// What it printed.
    pub printed: Cow<'a, [u8]>,
    /// How long it took.
    pub took: Duration,
}

/// One output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output<'a> {
    /// The bytes of a file.
    File(Cow<'a, [u8]>),
    /// The bytes of a file that can be run.
    Program(Cow<'a, [u8]>),
    /// The text of a symbolic link.
    Link(Cow<'a, str>),
}

/// A run that has succeeded on this machine.
#[derive(Debug)]
#[non_exhaustive]
pub struct FinishedRun {
    /// The action.
    pub task: Task,
    /// Why its result must not be kept. Its footprint and its outputs then mean nothing.
    pub refusal: Option<String>,
    /// The programs that ran.
    pub processes: Vec<Process>,
    /// What it turned out to depend on.
    pub footprint: Footprint,
    /// The size of its outputs together, in bytes.
    pub size: u64,
    pub(crate) outputs: Vec<Written>,
    /// The result without its outputs, which stay on disk until they are wanted.
    pub(crate) rest: Made<'static>,
}

/// What an output was when its action ended.
#[derive(Debug)]
pub(crate) enum Written {
    Regular(Fingerprint),
    Link(String),
}

impl FinishedRun {
    /// Reads the result. `None` if an output has changed since.
    pub fn read(&self) -> Option<Made<'static>> {
        let mut made = self.rest.clone();
        for (path, written) in self.task.action.outputs.iter().zip(&self.outputs) {
            let file = match written {
                Written::Regular(file) => file,
                Written::Link(text) => {
                    made.outputs.push(Output::Link(text.clone().into()));
                    continue;
                }
            };
            let bytes = fs::read(self.task.root.join(&**path)).ok()?;
            if Fingerprint::digest_of(&bytes) != file.digest {
                return None;
            }
            made.outputs.push(match file.kind {
                FileKind::Program => Output::Program(bytes.into()),
                _ => Output::File(bytes.into()),
            });
        }
        Some(made)
    }
}

impl Made<'_> {
    /// Puts the outputs and the depfile where the task's action would have.
    pub(super) fn write(&self, task: &Task) -> io::Result<()> {
        let action = &task.action;
        if self.outputs.len() != action.outputs.len() {
            return Err(io::Error::other("it has another number of outputs"));
        }
        for (path, output) in action.outputs.iter().zip(&self.outputs) {
            if let Output::Link(text) = output
                && !could_link(task, path, text)
            {
                return Err(io::Error::other(format!("{path} would lead to {text}")));
            }
            replace(&task.root, path, output)?;
        }
        let Some(path) = &action.depfile else {
            return Ok(());
        };
        match &self.depfile {
            Some(text) => replace(&task.root, path, &Output::File(Cow::Borrowed(text))),
            None => {
                check_is_replaceable(&task.root.join(&**path))?;
                _ = fs::remove_file(task.root.join(&**path));
                Ok(())
            }
        }
    }
}

/// A link from elsewhere must lead to an input of its action, or to a path that a step names.
fn could_link(task: &Task, link: &str, text: &str) -> bool {
    let root = text_of(&task.root);
    let whole = |folder: &str, path: &str| without_steps_back(&joined(folder, path));
    let link = joined(&root, link);
    let target = whole(split(&link).0, text);
    let is_named = |step: &Step| match step {
        Step::Builtin(words) => words.iter().any(|word| &**word == text),
        Step::Run(command) => command.arguments.iter().any(|word| &**word == text),
    };
    let mut inputs = task.action.inputs.iter();
    inputs.any(|input| whole(&root, input) == target) || task.action.steps.iter().any(is_named)
}

/// An output may also be a device, such as `/dev/null`.
fn check_is_replaceable(path: &Path) -> io::Result<()> {
    match Entry::at(path).map(|entry| entry.file_type) {
        Some(FileType::Special | FileType::Folder) => {
            Err(io::Error::other(format!("{} is no file", path.display())))
        }
        _ => Ok(()),
    }
}

/// The file is whole or as it was, and shares nothing with any other.
fn replace(root: &Path, path: &str, output: &Output) -> io::Result<()> {
    let whole = root.join(path);
    let partial = root.join(partial(path));
    check_is_replaceable(&whole)?;
    let mut result = create(&partial, output);
    if result.is_err() {
        // Its folder is missing, or a build that was killed has left this file.
        fs::create_dir_all(whole.parent().unwrap_or(root))?;
        _ = fs::remove_file(&partial);
        result = create(&partial, output);
    }
    let result = result.and_then(|()| fs::rename(&partial, &whole));
    if result.is_err() {
        _ = fs::remove_file(&partial);
    }
    result
}

fn create(path: &Path, output: &Output) -> io::Result<()> {
    match output {
        Output::File(bytes) => fs::File::create_new(path)?.write_all(bytes),
        Output::Program(bytes) => host::create_program(path)?.write_all(bytes),
        Output::Link(text) => host::create_link(text, path),
    }
}
