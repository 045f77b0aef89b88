//! How a build is stopped: no new action starts, running programs get a signal, and those that
//! outlast a grace period are killed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::host::{Force, Group};

/// How often something that waits looks whether the build has been interrupted.
pub(crate) const POLL: Duration = Duration::from_millis(20);

/// How long stopped programs get to clean up.
const GRACE: Duration = Duration::from_secs(2);

/// How long programs get to end by themselves, where an interrupt is passed on to them.
const PATIENCE: Duration = Duration::from_secs(10);

/// The scheduler's side, which stops the jobs of all slots.
#[derive(Default)]
pub(crate) struct Shutdown {
    /// The latest signal, and when it was first sent.
    latest: Option<(Force, Instant)>,
    stops: Vec<Arc<Stop>>,
}

impl Shutdown {
    /// A stop for one more slot.
    pub fn new_stop(&mut self) -> Arc<Stop> {
        let stop = Arc::new(Stop::default());
        self.stops.push(stop.clone());
        stop
    }

    /// Call this when a slot's job has ended.
    pub fn reset(&self, slot: usize) {
        if !self.has_begun() {
            self.stops[slot].reset();
        }
    }

    pub fn has_begun(&self) -> bool {
        self.latest.is_some()
    }

    /// Call this again and again once the build should end. The signals begin with `first`.
    pub fn proceed(&mut self, first: Force) {
        let force = match self.latest {
            None => first,
            Some((Force::Interrupt, sent)) if sent.elapsed() > PATIENCE => Force::Ask,
            Some((Force::Ask, sent)) if sent.elapsed() > GRACE => Force::Kill,
            Some((Force::Kill, _)) => Force::Kill,
            Some(_) => return,
        };
        self.latest = Some((force, Instant::now()));
        self.request(force);
    }

    fn request(&self, force: Force) {
        for stop in &self.stops {
            stop.request_with(force);
        }
    }
}

impl Drop for Shutdown {
    /// Something is still running only if the caller's handler of events has panicked.
    fn drop(&mut self) {
        self.request(Force::Kill);
    }
}

/// The processes of one job, so that they can be stopped.
#[derive(Debug, Default)]
pub struct Stop {
    is_requested: AtomicBool,
    /// Whether its processes are no longer left to end by themselves.
    is_firm: AtomicBool,
    processes: Mutex<Watched>,
}

#[derive(Debug, Default)]
struct Watched {
    running: Vec<(u32, Group)>,
    /// The groups of processes that have ended, in which background children may live on.
    left_behind: Vec<Group>,
    has_stopped_left_behind: bool,
    /// Whether a running process was sent a signal.
    has_signalled: bool,
}

impl Stop {
    /// Asks the job's processes to end, as the executor does after a failure or an interrupt. A
    /// test of your own [`Runner`](crate::Runner) can call this.
    pub fn request(&self) {
        self.request_with(Force::Ask);
    }

    fn request_with(&self, force: Force) {
        self.is_firm
            .fetch_or(force != Force::Interrupt, Ordering::SeqCst);
        self.is_requested.store(true, Ordering::SeqCst);
        let mut processes = self.processes.lock();
        processes.has_signalled |= !processes.running.is_empty();
        for (_, group) in &processes.running {
            group.stop(force);
        }
        if force == Force::Interrupt {
            let groups = processes.left_behind.iter();
            let reached = groups.filter(|group| group.stop_members(force)).count();
            processes.has_stopped_left_behind |= reached > 0;
        }
    }

    /// Lets the slot run further jobs, after one was stopped though the build goes on.
    pub(super) fn reset(&self) {
        self.is_requested.store(false, Ordering::SeqCst);
        self.is_firm.store(false, Ordering::SeqCst);
        let mut processes = self.processes.lock();
        processes.has_stopped_left_behind = false;
        processes.has_signalled = false;
    }

    pub(super) fn has_signalled(&self) -> bool {
        self.processes.lock().has_signalled
    }

    pub(super) fn is_firm(&self) -> bool {
        self.is_firm.load(Ordering::SeqCst)
    }

    /// Whether the build is ending, so that no further step should start.
    pub fn is_requested(&self) -> bool {
        self.is_requested.load(Ordering::SeqCst)
    }

    /// Calls `wait`. If the build is stopped meanwhile, the process `id` and its group get a
    /// signal.
    pub fn watching<T>(&self, id: u32, wait: impl FnOnce() -> T) -> T {
        self.processes.lock().running.push((id, Group::led_by(id)));
        if self.is_requested() {
            self.request();
        }
        let result = wait();
        {
            let Watched {
                running,
                left_behind,
                ..
            } = &mut *self.processes.lock();
            let ended = running.extract_if(.., |(leader, _)| *leader == id);
            left_behind.extend(ended.map(|(_, group)| group));
        }
        self.tend_left_behind();
        result
    }

    /// Kills background children if the build is ending. A group is forgotten as soon as it is
    /// empty, since its number may then be given to a stranger.
    pub(super) fn tend_left_behind(&self) {
        let mut processes = self.processes.lock();
        processes.left_behind.retain(Group::has_members);
        if self.is_requested() && !processes.left_behind.is_empty() {
            processes.has_stopped_left_behind = true;
        }
        if self.is_firm() {
            while let Some(group) = processes.left_behind.pop() {
                group.stop_members(Force::Kill);
            }
        }
    }

    pub(super) fn has_stopped_left_behind(&self) -> bool {
        self.processes.lock().has_stopped_left_behind
    }

    /// Call this when a job has ended. What it left running, such as a compiler's server, stays.
    pub(super) fn forget_left_behind(&self) {
        self.processes.lock().left_behind.clear();
    }
}
