//! Which action needs which, checked for contradictions.

use crate::state::{FileId, State};
use crate::{Error, Plan};

/// The actions that the goals need. Each is known by its index in the plan.
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    /// The wanted actions, each after those that it needs.
    pub order: Vec<usize>,
    producers: Vec<Option<u32>>,
}

#[derive(Default)]
pub(crate) struct Node {
    pub inputs: Vec<FileId>,
    pub after: Vec<FileId>,
    pub outputs: Vec<FileId>,
    /// Each once.
    pub needs: Vec<u32>,
    pub needed_by: Vec<u32>,
}

impl Graph {
    pub fn new(plan: &Plan, state: &mut State) -> Result<Self, Error> {
        let mut graph = Self {
            nodes: Vec::with_capacity(plan.actions.len()),
            order: Vec::new(),
            producers: Vec::new(),
        };
        for (action, index) in plan.actions.iter().zip(0..) {
            let outputs: Vec<FileId> = action.outputs.iter().map(|path| state.id(path)).collect();
            graph.producers.resize(state.file_count(), None);
            if outputs.is_empty() {
                return Err(Error(format!(
                    "{}`{}` has no output; name one",
                    action.place(),
                    action.label
                )));
            }
            for (file, path) in outputs.iter().zip(&action.outputs) {
                if let Some(other) = graph.producers[file.0 as usize]
                    .replace(index)
                    .filter(|&other| other != index)
                {
                    let other = &plan.actions[other as usize];
                    if other.origin.is_some() && other.origin == action.origin {
                        let advice = "give it a name that differs for each variant and source, or link the sources first";
                        return Err(Error(format!(
                            "{}this would make {path} more than once; {advice}",
                            action.place()
                        )));
                    }
                    let first = other
                        .origin
                        .as_ref()
                        .map_or(format!("`{}`", other.label), |(file, line)| {
                            format!("{file}:{line}")
                        });
                    return Err(Error(format!(
                        "{}two actions make {path}; the other is from {first}\ngive each a name of its own",
                        action.place()
                    )));
                }
            }
            graph.nodes.push(Node {
                outputs,
                ..Node::default()
            });
        }
        let goals: Vec<usize> = match &plan.goals {
            None => (0..plan.actions.len()).collect(),
            Some(goals) => goals
                .iter()
                .filter_map(|goal| graph.producer(state.id(goal)))
                .collect(),
        };
        // A generated header that a depfile named should be made first. That is old knowledge, so it may form a cycle.
        graph
            .sort(plan, state, goals.clone(), true)
            .or_else(|_| graph.sort(plan, state, goals, false))?;
        for index in graph.order.clone() {
            for need in graph.nodes[index].needs.clone() {
                graph.nodes[need as usize].needed_by.push(index as u32);
            }
        }
        Ok(graph)
    }

    pub fn producer(&self, file: FileId) -> Option<usize> {
        self.producers
            .get(file.0 as usize)?
            .map(|index| index as usize)
    }

    fn sort(
        &mut self,
        plan: &Plan,
        state: &mut State,
        mut goals: Vec<usize>,
        with_discovered: bool,
    ) -> Result<(), Error> {
        #[derive(Clone, Copy, PartialEq)]
        enum Mark {
            Unseen,
            Open,
            Done,
        }
        let mut marks = vec![Mark::Unseen; self.nodes.len()];
        self.order.clear();
        goals.reverse();
        while let Some(goal) = goals.pop() {
            // Each open action, and how many of its needs have been followed.
            let mut path: Vec<(usize, usize)> = Vec::new();
            let mut next = Some(goal);
            loop {
                match next.map(|index| (index, marks[index])) {
                    Some((index, Mark::Open)) => return Err(cycle(plan, &path, index)),
                    Some((index, Mark::Unseen)) => {
                        marks[index] = Mark::Open;
                        self.connect(index, plan, state, with_discovered);
                        goals.extend(
                            plan.actions[index]
                                .alongside
                                .iter()
                                .filter_map(|file| self.producer(state.id(file))),
                        );
                        path.push((index, 0));
                    }
                    _ => {}
                }
                let Some((index, followed)) = path.last_mut() else {
                    break;
                };
                next = self.nodes[*index]
                    .needs
                    .get(*followed)
                    .map(|&need| need as usize);
                *followed += 1;
                if next.is_none() {
                    marks[*index] = Mark::Done;
                    self.order.push(*index);
                    path.pop();
                }
            }
        }
        Ok(())
    }

    fn connect(&mut self, index: usize, plan: &Plan, state: &mut State, with_discovered: bool) {
        let action = &plan.actions[index];
        let [inputs, after] = [&action.inputs, &action.after]
            .map(|paths| paths.iter().map(|path| state.id(path)).collect::<Vec<_>>());
        let discovered = state
            .discovered(self.nodes[index].outputs[0])
            .filter(|_| with_discovered);
        let read = discovered
            .filter(|(_, digest)| *digest != crate::files::ABSENT)
            .filter_map(|(file, _)| self.producer(file));
        let declared = inputs
            .iter()
            .chain(&after)
            .filter_map(|&file| self.producer(file));
        let mut needs: Vec<u32> = declared
            .chain(read.filter(|&other| other != index))
            .map(|other| other as u32)
            .collect();
        needs.sort_unstable();
        needs.dedup();
        let node = &mut self.nodes[index];
        (node.inputs, node.after, node.needs) = (inputs, after, needs);
    }
}

fn cycle(plan: &Plan, path: &[(usize, usize)], start: usize) -> Error {
    let members = path
        .iter()
        .map(|(index, _)| *index)
        .skip_while(|&index| index != start)
        .take(20)
        .chain([start]);
    let names: Vec<&str> = members
        .map(|index| &*plan.actions[index].outputs[0])
        .collect();
    Error(format!(
        "{}these files form a cycle: {}\nremove one of those dependencies",
        plan.actions[start].place(),
        names.join(" -> ")
    ))
}
