//! Tells a supplier what an action depends on, and puts on record what it delivers.
//!
//! A delivered result is what the action makes of one footprint. The record is drawn up from the
//! same looks as that footprint, so it is true whatever changes afterwards.

use std::fs;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::recording::Discovered;
use super::touches::Origin;
use super::{Cause, Judge, Start, latest_written};
use crate::discover::{Listed, Recency, read_depfile};
use crate::disk::{FileType, Time};
use crate::graph::ActionId;
use crate::paths::FileId;
use crate::plan::Kind;
use crate::relative::Relative;
use crate::state::{Content, Record, Status};
use crate::supply::{FileKind, Fingerprint, FinishedRun, Footprint, Made, Task, Written};
use crate::{Pool, Word};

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
    pub fn why_never_supplied(&self, id: ActionId) -> Option<String> {
        let action = self.graph.action(id);
        if action.kind() != Kind::Pure || action.is_never_cached {
            return Some(match &action.impurity {
                Some(word) => format!("`{word}` is not known to be pure"),
                None => "it is not known to be pure".into(),
            });
        }
        if action.pool == Some(Pool::Console) {
            return Some("it uses the terminal".into());
        }
        None
    }

    /// Why none may stand in for a run with this cause. A stamp may tell of a change that no
    /// content shows.
    pub fn why_not_supplied(&self, id: ActionId, cause: Cause) -> Option<String> {
        if let Some(why) = self.why_never_supplied(id) {
            return Some(why);
        }
        if let Cause::Touched(file) = cause
            && self.graph.maker(file).is_some()
        {
            return Some("a touch may stand for a change that no content shows".into());
        }
        None
    }

    pub fn builtin_version(&self) -> &str {
        self.builtins.version()
    }

    /// The action's footprint if its depfile were to list these paths.
    pub fn inspect(&mut self, id: ActionId, listed: &[Word]) -> Footprint {
        let listed = listed.iter().map(|path| self.files.id_in("", path));
        let listed: Vec<FileId> = listed.collect();
        let (footprint, discovered) = self.footprint(id, listed);
        let draft = self.snapshot(id, discovered, Time::now(), &HashSet::default());
        self.supplied.drafts.insert(id, draft);
        footprint
    }

    pub fn foresee(&mut self, id: ActionId, known: &[Word], folders: &[Word]) -> Footprint {
        // An earlier run knows the headers whose names only the preprocessor can work out.
        let mut known = known.to_vec();
        let record = self.files.state.record(self.graph.key(id));
        for version in record
            .map(|record| record.headers().to_vec())
            .unwrap_or_default()
        {
            known.push(self.word(self.files.state.version(version).file));
        }
        let files = &mut self.files;
        let guess = self
            .discoverer
            .foresee(id, &known, folders, files, self.graph);
        let mut footprint = self.footprint_without_headers(id);
        footprint.headers = self.sorted_fingerprints(guess);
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
    pub fn finished_run(&mut self, id: ActionId, start: &Start, task: Task) -> Option<FinishedRun> {
        let graph = self.graph;
        if self.files.state.record(graph.key(id))?.status != Status::Finished {
            return None;
        }
        let listed = match read_depfile(graph.action(id), &mut self.files) {
            Listed::Files(listed) => listed,
            Listed::Nothing => Vec::new(),
            Listed::Unreadable => return None,
        };
        let (footprint, discovered) = self.footprint(id, listed);
        // The record may rest on a look at the tools from a moment ago.
        if discovered.tools.since > start.time() {
            return None;
        }
        for tool in self.tool_files(id) {
            if self.files.since(tool) > start.time() {
                return None;
            }
        }

        let mut run = FinishedRun {
            task,
            footprint,
            size: 0,
            outputs: Vec::new(),
            rest: Made::default(),
        };
        for &output in graph.outputs(id) {
            let entry = self.files.entry(output)?;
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

    fn footprint(&mut self, id: ActionId, mut listed: Vec<FileId>) -> (Footprint, Discovered) {
        listed.sort_unstable();
        listed.dedup();
        let mut footprint = self.footprint_without_headers(id);
        let discovered = self.discover_by(id, &listed);
        let is_listed = |file: &FileId| listed.binary_search(file).is_ok();

        let mut implied = discovered.read.clone();
        implied.retain(|file| !is_listed(file));
        let mut found = Vec::from_iter(self.found_by_all(&discovered.lookups));
        // Only an earlier run can have left one of the action's own outputs.
        found.retain(|file| !is_listed(file) && self.graph.maker(*file) != Some(id));
        let asks_by_call = listed
            .iter()
            .any(|&file| self.discoverer.asks_by_call(file, &mut self.files));
        footprint.found = self.sorted_fingerprints(found);
        footprint.implied = self.sorted_fingerprints(implied);
        footprint.headers = self.sorted_fingerprints(listed);
        footprint.reads_more = discovered.reads_more || asks_by_call;
        footprint.spells_paths = discovered.spells_paths;
        (footprint, discovered)
    }

    fn footprint_without_headers(&mut self, id: ActionId) -> Footprint {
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
                parts.extend(self.programs.companions(&program, action, files));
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

    fn sorted_fingerprints(&mut self, files: Vec<FileId>) -> Vec<Fingerprint> {
        let fingerprints = files.into_iter().map(|file| self.fingerprint(file));
        let mut fingerprints: Vec<Fingerprint> = fingerprints.collect();
        fingerprints.sort_unstable_by(|one, other| one.path.cmp(&other.path));
        fingerprints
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
