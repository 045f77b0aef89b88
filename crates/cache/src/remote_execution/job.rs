//! Turns an action into a job for a worker.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use llvm_components_compiler::{CompilerDefaults, can_run_elsewhere};
use llvm_components_pipeline::{
    Action, Command, FileKind, InputSet, Step, Task, Trust, Word, files_of_program,
};
use llvm_components_preload::{LIBRARY, TRACE_VARIABLE};
use llvm_components_remote::Job;
use parking_lot::Mutex;

use super::input_root::{DigestCache, InputRoot, text_of};
use crate::config::{Remote, WorkerTools};
use crate::key::{LANGUAGE_VARIABLES, is_personal};

/// An image has these. Some workers mount them on empty folders of the input root.
const IMAGE_FOLDERS: [&str; 4] = ["/usr", "/lib", "/lib64", "/bin"];

/// The loader finds libraries by this, unseen.
const LOADERS_CACHE: &str = "/etc/ld.so.cache";

/// What observes a command, and what that writes. Both are in its working folder.
const LIBRARY_FILE: &str = ".llvm-components-library.so";
const TRACE_FILE: &str = ".llvm-components-trace";

const ENV: &str = "/usr/bin/env";

/// A worker that takes this long, and twenty times an action's guessed cost, is given up on.
const PATIENCE: Duration = Duration::from_secs(300);

/// What a worker is given.
pub(super) struct SentInputs {
    /// The files whose content it has.
    pub input_set: InputSet,
    /// The real path of all that is in its tree.
    pub places: HashSet<PathBuf>,
    pub variables: BTreeSet<String>,
}

/// An action that a worker can run: one command, which writes below its working folder.
pub(super) struct RemoteAction<'a> {
    task: &'a Task,
    pub command: &'a Command,
    /// Its working folder, which is below the root.
    pub folder: PathBuf,
}

impl<'a> RemoteAction<'a> {
    pub fn of(task: &'a Task) -> Option<Self> {
        let action = &task.action;
        let [Step::Run(command)] = &action.steps[..] else {
            return None;
        };
        let folder = command.folder.as_deref().unwrap_or_default();
        let remote_action = Self {
            task,
            command,
            folder: task.root.join(folder).components().collect(),
        };
        // An unknown program may do there what it was meant to do here.
        let may_go = can_run_elsewhere(command, action)
            || (action.trust == Trust::Vouched && !command.is_launcher);
        let mut written = action.outputs.iter().chain(&action.depfile);
        if !may_go
            || !remote_action.folder.starts_with(&task.root)
            || action.header_prefix.is_some()
            || written.any(|path| remote_action.output(path).is_none())
        {
            return None;
        }
        Some(remote_action)
    }

    /// The path of something that the action writes, from its working folder.
    fn output(&self, path: &str) -> Option<String> {
        let whole = self.task.root.join(path);
        let rest = whole.strip_prefix(&self.folder).ok()?;
        let is_name = |part| matches!(part, Component::Normal(_));
        if !rest.components().all(is_name) {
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
    fn arguments(&self, input_set: &InputSet) -> Vec<Word> {
        let mut arguments = self.command.arguments.clone();
        if let Some(program) = input_set.tools.first()
            && !arguments[0].contains('/')
        {
            arguments[0] = self.task.root.join(&*program.path).to_string_lossy().into();
        }
        arguments
    }

    /// This reads and hashes files. The job's last output is its trace.
    pub fn job(
        &self,
        input_set: InputSet,
        defaults: &CompilerDefaults,
        settings: &Remote,
        digests: &DigestCache,
    ) -> io::Result<(Job, SentInputs)> {
        let root = &self.task.root;
        let mut job = Job::default();
        let mut inputs = InputRoot::new(digests);
        let declared = input_set.inputs.iter();
        let declared = declared.map(|file| (&file.path, file.kind, file.digest));
        let guessed = input_set.dependencies.iter();
        let guessed = guessed.map(|file| (&file.subject, file.file_kind, file.digest));
        for (path, kind, digest) in declared.chain(guessed) {
            let location = root.join(&**path);
            match kind {
                _ if is_in_image(path, settings.tools) => {}
                FileKind::File | FileKind::Program => {
                    inputs.add_known_file(&location, kind, digest)?
                }
                FileKind::Other if location.is_dir() => _ = inputs.add_folder(&location)?,
                _ => {}
            }
        }
        if let Some((path, content)) = &self.task.action.response_file {
            inputs.add_bytes(&root.join(&**path), content.as_bytes())?;
        }
        inputs.add_bytes(&self.folder.join(LIBRARY_FILE), LIBRARY)?;
        inputs.add_folder(Path::new("/tmp"))?;
        if settings.tools == WorkerTools::Image {
            for folder in IMAGE_FOLDERS {
                inputs.tree.add_folder(folder);
            }
            job.arguments.push(ENV.into());
        } else {
            job.arguments
                .push(self.add_tools(&input_set, defaults, &mut inputs)?);
        }

        // `env` keeps the worker's variables from the command, and the library from all else.
        let variables = variables_of(&self.task.action, defaults);
        job.arguments.push("-i".into());
        for (name, value) in &variables {
            job.arguments.push(format!("{name}={value}"));
        }
        job.arguments.push(format!("LD_PRELOAD=./{LIBRARY_FILE}"));
        job.arguments.push(format!("{TRACE_VARIABLE}={TRACE_FILE}"));
        for word in self.arguments(&input_set) {
            job.arguments.push(word.to_string());
        }

        job.folder = text_of(&inputs.add_folder(&self.folder)?)?.to_owned();
        job.inputs = inputs.tree;
        for path in self.files_to_fetch() {
            job.outputs.extend(self.output(path));
        }
        job.outputs.push(TRACE_FILE.into());
        job.platform = settings.platform.clone();
        job.patience = PATIENCE + 20 * self.task.action.cost;
        let sent = SentInputs {
            input_set,
            places: inputs.places,
            variables: variables.into_keys().collect(),
        };
        Ok((job, sent))
    }

    /// Returns the program that starts the command.
    ///
    /// A worker that does not take the input root for `/`, or that mounts an image over it, would
    /// run its own tool at the same path. So the command is started through a copy of `env` beside
    /// the tool, where no image has one.
    fn add_tools(
        &self,
        input_set: &InputSet,
        defaults: &CompilerDefaults,
        inputs: &mut InputRoot,
    ) -> io::Result<String> {
        let root = &self.task.root;
        for tool in &input_set.tools {
            inputs.add_known_file(&root.join(&*tool.path), tool.kind, tool.digest)?;
        }
        let program = input_set.tools.first().ok_or(io::ErrorKind::NotFound)?;
        let program = inputs.follow(&root.join(&*program.path), 0)?;
        let others = defaults.programs.iter().map(PathBuf::as_path);
        for program in others.chain([&program, Path::new(ENV)]) {
            for file in loaded_with(program).iter() {
                inputs.add_system_file(file)?;
            }
        }
        inputs.add_system_file(Path::new(LOADERS_CACHE))?;
        for folder in &defaults.listed {
            inputs.add_listing(folder)?;
        }
        let starter = program.with_file_name(".llvm-components").join("env");
        inputs.add_copy(Path::new(ENV), &starter)?;
        Ok(text_of(&starter)?.to_owned())
    }
}

/// The variables that a worker gets: those that the action declares, and those that its compiler is
/// known to ask for. No other leaves this machine.
fn variables_of(action: &Action, defaults: &CompilerDefaults) -> BTreeMap<String, String> {
    let mut names: Vec<&str> = action.environment.iter().map(|(name, _)| &**name).collect();
    names.extend(defaults.variables.iter().map(String::as_str));
    names.retain(|name| !is_personal(name));
    names.extend(LANGUAGE_VARIABLES);
    names.extend(["PATH", "LD_LIBRARY_PATH"]);
    let mut variables = BTreeMap::new();
    for name in names {
        if let Some(value) = action.variable(name) {
            variables.insert(name.to_owned(), value.to_string_lossy().into_owned());
        }
    }
    variables
}

pub(super) fn is_in_image(path: &str, tools: WorkerTools) -> bool {
    tools == WorkerTools::Image
        && IMAGE_FOLDERS
            .iter()
            .any(|folder| Path::new(path).starts_with(folder))
}

/// A program's libraries and its loader.
fn loaded_with(program: &Path) -> Arc<[PathBuf]> {
    type Known = HashMap<PathBuf, Arc<[PathBuf]>>;
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);

    let mut known = KNOWN.lock();
    let files = known.entry(program.to_owned());
    files
        .or_insert_with(|| files_of_program(program).into())
        .clone()
}
