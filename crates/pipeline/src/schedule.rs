//! Which action comes next: of those that must run, the one that starts the longest chain. Touches no file.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use foldhash::HashMap;

use crate::graph::Graph;
use crate::{Plan, Pool, Progress};

type Queue = BinaryHeap<(Duration, Reverse<usize>)>;

pub(crate) struct Schedule<'a> {
    plan: &'a Plan,
    graph: &'a Graph,
    costs: Vec<Duration>,
    /// Each action's cost with that of the longest chain after it.
    chains: Vec<Duration>,
    unsettled_needs: Vec<usize>,
    /// Those whose needs are all settled, and that have not been judged.
    unjudged: Vec<usize>,
    runnable: Queue,
    /// For each pool, how many run and those that wait for it.
    pools: HashMap<&'a Pool, (usize, Queue)>,
    finished: usize,
    total: usize,
    cost_left: Duration,
    /// The expected and the real time of what has run, to scale the estimate by.
    spent: (Duration, Duration),
}

impl<'a> Schedule<'a> {
    pub fn new(plan: &'a Plan, graph: &'a Graph, costs: Vec<Duration>) -> Self {
        let mut chains = costs.clone();
        for &index in graph.order.iter().rev() {
            let longest = graph.nodes[index]
                .needed_by
                .iter()
                .map(|&next| chains[next as usize])
                .max();
            chains[index] += longest.unwrap_or_default();
        }
        Self {
            unsettled_needs: graph.nodes.iter().map(|node| node.needs.len()).collect(),
            unjudged: graph
                .order
                .iter()
                .rev()
                .copied()
                .filter(|&index| graph.nodes[index].needs.is_empty())
                .collect(),
            runnable: Queue::new(),
            pools: HashMap::default(),
            finished: 0,
            total: graph
                .order
                .iter()
                .filter(|&&index| !plan.actions[index].steps.is_empty())
                .count(),
            cost_left: graph.order.iter().map(|&index| costs[index]).sum(),
            spent: Default::default(),
            plan,
            graph,
            costs,
            chains,
        }
    }

    pub fn next_to_judge(&mut self) -> Option<usize> {
        self.unjudged.pop()
    }

    /// Of actions that are guessed to cost the same, the one with the most input goes first.
    pub fn must_run(&mut self, index: usize, input_bytes: u64) {
        self.runnable.push((
            self.chains[index] + Duration::from_nanos(input_bytes.min(50_000_000)),
            Reverse(index),
        ));
    }

    pub fn is_fresh(&mut self, index: usize) {
        self.total -= usize::from(!self.plan.actions[index].steps.is_empty());
        self.cost_left -= self.costs[index];
        self.release_followers(index);
    }

    pub fn has_runnable(&self) -> bool {
        !self.runnable.is_empty()
    }

    pub fn next_to_start(&mut self) -> Option<usize> {
        loop {
            let entry @ (_, Reverse(index)) = self.runnable.pop()?;
            let Some(pool) = &self.plan.actions[index].pool else {
                return Some(index);
            };
            let (running, waiting) = self.pools.entry(pool).or_default();
            if *running
                < if let Pool::Limited(_, depth) = pool {
                    (*depth).max(1)
                } else {
                    1
                }
            {
                *running += 1;
                return Some(index);
            }
            waiting.push(entry);
        }
    }

    pub fn has_ended(&mut self, index: usize, took: Duration, succeeded: bool) {
        if let Some((running, waiting)) = self.plan.actions[index]
            .pool
            .as_ref()
            .and_then(|pool| self.pools.get_mut(pool))
        {
            *running -= 1;
            self.runnable.extend(waiting.pop());
        }
        self.finished += 1;
        self.cost_left -= self.costs[index];
        self.spent = (self.spent.0 + self.costs[index], self.spent.1 + took);
        if succeeded {
            self.release_followers(index);
        }
    }

    pub fn progress(&self, jobs: usize) -> Progress {
        let longest = self
            .runnable
            .peek()
            .map_or(Duration::ZERO, |(chain, _)| *chain);
        // A second on both sides keeps the first few actions from swinging the scale.
        let scale = (self.spent.1.as_secs_f64() + 1.0) / (self.spent.0.as_secs_f64() + 1.0);
        let remaining = self
            .cost_left
            .div_f64(jobs.max(1) as f64)
            .max(longest)
            .mul_f64(scale);
        Progress {
            finished: self.finished,
            total: self.total,
            remaining,
        }
    }

    fn release_followers(&mut self, index: usize) {
        for &next in &self.graph.nodes[index].needed_by {
            self.unsettled_needs[next as usize] -= 1;
            self.unjudged
                .extend((self.unsettled_needs[next as usize] == 0).then_some(next as usize));
        }
    }
}
