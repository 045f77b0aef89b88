//! Spells what an action depends on so that it means the same in another build folder, and with a
//! base folder in another checkout.

use super::Judge;
use super::touches::Origin;
use crate::Word;
use crate::discover::Recency;
use crate::disk::{DependencyKind, FileType};
use crate::graph::ActionId;
use crate::paths::FileId;
use crate::state::{Content, Digest, Fact, Matter};
use crate::supply::{Dependency, FileDigest, FileKind, InputSet};

impl Judge<'_> {
    pub(super) fn input_set(
        &mut self,
        id: ActionId,
        headers: &[FileId],
        facts: &[Fact],
    ) -> InputSet {
        let mut input_set = self.declared_footprint(id);
        for &header in headers {
            let dependency = self.content_of(DependencyKind::Header, header);
            input_set.dependencies.push(dependency);
        }
        for &fact in facts {
            let dependency = match fact.matter.aspect {
                DependencyKind::Content => {
                    self.content_of(DependencyKind::Content, fact.matter.subject)
                }
                DependencyKind::SideOutput => self.obstacle_to(id, fact),
                _ => self.dependency_of(fact),
            };
            input_set.dependencies.push(dependency);
        }
        // The numbers of paths differ between build folders, and so would an order by those.
        input_set.dependencies.sort_unstable();
        input_set.dependencies.dedup();
        input_set
    }

    fn content_of(&mut self, aspect: DependencyKind, file: FileId) -> Dependency {
        let file = self.fingerprint(file);
        Dependency {
            kind: file.kind,
            digest: file.digest,
            ..Dependency::new(aspect, file.path)
        }
    }

    fn dependency_of(&mut self, Fact { matter, value }: Fact) -> Dependency {
        let mut dependency = Dependency::new(matter.aspect, self.word(matter.subject));
        match matter.aspect {
            DependencyKind::Surroundings => {}
            DependencyKind::RealPath => {
                dependency.digest = self.relative_real_path(matter, value).0
            }
            _ => dependency.digest = value.0,
        }
        if let Some(folders) = matter.folders {
            for folder in self.files.state.folders(folders).to_vec() {
                dependency.folders.push(self.word(folder));
            }
        }
        dependency
    }

    /// The digest of a real path, as it would be in every checkout.
    fn relative_real_path(&self, matter: Matter, value: Digest) -> Digest {
        if let Some(relative) = &self.supplied.relative
            && let Some(real) = self.files.place.resolve(self.files.text(matter.subject))
            && Digest::of(real.as_bytes()) == value
            && let Some(path) = relative.path(&real)
        {
            return Digest::of(path.as_bytes());
        }
        value
    }

    /// What a side output would replace. That is nothing if the action's last run has left it.
    fn obstacle_to(&mut self, id: ActionId, fact: Fact) -> Dependency {
        let file = fact.matter.subject;
        let mut dependency = self.content_of(DependencyKind::SideOutput, file);
        let mut recorded = self.files.state.facts_of(self.graph.key(id));
        if self.graph.maker(file).is_some() {
            dependency.kind = FileKind::Alias;
        } else if recorded.any(|recorded| recorded == fact) {
            dependency.kind = FileKind::Missing;
            dependency.digest = [0; 16];
        }
        dependency
    }

    fn declared_footprint(&mut self, id: ActionId) -> InputSet {
        let mut input_set = InputSet::default();
        self.files.look_at_all(self.graph.inputs(id));
        for &input in self.graph.inputs(id) {
            let mut fingerprint = self.fingerprint(input);
            let seen = self.see_input(input);
            if seen.origin == Origin::Alias && seen.content != Content::Absent {
                fingerprint.kind = FileKind::Alias;
                fingerprint.digest = seen.content.to_bytes();
            }
            input_set.inputs.push(fingerprint);
        }
        for tool in self.tool_files(id) {
            input_set.tools.push(self.fingerprint(tool));
        }
        input_set
    }

    /// The files that an action's programs are made of, each once.
    pub(super) fn tool_files(&mut self, id: ActionId) -> Vec<FileId> {
        let action = self.graph.action(id);
        let files = &mut self.files;
        let mut tools = Vec::new();
        for command in action.commands() {
            for name in command.programs() {
                let program = self
                    .programs
                    .find(name, action, command, Recency::ThisRound, files);
                let parts = self.programs.parts(&program, files);
                let parts = parts.iter().map(|part| files.state.version(part.version));
                let mut parts: Vec<FileId> = parts.map(|version| version.file).collect();
                // Where a program really is decides which files it takes for its own.
                if let Some(&first) = parts.first() {
                    parts.push(files.end_of_links(first));
                }
                for file in parts {
                    let is_own = self.graph.maker(file) == Some(id);
                    if !is_own && files.is_regular(file) && !tools.contains(&file) {
                        tools.push(file);
                    }
                }
            }
        }
        tools
    }

    pub(super) fn fingerprint(&mut self, file: FileId) -> FileDigest {
        let target = self.files.end_of_links(file);
        FileDigest {
            path: self.word(file),
            kind: match self.files.entry(target).map(|entry| entry.file_type) {
                Some(FileType::File) => FileKind::File,
                Some(FileType::Program) => FileKind::Program,
                Some(_) => FileKind::Other,
                None => FileKind::Missing,
            },
            digest: self.files.content(target).to_bytes(),
        }
    }

    fn word(&mut self, file: FileId) -> Word {
        let relative = self.supplied.relative.as_ref();
        let word = self.supplied.words.entry(file).or_insert_with(|| {
            let text = self.files.text(file);
            match relative.and_then(|relative| relative.path(text)) {
                Some(path) => path.into(),
                None => text.into(),
            }
        });
        word.clone()
    }
}
