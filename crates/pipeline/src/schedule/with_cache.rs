//! The part of the scheduler for a build that has a cache.
//!
//! An action that must run is first looked up. If that gives nothing, it waits for a job slot
//! or for a worker. One that a worker does not finish waits for a job slot.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::cache_queue::{ActionLength, RemoteJob};
use super::job_thread::{Ended, Message};
use super::main_loop::Scheduler;
use crate::action_cache::{
    Answer, CacheMessage, FinishedRun, InputSetQuery, Question, describe_run, why_never_cached,
};
use crate::deps::Uncacheable;
use crate::events::{Event, Outcome, ResultSource};
use crate::plan::ActionId;
use crate::process::POLL;
use crate::record::Start;

/// An action that takes this long is worth the way to a worker even while a job slot is free.
const LONG: Duration = Duration::from_secs(1);

const INPUTS_CHANGED: &str =
    "a file that it read changed while it ran, or its depfile names a missing one";

impl Scheduler<'_, '_> {
    pub(super) fn start_lookups(&mut self) {
        while let Some(cache_queue) = &mut self.cache_queue
            && let Some(next) = cache_queue.next_to_look_up()
        {
            let cache = cache_queue.cache;
            let request = cache_queue.open_request(next, None, self.scan);
            self.log_start(next.action());
            cache.look_up(request);
        }
    }

    pub(super) fn notice_restores(&mut self) {
        if let Some(cache_queue) = &mut self.cache_queue {
            cache_queue.restorer.notice_restores(self.scan);
        }
    }

    pub(super) fn send_to_workers(&mut self, lengths: ActionLength) {
        while let Some(cache_queue) = &mut self.cache_queue
            && let Some((next, remote)) = cache_queue.next_to_send(lengths)
        {
            let request = cache_queue.open_request(next, Some(remote), self.scan);
            cache_queue.cache.execute(request);
            self.announce(next.action());
        }
    }

    pub(super) fn reply_to(&mut self, query: InputSetQuery) {
        let id = query.id;
        let Some(cache_queue) = &mut self.cache_queue else {
            return;
        };
        // A request is closed early if its action has raced the cache, and won.
        if !cache_queue.open.contains_key(&id) {
            return;
        }
        let restorer = &mut cache_queue.restorer;
        let reply = match query.question {
            Question::Inspect(dependencies) => {
                Ok((restorer.inspect(self.scan, id, &dependencies), Vec::new()))
            }
            Question::InspectTrace { trace, listed } => {
                restorer.inspect_trace(self.scan, id, trace, &listed)
            }
            Question::Recall => Ok((restorer.recall(self.scan, id), Vec::new())),
        };
        (query.reply)(reply);
    }

    pub(super) fn take_answer(&mut self, id: ActionId, answer: Answer) {
        let Some(cache_queue) = &mut self.cache_queue else {
            return;
        };
        if !cache_queue.open.contains_key(&id) {
            return;
        }
        match answer {
            Answer::Expected(expectation) => {
                let expectations = cache_queue.expected.entry(id).or_default();
                expectations.push(expectation);
            }
            Answer::Held(guard) => _ = cache_queue.held.insert(id, guard),
            Answer::Overtaken(result) => self.overtake(id, result),
            Answer::Declined { why, can_be_sent } => self.take_decline(id, why, can_be_sent),
            Answer::Restored {
                printed,
                took,
                written_in,
            } => {
                if cache_queue.open[&id].state.is_remote() {
                    cache_queue.idle_budget.reward(took);
                }
                let remote = cache_queue.close_request(id);
                if remote.is_some() {
                    cache_queue.announced.insert(id);
                }
                let mut ended = self.ended_elsewhere(id, remote.as_ref(), written_in);
                ended.output = printed;
                self.take_restored(ended, took);
            }
        }
    }

    fn take_decline(&mut self, id: ActionId, why: String, can_be_sent: bool) {
        let Some(cache_queue) = &mut self.cache_queue else {
            return;
        };
        let remote = cache_queue.close_request(id);
        cache_queue.restorer.declined(id);
        if cache_queue.races.contains_key(&id) {
            return;
        }
        let priority = self.queue.priority(id);
        if remote.is_some() {
            cache_queue.announced.insert(id);
            let action = self.scan.graph.action(id);
            (self.progress.report)(Event::Returned { action, why: &why });
            return self.queue.must_run(id);
        }
        cache_queue.misses.insert(id, why);
        // A pool limits a use of something, which a worker may use too.
        if !can_be_sent || self.scan.graph.action(id).pool.is_some() {
            self.queue.must_run(id);
        } else if self.scan.expected_time(id) >= LONG {
            cache_queue.long.push(priority);
        } else {
            cache_queue.short.push(priority);
        }
    }

    /// Records outputs that have been written. The run that made them `took` that long.
    pub(super) fn take_restored(&mut self, ended: Ended, took: Duration) {
        let id = ended.id;
        self.announce(id);
        let expected = self.scan.expected_time(id);
        if let Some(cache_queue) = &mut self.cache_queue {
            cache_queue
                .restorer
                .restored(self.scan, self.recorder, id, took);
        }
        self.warn_of_order(id, None);
        self.log_success(id, ended.took);
        self.conclude(&ended, expected);
    }

    /// Hits share the slot after the job slots, and the workers' slots come after that.
    pub(super) fn ended_elsewhere(
        &self,
        id: ActionId,
        remote: Option<&RemoteJob>,
        written_in: Duration,
    ) -> Ended {
        let mut ended = Ended {
            id,
            slot: self.executor.jobs.max(1),
            source: ResultSource::Cache,
            outcome: Outcome::Succeeded,
            output: Vec::new(),
            took: written_in,
            observation: None,
        };
        if let Some(remote) = remote {
            ended.slot += 1 + remote.slot;
            ended.source = ResultSource::Worker;
            ended.took = remote.sent.elapsed();
        }
        ended
    }

    /// Call this for a run that has succeeded here, before its depfile can be removed.
    pub(super) fn offer_to_cache(&mut self, ended: &mut Ended, start: &Start) {
        let Some(cache_queue) = &mut self.cache_queue else {
            return;
        };
        let id = ended.id;
        let mut run = FinishedRun::new(cache_queue.task(id, self.scan));
        let observation = ended.observation.take();
        // Of a program that was not observed, only the wall time is known.
        let mut cpu_time = ended.took;
        if let Some(seen) = &observation
            && !seen.cpu_time.is_zero()
        {
            cpu_time = seen.cpu_time;
        }
        let described = if let Some(why) = why_never_cached(self.scan, id) {
            Err(why)
        } else if let Some(seen) = observation {
            let input_sets = &mut cache_queue.restorer.input_sets;
            describe_run(self.scan, input_sets, id, start, *seen, &mut run)
                .ok_or_else(|| INPUTS_CHANGED.into())
        } else {
            Err("it was not observed".into())
        };
        if let Err(why) = described {
            let mut uncacheable = Uncacheable::new(why);
            uncacheable.is_by_trace = false;
            run = FinishedRun::new(run.task);
            run.uncacheable = Some(uncacheable);
        }
        run.rest.printed = ended.output.clone().into();
        run.rest.took = ended.took;
        run.rest.cpu_time = cpu_time;
        cache_queue.cache.store(run);
    }

    pub(super) fn report_cache_warnings(&mut self) {
        if let Some(cache_queue) = &self.cache_queue {
            for warning in cache_queue.cache.take_warnings() {
                self.progress.warn(&warning);
            }
        }
    }

    /// Gives up on what the cache has not restored, and lets it store what it was offered.
    pub(super) fn finish_with_cache(&mut self) {
        let Some(cache_queue) = &self.cache_queue else {
            return;
        };
        let cache = cache_queue.cache;
        cache_queue.channel.close();
        while let Some(message) = self.messages.receive_within(Duration::ZERO) {
            if let Message::Cache(CacheMessage::Answer(id, answer)) = message {
                self.take_answer(id, answer);
            }
        }

        // Every action that was announced gets its end.
        let mut unfinished = Vec::new();
        if let Some(cache_queue) = &self.cache_queue {
            for (&id, open) in &cache_queue.open {
                if open.remote.is_some() && !cache_queue.announced.contains(&id) {
                    unfinished.push(self.ended_elsewhere(id, open.remote.as_ref(), Duration::ZERO));
                }
            }
            for &id in &cache_queue.announced {
                let mut ended = self.ended_elsewhere(id, None, Duration::ZERO);
                ended.source = ResultSource::Here;
                unfinished.push(ended);
            }
        }
        for mut ended in unfinished {
            ended.outcome = Outcome::Stopped;
            self.recorder.failed(self.scan, ended.id, None);
            self.conclude(&ended, self.scan.expected_time(ended.id));
        }
        self.notice_restores();

        while !cache.finish(POLL) {
            if self.executor.interrupt.load(Ordering::SeqCst) {
                self.progress.summary.interrupted = true;
                break;
            }
            self.report_cache_warnings();
        }
        self.report_cache_warnings();
    }
}
