//! The results that are on their way to the server: how many may be in memory, and how long the end
//! of a build waits for them.

use std::time::{Duration, Instant};

use llvm_components_remote::Traffic;
use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore, SemaphorePermit};

use crate::background::unless;

/// How many KiB of results may be in memory, and the least that one counts for.
const MEMORY: u32 = 32 << 10;
const LEAST_MEMORY: u32 = 128;

pub(super) struct UploadQueue {
    room: Semaphore,
    state: Mutex<QueueState>,
    given_up: Notify,
}

#[derive(Default)]
struct QueueState {
    pending: usize,
    /// The results that were dropped, and that no warning has counted yet.
    dropped: usize,
    phase: Phase,
}

/// Every wait starts afresh, since a build may have several parts that each end.
#[derive(Default)]
enum Phase {
    #[default]
    Building,
    Ending {
        /// How long the server has been waited for since it last made progress.
        waited: Duration,
        checked: Instant,
    },
    GivenUp,
}

/// One result's slot in the queue. It is over when this is dropped.
pub(super) struct UploadSlot<'a> {
    queue: &'a UploadQueue,
    room: Option<SemaphorePermit<'a>>,
}

impl Drop for UploadSlot<'_> {
    fn drop(&mut self) {
        let mut state = self.queue.state.lock();
        state.pending -= 1;
        if state.pending == 0 {
            state.phase = Phase::Building;
        }
    }
}

fn room_for(size: u64) -> u32 {
    let kibibytes = u32::try_from(size >> 10).unwrap_or(MEMORY);
    kibibytes.clamp(LEAST_MEMORY, MEMORY)
}

impl UploadQueue {
    pub fn new() -> Self {
        Self {
            room: Semaphore::new(MEMORY as usize),
            state: Mutex::default(),
            given_up: Notify::new(),
        }
    }

    /// Waits until a result of that size may be in memory. `None` if the build gives up first.
    pub async fn enter(&self, size: u64) -> Option<UploadSlot<'_>> {
        self.state.lock().pending += 1;
        let mut slot = UploadSlot {
            queue: self,
            room: None,
        };
        let room = self.room.acquire_many(room_for(size));
        slot.room = Some(self.unless_given_up(room).await?.ok()?);
        Some(slot)
    }

    pub fn has_room_for(&self, size: u64) -> bool {
        self.room.available_permits() >= room_for(size) as usize
    }

    pub async fn when_not_full(&self) {
        _ = self.room.acquire_many(LEAST_MEMORY).await;
    }

    pub async fn unless_given_up<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let given_up = self.given_up.notified();
        if matches!(self.state.lock().phase, Phase::GivenUp) {
            return None;
        }
        unless(given_up, work).await
    }

    pub fn note_dropped(&self) {
        self.state.lock().dropped += 1;
    }

    pub fn note_progress(&self) {
        if let Phase::Ending { waited, .. } = &mut self.state.lock().phase {
            *waited = Duration::ZERO;
        }
    }

    /// Call this again and again at the end of a build. It gives up once the server has been waited
    /// for that long without progress, and returns how many results are newly known to be lost.
    pub fn check(&self, now: Instant, traffic: Traffic, patience: Duration) -> usize {
        let mut state = self.state.lock();
        if state.pending == 0 {
            return std::mem::take(&mut state.dropped);
        }
        let waited = match (&state.phase, traffic) {
            (Phase::GivenUp, _) => return 0,
            (Phase::Building, _) | (_, Traffic::Uploading) => Duration::ZERO,
            // Reading and hashing results here is no fault of the server.
            (Phase::Ending { waited, .. }, Traffic::Idle) => *waited,
            (Phase::Ending { waited, checked }, _) => *waited + (now - *checked),
        };
        if waited < patience {
            state.phase = Phase::Ending {
                waited,
                checked: now,
            };
            return 0;
        }
        state.phase = Phase::GivenUp;
        self.given_up.notify_waiters();
        state.pending + std::mem::take(&mut state.dropped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATIENCE: Duration = Duration::from_secs(2);

    /// What each check returns, if they come a second apart and meet this traffic.
    fn check(queue: &UploadQueue, traffic: &[Traffic]) -> Vec<usize> {
        let mut now = Instant::now();
        let mut losses = Vec::new();
        for &traffic in traffic {
            losses.push(queue.check(now, traffic, PATIENCE));
            now += Duration::from_secs(1);
        }
        losses
    }

    #[test]
    fn only_waiting_without_progress_uses_up_the_patience_and_each_part_has_its_own() {
        use Traffic::{Idle, Uploading, Waiting};
        let runtime = tokio::runtime::Builder::new_current_thread().build();
        runtime.unwrap().block_on(async {
            let queue = UploadQueue::new();
            let slots = [queue.enter(1).await, queue.enter(1).await];
            queue.note_dropped();
            let traffic = [Waiting, Waiting, Uploading, Waiting, Idle, Waiting, Waiting];
            assert_eq!(check(&queue, &traffic), [0, 0, 0, 0, 0, 3, 0]);
            assert_eq!(queue.unless_given_up(async {}).await, None);
            drop(slots);

            let slot = queue.enter(1).await;
            assert!(slot.is_some());
            assert_eq!(check(&queue, &[Waiting; 3]), [0, 0, 1]);
        });
    }
}
