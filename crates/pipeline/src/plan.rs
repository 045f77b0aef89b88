//! What to build, as data.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// An argument or a path. Thousands of actions share most of theirs.
pub type Word = Arc<str>;

/// Some actions, and where they run. An action follows those that make its inputs, which it must spell as they do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The folder that commands run in, that relative paths start from, and that holds the state.
    pub root: PathBuf,
    /// The actions, in any order.
    pub actions: Vec<Action>,
    /// The files to bring up to date. `None` is all.
    pub goals: Option<Vec<Word>>,
    /// Whether the root holds no sources. A file there that is no longer made is then removed rather than read.
    pub owns_root: bool,
}

impl Plan {
    /// An empty plan.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            actions: Vec::new(),
            goals: None,
            owns_root: false,
        }
    }
}

/// Some steps that make some files. One without steps is only a name for its inputs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Action {
    /// What to show for it.
    pub label: Word,
    /// The file and line that it comes from, for messages.
    pub origin: Option<(Word, u32)>,
    /// What it does, in order.
    pub steps: Vec<Step>,
    /// What it reads, besides its programs and what its depfile names.
    pub inputs: Vec<Word>,
    /// What must be made first, though a change there does not rerun it.
    pub after: Vec<Word>,
    /// What must be made too whenever it is wanted, at any time.
    pub alongside: Vec<Word>,
    /// What it writes. The first identifies it.
    pub outputs: Vec<Word>,
    /// A file in Make's syntax in which it lists the headers that it read.
    pub depfile: Option<Word>,
    /// A file to write before it runs, and the content.
    pub response_file: Option<(Word, Word)>,
    /// The variables that its commands get.
    pub environment: Arc<[(Word, Word)]>,
    /// Whether they also get this process's, which then do not count as part of the command.
    pub inherits_environment: bool,
    /// How far its declared files tell whether it must rerun.
    pub tracking: Tracking,
    /// A limit that it shares with others.
    pub pool: Option<Pool>,
    /// A guess at how long it takes, until it has been timed.
    pub cost: Duration,
}

/// What decides that an action is up to date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tracking {
    /// Content alone: it reads and writes nothing but what it declares.
    #[default]
    Content,
    /// It may read or write more. Besides content, it reruns if a source input is touched, or if any action of this
    /// kind that it follows, directly or not, has touched an output.
    Effects,
    /// Only that no input is newer than an output, as in Make. For what others also run, such as a build's generator.
    Timestamps,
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
    /// The arguments of something that the [`Runner`](crate::Runner) does in this process.
    Builtin(Vec<Word>),
}

/// A program and its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Command {
    /// The program first. Its content counts as an input if this is a path.
    pub arguments: Vec<Word>,
    /// Where it runs, if not in the plan's root.
    pub folder: Option<Word>,
    /// A file that gets its standard output, once it has succeeded.
    pub stdout: Option<Word>,
    /// An argument that names a file which the program writes bit by bit. It is given another name, which is renamed
    /// once it has succeeded.
    pub staged: Option<Word>,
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
}

impl From<Command> for Step {
    fn from(command: Command) -> Self {
        Self::Run(command)
    }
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

    /// Its programs.
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.steps.iter().filter_map(|step| {
            if let Step::Run(command) = step {
                Some(command)
            } else {
                None
            }
        })
    }

    /// Its steps as one line for a POSIX shell in the plan's root. A built-in step's arguments follow `builtin`.
    pub fn shell_line(&self, builtin: &[&str]) -> String {
        let assignments: Vec<String> = self
            .environment
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        let env = if self.inherits_environment {
            &["env"][..]
        } else {
            &["env", "-i"]
        };
        let env = env
            .iter()
            .copied()
            .chain(assignments.iter().map(String::as_str));
        let env: Vec<&str> = env
            .filter(|_| !(self.inherits_environment && assignments.is_empty()))
            .collect();
        let line = |start: &[&str], arguments: &[Word]| {
            start
                .iter()
                .copied()
                .chain(arguments.iter().map(|word| &**word))
                .map(quoted)
                .collect::<Vec<_>>()
                .join(" ")
        };
        let steps = self.steps.iter().map(|step| match step {
            Step::Builtin(arguments) => line(builtin, arguments),
            Step::Run(command) => {
                let run = line(&env, &command.arguments);
                let run = command.folder.as_ref().map_or(run.clone(), |folder| {
                    format!("(cd {} && {run})", quoted(folder))
                });
                command
                    .stdout
                    .as_ref()
                    .map_or(run.clone(), |file| format!("{run} > {}", quoted(file)))
            }
        });
        steps.collect::<Vec<_>>().join(" && ")
    }

    /// The same, for pasting into a shell anywhere.
    pub fn pasteable(&self, root: &Path, builtin: &[&str]) -> String {
        format!(
            "(cd {} && {})",
            quoted(&root.to_string_lossy()),
            self.shell_line(builtin)
        )
    }

    /// `recipe.toml:12: `, if its origin is known.
    pub(crate) fn place(&self) -> String {
        self.origin
            .as_ref()
            .map_or(String::new(), |(file, line)| format!("{file}:{line}: "))
    }
}

fn quoted(word: &str) -> String {
    // Flags are easier to read bare, and an `=` matters to a shell only in a command's first word.
    let is_plain = word.starts_with('-')
        && word
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "-_=+/.,:@".contains(letter));
    if is_plain {
        word.into()
    } else {
        shlex::Quoter::new()
            .allow_nul(true)
            .quote(word)
            .unwrap_or_default()
            .into()
    }
}
