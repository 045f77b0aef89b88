//! The loop of a build. One thread checks actions, starts them and records them. The job threads
//! only run what they are sent.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::{self, Scope};
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::cache_queue::{ActionLength, CacheQueue};
use super::job_thread::{Ended, JobThread, Message};
use super::mailbox::Mailbox;
use super::progress::ProgressTracker;
use super::queue::Queue;
use super::slots::Slots;
use crate::action_cache::{CacheMessage, Reuse, why_not_looked_up};
use crate::db::{Record, Status};
use crate::deps::Observation;
use crate::dirty::{DirtyChecker, DirtyReason};
use crate::error::Error;
use crate::events::{Event, Outcome};
use crate::executor::Executor;
use crate::fs::Time;
use crate::host::Force;
use crate::plan::{ActionId, ActionKind, Selection, StartOrder};
use crate::process::{JobContext, POLL, Shutdown};
use crate::record::{RunRecorder, Start};
use crate::scan::DependencyScan;
use crate::summary::Summary;

/// In a plan that is ordered by depth, only an action that has taken this long counts by its time.
const NOTABLE: Duration = Duration::from_secs(1);

/// What an action adds to the length of a chain.
pub(super) fn weight_of(id: ActionId, scan: &DependencyScan, executor: &Executor) -> Duration {
    if scan.graph.plan.start_order == StartOrder::ByTime {
        return scan.expected_time(id);
    }
    if scan.graph.action(id).kind() == ActionKind::Alias {
        return Duration::ZERO;
    }
    let time = scan.record(id).map(Record::duration).unwrap_or_default();
    if executor.jobs > 1 && time >= NOTABLE {
        return time;
    }
    Duration::from_nanos(1)
}

pub(crate) struct Scheduler<'a, 'plan> {
    pub(super) executor: &'a Executor<'a>,
    pub(super) reuse: Reuse,
    pub(super) scan: &'a mut DependencyScan<'plan>,
    pub(super) recorder: &'a mut RunRecorder,
    checker: DirtyChecker,
    pub(super) queue: Queue<'a>,
    pub(super) progress: ProgressTracker<'a>,
    pub(super) cache_queue: Option<CacheQueue<'a>>,
    pub(super) messages: Arc<Mailbox<Message>>,
    /// Why each action that waits for a slot must run.
    reasons: HashMap<ActionId, DirtyReason>,
    running: HashMap<ActionId, Start>,
    /// In a dry run, the actions that would have run, and the aliases for them.
    pub(super) would_run: HashSet<ActionId>,
    /// The actions that joined the build because a dyndep file names their outputs.
    pub(super) late: HashSet<ActionId>,
    /// What was found wrong with the plan during the build. That stops it.
    pub(super) error: Option<Error>,
}

impl<'a, 'plan: 'a> Scheduler<'a, 'plan> {
    pub fn new(
        executor: &'a Executor<'a>,
        reuse: Reuse,
        scan: &'a mut DependencyScan<'plan>,
        recorder: &'a mut RunRecorder,
        selection: &'a mut Selection,
        report: &'a mut dyn FnMut(Event),
    ) -> Self {
        let graph = scan.graph;
        let mut progress = ProgressTracker::new(report, executor.jobs);
        for &id in &selection.order {
            progress.expect(graph.action(id), scan.expected_time(id));
        }
        let queue = Queue::new(graph.plan, selection, |id| weight_of(id, scan, executor));
        let messages = Arc::new(Mailbox::new());
        let mut cache_queue = None;
        if let Some(cache) = executor.action_cache
            && !executor.dry_run
            && !executor.is_throwaway
        {
            cache_queue = Some(CacheQueue::new(
                cache,
                executor,
                reuse,
                scan,
                messages.clone(),
            ));
            progress.summary.has_cache = true;
            if reuse == Reuse::Verify {
                progress.summary.verified = Some(0);
            }
        }
        Self {
            executor,
            reuse,
            scan,
            recorder,
            checker: DirtyChecker::default(),
            queue,
            progress,
            cache_queue,
            messages,
            reasons: HashMap::default(),
            running: HashMap::default(),
            would_run: HashSet::default(),
            late: HashSet::default(),
            error: None,
        }
    }

    /// `begun` is when the caller began to prepare this build.
    pub fn run(mut self, begun: Time) -> Result<Summary, Error> {
        if self.scan.graph.has_dyndep() {
            self.check_dyndep_files_first();
        } else {
            self.check_ready_actions();
        }
        if self.executor.dry_run {
            self.announce_all();
        } else if self.queue.has_runnable() || self.cache_has_work() {
            // A header that was saved just before the build must not look as if it had changed
            // during a command.
            if !self.executor.is_throwaway {
                thread::sleep(begun.next_tick().remaining());
            }
            let root = self.scan.files.root().to_owned();
            let root_paths = self.scan.files.root_paths.clone();
            let context = JobContext {
                root_paths: &root_paths,
                observes: self.scan.observes,
                plan: self.scan.graph.plan,
                root: &root,
                runner: self.executor.runner,
                vouched: &self.executor.vouched,
                lends_terminal: !self.executor.keeps_terminal,
                keeps_response_files: self.executor.keeps_response_files,
            };
            thread::scope(|scope| self.run_all(scope, context))?;
            self.finish_with_cache();
        }
        if let Some(error) = self.error {
            return Err(error);
        }
        // If nothing has failed, an action can be left waiting only for itself.
        if self.progress.summary.succeeded() && !self.queue.finish() {
            return Err(self.scan.graph.cycle_in(&self.queue.selection.edges));
        }
        Ok(self.progress.summary)
    }

    fn run_all<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        context: JobContext<'scope>,
    ) -> Result<(), Error>
    where
        'plan: 'scope,
    {
        let executor = self.executor;
        let messages = self.messages.clone();
        let mut slots = Slots::new(executor.jobs, executor.jobserver.clone(), messages.clone());
        slots.max_load = executor.max_load;
        let mut shutdown = Shutdown::default();
        let mut threads: Vec<JobThread> = Vec::new();
        loop {
            // First, see whether the build should end.
            let summary = &mut self.progress.summary;
            summary.interrupted |= executor.interrupt.load(Ordering::SeqCst);
            let has_failed = summary.failed >= executor.failure_limit.max(1);
            let must_stop = summary.interrupted || self.error.is_some();
            if summary.interrupted && executor.passes_interrupt_on {
                shutdown.proceed(Force::Interrupt);
            } else if must_stop || (has_failed && !executor.finishes_running) {
                shutdown.proceed(Force::Ask);
            }

            // Then start as much as there are slots for.
            let may_start = !shutdown.has_begun() && !has_failed;
            if may_start {
                self.start_lookups();
                self.send_to_workers(ActionLength::Long);
            }
            while may_start
                && self.has_local_work()
                && let Some(slot) = slots.take()
            {
                if slot == threads.len() {
                    match JobThread::start(
                        scope,
                        context,
                        slot,
                        shutdown.new_stop(),
                        messages.clone(),
                    ) {
                        Ok(thread) => threads.push(thread),
                        Err(cause) if slot == 0 => {
                            return Err(Error::io("cannot start a thread", cause));
                        }
                        Err(cause) => {
                            let warning = format!("cannot run over {slot} jobs at once: {cause}");
                            self.progress.warn(&warning);
                            slots.close_newest();
                            break;
                        }
                    }
                }
                match self.next_local() {
                    Some(id) if self.enters_race(id, &threads[slot].stop) => {
                        self.start(id, &mut threads[slot]);
                    }
                    _ => slots.give_back(slot),
                }
            }
            if may_start {
                self.send_to_workers(ActionLength::All);
            }
            slots.return_spare_tokens();
            let cache_queue = self.cache_queue.as_ref();
            let awaits_workers = !shutdown.has_begun()
                && cache_queue.is_some_and(|cache_queue| cache_queue.awaits_workers(may_start));
            let awaits_cache = may_start && self.cache_has_work();
            if slots.running() == 0 && !awaits_workers && !awaits_cache {
                return Ok(());
            }

            // Last, wait for something to happen.
            for thread in &threads {
                thread.tend();
            }
            self.scan.files.state.flush();
            self.report_cache_warnings();
            let message = messages.receive_within(POLL);
            self.count_waiting(&slots);
            match message {
                Some(Message::Ended(ended)) => {
                    slots.give_back(ended.slot);
                    shutdown.reset(ended.slot);
                    self.take_in(ended);
                }
                Some(Message::Token(token)) => slots.add_token(token),
                Some(Message::Cache(CacheMessage::Query(query))) => self.reply_to(query),
                Some(Message::Cache(CacheMessage::Answer(id, answer))) => {
                    self.take_answer(id, answer)
                }
                None => {}
            }
        }
    }

    fn cache_has_work(&self) -> bool {
        self.cache_queue.as_ref().is_some_and(CacheQueue::has_work)
    }

    fn has_local_work(&self) -> bool {
        let cache_queue = self.cache_queue.as_ref();
        self.queue.has_runnable()
            || cache_queue.is_some_and(CacheQueue::has_local_work)
            || self.has_one_to_race()
    }

    /// What cannot run anywhere else comes first.
    fn next_local(&mut self) -> Option<ActionId> {
        while let Some(id) = self.queue.next_to_start() {
            if self.scan.graph.action(id).kind() != ActionKind::Alias {
                return Some(id);
            }
            self.mark_done(id);
            self.check_ready_actions();
        }
        let next = self.cache_queue.as_mut()?.next_local();
        if next.is_none() && self.has_one_to_race() {
            self.start_race();
        }
        next
    }

    /// In Ninja, an alias for something that was built waits for its turn as a command does. That
    /// shows only with one job.
    fn waits_for_its_turn(&self, alias: ActionId) -> bool {
        let graph = self.scan.graph;
        let mut inputs = graph.inputs(alias).iter();
        graph.plan.start_order == StartOrder::ByDepth
            && self.executor.jobs <= 1
            && !self.executor.dry_run
            && self.progress.summary.ran > 0
            && inputs.any(|&input| graph.producer(input).is_some())
    }

    /// Checks every action whose needs are done. One that is up to date may make others ready.
    pub(super) fn check_ready_actions(&mut self) {
        while self.error.is_none()
            && let Some(id) = self.queue.next_to_check()
        {
            self.notice_restores();
            if self.scan.graph.has_dyndep() {
                match self.must_wait_again(id) {
                    Ok(false) => {}
                    Ok(true) => continue,
                    Err(error) => {
                        self.error = Some(error);
                        return;
                    }
                }
            }
            let is_alias = self.scan.graph.action(id).kind() == ActionKind::Alias;
            let pending = self.input_that_may_change(id);
            if is_alias && self.waits_for_its_turn(id) {
                self.queue.must_run(id);
            } else if is_alias {
                if pending.is_some() {
                    self.would_run.insert(id);
                }
                self.mark_done(id);
            } else if self.executor.is_throwaway {
                self.must_run(id, DirtyReason::New);
            } else if let Some(reason) = self.checker.reason_to_run(self.scan, id).or(pending) {
                self.must_run(id, reason);
            } else if let Some(reason) = self.demand_for(id) {
                self.must_run(id, reason);
            } else {
                self.progress.count_fresh(self.scan.expected_time(id));
                self.mark_done(id);
            }
        }
    }

    /// From here on the action's inputs are final, so a cache can be asked for its outputs.
    fn must_run(&mut self, id: ActionId, reason: DirtyReason) {
        if self.scan.graph.plan.start_order == StartOrder::ByTime {
            let mut input_bytes: u64 = 0;
            for &input in self.scan.graph.inputs(id) {
                if let Some(entry) = self.scan.files.target(input) {
                    input_bytes = input_bytes.saturating_add(entry.stat.size);
                }
            }
            self.queue.weigh(id, input_bytes);
        }
        let reason = self.reasons.entry(id).insert_entry(reason).into_mut();
        if let Some(cache_queue) = &mut self.cache_queue {
            match why_not_looked_up(self.scan, id, reason) {
                Some(why) => _ = cache_queue.misses.insert(id, why),
                None => return cache_queue.to_look_up.push(self.queue.priority(id)),
            }
        }
        self.queue.must_run(id);
    }

    pub(super) fn mark_done(&mut self, id: ActionId) {
        if self.queue.selection.may_have_dependents(id) && !self.executor.is_throwaway {
            self.scan.propagate_alias(id);
        }
        if self.scan.graph.has_dyndep()
            && let Err(error) = self.load_dyndep_outputs_of(id)
        {
            self.error.get_or_insert(error);
        }
        self.queue.mark_done(id);
    }

    fn start<'scope>(&mut self, id: ActionId, thread: &mut JobThread<'scope>)
    where
        'plan: 'scope,
    {
        self.announce(id);
        let action = self.scan.graph.action(id);
        if self.executor.is_throwaway {
            return thread.run(id, action, Duration::ZERO);
        }
        self.log_start(id);
        let start = self.recorder.starting(self.scan, id);
        thread.run(id, action, start.time.remaining());
        self.running.insert(id, start);
    }

    pub(super) fn announce(&mut self, id: ActionId) {
        let mut miss = None;
        if let Some(cache_queue) = &mut self.cache_queue {
            if cache_queue.announced.remove(&id) {
                return;
            }
            miss = cache_queue.misses.remove(&id);
        }
        let reason = self.reasons.remove(&id).unwrap_or(DirtyReason::New);
        let action = self.scan.graph.action(id);
        let longest_chain = self.queue.longest_chain();
        self.progress
            .started(id, action, &reason, miss.as_deref(), longest_chain);
    }

    /// Records an action that has ended on this machine, and concludes it.
    fn take_in(&mut self, mut ended: Ended) {
        let id = ended.id;
        let expected = self.scan.expected_time(id);
        let start = self.running.remove(&id);
        if self.end_race(id, &ended.outcome) {
            return;
        }
        if let Some(start) = &start
            && ended.outcome == Outcome::Succeeded
        {
            let observation = ended.observation.as_deref();
            if let Err(problem) =
                self.recorder
                    .succeeded(self.scan, id, start, ended.took, observation)
            {
                ended.outcome = Outcome::Failed {
                    problem,
                    process: None,
                };
            } else {
                self.warn_of_order(id, None);
                // A result that differs stays in the cache until the user has looked into it.
                if !self.verify(id) {
                    self.offer_to_cache(&mut ended, start);
                }
                self.log_success(id, ended.took);
            }
        }
        if ended.outcome != Outcome::Succeeded {
            self.recorder.failed(self.scan, id, start.as_ref());
            self.recorder
                .note_changes(self.scan, id, ended.observation.as_deref());
        }
        if let (Outcome::Failed { .. }, Some(observation)) = (&ended.outcome, &ended.observation) {
            self.warn_of_order(id, Some(observation));
        }
        // A terminal's Ctrl-C reaches a command on the console before it reaches this loop.
        let is_interrupted = self.executor.interrupt.load(Ordering::SeqCst);
        if is_interrupted && matches!(ended.outcome, Outcome::Failed { .. }) {
            ended.outcome = Outcome::Stopped;
        }
        self.queue.has_ended(id);
        self.conclude(&ended, expected);
    }

    pub(super) fn warn_of_order(&mut self, id: ActionId, failed: Option<&Observation>) {
        if let Some(warning) = self.recorder.warning_of_order(self.scan, id, failed) {
            self.progress.warn(&warning);
        }
    }

    pub(super) fn log_start(&mut self, id: ActionId) {
        if let Some(log) = &mut self.scan.ninja_log
            && let Err(warning) = log.starting(id.index(), self.scan.graph.action(id))
        {
            self.progress.warn(&warning);
        }
    }

    /// Call this once the run is on record.
    pub(super) fn log_success(&mut self, id: ActionId, took: Duration) {
        let record = self
            .scan
            .record(id)
            .filter(|record| record.status != Status::Unfinished);
        let as_of = record.map(|record| record.as_of.into());
        if let Some(log) = &mut self.scan.ninja_log
            && let Err(warning) = log.succeeded(id.index(), self.scan.graph.action(id), as_of, took)
        {
            self.progress.warn(&warning);
        }
    }

    /// Checks the dependents of an action that has ended anywhere, and reports it.
    pub(super) fn conclude(&mut self, ended: &Ended, expected: Duration) {
        let id = ended.id;
        if let Some(cache_queue) = &mut self.cache_queue {
            cache_queue.held.remove(&id);
        }
        self.progress
            .count_ended(&ended.outcome, ended.source, expected, ended.took);
        if ended.outcome == Outcome::Succeeded {
            self.mark_done(id);
            self.check_ready_actions();
        }
        let action = self.scan.graph.action(id);
        self.progress
            .finished(action, ended, self.queue.longest_chain());
    }
}
