//! Where a build's time went, by the time on record for each action's last run.

use std::collections::{BTreeMap, HashMap};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use serde::Serialize;

use crate::past_runs::PastRuns;
use crate::plan::{Action, Plan};

/// The variant of an action that has none, or that serves several.
const SHARED: &str = "(shared)";

/// The times of the last runs of a plan's actions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Timings {
    /// How many actions have a run on record.
    pub commands: usize,
    /// How long they took together.
    pub seconds: f64,
    /// The time of each kind of step, the longest first.
    pub steps: Vec<TimeShare>,
    /// The same for each variant.
    pub variants: Vec<TimeShare>,
    /// Every action, the slowest first.
    pub slowest: Vec<TimedAction>,
    /// The slowest chain of actions of which each needs the one before.
    pub critical_path: Vec<TimedAction>,
}

/// The last run of one action.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TimedAction {
    /// The action's label.
    pub label: String,
    /// Its kind of step, such as `compile`.
    pub step: String,
    /// What it builds for, such as a target.
    pub variant: String,
    /// How long it took.
    pub seconds: f64,
}

/// The time of the actions that have one step or one variant.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TimeShare {
    /// The step or the variant.
    pub name: String,
    /// How many actions have it.
    pub commands: usize,
    /// How long they took together.
    pub seconds: f64,
}

impl Timings {
    /// `variants` has one item for each action. `None` if no run is on record in the plan's root.
    pub fn of(
        plan: &Plan,
        step_of: fn(&Action) -> &str,
        variants: Vec<Option<String>>,
    ) -> Option<Self> {
        let past_runs = PastRuns::read(&plan.root);
        let mut by_action = Vec::new();
        for (action, variant) in plan.actions.iter().zip(variants) {
            let time = action
                .outputs
                .first()
                .and_then(|key| past_runs.time_of(key));
            by_action.push(time.map(|time| TimedAction {
                label: action.label.to_string(),
                step: step_of(action).to_owned(),
                variant: variant.unwrap_or(SHARED.into()),
                seconds: time.as_secs_f64(),
            }));
        }
        let mut all: Vec<TimedAction> = by_action.iter().flatten().cloned().collect();
        if all.is_empty() {
            return None;
        }
        all.sort_by(|one, other| other.seconds.total_cmp(&one.seconds));
        Some(Self {
            commands: all.len(),
            seconds: all.iter().map(|timed| timed.seconds).sum(),
            steps: shares(&all, |timed| &timed.step),
            variants: shares(&all, |timed| &timed.variant),
            critical_path: critical_path(plan, &by_action),
            slowest: all,
        })
    }

    /// Variants for a plan that names none. An action for which `own` gives none has the one that
    /// the producers of its inputs agree on.
    pub fn spread_variants(plan: &Plan, own: fn(&Action) -> Option<String>) -> Vec<Option<String>> {
        let mut variants: Vec<Option<String>> = vec![None; plan.actions.len()];
        for (position, producers) in in_build_order(plan) {
            let mut others = producers
                .iter()
                .filter_map(|&other| variants[other].as_ref());
            let agreed = others
                .next()
                .filter(|&first| others.all(|other| other == first));
            variants[position] = own(&plan.actions[position]).or(agreed.cloned());
        }
        variants
    }
}

/// The position of each action, with those of the producers of its inputs, which come before it.
fn in_build_order(plan: &Plan) -> Vec<(usize, Vec<usize>)> {
    let mut producers = HashMap::new();
    let mut graph = DiGraph::<Vec<usize>, ()>::new();
    for (position, action) in plan.actions.iter().enumerate() {
        producers.extend(action.outputs.iter().map(|output| (output, position)));
        graph.add_node(Vec::new());
    }
    for (action, node) in plan.actions.iter().zip(graph.node_indices()) {
        let files = action.inputs.iter().chain(&action.order_only);
        for &producer in files.filter_map(|file| producers.get(file)) {
            graph[node].push(producer);
            graph.add_edge(node, NodeIndex::new(producer), ());
        }
    }
    // This order also exists where a part that was never built has a cycle.
    let order = kosaraju_scc(&graph).into_iter().flatten();
    order
        .map(|node| (node.index(), std::mem::take(&mut graph[node])))
        .collect()
}

fn shares(all: &[TimedAction], name_of: fn(&TimedAction) -> &String) -> Vec<TimeShare> {
    let mut by_name: BTreeMap<&String, TimeShare> = BTreeMap::new();
    for timed in all {
        let share = by_name.entry(name_of(timed)).or_default();
        share.name.clone_from(name_of(timed));
        share.commands += 1;
        share.seconds += timed.seconds;
    }
    let mut shares: Vec<TimeShare> = by_name.into_values().collect();
    shares.sort_by(|one, other| other.seconds.total_cmp(&one.seconds));
    shares
}

fn critical_path(plan: &Plan, by_action: &[Option<TimedAction>]) -> Vec<TimedAction> {
    // When each action would end with any number of cores, and which producer it waits for last.
    let mut ends: Vec<Option<f64>> = vec![None; by_action.len()];
    let mut before = vec![None; by_action.len()];
    let mut last = None;
    let mut latest_end = 0.0;
    for (position, producers) in in_build_order(plan) {
        let mut end = 0.0;
        for producer in producers {
            if let Some(start) = ends[producer]
                && start >= end
            {
                end = start;
                before[position] = Some(producer);
            }
        }
        end += by_action[position]
            .as_ref()
            .map_or(0.0, |timed| timed.seconds);
        ends[position] = Some(end);
        if end >= latest_end {
            latest_end = end;
            last = Some(position);
        }
    }
    let chain = std::iter::successors(last, |&position| before[position]);
    let mut path: Vec<TimedAction> = chain
        .filter_map(|position| by_action[position].clone())
        .collect();
    path.reverse();
    path
}
