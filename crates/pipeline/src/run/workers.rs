//! A thread for each job slot. It only runs the actions that it is sent.

use std::io;
use std::sync::Arc;
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use super::POLL;
use super::job::{Job, Setting};
use super::mailbox::Mailbox;
use super::messages::Collector;
use crate::graph::ActionId;
use crate::observe::Observation;
use crate::supply::{Answer, Inquiry};
use crate::{Action, Outcome, ProcessFailure, ResultSource, Stop};

/// What wakes the scheduler.
pub(crate) enum Message {
    Ended(Ended),
    Inquiry(Inquiry),
    Answer(ActionId, Answer),
    Token(io::Result<jobserver::Acquired>),
}

pub(crate) struct Ended {
    pub id: ActionId,
    pub slot: usize,
    pub source: ResultSource,
    pub outcome: Outcome,
    pub fault: Option<ProcessFailure>,
    pub output: Vec<u8>,
    pub took: Duration,
    /// `None` if nobody watched it.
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
pub(super) struct Worker<'a> {
    orders: Arc<Mailbox<Order<'a>>>,
    collector: Arc<Collector>,
    pub stop: Arc<Stop>,
    /// When it was last sent an action.
    sent: Instant,
}

impl<'scope> Worker<'scope> {
    pub fn start(
        scope: &'scope Scope<'scope, '_>,
        setting: Setting<'scope>,
        slot: usize,
        stop: Arc<Stop>,
        to_scheduler: Arc<Mailbox<Message>>,
    ) -> io::Result<Self> {
        let collector = Arc::new(Collector::start()?);
        let shared = collector.clone();
        let orders = Arc::new(Mailbox::new());
        let new_orders = orders.clone();
        let own_stop = stop.clone();
        thread::Builder::new().spawn_scoped(scope, move || {
            while let Some(Order::Run { id, action, delay }) = new_orders.receive() {
                thread::sleep(delay);
                let job = Job::new(setting, action, &stop);
                let clock = Instant::now();
                let (outcome, output) = job.run(&shared);
                to_scheduler.send(Message::Ended(Ended {
                    id,
                    slot,
                    source: ResultSource::Here,
                    outcome,
                    fault: job.fault.get(),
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

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        self.orders.send(Order::End);
    }
}
