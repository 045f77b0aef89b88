//! A thread for each job slot. It only runs the actions that it is sent.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use super::POLL;
use super::job::{Job, Setting};
use super::messages::Collector;
use crate::graph::ActionId;
use crate::{Outcome, Stop};

/// What wakes the scheduler.
pub(super) enum Message {
    Ended(Ended),
    Token(io::Result<jobserver::Acquired>),
}

pub(super) struct Ended {
    pub id: ActionId,
    pub slot: usize,
    pub outcome: Outcome,
    pub output: Vec<u8>,
    pub took: Duration,
}

/// Its thread ends when it is dropped.
pub(super) struct Worker {
    actions: Sender<ActionId>,
    collector: Arc<Collector>,
    /// When it was last sent an action.
    sent: Instant,
}

impl Worker {
    pub fn start<'scope>(
        scope: &'scope Scope<'scope, '_>,
        setting: Setting<'scope>,
        slot: usize,
        stop: Arc<Stop>,
        to_scheduler: Sender<Message>,
    ) -> io::Result<Self> {
        let collector = Arc::new(Collector::start()?);
        let shared = collector.clone();
        let (actions, new_actions) = mpsc::channel::<ActionId>();
        thread::Builder::new().spawn_scoped(scope, move || {
            for id in new_actions {
                let job = Job {
                    setting,
                    action: &setting.plan.actions[id.index()],
                    stop: &stop,
                };
                let clock = Instant::now();
                let (outcome, output) = job.run(&shared);
                _ = to_scheduler.send(Message::Ended(Ended {
                    id,
                    slot,
                    outcome,
                    output,
                    took: clock.elapsed(),
                }));
            }
        })?;
        Ok(Self {
            actions,
            collector,
            sent: Instant::now(),
        })
    }

    pub fn run(&mut self, id: ActionId) {
        self.sent = Instant::now();
        _ = self.actions.send(id);
    }

    /// Call this now and then. A job that takes a while may have filled its pipe.
    pub fn tend(&self) {
        if self.sent.elapsed() >= POLL {
            self.collector.keep_reading();
        }
    }
}
