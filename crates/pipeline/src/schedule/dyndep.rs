//! The part of the scheduler for a plan with dyndep files.
//!
//! A dyndep file is loaded as soon as its producer is done. An action learns of its new
//! needs only when it would otherwise be checked, which is as late as can be, so that as many of
//! their producers as possible are known. It then goes back to waiting.

use std::time::Duration;

use super::main_loop::{Scheduler, weight_of};
use crate::error::Error;
use crate::fs::{Content, FileId};
use crate::plan::{ActionId, check_no_output_is_a_source, check_nothing_is_missing};

impl Scheduler<'_, '_> {
    /// The first dirty check. Dyndep files that are up to date are loaded before anything else, and
    /// a file is missing only if none of them names its producer.
    pub(super) fn check_dyndep_files_first(&mut self) {
        let graph = self.scan.graph;
        let mut producers = self.queue.selection.order.clone();
        producers.retain(|&id| {
            graph
                .outputs(id)
                .iter()
                .any(|&file| graph.is_pending_dyndep(file))
        });
        self.queue.hurry(producers);
        self.check_ready_actions();

        let mut waiting = self.queue.selection.order.clone();
        waiting.retain(|&id| self.queue.is_waiting(id) && !graph.has_loaded_dyndep(id));
        let checked = check_nothing_is_missing(&[], &waiting, graph, &mut self.scan.files);
        if let Err(error) = checked {
            self.error.get_or_insert(error);
        }
    }

    /// Call this when an action is done.
    pub(super) fn load_dyndep_outputs_of(&mut self, id: ActionId) -> Result<(), Error> {
        let graph = self.scan.graph;
        // In a dry run such a file is out of date.
        if self.would_run.contains(&id) {
            return Ok(());
        }
        for &output in graph.outputs(id) {
            if graph.is_pending_dyndep(output) {
                self.scan.load_dyndep(output)?;
            }
        }
        Ok(())
    }

    /// Whether an action that seemed ready has turned out to need one that is not done.
    pub(super) fn must_wait_again(&mut self, id: ActionId) -> Result<bool, Error> {
        let graph = self.scan.graph;
        let declared = graph.inputs(id).iter().chain(graph.order_only(id));
        let mut needed: Vec<FileId> = declared.copied().collect();
        let is_late = self.late.contains(&id);
        for version in self.scan.files.state.discovered(graph.key(id)) {
            // The other producers of such files were known when the actions were selected.
            if (is_late || graph.is_dyndep_output(version.file))
                && version.content != Content::Absent
                && graph.producer(version.file) != Some(id)
            {
                needed.push(version.file);
            }
        }
        if is_late {
            for path in &graph.action(id).validations {
                let file = self.scan.files.state.paths.id(path);
                if let Some(producer) = graph.producer(file) {
                    self.select_late(producer, Duration::ZERO);
                }
            }
        }
        let mut is_waiting = false;
        for producer in needed.into_iter().filter_map(|file| graph.producer(file)) {
            self.select_late(producer, self.queue.chain_from(id));
            is_waiting |= self.queue.wait_for(id, producer);
        }
        if is_waiting {
            return Ok(true);
        }

        let files = &mut self.scan.files;
        check_nothing_is_missing(&[], &[id], graph, files)?;
        if graph.has_loaded_dyndep(id) || is_late {
            check_no_output_is_a_source(&[id], graph, files)?;
        }
        if let Some(file) = graph.pending_dyndep(id, &files.state.paths)
            && graph
                .producer(file)
                .is_none_or(|producer| !self.would_run.contains(&producer))
        {
            self.scan.load_dyndep(file)?;
            return self.must_wait_again(id);
        }
        Ok(false)
    }

    /// Adds an action to the build, unless it is in it. `after` is the chain that waits for it.
    fn select_late(&mut self, id: ActionId, after: Duration) {
        let cost = self.scan.expected_time(id);
        let chain = weight_of(id, self.scan, self.executor) + after;
        if self.queue.select(id, chain) {
            self.late.insert(id);
            self.progress.expect(self.scan.graph.action(id), cost);
        }
    }
}
