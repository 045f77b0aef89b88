//! Draws up the facts of a run from what was seen of it.

use foldhash::{HashMap, HashSet};

use super::Judge;
use super::recording::Discovered;
use crate::disk::{DependencyKind, Entry, FileType, Time};
use crate::graph::ActionId;
use crate::observe::{Change, Need, Observation};
use crate::paths::{FileId, split};
use crate::state::{Digest, Fact, Matter, Observed};

impl Judge<'_> {
    /// What goes on record of a run that `started` then.
    pub(super) fn observed(
        &mut self,
        id: ActionId,
        observation: &Observation,
        discovered: &Discovered,
        started: Time,
        own_changes: &HashSet<FileId>,
    ) -> Observed {
        let action = self.graph.action(id);
        let mut impurity = observation.impurity.clone().map(|why| why.reason);
        let mut facts = Vec::new();
        for (matter, was_there) in self.matters_of(id, &observation.needs, discovered) {
            let file = matter.subject;
            // It is on record as the run found it, whatever has come since.
            let mut value = Digest::NOTHING;
            if matter.aspect != DependencyKind::Absence {
                value = self.recent_value_of(matter, action);
            }
            let has_changed = match matter.aspect {
                DependencyKind::Content | DependencyKind::Time => {
                    match self.files.target(file).map(|entry| entry.file_type) {
                        Some(FileType::Special) => {
                            let path = self.files.text(file);
                            impurity.get_or_insert_with(|| format!("it read from {path}"));
                            continue;
                        }
                        Some(FileType::Folder) => continue,
                        _ => self.files.since(file) > started && !own_changes.contains(&file),
                    }
                }
                DependencyKind::Listing | DependencyKind::LinkText => {
                    let entry = Entry::at(&self.files.location(file));
                    entry.is_some_and(|entry| entry.stamp.settles() > started)
                }
                _ => false,
            };
            let is_gone = was_there && value == Digest::NOTHING;
            let unknown = Fact {
                matter,
                value: Digest::UNKNOWN,
            };
            // What is gone after two runs in a row is there only while the action runs.
            if is_gone
                && self
                    .files
                    .state
                    .facts_of(self.graph.key(id))
                    .any(|fact| fact == unknown)
            {
                let path = self.files.text(file);
                impurity.get_or_insert_with(|| format!("it used {path}, which is gone"));
            } else if has_changed || is_gone {
                value = Digest::UNKNOWN;
            }
            facts.push(Fact { matter, value });
        }
        for (path, change) in &observation.changes {
            if *change == Change::SideOutput && !observation.is_partial {
                let matter =
                    Matter::new(DependencyKind::SideOutput, self.files.state.paths.id(path));
                if self.graph.maker(matter.subject).is_some() {
                    impurity.get_or_insert_with(|| {
                        format!("it wrote {path}, which is another's output")
                    });
                    continue;
                }
                let value = self.value_of(matter, action);
                facts.push(Fact { matter, value });
            }
        }
        Observed {
            facts: self.files.state.facts_id(&facts),
            impurity: impurity.map(|why| self.files.state.paths.id(&why)),
        }
    }

    /// The needs that the rest of an action's record does not cover, each with whether the run found
    /// something there.
    pub(super) fn matters_of(
        &mut self,
        id: ActionId,
        needs: &[Need],
        discovered: &Discovered,
    ) -> Vec<(Matter, bool)> {
        let graph = self.graph;
        let state = &self.files.state;
        let tools = state.tools(discovered.tools.id).iter();
        let mut covered: HashSet<FileId> = tools.map(|&tool| state.version(tool).file).collect();
        covered.extend(graph.inputs(id).iter().chain(&discovered.read));

        let mut matters = Vec::new();
        let mut absences = Absences::default();
        for need in needs {
            if need.aspect == DependencyKind::Absence {
                absences.add(&need.subject, self);
                continue;
            }
            if need.aspect == DependencyKind::Presence && self.is_always_there(id, &need.subject) {
                continue;
            }
            let mut file = self.files.state.paths.id(&need.subject);
            if need.aspect == DependencyKind::Content {
                file = self.identities.of(file, &mut self.files, graph);
            }
            let is_by_content = need.aspect == DependencyKind::Content
                || (need.aspect == DependencyKind::Presence && need.was_there);
            if !is_by_content || !covered.contains(&file) {
                matters.push((Matter::new(need.aspect, file), need.was_there));
            }
        }
        let mut by_name = Vec::from_iter(absences.by_name);
        by_name.sort_unstable_by_key(|(name, _)| *name);
        for (name, folders) in by_name {
            let mut matter = Matter::new(DependencyKind::Absence, folders[0]);
            if let [folder] = folders[..] {
                matter.subject = self.files.id_below(folder, name);
            } else {
                matter.subject = self.files.state.paths.id(name);
                matter.folders = Some(self.files.state.folders_id(&folders));
            }
            matters.push((matter, false));
        }
        matters
    }

    /// Whether a path is the root, or a folder above that, the base folder or an output.
    fn is_always_there(&self, id: ActionId, folder: &str) -> bool {
        let is_above = |path: &str| {
            path.strip_prefix(folder)
                .is_some_and(|rest| rest.starts_with('/'))
        };
        let mut outputs = self.graph.action(id).outputs.iter();
        let relative = self.supplied.relative.as_ref();
        folder == "."
            || self.files.place.is_below(folder)
            || relative.is_some_and(|relative| relative.is_above_base(folder))
            || outputs.any(|output| is_above(output))
    }
}

/// The paths that one run looked for in vain.
#[derive(Default)]
struct Absences<'a> {
    /// The folders in which it looked for each name.
    by_name: HashMap<&'a str, Vec<FileId>>,
    exists: HashMap<&'a str, bool>,
}

impl<'a> Absences<'a> {
    /// A folder that is missing stands for all below it. That does not go for the build folder's,
    /// which this build may yet make.
    fn add(&mut self, path: &'a str, judge: &mut Judge) {
        let (mut folder, mut name) = split(path);
        while (folder.starts_with('/') || folder.starts_with("../")) && folder != "/" {
            let exists = || judge.files.place.location(folder).exists();
            if *self.exists.entry(folder).or_insert_with(exists) {
                break;
            }
            (folder, name) = split(folder);
        }
        let folder = judge.files.state.paths.id(folder);
        let folders = self.by_name.entry(name).or_default();
        // Only a missing folder can come twice.
        if path.ends_with(name) || !folders.contains(&folder) {
            folders.push(folder);
        }
    }
}
