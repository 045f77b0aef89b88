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

use super::schedule::Priority;
use super::workers::Ended;
use super::{Mailbox, Message, POLL, Scheduler};
use crate::graph::ActionId;
use crate::judge::{Judge, Start};
use crate::supply::{Answer, Desk, Inquiry, Question};
use crate::{Outcome, Request, Sending, Source, Supplier, Task, Word};

/// This many lookups hide a distant server's delay, and still take little memory.
const MAX_LOOKUPS: usize = 256;

/// An action that takes this long is worth the way to a worker even while a job slot is free.
const LONG: Duration = Duration::from_secs(1);

pub(super) struct Supplying<'a> {
    supplier: &'a dyn Supplier,
    desk: Arc<Desk>,
    root: Arc<Path>,
    real_root: Arc<Path>,
    builtin_version: Word,
    to_look_up: BinaryHeap<Priority>,
    lookups: usize,
    /// The actions that may run here or on a worker.
    short: BinaryHeap<Priority>,
    long: BinaryHeap<Priority>,
    away: HashMap<ActionId, Away>,
    /// The workers' slots that were used and are free again. They are numbered from 0.
    free_slots: Vec<usize>,
    /// Why the supplier had no result for each action that has not started yet.
    misses: HashMap<ActionId, String>,
    /// The actions that were announced as they were sent, and came back undone.
    returned: HashSet<ActionId>,
}

struct Away {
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
    pub fn new(supplier: &'a dyn Supplier, judge: &Judge, messages: Arc<Mailbox<Message>>) -> Self {
        let root = judge.files.root();
        Self {
            supplier,
            desk: Arc::new(Desk::new(messages)),
            root: root.into(),
            real_root: real_path(root).unwrap_or(root.to_owned()).into(),
            builtin_version: judge.builtin_version().into(),
            to_look_up: BinaryHeap::new(),
            lookups: 0,
            short: BinaryHeap::new(),
            long: BinaryHeap::new(),
            away: HashMap::default(),
            free_slots: Vec::new(),
            misses: HashMap::default(),
            returned: HashSet::default(),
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
        self.returned.remove(&id)
    }

    /// Whether an action waits to be looked up, is being so, or waits to be sent.
    pub fn has_work(&self) -> bool {
        self.lookups + self.to_look_up.len() + self.short.len() + self.long.len() > 0
    }

    pub fn has_actions_away(&self) -> bool {
        !self.away.is_empty()
    }

    /// Whether an action that could be sent may take a job slot instead.
    pub fn has_one_for_here(&self) -> bool {
        if self.short.is_empty() && self.long.is_empty() {
            return false;
        }
        let workers = self.supplier.workers();
        workers.is_none_or(|workers| workers.sending == Sending::Auto)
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

    fn task(&self, id: ActionId, judge: &Judge) -> Task {
        Task {
            action: judge.graph.action(id).clone(),
            root: self.root.clone(),
            real_root: self.real_root.clone(),
            builtin_version: self.builtin_version.clone(),
        }
    }

    fn request(&self, id: ActionId, judge: &Judge) -> Request {
        Request::new(id, self.task(id, judge), self.desk.clone())
    }

    /// Takes a worker's slot for the next action that is to go.
    fn next_to_send(&mut self, lengths: Lengths) -> Option<ActionId> {
        if self.away.len() >= self.supplier.workers()?.slots {
            return None;
        }
        let next = match lengths {
            Lengths::Long => self.long.pop(),
            Lengths::All => self.long.pop().or_else(|| self.short.pop()),
        };
        let id = next?.action();
        let away = Away {
            slot: self.free_slots.pop().unwrap_or(self.away.len()),
            sent: Instant::now(),
        };
        self.away.insert(id, away);
        Some(id)
    }
}

impl Drop for Supplying<'_> {
    fn drop(&mut self) {
        self.desk.close();
    }
}

impl Scheduler<'_, '_> {
    pub(super) fn start_lookups(&mut self) {
        while let Some(supplying) = &mut self.supplying
            && supplying.lookups < MAX_LOOKUPS
            && let Some(next) = supplying.to_look_up.pop()
        {
            let id = next.action();
            if let Err(warning) = self.judge.tell_peer_of_start(id) {
                self.reporting.warn(&warning);
            }
            supplying.lookups += 1;
            let request = supplying.request(id, self.judge);
            supplying.supplier.look_up(request);
        }
    }

    pub(super) fn send_away(&mut self, lengths: Lengths) {
        while let Some(supplying) = &mut self.supplying
            && let Some(id) = supplying.next_to_send(lengths)
        {
            let request = supplying.request(id, self.judge);
            supplying.supplier.execute(request);
            self.announce(id);
        }
    }

    pub(super) fn reply_to(&mut self, inquiry: Inquiry) {
        let id = inquiry.id;
        let footprint = match inquiry.question {
            Question::Inspect(dependencies) => Ok(self.judge.inspect(id, &dependencies)),
            Question::InspectTrace { trace, listed } => {
                self.judge.inspect_trace(id, trace, &listed)
            }
            Question::Recall => Ok(self.judge.recall(id)),
        };
        (inquiry.reply)(footprint);
    }

    pub(super) fn take_answer(&mut self, id: ActionId, answer: Answer) {
        let Some(supplying) = &mut self.supplying else {
            return;
        };
        let away = supplying.away.remove(&id);
        match &away {
            Some(away) => supplying.free_slots.push(away.slot),
            None => supplying.lookups -= 1,
        }
        match answer {
            Answer::Declined { why, .. } if away.is_some() => {
                supplying.returned.insert(id);
                self.judge.declined(id);
                self.reporting.returned(self.judge.graph.action(id), &why);
                self.schedule.must_run(self.schedule.priority(id));
            }
            Answer::Declined { why, can_be_sent } => {
                supplying.misses.insert(id, why);
                self.judge.declined(id);
                let priority = self.schedule.priority(id);
                // A pool limits a use of something, which a worker may use too.
                if !can_be_sent || self.judge.graph.action(id).pool.is_some() {
                    self.schedule.must_run(priority);
                } else if self.judge.expected_time(id) >= LONG {
                    supplying.long.push(priority);
                } else {
                    supplying.short.push(priority);
                }
            }
            Answer::Delivered {
                printed,
                took,
                written_in,
            } => {
                let mut ended = self.ended_elsewhere(id, away.as_ref(), Outcome::Succeeded);
                ended.output = printed;
                if away.is_none() {
                    ended.took = written_in;
                    self.announce(id);
                }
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
        }
    }

    /// Hits share the slot after the job slots, and the workers' slots come after that.
    fn ended_elsewhere(&self, id: ActionId, away: Option<&Away>, outcome: Outcome) -> Ended {
        let mut ended = Ended {
            id,
            slot: self.executor.jobs.max(1),
            source: Source::Cache,
            outcome,
            fault: None,
            output: Vec::new(),
            took: Duration::ZERO,
            observation: None,
        };
        if let Some(away) = away {
            ended.slot += 1 + away.slot;
            ended.source = Source::Worker;
            ended.took = away.sent.elapsed();
        }
        ended
    }

    /// Call this for a run that has succeeded here, before its depfile can be removed.
    pub(super) fn offer_to_supplier(&mut self, ended: &mut Ended, start: &Start) {
        let (Some(supplying), Some(observation)) = (&self.supplying, ended.observation.take())
        else {
            return;
        };
        if self.judge.why_never_supplied(ended.id).is_some() {
            return;
        }
        let task = supplying.task(ended.id, self.judge);
        if let Some(mut run) = self.judge.finished_run(ended.id, start, *observation, task) {
            run.rest.printed = ended.output.clone().into();
            run.rest.took = ended.took;
            supplying.supplier.keep(run);
        }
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
            for (&id, away) in &supplying.away {
                unfinished.push(self.ended_elsewhere(id, Some(away), Outcome::Stopped));
            }
            for &id in &supplying.returned {
                let mut ended = self.ended_elsewhere(id, None, Outcome::Stopped);
                ended.source = Source::Here;
                unfinished.push(ended);
            }
        }
        for ended in unfinished {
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
