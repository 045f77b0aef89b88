//! Which action comes next: of those that must run, the one that starts the longest chain. Touches
//! no file.
//!
//! An action waits until all that it needs is done, is then checked, and is either done at once or
//! waits for a slot. What it waits for is only a count of edges, so an edge that is learnt during
//! a build can be added to any action that has not been checked yet.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use foldhash::HashMap;
use petgraph::Direction::Incoming;

use crate::plan::{ActionId, Plan, Pool, Selection};

/// A byte of input adds a nanosecond to an action's priority, up to this many.
const MAX_INPUT_BYTES: u64 = 50_000_000;

/// The greatest starts first. Of equals, that is the earliest in the plan.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Priority(Duration, Reverse<ActionId>);

impl Priority {
    pub fn action(self) -> ActionId {
        let Self(_, Reverse(id)) = self;
        id
    }
}

#[derive(Default)]
struct PoolUse {
    running: usize,
    waiting: BinaryHeap<Priority>,
}

pub(super) struct Queue<'a> {
    plan: &'a Plan,
    pub selection: &'a mut Selection,
    is_selected: Vec<bool>,
    /// The actions that are done, in that order.
    done: Vec<ActionId>,
    /// Each action's cost together with that of the longest chain after it.
    chains: Vec<Duration>,
    /// For each action, how many of those that it needs are not done.
    needs_left: Vec<u32>,
    to_check: Vec<ActionId>,
    /// The actions that are checked before any other, if there are such.
    is_urgent: Vec<bool>,
    urgent_to_check: Vec<ActionId>,
    runnable: BinaryHeap<Priority>,
    pools: HashMap<&'a Pool, PoolUse>,
}

impl<'a> Queue<'a> {
    /// `cost` gives the expected time of an action.
    pub fn new(
        plan: &'a Plan,
        selection: &'a mut Selection,
        cost: impl Fn(ActionId) -> Duration,
    ) -> Self {
        selection.is_done = vec![false; plan.actions.len()];
        let mut queue = Self {
            plan,
            selection,
            is_selected: vec![false; plan.actions.len()],
            done: Vec::new(),
            chains: vec![Duration::ZERO; plan.actions.len()],
            needs_left: vec![0; plan.actions.len()],
            to_check: Vec::new(),
            is_urgent: vec![false; plan.actions.len()],
            urgent_to_check: Vec::new(),
            runnable: BinaryHeap::new(),
            pools: HashMap::default(),
        };
        let edges = &queue.selection.edges;
        for &id in queue.selection.order.iter().rev() {
            queue.is_selected[id.index()] = true;
            let chains_after = edges.neighbors(id).map(|next| queue.chains[next.index()]);
            let longest = chains_after.max().unwrap_or_default();
            queue.chains[id.index()] = cost(id) + longest;
            let needs = edges.neighbors_directed(id, Incoming).count();
            queue.needs_left[id.index()] = needs as u32;
            if needs == 0 {
                queue.to_check.push(id);
            }
        }
        queue
    }

    /// Adds an action that needs nothing so far. `false` if it is in the build already.
    pub fn select(&mut self, id: ActionId, chain: Duration) -> bool {
        if self.is_selected[id.index()] {
            return false;
        }
        self.is_selected[id.index()] = true;
        self.selection.order.push(id);
        self.chains[id.index()] = chain;
        self.to_check.push(id);
        true
    }

    /// Has an action that is not checked yet wait for `need`. `false` if that is done.
    pub fn wait_for(&mut self, id: ActionId, need: ActionId) -> bool {
        if self.selection.is_done[need.index()] {
            return false;
        }
        self.selection.edges.add_edge(need, id, ());
        self.needs_left[id.index()] += 1;
        true
    }

    /// Whether every action is done. If so, the selection's order now heeds the edges that were
    /// added.
    pub fn finish(&mut self) -> bool {
        if self.done.len() < self.selection.order.len() {
            return false;
        }
        self.selection.order = std::mem::take(&mut self.done);
        true
    }

    pub fn next_to_check(&mut self) -> Option<ActionId> {
        self.urgent_to_check.pop().or_else(|| self.to_check.pop())
    }

    /// Has some actions and all that they need checked before any other. Call this at the start.
    pub fn hurry(&mut self, mut pending: Vec<ActionId>) {
        while let Some(id) = pending.pop() {
            if !self.is_urgent[id.index()] {
                self.is_urgent[id.index()] = true;
                pending.extend(self.selection.edges.neighbors_directed(id, Incoming));
            }
        }
        let urgent = self
            .to_check
            .extract_if(.., |id| self.is_urgent[id.index()]);
        self.urgent_to_check.extend(urgent);
    }

    pub fn is_waiting(&self, id: ActionId) -> bool {
        self.needs_left[id.index()] > 0
    }

    /// Of actions that are guessed to cost the same, the one with the most input goes first.
    pub fn weigh(&mut self, id: ActionId, input_bytes: u64) {
        self.chains[id.index()] += Duration::from_nanos(input_bytes.min(MAX_INPUT_BYTES));
    }

    pub fn chain_from(&self, id: ActionId) -> Duration {
        self.chains[id.index()]
    }

    pub fn priority(&self, id: ActionId) -> Priority {
        Priority(self.chains[id.index()], Reverse(id))
    }

    /// Has an action wait for a job slot.
    pub fn must_run(&mut self, id: ActionId) {
        self.runnable.push(self.priority(id));
    }

    /// Call this when an action's outputs are up to date, whether it ran or not.
    pub fn mark_done(&mut self, id: ActionId) {
        self.selection.is_done[id.index()] = true;
        self.done.push(id);
        for dependent in self.selection.edges.neighbors(id) {
            self.needs_left[dependent.index()] -= 1;
            if self.is_waiting(dependent) {
                continue;
            }
            if self.is_urgent[dependent.index()] {
                self.urgent_to_check.push(dependent);
            } else {
                self.to_check.push(dependent);
            }
        }
    }

    /// Whether an action may be able to start. Its pool may still turn out to be full.
    pub fn has_runnable(&self) -> bool {
        !self.runnable.is_empty()
    }

    pub fn longest_chain(&self) -> Duration {
        match self.runnable.peek() {
            Some(Priority(chain, _)) => *chain,
            None => Duration::ZERO,
        }
    }

    pub fn next_to_start(&mut self) -> Option<ActionId> {
        loop {
            let priority = self.runnable.pop()?;
            let id = priority.action();
            let Some(pool) = &self.plan.actions[id.index()].pool else {
                return Some(id);
            };
            let depth = match pool {
                Pool::Limited(_, depth) => (*depth).max(1),
                Pool::Console => 1,
            };
            let pool = self.pools.entry(pool).or_default();
            if pool.running < depth {
                pool.running += 1;
                return Some(id);
            }
            pool.waiting.push(priority);
        }
    }

    /// Call this when an action that was started has ended in any way.
    pub fn has_ended(&mut self, id: ActionId) {
        if let Some(pool) = &self.plan.actions[id.index()].pool
            && let Some(pool) = self.pools.get_mut(pool)
        {
            pool.running -= 1;
            self.runnable.extend(pool.waiting.pop());
        }
    }
}
