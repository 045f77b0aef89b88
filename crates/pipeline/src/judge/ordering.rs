//! Notices a command that has read another's output with nothing to order the two.

use foldhash::HashSet;

use super::Judge;
use crate::disk::DependencyKind;
use crate::graph::ActionId;
use crate::observe::Observation;
use crate::paths::FileId;
use crate::plan::Kind;

impl Judge<'_> {
    /// The one warning of this build, if it is due for an action that has just succeeded.
    pub fn warning_of_read(&mut self, id: ActionId) -> Option<String> {
        if self.has_warned_of_order {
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
            if need.aspect == DependencyKind::Absence {
                let plain = crate::discover::without_steps_back(&need.subject);
                missed.extend(self.files.state.paths.find(&plain));
            }
        }
        self.warning_of(id, "looked for", &missed)
    }

    fn warning_of(&mut self, id: ActionId, verb: &str, files: &[FileId]) -> Option<String> {
        if self.has_warned_of_order {
            return None;
        }
        let file = self.first_unordered(id, files)?;
        self.has_warned_of_order = true;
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

    fn first_unordered(&self, id: ActionId, files: &[FileId]) -> Option<FileId> {
        let graph = self.graph;
        let mut makers: HashSet<ActionId> =
            files.iter().filter_map(|&file| graph.maker(file)).collect();
        // A generator runs before all else.
        makers.retain(|&maker| {
            maker != id && !matches!(graph.action(maker).kind(), Kind::Alias | Kind::Generator)
        });
        graph.remove_followed_by(id, &mut makers);
        let is_unordered = |maker| makers.contains(&maker) && !graph.follows(maker, id);
        files
            .iter()
            .copied()
            .find(|&file| graph.maker(file).is_some_and(is_unordered))
    }
}
