//! The seam for Ninja's logs, so that Ninja and this executor can take turns in one build folder.

use std::time::{Duration, SystemTime};

use crate::plan::Action;

/// Ninja's record of its runs. In each method, `index` is the action's position in the plan, and an
/// error is reported as a warning.
pub trait NinjaLog {
    /// The last run of an action, if the record has one with today's command and outputs. This is
    /// asked only where the executor's own record does not account for the outputs.
    fn last_run(&mut self, index: usize, action: &Action) -> Option<LoggedRun<'_>>;

    /// An action is about to change its outputs.
    fn starting(&mut self, index: usize, action: &Action) -> Result<(), String>;

    /// An action has succeeded. `as_of` is the latest time of a file that it read, or `None` if it
    /// must run again.
    fn succeeded(
        &mut self,
        index: usize,
        action: &Action,
        as_of: Option<SystemTime>,
        took: Duration,
    ) -> Result<(), String>;
}

/// A run of an action by Ninja.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoggedRun<'a> {
    /// The outputs are up to date if no file that the action reads is newer than this.
    pub as_of: SystemTime,
    /// The files that its depfile named, as seen from the root. `None` if the depfile is still
    /// there to be read, or if there is none.
    pub headers: Option<Vec<&'a [u8]>>,
    /// How long it took.
    pub took: Duration,
}

impl LoggedRun<'_> {
    /// One without a list of headers.
    pub fn new(as_of: SystemTime, took: Duration) -> Self {
        Self {
            as_of,
            headers: None,
            took,
        }
    }
}
