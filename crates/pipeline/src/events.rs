//! What a build reports. The executor never prints.

use std::process::ExitStatus;
use std::time::Duration;

use crate::dirty::DirtyReason;
use crate::plan::Action;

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
        /// Why the executor's cache, if it has one, had no result for it.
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
    /// It failed.
    Failed {
        /// What went wrong, for people.
        problem: String,
        /// What became of its program, if that is why.
        process: Option<ProcessFailure>,
    },
    /// The build stopped it.
    Stopped,
}

/// Where an action's outputs came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResultSource {
    /// It ran on this machine.
    Here,
    /// They were kept from an earlier run.
    Cache,
    /// It ran on another machine.
    Worker,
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
