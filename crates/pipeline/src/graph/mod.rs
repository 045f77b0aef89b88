//! Which action makes and reads which file, and which actions some goals need.

mod amending;

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use foldhash::HashMap;
use petgraph::Direction::Incoming;
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

use crate::paths::{FileId, Paths};
use crate::state::{Content, FactsId, State};
use crate::{Action, Error, ErrorKind, Plan, Word, host};
use amending::Amended;

/// An action's index in the plan.
pub(crate) type ActionId = NodeIndex<u32>;

/// For some actions, the makers of the headers that another tool knows them to have read.
pub(crate) type Hearsay = HashMap<ActionId, Vec<ActionId>>;

/// The most files of a cycle that a message shows.
const MAX_SHOWN: usize = 20;

/// A plan with a number for each file.
pub(crate) struct Graph<'a> {
    pub plan: &'a Plan,
    /// The files of all actions, one after another.
    files: Vec<FileId>,
    nodes: Vec<Node>,
    /// By [`FileId`].
    makers: Vec<Option<ActionId>>,
    /// For each file that amends actions, those actions.
    amendable: HashMap<FileId, Vec<ActionId>>,
    /// The makers of the outputs that amendments have added.
    late_makers: RefCell<HashMap<FileId, ActionId>>,
}

/// Where an action's files are in [`Graph::files`].
struct Node {
    outputs: Range<u32>,
    inputs: Range<u32>,
    order_only: Range<u32>,
    amended: OnceCell<Box<Amended>>,
}

/// The actions that some goals need.
pub(crate) struct Selection {
    /// Each comes after those that it needs.
    pub order: Vec<ActionId>,
    /// An edge leads from an action to one that needs it.
    pub edges: DiGraph<(), ()>,
    /// Whether an action may turn out to need others than `edges` show.
    can_grow: bool,
    /// Whether each action was brought up to date. The scheduler fills this in.
    pub is_done: Vec<bool>,
}

impl Selection {
    pub fn may_have_followers(&self, id: ActionId) -> bool {
        self.can_grow || self.edges.neighbors(id).next().is_some()
    }
}

impl<'a> Graph<'a> {
    pub fn new(plan: &'a Plan, paths: &mut Paths) -> Result<Self, Error> {
        let mut graph = Self {
            plan,
            files: Vec::new(),
            nodes: Vec::with_capacity(plan.actions.len()),
            makers: Vec::new(),
            amendable: HashMap::default(),
            late_makers: RefCell::default(),
        };
        for (index, action) in plan.actions.iter().enumerate() {
            if action.outputs.is_empty() {
                let message = format!("`{}` has no output; name one", action.label);
                return Err(Error::at(action, ErrorKind::NoOutput, message));
            }
            let node = Node {
                outputs: graph.add_files(&action.outputs, paths),
                inputs: graph.add_files(&action.inputs, paths),
                order_only: graph.add_files(&action.order_only, paths),
                amended: OnceCell::new(),
            };
            if let Some(file) = &action.dyndep {
                let awaiting = graph.amendable.entry(paths.id(file)).or_default();
                awaiting.push(ActionId::new(index));
            }
            graph.nodes.push(node);
            graph.makers.resize(paths.len(), None);
            graph.claim_outputs(ActionId::new(index))?;
        }
        if host::IGNORES_CASE {
            check_outputs_differ_in_more_than_case(plan)?;
        }
        Ok(graph)
    }

    fn add_files(&mut self, words: &[Word], paths: &mut Paths) -> Range<u32> {
        let start = self.files.len() as u32;
        self.files.extend(words.iter().map(|word| paths.id(word)));
        start..self.files.len() as u32
    }

    fn claim_outputs(&mut self, id: ActionId) -> Result<(), Error> {
        let action = &self.plan.actions[id.index()];
        for (position, path) in action.outputs.iter().enumerate() {
            let file = self.outputs(id)[position];
            if let Some(other) = self.makers[file.index()].replace(id)
                && other != id
            {
                return Err(made_twice(path, action, self.action(other)));
            }
        }
        Ok(())
    }

    pub fn all(&self) -> impl Iterator<Item = ActionId> + use<> {
        (0..self.nodes.len()).map(ActionId::new)
    }

    pub fn action(&self, id: ActionId) -> &Action {
        match self.nodes[id.index()].amended.get() {
            Some(amended) => &amended.action,
            None => &self.plan.actions[id.index()],
        }
    }

    pub fn outputs(&self, id: ActionId) -> &[FileId] {
        let node = &self.nodes[id.index()];
        match node.amended.get() {
            Some(amended) => &amended.outputs,
            None => self.files_in(&node.outputs),
        }
    }

    pub fn inputs(&self, id: ActionId) -> &[FileId] {
        let node = &self.nodes[id.index()];
        match node.amended.get() {
            Some(amended) => &amended.inputs,
            None => self.files_in(&node.inputs),
        }
    }

    pub fn order_only(&self, id: ActionId) -> &[FileId] {
        self.files_in(&self.nodes[id.index()].order_only)
    }

    fn files_in(&self, range: &Range<u32>) -> &[FileId] {
        &self.files[range.start as usize..range.end as usize]
    }

    /// The first output, by which the state knows the action.
    pub fn key(&self, id: ActionId) -> FileId {
        self.outputs(id)[0]
    }

    /// The action that has the file as an output.
    pub fn maker(&self, file: FileId) -> Option<ActionId> {
        match self.makers.get(file.index()) {
            Some(&Some(maker)) => Some(maker),
            _ if self.can_grow() => self.late_makers.borrow().get(&file).copied(),
            _ => None,
        }
    }

    /// Whether the plan has an action wait for another, directly or not.
    pub fn follows(&self, later: ActionId, earlier: ActionId) -> bool {
        let mut others = foldhash::HashSet::from_iter([earlier]);
        self.remove_followed_by(later, &mut others);
        others.is_empty()
    }

    /// Takes those out of `others` that an action waits for.
    pub fn remove_followed_by(&self, later: ActionId, others: &mut foldhash::HashSet<ActionId>) {
        let mut seen = foldhash::HashSet::default();
        let mut pending = std::collections::VecDeque::from([later]);
        while !others.is_empty()
            && let Some(id) = pending.pop_front()
        {
            let needed = self.inputs(id).iter().chain(self.order_only(id));
            for maker in needed.filter_map(|&file| self.maker(file)) {
                if seen.insert(maker) {
                    others.remove(&maker);
                    pending.push_back(maker);
                }
            }
        }
    }

    /// The actions that `goals` need, or all of them.
    pub fn select(
        &self,
        goals: Option<&[Word]>,
        state: &State,
        hearsay: &Hearsay,
    ) -> Result<Selection, Error> {
        let wanted: Vec<ActionId> = match goals {
            Some(goals) => self.makers_of(goals, &state.paths).collect(),
            None => self.all().collect(),
        };
        // A generated header that a depfile named should be made first.
        let (mut edges, mut is_selected) = self.needs_of(&wanted, state, hearsay, |_, _| true);
        let mut order = toposort(&edges, None);
        // That is old knowledge, though. Where it forms a cycle with the new plan, it is left out.
        if order.is_err() {
            let mut part_of = vec![0; self.nodes.len()];
            for (number, part) in kosaraju_scc(&edges).iter().enumerate() {
                for id in part {
                    part_of[id.index()] = number;
                }
            }
            (edges, is_selected) = self.needs_of(&wanted, state, hearsay, |reader, maker| {
                part_of[reader.index()] != part_of[maker.index()]
            });
            order = toposort(&edges, None);
        }
        let mut order = order.map_err(|_| self.cycle_in(&edges))?;
        order.retain(|id| is_selected[id.index()]);
        Ok(Selection {
            order,
            edges,
            can_grow: self.can_grow(),
            is_done: Vec::new(),
        })
    }

    fn makers_of(&self, words: &[Word], paths: &Paths) -> impl Iterator<Item = ActionId> {
        words
            .iter()
            .filter_map(|word| self.maker(paths.find(word)?))
    }

    /// The edges between all that `wanted` need, and which actions those are. `heeds_record` says
    /// whether an action needs the maker of a file that only its record names.
    fn needs_of(
        &self,
        wanted: &[ActionId],
        state: &State,
        hearsay: &Hearsay,
        heeds_record: impl Fn(ActionId, ActionId) -> bool,
    ) -> (DiGraph<(), ()>, Vec<bool>) {
        let mut edges = DiGraph::with_capacity(self.nodes.len(), 0);
        for _ in self.all() {
            edges.add_node(());
        }
        let mut is_selected = vec![false; self.nodes.len()];
        let mut pending = wanted.to_vec();
        let mut needed = Vec::new();
        while let Some(id) = pending.pop() {
            if is_selected[id.index()] {
                continue;
            }
            is_selected[id.index()] = true;
            for &file in self.inputs(id).iter().chain(self.order_only(id)) {
                needed.extend(self.maker(file));
            }
            for version in state.discovered(self.key(id)) {
                if let Some(maker) = self.maker(version.file)
                    && maker != id
                    && version.content != Content::Absent
                    && heeds_record(id, maker)
                {
                    needed.push(maker);
                }
            }
            for &maker in hearsay.get(&id).into_iter().flatten() {
                if heeds_record(id, maker) {
                    needed.push(maker);
                }
            }
            needed.sort_unstable();
            needed.dedup();
            for &need in &needed {
                edges.add_edge(need, id, ());
            }
            pending.append(&mut needed);
            pending.extend(self.makers_of(&self.action(id).validations, &state.paths));
        }
        // What only a trace has shown orders a build, but adds nothing to it, since Ninja would not.
        let mut makers_by_list: foldhash::HashMap<FactsId, Vec<ActionId>> = Default::default();
        for id in self.all().filter(|id| is_selected[id.index()]) {
            let key = self.key(id);
            let Some(observed) = state.record(key).and_then(|record| record.observed) else {
                continue;
            };
            let makers = makers_by_list.entry(observed.facts).or_insert_with(|| {
                let makers = state.seen_read(key).filter_map(|file| self.maker(file));
                makers.filter(|maker| is_selected[maker.index()]).collect()
            });
            for &maker in makers.iter() {
                if maker != id && heeds_record(id, maker) {
                    edges.add_edge(maker, id, ());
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
        let mut position_in_path = vec![None; self.nodes.len()];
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
        Error::at(self.action(path[0]), ErrorKind::Cycle, message).about(names)
    }
}

fn check_outputs_differ_in_more_than_case(plan: &Plan) -> Result<(), Error> {
    let mut makers = HashMap::default();
    for action in &plan.actions {
        for path in &action.outputs {
            if let Some((first, other)) = makers.insert(path.to_lowercase(), (path, action))
                && first != path
            {
                let both = format!("{path}, which is {first} on this system");
                return Err(made_twice(&both, action, other));
            }
        }
    }
    Ok(())
}

fn made_twice(path: &str, action: &Action, other: &Action) -> Error {
    let message = if other.origin.is_some() && other.origin == action.origin {
        format!(
            "this would make {path} more than once; give it a name that differs for each variant \
             and source, or link the sources first"
        )
    } else {
        let first = match &other.origin {
            Some((file, line)) => format!("{file}:{line}"),
            None => format!("`{}`", other.label),
        };
        format!("two actions make {path}; the other is from {first}\ngive each a name of its own")
    };
    Error::at(action, ErrorKind::DuplicateOutput, message).about([path])
}
