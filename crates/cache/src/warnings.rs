//! Collects warnings, and lets only the first of each topic through.

use parking_lot::Mutex;

#[derive(PartialEq)]
#[cfg_attr(not(feature = "remote"), allow(dead_code))]
pub(crate) enum Topic {
    Local,
    /// One result that the server has damaged or refused.
    Blob,
    /// The server at this URL is away for now.
    Outage(String),
    /// The server at this URL does not allow something.
    Denied(String),
    Workers,
}

#[derive(Default)]
pub(crate) struct Warnings {
    raised: Mutex<Vec<Topic>>,
    pending: Mutex<Vec<String>>,
}

impl Warnings {
    pub fn add(&self, topic: Topic, text: String) {
        let mut raised = self.raised.lock();
        if !raised.contains(&topic) {
            raised.push(topic);
            self.add_again(text);
        }
    }

    /// For a warning that has something new to say each time.
    pub fn add_again(&self, text: String) {
        self.pending.lock().push(text);
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.pending.lock())
    }
}
