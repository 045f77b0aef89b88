//! Estimates from the times on record what optimising in pieces would save.

use llvm_components_pipeline::{PastRuns, Plan, Timings};
use serde::Serialize;

use super::chain::{Finder, runs_opt};

/// An `opt` rules a build if it has this part of the critical path.
const RULING_PART: f64 = 0.5;

/// A smaller saving is not worth a remark.
const MIN_SECONDS: f64 = 1.0;

/// An edit of a typical file reruns the pieces of about this many.
const FILES_REACHED: f64 = 3.0;

/// The last link takes about this many times as long as the real one, since it reads many more files.
const LAST_LINK: f64 = 2.0;

/// An `opt` that rules a build, and that could be split.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Saving {
    /// The library that it makes.
    pub output: String,
    /// How many files go into that.
    pub files: usize,
    /// How long it took.
    pub seconds: f64,
    /// An estimate of how much less an edit of a typical file would take.
    pub saved_seconds: f64,
}

/// Those of a plan that is not split, the greatest first. `timings` are that plan's.
pub fn savings(plan: &Plan, timings: &Timings) -> Vec<Saving> {
    let critical_path: f64 = timings
        .critical_path
        .iter()
        .map(|timed| timed.seconds)
        .sum();
    let past_runs = PastRuns::read(&plan.root);
    let seconds_of = |action: usize| {
        let time = past_runs.time_of(&plan.actions[action].outputs[0]);
        time.unwrap_or_default().as_secs_f64()
    };
    let finder = Finder::new(plan);
    let mut savings = Vec::new();
    for (position, action) in plan.actions.iter().enumerate() {
        if !runs_opt(action) || seconds_of(position) < RULING_PART * critical_path {
            continue;
        }
        let Ok(chain) = finder.chain_of(position) else {
            continue;
        };
        let (seconds, files) = (seconds_of(position), chain.inputs.len());
        let link = chain
            .links
            .last()
            .map_or(0.0, |link| seconds_of(link.action));
        let saved_seconds = seconds - seconds * FILES_REACHED / files as f64 - LAST_LINK * link;
        if saved_seconds >= MIN_SECONDS {
            let output = chain.output.to_string();
            savings.push(Saving {
                output,
                files,
                seconds,
                saved_seconds,
            });
        }
    }
    savings.sort_by(|one, other| other.saved_seconds.total_cmp(&one.saved_seconds));
    savings
}
