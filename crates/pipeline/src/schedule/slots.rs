//! How many actions may run at once: the limit of jobs, the machine's load, and Make's or Cargo's
//! tokens.

use std::io;
use std::sync::Arc;

use jobserver::{Acquired, Client, HelperThread};

use super::job_thread::Message;
use super::mailbox::Mailbox;
use crate::host::load_average;

pub(super) struct Slots {
    limit: usize,
    pub max_load: Option<f64>,
    /// How many slots were ever used. They are numbered from 0.
    opened: usize,
    free: Vec<usize>,
    jobserver: Option<Tokens>,
}

/// Each running action but the first needs a token. Dropping one gives it back.
struct Tokens {
    helper: HelperThread,
    held: Vec<Acquired>,
    is_waiting: bool,
}

impl Slots {
    /// Tokens arrive as messages to `to_scheduler`.
    pub fn new(
        limit: usize,
        jobserver: Option<Client>,
        to_scheduler: Arc<Mailbox<Message>>,
    ) -> Self {
        let mut slots = Self {
            limit: limit.max(1),
            max_load: None,
            opened: 0,
            free: Vec::new(),
            jobserver: None,
        };
        let Some(client) = jobserver else {
            return slots;
        };
        let helper = client.into_helper_thread(move |token| {
            to_scheduler.send(Message::Token(token));
        });
        match helper {
            Ok(helper) => {
                slots.jobserver = Some(Tokens {
                    helper,
                    held: Vec::new(),
                    is_waiting: false,
                });
            }
            // Every process has one slot without asking.
            Err(_) => slots.limit = 1,
        }
        slots
    }

    pub fn running(&self) -> usize {
        self.opened - self.free.len()
    }

    /// The part of the machine that stands idle, from 0 to 1.
    pub fn idle_part(&self, processors: usize) -> f64 {
        let usable = self.limit.min(processors);
        usable.saturating_sub(self.running()) as f64 / usable as f64
    }

    /// A slot for one more action. If only a token is lacking, one is asked for.
    pub fn take(&mut self) -> Option<usize> {
        let running = self.running();
        if running >= self.limit || (running > 0 && self.is_overloaded()) {
            return None;
        }
        if let Some(tokens) = &mut self.jobserver
            && running > tokens.held.len()
        {
            if !tokens.is_waiting {
                tokens.is_waiting = true;
                tokens.helper.request_token();
            }
            return None;
        }
        if self.free.is_empty() {
            self.free.push(self.opened);
            self.opened += 1;
        }
        self.free.pop()
    }

    /// Whether one more action would take the machine's load past the limit.
    fn is_overloaded(&self) -> bool {
        let Some(max_load) = self.max_load else {
            return false;
        };
        load_average().is_some_and(|load| load + 1.0 > max_load)
    }

    pub fn give_back(&mut self, slot: usize) {
        self.free.push(slot);
    }

    /// Does without the slot that was just opened, and without any further ones.
    pub fn close_newest(&mut self) {
        self.opened -= 1;
        self.limit = self.opened;
    }

    /// After an error no token is asked for again, which leaves the one slot that needs none.
    pub fn add_token(&mut self, token: io::Result<Acquired>) {
        if let (Some(tokens), Ok(token)) = (&mut self.jobserver, token) {
            tokens.is_waiting = false;
            tokens.held.push(token);
        }
    }

    pub fn return_spare_tokens(&mut self) {
        let needed = self.running().saturating_sub(1);
        if let Some(tokens) = &mut self.jobserver {
            tokens.held.truncate(needed);
        }
    }
}
