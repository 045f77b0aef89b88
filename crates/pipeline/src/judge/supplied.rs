//! Tells a supplier what an action depends on, and puts on record what it delivers.
//!
//! A delivered result is what the action makes of one footprint. The record is drawn up from the
//! same looks as that footprint, so it is true whatever changes afterwards.

use std::fs;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use llvm_components_preload::Trace;

use super::recording::Discovered;
use super::touches::Origin;
use super::{Cause, Judge, Start, latest_written};
use crate::discover::Recency;
use crate::disk::{Aspect, FileType, Time};
use crate::graph::ActionId;
use crate::host;
use crate::lock::lock_path;
use crate::observe::{Change, Observation};
use crate::paths::FileId;
use crate::relative::Relative;
use crate::state::{Content, Digest, Fact, Matter, Observed, Record, Status};
use crate::supply::{
    Dependency, FileKind, Fingerprint, FinishedRun, Footprint, Made, Task, Written,
};
use crate::{Source, Word};

/// What the judge keeps for a supplier.
#[derive(Default)]
pub(crate) struct Supplied {
    /// For the inputs' names, if commands were made relative.
    pub relative: Option<Relative>,
    /// Thousands of footprints share the paths of a few hundred headers.
    words: HashMap<FileId, Word>,
    /// The record that each action would get for its last footprint.
    drafts: HashMap<ActionId, Record>,
    /// Whether outputs were delivered since this round began.
    has_deliveries: bool,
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

    pub fn builtin_version(&self) -> &str {
        self.builtins.version()
    }

    /// The action's footprint if it were to depend on these things.
    pub fn inspect(&mut self, id: ActionId, dependencies: &[Dependency]) -> Footprint {
        let mut listed = Vec::new();
        let mut matters = Vec::new();
        for dependency in dependencies {
            let paths = &mut self.files.state.paths;
            let mut matter = Matter::new(dependency.aspect, paths.id(&dependency.subject));
            if dependency.aspect == Aspect::Header {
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
    ) -> Result<Footprint, String> {
        let graph = self.graph;
        let place = &self.files.place;
        let observation =
            Observation::of(trace, graph.action(id), graph.plan, place, Source::Worker);
        if let Some(why) = why_not_kept(&observation) {
            return Err(why);
        }
        let listed: Vec<FileId> = listed
            .iter()
            .map(|path| self.files.id_in("", path))
            .collect();
        let discovered = self.discover_by(id, &listed);
        let matters = self.matters_of(id, &observation.needs, &discovered);
        let matters: Vec<Matter> = matters.into_iter().map(|(matter, _)| matter).collect();
        Ok(self.draft(id, discovered, &matters))
    }

    /// The same for the files that its last run read.
    pub fn recall(&mut self, id: ActionId) -> Footprint {
        let state = &self.files.state;
        let key = self.graph.key(id);
        let headers = state.record(key).map(Record::headers).unwrap_or_default();
        let mut read: Vec<FileId> = headers
            .iter()
            .map(|&header| state.version(header).file)
            .collect();
        read.extend(state.seen_read(key));
        self.footprint(id, &read, &[])
    }

    /// The footprint with these matters as they are now. The record for it is kept ready.
    fn draft(&mut self, id: ActionId, discovered: Discovered, matters: &[Matter]) -> Footprint {
        let action = self.graph.action(id);
        let mut facts = Vec::new();
        for &matter in matters {
            let value = self.value_of(matter, action);
            facts.push(Fact { matter, value });
        }
        let footprint = self.footprint(id, &discovered.read, &facts);
        let mut draft = self.snapshot(id, discovered, Time::now(), &HashSet::default());
        draft.observed = Some(Observed {
            facts: self.files.state.facts_id(&facts),
            impurity: None,
        });
        self.supplied.drafts.insert(id, draft);
        footprint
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
        let Some(draft) = self.supplied.drafts.remove(&id) else {
            return self.files.state.set_unfinished(graph.key(id), self.begun);
        };
        let outputs = self.see_all(graph.outputs(id));
        let record = Record {
            status: Status::Finished,
            outputs: self.versions(&outputs),
            outputs_modified: latest_written(&outputs),
            ran_at: self.begun,
            milliseconds: u32::try_from(took.as_millis()).unwrap_or(u32::MAX),
            ..draft
        };
        self.files.state.set_record(graph.key(id), record);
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
    /// what the run read, or if an output is neither a file nor a link.
    pub fn finished_run(
        &mut self,
        id: ActionId,
        start: &Start,
        observation: Observation,
        task: Task,
    ) -> Option<FinishedRun> {
        let graph = self.graph;
        let state = &self.files.state;
        let record = state.record(graph.key(id))?;
        let impurity = record.observed?.impurity;
        let impurity = impurity.map(|why| state.paths.shown(why).to_string());
        let mut run = FinishedRun {
            task,
            refusal: impurity.or_else(|| why_not_kept(&observation)),
            processes: observation.processes,
            footprint: Footprint::default(),
            size: 0,
            outputs: Vec::new(),
            rest: Made::default(),
        };
        if run.refusal.is_some() {
            return Some(run);
        }
        let facts: Vec<Fact> = state.facts_of(graph.key(id)).collect();
        if record.status != Status::Finished
            || facts.iter().any(|fact| fact.value == Digest::UNKNOWN)
        {
            return None;
        }
        let discovered = self.discover(id)?;
        run.footprint = self.footprint(id, &discovered.read, &facts);
        // The record may rest on a look at the tools from a moment ago.
        if discovered.tools.since > start.time() {
            return None;
        }
        for tool in self.tool_files(id) {
            if self.files.since(tool) > start.time() {
                return None;
            }
        }

        for &output in graph.outputs(id) {
            let entry = self.files.entry(output)?;
            if entry.file_type.is_regular() && !self.has_usual_mode(output) {
                run.refusal = Some(format!("{} has an unusual mode", self.files.text(output)));
                return Some(run);
            }
            run.size += entry.stamp.size;
            run.outputs.push(match entry.file_type {
                FileType::File | FileType::Program => Written::Regular(self.fingerprint(output)),
                FileType::Link => {
                    let text = fs::read_link(self.files.location(output)).ok()?;
                    Written::Link(text.to_str()?.to_owned())
                }
                FileType::Folder | FileType::Special => return None,
            });
        }
        if let Some(path) = &graph.action(id).depfile {
            let location = self.files.root().join(&**path);
            if location.is_file() {
                run.rest.depfile = Some(fs::read(location).ok()?.into());
            }
        }
        Some(run)
    }

    /// Whether those may read and write a file who may do so with any new one.
    fn has_usual_mode(&self, file: FileId) -> bool {
        let mode_of = |path: std::path::PathBuf| Some(host::access_mode(&path.metadata().ok()?));
        mode_of(self.files.location(file)) == mode_of(lock_path(self.files.root(), 0))
    }

    fn footprint(&mut self, id: ActionId, headers: &[FileId], facts: &[Fact]) -> Footprint {
        let mut footprint = self.declared_footprint(id);
        let action = self.graph.action(id);
        let mut all = facts.to_vec();
        for &header in headers {
            let matter = Matter::new(Aspect::Header, header);
            let value = self.value_of(matter, action);
            all.push(Fact { matter, value });
        }
        for Fact { matter, value } in all {
            let mut dependency = Dependency::new(matter.aspect, self.word(matter.subject));
            if matter.aspect != Aspect::Surroundings {
                dependency.digest = value.0;
            }
            if let Some(folders) = matter.folders {
                let folders = self.files.state.folders(folders).to_vec();
                dependency.folders = folders
                    .into_iter()
                    .map(|folder| self.word(folder))
                    .collect();
            }
            if matches!(matter.aspect, Aspect::Header | Aspect::Content) {
                let file = self.fingerprint(matter.subject);
                dependency.kind = file.kind;
                dependency.digest = file.digest;
            }
            footprint.dependencies.push(dependency);
        }
        // The numbers of paths differ between build folders, and so would an order by those.
        footprint.dependencies.sort_unstable();
        footprint.dependencies.dedup();
        footprint
    }

    fn declared_footprint(&mut self, id: ActionId) -> Footprint {
        let mut footprint = Footprint::default();
        self.files.look_at_all(self.graph.inputs(id));
        for &input in self.graph.inputs(id) {
            let mut fingerprint = self.fingerprint(input);
            let seen = self.see_input(input);
            if seen.origin == Origin::Alias && seen.content != Content::Absent {
                fingerprint.kind = FileKind::Alias;
                fingerprint.digest = seen.content.to_bytes();
            }
            if let Some(relative) = &self.supplied.relative
                && let Some(path) = relative.path(&fingerprint.path)
            {
                fingerprint.path = path.into();
            }
            footprint.inputs.push(fingerprint);
        }
        for tool in self.tool_files(id) {
            footprint.tools.push(self.fingerprint(tool));
        }
        footprint
    }

    /// The files that an action's programs are made of, each once.
    fn tool_files(&mut self, id: ActionId) -> Vec<FileId> {
        let action = self.graph.action(id);
        let files = &mut self.files;
        let mut tools = Vec::new();
        for command in action.commands() {
            for name in command.programs() {
                let program = self
                    .programs
                    .find(name, action, command, Recency::ThisRound, files);
                let parts = self.programs.parts(&program, files);
                let parts = parts.iter().map(|part| files.state.version(part.version));
                let mut parts: Vec<FileId> = parts.map(|version| version.file).collect();
                // Where a program really is decides which files it takes for its own.
                if let Some(&first) = parts.first() {
                    parts.push(files.end_of_links(first));
                }
                for file in parts {
                    let is_own = self.graph.maker(file) == Some(id);
                    if !is_own && files.is_regular(file) && !tools.contains(&file) {
                        tools.push(file);
                    }
                }
            }
        }
        tools
    }

    fn fingerprint(&mut self, file: FileId) -> Fingerprint {
        let target = self.files.end_of_links(file);
        Fingerprint {
            path: self.word(file),
            kind: match self.files.entry(target).map(|entry| entry.file_type) {
                Some(FileType::File) => FileKind::File,
                Some(FileType::Program) => FileKind::Program,
                Some(_) => FileKind::Other,
                None => FileKind::Missing,
            },
            digest: self.files.content(target).to_bytes(),
        }
    }

    fn word(&mut self, file: FileId) -> Word {
        let words = self.supplied.words.entry(file);
        words
            .or_insert_with(|| self.files.text(file).into())
            .clone()
    }
}

/// Why a run's outputs cannot stand for all that it did.
fn why_not_kept(observation: &Observation) -> Option<String> {
    if let Some(why) = &observation.impurity {
        return Some(why.clone());
    }
    if let Some(output) = &observation.untouched_output {
        return Some(format!("it did not write {output}"));
    }
    let mut changes = observation.changes.iter();
    let (path, _) = changes.find(|(_, change)| *change == Change::SideOutput)?;
    Some(format!("it wrote {path}, which is not one of its outputs"))
}
