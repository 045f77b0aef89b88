//! Keeps a slow server or a stuck worker from making a build much slower than one without them.
//!
//! The build has some *patience*: a time for which job slots may stand idle while other machines
//! work. Results that come add to it. Once it is used up, an action that is waited for starts here
//! too. If its result then comes first, the run here is stopped.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Scheduler;
use super::slots::Slots;
use crate::graph::ActionId;
use crate::{ActionResult, Outcome, Stop};

/// However much a server has saved, one stuck command waits no longer than this.
const MAX_PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct Patience {
    left: Duration,
    limit: Duration,
    /// How many actions this machine could run at once.
    processors: usize,
    counted: Instant,
}

impl Patience {
    pub fn new(at_first: Duration, jobs: usize) -> Self {
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            left: at_first,
            limit: at_first.max(MAX_PATIENCE),
            processors: processors.min(jobs.max(1)),
            counted: Instant::now(),
        }
    }

    /// Counts the time since the last call, in which that part of the machine was idle for others.
    fn count(&mut self, idle_part: f64) {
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

/// An action that runs here, or is about to, while its request is still open.
#[derive(Default)]
pub(super) struct Race {
    /// It is there once the action has started.
    stop: Option<Arc<Stop>>,
    /// It is there once the supplier has won.
    result: Option<Box<ActionResult<'static>>>,
}

impl Scheduler<'_, '_> {
    /// Call this after each wait, before any slot is given back.
    pub(super) fn count_waiting(&mut self, slots: &Slots) {
        let Some(supplying) = &mut self.supplying else {
            return;
        };
        let idle_part = slots.idle_part(supplying.patience.processors);
        if idle_part > 0.0 && supplying.next_to_race().is_some() {
            supplying.patience.count(idle_part);
        } else {
            supplying.patience.count(0.0);
        }
    }

    pub(super) fn has_one_to_race(&self) -> bool {
        let Some(supplying) = &self.supplying else {
            return false;
        };
        supplying.patience.is_used_up() && supplying.next_to_race().is_some()
    }

    /// Has the most urgent action that is waited for take its turn for a job slot.
    pub(super) fn start_race(&mut self) {
        let Some(supplying) = &mut self.supplying else {
            return;
        };
        let Some(id) = supplying.next_to_race() else {
            return;
        };
        let asked = &supplying.asked[&id];
        if !asked.ticket.start_race() {
            return;
        }
        if asked.away.is_some() {
            supplying.announced.insert(id);
            self.reporting
                .returned(self.judge.graph.action(id), "its worker is taking long");
        } else {
            supplying.note_miss(id, "the server has not answered yet".into());
        }
        supplying.races.insert(id, Race::default());
        self.schedule.must_run(self.schedule.priority(id));
    }

    /// Call this when an action is about to start here. `false` if it need not, since its result has
    /// come while it waited for its pool.
    pub(super) fn enters_race(&mut self, id: ActionId, stop: &Arc<Stop>) -> bool {
        let supplying = self.supplying.as_mut();
        let Some(race) = supplying.and_then(|supplying| supplying.races.get_mut(&id)) else {
            return true;
        };
        race.stop = Some(stop.clone());
        if race.result.is_none() {
            return true;
        }
        self.announce(id);
        self.end_race(id, &Outcome::Stopped);
        false
    }

    pub(super) fn overtake(&mut self, id: ActionId, made: Box<ActionResult<'static>>) {
        let supplying = self.supplying.as_mut();
        if let Some(race) = supplying.and_then(|supplying| supplying.races.get_mut(&id)) {
            race.result = Some(made);
            if let Some(stop) = &race.stop {
                stop.request();
            }
        }
    }

    /// Call this when an action has ended here. `true` if it was stopped for a result from elsewhere,
    /// and so has been dealt with.
    pub(super) fn end_race(&mut self, id: ActionId, outcome: &Outcome) -> bool {
        let Some(supplying) = &mut self.supplying else {
            return false;
        };
        let Some(race) = supplying.races.remove(&id) else {
            return false;
        };
        let away = supplying.close_request(id);
        let made = match race.result {
            Some(made) if *outcome == Outcome::Stopped => made,
            _ => {
                self.judge.declined(id);
                return false;
            }
        };
        supplying.patience.reward(made.took);
        supplying.announced.insert(id);
        self.schedule.has_ended(id);
        // The run that was stopped may have changed files.
        self.judge.failed(id, None);
        let clock = Instant::now();
        if made.write(&supplying.task(id, self.judge)).is_err() {
            self.judge.declined(id);
            self.schedule.must_run(self.schedule.priority(id));
            return true;
        }
        let mut ended = self.ended_elsewhere(id, away.as_ref(), clock.elapsed());
        ended.output = made.printed.into_owned();
        self.take_delivery(ended, made.took);
        true
    }
}
