//! Keeps a slow server or a stuck worker from making a build much slower than one without them.
//!
//! The build has an *idle budget*: a time for which job slots may stand idle while other machines
//! work. Results that come add to it. Once it is used up, an action that is waited for starts here
//! too. If its result then comes first, the run here is stopped.

use std::sync::Arc;
use std::time::Instant;

use super::cache_queue::Race;
use super::main_loop::Scheduler;
use super::slots::Slots;
use crate::action_cache::ActionResult;
use crate::events::{Event, Outcome};
use crate::plan::ActionId;
use crate::process::Stop;

impl Scheduler<'_, '_> {
    /// Call this after each wait, before any slot is given back.
    pub(super) fn count_waiting(&mut self, slots: &Slots) {
        let Some(cache_queue) = &mut self.cache_queue else {
            return;
        };
        let idle_part = slots.idle_part(cache_queue.idle_budget.processors);
        if idle_part > 0.0 && cache_queue.next_to_race().is_some() {
            cache_queue.idle_budget.count(idle_part);
        } else {
            cache_queue.idle_budget.count(0.0);
        }
    }

    pub(super) fn has_one_to_race(&self) -> bool {
        let Some(cache_queue) = &self.cache_queue else {
            return false;
        };
        cache_queue.idle_budget.is_used_up() && cache_queue.next_to_race().is_some()
    }

    /// Has the most urgent action that is waited for take its turn for a job slot.
    pub(super) fn start_race(&mut self) {
        let Some(cache_queue) = &mut self.cache_queue else {
            return;
        };
        let Some(id) = cache_queue.next_to_race() else {
            return;
        };
        let open = &cache_queue.open[&id];
        if !open.state.start_race() {
            return;
        }
        if open.remote.is_some() {
            cache_queue.announced.insert(id);
            let action = self.scan.graph.action(id);
            let why = "its worker is taking long";
            (self.progress.report)(Event::Returned { action, why });
        } else {
            cache_queue
                .misses
                .insert(id, "the server has not answered yet".into());
        }
        cache_queue.races.insert(id, Race::default());
        self.queue.must_run(id);
    }

    /// Call this when an action is about to start here. `false` if it need not, since its result
    /// has come while it waited for its pool.
    pub(super) fn enters_race(&mut self, id: ActionId, stop: &Arc<Stop>) -> bool {
        let cache_queue = self.cache_queue.as_mut();
        let Some(race) = cache_queue.and_then(|cache_queue| cache_queue.races.get_mut(&id)) else {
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

    pub(super) fn overtake(&mut self, id: ActionId, result: Box<ActionResult<'static>>) {
        let cache_queue = self.cache_queue.as_mut();
        if let Some(race) = cache_queue.and_then(|cache_queue| cache_queue.races.get_mut(&id)) {
            race.result = Some(result);
            if let Some(stop) = &race.stop {
                stop.request();
            }
        }
    }

    /// Call this when an action has ended here. `true` if it was stopped for a result from
    /// elsewhere, and so has been dealt with.
    pub(super) fn end_race(&mut self, id: ActionId, outcome: &Outcome) -> bool {
        let Some(cache_queue) = &mut self.cache_queue else {
            return false;
        };
        let Some(race) = cache_queue.races.remove(&id) else {
            return false;
        };
        let remote = cache_queue.close_request(id);
        let result = match race.result {
            Some(result) if *outcome == Outcome::Stopped => result,
            _ => {
                cache_queue.restorer.declined(id);
                return false;
            }
        };
        cache_queue.idle_budget.reward(result.took);
        cache_queue.announced.insert(id);
        self.queue.has_ended(id);
        // The run that was stopped may have changed files.
        self.recorder.failed(self.scan, id, None);
        let clock = Instant::now();
        if result.write(&cache_queue.task(id, self.scan)).is_err() {
            cache_queue.restorer.declined(id);
            self.queue.must_run(id);
            return true;
        }
        let mut ended = self.ended_elsewhere(id, remote.as_ref(), clock.elapsed());
        ended.output = result.printed.into_owned();
        self.take_restored(ended, result.took);
        true
    }
}
