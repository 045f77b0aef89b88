//! Completes a record of an older format, so that what a released version built need not be built
//! again. Nobody watched such a run, so its action heeds touches until it has run once more.

use foldhash::HashSet;

use super::Judge;
use super::freshness::{Cause, Evidence, cause_to_run, latest_written};
use super::signature::{Edition, Parts};
use crate::discover::Recency;
use crate::disk::{DependencyKind, Time};
use crate::graph::ActionId;
use crate::paths::FileId;
use crate::plan::Kind;
use crate::state::{Digest, Fact, Matter, Observed, Record, Status};
use crate::{Action, ProgramKind, Step};

/// In format 2, these were a part of the signature of an action that has a depfile.
const VARIABLES_OF_FORMAT_2: [&str; 12] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "OBJC_INCLUDE_PATH",
    "OBJCPLUS_INCLUDE_PATH",
    "SOURCE_DATE_EPOCH",
    "CCC_OVERRIDE_OPTIONS",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "SDKROOT",
    "MACOSX_DEPLOYMENT_TARGET",
    "IPHONEOS_DEPLOYMENT_TARGET",
];

pub(super) fn inherited_in_format_2() -> Digest {
    let mut parts = Parts::default();
    parts.add("inherits");
    for name in VARIABLES_OF_FORMAT_2 {
        if let Some(value) = std::env::var_os(name) {
            parts.add(name);
            parts.add(value.as_encoded_bytes());
        }
    }
    parts.finish()
}

impl Judge<'_> {
    /// Whether earlier releases may have passed over touches for this action.
    fn stopped_early(&self, action: &Action) -> bool {
        let ([Step::Run(command)], [_]) = (&action.steps[..], &action.outputs[..]) else {
            return action.kind() == Kind::Pure;
        };
        let arguments: Vec<String> = command
            .arguments
            .iter()
            .map(|word| word.to_string())
            .collect();
        let program = arguments.first().map_or("", |program| program);
        let conduct = self
            .graph
            .plan
            .known_programs
            .behaviour(program, &arguments);
        action.kind() == Kind::Pure || conduct.kind != ProgramKind::Unknown
    }

    /// Why the action must run. If it need not, its record is now one of today's format. The state
    /// was last `written` then.
    pub(super) fn upgrade_from_2(
        &mut self,
        id: ActionId,
        mut record: Record,
        written: Time,
        now: &Evidence,
    ) -> Option<Cause> {
        let action = self.graph.action(id);
        if self.signature(action, Edition::Format2, Recency::ThisRound) == record.signature {
            record.signature = now.signature;
        } else if record.signature == now.signature {
            return Some(Cause::Environment);
        }
        if self.stopped_early(action) && !record.reads_more() {
            record.as_of = record.as_of.max(written);
        }
        let standing = self.standing(action, &record);
        let cause = cause_to_run(action.kind(), standing, &record, now, &self.files.state);
        if cause.is_some() {
            return cause;
        }
        if action.inherits_environment && action.depfile.is_some() {
            let mut facts = Vec::new();
            for name in VARIABLES_OF_FORMAT_2 {
                let matter = Matter::new(DependencyKind::Variable, self.files.state.paths.id(name));
                let value = self.value_of(matter, action);
                facts.push(Fact { matter, value });
            }
            record.observed = Some(Observed {
                facts: self.files.state.facts_id(&facts),
                impurity: Some(self.files.state.paths.id("an earlier release ran it")),
            });
        }
        record.status = Status::Finished;
        self.files.state.set_record(self.graph.key(id), record);
        None
    }

    /// The same for format 1, whose records have the content of every file, but no times. The mtime
    /// of the action's newest output stands for the time of its run, as it would for Ninja.
    pub(super) fn upgrade_from_1(
        &mut self,
        id: ActionId,
        old: Record,
        now: &Evidence,
    ) -> Option<Cause> {
        let graph = self.graph;
        let action = graph.action(id);
        let ran = now.outputs.iter().filter_map(|seen| seen.modified).max();
        let ran = ran.unwrap_or_default();
        let is_compile = action.depfile.is_some() && self.stopped_early(action);
        let as_of = if is_compile || action.kind() == Kind::Pure {
            self.begun
        } else {
            ran
        };
        let mut completed = Record {
            as_of,
            outputs_modified: latest_written(&now.outputs),
            ..old
        };
        for version in self.builtins.versions_with_same_results() {
            if self.signature(action, Edition::Format1(version), Recency::ThisRound)
                == completed.signature
            {
                completed.signature = now.signature;
                break;
            }
        }
        let standing = self.standing(action, &completed);
        let cause = cause_to_run(action.kind(), standing, &completed, now, &self.files.state);
        if cause.is_some() {
            return cause;
        }

        // Today more dependencies are found than then. Each of those must be older than the run.
        let Some(discovered) = self.discover(id) else {
            return Some(Cause::New);
        };
        let recorded = now.inputs.iter().chain(&now.headers).chain(&now.outputs);
        let recorded: HashSet<FileId> = recorded.map(|seen| seen.file).collect();
        let mut used = discovered.read.clone();
        for &version in self.files.state.tools(discovered.tools.id) {
            used.push(self.files.state.version(version).file);
        }
        for file in used {
            if !recorded.contains(&file) && self.files.modified(file) > Some(ran) {
                return Some(Cause::Changed(file));
            }
        }
        // Without its depfile, the headers could not be told from the tools.
        let has_lost_depfile = action.depfile.as_ref().is_some_and(|path| {
            let location = self.files.root().join(&**path);
            !location.exists()
        });
        let mut read = discovered.read.iter();
        if has_lost_depfile || read.any(|&file| self.files.entry(file).is_none()) {
            return Some(Cause::New);
        }
        let mut record = self.snapshot(id, discovered, as_of, &HashSet::default());
        record.status = Status::Finished;
        record.milliseconds = completed.milliseconds;
        self.files.state.set_record(graph.key(id), record);
        None
    }
}
