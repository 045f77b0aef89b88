//! Imports runs from `.ninja_log` and `.ninja_deps`, so that what Ninja has built is not built
//! again.
//!
//! Ninja goes by times. Its log is believed only for a run that is later than the one on record
//! here, since the record knows of changes that no time shows. Nobody knows which bytes such a run
//! read, so touches count for that action until it has run here.

use foldhash::HashSet;

use crate::db::{Record, StatCache, Status, milliseconds};
use crate::deps::{Listed, read_depfile};
use crate::fs::{Content, FileId, Time, text_of_bytes};
use crate::ninja_log::LoggedRun;
use crate::plan::{Action, ActionId, ActionKind, Restat};
use crate::scan::{DependencyScan, ScannedFile, latest_written};

/// Whether an action that has no run on record to show for its outputs is up to date by
/// Ninja's log. If so, that run is now on record here.
pub(super) fn import_run(scan: &mut DependencyScan, id: ActionId) -> bool {
    let graph = scan.graph;
    let action = graph.action(id);
    if scan.ninja_log.is_none() {
        return false;
    }
    let Some(known_until) = known_until(scan, id) else {
        return false;
    };
    let ran_at = scan.record(id).map(|old| old.ran_at).unwrap_or_default();
    let ninja_log = scan.ninja_log.as_mut();
    let Some(run) = ninja_log.and_then(|log| log.last_run(id.index(), action)) else {
        return false;
    };
    let as_of = Time::of(run.as_of);
    let took = run.took;
    if as_of <= known_until {
        return false;
    }
    let listed = headers_of(&run, action, &mut scan.files);

    let is_newer = |scanned: ScannedFile| {
        let latest = scanned.touches.latest;
        latest.is_some_and(|touch| touch.time > as_of)
    };
    for &input in graph.inputs(id) {
        if is_newer(scan.scan_input(input)) {
            return false;
        }
    }
    let Some(discovered) = scan.discover_in(id, listed) else {
        return false;
    };
    if discovered.lacks_depfile {
        return false;
    }
    for &file in &discovered.read {
        let scanned = scan.scan_file(file);
        if scanned.content == Content::Absent || is_newer(scanned) {
            return false;
        }
    }
    if was_any_written_here(scan, graph.inputs(id), &discovered.read, as_of) {
        return false;
    }
    // Ninja's log knows nothing of what only a trace has shown.
    for file in Vec::from_iter(scan.files.state.traced_reads(graph.key(id))) {
        if scan.files.modified(file) > Some(as_of) {
            return false;
        }
    }
    let snapshot = scan.snapshot(id, discovered, as_of, &HashSet::default());
    let record = Record {
        status: match action.kind() {
            ActionKind::Generator => Status::Generated,
            _ => Status::Finished,
        },
        ran_at,
        as_of: as_of.max(snapshot.as_of),
        milliseconds: milliseconds(took),
        ..snapshot
    };
    scan.set_record(id, record);
    true
}

/// Whether a run here has written one of these files since `time`. It may have given the file
/// an older time than that, as unpacking an archive does.
fn was_any_written_here(
    scan: &mut DependencyScan,
    inputs: &[FileId],
    headers: &[FileId],
    time: Time,
) -> bool {
    let graph = scan.graph;
    let mut pending = [inputs, headers].concat();
    let mut aliases = HashSet::default();
    while let Some(file) = pending.pop() {
        let Some(producer) = graph.producer(file) else {
            continue;
        };
        if graph.action(producer).kind() == ActionKind::Alias {
            if aliases.insert(producer) {
                pending.extend(graph.inputs(producer));
            }
            continue;
        }
        let ran_at = scan.record(producer).map(|record| record.ran_at);
        if let Some(ran_at) = ran_at
            && ran_at > time
            && let Some(entry) = scan.files.entry(file)
            && entry.stat.settles() > ran_at
        {
            return true;
        }
    }
    false
}

/// The producers of the headers that only Ninja's log shows an action to have read.
pub(crate) fn logged_producers(scan: &mut DependencyScan, id: ActionId) -> Vec<ActionId> {
    let graph = scan.graph;
    let action = graph.action(id);
    if scan.ninja_log.is_none() || action.depfile.is_none() {
        return Vec::new();
    }
    let times = graph
        .outputs(id)
        .iter()
        .map(|&output| scan.files.modified(output));
    let Some(Some(modified)) = times.max() else {
        return Vec::new();
    };
    let record = scan.record(id);
    if record.is_some_and(|record| record.outputs_modified == modified) {
        return Vec::new();
    }
    let ninja_log = scan.ninja_log.as_mut();
    let Some(run) = ninja_log.and_then(|log| log.last_run(id.index(), action)) else {
        return Vec::new();
    };
    let Listed::Files(headers) = headers_of(&run, action, &mut scan.files) else {
        return Vec::new();
    };
    let producers = headers.into_iter().filter_map(|file| graph.producer(file));
    producers.filter(|&producer| producer != id).collect()
}

/// The time up to which the record knows best. `None` if the outputs show that no later run has
/// succeeded.
fn known_until(scan: &mut DependencyScan, id: ActionId) -> Option<Time> {
    let graph = scan.graph;
    for &output in graph.outputs(id) {
        scan.files.target(output)?;
    }
    let Some(record) = scan.record(id) else {
        return Some(Time::BEFORE_ALL);
    };
    let known_until = record.as_of.max(record.ran_at);
    let recorded = record.outputs_modified;
    if record.status == Status::Unfinished
        || latest_written(&scan.scan_all(graph.outputs(id))) != recorded
    {
        return Some(known_until);
    }
    // Only an action with `restat` leaves its outputs alone. `ninja -t restat` logs their time as
    // that of a run, which shows no new one.
    if graph.action(id).restat == Restat::On {
        return Some(known_until.max(recorded));
    }
    None
}

fn headers_of(run: &LoggedRun, action: &Action, files: &mut StatCache) -> Listed {
    let Some(paths) = &run.headers else {
        return read_depfile(action, files);
    };
    let paths = paths.iter().map(|path| text_of_bytes(path));
    Listed::Files(paths.map(|path| files.id_in("", &path)).collect())
}
