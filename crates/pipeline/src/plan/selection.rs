//! Which actions some goals need, and in what order.

use foldhash::HashMap;
use petgraph::Direction::Incoming;
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::DiGraph;

use super::graph::{ActionId, Graph};
use crate::db::{DepListId, State};
use crate::error::{Error, ErrorKind};
use crate::fs::{Content, Paths, Word};

/// For some actions, the producers of the headers that Ninja's log shows them to have read.
pub(crate) type LoggedProducers = HashMap<ActionId, Vec<ActionId>>;

/// The most files of a cycle that a message shows.
const MAX_SHOWN: usize = 20;

/// The actions that some goals need.
pub(crate) struct Selection {
    /// Each comes after those that it needs.
    pub order: Vec<ActionId>,
    /// An edge leads from an action to one that needs it.
    pub edges: DiGraph<(), ()>,
    /// Whether an action may turn out to need others than `edges` show.
    has_dyndep: bool,
    /// Whether each action was brought up to date. The scheduler fills this in.
    pub is_done: Vec<bool>,
}

impl Selection {
    pub fn may_have_dependents(&self, id: ActionId) -> bool {
        self.has_dyndep || self.edges.neighbors(id).next().is_some()
    }
}

impl Graph<'_> {
    /// The actions that `goals` need, or all of them.
    pub fn select(
        &self,
        goals: Option<&[Word]>,
        state: &State,
        logged: &LoggedProducers,
    ) -> Result<Selection, Error> {
        let wanted: Vec<ActionId> = match goals {
            Some(goals) => self.producers_of(goals, &state.paths).collect(),
            None => self.all().collect(),
        };
        // A generated header that a depfile named should be made first.
        let (mut edges, mut is_selected) = self.needs_of(&wanted, state, logged, |_, _| true);
        let mut order = toposort(&edges, None);
        // That is old knowledge, though. Where it forms a cycle with the new plan, it is left out.
        if order.is_err() {
            let mut part_of = vec![0; self.plan.actions.len()];
            for (number, part) in kosaraju_scc(&edges).iter().enumerate() {
                for id in part {
                    part_of[id.index()] = number;
                }
            }
            (edges, is_selected) = self.needs_of(&wanted, state, logged, |reader, producer| {
                part_of[reader.index()] != part_of[producer.index()]
            });
            order = toposort(&edges, None);
        }
        let mut order = order.map_err(|_| self.cycle_in(&edges))?;
        order.retain(|id| is_selected[id.index()]);
        Ok(Selection {
            order,
            edges,
            has_dyndep: self.has_dyndep(),
            is_done: Vec::new(),
        })
    }

    fn producers_of(&self, words: &[Word], paths: &Paths) -> impl Iterator<Item = ActionId> {
        words
            .iter()
            .filter_map(|word| self.producer(paths.find(word)?))
    }

    /// The edges between all that `wanted` need, and which actions those are. `heeds_record` says
    /// whether an action needs the producer of a file that only its record names.
    fn needs_of(
        &self,
        wanted: &[ActionId],
        state: &State,
        logged: &LoggedProducers,
        heeds_record: impl Fn(ActionId, ActionId) -> bool,
    ) -> (DiGraph<(), ()>, Vec<bool>) {
        let mut edges = DiGraph::with_capacity(self.plan.actions.len(), 0);
        for _ in self.all() {
            edges.add_node(());
        }
        let mut is_selected = vec![false; self.plan.actions.len()];
        let mut pending = wanted.to_vec();
        let mut needed = Vec::new();
        while let Some(id) = pending.pop() {
            if is_selected[id.index()] {
                continue;
            }
            is_selected[id.index()] = true;
            for &file in self.inputs(id).iter().chain(self.order_only(id)) {
                needed.extend(self.producer(file));
            }
            for version in state.discovered(self.key(id)) {
                if let Some(producer) = self.producer(version.file)
                    && producer != id
                    && version.content != Content::Absent
                    && heeds_record(id, producer)
                {
                    needed.push(producer);
                }
            }
            for &producer in logged.get(&id).into_iter().flatten() {
                if heeds_record(id, producer) {
                    needed.push(producer);
                }
            }
            needed.sort_unstable();
            needed.dedup();
            for &need in &needed {
                edges.add_edge(need, id, ());
            }
            pending.append(&mut needed);
            pending.extend(self.producers_of(&self.action(id).validations, &state.paths));
        }
        // What only a trace has shown orders a build, but adds nothing to it, since Ninja would
        // not.
        let mut producers_by_list: HashMap<DepListId, Vec<ActionId>> = HashMap::default();
        for id in self.all().filter(|id| is_selected[id.index()]) {
            let key = self.key(id);
            let Some(observed) = state.record(key).and_then(|record| record.observed) else {
                continue;
            };
            let producers = producers_by_list.entry(observed.deps).or_insert_with(|| {
                let producers = state
                    .traced_reads(key)
                    .filter_map(|file| self.producer(file));
                producers
                    .filter(|producer| is_selected[producer.index()])
                    .collect()
            });
            for &producer in producers.iter() {
                if producer != id && heeds_record(id, producer) {
                    edges.add_edge(producer, id, ());
                }
            }
        }
        (edges, is_selected)
    }

    pub fn cycle_in(&self, edges: &DiGraph<(), ()>) -> Error {
        // In a strongly connected part, following any needs leads back to an earlier action.
        let is_cyclic = |part: &Vec<_>| part.len() > 1 || edges.contains_edge(part[0], part[0]);
        let parts = kosaraju_scc(edges);
        let mut part = parts.into_iter().find(is_cyclic).unwrap_or_default();
        part.sort_unstable();
        let mut position_in_path = vec![None; self.plan.actions.len()];
        let mut path = Vec::new();
        let mut next = part.first().copied();
        while let Some(id) = next {
            if let Some(position) = position_in_path[id.index()] {
                path.drain(..position);
                break;
            }
            position_in_path[id.index()] = Some(path.len());
            path.push(id);
            let mut needs = edges.neighbors_directed(id, Incoming);
            next = needs.find(|need| part.binary_search(need).is_ok());
        }
        path.truncate(MAX_SHOWN);
        path.push(path[0]);
        let names: Vec<&str> = path
            .iter()
            .map(|&id| &*self.action(id).outputs[0])
            .collect();
        let message = format!(
            "these files form a cycle: {}\nremove one of those dependencies",
            names.join(" -> ")
        );
        Error::new(&self.action(path[0]).origin, ErrorKind::Cycle, message).about(names)
    }
}
