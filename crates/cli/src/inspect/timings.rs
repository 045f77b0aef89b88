//! `timings`: where a build's time went, by the time on record for each command's last run.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_recipes::pipeline::{Action, PastRuns, Plan, Step};
use serde::Serialize;

use crate::build::choice::Choice;
use crate::build::manifest::ManifestChoice;
use crate::output::{self, Format};

/// The variant of a command that has none, or that serves several.
const SHARED: &str = "(shared)";

#[derive(Args)]
pub struct Timings {
    /// How many of the slowest commands and variants to show
    #[arg(long, value_name = "N", default_value_t = 12)]
    top: usize,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    manifest: ManifestChoice,
}

#[derive(Clone, Serialize)]
struct Timed {
    label: String,
    step: String,
    variant: String,
    seconds: f64,
}

#[derive(Default, Serialize)]
struct Share {
    name: String,
    commands: usize,
    seconds: f64,
}

#[derive(Serialize)]
struct Report {
    commands: usize,
    seconds: f64,
    steps: Vec<Share>,
    variants: Vec<Share>,
    slowest: Vec<Timed>,
    critical_path: Vec<Timed>,
}

/// For each action of a plan, the positions of those that it follows.
struct Needs {
    of: Vec<Vec<usize>>,
    /// Each action comes after those that it follows.
    order: Vec<usize>,
}

impl Timings {
    pub fn run(&self) -> Result<()> {
        let report = if self.manifest.is_given() {
            let manifest = self.manifest.read()?;
            let plan = manifest.plan();
            let needs = Needs::of(plan);
            self.report(plan, &needs, program_of, variants_by_flags(plan, &needs))?
        } else {
            let planned = self.choice.to_build()?.plan()?;
            let variants = planned.variant_of_each_action();
            self.report(&planned.plan, &Needs::of(&planned.plan), verb_of, variants)?
        };
        if self.format.is_json() {
            return output::print_json(&report);
        }
        output::print(report.text(self.top))
    }

    fn report(
        &self,
        plan: &Plan,
        needs: &Needs,
        step_of: fn(&Action) -> &str,
        variants: Vec<Option<String>>,
    ) -> Result<Report> {
        let records = PastRuns::read(&plan.root);
        let mut by_action = Vec::new();
        for (action, variant) in plan.actions.iter().zip(variants) {
            by_action.push(records.time_of(&action.outputs[0]).map(|time| Timed {
                label: action.label.to_string(),
                step: step_of(action).to_owned(),
                variant: variant.unwrap_or(SHARED.into()),
                seconds: time.as_secs_f64(),
            }));
        }
        let mut all: Vec<Timed> = by_action.iter().flatten().cloned().collect();
        if all.is_empty() {
            let root = plan.root.display();
            bail!("no run is on record in {root}; build there first, with the same flags");
        }
        all.sort_by(|one, other| other.seconds.total_cmp(&one.seconds));
        Ok(Report {
            commands: all.len(),
            seconds: seconds_of(&all),
            steps: shares(&all, |timed| &timed.step),
            variants: shares(&all, |timed| &timed.variant),
            critical_path: critical_path(&by_action, needs),
            slowest: all.into_iter().take(self.top).collect(),
        })
    }
}

impl Needs {
    fn of(plan: &Plan) -> Self {
        let mut makers = HashMap::new();
        for (position, action) in plan.actions.iter().enumerate() {
            makers.extend(action.outputs.iter().map(|output| (output, position)));
        }
        let mut of: Vec<Vec<usize>> = Vec::new();
        let mut graph = petgraph::graph::DiGraph::<(), ()>::new();
        let nodes: Vec<_> = plan.actions.iter().map(|_| graph.add_node(())).collect();
        for (action, &node) in plan.actions.iter().zip(&nodes) {
            let files = action.inputs.iter().chain(&action.order_only);
            let needed: Vec<usize> = files.filter_map(|file| makers.get(file).copied()).collect();
            graph.extend_with_edges(needed.iter().map(|&need| (node, nodes[need])));
            of.push(needed);
        }
        // This order also exists where a part that was never built has a cycle.
        let parts = petgraph::algo::kosaraju_scc(&graph);
        let order = parts
            .into_iter()
            .flatten()
            .map(|node| node.index())
            .collect();
        Self { of, order }
    }
}

fn verb_of(action: &Action) -> &str {
    action.label.split(' ').next().unwrap_or_default()
}

fn program_of(action: &Action) -> &str {
    let Some(Step::Run(command)) = action.steps.first() else {
        return "cmake";
    };
    let program = &command.arguments[usize::from(command.is_launcher)];
    program.rsplit('/').next().unwrap_or(program)
}

/// A manifest names no variants. A compile's is taken from its flags, and any other command has the
/// one that all its inputs have.
fn variants_by_flags(plan: &Plan, needs: &Needs) -> Vec<Option<String>> {
    let mut variants: Vec<Option<String>> = vec![None; plan.actions.len()];
    for &position in &needs.order {
        let mut of_needs = needs.of[position]
            .iter()
            .filter_map(|&need| variants[need].as_ref());
        let first = of_needs
            .next()
            .filter(|&first| of_needs.all(|other| other == first));
        variants[position] = variant_in_flags(&plan.actions[position]).or(first.cloned());
    }
    variants
}

fn variant_in_flags(action: &Action) -> Option<String> {
    let mut triple = None;
    let mut device = None;
    for pair in action.commands().next()?.arguments.windows(2) {
        match pair[1].split_once('=') {
            Some(("--target", value)) => triple = Some(value),
            Some(("-mcpu" | "-march" | "--offload-arch", value)) => device = Some(value),
            _ if &*pair[0] == "-target" => triple = Some(&pair[1]),
            _ => {}
        }
    }
    match (device, triple) {
        (Some(device), Some(triple)) => Some(format!("{device}-{triple}")),
        _ => device.or(triple).map(String::from),
    }
}

fn seconds_of(commands: &[Timed]) -> f64 {
    commands.iter().map(|timed| timed.seconds).sum()
}

fn shares(all: &[Timed], name_of: fn(&Timed) -> &String) -> Vec<Share> {
    let mut by_name: BTreeMap<&String, Share> = BTreeMap::new();
    for timed in all {
        let share = by_name.entry(name_of(timed)).or_default();
        share.name.clone_from(name_of(timed));
        share.commands += 1;
        share.seconds += timed.seconds;
    }
    let mut shares: Vec<Share> = by_name.into_values().collect();
    shares.sort_by(|one, other| other.seconds.total_cmp(&one.seconds));
    shares
}

/// The slowest chain of commands of which each follows the one before.
fn critical_path(by_action: &[Option<Timed>], needs: &Needs) -> Vec<Timed> {
    let mut ends = vec![0.0_f64; by_action.len()];
    let mut before = vec![None; by_action.len()];
    let mut is_done = vec![false; by_action.len()];
    for &position in &needs.order {
        let done = needs.of[position].iter().filter(|&&need| is_done[need]);
        before[position] = done
            .copied()
            .max_by(|&one, &other| ends[one].total_cmp(&ends[other]));
        let own = by_action[position]
            .as_ref()
            .map_or(0.0, |timed| timed.seconds);
        ends[position] = before[position].map_or(0.0, |need| ends[need]) + own;
        is_done[position] = true;
    }
    let last = needs
        .order
        .iter()
        .copied()
        .max_by(|&one, &other| ends[one].total_cmp(&ends[other]));
    let chain = std::iter::successors(last, |&position| before[position]);
    let mut path: Vec<Timed> = chain
        .filter_map(|position| by_action[position].clone())
        .collect();
    path.reverse();
    path
}

impl Report {
    fn text(&self, top: usize) -> String {
        let mut text = format!(
            "{} commands took {:.2} s together.\n",
            self.commands, self.seconds
        );
        text += &format!("\nBy step:\n{}", self.table_of(&self.steps));
        let shown = &self.variants[..top.min(self.variants.len())];
        text += &format!("\nBy variant:\n{}", self.table_of(shown));
        if shown.len() < self.variants.len() {
            text += &format!("  and {} more\n", self.variants.len() - shown.len());
        }
        text += &format!("\nThe slowest:\n{}", lines_of(&self.slowest));
        let least = seconds_of(&self.critical_path);
        text += &format!("\nThe critical path, {least:.2} s, which no number of cores shortens:\n");
        text + &lines_of(&self.critical_path)
    }

    fn table_of(&self, shares: &[Share]) -> String {
        let mut text = String::new();
        for Share {
            name,
            commands,
            seconds,
        } in shares
        {
            let percent = 100.0 * seconds / self.seconds.max(f64::MIN_POSITIVE);
            text += &format!("{seconds:9.2} s {percent:3.0}% {commands:6} x  {name}\n");
        }
        text
    }
}

fn lines_of(commands: &[Timed]) -> String {
    let mut text = String::new();
    for Timed { label, seconds, .. } in commands {
        text += &format!("{seconds:9.2} s  {}\n", output::printable(label));
    }
    text
}
