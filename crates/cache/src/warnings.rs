//! Collects warnings, and lets only the first of each topic through.

use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(PartialEq)]
#[cfg_attr(not(feature = "remote"), allow(dead_code))]
pub(crate) enum Topic {
    Folder,
    /// One result that the server has damaged or refused.
    Blob,
    /// The server at this URL is away for now.
    Outage(String),
    /// The server at this URL does not allow something.
    Uncacheable(String),
    RemoteWorkers,
}

#[derive(Default)]
pub(crate) struct Warnings {
    raised: Mutex<Vec<Topic>>,
    untold: Mutex<Vec<String>>,
}

impl Warnings {
    pub fn add(&self, topic: Topic, text: String) {
        let mut raised = locked(&self.raised);
        if !raised.contains(&topic) {
            raised.push(topic);
            locked(&self.untold).push(text);
        }
    }

    /// For a warning that has something new to say each time.
    #[cfg(feature = "remote")]
    pub fn add_again(&self, text: String) {
        locked(&self.untold).push(text);
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.untold))
    }
}

/// Nothing in this crate leaves a value half changed, so a panic elsewhere does not spoil it.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
