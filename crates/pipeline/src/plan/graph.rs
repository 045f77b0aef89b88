//! Which action produces and which reads each file, with what dyndep files add during a build.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::path::Path;

use foldhash::HashMap;
use petgraph::graph::NodeIndex;

use super::Plan;
use super::action::Action;
use crate::error::{Error, ErrorKind};
use crate::fs::{FileId, Paths, Word};
use crate::host;

/// An action's index in the plan.
pub(crate) type ActionId = NodeIndex<u32>;

/// A plan with a number for each file.
pub(crate) struct Graph<'a> {
    pub plan: &'a Plan,
    /// The files of all actions, one after another.
    files: Vec<FileId>,
    nodes: Vec<Node>,
    /// By [`FileId`].
    producers: Vec<Option<ActionId>>,
    /// For each dyndep file, the actions that name it.
    dyndep_users: HashMap<FileId, Vec<ActionId>>,
    /// The producers of the outputs that dyndep files have added.
    dyndep_producers: RefCell<HashMap<FileId, ActionId>>,
}

/// Where an action's files are in [`Graph::files`].
struct Node {
    outputs: Range<u32>,
    inputs: Range<u32>,
    order_only: Range<u32>,
    with_dyndep: OnceCell<Box<WithDyndep>>,
}

/// An action of the plan with what its dyndep file adds.
struct WithDyndep {
    action: Action,
    inputs: Vec<FileId>,
    outputs: Vec<FileId>,
}

impl<'a> Graph<'a> {
    pub fn new(plan: &'a Plan, paths: &mut Paths) -> Result<Self, Error> {
        let mut graph = Self {
            plan,
            files: Vec::new(),
            nodes: Vec::with_capacity(plan.actions.len()),
            producers: Vec::new(),
            dyndep_users: HashMap::default(),
            dyndep_producers: RefCell::default(),
        };
        for (index, action) in plan.actions.iter().enumerate() {
            if action.outputs.is_empty() {
                let message = format!("`{}` has no output; name one", action.label);
                return Err(Error::new(&action.origin, ErrorKind::NoOutput, message));
            }
            let node = Node {
                outputs: graph.add_files(&action.outputs, paths),
                inputs: graph.add_files(&action.inputs, paths),
                order_only: graph.add_files(&action.order_only, paths),
                with_dyndep: OnceCell::new(),
            };
            if let Some(file) = &action.dyndep {
                let users = graph.dyndep_users.entry(paths.id(file)).or_default();
                users.push(ActionId::new(index));
            }
            graph.nodes.push(node);
            graph.producers.resize(paths.len(), None);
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
            if let Some(other) = self.producers[file.index()].replace(id)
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
        match self.nodes[id.index()].with_dyndep.get() {
            Some(with_dyndep) => &with_dyndep.action,
            None => &self.plan.actions[id.index()],
        }
    }

    pub fn outputs(&self, id: ActionId) -> &[FileId] {
        let node = &self.nodes[id.index()];
        match node.with_dyndep.get() {
            Some(with_dyndep) => &with_dyndep.outputs,
            None => self.files_in(&node.outputs),
        }
    }

    pub fn inputs(&self, id: ActionId) -> &[FileId] {
        let node = &self.nodes[id.index()];
        match node.with_dyndep.get() {
            Some(with_dyndep) => &with_dyndep.inputs,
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
    pub fn producer(&self, file: FileId) -> Option<ActionId> {
        match self.producers.get(file.index()) {
            Some(&Some(producer)) => Some(producer),
            _ if self.has_dyndep() => self.dyndep_producers.borrow().get(&file).copied(),
            _ => None,
        }
    }

    /// Whether the plan has an action wait for another, directly or not.
    pub fn waits_for(&self, later: ActionId, earlier: ActionId) -> bool {
        let mut others = foldhash::HashSet::from_iter([earlier]);
        self.remove_awaited_by(later, &mut others);
        others.is_empty()
    }

    /// Takes those out of `others` that an action waits for.
    pub fn remove_awaited_by(&self, later: ActionId, others: &mut foldhash::HashSet<ActionId>) {
        let mut seen = foldhash::HashSet::default();
        let mut pending = std::collections::VecDeque::from([later]);
        while !others.is_empty()
            && let Some(id) = pending.pop_front()
        {
            let needed = self.inputs(id).iter().chain(self.order_only(id));
            for producer in needed.filter_map(|&file| self.producer(file)) {
                if seen.insert(producer) {
                    others.remove(&producer);
                    pending.push_back(producer);
                }
            }
        }
    }
}

/// An action's dyndep file is loaded at most once, so those who hold the graph need only read it.
impl Graph<'_> {
    /// Whether any action has a dyndep file.
    pub fn has_dyndep(&self) -> bool {
        !self.dyndep_users.is_empty()
    }

    pub fn has_loaded_dyndep(&self, id: ActionId) -> bool {
        self.nodes[id.index()].with_dyndep.get().is_some()
    }

    /// Whether only a dyndep file says which action makes `file`.
    pub fn is_dyndep_output(&self, file: FileId) -> bool {
        self.dyndep_producers.borrow().contains_key(&file)
    }

    /// Whether `file` is a dyndep file that is still to be loaded.
    pub fn is_pending_dyndep(&self, file: FileId) -> bool {
        let actions = self.dyndep_users.get(&file);
        actions.is_some_and(|actions| !self.has_loaded_dyndep(actions[0]))
    }

    /// An action's dyndep file, if that is still to be loaded.
    pub fn pending_dyndep(&self, id: ActionId, paths: &Paths) -> Option<FileId> {
        let file = paths.find(self.action(id).dyndep.as_ref()?)?;
        if self.is_pending_dyndep(file) {
            Some(file)
        } else {
            None
        }
    }

    /// Completes the actions that name this dyndep file, which must be up to date.
    pub fn load_dyndep(&self, file: FileId, root: &Path, paths: &mut Paths) -> Result<(), Error> {
        let ids = &self.dyndep_users[&file];
        let mut actions: Vec<Action> = ids.iter().map(|&id| self.action(id).clone()).collect();
        if let Some(loader) = &self.plan.dyndep_loader {
            loader.load(root, paths.text(file), &mut actions)?;
        }
        for (&id, action) in ids.iter().zip(actions) {
            let inputs = action.inputs.iter().map(|path| paths.id(path)).collect();
            let outputs: Vec<FileId> = action.outputs.iter().map(|path| paths.id(path)).collect();
            for (&output, path) in outputs.iter().zip(&action.outputs) {
                match self.producer(output) {
                    None => _ = self.dyndep_producers.borrow_mut().insert(output, id),
                    Some(other) if other == id => {}
                    Some(other) => return Err(made_twice(path, &action, self.action(other))),
                }
            }
            let with_dyndep = WithDyndep {
                action,
                inputs,
                outputs,
            };
            _ = self.nodes[id.index()]
                .with_dyndep
                .set(Box::new(with_dyndep));
        }
        Ok(())
    }
}

fn check_outputs_differ_in_more_than_case(plan: &Plan) -> Result<(), Error> {
    let mut producers = HashMap::default();
    for action in &plan.actions {
        for path in &action.outputs {
            if let Some((first, other)) = producers.insert(path.to_lowercase(), (path, action))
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
    Error::new(&action.origin, ErrorKind::DuplicateOutput, message).about([path])
}
