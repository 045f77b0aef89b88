//! Chooses which of a trace's inputs need a dependency in the record. Declared inputs, headers and
//! tools have their own place there, and names that were not found are grouped.

use foldhash::{HashMap, HashSet};

use super::context::DependencyScan;
use super::draft_record::Discovered;
use crate::db::Dep;
use crate::deps::TracedInput;
use crate::fs::{DependencyKind, FileId, split};
use crate::plan::ActionId;

impl DependencyScan<'_> {
    /// The inputs that the rest of an action's record does not cover, each with whether the run
    /// found something there.
    pub fn deps_of_trace(
        &mut self,
        id: ActionId,
        inputs: &[TracedInput],
        discovered: &Discovered,
    ) -> Vec<(Dep, bool)> {
        let graph = self.graph;
        let state = &self.files.state;
        let tools = state.tools(discovered.tools).iter();
        let mut covered: HashSet<FileId> = tools.map(|&tool| state.version(tool).file).collect();
        covered.extend(graph.inputs(id).iter().chain(&discovered.read));

        let mut deps = Vec::new();
        let mut absences = Absences::default();
        for input in inputs {
            if input.kind == DependencyKind::Absence {
                absences.add(&input.subject, self);
                continue;
            }
            if input.kind == DependencyKind::Presence && self.is_always_there(id, &input.subject) {
                continue;
            }
            let mut file = self.files.state.paths.id(&input.subject);
            if input.kind == DependencyKind::Content {
                file = self.output_spellings.of(file, &mut self.files, graph);
            }
            let is_by_content = input.kind == DependencyKind::Content
                || (input.kind == DependencyKind::Presence && input.was_there);
            if !is_by_content || !covered.contains(&file) {
                deps.push((Dep::new(input.kind, file), input.was_there));
            }
        }
        let mut by_name = Vec::from_iter(absences.by_name);
        by_name.sort_unstable_by_key(|(name, _)| *name);
        for (name, folders) in by_name {
            let mut dep = Dep::new(DependencyKind::Absence, folders[0]);
            if let [folder] = folders[..] {
                dep.subject = self.files.id_below(folder, name);
            } else {
                dep.subject = self.files.state.paths.id(name);
                dep.folders = Some(self.files.state.folders_id(&folders));
            }
            deps.push((dep, false));
        }
        deps
    }

    /// Whether a path is the root, or a folder above that, the base folder or an output.
    fn is_always_there(&self, id: ActionId, folder: &str) -> bool {
        let is_above = |path: &str| {
            path.strip_prefix(folder)
                .is_some_and(|rest| rest.starts_with('/'))
        };
        let mut outputs = self.graph.action(id).outputs.iter();
        folder == "."
            || self.files.root_paths.is_below(folder)
            || self
                .rebaser
                .as_ref()
                .is_some_and(|rebaser| rebaser.is_above_base(folder))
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
    fn add(&mut self, path: &'a str, scan: &mut DependencyScan) {
        let (mut folder, mut name) = split(path);
        while (folder.starts_with('/') || folder.starts_with("../")) && folder != "/" {
            let exists = || scan.files.root_paths.location(folder).exists();
            if *self.exists.entry(folder).or_insert_with(exists) {
                break;
            }
            (folder, name) = split(folder);
        }
        let folder = scan.files.state.paths.id(folder);
        let folders = self.by_name.entry(name).or_default();
        // Only a missing folder can come twice.
        if path.ends_with(name) || !folders.contains(&folder) {
            folders.push(folder);
        }
    }
}
