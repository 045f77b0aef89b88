//! The part of the scheduler for a build that has a supplier.
//!
//! An action that must run is first looked up. If that gives nothing, it waits for a job slot
//! or for a worker. One that a worker does not finish waits for a job slot.

use std::collections::BinaryHeap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use llvm_components_support::real_path;

use super::racing::{Patience, Race};
use super::schedule::Priority;
use super::verifying::Expectation;
use super::workers::Ended;
use super::{Mailbox, Message, POLL, Scheduler};
use crate::graph::ActionId;
use crate::judge::{Judge, Start};
use crate::supply::{Answer, Desk, Inquiry, Question, Ticket};
use crate::{
    ActionCache, BaseFolder, CacheRequest, Executor, FinishedRun, Outcome, RemotePolicy,
    ResultSource, Reuse, Task, Uncacheable, Word,
};

/// This many lookups hide a distant server's delay, and still take little memory.
const MAX_LOOKUPS: usize = 256;

/// An action that takes this long is worth the way to a worker even while a job slot is free.
const LONG: Duration = Duration::from_secs(1);

const UNSTEADY: &str =
    "a file that it read changed while it ran, or its depfile names a missing one";

pub(super) struct Supplying<'a> {
    supplier: &'a dyn ActionCache,
    desk: Arc<Desk>,
    root: Arc<Path>,
    real_root: Arc<Path>,
    base: Option<Arc<BaseFolder>>,
    reuse: Reuse,
    builtin_version: Word,
    to_look_up: BinaryHeap<Priority>,
    /// The actions that are being looked up, or are with a worker.
    pub asked: HashMap<ActionId, Asked>,
    /// How many of those are with a worker.
    away: usize,
    /// The actions that may run here or on a worker.
    short: BinaryHeap<Priority>,
    long: BinaryHeap<Priority>,
    /// The workers' slots that were used and are free again. They are numbered from 0.
    free_slots: Vec<usize>,
    /// Why the supplier had no result for each action that has not started yet.
    misses: HashMap<ActionId, String>,
    /// The actions that have been announced, and must not be so again when they start here.
    pub announced: HashSet<ActionId>,
    pub patience: Patience,
    pub races: HashMap<ActionId, Race>,
    /// What the supplier wants dropped when each action ends.
    pub held: HashMap<ActionId, Box<dyn Send>>,
    /// The kept results that each action's run is to be compared with.
    pub expected: HashMap<ActionId, Vec<Expectation>>,
}

pub(super) struct Asked {
    pub ticket: Arc<Ticket>,
    priority: Priority,
    /// `None` for a lookup.
    pub away: Option<Away>,
}

pub(super) struct Away {
    slot: usize,
    sent: Instant,
}

/// Which of the actions that may run on a worker are sent now.
#[derive(Clone, Copy)]
pub(super) enum Lengths {
    Long,
    All,
}

impl<'a> Supplying<'a> {
    pub fn new(
        supplier: &'a dyn ActionCache,
        executor: &Executor,
        reuse: Reuse,
        judge: &Judge,
        messages: Arc<Mailbox<Message>>,
    ) -> Self {
        let root = judge.files.root();
        Self {
            supplier,
            desk: Arc::new(Desk::new(messages)),
            root: root.into(),
            real_root: real_path(root).unwrap_or(root.to_owned()).into(),
            base: base_folder_of(executor, judge).map(Arc::new),
            reuse,
            builtin_version: judge.builtin_version().into(),
            to_look_up: BinaryHeap::new(),
            asked: HashMap::default(),
            away: 0,
            short: BinaryHeap::new(),
            long: BinaryHeap::new(),
            free_slots: Vec::new(),
            misses: HashMap::default(),
            announced: HashSet::default(),
            patience: Patience::new(supplier.patience(), executor.jobs),
            races: HashMap::default(),
            held: HashMap::default(),
            expected: HashMap::default(),
        }
    }

    pub fn look_up_later(&mut self, priority: Priority) {
        self.to_look_up.push(priority);
    }

    pub fn note_miss(&mut self, id: ActionId, why: String) {
        self.misses.insert(id, why);
    }

    pub fn take_miss(&mut self, id: ActionId) -> Option<String> {
        self.misses.remove(&id)
    }

    pub fn was_announced(&mut self, id: ActionId) -> bool {
        self.announced.remove(&id)
    }

    /// Whether an action waits to be looked up, is being so, or waits to be sent.
    pub fn has_work(&self) -> bool {
        self.lookups() + self.to_look_up.len() + self.short.len() + self.long.len() > 0
    }

    /// Once no action may start, none can race a stuck worker, so that is not waited for.
    pub fn awaits_workers(&self, may_start: bool) -> bool {
        self.away > 0 && (may_start || !self.patience.is_used_up())
    }

    fn lookups(&self) -> usize {
        self.asked.len() - self.away
    }

    /// The most urgent of the actions that wait for another machine.
    pub fn next_to_race(&self) -> Option<ActionId> {
        let waiting = self.asked.values().filter(|asked| asked.ticket.may_race());
        Some(waiting.map(|asked| asked.priority).max()?.action())
    }

    /// Whether an action that could be sent may take a job slot instead.
    pub fn has_one_for_here(&self) -> bool {
        if self.short.is_empty() && self.long.is_empty() {
            return false;
        }
        let workers = self.supplier.workers();
        workers.is_none_or(|workers| workers.sending == RemotePolicy::Auto)
    }

    pub fn next_for_here(&mut self) -> Option<ActionId> {
        if !self.has_one_for_here() {
            return None;
        }
        // Without workers, the long ones must not be left until last.
        let next = match self.supplier.workers() {
            Some(_) => self.short.pop().or_else(|| self.long.pop()),
            None => self.long.pop().or_else(|| self.short.pop()),
        };
        Some(next?.action())
    }

    pub fn task(&self, id: ActionId, judge: &Judge) -> Task {
        Task {
            action: judge.graph.action(id).clone(),
            root: self.root.clone(),
            real_root: self.real_root.clone(),
            base: self.base.clone(),
            reuse: self.reuse,
            builtin_version: self.builtin_version.clone(),
        }
    }

    fn open_request(
        &mut self,
        priority: Priority,
        away: Option<Away>,
        judge: &Judge,
    ) -> CacheRequest {
        let id = priority.action();
        let ticket = Arc::new(Ticket::default());
        self.away += usize::from(away.is_some());
        let asked = Asked {
            ticket: ticket.clone(),
            priority,
            away,
        };
        self.asked.insert(id, asked);
        CacheRequest::new(id, self.task(id, judge), self.desk.clone(), ticket)
    }

    /// Gives the worker's slot that the action had, if it was sent.
    pub fn close_request(&mut self, id: ActionId) -> Option<Away> {
        let asked = self.asked.remove(&id)?;
        asked.ticket.close();
        let away = asked.away?;
        self.away -= 1;
        self.free_slots.push(away.slot);
        Some(away)
    }

    /// Takes a worker's slot for the next action that is to go.
    fn next_to_send(&mut self, lengths: Lengths) -> Option<(Priority, Away)> {
        if self.away >= self.supplier.workers()?.slots {
            return None;
        }
        let next = match lengths {
            Lengths::Long => self.long.pop()?,
            Lengths::All => self.long.pop().or_else(|| self.short.pop())?,
        };
        let away = Away {
            slot: self.free_slots.pop().unwrap_or(self.away),
            sent: Instant::now(),
        };
        Some((next, away))
    }
}

fn base_folder_of(executor: &Executor, judge: &Judge) -> Option<BaseFolder> {
    let written = executor.base_folder.clone()?;
    Some(BaseFolder {
        real: real_path(&written).ok()?,
        relative: judge.supplied.relative.as_ref()?.path(written.to_str()?)?,
        written,
    })
}

impl Drop for Supplying<'_> {
    fn drop(&mut self) {
        self.desk.close();
    }
}

impl Scheduler<'_, '_> {
    pub(super) fn start_lookups(&mut self) {
        while let Some(supplying) = &mut self.supplying
            && supplying.lookups() < MAX_LOOKUPS
            && let Some(next) = supplying.to_look_up.pop()
        {
            let id = next.action();
            if let Err(warning) = self.judge.tell_peer_of_start(id) {
                self.reporting.warn(&warning);
            }
            let request = supplying.open_request(next, None, self.judge);
            supplying.supplier.look_up(request);
        }
    }

    pub(super) fn send_away(&mut self, lengths: Lengths) {
        while let Some(supplying) = &mut self.supplying
            && let Some((next, away)) = supplying.next_to_send(lengths)
        {
            let request = supplying.open_request(next, Some(away), self.judge);
            supplying.supplier.execute(request);
            self.announce(next.action());
        }
    }

    pub(super) fn reply_to(&mut self, inquiry: Inquiry) {
        let id = inquiry.id;
        // The action has raced its supplier, and won.
        let supplying = self.supplying.as_ref();
        if !supplying.is_some_and(|supplying| supplying.asked.contains_key(&id)) {
            return;
        }
        let reply = match inquiry.question {
            Question::Inspect(dependencies) => {
                Ok((self.judge.inspect(id, &dependencies), Vec::new()))
            }
            Question::InspectTrace { trace, listed } => {
                self.judge.inspect_trace(id, trace, &listed)
            }
            Question::Recall => Ok((self.judge.recall(id), Vec::new())),
        };
        (inquiry.reply)(reply);
    }

    pub(super) fn take_answer(&mut self, id: ActionId, answer: Answer) {
        let Some(supplying) = &mut self.supplying else {
            return;
        };
        if !supplying.asked.contains_key(&id) {
            return;
        }
        match answer {
            Answer::Expected { store, files } => {
                let expectations = supplying.expected.entry(id).or_default();
                expectations.push(Expectation { store, files });
            }
            Answer::Held(guard) => _ = supplying.held.insert(id, guard),
            Answer::Overtaken(made) => self.overtake(id, made),
            Answer::Declined { why, can_be_sent } => self.take_refusal(id, why, can_be_sent),
            Answer::Delivered {
                printed,
                took,
                written_in,
            } => {
                if supplying.asked[&id].ticket.is_remote() {
                    supplying.patience.reward(took);
                }
                let away = supplying.close_request(id);
                if away.is_some() {
                    supplying.announced.insert(id);
                }
                let mut ended = self.ended_elsewhere(id, away.as_ref(), written_in);
                ended.output = printed;
                self.take_delivery(ended, took);
            }
        }
    }

    fn take_refusal(&mut self, id: ActionId, why: String, can_be_sent: bool) {
        let Some(supplying) = &mut self.supplying else {
            return;
        };
        let away = supplying.close_request(id);
        self.judge.declined(id);
        if supplying.races.contains_key(&id) {
            return;
        }
        let priority = self.schedule.priority(id);
        if away.is_some() {
            supplying.announced.insert(id);
            self.reporting.returned(self.judge.graph.action(id), &why);
            return self.schedule.must_run(priority);
        }
        supplying.misses.insert(id, why);
        // A pool limits a use of something, which a worker may use too.
        if !can_be_sent || self.judge.graph.action(id).pool.is_some() {
            self.schedule.must_run(priority);
        } else if self.judge.expected_time(id) >= LONG {
            supplying.long.push(priority);
        } else {
            supplying.short.push(priority);
        }
    }

    /// Records outputs that have been written. The run that made them `took` that long.
    pub(super) fn take_delivery(&mut self, ended: Ended, took: Duration) {
        let id = ended.id;
        self.announce(id);
        let expected = self.judge.expected_time(id);
        self.judge.delivered(id, took);
        if let Some(warning) = self.judge.warning_of_read(id) {
            self.reporting.warn(&warning);
        }
        if let Err(warning) = self.judge.tell_peer_of_success(id, ended.took) {
            self.reporting.warn(&warning);
        }
        self.conclude(&ended, expected);
    }

    /// Hits share the slot after the job slots, and the workers' slots come after that.
    pub(super) fn ended_elsewhere(
        &self,
        id: ActionId,
        away: Option<&Away>,
        written_in: Duration,
    ) -> Ended {
        let mut ended = Ended {
            id,
            slot: self.executor.jobs.max(1),
            source: ResultSource::Cache,
            outcome: Outcome::Succeeded,
            fault: None,
            output: Vec::new(),
            took: written_in,
            observation: None,
        };
        if let Some(away) = away {
            ended.slot += 1 + away.slot;
            ended.source = ResultSource::Worker;
            ended.took = away.sent.elapsed();
        }
        ended
    }

    /// Call this for a run that has succeeded here, before its depfile can be removed.
    pub(super) fn offer_to_supplier(&mut self, ended: &mut Ended, start: &Start) {
        let Some(supplying) = &self.supplying else {
            return;
        };
        let id = ended.id;
        let task = |judge: &Judge| supplying.task(id, judge);
        let observation = ended.observation.take();
        // Of a program that was not watched, only the wall time is known.
        let mut cpu_time = ended.took;
        if let Some(seen) = &observation
            && !seen.cpu_time.is_zero()
        {
            cpu_time = seen.cpu_time;
        }
        let finished = if let Some(why) = self.judge.why_never_supplied(id) {
            Err(why)
        } else if let Some(seen) = observation {
            let run = self.judge.finished_run(id, start, *seen, task);
            run.ok_or_else(|| UNSTEADY.into())
        } else {
            Err("it was not observed".into())
        };
        let mut run = finished.unwrap_or_else(|why| {
            let mut refusal = Uncacheable::new(why);
            refusal.is_by_trace = false;
            FinishedRun::refused(task(self.judge), refusal, Vec::new())
        });
        run.rest.printed = ended.output.clone().into();
        run.rest.took = ended.took;
        run.rest.cpu_time = cpu_time;
        supplying.supplier.keep(run);
    }

    pub(super) fn report_suppliers_warnings(&mut self) {
        if let Some(supplying) = &self.supplying {
            for warning in supplying.supplier.take_warnings() {
                self.reporting.warn(&warning);
            }
        }
    }

    /// Gives up on what the supplier has not delivered, and lets it store what it was offered.
    pub(super) fn stop_supplying(&mut self) {
        let Some(supplying) = &self.supplying else {
            return;
        };
        let supplier = supplying.supplier;
        supplying.desk.close();
        while let Some(message) = self.messages.receive_now() {
            if let Message::Answer(id, answer) = message {
                self.take_answer(id, answer);
            }
        }

        // Every action that was announced gets its end.
        let mut unfinished = Vec::new();
        if let Some(supplying) = &self.supplying {
            for (&id, asked) in &supplying.asked {
                if asked.away.is_some() && !supplying.announced.contains(&id) {
                    unfinished.push(self.ended_elsewhere(id, asked.away.as_ref(), Duration::ZERO));
                }
            }
            for &id in &supplying.announced {
                let mut ended = self.ended_elsewhere(id, None, Duration::ZERO);
                ended.source = ResultSource::Here;
                unfinished.push(ended);
            }
        }
        for mut ended in unfinished {
            ended.outcome = Outcome::Stopped;
            self.judge.failed(ended.id, None);
            self.conclude(&ended, self.judge.expected_time(ended.id));
        }
        self.judge.notice_deliveries();

        while !supplier.finish(POLL) {
            if self.executor.interrupt.load(Ordering::SeqCst) {
                self.reporting.summary.interrupted = true;
                break;
            }
            self.report_suppliers_warnings();
        }
        self.report_suppliers_warnings();
    }
}
