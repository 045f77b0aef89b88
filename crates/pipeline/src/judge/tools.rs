//! The versions of an action's programs and libraries. Most actions share theirs, so a record has
//! only the number of a list.

use super::{Cause, Judge};
use crate::Action;
use crate::discover::Recency;
use crate::disk::Time;
use crate::graph::ActionId;
use crate::state::{Content, ToolsId};

/// The tools of an action that has just run.
pub(super) struct Tools {
    pub id: ToolsId,
    /// They have all been as they are at least since then.
    pub since: Time,
}

impl<'a> Judge<'a> {
    pub(super) fn tools_of(&mut self, id: ActionId) -> Tools {
        let action: &'a Action = self.graph.action(id);
        let mut versions = Vec::new();
        let mut since = Time::default();
        for command in action.commands() {
            for name in command.programs() {
                let files = &mut self.files;
                let program = self
                    .programs
                    .find(name, action, command, Recency::LastTick, files);
                for part in self.programs.parts(&program, files) {
                    // A command may run a program that the same action has just made.
                    let file = files.state.version(part.version).file;
                    if self.graph.maker(file) != Some(id) {
                        versions.push(part.version);
                        since = since.max(part.since);
                    }
                }
            }
        }
        Tools {
            id: self.files.state.tools_id(&versions),
            since,
        }
    }

    /// Names a tool that is not as the list has it.
    pub(super) fn change_in_tools(&mut self, id: ToolsId) -> Option<Cause> {
        if self.confirmed_tools.get(&id) == Some(&self.files.round()) {
            return None;
        }
        for version in self.files.state.tools(id).to_vec() {
            let before = self.files.state.version(version);
            if self.files.content(before.file) != before.content {
                return Some(match before.content {
                    Content::Absent => Cause::Appeared(before.file),
                    _ => Cause::Changed(before.file),
                });
            }
        }
        self.confirmed_tools.insert(id, self.files.round());
        None
    }
}
