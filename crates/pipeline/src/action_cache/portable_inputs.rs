//! Spells what an action depends on so that it means the same in another build folder, and with a
//! base folder in another checkout.

use foldhash::HashMap;

use super::input_set::{Dependency, FileDigest, FileKind, InputSet};
use crate::db::{Dep, TracedDep};
use crate::deps::Recency;
use crate::fs::{Content, DependencyKind, Digest, FileId, FileType, Word};
use crate::plan::ActionId;
use crate::scan::{DependencyScan, ProducerKind};

#[derive(Default)]
pub(crate) struct InputSetBuilder {
    /// Thousands of input sets share the paths of a few hundred headers.
    words: HashMap<FileId, Word>,
}

impl InputSetBuilder {
    pub fn input_set(
        &mut self,
        scan: &mut DependencyScan,
        id: ActionId,
        headers: &[FileId],
        deps: &[TracedDep],
    ) -> InputSet {
        let mut input_set = self.declared_input_set(scan, id);
        for &header in headers {
            let dependency = self.content_of(scan, DependencyKind::Header, header);
            input_set.dependencies.push(dependency);
        }
        for &traced in deps {
            let dependency = match traced.dep.kind {
                DependencyKind::Content => {
                    self.content_of(scan, DependencyKind::Content, traced.dep.subject)
                }
                DependencyKind::SideOutput => self.obstacle_to(scan, id, traced),
                _ => self.dependency_of(scan, traced),
            };
            input_set.dependencies.push(dependency);
        }
        // The numbers of paths differ between build folders, and so would an order by those.
        input_set.dependencies.sort_unstable();
        input_set.dependencies.dedup();
        input_set
    }

    fn content_of(
        &mut self,
        scan: &mut DependencyScan,
        kind: DependencyKind,
        file: FileId,
    ) -> Dependency {
        let file = self.file_digest(scan, file);
        Dependency {
            file_kind: file.kind,
            digest: file.digest,
            ..Dependency::new(kind, file.path)
        }
    }

    fn dependency_of(
        &mut self,
        scan: &mut DependencyScan,
        TracedDep { dep, value }: TracedDep,
    ) -> Dependency {
        let mut dependency = Dependency::new(dep.kind, self.word(scan, dep.subject));
        match dep.kind {
            DependencyKind::Session => {}
            DependencyKind::RealPath => dependency.digest = rebased_real_path(scan, dep, value).0,
            _ => dependency.digest = value.0,
        }
        if let Some(folders) = dep.folders {
            for folder in scan.files.state.folders(folders).to_vec() {
                dependency.folders.push(self.word(scan, folder));
            }
        }
        dependency
    }

    /// What a side output would replace. That is nothing if the action's last run has left it.
    fn obstacle_to(
        &mut self,
        scan: &mut DependencyScan,
        id: ActionId,
        traced: TracedDep,
    ) -> Dependency {
        let file = traced.dep.subject;
        let mut dependency = self.content_of(scan, DependencyKind::SideOutput, file);
        let mut recorded = scan.files.state.traced_deps_of(scan.graph.key(id));
        if scan.graph.producer(file).is_some() {
            dependency.file_kind = FileKind::Alias;
        } else if recorded.any(|recorded| recorded == traced) {
            dependency.file_kind = FileKind::Missing;
            dependency.digest = [0; 16];
        }
        dependency
    }

    fn declared_input_set(&mut self, scan: &mut DependencyScan, id: ActionId) -> InputSet {
        let mut input_set = InputSet::default();
        scan.files.stat_all(scan.graph.inputs(id));
        for &input in scan.graph.inputs(id) {
            let mut file_digest = self.file_digest(scan, input);
            let scanned = scan.scan_input(input);
            if scanned.producer == ProducerKind::Alias && scanned.content != Content::Absent {
                file_digest.kind = FileKind::Alias;
                file_digest.digest = scanned.content.to_bytes();
            }
            input_set.inputs.push(file_digest);
        }
        for tool in tool_files(scan, id) {
            input_set.tools.push(self.file_digest(scan, tool));
        }
        input_set
    }

    pub fn file_digest(&mut self, scan: &mut DependencyScan, file: FileId) -> FileDigest {
        let (kind, digest) = kind_and_digest(scan, file);
        FileDigest {
            path: self.word(scan, file),
            kind,
            digest,
        }
    }

    fn word(&mut self, scan: &mut DependencyScan, file: FileId) -> Word {
        let rebaser = scan.rebaser.as_ref();
        let word = self.words.entry(file).or_insert_with(|| {
            let text = scan.files.text(file);
            match rebaser.and_then(|rebaser| rebaser.path(text)) {
                Some(path) => path.into(),
                None => text.into(),
            }
        });
        word.clone()
    }
}

/// The digest of a real path, as it would be in every checkout.
fn rebased_real_path(scan: &DependencyScan, dep: Dep, value: Digest) -> Digest {
    if let Some(rebaser) = &scan.rebaser
        && let Some(real) = scan.files.root_paths.resolve(scan.files.text(dep.subject))
        && Digest::of(real.as_bytes()) == value
        && let Some(path) = rebaser.path(&real)
    {
        return Digest::of(path.as_bytes());
    }
    value
}

/// The files that an action's programs are made of, each once.
pub(super) fn tool_files(scan: &mut DependencyScan, id: ActionId) -> Vec<FileId> {
    let action = scan.graph.action(id);
    let files = &mut scan.files;
    let mut tools = Vec::new();
    for command in action.commands() {
        for name in command.programs() {
            let program = scan
                .tools
                .find(name, action, command, Recency::ThisRound, files);
            let loaded = scan.tools.tool_files(&program, files);
            let loaded = loaded.iter().map(|tool| files.state.version(tool.version));
            let mut loaded: Vec<FileId> = loaded.map(|version| version.file).collect();
            // Where a program really is decides which files it takes for its own.
            if let Some(&first) = loaded.first() {
                loaded.push(files.end_of_links(first));
            }
            for file in loaded {
                let is_own = scan.graph.producer(file) == Some(id);
                if !is_own && files.is_regular(file) && !tools.contains(&file) {
                    tools.push(file);
                }
            }
        }
    }
    tools
}

/// The kind and the digest of what a path leads to.
pub(super) fn kind_and_digest(scan: &mut DependencyScan, file: FileId) -> (FileKind, [u8; 16]) {
    let target = scan.files.end_of_links(file);
    let kind = match scan.files.entry(target).map(|entry| entry.file_type) {
        Some(FileType::File) => FileKind::File,
        Some(FileType::Program) => FileKind::Program,
        Some(_) => FileKind::Other,
        None => FileKind::Missing,
    };
    (kind, scan.files.content(target).to_bytes())
}
