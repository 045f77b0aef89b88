//! The part of the scheduler for a plan whose actions are amended during the build.
//!
//! A file that amends actions is read as soon as its maker is done. An action learns of its new
//! needs only when it would otherwise be judged, which is as late as can be, so that as many of
//! their makers as possible are known. It then goes back to waiting.

use super::Scheduler;
use super::scheduler::weight_of;
use crate::graph::ActionId;
use crate::paths::FileId;
use crate::state::Content;
use crate::{Error, guards};

impl Scheduler<'_, '_> {
    /// The first judging. The amendments that are up to date are read before anything else, and a
    /// file is missing only if none of them names its maker.
    pub(super) fn judge_amendments_first(&mut self) {
        let graph = self.judge.graph;
        let mut makers = self.schedule.selection.order.clone();
        makers.retain(|&id| graph.outputs(id).iter().any(|&file| graph.is_awaited(file)));
        self.schedule.hurry(makers);
        self.judge_ready_actions();

        let mut waiting = self.schedule.selection.order.clone();
        waiting.retain(|&id| self.schedule.is_waiting(id) && !graph.is_amended(id));
        let checked = guards::check_nothing_is_missing(&[], &waiting, graph, &mut self.judge.files);
        if let Err(error) = checked {
            self.error.get_or_insert(error);
        }
    }

    /// Call this when an action is done.
    pub(super) fn amend_by_outputs_of(&mut self, id: ActionId) -> Result<(), Error> {
        let graph = self.judge.graph;
        // In a dry run such a file is out of date.
        if self.would_run.contains(&id) {
            return Ok(());
        }
        for &output in graph.outputs(id) {
            if graph.is_awaited(output) {
                self.judge.amend_by(output)?;
            }
        }
        Ok(())
    }

    /// Whether an action that seemed ready has turned out to need one that is not done.
    pub(super) fn must_wait_again(&mut self, id: ActionId) -> Result<bool, Error> {
        let graph = self.judge.graph;
        let declared = graph.inputs(id).iter().chain(graph.order_only(id));
        let mut needed: Vec<FileId> = declared.copied().collect();
        let is_late = self.late.contains(&id);
        for version in self.judge.files.state.discovered(graph.key(id)) {
            // The other makers of such files were known when the actions were selected.
            if (is_late || graph.is_made_late(version.file))
                && version.content != Content::Absent
                && graph.maker(version.file) != Some(id)
            {
                needed.push(version.file);
            }
        }
        if is_late {
            for path in &graph.action(id).validations {
                let file = self.judge.files.state.paths.id(path);
                if let Some(maker) = graph.maker(file) {
                    self.select_late(maker);
                }
            }
        }
        let mut is_waiting = false;
        for maker in needed.into_iter().filter_map(|file| graph.maker(file)) {
            self.select_late(maker);
            is_waiting |= self.schedule.wait_for(id, maker);
        }
        if is_waiting {
            return Ok(true);
        }

        let files = &mut self.judge.files;
        guards::check_nothing_is_missing(&[], &[id], graph, files)?;
        if graph.is_amended(id) || is_late {
            guards::check_no_output_is_a_source(&[id], graph, files)?;
        }
        if let Some(file) = graph.awaited_by(id, &files.state.paths)
            && graph
                .maker(file)
                .is_none_or(|maker| !self.would_run.contains(&maker))
        {
            self.judge.amend_by(file)?;
            return self.must_wait_again(id);
        }
        Ok(false)
    }

    /// Adds an action to the build, unless it is in it.
    fn select_late(&mut self, id: ActionId) {
        let cost = self.judge.expected_time(id);
        if self
            .schedule
            .select(id, weight_of(id, self.judge, self.executor))
        {
            self.late.insert(id);
            self.reporting.expect(self.judge.graph.action(id), cost);
        }
    }
}
