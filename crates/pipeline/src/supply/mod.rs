//! Lets something else come up with the outputs of a hermetic action: a cache, or another machine.
//!
//! The executor says what an action depends on, and it alone writes in the build folder. What a
//! key is, where results are kept and how they travel is the supplier's business.

mod footprint;
mod made;
mod request;

use std::time::Duration;

pub use footprint::{Dependency, FileDigest, FileKind, InputSet};
pub(crate) use made::Left;
pub use made::{ActionResult, FinishedRun, Output, SideOutput};
pub(crate) use request::{Answer, Desk, Inquiry, Question, Ticket};
pub use request::{BaseFolder, CacheRequest, Task};

/// A source of the results of hermetic actions.
///
/// The executor calls it from the thread that schedules the build, so only [`finish`](Self::finish)
/// may wait. A request can be answered later, from any thread.
pub trait ActionCache: Sync {
    /// Asks for the result of an action that would otherwise run.
    fn look_up(&self, request: CacheRequest);

    /// Offers the result of an action that has run here, while nothing that it read changed, or
    /// tells why there is none to keep.
    fn keep(&self, run: FinishedRun);

    /// How actions may be sent to other machines now. By default they may not.
    fn workers(&self) -> Option<RemoteWorkers> {
        None
    }

    /// Has another machine run an action. If the request is declined, the action runs here.
    fn execute(&self, request: CacheRequest) {
        request.decline("there is no other machine");
    }

    /// How long job slots may stay idle for other machines before actions [race](CacheRequest::allow_race)
    /// them. Each result from those adds some of the time that it has saved.
    fn patience(&self) -> Duration {
        Duration::from_secs(2)
    }

    /// Waits at most that long for all that was offered to be stored. `true` once it is.
    fn finish(&self, patience: Duration) -> bool;

    /// What has gone wrong since the last call, to be reported as warnings.
    fn take_warnings(&self) -> Vec<String>;
}

/// The other machines of a [`ActionCache`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RemoteWorkers {
    /// How many actions may be away at once. They do not count as the executor's jobs.
    pub slots: usize,
    /// Which actions go.
    pub sending: RemotePolicy,
}

impl RemoteWorkers {
    /// Workers with that many slots.
    pub fn new(slots: usize, sending: RemotePolicy) -> Self {
        Self { slots, sending }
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
