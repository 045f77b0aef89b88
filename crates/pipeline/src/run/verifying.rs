//! Runs what is up to date when the user asks for that, and compares runs with kept results.

use super::Scheduler;
use crate::graph::ActionId;
use crate::judge::Cause;
use crate::plan::Kind;
use crate::supply::Left;
use crate::{Reuse, Word};

/// What one store has for an action's files.
pub(super) struct Expectation {
    pub store: String,
    pub files: Vec<(Word, Left)>,
}

impl Scheduler<'_, '_> {
    /// Why an action runs although it is up to date.
    pub(super) fn demand_for(&mut self, id: ActionId) -> Option<Cause> {
        let is_demanded = match self.reuse {
            Reuse::Take => false,
            Reuse::Rebuild => self.judge.graph.action(id).kind() != Kind::Generator,
            Reuse::Verify => self.executor.action_cache.is_some() && self.judge.was_hermetic(id),
        };
        if !is_demanded {
            return None;
        }
        Some(Cause::Demanded)
    }

    /// Call this when a run has gone on record. `false` if no store has a result for it.
    pub(super) fn verify(&mut self, id: ActionId) -> bool {
        let supplying = self.supplying.as_mut();
        let Some(expectations) = supplying.and_then(|supplying| supplying.expected.remove(&id))
        else {
            return false;
        };
        let action = self.judge.graph.action(id);
        let mut differs = false;
        for expectation in expectations {
            for (path, kept) in expectation.files {
                let file = self.judge.files.state.paths.id(&path);
                if self.judge.left_at(file) != Some(kept) {
                    differs = true;
                    self.reporting.mismatch(action, &path, &expectation.store);
                }
            }
        }
        *self.reporting.summary.verified.get_or_insert(0) += 1;
        self.reporting.summary.mismatched += usize::from(differs);
        true
    }
}
