//! The seam for a cache: the outputs of a hermetic action may be restored, or made by a worker.
//!
//! The executor says what an action depends on, and it alone writes in the build folder. What a
//! key is, where results are kept and how they travel is the cache's business.

mod action_context;
mod action_result;
mod input_set;
mod never_cached;
mod portable_inputs;
mod request;
mod restore;
mod store;

use std::time::Duration;

pub use action_context::{BaseFolder, Reuse, Task};
pub use action_result::{ActionResult, FinishedRun, Output, SideOutput};
pub use input_set::{Dependency, FileDigest, FileKind, InputSet};
pub(crate) use never_cached::{was_hermetic, why_never_cached, why_not_looked_up};
pub use request::CacheRequest;
pub(crate) use request::{
    Answer, CacheMessage, Channel, Expectation, InputSetQuery, Question, RequestState,
};
pub(crate) use restore::Restorer;
pub(crate) use store::{describe_run, output_digest};

/// A source of the results of hermetic actions.
///
/// The executor calls it from the thread that schedules the build, so only [`finish`](Self::finish)
/// may wait. A request can be answered later, from any thread.
pub trait ActionCache: Sync {
    /// Asks for the result of an action that would otherwise run.
    fn look_up(&self, request: CacheRequest);

    /// Offers the result of an action that has run here, while nothing that it read changed, or
    /// tells why there is none to keep.
    fn store(&self, run: FinishedRun);

    /// How actions may be sent to other machines now. By default they may not.
    fn workers(&self) -> Option<RemoteWorkers> {
        None
    }

    /// Has another machine run an action. If the request is declined, the action runs here.
    fn execute(&self, request: CacheRequest) {
        request.decline("there is no other machine");
    }

    /// How long job slots may stay idle for other machines before actions
    /// [race](CacheRequest::allow_race) them. Each result from those adds some of the time that it
    /// has saved.
    fn patience(&self) -> Duration {
        Duration::from_secs(2)
    }

    /// Waits at most that long for all that was offered to be stored. `true` once it is.
    fn finish(&self, patience: Duration) -> bool;

    /// What has gone wrong since the last call, to be reported as warnings.
    fn take_warnings(&self) -> Vec<String>;
}

/// The other machines of an [`ActionCache`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RemoteWorkers {
    /// How many actions may be away at once. They do not count as the executor's jobs.
    pub slots: usize,
    /// Which actions go.
    pub policy: RemotePolicy,
}

impl RemoteWorkers {
    /// Workers with that many slots.
    pub fn new(slots: usize, policy: RemotePolicy) -> Self {
        Self { slots, policy }
    }
}

/// Which of the actions that can run elsewhere do so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RemotePolicy {
    /// The long ones, and the short ones for which no job slot is free.
    Auto,
    /// All of them.
    Always,
}
