//! A dry run: each action that must run is announced, and taken to succeed at once.

use std::time::Duration;

use super::main_loop::Scheduler;
use crate::dirty::DirtyReason;
use crate::events::{Outcome, ResultSource};
use crate::plan::ActionId;

impl Scheduler<'_, '_> {
    pub(super) fn announce_all(&mut self) {
        while self.error.is_none()
            && let Some(id) = self.queue.next_to_start()
        {
            self.announce(id);
            self.would_run.insert(id);
            self.queue.has_ended(id);
            self.progress.count_ended(
                &Outcome::Succeeded,
                ResultSource::Here,
                self.scan.expected_time(id),
                Duration::ZERO,
            );
            self.mark_done(id);
            self.check_ready_actions();
        }
    }

    /// An input whose producer would have run.
    pub(super) fn input_that_may_change(&self, id: ActionId) -> Option<DirtyReason> {
        if self.would_run.is_empty() {
            return None;
        }
        let graph = self.scan.graph;
        let state = &self.scan.files.state;
        let recorded = state.discovered(graph.key(id));
        let declared = graph
            .inputs(id)
            .iter()
            .copied()
            .chain(graph.pending_dyndep(id, &state.paths));
        let recorded = recorded.map(|version| version.file);
        for file in declared
            .chain(recorded)
            .chain(state.traced_reads(graph.key(id)))
        {
            if let Some(producer) = graph.producer(file)
                && self.would_run.contains(&producer)
            {
                return Some(DirtyReason::MayChange(state.paths.shown(file)));
            }
        }
        None
    }
}
