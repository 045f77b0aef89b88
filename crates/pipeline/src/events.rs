//! What a build reports. The executor never prints.

use std::fmt::{self, Display};
use std::process::ExitStatus;
use std::time::Duration;

use crate::{Action, ResultSource, Word};

/// Something that happened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Another build is using the folder, and this one waits for it.
    Waiting,
    /// An action is about to start. In a dry run, nothing more happens to it.
    #[non_exhaustive]
    Started {
        /// The action.
        action: &'a Action,
        /// Its position in the plan.
        index: usize,
        /// Why it runs.
        reason: &'a DirtyReason,
        /// The details, if the reason is [`DirtyReason::Touched`].
        touched: Option<&'a Touched>,
        /// Why the executor's supplier, if it has one, had no result for it.
        miss: Option<&'a str>,
        /// How far the build is.
        progress: Progress,
    },
    /// An action has ended.
    #[non_exhaustive]
    Finished {
        /// The action.
        action: &'a Action,
        /// Its position in the plan.
        index: usize,
        /// How it ended.
        outcome: &'a Outcome,
        /// What became of its program, if that is why it failed.
        fault: Option<ProcessFailure>,
        /// What it printed. Past 16 MiB the middle is left out, and a line says so.
        output: &'a [u8],
        /// How long it took.
        duration: Duration,
        /// The job slot that it had, counted from 0. What did not run here has a higher number.
        slot: usize,
        /// Where its outputs came from.
        source: ResultSource,
        /// How far the build is.
        progress: Progress,
    },
    /// Something went wrong that does not stop the build.
    Warning(&'a str),
    /// An action that was sent to another machine is to run here after all.
    #[non_exhaustive]
    Returned {
        /// The action.
        action: &'a Action,
        /// What kept it from running there.
        why: &'a str,
    },
    /// In a build that [verifies](crate::Reuse::Verify), a run has made other bytes than are kept.
    #[non_exhaustive]
    Mismatch {
        /// The action.
        action: &'a Action,
        /// The file that differs.
        output: &'a str,
        /// Where the other bytes are kept.
        store: &'a str,
    },
}

/// How far a build is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The actions that have run.
    pub finished: usize,
    /// Those, and all that may still have to. It shrinks as actions turn out to be up to date.
    pub total: usize,
    /// An estimate of the time that is left.
    pub remaining: Duration,
}

/// How an action ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// Its outputs are in place.
    Succeeded,
    /// It failed, for this reason.
    Failed(String),
    /// The build stopped it.
    Stopped,
}

/// How a program failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProcessFailure {
    /// It could not be started.
    NotStarted,
    /// It is there, but may not be run.
    NotAllowed,
    /// It ended with this status.
    Ended(ExitStatus),
}

/// Why an action runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DirtyReason {
    /// No finished run of it is on record.
    New,
    /// Its steps are not those on record.
    Command,
    /// Its declared environment is not that on record.
    Environment,
    /// It has other inputs or outputs than on record.
    Files,
    /// This file changed, or the names in this folder did.
    Changed(Word),
    /// This file is new, and may be found before one that it used.
    Appeared(Word),
    /// This output is missing.
    MissingOutput(Word),
    /// This output is not as the action left it.
    EditedOutput(Word),
    /// The times of its files count, and one was touched. The event's [`Touched`] says which.
    Touched,
    /// In a dry run: this input would be made again, and might then differ.
    MayChange(Word),
    /// This file is gone: its depfile, or one that it used or found.
    Vanished(Word),
    /// This variable, which it asked for, has another value.
    Variable(Word),
    /// `PATH` has another program under this name.
    OnPath(Word),
    /// Its last run was trusted because the user vouched for this name, and that is no longer so.
    Unvouched(Word),
    /// It is up to date, but the build is to [rebuild or verify](crate::Reuse) it.
    Demanded,
}

impl Display for DirtyReason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::New => write!(formatter, "it has no finished run on record"),
            Self::Command => write!(formatter, "its command changed"),
            Self::Environment => write!(formatter, "its environment changed"),
            Self::Files => write!(formatter, "its list of files changed"),
            Self::Changed(file) => write!(formatter, "{file} changed"),
            Self::Appeared(file) => write!(
                formatter,
                "{file} is new, and may shadow a file that it used"
            ),
            Self::MissingOutput(file) => write!(formatter, "{file} is missing"),
            Self::EditedOutput(file) => write!(formatter, "{file} was changed by something else"),
            Self::Touched => {
                write!(
                    formatter,
                    "something before it was touched, and it may read more than it declares"
                )
            }
            Self::MayChange(file) => write!(formatter, "{file} may change"),
            Self::Vanished(file) => write!(formatter, "{file} is gone"),
            Self::Variable(name) => write!(formatter, "the variable {name} changed"),
            Self::OnPath(name) => write!(formatter, "PATH now has another {name}"),
            Self::Unvouched(name) => write!(formatter, "{name} is no longer vouched for"),
            Self::Demanded => write!(formatter, "the build was told to run it again"),
        }
    }
}

/// Which file was touched, and why the same content does not stop the build there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Touched {
    /// The file.
    pub file: Word,
    /// Why the last run of the action was not hermetic. `None` if it was.
    pub impurity: Option<Word>,
}

impl Display for Touched {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} was touched", self.file)?;
        match &self.impurity {
            Some(why) => write!(formatter, ", and its last run was not hermetic: {why}"),
            None => Ok(()),
        }
    }
}

/// What a build came to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The actions that ran and succeeded, or that a dry run would start.
    pub ran: usize,
    /// How many of those ran on another machine.
    pub remote: usize,
    /// The actions whose outputs came from a cache, so that they did not run.
    pub cached: usize,
    /// Whether a cache was asked for results.
    pub has_cache: bool,
    /// How many of those that ran were compared with a result in a cache. `None` unless the build
    /// [verifies](crate::Reuse::Verify).
    pub verified: Option<usize>,
    /// How many of those made other bytes.
    pub mismatched: usize,
    /// The actions that were up to date.
    pub fresh: usize,
    /// Those that failed.
    pub failed: usize,
    /// Whether it was told to stop before it was done.
    pub interrupted: bool,
    /// Every existing file that the actions read and none makes, headers and tools included, if
    /// that was asked for.
    pub sources: Vec<Word>,
    /// With those, the paths at which a new file would shadow one.
    pub absent: Vec<Word>,
    /// With those too, the folders whose names were read.
    pub listed: Vec<Word>,
}

impl Summary {
    /// That of a build which was stopped before it began.
    pub fn interrupted() -> Self {
        Self {
            interrupted: true,
            ..Self::default()
        }
    }

    /// How many actions got new outputs, whether by running or from a cache.
    pub fn made(&self) -> usize {
        self.ran + self.cached
    }

    /// Whether everything is up to date now.
    pub fn succeeded(&self) -> bool {
        self.failed == 0 && !self.interrupted
    }
}
