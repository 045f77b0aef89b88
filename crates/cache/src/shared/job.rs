//! Turns an action into a job for a worker.

use std::collections::HashMap;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use llvm_components_pipeline::{
    Command, FileKind, Fingerprint, Footprint, Step, Task, Word, files_of_program,
};
use llvm_components_remote::Job;

use super::input_root::{Digests, InputRoot, text_of};
use crate::probe::Habits;
use crate::reading::variables_of;
use crate::roots::Roots;
use crate::rules::{Tool, arguments_of, records_working_folder, tool_of, working_folder};
use crate::warnings::locked;
use crate::{Remote, Tools};

/// An image has these. Some workers mount them on empty folders of the input root.
const IMAGE_FOLDERS: [&str; 4] = ["/usr", "/lib", "/lib64", "/bin"];

/// The loader finds libraries by the first, and clang takes some defaults from the others.
const SYSTEM_FILES: [&str; 5] = [
    "/etc/ld.so.cache",
    "/etc/os-release",
    "/etc/lsb-release",
    "/etc/debian_version",
    "/etc/redhat-release",
];

const ENV: &str = "/usr/bin/env";

/// A worker that takes this long, and twenty times an action's guessed cost, is given up on.
const PATIENCE: Duration = Duration::from_secs(300);

/// An action that a worker can run: one command, which writes below its working folder.
pub(super) struct Shape<'a> {
    task: &'a Task,
    pub command: &'a Command,
    /// Its working folder, as a path below the root.
    folder: PathBuf,
}

impl<'a> Shape<'a> {
    pub fn of(task: &'a Task, tools: Tools) -> Option<Self> {
        let [Step::Run(command)] = &task.action.steps[..] else {
            return None;
        };
        let folder = working_folder(command, task);
        let shape = Self {
            task,
            command,
            folder: folder.strip_prefix(&task.root).ok()?.to_owned(),
        };
        let action = &task.action;
        let mut written = action.outputs.iter().chain(&action.depfile);
        if !cfg!(unix) || command.is_launcher || written.any(|path| shape.output(path).is_none()) {
            return None;
        }
        // A worker with an image runs in a folder of its own choosing, and no worker has `PWD`.
        let roots = Roots::of(task);
        let has_other_folder = tools == Tools::Image || roots.written != roots.real;
        let arguments = arguments_of(command, action);
        if has_other_folder && shape.compiles() && records_working_folder(&arguments, &roots) {
            return None;
        }
        Some(shape)
    }

    fn compiles(&self) -> bool {
        tool_of(self.command) == Tool::Compiler
    }

    /// The path of something that the action writes, from its working folder.
    pub fn output(&self, path: &str) -> Option<String> {
        let whole = self.task.root.join(path);
        let rest = whole.strip_prefix(self.task.root.join(&self.folder)).ok()?;
        if !rest
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            return None;
        }
        Some(rest.to_str()?.to_owned())
    }

    /// The outputs and the depfile, but for one that is the command's standard output.
    pub fn files_to_fetch(&self) -> Vec<&'a Word> {
        let action = &self.task.action;
        let written = action.outputs.iter().chain(&action.depfile);
        written
            .filter(|path| Some(*path) != self.command.stdout.as_ref())
            .collect()
    }

    /// The command line, with the path of the program that was found for it.
    fn arguments(&self, footprint: &Footprint) -> Vec<Word> {
        let mut arguments = self.command.arguments.clone();
        if let Some(program) = footprint.tools.first()
            && !arguments[0].contains('/')
        {
            arguments[0] = self.task.root.join(&*program.path).to_string_lossy().into();
        }
        arguments
    }

    /// This reads and hashes files.
    pub fn job(
        &self,
        footprint: &Footprint,
        habits: &Habits,
        settings: &Remote,
        digests: Digests,
    ) -> io::Result<Job> {
        let root = &self.task.root;
        let mut job = Job::default();
        let mut inputs = InputRoot::new(digests);
        if settings.tools == Tools::Image {
            for folder in IMAGE_FOLDERS {
                inputs.tree.add_folder(folder);
            }
            job.environment.extend(variables_of(&self.task.action));
        } else {
            job.arguments = self.add_tools(footprint, habits, &mut inputs)?;
        }
        job.arguments.extend(
            self.arguments(footprint)
                .iter()
                .map(|word| word.to_string()),
        );

        for file in footprint.inputs.iter().chain(&footprint.headers) {
            if is_sent(file, settings.tools) {
                inputs.add_known_file(root, file)?;
            }
        }
        if let Some((path, content)) = &self.task.action.response_file {
            inputs.add_text(&root.join(&**path), content)?;
        }
        inputs.tree.add_folder("/tmp");
        job.folder = text_of(&inputs.add_folder(&root.join(&self.folder))?)?.to_owned();
        job.inputs = inputs.tree;
        job.outputs.extend(
            self.files_to_fetch()
                .iter()
                .filter_map(|path| self.output(path)),
        );
        job.platform = settings.platform.clone();
        job.patience = PATIENCE + 20 * self.task.action.cost;
        Ok(job)
    }

    /// Returns the words that go before the command line.
    ///
    /// A worker that does not take the input root for `/`, or that mounts an image over it, would
    /// run its own tool at the same path. So the command is started through a copy of `env` beside
    /// the tool, where no image has one. That also keeps the worker's variables from it.
    fn add_tools(
        &self,
        footprint: &Footprint,
        habits: &Habits,
        inputs: &mut InputRoot,
    ) -> io::Result<Vec<String>> {
        let root = &self.task.root;
        for tool in &footprint.tools {
            inputs.add_known_file(root, tool)?;
        }
        let program = footprint.tools.first().ok_or(io::ErrorKind::NotFound)?;
        let program = inputs.follow(&root.join(&*program.path), 0)?;
        for file in loaded_with(&program)
            .iter()
            .chain(&*loaded_with(Path::new(ENV)))
        {
            inputs.add_system_file(file)?;
        }
        for file in SYSTEM_FILES
            .iter()
            .map(Path::new)
            .chain(habits.marker.as_deref())
        {
            inputs.add_system_file(file)?;
        }
        for folder in &habits.folders {
            inputs.add_folder(Path::new(&**folder))?;
        }
        let starter = program.with_file_name(".llvm-components").join("env");
        inputs.add_copy(Path::new(ENV), &starter)?;

        let mut words = vec![text_of(&starter)?.to_owned(), "-i".into()];
        for (name, value) in variables_of(&self.task.action) {
            words.push(format!("{name}={value}"));
        }
        Ok(words)
    }
}

/// Whether an input or a header goes in the input root.
pub(super) fn is_sent(file: &Fingerprint, tools: Tools) -> bool {
    matches!(file.kind, FileKind::File | FileKind::Program) && !is_in_image(&file.path, tools)
}

pub(super) fn is_in_image(path: &str, tools: Tools) -> bool {
    tools == Tools::Image
        && IMAGE_FOLDERS
            .iter()
            .any(|folder| Path::new(path).starts_with(folder))
}

/// A program's libraries and its loader.
fn loaded_with(program: &Path) -> Arc<[PathBuf]> {
    type Known = HashMap<PathBuf, Arc<[PathBuf]>>;
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);

    let mut known = locked(&KNOWN);
    let files = known.entry(program.to_owned());
    files
        .or_insert_with(|| files_of_program(program).into())
        .clone()
}
