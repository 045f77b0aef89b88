//! The values that traced dependencies have now, such as the names in a folder or a variable.

use super::context::{DependencyScan, KnownValue};
use crate::db::{Dep, FoldersId, Positions};
use crate::fs::{DependencyKind, Digest, FileId, TICK, Time, current_value};
use crate::plan::Action;

impl DependencyScan<'_> {
    /// What a command of this action would find now.
    pub fn value_of(&mut self, dep: Dep, action: &Action) -> Digest {
        let file = dep.subject;
        match dep.kind {
            DependencyKind::Header | DependencyKind::Content | DependencyKind::SideOutput => {
                return Digest(self.files.content(file).to_bytes());
            }
            DependencyKind::Time => {
                let Some(entry) = self.files.target(file) else {
                    return Digest::NOTHING;
                };
                let both = [
                    entry.stat.modified.0.to_le_bytes(),
                    entry.stat.size.to_le_bytes(),
                ];
                return Digest::of(both.as_flattened());
            }
            DependencyKind::OnPath | DependencyKind::OnOwnPath => {
                let name = self.files.text(file).to_owned();
                let found = self.tools.on_path(&name, action, &mut self.files);
                // Two folders of `PATH` are often one, as `/bin` and `/usr/bin` are.
                let real =
                    found.and_then(|found| self.files.root_paths.resolve(self.files.text(found)));
                return real.map_or(Digest::NOTHING, |real| Digest::of(real.as_bytes()));
            }
            DependencyKind::Vouched => {
                let name = self.files.text(file);
                if self.vouched.iter().any(|vouched| vouched == name) {
                    return Digest::of(b"vouched");
                }
                return Digest::NOTHING;
            }
            _ => {}
        }
        let round = self.files.round();
        if let Some(value) = self.values.get(&dep)
            && (value.round == round || is_variable(dep))
        {
            return value.digest;
        }
        let time = Time::now();
        let digest = match dep.folders {
            Some(folders) => digest_of(&self.folders_with(folders, file)),
            None => {
                let value = current_value(&self.files.root_paths, dep.kind, self.files.text(file));
                value.unwrap_or(Digest::NOTHING)
            }
        };
        let known = KnownValue {
            digest,
            round,
            time,
        };
        self.values.insert(dep, known);
        digest
    }

    /// The same for a record. Outside the build folder a value from a moment ago serves, since
    /// learning it again after each short command would cost more than starting that. If it has
    /// just changed, the next build reruns the action.
    pub fn recent_value_of(&mut self, dep: Dep, action: &Action) -> Digest {
        if let Some(value) = self.values.get(&dep)
            && value.digest != Digest::NOTHING
            && value.time.elapsed() < TICK
            && dep.kind != DependencyKind::Listing
            && self.files.text(dep.subject).starts_with('/')
        {
            return value.digest;
        }
        self.value_of(dep, action)
    }

    fn folders_with(&mut self, folders: FoldersId, name: FileId) -> Positions {
        self.folder_search
            .find(&mut self.files, folders, name, |_| true)
    }

    /// The paths that a dependency is on, of those that exist if it has several.
    pub fn paths_of(&mut self, dep: Dep) -> Vec<FileId> {
        let Some(folders) = dep.folders else {
            return vec![dep.subject];
        };
        let name = self.files.text(dep.subject).to_owned();
        let mut paths = Vec::new();
        for position in self.folders_with(folders, dep.subject) {
            let folder = self.files.state.folders(folders)[position as usize];
            paths.push(self.files.id_below(folder, &name));
        }
        paths
    }

    /// What this round has found out that no `stat` shows, for the receipt.
    pub fn values_beyond_stat(&self) -> Vec<(DependencyKind, &str, Digest)> {
        let mut all = Vec::new();
        for (dep, value) in &self.values {
            let is_current = value.round == self.files.round();
            let is_needless = dep.kind == DependencyKind::Session && !self.has_skipped_touch;
            if (is_current || is_variable(*dep)) && !is_needless && dep.folders.is_none() {
                all.push((dep.kind, self.files.text(dep.subject), value.digest));
            }
        }
        all
    }
}

/// No command changes this process's variables.
fn is_variable(dep: Dep) -> bool {
    matches!(dep.kind, DependencyKind::Variable | DependencyKind::Session)
}

fn digest_of(positions: &[u32]) -> Digest {
    if positions.is_empty() {
        return Digest::NOTHING;
    }
    let bytes = positions.iter().flat_map(|position| position.to_le_bytes());
    Digest::of(&bytes.collect::<Vec<u8>>())
}
