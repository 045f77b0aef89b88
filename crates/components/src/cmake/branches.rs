//! Keeps track of whether a command runs, through conditions, loops and definitions.

use super::unknown::{Known, UnknownValue};

/// Whether the commands at some place run.
pub(super) type Reach = Known<bool>;

#[derive(Default)]
pub(super) struct Branches {
    open: Vec<Frame>,
    /// Whether a `return` has ended the file.
    has_returned: Option<Reach>,
}

struct Frame {
    /// Whether the current branch runs.
    reach: Reach,
    /// Whether the block is reached and no branch of it has run so far.
    is_pending: Reach,
}

impl Branches {
    pub fn reach(&self) -> Reach {
        let innermost = self
            .open
            .last()
            .map_or(Ok(true), |frame| frame.reach.clone());
        match &self.has_returned {
            Some(has_returned) => both(innermost, not(has_returned)),
            None => innermost,
        }
    }

    /// Starts a block, which has no branch yet.
    pub fn open(&mut self) {
        let is_pending = self.reach();
        self.open.push(Frame {
            reach: Ok(false),
            is_pending,
        });
    }

    /// Starts a branch of the innermost block. Its condition is evaluated only if that matters.
    pub fn branch(&mut self, condition: impl FnOnce() -> Known<bool>) {
        let Some(frame) = self.open.last_mut() else {
            return;
        };
        if matches!(frame.is_pending, Ok(false)) {
            frame.reach = Ok(false);
            return;
        }
        let holds = condition();
        frame.reach = both(frame.is_pending.clone(), holds.clone());
        frame.is_pending = both(frame.is_pending.clone(), not(&holds));
    }

    pub fn close(&mut self) {
        self.open.pop();
    }

    /// Ends the file here. If it is `unknown` whether the `return` runs, so is all that follows.
    pub fn leave(&mut self, unknown: Option<&UnknownValue>) {
        self.has_returned = Some(unknown.cloned().map_or(Ok(true), Err));
    }
}

fn both(one: Reach, other: Reach) -> Reach {
    match (one, other) {
        (Ok(false), _) | (_, Ok(false)) => Ok(false),
        (one, other) => one.and(other),
    }
}

fn not(reach: &Reach) -> Reach {
    reach.clone().map(|truth| !truth)
}
