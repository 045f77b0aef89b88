//! Decides whether actions must run, and keeps their records. It starts nothing.
//!
//! This file only gathers the evidence. The rules are in `freshness.rs`.

mod absorbing;
mod adoption;
mod facts;
mod footprints;
mod freshness;
mod observing;
mod ordering;
mod recording;
mod signature;
mod supplied;
mod tools;
mod touches;
mod upgrade;

use std::time::Duration;

use foldhash::HashMap;

use crate::discover::{Identities, Listed, Programs, Recency, read_depfile};
use crate::disk::{FileType, Files, Round, Searcher, Time};
use crate::graph::{ActionId, Graph, Selection};
use crate::paths::FileId;
use crate::plan::Kind;
use crate::run::Builtins;
use crate::state::{Content, LookupId, Record, Status, ToolsId};
use crate::{Action, DirtyReason, Error, NinjaLog, Touched, Trust};
use absorbing::Written;
use facts::Learnt;
pub(crate) use freshness::Cause;
use freshness::{
    Evidence, Standing, cause_to_generate, cause_to_run, is_usable, latest_written, skipped_touch,
};
pub(crate) use recording::Start;
use signature::{Edition, Parts};
use supplied::Supplied;
use touches::PassedOn;

pub(crate) struct Judge<'a> {
    pub files: Files,
    pub graph: &'a Graph<'a>,
    pub peer: Option<Box<dyn NinjaLog + 'a>>,
    pub supplied: Supplied,
    /// Whether commands are watched, and what was seen of earlier runs counts.
    pub observes: bool,
    /// The names of the programs that the user vouches for.
    pub vouched: &'a [String],
    builtins: Builtins<'a>,
    /// When this pass over the plan began. What runs in it counts as touched then.
    begun: Time,
    /// When the last action ended that may have written a file unseen.
    effects_ended: Time,
    /// When each action with effects started that has succeeded in this pass.
    effects_started: HashMap<ActionId, Time>,
    programs: Programs<'a>,
    identities: Identities,
    searcher: Searcher,
    learnt: Learnt,
    /// Whether some action has not run for a touch.
    has_skipped_touch: bool,
    written: Written,
    has_warned_of_order: bool,
    passed_on: HashMap<ActionId, PassedOn>,
    /// The round in which each lookup was last found to give the same result, by its number.
    confirmed_lookups: Vec<Round>,
    /// The same for each list of tools.
    confirmed_tools: HashMap<ToolsId, Round>,
    /// These two are kept only so that their memory is used again.
    evidence: Evidence,
    parts: Parts,
}

impl<'a> Judge<'a> {
    pub fn new(files: Files, graph: &'a Graph<'a>, builtins: Builtins<'a>) -> Self {
        Self {
            files,
            graph,
            peer: None,
            supplied: Supplied::default(),
            builtins,
            begun: Time::now(),
            effects_ended: Time::default(),
            effects_started: HashMap::default(),
            observes: false,
            vouched: &[],
            programs: Programs::new(graph.plan),
            identities: Identities::default(),
            searcher: Searcher::default(),
            learnt: Learnt::default(),
            has_skipped_touch: false,
            written: Written::default(),
            has_warned_of_order: false,
            passed_on: HashMap::default(),
            confirmed_lookups: Vec::new(),
            confirmed_tools: HashMap::default(),
            evidence: Evidence::default(),
            parts: Parts::default(),
        }
    }

    /// Call this before judging actions again that were judged before.
    pub fn start_pass(&mut self) {
        self.begun = Time::now();
        self.passed_on.clear();
    }

    /// Each file that some actions declare or have on record, once. Aliases are left out.
    pub fn files_of(&self, actions: &[ActionId]) -> Vec<FileId> {
        let graph = self.graph;
        let state = &self.files.state;
        let mut is_listed = vec![false; state.paths.len()];
        let mut files = Vec::new();
        for &id in actions {
            let declared = graph.inputs(id).iter().chain(graph.outputs(id));
            let discovered = state.discovered(graph.key(id)).map(|version| version.file);
            for file in declared.copied().chain(discovered) {
                if is_listed[file.index()] {
                    continue;
                }
                is_listed[file.index()] = true;
                if graph.maker(file).map(|maker| graph.action(maker).kind()) != Some(Kind::Alias) {
                    files.push(file);
                }
            }
        }
        files
    }

    /// `None` if the action is up to date. All that it needs must be [settled](Self::settle).
    pub fn cause_to_run(&mut self, id: ActionId) -> Option<Cause> {
        let cause = self.cause_by_record(id)?;
        if self.adopt(id) {
            return None;
        }
        Some(cause)
    }

    fn cause_by_record(&mut self, id: ActionId) -> Option<Cause> {
        let kind = self.graph.action(id).kind();
        let key = self.graph.key(id);
        if kind == Kind::Alias {
            return None;
        }
        if kind != Kind::Generator && !self.files.state.record(key).is_some_and(is_usable) {
            return Some(Cause::New);
        }
        let mut now = std::mem::take(&mut self.evidence);
        self.gather(id, &mut now);
        let mut cause = match self.files.state.record(key) {
            record if kind == Kind::Generator => {
                let written = latest_written(&now.outputs);
                let is_as_left = record.is_some_and(|record| record.outputs_modified == written);
                match cause_to_generate(record, &now) {
                    None if !is_as_left => self.cause_known_to_peer(id, &now.inputs),
                    cause => cause,
                }
            }
            Some(record) => match record.status {
                Status::Format1 => self.upgrade_from_1(id, record.clone(), &now),
                Status::Format2(written) => self.upgrade_from_2(id, record.clone(), written, &now),
                _ => {
                    let standing = self.standing(self.graph.action(id), record);
                    cause_to_run(kind, standing, record, &now, &self.files.state)
                }
            },
            None => Some(Cause::New),
        };
        if cause.is_none()
            && kind != Kind::Generator
            && let Some(record) = self.files.state.record(key)
            && let Some(touch) = skipped_touch(record, &now)
        {
            self.has_skipped_touch = true;
            if self.has_other_surroundings(key, self.graph.action(id))
                || (kind == Kind::Effects && self.is_copy_with_other_mode(&now))
            {
                cause = Some(Cause::Touched(touch.file));
            } else {
                self.pass_on(id, touch);
            }
        }
        self.evidence = now;
        cause
    }

    /// Whether an output has the bytes of an input, and only one of the two can be run.
    fn is_copy_with_other_mode(&mut self, now: &Evidence) -> bool {
        let outputs: HashMap<[u8; 16], FileId> = now
            .outputs
            .iter()
            .map(|seen| (seen.content.to_bytes(), seen.file))
            .collect();
        let mut type_of = |file: FileId| self.files.target(file).map(|entry| entry.file_type);
        now.inputs.iter().any(|input| {
            let copy = outputs.get(&input.content.to_bytes());
            copy.is_some_and(|&copy| type_of(copy) != type_of(input.file))
        })
    }

    fn standing(&self, action: &Action, record: &Record) -> Standing {
        let needs_no_program = action.commands().next().is_none();
        let is_trusted = action.kind() == Kind::Pure && action.trust != Trust::Observed;
        let mut observed = None;
        if self.observes || needs_no_program {
            observed = record.observed;
        }
        match observed {
            Some(observed) if observed.impurity.is_none() => Standing::Hermetic,
            None if is_trusted && !record.reads_more() => Standing::Declared,
            _ => Standing::HeedsTouches,
        }
    }

    /// Why the last run of an action was not hermetic.
    fn impurity_of(&self, id: ActionId) -> Option<crate::Word> {
        let state = &self.files.state;
        let record = state.record(self.graph.key(id))?;
        match record.observed.filter(|_| self.observes) {
            Some(observed) => Some(state.paths.shown(observed.impurity?)),
            None => Some("it was not observed".into()),
        }
    }

    /// Amends the actions that await `file`, which must be up to date.
    pub fn amend_by(&mut self, file: FileId) -> Result<(), Error> {
        // This look puts the file on the receipt.
        self.files.target(file);
        let root = self.files.root().to_owned();
        self.graph.amend(file, &root, &mut self.files.state.paths)
    }

    /// The time of the action's last run, or else the plan's guess.
    pub fn expected_time(&self, id: ActionId) -> Duration {
        match self.files.state.record(self.graph.key(id)) {
            Some(record) if !record.outputs.is_empty() => {
                Duration::from_millis(record.milliseconds.into())
            }
            _ => self.graph.action(id).cost,
        }
    }

    /// The time of the action's last run, or zero.
    pub fn recorded_time(&self, id: ActionId) -> Duration {
        let record = self.files.state.record(self.graph.key(id));
        Duration::from_millis(record.map_or(0, |record| record.milliseconds).into())
    }

    /// Whether another build of the same actions would have nothing to do.
    pub fn are_all_fresh(&mut self, selection: &Selection) -> bool {
        self.start_pass();
        for &id in &selection.order {
            if self.cause_to_run(id).is_some() {
                return false;
            }
            if selection.may_have_followers(id) {
                self.settle(id);
            }
        }
        true
    }

    fn gather(&mut self, id: ActionId, now: &mut Evidence) {
        let graph = self.graph;
        let action = graph.action(id);
        now.inputs.clear();
        now.outputs.clear();
        now.headers.clear();
        now.changed_tool = None;
        now.changed_fact = None;
        now.lost_depfile = None;

        self.files.look_at_all(graph.inputs(id));
        for &input in graph.inputs(id) {
            now.inputs.push(self.see_input(input));
        }
        for &output in graph.outputs(id) {
            let mut seen = self.see(output);
            // To Ninja, a link that leads nowhere is a missing output.
            if action.kind() != Kind::Pure && self.files.target(output).is_none() {
                seen.content = Content::Absent;
            }
            now.outputs.push(seen);
        }
        if action.kind() == Kind::Generator {
            self.gather_depfile(id, now);
            return;
        }

        now.signature = self.signature(action, Edition::Current, Recency::ThisRound);
        let Some(record) = self.files.state.record(graph.key(id)) else {
            return;
        };
        let tools = record.tools;
        let observed = record.observed.filter(|_| self.observes);
        let headers = record.headers().to_vec();
        let lookups = record.lookups().to_vec();
        for version in headers {
            let file = self.files.state.version(version).file;
            now.headers.push(self.see(file));
        }
        now.changed_tool = tools.and_then(|tools| self.change_in_tools(tools));
        now.changed_fact =
            observed.and_then(|observed| self.change_in_facts(observed.facts, action));
        if now.changed_fact.is_none() {
            now.changed_fact = lookups.iter().find_map(|&lookup| self.change_in(lookup));
        }
    }

    /// What a generator's depfile names now.
    fn gather_depfile(&mut self, id: ActionId, now: &mut Evidence) {
        let action = self.graph.action(id);
        let Some(path) = &action.depfile else {
            return;
        };
        let depfile = self.files.id_in("", path);
        // This look puts the depfile on the receipt.
        self.files.target(depfile);
        match read_depfile(action, &mut self.files) {
            Listed::Files(listed) => {
                for file in listed {
                    now.headers.push(self.see(file));
                }
            }
            // Ninja removes a depfile once it has copied it to its own log. So the record can stand
            // for a missing one, if the outputs come from that very run.
            Listed::Nothing => match self.files.state.record(self.graph.key(id)) {
                Some(record)
                    if !action.requires_depfile
                        && record.outputs_modified == latest_written(&now.outputs) =>
                {
                    for version in record.headers().to_vec() {
                        let file = self.files.state.version(version).file;
                        now.headers.push(self.see(file));
                    }
                }
                _ => now.lost_depfile = Some(depfile),
            },
            Listed::Unreadable => now.lost_depfile = Some(depfile),
        }
    }

    /// Repeats a lookup, and names a file that has come or gone since.
    fn change_in(&mut self, id: LookupId) -> Option<Cause> {
        let index = id.0 as usize;
        if self.confirmed_lookups.len() <= index {
            self.confirmed_lookups.resize(index + 1, Round::default());
        }
        if self.confirmed_lookups[index] == self.files.round() {
            return None;
        }
        let before = self.files.state.lookup(id).clone();
        let files = &mut self.files;
        let found = self
            .searcher
            .find(files, before.folders, before.name, FileType::is_regular);
        if let Some(&position) = found.iter().find(|at| !before.found.contains(at)) {
            return Some(Cause::Appeared(self.files.candidate(id, position)));
        }
        if let Some(&position) = before.found.iter().find(|at| !found.contains(at)) {
            return Some(Cause::Vanished(self.files.candidate(id, position)));
        }
        self.confirmed_lookups[index] = self.files.round();
        None
    }

    /// A cause in the words of an event.
    pub fn explain(&self, id: ActionId, cause: Cause) -> (DirtyReason, Option<Touched>) {
        let shown = |file: FileId| self.files.state.paths.shown(file);
        let reason = match cause {
            Cause::New => DirtyReason::New,
            Cause::Command => DirtyReason::Command,
            Cause::Environment => DirtyReason::Environment,
            Cause::Files => DirtyReason::Files,
            Cause::Changed(file) => DirtyReason::Changed(shown(file)),
            Cause::Appeared(file) => DirtyReason::Appeared(shown(file)),
            Cause::Vanished(file) => DirtyReason::Vanished(shown(file)),
            Cause::MissingOutput(file) => DirtyReason::MissingOutput(shown(file)),
            Cause::EditedOutput(file) => DirtyReason::EditedOutput(shown(file)),
            Cause::MayChange(file) => DirtyReason::MayChange(shown(file)),
            Cause::Variable(name) => DirtyReason::Variable(shown(name)),
            Cause::OnPath(name) => DirtyReason::OnPath(shown(name)),
            Cause::Unvouched(name) => DirtyReason::Unvouched(shown(name)),
            Cause::Demanded => DirtyReason::Demanded,
            Cause::Touched(file) => {
                let touched = Touched {
                    file: shown(file),
                    impurity: self.impurity_of(id),
                };
                return (DirtyReason::Touched, Some(touched));
            }
        };
        (reason, None)
    }
}
