//! Tells a supplier what an action depends on, and puts on record what it delivers.
//!
//! A delivered result is what the action makes of one input set. The record is drawn up from the
//! same looks as that input set, so it is true whatever changes afterwards.

use std::fs;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use llvm_components_preload::Trace;

use super::recording::Discovered;
use super::{Cause, Judge, Start, latest_written};
use crate::disk::{DependencyKind, FileType, Time};
use crate::graph::ActionId;
use crate::host;
use crate::lock::lock_path;
use crate::observe::{Change, Observation};
use crate::paths::FileId;
use crate::relative::Relative;
use crate::state::{Digest, Fact, Matter, Observed, Record, Status};
use crate::supply::{Dependency, FinishedRun, InputSet, Left, Task};
use crate::{Program, ResultSource, Uncacheable, Word};

/// What the judge keeps for a supplier.
#[derive(Default)]
pub(crate) struct Supplied {
    /// It is there if the build has a base folder.
    pub relative: Option<Relative>,
    /// Thousands of footprints share the paths of a few hundred headers.
    pub(super) words: HashMap<FileId, Word>,
    /// The record that each action would get for its last input set.
    drafts: HashMap<ActionId, Draft>,
    /// Whether outputs were delivered since this round began.
    has_deliveries: bool,
}

/// The facts go on record only with a result, since those of side outputs are not known before.
struct Draft {
    record: Record,
    facts: Vec<Fact>,
}

impl<'a> Judge<'a> {
    /// Why no supplier may stand in for any run of this action.
    pub fn why_never_supplied(&mut self, id: ActionId) -> Option<String> {
        let action = self.graph.action(id);
        let needs_program = action.commands().next().is_some();
        if !action.is_observable() || (needs_program && !self.observes) {
            return Some("it is not observed".into());
        }
        if self.is_forced(id) {
            return Some("it runs in every build".into());
        }
        None
    }

    /// Why none may stand in for a run with this cause. A touch may tell of a change that no content
    /// shows.
    pub fn why_not_supplied(&mut self, id: ActionId, cause: Cause) -> Option<String> {
        if let Some(why) = self.why_never_supplied(id) {
            return Some(why);
        }
        if matches!(cause, Cause::Touched(_)) && self.has_impurity(id) {
            return Some("a touch may stand for a change that no content shows".into());
        }
        None
    }

    fn has_impurity(&self, id: ActionId) -> bool {
        let record = self.files.state.record(self.graph.key(id));
        let observed = record.and_then(|record| record.observed);
        observed.is_some_and(|observed| observed.impurity.is_some())
    }

    /// Whether a supplier may have the result of the action's last run.
    pub fn was_hermetic(&mut self, id: ActionId) -> bool {
        self.why_never_supplied(id).is_none() && !self.has_impurity(id)
    }

    pub fn builtin_version(&self) -> &str {
        self.builtins.version()
    }

    /// The action's input set if it were to depend on these things.
    pub fn inspect(&mut self, id: ActionId, dependencies: &[Dependency]) -> InputSet {
        let mut listed = Vec::new();
        let mut matters = Vec::new();
        for dependency in dependencies {
            let paths = &mut self.files.state.paths;
            let mut matter = Matter::new(dependency.aspect, paths.id(&dependency.subject));
            if dependency.aspect == DependencyKind::Header {
                listed.push(matter.subject);
                continue;
            }
            if !dependency.folders.is_empty() {
                let folders: Vec<FileId> = dependency
                    .folders
                    .iter()
                    .map(|folder| paths.id(folder))
                    .collect();
                matter.folders = Some(self.files.state.folders_id(&folders));
            }
            matters.push(matter);
        }
        let discovered = self.discover_by(id, &listed);
        self.draft(id, discovered, &matters)
    }

    /// The same for all that a run on another machine was seen to depend on, whose depfile has
    /// `listed` some files. `Err` says why that run was not hermetic.
    pub fn inspect_trace(
        &mut self,
        id: ActionId,
        trace: Trace,
        listed: &[Word],
    ) -> Result<(InputSet, Vec<Program>), String> {
        let graph = self.graph;
        let place = &self.files.place;
        let observation = Observation::of(
            trace,
            graph.action(id),
            graph.plan,
            place,
            self.vouched,
            ResultSource::Worker,
        );
        if let Some(refusal) = why_not_kept(&observation) {
            return Err(refusal.reason);
        }
        if let Some(path) = side_outputs_of(&observation).next() {
            return Err(format!("it wrote {path}, which is not one of its outputs"));
        }
        let listed: Vec<FileId> = listed
            .iter()
            .map(|path| self.files.id_in("", path))
            .collect();
        let discovered = self.discover_by(id, &listed);
        let matters = self.matters_of(id, &observation.needs, &discovered);
        let matters: Vec<Matter> = matters.into_iter().map(|(matter, _)| matter).collect();
        Ok((self.draft(id, discovered, &matters), observation.programs))
    }

    /// The same for the files that its last run read.
    pub fn recall(&mut self, id: ActionId) -> InputSet {
        let state = &self.files.state;
        let key = self.graph.key(id);
        let headers = state.record(key).map(Record::headers).unwrap_or_default();
        let mut read: Vec<FileId> = headers
            .iter()
            .map(|&header| state.version(header).file)
            .collect();
        read.extend(state.seen_read(key));
        self.input_set(id, &read, &[])
    }

    /// The input set with these matters as they are now. The record for it is kept ready.
    fn draft(&mut self, id: ActionId, discovered: Discovered, matters: &[Matter]) -> InputSet {
        let action = self.graph.action(id);
        let mut facts = Vec::new();
        for &matter in matters {
            let value = self.value_of(matter, action);
            facts.push(Fact { matter, value });
        }
        let input_set = self.input_set(id, &discovered.read, &facts);
        let record = self.snapshot(id, discovered, Time::now(), &HashSet::default());
        self.supplied.drafts.insert(id, Draft { record, facts });
        input_set
    }

    /// Call this when a supplier has declined an action.
    pub fn declined(&mut self, id: ActionId) {
        self.supplied.drafts.remove(&id);
    }

    /// Call this when a supplier has written an action's outputs.
    pub fn delivered(&mut self, id: ActionId, took: Duration) {
        let graph = self.graph;
        self.supplied.has_deliveries = true;
        self.note_changes(id, None);
        for &output in graph.outputs(id) {
            self.files.look_again(output);
        }
        let Some(mut draft) = self.supplied.drafts.remove(&id) else {
            return self.files.state.set_unfinished(graph.key(id), self.begun);
        };
        for fact in &mut draft.facts {
            if fact.matter.aspect == DependencyKind::SideOutput {
                let file = fact.matter.subject;
                self.written.add(self.files.text(file), id);
                self.files.look_again(file);
                fact.value = self.value_of(fact.matter, graph.action(id));
            }
        }
        self.record_own_depfile(id, &mut draft.record);
        let observed = Observed {
            facts: self.files.state.facts_id(&draft.facts),
            impurity: None,
        };
        let outputs = self.see_all(graph.outputs(id));
        let record = Record {
            status: Status::Finished,
            outputs: self.versions(&outputs),
            outputs_modified: latest_written(&outputs),
            ran_at: self.begun,
            milliseconds: u32::try_from(took.as_millis()).unwrap_or(u32::MAX),
            observed: Some(observed),
            ..draft.record
        };
        self.files.state.set_record(graph.key(id), record);
    }

    /// A depfile that must stay is on record beside the headers, and was delivered after the draft.
    fn record_own_depfile(&mut self, id: ActionId, record: &mut Record) {
        let (Some(path), Some(reading)) = (&self.graph.action(id).depfile, &mut record.reading)
        else {
            return;
        };
        let depfile = self.files.id_in("", path);
        for version in &mut reading.headers {
            if self.files.state.version(*version).file == depfile {
                self.files.look_again(depfile);
                let seen = self.see(depfile);
                *version = self.versions(&[seen])[0];
                record.as_of = record.as_of.max(seen.modified.unwrap_or_default());
            }
        }
    }

    /// Call this before judging an action that may follow a delivered one.
    ///
    /// A delivery changes only known files and their folders, so unlike a run it starts no round
    /// at once. That would have every header looked at again for each hit.
    pub fn notice_deliveries(&mut self) {
        if self.supplied.has_deliveries {
            self.supplied.has_deliveries = false;
            self.files.start_round();
        }
    }

    /// What to offer a supplier of a run that has just gone on record. `None` if it is not sure
    /// what the run read.
    pub fn finished_run(
        &mut self,
        id: ActionId,
        start: &Start,
        observation: Observation,
        task: impl FnOnce(&Self) -> Task,
    ) -> Option<FinishedRun> {
        let graph = self.graph;
        let state = &self.files.state;
        let record = state.record(graph.key(id))?;
        let mut refusal = why_not_kept(&observation);
        if refusal.is_none()
            && let Some(why) = record.observed?.impurity
        {
            let kind = "it used a device, a passing file or another command's output";
            refusal = Some(Uncacheable::of_kind(kind, state.paths.text(why)));
        }
        if let Some(refusal) = refusal {
            return Some(FinishedRun::refused(
                task(self),
                refusal,
                observation.programs,
            ));
        }
        let facts: Vec<Fact> = state.facts_of(graph.key(id)).collect();
        if record.status != Status::Finished
            || facts.iter().any(|fact| fact.value == Digest::UNKNOWN)
        {
            return None;
        }
        let discovered = self.discover(id)?;
        let side_outputs: Vec<Word> = side_outputs_of(&observation).map(Word::from).collect();
        let mut run = FinishedRun::new(task(self), observation.programs);
        run.input_set = self.input_set(id, &discovered.read, &facts);
        // The record may rest on a look at the tools from a moment ago.
        if discovered.tools.since > start.time() {
            return None;
        }
        for tool in self.tool_files(id) {
            if self.files.since(tool) > start.time() {
                return None;
            }
        }

        run.uncacheable = self.add_outputs(id, side_outputs, &mut run).err();
        if let Some(path) = &graph.action(id).depfile {
            let location = self.files.root().join(&**path);
            if location.is_file() {
                run.rest.depfile = Some(fs::read(location).ok()?.into());
            }
        }
        Some(run)
    }

    fn add_outputs(
        &mut self,
        id: ActionId,
        side_outputs: Vec<Word>,
        run: &mut FinishedRun,
    ) -> Result<(), Uncacheable> {
        for &output in self.graph.outputs(id) {
            run.outputs
                .push(self.output_to_keep(output, &mut run.size)?);
        }
        for path in side_outputs {
            let file = self.files.state.paths.id(&path);
            let left = match self.files.entry(file).map(|entry| entry.file_type) {
                Some(FileType::Folder) => None,
                Some(FileType::Link) => {
                    return Err(Uncacheable::about_file(
                        "it made ",
                        &path,
                        " as a link, which is not an output",
                    ));
                }
                _ => Some(self.output_to_keep(file, &mut run.size)?),
            };
            run.side_outputs.push((path, left));
        }
        Ok(())
    }

    /// This adds the file's size to `total`.
    fn output_to_keep(&mut self, file: FileId, total: &mut u64) -> Result<Left, Uncacheable> {
        let Some(left) = self.left_at(file) else {
            let reason = format!("{} is not a file", self.files.text(file));
            return Err(Uncacheable::of_kind(
                "one of its outputs is not a file",
                reason,
            ));
        };
        if matches!(left, Left::Regular(..)) && !self.has_usual_mode(file) {
            return Err(Uncacheable::about_file(
                "",
                self.files.text(file),
                " has an unusual mode",
            ));
        }
        *total += self.files.entry(file).map_or(0, |entry| entry.stamp.size);
        Ok(left)
    }

    /// `None` for what is neither a file nor a link.
    pub fn left_at(&mut self, file: FileId) -> Option<Left> {
        match self.files.entry(file)?.file_type {
            FileType::File | FileType::Program => {
                let file = self.fingerprint(file);
                Some(Left::Regular(file.kind, file.digest))
            }
            FileType::Link => {
                let text = fs::read_link(self.files.location(file)).ok()?;
                Some(Left::Link(text.to_str()?.to_owned()))
            }
            FileType::Folder | FileType::Special => None,
        }
    }

    /// Whether those may read and write a file who may do so with any new one.
    fn has_usual_mode(&self, file: FileId) -> bool {
        let mode_of = |path: std::path::PathBuf| Some(host::access_mode(&path.metadata().ok()?));
        mode_of(self.files.location(file)) == mode_of(lock_path(self.files.root(), 0))
    }
}

/// Why a run's outputs cannot stand for all that it did.
fn why_not_kept(observation: &Observation) -> Option<Uncacheable> {
    if let Some(output) = &observation.untouched_output
        && observation
            .impurity
            .as_ref()
            .is_none_or(|why| why.yields_to_vouching)
    {
        let kind = "it did not write one of its outputs";
        return Some(Uncacheable::of_kind(
            kind,
            format!("it did not write {output}"),
        ));
    }
    observation.impurity.clone()
}

fn side_outputs_of(observation: &Observation) -> impl Iterator<Item = &str> {
    let changes = observation.changes.iter();
    changes
        .filter(|(_, change)| *change == Change::SideOutput)
        .map(|(path, _)| path.as_str())
}
