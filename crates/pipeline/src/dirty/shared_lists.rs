//! Compares the lists that many records share, of tools and of traced dependencies, with what is
//! true now. A list that holds is not compared again in the same round.

use foldhash::HashMap;

use super::reason::DirtyReason;
use crate::db::{DepListId, LookupId, Round, ToolsId, TracedDep};
use crate::fs::{Content, DependencyKind, Digest, FileType};
use crate::plan::ActionId;
use crate::scan::DependencyScan;

/// The round in which each list was last found to hold.
#[derive(Default)]
pub(super) struct SharedLists {
    tools: HashMap<ToolsId, Round>,
    deps: HashMap<DepListId, Round>,
    lookups: HashMap<LookupId, Round>,
}

impl SharedLists {
    /// Names a program or a library of the action that is not as on record.
    pub fn changed_tool(&mut self, scan: &mut DependencyScan, id: ActionId) -> Option<DirtyReason> {
        let list = scan.record(id)?.tools?;
        let files = &mut scan.files;
        if self.tools.get(&list) == Some(&files.round()) {
            return None;
        }
        for version in files.state.tools(list).to_vec() {
            let before = files.state.version(version);
            if files.content(before.file) != before.content {
                let file = files.state.paths.shown(before.file);
                return Some(match before.content {
                    Content::Absent => DirtyReason::Appeared(file),
                    _ => DirtyReason::Changed(file),
                });
            }
        }
        self.tools.insert(list, files.round());
        None
    }

    /// Names something else that its last run depended on, and that is not as on record.
    pub fn changed_dep(&mut self, scan: &mut DependencyScan, id: ActionId) -> Option<DirtyReason> {
        let record = scan.record(id)?;
        let lookups = record.lookups().to_vec();
        if let Some(observed) = record.observed
            && scan.observes
            && let Some(reason) = self.change_in_list(scan, observed.deps, id)
        {
            return Some(reason);
        }
        lookups
            .into_iter()
            .find_map(|lookup| self.change_in_lookup(scan, lookup))
    }

    fn change_in_list(
        &mut self,
        scan: &mut DependencyScan,
        list: DepListId,
        id: ActionId,
    ) -> Option<DirtyReason> {
        if self.deps.get(&list) == Some(&scan.files.round()) {
            return None;
        }
        for &number in scan.files.state.dep_list(list).clone().iter() {
            let traced = scan.files.state.traced_dep(number);
            // The signature has an action's own `PATH`, and other dependencies have what was found
            // in it.
            if matches!(
                traced.dep.kind,
                DependencyKind::OnOwnPath | DependencyKind::Session
            ) {
                continue;
            }
            let now = scan.value_of(traced.dep, scan.graph.action(id));
            if now != traced.value {
                return Some(reason_for(scan, traced, now));
            }
        }
        self.deps.insert(list, scan.files.round());
        None
    }

    /// Repeats the search for a header, and names a file that has come or gone since.
    fn change_in_lookup(&mut self, scan: &mut DependencyScan, id: LookupId) -> Option<DirtyReason> {
        let files = &mut scan.files;
        if self.lookups.get(&id) == Some(&files.round()) {
            return None;
        }
        let before = files.state.lookup(id).clone();
        let found =
            scan.folder_search
                .find(files, before.folders, before.name, FileType::is_regular);
        if let Some(&position) = found.iter().find(|at| !before.found.contains(at)) {
            let file = files.candidate(id, position);
            return Some(DirtyReason::Appeared(files.state.paths.shown(file)));
        }
        if let Some(&position) = before.found.iter().find(|at| !found.contains(at)) {
            let file = files.candidate(id, position);
            return Some(DirtyReason::Vanished(files.state.paths.shown(file)));
        }
        self.lookups.insert(id, files.round());
        None
    }
}

fn reason_for(scan: &mut DependencyScan, traced: TracedDep, now: Digest) -> DirtyReason {
    let paths = scan.paths_of(traced.dep);
    let subject = paths.first().copied().unwrap_or(traced.dep.subject);
    let subject = scan.files.state.paths.shown(subject);
    match traced.dep.kind {
        DependencyKind::Variable => DirtyReason::Variable(subject),
        DependencyKind::OnPath => DirtyReason::OnPath(subject),
        DependencyKind::Vouched => DirtyReason::Unvouched(subject),
        DependencyKind::SideOutput if now == Digest::NOTHING => DirtyReason::MissingOutput(subject),
        DependencyKind::SideOutput => DirtyReason::EditedOutput(subject),
        _ if now == Digest::NOTHING => DirtyReason::Vanished(subject),
        _ if traced.value == Digest::NOTHING => DirtyReason::Appeared(subject),
        _ => DirtyReason::Changed(subject),
    }
}
