//! An action's result as a value, and its way out of a build folder and into one.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path};
use std::time::Duration;

use llvm_components_support::{clean_path, replace_through};

use super::action_context::Task;
use super::input_set::{FileDigest, FileKind, InputSet};
use crate::deps::{Program, Uncacheable};
use crate::fs::{Entry, FileType, Word, is_own_name, joined, partial, split, text_of};
use crate::host;
use crate::plan::Step;

/// All that a run of an action leaves.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ActionResult<'a> {
    /// One for each of its outputs, in order.
    pub outputs: Vec<Output<'a>>,
    /// What else it wrote in the build folder. A folder comes before what is in it.
    pub side_outputs: Vec<SideOutput<'a>>,
    /// Its depfile, if it wrote one.
    pub depfile: Option<Cow<'a, [u8]>>,
    /// What it printed.
    pub printed: Cow<'a, [u8]>,
    /// How long it took.
    pub took: Duration,
    /// How much CPU time it took.
    pub cpu_time: Duration,
}

/// A file or a folder that a run made in the build folder without declaring it, such as a `.dwo`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SideOutput<'a> {
    /// Its path from the root.
    pub path: Word,
    /// `None` for a folder. It is never a link.
    pub content: Option<Output<'a>>,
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

impl Output<'_> {
    /// The bytes of a file, or the text of a link.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::File(bytes) | Self::Program(bytes) => bytes,
            Self::Link(text) => text.as_bytes(),
        }
    }

    fn to_owned(&self) -> Output<'static> {
        match self {
            Self::File(bytes) => Output::File(bytes.to_vec().into()),
            Self::Program(bytes) => Output::Program(bytes.to_vec().into()),
            Self::Link(text) => Output::Link(text.to_string().into()),
        }
    }
}

/// A run that has succeeded on this machine.
#[derive(Debug)]
#[non_exhaustive]
pub struct FinishedRun {
    /// The action.
    pub task: Task,
    /// Why its result must not be kept. Its input set and its outputs then mean nothing.
    pub uncacheable: Option<Uncacheable>,
    /// The programs that ran.
    pub programs: Vec<Program>,
    /// What it turned out to depend on.
    pub input_set: InputSet,
    /// The size of its outputs together, in bytes.
    pub size: u64,
    pub(crate) outputs: Vec<OutputDigest>,
    /// `None` stands for a folder.
    pub(crate) side_outputs: Vec<(Word, Option<OutputDigest>)>,
    /// The result without its outputs, which stay on disk until they are wanted.
    pub(crate) rest: ActionResult<'static>,
}

/// What an output was when its action ended.
#[derive(Debug, PartialEq)]
pub(crate) enum OutputDigest {
    Regular(FileKind, [u8; 16]),
    Link(String),
}

impl OutputDigest {
    pub fn of(output: &Output) -> Self {
        match output {
            Output::File(bytes) => Self::Regular(FileKind::File, FileDigest::digest_of(bytes)),
            Output::Program(bytes) => {
                Self::Regular(FileKind::Program, FileDigest::digest_of(bytes))
            }
            Output::Link(text) => Self::Link(text.to_string()),
        }
    }

    /// `None` if the file at `path` has changed since.
    fn read(&self, path: &Path) -> Option<Output<'static>> {
        let output = match self {
            Self::Link(text) => Output::Link(text.clone().into()),
            Self::Regular(FileKind::Program, _) => Output::Program(fs::read(path).ok()?.into()),
            Self::Regular(..) => Output::File(fs::read(path).ok()?.into()),
        };
        if Self::of(&output) != *self {
            return None;
        }
        Some(output)
    }
}

impl FinishedRun {
    pub(crate) fn new(task: Task) -> Self {
        Self {
            task,
            uncacheable: None,
            programs: Vec::new(),
            input_set: InputSet::default(),
            size: 0,
            outputs: Vec::new(),
            side_outputs: Vec::new(),
            rest: ActionResult::default(),
        }
    }

    /// How much CPU time it took.
    pub fn cpu_time(&self) -> Duration {
        self.rest.cpu_time
    }

    /// Reads the result. `None` if an output has changed since.
    pub fn read(&self) -> Option<ActionResult<'static>> {
        let root = &self.task.root;
        let mut result = self.rest.clone();
        for (path, digest) in self.task.action.outputs.iter().zip(&self.outputs) {
            result.outputs.push(digest.read(&root.join(&**path))?);
        }
        for (path, digest) in &self.side_outputs {
            let mut content = None;
            if let Some(digest) = digest {
                content = Some(digest.read(&root.join(&**path))?);
            }
            let path = path.clone();
            result.side_outputs.push(SideOutput { path, content });
        }
        Some(result)
    }
}

impl ActionResult<'_> {
    /// The outputs and the side outputs that are files.
    pub fn files(&self) -> impl Iterator<Item = &Output<'_>> {
        let side_files = self.side_outputs.iter().flat_map(|side| &side.content);
        self.outputs.iter().chain(side_files)
    }

    pub(super) fn to_owned(&self) -> ActionResult<'static> {
        let mut owned = ActionResult {
            outputs: self.outputs.iter().map(Output::to_owned).collect(),
            side_outputs: Vec::new(),
            depfile: self.depfile.as_ref().map(|text| text.to_vec().into()),
            printed: self.printed.to_vec().into(),
            took: self.took,
            cpu_time: self.cpu_time,
        };
        for side in &self.side_outputs {
            owned.side_outputs.push(SideOutput {
                path: side.path.clone(),
                content: side.content.as_ref().map(Output::to_owned),
            });
        }
        owned
    }

    /// Puts the outputs and the depfile where the task's action would have.
    pub(crate) fn write(&self, task: &Task) -> io::Result<()> {
        let action = &task.action;
        if self.outputs.len() != action.outputs.len() {
            return Err(io::Error::other("it has another number of outputs"));
        }
        for side in &self.side_outputs {
            side.write(&task.root)?;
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

impl SideOutput<'_> {
    fn write(&self, root: &Path) -> io::Result<()> {
        let path = &*self.path;
        if !stays_inside(root, path) || matches!(self.content, Some(Output::Link(_))) {
            let problem = format!("{path} is no plain file of the build folder");
            return Err(io::Error::other(problem));
        }
        match &self.content {
            Some(output) => replace(root, path, output),
            None => fs::create_dir_all(root.join(path)),
        }
    }
}

/// Whether a path from elsewhere leads straight down from the root, through no link, and to no file
/// of a build tool's own.
fn stays_inside(root: &Path, path: &str) -> bool {
    let mut whole = root.to_owned();
    for part in Path::new(path).components() {
        let Component::Normal(name) = part else {
            return false;
        };
        whole.push(name);
        if is_own_name(&name.to_string_lossy()) || whole.is_symlink() {
            return false;
        }
    }
    !path.is_empty()
}

/// A link from elsewhere must lead to an input of its action, or to a path that a step names.
fn could_link(task: &Task, link: &str, text: &str) -> bool {
    let root = text_of(&task.root);
    let whole = |folder: &str, path: &str| clean_path(&joined(folder, path));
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
    replace_through(&partial, &whole, || {
        create(&partial, output).or_else(|_| {
            fs::create_dir_all(whole.parent().unwrap_or(root))?;
            create(&partial, output)
        })
    })
}

fn create(path: &Path, output: &Output) -> io::Result<()> {
    match output {
        Output::File(bytes) => fs::File::create_new(path)?.write_all(bytes),
        Output::Program(bytes) => host::create_program(path)?.write_all(bytes),
        Output::Link(text) => host::create_link(text, path),
    }
}
