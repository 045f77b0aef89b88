//! The loop of a build. One thread judges actions, starts them and records them. The workers only
//! run what they are sent.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::{self, Scope};
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::POLL;
use super::job::Setting;
use super::mailbox::Mailbox;
use super::reporting::Reporting;
use super::schedule::Schedule;
use super::shutdown::Shutdown;
use super::slots::Slots;
use super::supplying::{Lengths, Supplying};
use super::workers::{Ended, Message, Worker};
use crate::disk::Time;
use crate::graph::{ActionId, Selection};
use crate::host::Force;
use crate::judge::{Cause, Judge, Start};
use crate::plan::Kind;
use crate::{Error, Event, Executor, Outcome, ResultSource, Reuse, StartOrder, Summary};

/// In a plan that is ordered by depth, only an action that has taken this long counts by its time.
const NOTABLE: Duration = Duration::from_secs(1);

/// What an action adds to the length of a chain.
pub(super) fn weight_of(id: ActionId, judge: &Judge, executor: &Executor) -> Duration {
    if judge.graph.plan.start_order == StartOrder::ByTime {
        return judge.expected_time(id);
    }
    if judge.graph.action(id).kind() == Kind::Alias {
        return Duration::ZERO;
    }
    let time = judge.recorded_time(id);
    if executor.jobs > 1 && time >= NOTABLE {
        return time;
    }
    Duration::from_nanos(1)
}

pub(crate) struct Scheduler<'a, 'plan> {
    pub(super) executor: &'a Executor<'a>,
    pub(super) reuse: Reuse,
    pub(super) judge: &'a mut Judge<'plan>,
    pub(super) schedule: Schedule<'a>,
    pub(super) reporting: Reporting<'a>,
    pub(super) supplying: Option<Supplying<'a>>,
    pub(super) messages: Arc<Mailbox<Message>>,
    /// Why each action that waits for a slot must run.
    causes: HashMap<ActionId, Cause>,
    running: HashMap<ActionId, Start>,
    /// In a dry run, the actions that would have run, and the aliases for them.
    pub(super) would_run: HashSet<ActionId>,
    /// The actions that joined the build because an amended action needs them.
    pub(super) late: HashSet<ActionId>,
    /// What was found wrong with the plan during the build. That stops it.
    pub(super) error: Option<Error>,
}

impl<'a, 'plan: 'a> Scheduler<'a, 'plan> {
    pub fn new(
        executor: &'a Executor<'a>,
        reuse: Reuse,
        judge: &'a mut Judge<'plan>,
        selection: &'a mut Selection,
        report: &'a mut dyn FnMut(Event),
    ) -> Self {
        let graph = judge.graph;
        let mut reporting = Reporting::new(report, executor.jobs);
        for &id in &selection.order {
            reporting.expect(graph.action(id), judge.expected_time(id));
        }
        let schedule = Schedule::new(graph.plan, selection, |id| weight_of(id, judge, executor));
        let messages = Arc::new(Mailbox::new());
        let mut supplying = None;
        if let Some(supplier) = executor.action_cache
            && !executor.dry_run
            && !executor.is_throwaway
        {
            supplying = Some(Supplying::new(
                supplier,
                executor,
                reuse,
                judge,
                messages.clone(),
            ));
            reporting.summary.has_cache = true;
            if reuse == Reuse::Verify {
                reporting.summary.verified = Some(0);
            }
        }
        Self {
            executor,
            reuse,
            judge,
            schedule,
            reporting,
            supplying,
            messages,
            causes: HashMap::default(),
            running: HashMap::default(),
            would_run: HashSet::default(),
            late: HashSet::default(),
            error: None,
        }
    }

    /// `begun` is when the caller began to prepare this build.
    pub fn run(mut self, begun: Time) -> Result<Summary, Error> {
        if self.judge.graph.can_grow() {
            self.judge_amendments_first();
        } else {
            self.judge_ready_actions();
        }
        if self.executor.dry_run {
            self.announce_all();
        } else if self.schedule.has_runnable() || self.supplier_has_work() {
            // A header that was saved just before the build must not look as if it had changed
            // during a command.
            if !self.executor.is_throwaway {
                thread::sleep(begun.next_tick().remaining());
            }
            let root = self.judge.files.root().to_owned();
            let place = self.judge.files.place.clone();
            let setting = Setting {
                place: &place,
                observes: self.judge.observes,
                plan: self.judge.graph.plan,
                root: &root,
                runner: self.executor.runner,
                vouched: &self.executor.vouched,
                lends_terminal: !self.executor.keeps_terminal,
                keeps_response_files: self.executor.keeps_response_files,
            };
            thread::scope(|scope| self.run_all(scope, setting))?;
            self.stop_supplying();
        }
        if let Some(error) = self.error {
            return Err(error);
        }
        // If nothing has failed, an action can be left waiting only for itself.
        if self.reporting.summary.succeeded() && !self.schedule.finish() {
            return Err(self.judge.graph.cycle_in(&self.schedule.selection.edges));
        }
        Ok(self.reporting.summary)
    }

    fn run_all<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        setting: Setting<'scope>,
    ) -> Result<(), Error>
    where
        'plan: 'scope,
    {
        let executor = self.executor;
        let messages = self.messages.clone();
        let mut slots = Slots::new(executor.jobs, executor.jobserver.clone(), messages.clone());
        slots.max_load = executor.max_load;
        let mut shutdown = Shutdown::default();
        let mut workers: Vec<Worker> = Vec::new();
        loop {
            // First, see whether the build should end.
            let summary = &mut self.reporting.summary;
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
                self.send_away(Lengths::Long);
            }
            while may_start
                && self.has_one_for_here()
                && let Some(slot) = slots.take()
            {
                if slot == workers.len() {
                    match Worker::start(scope, setting, slot, shutdown.new_stop(), messages.clone())
                    {
                        Ok(worker) => workers.push(worker),
                        Err(cause) if slot == 0 => {
                            return Err(Error::io("cannot start a thread", cause));
                        }
                        Err(cause) => {
                            let warning = format!("cannot run over {slot} jobs at once: {cause}");
                            self.reporting.warn(&warning);
                            slots.close_newest();
                            break;
                        }
                    }
                }
                match self.next_for_here() {
                    Some(id) if self.enters_race(id, &workers[slot].stop) => {
                        self.start(id, &mut workers[slot]);
                    }
                    _ => slots.give_back(slot),
                }
            }
            if may_start {
                self.send_away(Lengths::All);
            }
            slots.return_spare_tokens();
            let supplying = self.supplying.as_ref();
            let awaits_workers = !shutdown.has_begun()
                && supplying.is_some_and(|supplying| supplying.awaits_workers(may_start));
            let awaits_supplier = may_start && self.supplier_has_work();
            if slots.running() == 0 && !awaits_workers && !awaits_supplier {
                return Ok(());
            }

            // Last, wait for something to happen.
            for worker in &workers {
                worker.tend();
            }
            self.judge.files.state.flush();
            self.report_suppliers_warnings();
            let message = messages.receive_within(POLL);
            self.count_waiting(&slots);
            match message {
                Some(Message::Ended(ended)) => {
                    slots.give_back(ended.slot);
                    shutdown.reset(ended.slot);
                    self.take_in(ended);
                }
                Some(Message::Token(token)) => slots.add_token(token),
                Some(Message::Inquiry(inquiry)) => self.reply_to(inquiry),
                Some(Message::Answer(id, answer)) => self.take_answer(id, answer),
                None => {}
            }
        }
    }

    fn supplier_has_work(&self) -> bool {
        self.supplying.as_ref().is_some_and(Supplying::has_work)
    }

    fn has_one_for_here(&self) -> bool {
        let supplying = self.supplying.as_ref();
        self.schedule.has_runnable()
            || supplying.is_some_and(Supplying::has_one_for_here)
            || self.has_one_to_race()
    }

    /// What cannot run anywhere else comes first.
    fn next_for_here(&mut self) -> Option<ActionId> {
        while let Some(id) = self.schedule.next_to_start() {
            if self.judge.graph.action(id).kind() != Kind::Alias {
                return Some(id);
            }
            self.mark_done(id);
            self.judge_ready_actions();
        }
        let next = self.supplying.as_mut()?.next_for_here();
        if next.is_none() && self.has_one_to_race() {
            self.start_race();
        }
        next
    }

    /// In Ninja, an alias for something that was built waits for its turn as a command does. That
    /// shows only with one job.
    fn waits_for_its_turn(&self, alias: ActionId) -> bool {
        let graph = self.judge.graph;
        let mut inputs = graph.inputs(alias).iter();
        graph.plan.start_order == StartOrder::ByDepth
            && self.executor.jobs <= 1
            && !self.executor.dry_run
            && self.reporting.summary.ran > 0
            && inputs.any(|&input| graph.maker(input).is_some())
    }

    /// Judges every action whose needs are done. One that is up to date may make others ready.
    pub(super) fn judge_ready_actions(&mut self) {
        while self.error.is_none()
            && let Some(id) = self.schedule.next_to_judge()
        {
            self.judge.notice_deliveries();
            if self.judge.graph.can_grow() {
                match self.must_wait_again(id) {
                    Ok(false) => {}
                    Ok(true) => continue,
                    Err(error) => {
                        self.error = Some(error);
                        return;
                    }
                }
            }
            let is_alias = self.judge.graph.action(id).kind() == Kind::Alias;
            let pending = self.input_that_may_change(id);
            if is_alias && self.waits_for_its_turn(id) {
                self.schedule.must_run(self.schedule.priority(id));
            } else if is_alias {
                if pending.is_some() {
                    self.would_run.insert(id);
                }
                self.mark_done(id);
            } else if self.executor.is_throwaway {
                self.must_run(id, Cause::New);
            } else if let Some(cause) = self.judge.cause_to_run(id).or(pending) {
                self.must_run(id, cause);
            } else if let Some(cause) = self.demand_for(id) {
                self.must_run(id, cause);
            } else {
                self.reporting.count_fresh(self.judge.expected_time(id));
                self.mark_done(id);
            }
        }
    }

    /// From here on the action's inputs are final, so a supplier can be asked for its outputs.
    fn must_run(&mut self, id: ActionId, cause: Cause) {
        if self.judge.graph.plan.start_order == StartOrder::ByTime {
            let mut input_bytes: u64 = 0;
            for &input in self.judge.graph.inputs(id) {
                if let Some(entry) = self.judge.files.target(input) {
                    input_bytes = input_bytes.saturating_add(entry.stamp.size);
                }
            }
            self.schedule.weigh(id, input_bytes);
        }
        self.causes.insert(id, cause);
        let priority = self.schedule.priority(id);
        if let Some(supplying) = &mut self.supplying {
            match self.judge.why_not_supplied(id, cause) {
                Some(why) => supplying.note_miss(id, why),
                None => return supplying.look_up_later(priority),
            }
        }
        self.schedule.must_run(priority);
    }

    fn mark_done(&mut self, id: ActionId) {
        if self.schedule.selection.may_have_followers(id) && !self.executor.is_throwaway {
            self.judge.settle(id);
        }
        if self.judge.graph.can_grow()
            && let Err(error) = self.amend_by_outputs_of(id)
        {
            self.error.get_or_insert(error);
        }
        self.schedule.is_done(id);
    }

    fn start<'scope>(&mut self, id: ActionId, worker: &mut Worker<'scope>)
    where
        'plan: 'scope,
    {
        self.announce(id);
        let action = self.judge.graph.action(id);
        if self.executor.is_throwaway {
            return worker.run(id, action, Duration::ZERO);
        }
        if let Err(warning) = self.judge.tell_peer_of_start(id) {
            self.reporting.warn(&warning);
        }
        let start = self.judge.starting(id);
        worker.run(id, action, start.time().remaining());
        self.running.insert(id, start);
    }

    pub(super) fn announce(&mut self, id: ActionId) {
        let mut miss = None;
        if let Some(supplying) = &mut self.supplying {
            if supplying.was_announced(id) {
                return;
            }
            miss = supplying.take_miss(id);
        }
        let cause = self.causes.remove(&id).unwrap_or(Cause::New);
        let (reason, touched) = self.judge.explain(id, cause);
        let action = self.judge.graph.action(id);
        let longest_chain = self.schedule.longest_chain();
        self.reporting.started(
            id,
            action,
            &reason,
            touched.as_ref(),
            miss.as_deref(),
            longest_chain,
        );
    }

    /// Records an action that has ended on this machine, and concludes it.
    fn take_in(&mut self, mut ended: Ended) {
        let id = ended.id;
        let expected = self.judge.expected_time(id);
        let start = self.running.remove(&id);
        if self.end_race(id, &ended.outcome) {
            return;
        }
        if let Some(start) = &start
            && ended.outcome == Outcome::Succeeded
        {
            let observation = ended.observation.as_deref();
            if let Err(problem) = self.judge.succeeded(id, start, ended.took, observation) {
                ended.outcome = Outcome::Failed(problem);
            } else {
                if let Some(warning) = self.judge.warning_of_read(id) {
                    self.reporting.warn(&warning);
                }
                // A result that differs stays in the cache until the user has looked into it.
                if !self.verify(id) {
                    self.offer_to_supplier(&mut ended, start);
                }
                if let Err(warning) = self.judge.tell_peer_of_success(id, ended.took) {
                    self.reporting.warn(&warning);
                }
            }
        }
        if ended.outcome != Outcome::Succeeded {
            self.judge.failed(id, start.as_ref());
            self.judge.note_changes(id, ended.observation.as_deref());
        }
        if let (Outcome::Failed(_), Some(observation)) = (&ended.outcome, &ended.observation)
            && let Some(warning) = self.judge.warning_of_miss(id, observation)
        {
            self.reporting.warn(&warning);
        }
        // A terminal's Ctrl-C reaches a command on the console before it reaches this loop.
        let is_interrupted = self.executor.interrupt.load(Ordering::SeqCst);
        if is_interrupted && matches!(ended.outcome, Outcome::Failed(_)) {
            ended.outcome = Outcome::Stopped;
        }
        self.schedule.has_ended(id);
        self.conclude(&ended, expected);
    }

    /// Judges the followers of an action that has ended anywhere, and reports it.
    pub(super) fn conclude(&mut self, ended: &Ended, expected: Duration) {
        let id = ended.id;
        if let Some(supplying) = &mut self.supplying {
            supplying.held.remove(&id);
        }
        self.reporting
            .count_ended(&ended.outcome, ended.source, expected, ended.took);
        if ended.outcome == Outcome::Succeeded {
            self.mark_done(id);
            self.judge_ready_actions();
        }
        let action = self.judge.graph.action(id);
        self.reporting
            .finished(action, ended, self.schedule.longest_chain());
    }

    /// A dry run: each action that must run is announced, and taken to succeed at once.
    fn announce_all(&mut self) {
        while self.error.is_none()
            && let Some(id) = self.schedule.next_to_start()
        {
            self.announce(id);
            self.would_run.insert(id);
            self.schedule.has_ended(id);
            self.reporting.count_ended(
                &Outcome::Succeeded,
                ResultSource::Here,
                self.judge.expected_time(id),
                Duration::ZERO,
            );
            self.mark_done(id);
            self.judge_ready_actions();
        }
    }

    /// In a dry run, an input whose maker would have run.
    fn input_that_may_change(&self, id: ActionId) -> Option<Cause> {
        if self.would_run.is_empty() {
            return None;
        }
        let graph = self.judge.graph;
        let state = &self.judge.files.state;
        let recorded = state.discovered(graph.key(id));
        let declared = graph
            .inputs(id)
            .iter()
            .copied()
            .chain(graph.awaited_by(id, &state.paths));
        let recorded = recorded.map(|version| version.file);
        for file in declared
            .chain(recorded)
            .chain(state.seen_read(graph.key(id)))
        {
            if let Some(maker) = graph.maker(file)
                && self.would_run.contains(&maker)
            {
                return Some(Cause::MayChange(file));
            }
        }
        None
    }
}
