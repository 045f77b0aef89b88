//! Counts hits, misses and uncacheable runs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use llvm_components_compiler::{is_never_hermetic, name_to_vouch_for};
use llvm_components_pipeline::{FinishedRun, Uncacheable};
use serde::{Deserialize, Serialize};

/// Only this many of the costliest reasons and programs are remembered.
const MAX_ROWS: usize = 200;

/// Some commands, and their CPU time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counter {
    /// How many there were.
    pub commands: u64,
    /// What they took when they ran.
    pub cpu_time: Duration,
}

/// What became of the commands of the builds that used a cache.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stats {
    /// Those whose results came from the local cache or from a server. Their time is what was saved.
    pub hits: Counter,
    /// Those that ran, and whose results were stored.
    pub misses: Counter,
    /// Those that ran, and whose results could not be cached.
    pub uncacheable: Counter,
    reasons: BTreeMap<String, Counter>,
    unvouched: BTreeMap<String, Counter>,
}

impl Counter {
    pub(crate) fn count(&mut self, cpu_time: Duration) {
        self.add(Self {
            commands: 1,
            cpu_time,
        });
    }

    fn add(&mut self, other: Self) {
        self.commands = self.commands.saturating_add(other.commands);
        self.cpu_time = self.cpu_time.saturating_add(other.cpu_time);
    }
}

impl Stats {
    /// Why results could not be cached. The reason with the most CPU time comes first.
    pub fn reasons(&self) -> Vec<(&str, Counter)> {
        ranked(&self.reasons)
    }

    /// The programs whose results would serve new folders if the user vouched for them, in the same
    /// order.
    pub fn worth_vouching_for(&self) -> Vec<(&str, Counter)> {
        ranked(&self.unvouched)
    }

    /// Leaves out of those the names that the user has vouched for since.
    pub fn forget_vouched(&mut self, vouched: &[String]) {
        self.unvouched.retain(|name, _| !vouched.contains(name));
    }

    pub(crate) fn count_miss(&mut self, run: &FinishedRun, may_gain_by_vouching: bool) {
        self.misses.count(run.cpu_time());
        if may_gain_by_vouching {
            self.count_unvouched(run);
        }
    }

    pub(crate) fn count_uncacheable(&mut self, run: &FinishedRun, why: &Uncacheable) {
        self.uncacheable.count(run.cpu_time());
        let reason = self.reasons.entry(why.kind.clone()).or_default();
        reason.count(run.cpu_time());
        if why.yields_to_vouching {
            self.count_unvouched(run);
        }
    }

    fn count_unvouched(&mut self, run: &FinishedRun) {
        let mut names = BTreeSet::new();
        // A name also covers all that its program starts.
        let mut is_covered = vec![false; run.programs.len()];
        for (position, program) in run.programs.iter().enumerate() {
            let parent = program.process.parent;
            is_covered[position] = parent.is_some_and(|parent| is_covered[parent]);
            if !program.is_untrusted() {
                continue;
            }
            match name_to_vouch_for(program) {
                Some(name) if !is_covered[position] => _ = names.insert(name),
                Some(_) => {}
                None if is_covered[position] && !is_never_hermetic(&program.name()) => {}
                None => return,
            }
            is_covered[position] = true;
        }
        for name in names {
            let counter = self.unvouched.entry(name).or_default();
            counter.count(run.cpu_time());
        }
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.hits.add(other.hits);
        self.misses.add(other.misses);
        self.uncacheable.add(other.uncacheable);
        add_rows(&mut self.reasons, other.reasons);
        add_rows(&mut self.unvouched, other.unvouched);
    }
}

fn ranked(rows: &BTreeMap<String, Counter>) -> Vec<(&str, Counter)> {
    let mut rows = Vec::from_iter(rows.iter().map(|(name, counter)| (&**name, *counter)));
    rows.sort_by_key(|(_, counter)| std::cmp::Reverse(counter.cpu_time));
    rows
}

fn add_rows(rows: &mut BTreeMap<String, Counter>, more: BTreeMap<String, Counter>) {
    for (name, counter) in more {
        rows.entry(name).or_default().add(counter);
    }
    let kept = ranked(rows).into_iter().take(MAX_ROWS);
    *rows = kept
        .map(|(name, counter)| (name.to_owned(), counter))
        .collect();
}
