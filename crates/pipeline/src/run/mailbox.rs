//! Passes messages between the scheduler and its workers.
//!
//! The standard channel spins and yields before it sleeps. With every processor busy with a
//! command, that costs more than all else that is done for a short one.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub(crate) struct Mailbox<T> {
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
        self.messages().push_back(message);
        self.has_message.notify_one();
    }

    pub fn receive(&self) -> Option<T> {
        let waited = self
            .has_message
            .wait_while(self.messages(), |all| all.is_empty());
        waited.unwrap_or_else(PoisonError::into_inner).pop_front()
    }

    pub fn receive_now(&self) -> Option<T> {
        self.messages().pop_front()
    }

    /// `None` if no message comes in that time.
    pub fn receive_within(&self, time: Duration) -> Option<T> {
        let waited = self
            .has_message
            .wait_timeout_while(self.messages(), time, |all| all.is_empty());
        let (mut messages, _) = waited.unwrap_or_else(PoisonError::into_inner);
        messages.pop_front()
    }

    fn messages(&self) -> MutexGuard<'_, VecDeque<T>> {
        self.messages.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
