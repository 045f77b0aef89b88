//! One action of a plan, as data. Ninja calls it an edge.

use std::ffi::{OsStr, OsString};
use std::sync::Arc;
use std::time::Duration;

use crate::fs::Word;

/// Some steps that make some files. One without steps is an *alias*: only a name for its inputs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Action {
    /// What to show for it.
    pub label: Word,
    /// The file and line that it comes from, for messages.
    pub origin: Option<(Word, u32)>,
    /// What to add where its run is explained.
    pub note: Option<Word>,
    /// What it does, in order.
    pub steps: Vec<Step>,
    /// What it reads, besides its programs and what its depfile names.
    pub inputs: Vec<Word>,
    /// What must be made first, though a change there does not rerun it.
    pub order_only: Vec<Word>,
    /// What must be made too whenever it is wanted, at any time.
    pub validations: Vec<Word>,
    /// What it writes. The first identifies it.
    pub outputs: Vec<Word>,
    /// One of its inputs or order-only inputs, which names more of its inputs and outputs.
    pub dyndep: Option<Word>,
    /// A file in Make's syntax in which it lists the headers that it read.
    pub depfile: Option<Word>,
    /// Where the relative paths in the depfile start.
    pub depfile_paths: DepfilePaths,
    /// Whether it is out of date for as long as its depfile is missing or empty. Otherwise that
    /// means that it read no header.
    pub requires_depfile: bool,
    /// The start of the lines in which it prints the headers that it reads. The executor takes
    /// those out of what it prints, and writes the depfile from them.
    pub header_prefix: Option<Word>,
    /// A file to write before it runs, and the content.
    pub response_file: Option<(Word, Word)>,
    /// The variables that its commands get.
    pub environment: Arc<[(Word, Word)]>,
    /// Whether they also get this process's. Those that they are seen to ask for count as inputs.
    pub inherits_environment: bool,
    /// How its outputs are treated.
    pub tracking: Tracking,
    /// How far its programs are trusted.
    pub trust: Trust,
    /// When its outputs count as touched, if it may have [effects](Tracking::Effects).
    pub restat: Restat,
    /// A limit that it shares with others.
    pub pool: Option<Pool>,
    /// A guess at how long it takes, until it has been timed.
    pub cost: Duration,
}

/// How an action's outputs are treated. Whether a touch reruns it follows from its last run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tracking {
    /// Its outputs are removed before it runs and after it fails, and it must write them all.
    #[default]
    Content,
    /// As in Ninja, it finds its earlier outputs, and need not write them.
    Effects,
    /// It is not observed, and reruns only if an input is newer than an output, as in Make. This is
    /// for what others also run, such as a build's generator.
    Timestamps,
}

/// How far the programs of an action are trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trust {
    /// Their use of the clock, of randomness, of the machine and of file times is passed over. On a
    /// system that cannot observe, they are taken to read only what the action declares.
    #[default]
    Vouched,
    /// Only the second of those holds. This is for a command that the planner has put together.
    Declared,
    /// Only what they are seen to do counts.
    Observed,
}

/// When the outputs of an action with effects count as touched, so that its dependents rerun.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Restat {
    /// An output counts when its time changes. One that is missing counts after every run.
    #[default]
    UnlessMissing,
    /// An output counts only when its time changes, as with Ninja's `restat`.
    On,
    /// Every output counts after every run, as in Ninja without `restat`.
    Off,
}

/// Where the relative paths in a depfile start.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DepfilePaths {
    /// In the folder of the action's first command, as a compiler writes them.
    #[default]
    FromCommand,
    /// In the plan's root, as Ninja reads them.
    FromRoot,
    /// In this folder, as CMake reads them.
    FromFolder(Word),
}

/// A limit on how many of some actions run at once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pool {
    /// A name, and how many.
    Limited(Word, usize),
    /// One at a time, with this process's terminal.
    Console,
}

/// One part of an action.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// A program, run without a shell.
    Run(Command),
    /// The arguments of one of the plan's [built-in steps](crate::Plan::builtins).
    Builtin(Vec<Word>),
}

/// A program and its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Command {
    /// The program first. A bare name is looked for on `PATH` when the command runs. The
    /// program's content counts as an input.
    pub arguments: Vec<Word>,
    /// Where it runs, if not in the plan's root.
    pub folder: Option<Word>,
    /// A file that gets its standard output, once it has succeeded.
    pub stdout: Option<Word>,
    /// An argument that names a file which the program writes bit by bit. It is given another
    /// name, which is renamed once it has succeeded.
    pub staged: Option<Word>,
    /// Whether its first argument is a program that it runs, as `ccache` does. That program's
    /// content then counts too.
    pub is_launcher: bool,
}

fn words(items: impl IntoIterator<Item: Into<Word>>) -> Vec<Word> {
    items.into_iter().map(Into::into).collect()
}

impl Command {
    /// A program and its arguments.
    pub fn new(arguments: impl IntoIterator<Item: Into<Word>>) -> Self {
        Self {
            arguments: words(arguments),
            ..Self::default()
        }
    }

    /// Its program, and any that this launches.
    pub fn programs(&self) -> impl Iterator<Item = &Word> {
        let count = if self.is_launcher { 2 } else { 1 };
        self.arguments.iter().take(count)
    }
}

impl From<Command> for Step {
    fn from(command: Command) -> Self {
        Self::Run(command)
    }
}

/// What kind of action this is. It is [`Tracking`], with aliases told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ActionKind {
    /// Ninja's phony edge.
    Alias,
    /// It starts without its outputs and must write them all, as in Bazel.
    Strict,
    /// It may read its earlier outputs or leave them alone, as in Ninja.
    Effects,
    /// Only times count for it, as for Ninja's `generator`.
    Generator,
}

impl Action {
    /// An action without steps, labelled by its first output.
    pub fn new(
        inputs: impl IntoIterator<Item: Into<Word>>,
        outputs: impl IntoIterator<Item: Into<Word>>,
    ) -> Self {
        let outputs = words(outputs);
        Self {
            label: outputs.first().cloned().unwrap_or_default(),
            inputs: words(inputs),
            outputs,
            ..Self::default()
        }
    }

    /// Adds a step.
    pub fn then(mut self, step: impl Into<Step>) -> Self {
        self.steps.push(step.into());
        self
    }

    /// Its steps that run a program.
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.steps.iter().filter_map(|step| match step {
            Step::Run(command) => Some(command),
            Step::Builtin(_) => None,
        })
    }

    /// Where the relative paths in its depfile start, as seen from the root.
    pub fn depfile_folder(&self) -> &str {
        match &self.depfile_paths {
            DepfilePaths::FromCommand => {
                let first = self.commands().next();
                first
                    .and_then(|first| first.folder.as_deref())
                    .unwrap_or_default()
            }
            DepfilePaths::FromRoot => "",
            DepfilePaths::FromFolder(folder) => folder,
        }
    }

    pub(crate) fn kind(&self) -> ActionKind {
        if self.steps.is_empty() {
            return ActionKind::Alias;
        }
        match self.tracking {
            Tracking::Content => ActionKind::Strict,
            Tracking::Effects => ActionKind::Effects,
            Tracking::Timestamps => ActionKind::Generator,
        }
    }

    /// Whether its commands are observed where that can be done.
    pub(crate) fn is_observable(&self) -> bool {
        self.kind() != ActionKind::Generator && self.pool != Some(Pool::Console)
    }

    /// The value of a variable as its commands get it.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        variable_in(&self.environment, self.inherits_environment, name)
    }
}

/// The value of a variable for a command with this declared environment.
pub(crate) fn variable_in(
    environment: &[(Word, Word)],
    inherits: bool,
    name: &str,
) -> Option<OsString> {
    match declared(environment, name) {
        Some(value) => Some(value.into()),
        None if inherits => std::env::var_os(name),
        None => None,
    }
}

/// The same for `PATH`, where `inherited` stands for this process's.
pub(crate) fn search_path_in(
    environment: &[(Word, Word)],
    inherits: bool,
    inherited: Option<&OsStr>,
) -> Option<OsString> {
    if inherits && inherited.is_some() && declared(environment, "PATH").is_none() {
        return inherited.map(OsString::from);
    }
    variable_in(environment, inherits, "PATH")
}

/// The value that a declared environment gives a variable. A later entry replaces an earlier one.
pub(crate) fn declared<'a>(environment: &'a [(Word, Word)], name: &str) -> Option<&'a str> {
    let (_, value) = environment.iter().rfind(|(other, _)| &**other == name)?;
    Some(value)
}
