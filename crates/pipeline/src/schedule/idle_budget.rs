//! How long job slots may stand idle while the build waits for other machines.

use std::time::{Duration, Instant};

/// However much a server has saved, one stuck command waits no longer than this.
const MAX_BUDGET: Duration = Duration::from_secs(30);

pub(super) struct IdleBudget {
    left: Duration,
    limit: Duration,
    /// How many actions this machine could run at once.
    pub processors: usize,
    counted: Instant,
}

impl IdleBudget {
    pub fn new(at_first: Duration, jobs: usize) -> Self {
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            left: at_first,
            limit: at_first.max(MAX_BUDGET),
            processors: processors.min(jobs.max(1)),
            counted: Instant::now(),
        }
    }

    /// Counts the time since the last call, in which that part of the machine was idle for others.
    pub fn count(&mut self, idle_part: f64) {
        let elapsed = self.counted.elapsed();
        self.counted = Instant::now();
        self.left = self.left.saturating_sub(elapsed.mul_f64(idle_part));
    }

    /// Half of what a result has saved is for waiting, and the other half is the user's.
    pub fn reward(&mut self, saved: Duration) {
        let gain = saved / (2 * self.processors as u32);
        self.left = self.left.saturating_add(gain).min(self.limit);
    }

    pub fn is_used_up(&self) -> bool {
        self.left.is_zero()
    }
}
