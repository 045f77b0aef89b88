//! Gathers what the rules need to know of an action, and acts on their verdict.

use foldhash::HashMap;

use super::ninja_import::import_run;
use super::old_records::upgrade;
use super::reason::DirtyReason;
use super::rules::{CurrentState, Verdict, dirty_check, latest_touch};
use super::shared_lists::SharedLists;
use crate::db::Record;
use crate::deps::{Listed, Recency, read_depfile};
use crate::fs::{Content, DependencyKind, FileId, Time};
use crate::plan::{ActionId, ActionKind, Selection};
use crate::scan::{DependencyScan, SignatureFormat, latest_written};

#[derive(Default)]
pub(crate) struct DirtyChecker {
    shared_lists: SharedLists,
    /// This is kept only so that its memory is used again.
    now: CurrentState,
}

impl DirtyChecker {
    /// `None` if the action is up to date. All that it needs must be done.
    pub fn reason_to_run(
        &mut self,
        scan: &mut DependencyScan,
        id: ActionId,
    ) -> Option<DirtyReason> {
        match self.verdict(scan, id) {
            Verdict::Clean => None,
            Verdict::CleanButTouched(touch) => {
                scan.propagate_touch(id, touch);
                None
            }
            Verdict::Dirty(_) if import_run(scan, id) => None,
            Verdict::Dirty(reason) => Some(reason),
        }
    }

    /// Whether another build of the same actions would have nothing to do.
    pub fn are_all_clean(&mut self, scan: &mut DependencyScan, selection: &Selection) -> bool {
        scan.start_pass();
        for &id in &selection.order {
            if self.reason_to_run(scan, id).is_some() {
                return false;
            }
            if selection.may_have_dependents(id) {
                scan.propagate_alias(id);
            }
        }
        true
    }

    fn verdict(&mut self, scan: &mut DependencyScan, id: ActionId) -> Verdict {
        let action = scan.graph.action(id);
        match action.kind() {
            ActionKind::Alias => return Verdict::Clean,
            ActionKind::Generator => {
                self.gather_declared(scan, id);
                self.gather_for_generator(scan, id);
            }
            ActionKind::Strict | ActionKind::Effects => {
                // Without a record the rules look at nothing, so no file is hashed for them.
                if scan.record(id).is_some_and(Record::is_usable) {
                    self.gather_declared(scan, id);
                    self.gather_recorded(scan, id);
                }
                if let Some(verdict) = upgrade(scan, id, &self.now) {
                    return verdict;
                }
            }
        }
        dirty_check(action, scan.record(id), &self.now, &scan.files.state)
    }

    fn gather_declared(&mut self, scan: &mut DependencyScan, id: ActionId) {
        let graph = scan.graph;
        let now = &mut self.now;
        now.observes = scan.observes;
        now.inputs.clear();
        now.outputs.clear();
        now.headers.clear();
        scan.files.stat_all(graph.inputs(id));
        for &input in graph.inputs(id) {
            now.inputs.push(scan.scan_input(input));
        }
        for &output in graph.outputs(id) {
            let mut scanned = scan.scan_file(output);
            // To Ninja, a link that leads nowhere is a missing output.
            if graph.action(id).kind() != ActionKind::Strict && scan.files.target(output).is_none()
            {
                scanned.content = Content::Absent;
            }
            now.outputs.push(scanned);
        }
    }

    /// All else that the action's record names.
    fn gather_recorded(&mut self, scan: &mut DependencyScan, id: ActionId) {
        let action = scan.graph.action(id);
        let now = &mut self.now;
        now.signature = scan.signature(action, SignatureFormat::Current, Recency::ThisRound);
        scan_recorded_headers(scan, id, now);
        now.changed_tool = self.shared_lists.changed_tool(scan, id);
        now.changed_dep = self.shared_lists.changed_dep(scan, id);
        let is_touched = scan
            .record(id)
            .is_some_and(|record| latest_touch(record, now).is_some());
        now.is_other_session = is_touched && is_other_session(scan, id);
        now.has_copy_with_other_mode = is_touched && has_copy_with_other_mode(scan, now);
    }

    /// What a generator's depfile names now, and what Ninja knows of a run that has no record here.
    fn gather_for_generator(&mut self, scan: &mut DependencyScan, id: ActionId) {
        let action = scan.graph.action(id);
        let now = &mut self.now;
        let written = latest_written(&now.outputs);
        let is_as_left = scan
            .record(id)
            .is_some_and(|record| record.outputs_modified == written);
        now.logged_as_of = None;
        if !is_as_left
            && let Some(log) = &mut scan.ninja_log
            && let Some(run) = log.last_run(id.index(), action)
        {
            now.logged_as_of = Some(Time::of(run.as_of));
        }
        now.lost_depfile = None;
        let Some(path) = &action.depfile else {
            return;
        };
        let depfile = scan.files.id_in("", path);
        // This puts the depfile on the receipt.
        scan.files.target(depfile);
        match read_depfile(action, &mut scan.files) {
            Listed::Files(listed) => now.headers = scan.scan_all(&listed),
            // Ninja removes a depfile once it has copied it to its own log. So the record can stand
            // for a missing one, if the outputs come from that very run.
            Listed::Nothing if is_as_left && !action.requires_depfile => {
                scan_recorded_headers(scan, id, now);
            }
            Listed::Nothing | Listed::Unreadable => now.lost_depfile = Some(depfile),
        }
    }
}

fn scan_recorded_headers(scan: &mut DependencyScan, id: ActionId, now: &mut CurrentState) {
    let files = Vec::from_iter(scan.files.state.headers_of(scan.graph.key(id)));
    for file in files {
        now.headers.push(scan.scan_file(file));
    }
}

fn is_other_session(scan: &mut DependencyScan, id: ActionId) -> bool {
    let graph = scan.graph;
    let mut deps = Vec::from_iter(scan.files.state.traced_deps_of(graph.key(id)));
    deps.retain(|traced| traced.dep.kind == DependencyKind::Session);
    deps.iter()
        .any(|traced| scan.value_of(traced.dep, graph.action(id)) != traced.value)
}

fn has_copy_with_other_mode(scan: &mut DependencyScan, now: &CurrentState) -> bool {
    let mut outputs: HashMap<[u8; 16], FileId> = HashMap::default();
    for output in &now.outputs {
        outputs.insert(output.content.to_bytes(), output.file);
    }
    let mut type_of = |file: FileId| scan.files.target(file).map(|entry| entry.file_type);
    now.inputs.iter().any(|input| {
        let copy = outputs.get(&input.content.to_bytes());
        copy.is_some_and(|&copy| type_of(copy) != type_of(input.file))
    })
}
