//! What goes on record when an action starts and when it ends.
//!
//! A run is on record as finished only if everything that it read is known to have been unchanged
//! since before it started. Otherwise nobody knows which version it saw, and it runs again in the
//! next build.

use std::time::Duration;

use foldhash::HashSet;

use super::Judge;
use super::freshness::{Seen, latest_written};
use super::signature::Edition;
use super::tools::Tools;
use super::touches::Origin;
use crate::discover::{Listed, Recency, read_depfile};
use crate::disk::{Entry, FileType, Time, Writing};
use crate::graph::{ActionId, Selection};
use crate::observe::{Change, Observation};
use crate::paths::{FileId, split};
use crate::plan::Kind;
use crate::state::{Reading, Record, Status, Version, Versions};

/// What was so when an action started.
pub(crate) struct Start {
    time: Time,
    /// The bytes of each input, if the action is of a kind that may change its inputs.
    inputs: Vec<Writing>,
    /// The same for its outputs, which a failure does not remove.
    outputs: Vec<Writing>,
    /// The inputs as its last run left them, if that run was not trusted.
    inputs_after_doubtful_run: Versions,
}

impl Start {
    /// The action's first step must not begin before this.
    pub fn time(&self) -> Time {
        self.time
    }
}

/// What an action depends on besides its declared inputs.
pub(super) struct Discovered {
    /// The files of its depfile.
    pub read: Vec<FileId>,
    pub tools: Tools,
    /// Whether it needs a depfile and has none.
    pub lacks_depfile: bool,
}

impl<'a> Judge<'a> {
    /// Call this right before an action starts.
    pub fn starting(&mut self, id: ActionId) -> Start {
        let graph = self.graph;
        let action = graph.action(id);
        // These looks are what those after the run are compared with.
        self.files.look_at_all(graph.inputs(id));
        for command in action.commands() {
            for name in command.programs() {
                self.programs
                    .find(name, action, command, Recency::LastTick, &mut self.files);
            }
        }
        let mut start = Start {
            time: Time::default(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            inputs_after_doubtful_run: Versions::new(),
        };
        if action.kind() != Kind::Pure {
            for &input in graph.inputs(id) {
                start.inputs.push(self.files.writing(input));
            }
            for &output in graph.outputs(id) {
                start.outputs.push(self.files.writing(output));
            }
            if let Some(record) = self.files.state.record(graph.key(id))
                && record.status == Status::Unfinished
            {
                start.inputs_after_doubtful_run = record.inputs.clone();
            }
            // After half a run, side effects may be missing that no output shows.
            self.files
                .state
                .set_unfinished(self.graph.key(id), self.begun);
            self.files.state.flush();
        }
        // A file that is first seen after the run, and was written less than a tick before it,
        // would look as if it had changed during the run.
        start.time = Time::now();
        if action.depfile.is_some() || (self.observes && action.is_observable()) {
            start.time = start.time.max(self.effects_ended.next_tick());
        }
        start
    }

    /// Call this when an action has failed or was stopped. `start` is that of a run on this
    /// machine.
    pub fn failed(&mut self, id: ActionId, start: Option<&Start>) {
        self.files.start_round();
        let key = self.graph.key(id);
        self.files.state.set_unfinished(key, self.begun);
        let Some(start) = start else {
            return;
        };
        // Cleaning removes only what is on record as made, and must reach what a failure has left.
        let mut record = self.files.state.record(key).cloned().unwrap_or_default();
        let known = record.outputs.len();
        for (&output, before) in self.graph.outputs(id).iter().zip(&start.outputs) {
            let mut recorded = record.outputs.iter();
            if !recorded.any(|&version| self.files.state.version(version).file == output)
                && self.files.entry(output).is_some()
                && !self.files.writing(output).is_same_as(before)
            {
                let seen = self.see(output);
                record.outputs.extend(self.versions(&[seen]));
            }
        }
        if record.outputs.len() > known {
            self.files.state.set_record(key, record);
        }
    }

    /// Call this when an action's steps have succeeded. An error makes the action a failure.
    pub fn succeeded(
        &mut self,
        id: ActionId,
        start: &Start,
        took: Duration,
        observation: Option<&Observation>,
    ) -> Result<(), String> {
        self.files.start_round();
        let mut own_changes = self.note_changes(id, observation);
        let graph = self.graph;
        let action = graph.action(id);
        for &output in graph.outputs(id) {
            if action.kind() == Kind::Pure && self.files.entry(output).is_none() {
                return Err(format!("it did not write {}", self.files.text(output)));
            }
        }
        let is_seen = observation.is_some_and(|observation| !observation.is_partial);
        if action.kind() != Kind::Pure && action.depfile.is_none() && !is_seen {
            self.effects_ended = Time::now();
        }
        if action.kind() != Kind::Pure {
            self.effects_started.insert(id, start.time);
        }
        self.files.look_at_all(graph.inputs(id));
        own_changes.extend(self.adopt_own_changes(id, start));
        let Some(discovered) = self.discover(id) else {
            let depfile = action.depfile.as_deref().unwrap_or_default();
            return Err(format!("{depfile} is not a depfile"));
        };
        let status = if action.kind() == Kind::Generator {
            Status::Generated
        } else if self.was_steady(id, &discovered, start.time, &own_changes) {
            Status::Finished
        } else {
            Status::Unfinished
        };
        let observed = observation.map(|observation| {
            self.observed(id, observation, &discovered, start.time, &own_changes)
        });
        let record = Record {
            status,
            observed,
            ran_at: self.begun,
            milliseconds: u32::try_from(took.as_millis()).unwrap_or(u32::MAX),
            ..self.snapshot(id, discovered, start.time, &own_changes)
        };
        self.files.state.set_record(graph.key(id), record);
        Ok(())
    }

    /// Notes what an action has written, and returns the other files whose changes that accounts for.
    pub fn note_changes(
        &mut self,
        id: ActionId,
        observation: Option<&Observation>,
    ) -> HashSet<FileId> {
        let mut accounted = HashSet::default();
        if !self.observes {
            return accounted;
        }
        let action = self.graph.action(id);
        for path in action.outputs.iter().chain(&action.depfile) {
            self.written.add(path, id);
        }
        for (path, change) in observation
            .iter()
            .flat_map(|observation| &observation.changes)
        {
            self.written.add(path, id);
            if matches!(change, Change::Declared | Change::Temporary) {
                continue;
            }
            // This look dates the change, so that it does not seem to be during a later run.
            let file = self.files.state.paths.id(path);
            self.files.entry(file);
            if *change == Change::Touched || !self.is_input_with_new_bytes(file, id) {
                accounted.insert(file);
            }
        }
        accounted
    }

    /// An action that has rewritten its input has made its outputs from the bytes before.
    fn is_input_with_new_bytes(&mut self, file: FileId, id: ActionId) -> bool {
        let Some(position) = self
            .graph
            .inputs(id)
            .iter()
            .position(|&input| input == file)
        else {
            return false;
        };
        let content = self.files.content(file);
        let state = &self.files.state;
        let before = state
            .record(self.graph.key(id))
            .and_then(|record| record.inputs.get(position));
        before.is_none_or(|&version| state.version(version) != Version { file, content })
    }

    /// `None` if the action's depfile is not understood.
    pub(super) fn discover(&mut self, id: ActionId) -> Option<Discovered> {
        let listed = read_depfile(self.graph.action(id), &mut self.files);
        self.discover_in(id, listed)
    }

    /// The same, where `listed` stands for the depfile.
    pub(super) fn discover_in(&mut self, id: ActionId, listed: Listed) -> Option<Discovered> {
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
    pub(super) fn discover_by(&mut self, id: ActionId, listed: &[FileId]) -> Discovered {
        let graph = self.graph;
        let mut read = Vec::with_capacity(listed.len());
        for &file in listed {
            read.push(self.identities.of(file, &mut self.files, graph));
        }
        read.sort_unstable();
        read.dedup();
        read.retain(|&file| graph.maker(file) != Some(id));
        Discovered {
            read,
            tools: self.tools_of(id),
            lacks_depfile: false,
        }
    }

    /// Whether all that the action read was the same throughout its run, and is still there.
    fn was_steady(
        &mut self,
        id: ActionId,
        discovered: &Discovered,
        started: Time,
        own_changes: &HashSet<FileId>,
    ) -> bool {
        let graph = self.graph;
        if discovered.lacks_depfile || discovered.tools.since > started {
            return false;
        }
        for &file in &discovered.read {
            if self.files.entry(file).is_none() {
                return false;
            }
        }
        for &file in graph.inputs(id).iter().chain(&discovered.read) {
            if self.files.since(file) > started && !own_changes.contains(&file) {
                return false;
            }
        }
        !self.has_new_link_above(&discovered.read, started)
    }

    /// Whether a link among the folders of some files was made after `time`. A header that is
    /// first seen after a run may be old, and yet not be the one that its path led to at the start.
    fn has_new_link_above(&self, files: &[FileId], time: Time) -> bool {
        let mut checked = HashSet::default();
        for &file in files {
            let (mut folder, _) = split(self.files.text(file));
            while folder != "." && folder != "/" && checked.insert(folder) {
                if let Some(entry) = Entry::below(self.files.root(), folder)
                    && entry.file_type == FileType::Link
                    && entry.stamp.settles() > time
                {
                    return true;
                }
                (folder, _) = split(folder);
            }
        }
        false
    }

    /// A record of the action's files as they are now. A touch after `until` is not taken in,
    /// unless it is the action's own doing.
    pub(super) fn snapshot(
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
            && action.kind() != Kind::Pure
        {
            own_depfile = Some(self.files.id_in("", path));
            headers.extend(own_depfile);
        }

        let inputs = graph.inputs(id).iter();
        let inputs: Vec<Seen> = inputs.map(|&file| self.see_input(file)).collect();
        let headers = self.see_all(&headers);
        let outputs = self.see_all(graph.outputs(id));
        let mut as_of = Time::default();
        for seen in inputs.iter().chain(&headers) {
            let Some(touch) = seen.touches.latest else {
                continue;
            };
            let is_own = own_changes.contains(&seen.file) || Some(seen.file) == own_depfile;
            // Times that lie ahead count as a touch in every build, as they do in Ninja.
            if touch.time <= until || is_own && touch.time <= Time::now() {
                as_of = as_of.max(touch.time);
            }
        }
        let reading = Reading {
            headers: self.versions(&headers),
            depfile: self.depfile_to_keep(id),
            ..Reading::default()
        };
        Record {
            signature: self.signature(action, Edition::Current, Recency::LastTick),
            inputs: self.versions(&inputs),
            outputs: self.versions(&outputs),
            tools: Some(discovered.tools.id),
            reading: if action.depfile.is_some() {
                Some(Box::new(reading))
            } else {
                None
            },
            as_of,
            outputs_modified: latest_written(&outputs),
            ..Record::default()
        }
    }

    /// An action with effects may strip a built input, change a source's mode, or format a source.
    /// None is an edit to build again for. Returns the inputs whose changes this accounts for.
    ///
    /// A source that is written during one run may have been saved by its user. One that gets the
    /// same bytes during two runs in a row was written by the action.
    fn adopt_own_changes(&mut self, id: ActionId, start: &Start) -> HashSet<FileId> {
        let graph = self.graph;
        let mut accounted = HashSet::default();
        for (&input, before) in graph.inputs(id).iter().zip(&start.inputs) {
            if self.files.since(input) <= start.time {
                continue;
            }
            let seen = self.see(input);
            if self.files.writing(input).is_same_as(before) {
                accounted.insert(input);
            } else if let Some(maker) = graph.maker(input)
                && matches!(seen.origin, Origin::Pure | Origin::Effects)
            {
                accounted.insert(input);
                self.record_outputs_anew(maker);
            } else if start
                .inputs_after_doubtful_run
                .contains(&self.versions(&[seen])[0])
            {
                accounted.insert(input);
            }
        }
        accounted
    }

    /// An action with effects may also write an output from further back, as the install step of
    /// CMake's `ExternalProject` writes the build step's byproducts. Call this when all the actions
    /// have succeeded, so that the next build does not take such a change for an edit.
    pub fn adopt_changes_by_followers(&mut self, selection: &Selection) {
        // For each action, when it or any action after it first began to have effects.
        let mut earliest = std::mem::take(&mut self.effects_started);
        if earliest.is_empty() {
            return;
        }
        let graph = self.graph;
        for &id in selection.order.iter().rev() {
            let followers = selection.edges.neighbors(id);
            let times = followers.filter_map(|follower| earliest.get(&follower));
            let Some(&started) = times.min() else {
                continue;
            };
            earliest.entry(id).or_insert(started);
            let mut outputs = graph.outputs(id).iter();
            if graph.action(id).kind() != Kind::Alias
                && outputs.any(|&output| self.files.since(output) > started)
            {
                self.record_outputs_anew(id);
            }
        }
    }

    fn record_outputs_anew(&mut self, id: ActionId) {
        let key = self.graph.key(id);
        let outputs = self.see_all(self.graph.outputs(id));
        let versions = self.versions(&outputs);
        let modified = latest_written(&outputs);
        if let Some(old) = self.files.state.record(key)
            && (old.outputs != versions || old.outputs_modified != modified)
        {
            let record = Record {
                outputs: versions,
                outputs_modified: modified,
                ..old.clone()
            };
            self.files.state.set_record(key, record);
        }
    }

    pub(super) fn see_all(&mut self, files: &[FileId]) -> Vec<Seen> {
        files.iter().map(|&file| self.see(file)).collect()
    }

    pub(super) fn versions(&mut self, files: &[Seen]) -> Versions {
        let mut versions = Versions::with_capacity(files.len());
        for &Seen { file, content, .. } in files {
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
