//! Gives each traced dependency of a run its value, or marks it as changed during the run.

use foldhash::HashSet;

use crate::db::{Dep, Observed, TracedDep};
use crate::deps::{Change, Observation};
use crate::fs::{DependencyKind, Digest, Entry, FileId, FileType, Time};
use crate::plan::ActionId;
use crate::scan::{DependencyScan, Discovered};

/// What goes on record of a run that `started` then.
pub(super) fn record_trace(
    scan: &mut DependencyScan,
    id: ActionId,
    observation: &Observation,
    discovered: &Discovered,
    started: Time,
    own_changes: &HashSet<FileId>,
) -> Observed {
    let action = scan.graph.action(id);
    let mut why_not_hermetic = observation.why_not_hermetic.clone().map(|why| why.reason);
    let mut all = Vec::new();
    for (dep, was_there) in scan.deps_of_trace(id, &observation.inputs, discovered) {
        let file = dep.subject;
        // It is on record as the run found it, whatever has come since.
        let mut value = Digest::NOTHING;
        if dep.kind != DependencyKind::Absence {
            value = scan.recent_value_of(dep, action);
        }
        let has_changed = match dep.kind {
            DependencyKind::Content | DependencyKind::Time => {
                match scan.files.target(file).map(|entry| entry.file_type) {
                    Some(FileType::Special) => {
                        let path = scan.files.text(file);
                        why_not_hermetic.get_or_insert_with(|| format!("it read from {path}"));
                        continue;
                    }
                    Some(FileType::Folder) => continue,
                    _ => scan.files.since(file) > started && !own_changes.contains(&file),
                }
            }
            DependencyKind::Listing | DependencyKind::LinkText => {
                let entry = Entry::at(&scan.files.location(file));
                entry.is_some_and(|entry| entry.stat.settles() > started)
            }
            _ => false,
        };
        let is_gone = was_there && value == Digest::NOTHING;

        // What is gone after two runs in a row is there only while the action runs.
        if is_gone && was_unknown(scan, id, dep) {
            let path = scan.files.text(file);
            why_not_hermetic.get_or_insert_with(|| format!("it used {path}, which is gone"));
        } else if has_changed || is_gone {
            value = Digest::UNKNOWN;
        }
        all.push(TracedDep { dep, value });
    }
    for (path, change) in &observation.changes {
        if *change == Change::SideOutput && !observation.is_partial {
            let dep = Dep::new(DependencyKind::SideOutput, scan.files.state.paths.id(path));
            if scan.graph.producer(dep.subject).is_some() {
                why_not_hermetic
                    .get_or_insert_with(|| format!("it wrote {path}, which is another's output"));
                continue;
            }
            let value = scan.value_of(dep, action);
            all.push(TracedDep { dep, value });
        }
    }
    Observed {
        deps: scan.files.state.dep_list_id(&all),
        why_not_hermetic: why_not_hermetic.map(|why| scan.files.state.paths.id(&why)),
    }
}

fn was_unknown(scan: &DependencyScan, id: ActionId, dep: Dep) -> bool {
    let mut recorded = scan.files.state.traced_deps_of(scan.graph.key(id));
    recorded.any(|traced| traced.dep == dep && traced.value == Digest::UNKNOWN)
}
