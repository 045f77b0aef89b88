//! Collects warnings, and lets only the first of each topic through.

use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "remote"), allow(dead_code))]
pub(crate) enum Topic {
    Folder,
    Server,
    Workers,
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

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.untold))
    }
}

/// Nothing in this crate leaves a value half changed, so a panic elsewhere does not spoil it.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
