//! Draws up a record from an action's files as they are now. A run, a restored result and an
//! imported run all start from this.

use foldhash::HashSet;

use super::context::DependencyScan;
use super::scanned_file::{ScannedFile, latest_written};
use super::signature::SignatureFormat;
use crate::db::{DepfileRecord, Record, ToolsId, Version, Versions};
use crate::deps::{Listed, Recency, read_depfile};
use crate::fs::{FileId, Time};
use crate::plan::{Action, ActionId, ActionKind};

/// What an action depends on besides its declared inputs.
pub(crate) struct Discovered {
    /// The files of its depfile.
    pub read: Vec<FileId>,
    pub tools: ToolsId,
    /// The tools have all been as they are at least since then.
    pub tools_since: Time,
    /// Whether it needs a depfile and has none.
    pub lacks_depfile: bool,
}

impl<'a> DependencyScan<'a> {
    /// `None` if the action's depfile is not understood.
    pub fn discover(&mut self, id: ActionId) -> Option<Discovered> {
        let listed = read_depfile(self.graph.action(id), &mut self.files);
        self.discover_in(id, listed)
    }

    /// The same, where `listed` stands for the depfile.
    pub fn discover_in(&mut self, id: ActionId, listed: Listed) -> Option<Discovered> {
        match listed {
            Listed::Files(listed) => Some(self.discover_by(id, &listed)),
            Listed::Nothing => Some(Discovered {
                lacks_depfile: self.graph.action(id).requires_depfile,
                ..self.discover_by(id, &[])
            }),
            Listed::Unreadable => None,
        }
    }

    /// The same for a depfile that lists these files.
    pub fn discover_by(&mut self, id: ActionId, listed: &[FileId]) -> Discovered {
        let graph = self.graph;
        let mut read = Vec::with_capacity(listed.len());
        for &file in listed {
            read.push(self.output_spellings.of(file, &mut self.files, graph));
        }
        read.sort_unstable();
        read.dedup();
        read.retain(|&file| graph.producer(file) != Some(id));
        let (tools, tools_since) = self.tools_of(id);
        Discovered {
            read,
            tools,
            tools_since,
            lacks_depfile: false,
        }
    }

    /// The list of an action's tools, and the latest time at which one may have changed.
    fn tools_of(&mut self, id: ActionId) -> (ToolsId, Time) {
        let action: &'a Action = self.graph.action(id);
        let mut versions = Vec::new();
        let mut since = Time::default();
        for command in action.commands() {
            for name in command.programs() {
                let files = &mut self.files;
                let program = self
                    .tools
                    .find(name, action, command, Recency::LastTick, files);
                for tool in self.tools.tool_files(&program, files) {
                    // A command may run a program that the same action has just made.
                    let file = files.state.version(tool.version).file;
                    if self.graph.producer(file) != Some(id) {
                        versions.push(tool.version);
                        since = since.max(tool.since);
                    }
                }
            }
        }
        (self.files.state.tools_id(&versions), since)
    }

    /// A record of the action's files as they are now. A touch after `until` is not taken in,
    /// unless it is the action's own doing.
    pub fn snapshot(
        &mut self,
        id: ActionId,
        discovered: Discovered,
        until: Time,
        own_changes: &HashSet<FileId>,
    ) -> Record {
        let graph = self.graph;
        let action = graph.action(id);
        let mut headers = discovered.read;
        // Ninja reruns a command whose depfile has been removed or edited.
        let mut own_depfile = None;
        if let Some(path) = &action.depfile
            && action.requires_depfile
            && action.kind() != ActionKind::Strict
        {
            own_depfile = Some(self.files.id_in("", path));
            headers.extend(own_depfile);
        }

        let inputs = graph.inputs(id).iter();
        let inputs: Vec<ScannedFile> = inputs.map(|&file| self.scan_input(file)).collect();
        let headers = self.scan_all(&headers);
        let outputs = self.scan_all(graph.outputs(id));
        let mut as_of = Time::default();
        for scanned in inputs.iter().chain(&headers) {
            let Some(touch) = scanned.touches.latest else {
                continue;
            };
            let is_own = own_changes.contains(&scanned.file) || Some(scanned.file) == own_depfile;
            // Times that lie ahead count as a touch in every build, as they do in Ninja.
            if touch.time <= until || is_own && touch.time <= Time::now() {
                as_of = as_of.max(touch.time);
            }
        }
        let from_depfile = DepfileRecord {
            headers: self.versions(&headers),
            depfile: self.depfile_to_keep(id),
            ..DepfileRecord::default()
        };
        Record {
            signature: self.signature(action, SignatureFormat::Current, Recency::LastTick),
            inputs: self.versions(&inputs),
            outputs: self.versions(&outputs),
            tools: Some(discovered.tools),
            from_depfile: if action.depfile.is_some() {
                Some(Box::new(from_depfile))
            } else {
                None
            },
            as_of,
            outputs_modified: latest_written(&outputs),
            ..Record::default()
        }
    }

    pub fn versions(&mut self, files: &[ScannedFile]) -> Versions {
        let mut versions = Versions::with_capacity(files.len());
        for &ScannedFile { file, content, .. } in files {
            versions.push(self.files.state.version_id(Version { file, content }));
        }
        versions
    }

    fn depfile_to_keep(&mut self, id: ActionId) -> Option<FileId> {
        let depfile = self.graph.action(id).depfile.as_ref()?;
        if !self.graph.plan.owns_root {
            return None;
        }
        Some(self.files.state.paths.id(depfile))
    }
}
