//! Runs what is up to date when the user asks for that, and compares runs with kept results.

use super::main_loop::Scheduler;
use crate::action_cache::{Reuse, output_digest, was_hermetic};
use crate::dirty::DirtyReason;
use crate::events::Event;
use crate::plan::{ActionId, ActionKind};

impl Scheduler<'_, '_> {
    /// Why an action runs although it is up to date.
    pub(super) fn demand_for(&mut self, id: ActionId) -> Option<DirtyReason> {
        let is_demanded = match self.reuse {
            Reuse::Take => false,
            Reuse::Rebuild => self.scan.graph.action(id).kind() != ActionKind::Generator,
            Reuse::Verify => self.executor.action_cache.is_some() && was_hermetic(self.scan, id),
        };
        if !is_demanded {
            return None;
        }
        Some(DirtyReason::Demanded)
    }

    /// Call this when a run has gone on record. `false` if no store has a result for it.
    pub(super) fn verify(&mut self, id: ActionId) -> bool {
        let cache_queue = self.cache_queue.as_mut();
        let Some(expectations) =
            cache_queue.and_then(|cache_queue| cache_queue.expected.remove(&id))
        else {
            return false;
        };
        let action = self.scan.graph.action(id);
        let mut differs = false;
        for expectation in expectations {
            for (path, kept) in expectation.files {
                let file = self.scan.files.state.paths.id(&path);
                if output_digest(self.scan, file) != Some(kept) {
                    differs = true;
                    let (output, store) = (&*path, &*expectation.store);
                    (self.progress.report)(Event::Mismatch {
                        action,
                        output,
                        store,
                    });
                }
            }
        }
        *self.progress.summary.verified.get_or_insert(0) += 1;
        self.progress.summary.mismatched += usize::from(differs);
        true
    }
}
