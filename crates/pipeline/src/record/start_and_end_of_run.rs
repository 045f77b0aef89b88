//! What goes on record when an action starts and when it ends.
//!
//! A run is on record as finished only if everything that it read is known to have been unchanged
//! since before it started. Otherwise nobody knows which version it saw, and it runs again in the
//! next build.

use std::mem::take;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::missing_deps::{warning_of_miss, warning_of_read};
use super::refresh_at_end::{
    WrittenPaths, accept_later_writes, accept_writes_by_dependents, record_outputs_anew,
};
use super::trace_values::record_trace;
use crate::db::{Record, Status, Version, Versions, Writing, milliseconds};
use crate::deps::{Change, Observation, Recency};
use crate::fs::{Entry, FileId, FileType, Time, split};
use crate::plan::{ActionId, ActionKind, Selection};
use crate::scan::{DependencyScan, Discovered, ProducerKind};

/// What was so when an action started.
pub(crate) struct Start {
    /// Its first step must not begin before this.
    pub time: Time,
    /// The bytes of each input, if the action is of a kind that may change its inputs.
    inputs: Vec<Writing>,
    /// The same for its outputs, which a failure does not remove.
    outputs: Vec<Writing>,
    /// The inputs as its last run left them, if that run was not trusted.
    inputs_after_unfinished_run: Versions,
}

/// Keeps the records of one build's runs.
#[derive(Default)]
pub(crate) struct RunRecorder {
    /// When the last action ended that may have written a file unseen.
    effects_ended: Time,
    /// When each action with effects started that has succeeded in this pass.
    effects_started: HashMap<ActionId, Time>,
    written: WrittenPaths,
    has_warned_of_order: bool,
}

impl RunRecorder {
    /// Call this right before an action starts.
    pub fn starting(&mut self, scan: &mut DependencyScan, id: ActionId) -> Start {
        let graph = scan.graph;
        let action = graph.action(id);
        // These file states are what those after the run are compared with.
        scan.files.stat_all(graph.inputs(id));
        for command in action.commands() {
            for name in command.programs() {
                scan.tools
                    .find(name, action, command, Recency::LastTick, &mut scan.files);
            }
        }
        let mut start = Start {
            time: Time::default(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            inputs_after_unfinished_run: Versions::new(),
        };
        if action.kind() != ActionKind::Strict {
            for &input in graph.inputs(id) {
                start.inputs.push(scan.files.writing(input));
            }
            for &output in graph.outputs(id) {
                start.outputs.push(scan.files.writing(output));
            }
            if let Some(record) = scan.record(id)
                && record.status == Status::Unfinished
            {
                start.inputs_after_unfinished_run = record.inputs.clone();
            }
            // After half a run, side effects may be missing that no output shows.
            scan.files
                .state
                .set_unfinished(scan.graph.key(id), scan.begun);
            scan.files.state.flush();
        }
        // A file that is first seen after the run, and was written less than a tick before it,
        // would look as if it had changed during the run.
        start.time = Time::now();
        if action.depfile.is_some() || (scan.observes && action.is_observable()) {
            start.time = start.time.max(self.effects_ended.next_tick());
        }
        start
    }

    /// Call this when an action has failed or was stopped. `start` is that of a run on this
    /// machine.
    pub fn failed(&mut self, scan: &mut DependencyScan, id: ActionId, start: Option<&Start>) {
        scan.files.start_round();
        let key = scan.graph.key(id);
        scan.files.state.set_unfinished(key, scan.begun);
        let Some(start) = start else {
            return;
        };
        // Cleaning removes only what is on record as made, and must reach what a failure has left.
        let mut record = scan.record(id).cloned().unwrap_or_default();
        let known = record.outputs.len();
        for (&output, before) in scan.graph.outputs(id).iter().zip(&start.outputs) {
            let mut recorded = record.outputs.iter();
            if !recorded.any(|&version| scan.files.state.version(version).file == output)
                && scan.files.entry(output).is_some()
                && !scan.files.writing(output).is_same_as(before)
            {
                let scanned = scan.scan_file(output);
                record.outputs.extend(scan.versions(&[scanned]));
            }
        }
        if record.outputs.len() > known {
            scan.files.state.set_record(key, record);
        }
    }

    /// Call this when an action's steps have succeeded. An error makes the action a failure.
    pub fn succeeded(
        &mut self,
        scan: &mut DependencyScan,
        id: ActionId,
        start: &Start,
        took: Duration,
        observation: Option<&Observation>,
    ) -> Result<(), String> {
        scan.files.start_round();
        let mut own_changes = self.note_changes(scan, id, observation);
        let graph = scan.graph;
        let action = graph.action(id);
        for &output in graph.outputs(id) {
            if action.kind() == ActionKind::Strict && scan.files.entry(output).is_none() {
                return Err(format!("it did not write {}", scan.files.text(output)));
            }
        }
        let is_observed = observation.is_some_and(|observation| !observation.is_partial);
        if action.kind() != ActionKind::Strict && action.depfile.is_none() && !is_observed {
            self.effects_ended = Time::now();
        }
        if action.kind() != ActionKind::Strict {
            self.effects_started.insert(id, start.time);
        }
        scan.files.stat_all(graph.inputs(id));
        own_changes.extend(accept_own_writes(scan, id, start));
        let Some(discovered) = scan.discover(id) else {
            let depfile = action.depfile.as_deref().unwrap_or_default();
            return Err(format!("{depfile} is not a depfile"));
        };
        let status = if action.kind() == ActionKind::Generator {
            Status::Generated
        } else if inputs_were_unchanged(scan, id, &discovered, start.time, &own_changes) {
            Status::Finished
        } else {
            Status::Unfinished
        };
        let observed = observation.map(|observation| {
            record_trace(scan, id, observation, &discovered, start.time, &own_changes)
        });
        let record = Record {
            status,
            observed,
            ran_at: scan.begun,
            milliseconds: milliseconds(took),
            ..scan.snapshot(id, discovered, start.time, &own_changes)
        };
        scan.set_record(id, record);
        Ok(())
    }

    /// Notes what an action has written, and returns the other files whose changes that accounts
    /// for.
    pub fn note_changes(
        &mut self,
        scan: &mut DependencyScan,
        id: ActionId,
        observation: Option<&Observation>,
    ) -> HashSet<FileId> {
        let mut accounted = HashSet::default();
        if !scan.observes {
            return accounted;
        }
        let action = scan.graph.action(id);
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
            // This `stat` dates the change, so that it does not seem to be during a later run.
            let file = scan.files.state.paths.id(path);
            scan.files.entry(file);
            if *change == Change::Touched || !is_input_with_new_bytes(scan, file, id) {
                accounted.insert(file);
            }
        }
        accounted
    }

    /// The same for one file that a restored result has written on the side.
    pub fn note_side_output(&mut self, path: &str, id: ActionId) {
        self.written.add(path, id);
    }

    /// A warning about a missing dependency, at most once in a build. `failed` is what was seen of
    /// a run that has failed.
    pub fn warning_of_order(
        &mut self,
        scan: &mut DependencyScan,
        id: ActionId,
        failed: Option<&Observation>,
    ) -> Option<String> {
        if self.has_warned_of_order {
            return None;
        }
        let warning = match failed {
            Some(observation) => warning_of_miss(scan, id, observation),
            None => warning_of_read(scan, id),
        };
        self.has_warned_of_order = warning.is_some();
        warning
    }

    /// Call this when no more of the selected actions will run.
    pub fn finish(
        &mut self,
        scan: &mut DependencyScan,
        selection: &Selection,
        has_succeeded: bool,
    ) {
        if has_succeeded {
            accept_writes_by_dependents(scan, take(&mut self.effects_started), selection);
        }
        accept_later_writes(scan, &take(&mut self.written), selection);
        scan.files.state.flush();
    }
}

/// An action that has rewritten its input has made its outputs from the bytes before.
fn is_input_with_new_bytes(scan: &mut DependencyScan, file: FileId, id: ActionId) -> bool {
    let inputs = scan.graph.inputs(id);
    let Some(position) = inputs.iter().position(|&input| input == file) else {
        return false;
    };
    let content = scan.files.content(file);
    let before = scan
        .record(id)
        .and_then(|record| record.inputs.get(position));
    before.is_none_or(|&version| scan.files.state.version(version) != Version { file, content })
}

/// Whether all that the action read was the same throughout its run, and is still there.
fn inputs_were_unchanged(
    scan: &mut DependencyScan,
    id: ActionId,
    discovered: &Discovered,
    started: Time,
    own_changes: &HashSet<FileId>,
) -> bool {
    let graph = scan.graph;
    if discovered.lacks_depfile || discovered.tools_since > started {
        return false;
    }
    for &file in &discovered.read {
        if scan.files.entry(file).is_none() {
            return false;
        }
    }
    for &file in graph.inputs(id).iter().chain(&discovered.read) {
        if scan.files.since(file) > started && !own_changes.contains(&file) {
            return false;
        }
    }
    !has_new_link_above(scan, &discovered.read, started)
}

/// Whether a link among the folders of some files was made after `time`. A header that is
/// first seen after a run may be old, and yet not be the one that its path led to at the start.
fn has_new_link_above(scan: &DependencyScan, files: &[FileId], time: Time) -> bool {
    let mut checked = HashSet::default();
    for &file in files {
        let (mut folder, _) = split(scan.files.text(file));
        while folder != "." && folder != "/" && checked.insert(folder) {
            if let Some(entry) = Entry::below(scan.files.root(), folder)
                && entry.file_type == FileType::Link
                && entry.stat.settles() > time
            {
                return true;
            }
            (folder, _) = split(folder);
        }
    }
    false
}

/// An action with effects may strip a built input, change a source's mode, or format a source.
/// None is an edit to build again for. Returns the inputs whose changes this accounts for.
///
/// A source that is written during one run may have been saved by its user. One that gets the
/// same bytes during two runs in a row was written by the action.
fn accept_own_writes(scan: &mut DependencyScan, id: ActionId, start: &Start) -> HashSet<FileId> {
    let graph = scan.graph;
    let mut accounted = HashSet::default();
    for (&input, before) in graph.inputs(id).iter().zip(&start.inputs) {
        if scan.files.since(input) <= start.time {
            continue;
        }
        let scanned = scan.scan_file(input);
        if scan.files.writing(input).is_same_as(before) {
            accounted.insert(input);
        } else if let Some(producer) = graph.producer(input)
            && matches!(
                scanned.producer,
                ProducerKind::Strict | ProducerKind::Effects
            )
        {
            accounted.insert(input);
            record_outputs_anew(scan, producer);
        } else if start
            .inputs_after_unfinished_run
            .contains(&scan.versions(&[scanned])[0])
        {
            accounted.insert(input);
        }
    }
    accounted
}
