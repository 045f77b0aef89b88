//! A thread for each job slot. It only runs the actions that it is sent.

use std::io;
use std::sync::Arc;
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use super::mailbox::Mailbox;
use crate::action_cache::CacheMessage;
use crate::deps::Observation;
use crate::events::{Outcome, ResultSource};
use crate::plan::{Action, ActionId};
use crate::process::{Job, JobContext, OutputCollector, POLL, Stop};

/// What wakes the scheduler.
pub(super) enum Message {
    Ended(Ended),
    Cache(CacheMessage),
    Token(io::Result<jobserver::Acquired>),
}

pub(super) struct Ended {
    pub id: ActionId,
    pub slot: usize,
    pub source: ResultSource,
    pub outcome: Outcome,
    pub output: Vec<u8>,
    pub took: Duration,
    /// `None` if nothing observed it.
    pub observation: Option<Box<Observation>>,
}

enum Order<'a> {
    Run {
        id: ActionId,
        action: &'a Action,
        delay: Duration,
    },
    End,
}

/// Its thread ends when it is dropped.
pub(super) struct JobThread<'a> {
    orders: Arc<Mailbox<Order<'a>>>,
    collector: Arc<OutputCollector>,
    pub stop: Arc<Stop>,
    /// When it was last sent an action.
    sent: Instant,
}

impl<'scope> JobThread<'scope> {
    pub fn start(
        scope: &'scope Scope<'scope, '_>,
        context: JobContext<'scope>,
        slot: usize,
        stop: Arc<Stop>,
        to_scheduler: Arc<Mailbox<Message>>,
    ) -> io::Result<Self> {
        let collector = Arc::new(OutputCollector::start()?);
        let shared = collector.clone();
        let orders = Arc::new(Mailbox::new());
        let new_orders = orders.clone();
        let own_stop = stop.clone();
        thread::Builder::new().spawn_scoped(scope, move || {
            while let Some(Order::Run { id, action, delay }) = new_orders.receive() {
                thread::sleep(delay);
                let job = Job::new(context, action, &stop);
                let clock = Instant::now();
                let (outcome, output) = job.run(&shared);
                to_scheduler.send(Message::Ended(Ended {
                    id,
                    slot,
                    source: ResultSource::Here,
                    outcome,
                    output,
                    took: clock.elapsed(),
                    observation: job.into_observation().map(Box::new),
                }));
            }
        })?;
        Ok(Self {
            orders,
            collector,
            stop: own_stop,
            sent: Instant::now(),
        })
    }

    pub fn run(&mut self, id: ActionId, action: &'scope Action, delay: Duration) {
        self.sent = Instant::now();
        self.orders.send(Order::Run { id, action, delay });
    }

    /// Call this now and then. A job that takes a while may have filled its pipe.
    pub fn tend(&self) {
        if self.sent.elapsed() >= POLL {
            self.collector.keep_reading();
        }
    }
}

impl Drop for JobThread<'_> {
    fn drop(&mut self) {
        self.orders.send(Order::End);
    }
}
