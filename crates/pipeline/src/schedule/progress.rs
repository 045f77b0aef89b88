//! Counts what a build has done, estimates what is left, and tells the caller.

use std::time::Duration;

use super::job_thread::Ended;
use crate::dirty::DirtyReason;
use crate::events::{Event, Outcome, Progress, ResultSource};
use crate::plan::{Action, ActionId, ActionKind};
use crate::summary::Summary;

pub(super) struct ProgressTracker<'a> {
    pub summary: Summary,
    pub report: &'a mut dyn FnMut(Event),
    jobs: usize,
    finished: usize,
    total: usize,
    /// The expected time of all that is neither finished nor found to be up to date.
    cost_left: Duration,
    /// The expected and the real time of what has run, to scale the estimate by.
    expected_so_far: Duration,
    taken_so_far: Duration,
}

impl<'a> ProgressTracker<'a> {
    pub fn new(report: &'a mut dyn FnMut(Event), jobs: usize) -> Self {
        Self {
            summary: Summary::default(),
            report,
            jobs: jobs.max(1),
            finished: 0,
            total: 0,
            cost_left: Duration::ZERO,
            expected_so_far: Duration::ZERO,
            taken_so_far: Duration::ZERO,
        }
    }

    /// Counts an action that may have to run.
    pub fn expect(&mut self, action: &Action, cost: Duration) {
        if action.kind() == ActionKind::Alias {
            return;
        }
        self.total += 1;
        self.cost_left += cost;
    }

    pub fn count_fresh(&mut self, cost: Duration) {
        self.summary.fresh += 1;
        self.total -= 1;
        self.cost_left = self.cost_left.saturating_sub(cost);
    }

    pub fn count_ended(
        &mut self,
        outcome: &Outcome,
        source: ResultSource,
        cost: Duration,
        took: Duration,
    ) {
        match (outcome, source) {
            (Outcome::Succeeded, ResultSource::Here) => self.summary.ran += 1,
            (Outcome::Succeeded, ResultSource::Cache) => self.summary.cached += 1,
            (Outcome::Succeeded, ResultSource::Worker) => {
                self.summary.ran += 1;
                self.summary.remote += 1;
            }
            (Outcome::Failed { .. }, _) => self.summary.failed += 1,
            (Outcome::Stopped, _) => {}
        }
        self.finished += 1;
        self.cost_left = self.cost_left.saturating_sub(cost);
        self.expected_so_far += cost;
        self.taken_so_far += took;
    }

    /// `longest_chain` is the expected time of the longest chain of actions that is still to start.
    pub fn started(
        &mut self,
        id: ActionId,
        action: &Action,
        reason: &DirtyReason,
        miss: Option<&str>,
        longest_chain: Duration,
    ) {
        let progress = self.progress(longest_chain);
        (self.report)(Event::Started {
            action,
            index: id.index(),
            reason,
            miss,
            progress,
        });
    }

    pub fn finished(&mut self, action: &Action, ended: &Ended, longest_chain: Duration) {
        let progress = self.progress(longest_chain);
        (self.report)(Event::Finished {
            action,
            index: ended.id.index(),
            outcome: &ended.outcome,
            output: &ended.output,
            duration: ended.took,
            slot: ended.slot,
            source: ended.source,
            progress,
        });
    }

    pub fn warn(&mut self, warning: &str) {
        (self.report)(Event::Warning(warning));
    }

    fn progress(&self, longest_chain: Duration) -> Progress {
        // A second on both sides keeps the first few actions from swinging the scale.
        let taken = self.taken_so_far.as_secs_f64() + 1.0;
        let expected = self.expected_so_far.as_secs_f64() + 1.0;
        let spread = self.cost_left.div_f64(self.jobs as f64);
        Progress {
            finished: self.finished,
            total: self.total,
            remaining: spread.max(longest_chain).mul_f64(taken / expected),
        }
    }
}
