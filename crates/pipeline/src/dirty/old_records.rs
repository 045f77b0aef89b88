//! Completes a record of an older format, so that what a released version built need not be built
//! again. Nothing observed such a run, so touches count for its action until it has run once more.

use foldhash::HashSet;

use super::reason::DirtyReason;
use super::rules::{CurrentState, Verdict, dirty_check};
use crate::db::{Dep, Observed, Record, Status, TracedDep};
use crate::deps::Recency;
use crate::fs::{DependencyKind, FileId, Time};
use crate::plan::{Action, ActionId, ActionKind, ProgramKind, Step};
use crate::scan::{DependencyScan, SignatureFormat, VARIABLES_OF_FORMAT_2, latest_written};

/// The dirty check for an action whose record has an older format, and `None` for any other. If the
/// action is up to date, its record is then one of today's format.
pub(super) fn upgrade(
    scan: &mut DependencyScan,
    id: ActionId,
    now: &CurrentState,
) -> Option<Verdict> {
    let record = scan.record(id)?;
    match record.status {
        Status::Format1 => Some(upgrade_from_1(scan, id, record.clone(), now)),
        Status::Format2(written) => Some(upgrade_from_2(scan, id, record.clone(), written, now)),
        _ => None,
    }
}

/// Whether earlier releases may have passed over touches for this action.
fn stopped_early(scan: &DependencyScan, action: &Action) -> bool {
    let ([Step::Run(command)], [_]) = (&action.steps[..], &action.outputs[..]) else {
        return action.kind() == ActionKind::Strict;
    };
    let arguments: Vec<String> = command
        .arguments
        .iter()
        .map(|word| word.to_string())
        .collect();
    let program = arguments.first().map_or("", |program| program);
    let known_programs = scan.graph.plan.known_programs;
    let behaviour = known_programs.behaviour(program, &arguments);
    action.kind() == ActionKind::Strict || behaviour.kind != ProgramKind::Unknown
}

/// `written` is when the state of format 2 was last written.
fn upgrade_from_2(
    scan: &mut DependencyScan,
    id: ActionId,
    mut record: Record,
    written: Time,
    now: &CurrentState,
) -> Verdict {
    let action = scan.graph.action(id);
    if scan.signature(action, SignatureFormat::Format2, Recency::ThisRound) == record.signature {
        record.signature = now.signature;
    } else if record.signature == now.signature {
        return Verdict::Dirty(DirtyReason::Environment);
    }
    if stopped_early(scan, action) && !record.reads_more() {
        record.as_of = record.as_of.max(written);
    }
    let verdict = dirty_check(action, Some(&record), now, &scan.files.state);
    if let Verdict::Dirty(_) = verdict {
        return verdict;
    }
    if action.inherits_environment && action.depfile.is_some() {
        let mut deps = Vec::new();
        for name in VARIABLES_OF_FORMAT_2 {
            let dep = Dep::new(DependencyKind::Variable, scan.files.state.paths.id(name));
            let value = scan.value_of(dep, action);
            deps.push(TracedDep { dep, value });
        }
        record.observed = Some(Observed {
            deps: scan.files.state.dep_list_id(&deps),
            why_not_hermetic: Some(scan.files.state.paths.id("an earlier release ran it")),
        });
    }
    record.status = Status::Finished;
    scan.set_record(id, record);
    verdict
}

/// A record of format 1 has the content of every file, but no times. The mtime
/// of the action's newest output stands for the time of its run, as it would for Ninja.
fn upgrade_from_1(
    scan: &mut DependencyScan,
    id: ActionId,
    old: Record,
    now: &CurrentState,
) -> Verdict {
    let graph = scan.graph;
    let action = graph.action(id);
    let ran = now
        .outputs
        .iter()
        .filter_map(|scanned| scanned.modified)
        .max();
    let ran = ran.unwrap_or_default();
    let is_compile = action.depfile.is_some() && stopped_early(scan, action);
    let as_of = if is_compile || action.kind() == ActionKind::Strict {
        scan.begun
    } else {
        ran
    };
    let mut completed = Record {
        as_of,
        outputs_modified: latest_written(&now.outputs),
        ..old
    };
    let mut same_as = &[][..];
    if let Some(builtins) = graph.plan.builtins
        && let Some(Step::Builtin(words)) = action
            .steps
            .iter()
            .find(|step| matches!(step, Step::Builtin(_)))
    {
        same_as = (builtins.same_as)(words);
    }
    for version in [&[graph.plan.builtin_version()], same_as].concat() {
        let format = SignatureFormat::Format1(version);
        if scan.signature(action, format, Recency::ThisRound) == completed.signature {
            completed.signature = now.signature;
            break;
        }
    }
    let verdict = dirty_check(action, Some(&completed), now, &scan.files.state);
    if let Verdict::Dirty(_) = verdict {
        return verdict;
    }

    // Today more dependencies are found than then. Each of those must be older than the run.
    let Some(discovered) = scan.discover(id) else {
        return Verdict::Dirty(DirtyReason::New);
    };
    let recorded = now.inputs.iter().chain(&now.headers).chain(&now.outputs);
    let recorded: HashSet<FileId> = recorded.map(|scanned| scanned.file).collect();
    let mut used = discovered.read.clone();
    for &version in scan.files.state.tools(discovered.tools) {
        used.push(scan.files.state.version(version).file);
    }
    for file in used {
        if !recorded.contains(&file) && scan.files.modified(file) > Some(ran) {
            return Verdict::Dirty(DirtyReason::Changed(scan.files.state.paths.shown(file)));
        }
    }
    // Without its depfile, the headers could not be told from the tools.
    let depfile = action.depfile.as_deref();
    let has_lost_depfile = depfile.is_some_and(|path| !scan.files.root().join(path).exists());
    let mut read = discovered.read.iter();
    if has_lost_depfile || read.any(|&file| scan.files.entry(file).is_none()) {
        return Verdict::Dirty(DirtyReason::New);
    }
    let mut record = scan.snapshot(id, discovered, as_of, &HashSet::default());
    record.status = Status::Finished;
    record.milliseconds = completed.milliseconds;
    scan.set_record(id, record);
    verdict
}
