//! Passes messages between the scheduler and the job threads.
//!
//! The standard channel spins and yields before it sleeps. With every processor busy with a
//! command, that costs more than all else that is done for a short one.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

pub(super) struct Mailbox<T> {
    messages: Mutex<VecDeque<T>>,
    has_message: Condvar,
}

impl<T> Mailbox<T> {
    pub fn new() -> Self {
        Self {
            messages: Mutex::default(),
            has_message: Condvar::new(),
        }
    }

    pub fn send(&self, message: T) {
        self.messages.lock().push_back(message);
        self.has_message.notify_one();
    }

    pub fn receive(&self) -> Option<T> {
        let mut messages = self.messages.lock();
        self.has_message
            .wait_while(&mut messages, |all| all.is_empty());
        messages.pop_front()
    }

    /// `None` if no message comes in that time.
    pub fn receive_within(&self, time: Duration) -> Option<T> {
        let mut messages = self.messages.lock();
        self.has_message
            .wait_while_for(&mut messages, |all| all.is_empty(), time);
        messages.pop_front()
    }
}
