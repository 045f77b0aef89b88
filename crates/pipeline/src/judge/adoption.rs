//! Takes over what another tool has built, and tells that tool what is built here.
//!
//! The other tool goes by times. Its word is taken only for a run that is later than the one on
//! record here, since the record knows of changes that no time shows. Nobody knows which bytes such
//! a run read, so touches count for that action until it has run here.

use std::time::Duration;

use foldhash::HashSet;

use super::Judge;
use super::freshness::{Cause, Seen, latest_written};
use crate::discover::{Listed, read_depfile};
use crate::disk::{Files, Time};
use crate::graph::ActionId;
use crate::paths::{FileId, text_of_bytes};
use crate::plan::Kind;
use crate::state::{Content, Record, Status};
use crate::{Action, LoggedRun, Restat};

impl Judge<'_> {
    /// Whether an action that has no run on record to show for its outputs is up to date by the
    /// peer's record. If so, that run is now on record here.
    pub(super) fn adopt(&mut self, id: ActionId) -> bool {
        let graph = self.graph;
        let action = graph.action(id);
        if self.peer.is_none() {
            return false;
        }
        let Some(known_until) = self.known_until(id) else {
            return false;
        };
        let peer = self.peer.as_mut();
        let Some(run) = peer.and_then(|peer| peer.last_run(id.index(), action)) else {
            return false;
        };
        let as_of = Time::of(run.as_of);
        let took = run.took;
        if as_of <= known_until {
            return false;
        }
        let old = self.files.state.record(graph.key(id));
        let ran_at = old.map(|old| old.ran_at).unwrap_or_default();
        let listed = headers_of(&run, action, &mut self.files);

        let is_newer = |seen: Seen| seen.touches.latest.is_some_and(|touch| touch.time > as_of);
        for &input in graph.inputs(id) {
            if is_newer(self.see_input(input)) {
                return false;
            }
        }
        let Some(discovered) = self.discover_in(id, listed) else {
            return false;
        };
        if discovered.lacks_depfile {
            return false;
        }
        for &file in &discovered.read {
            let seen = self.see(file);
            if seen.content == Content::Absent || is_newer(seen) {
                return false;
            }
        }
        if self.was_any_written_here(graph.inputs(id), &discovered.read, as_of) {
            return false;
        }
        // The peer knows nothing of what only a trace has shown.
        let seen_read: Vec<FileId> = self.files.state.seen_read(graph.key(id)).collect();
        if seen_read
            .into_iter()
            .any(|file| self.files.modified(file) > Some(as_of))
        {
            return false;
        }
        let snapshot = self.snapshot(id, discovered, as_of, &HashSet::default());
        let record = Record {
            status: match action.kind() {
                Kind::Generator => Status::Generated,
                _ => Status::Finished,
            },
            ran_at,
            as_of: as_of.max(snapshot.as_of),
            milliseconds: u32::try_from(took.as_millis()).unwrap_or(u32::MAX),
            ..snapshot
        };
        self.files.state.set_record(graph.key(id), record);
        true
    }

    /// Whether a run here has written one of these files since `time`. It may have given the file
    /// an older time than that, as unpacking an archive does.
    fn was_any_written_here(&mut self, inputs: &[FileId], headers: &[FileId], time: Time) -> bool {
        let graph = self.graph;
        let mut pending = [inputs, headers].concat();
        let mut aliases = HashSet::default();
        while let Some(file) = pending.pop() {
            let Some(maker) = graph.maker(file) else {
                continue;
            };
            if graph.action(maker).kind() == Kind::Alias {
                if aliases.insert(maker) {
                    pending.extend(graph.inputs(maker));
                }
                continue;
            }
            let ran_at = self
                .files
                .state
                .record(graph.key(maker))
                .map(|record| record.ran_at);
            if let Some(ran_at) = ran_at
                && ran_at > time
                && self
                    .files
                    .entry(file)
                    .is_some_and(|entry| entry.stamp.settles() > ran_at)
            {
                return true;
            }
        }
        false
    }

    /// The makers of the headers that only the peer knows an action to have read.
    pub fn needs_known_to_peer(&mut self, id: ActionId) -> Vec<ActionId> {
        let graph = self.graph;
        let action = graph.action(id);
        if self.peer.is_none() || action.depfile.is_none() {
            return Vec::new();
        }
        let times = graph
            .outputs(id)
            .iter()
            .map(|&output| self.files.modified(output));
        let Some(Some(modified)) = times.max() else {
            return Vec::new();
        };
        let record = self.files.state.record(graph.key(id));
        if record.is_some_and(|record| record.outputs_modified == modified) {
            return Vec::new();
        }
        let peer = self.peer.as_mut();
        let Some(run) = peer.and_then(|peer| peer.last_run(id.index(), action)) else {
            return Vec::new();
        };
        let Listed::Files(headers) = headers_of(&run, action, &mut self.files) else {
            return Vec::new();
        };
        let makers = headers.into_iter().filter_map(|file| graph.maker(file));
        makers.filter(|&maker| maker != id).collect()
    }

    /// The time up to which the record knows best. `None` if the outputs show that no later run has
    /// succeeded.
    fn known_until(&mut self, id: ActionId) -> Option<Time> {
        let graph = self.graph;
        for &output in graph.outputs(id) {
            self.files.target(output)?;
        }
        let Some(record) = self.files.state.record(graph.key(id)) else {
            return Some(Time::BEFORE_ALL);
        };
        let known_until = record.as_of.max(record.ran_at);
        let recorded = record.outputs_modified;
        if record.status == Status::Unfinished
            || latest_written(&self.see_all(graph.outputs(id))) != recorded
        {
            return Some(known_until);
        }
        // Only such an action leaves its outputs alone. The peer may be told to take their time for
        // that of a run, which shows no new one.
        if graph.action(id).restat == Restat::On {
            return Some(known_until.max(recorded));
        }
        None
    }

    /// A generator may have failed under the peer after it had touched its outputs. The peer's last
    /// run is then older than one of `inputs`.
    pub(super) fn cause_known_to_peer(&mut self, id: ActionId, inputs: &[Seen]) -> Option<Cause> {
        let run = self
            .peer
            .as_mut()?
            .last_run(id.index(), self.graph.action(id))?;
        let mut touches = inputs.iter().filter_map(|seen| seen.touches.latest);
        let newer = touches.find(|touch| touch.time > Time::of(run.as_of))?;
        Some(Cause::Changed(newer.file))
    }

    pub fn tell_peer_of_start(&mut self, id: ActionId) -> Result<(), String> {
        match &mut self.peer {
            Some(peer) => peer.starting(id.index(), self.graph.action(id)),
            None => Ok(()),
        }
    }

    /// Call this once the run is on record.
    pub fn tell_peer_of_success(&mut self, id: ActionId, took: Duration) -> Result<(), String> {
        let Some(peer) = &mut self.peer else {
            return Ok(());
        };
        let record = self.files.state.record(self.graph.key(id));
        let record = record.filter(|record| record.status != Status::Unfinished);
        let as_of = record.map(|record| record.as_of.into());
        peer.succeeded(id.index(), self.graph.action(id), as_of, took)
    }
}

fn headers_of(run: &LoggedRun, action: &Action, files: &mut Files) -> Listed {
    let Some(paths) = &run.headers else {
        return read_depfile(action, files);
    };
    let paths = paths.iter().map(|path| text_of_bytes(path));
    Listed::Files(paths.map(|path| files.id_in("", &path)).collect())
}
