//! Notices a command that has read another's output with nothing to order the two.

use foldhash::HashSet;

use super::Judge;
use crate::disk::Aspect;
use crate::graph::ActionId;
use crate::observe::Observation;
use crate::paths::FileId;
use crate::plan::Kind;

#[derive(Default)]
pub(super) struct Ordering {
    has_warned: bool,
    /// An action, and one that it is known to follow. Thousands of compiles wait for the same alias.
    known: HashSet<(ActionId, ActionId)>,
}

impl Judge<'_> {
    /// The one warning of this build, if it is due for an action that has just succeeded.
    pub fn warning_of_read(&mut self, id: ActionId) -> Option<String> {
        if self.ordering.has_warned {
            return None;
        }
        let state = &self.files.state;
        let key = self.graph.key(id);
        let headers = state.record(key)?.headers().iter();
        let headers = headers.map(|&header| state.version(header).file);
        let mut made: Vec<FileId> = headers.chain(state.seen_read(key)).collect();
        made.retain(|&file| self.graph.maker(file).is_some());
        self.warning_of(id, "read", &made)
    }

    /// The same for one that has failed, perhaps because it came too early.
    pub fn warning_of_miss(&mut self, id: ActionId, observation: &Observation) -> Option<String> {
        let mut missed = Vec::new();
        for need in &observation.needs {
            if need.aspect == Aspect::Absence {
                let plain = crate::discover::without_steps_back(&need.subject);
                missed.extend(self.files.state.paths.find(&plain));
            }
        }
        self.warning_of(id, "looked for", &missed)
    }

    fn warning_of(&mut self, id: ActionId, verb: &str, files: &[FileId]) -> Option<String> {
        if self.ordering.has_warned {
            return None;
        }
        let file = *files.iter().find(|&&file| !self.is_made_before(file, id))?;
        self.ordering.has_warned = true;
        let action = self.graph.action(id);
        let output = &action.outputs[0];
        let file = self.files.state.paths.shown(file);
        let place = match &action.origin {
            Some((path, line)) => format!("{path}:{line}: "),
            None => String::new(),
        };
        Some(format!(
            "{place}the command for {output} {verb} {file}, which another command makes, and \
             nothing orders the two; add {file} to the inputs of {output}"
        ))
    }

    fn is_made_before(&mut self, file: FileId, id: ActionId) -> bool {
        let graph = self.graph;
        let Some(maker) = graph.maker(file) else {
            return true;
        };
        // A generator runs before all else.
        if maker == id || matches!(graph.action(maker).kind(), Kind::Alias | Kind::Generator) {
            return true;
        }
        for before in graph.after(id).iter().filter_map(|&file| graph.maker(file)) {
            if self.ordering.known.contains(&(before, maker)) || graph.follows(before, maker) {
                self.ordering.known.insert((before, maker));
                return true;
            }
        }
        graph.follows(id, maker) || graph.follows(maker, id)
    }
}
