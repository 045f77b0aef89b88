//! The input digest: all that one run depends on, with a hash of each item. It gives the key of the
//! run's entry.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;

use llvm_components_pipeline::{
    Dependency, DependencyKind, FileDigest, FileKind, InputSet, Task, Word,
};
use serde::{Deserialize, Serialize};

use super::command::named_command_key;
use super::environment::{as_text, inherited_by, is_personal, processor};
use super::extra_inputs::ExtraInputs;
use super::hasher::{Key, KeyHasher};
use super::inodes::{duplicate_headers_in, inodes_in};
use super::prefixes::{Prefix, Prefixes};
use super::response_files::read_response_file;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct InputDigest {
    pub extra: ExtraInputs,
    /// The folders in which names were looked for. Hundreds of items share a few.
    folders: Vec<String>,
    pub(super) items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Item {
    pub(super) kind: ItemKind,
    pub(super) name: String,
    /// Positions in the input digest's list.
    folders: Vec<u32>,
    pub(super) is_program: bool,
    /// `None` if there is nothing. For a variable this is of its value, which is stored nowhere.
    pub(super) digest: Option<[u8; 16]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum ItemKind {
    ToolchainFile,
    Input,
    Dependency(DependencyKind),
    Variable,
    /// One variable of the `Environment`. It is listed only to explain a miss.
    Inherited,
    Environment,
    Processor,
    BuildFolder,
    BaseFolder,
    OutputName,
    Inodes,
    DuplicateHeader,
    Image,
}

impl InputDigest {
    /// `image` names the workers' image, for a result that its tools made.
    pub fn new(task: &Task, input_set: &InputSet, extra: &ExtraInputs, image: &str) -> Self {
        let mut digest = Self {
            extra: extra.clone(),
            folders: Vec::new(),
            items: Vec::new(),
        };
        digest.add_files(ItemKind::ToolchainFile, &input_set.tools);
        digest.add_files(ItemKind::Input, &input_set.inputs);
        digest.add_dependencies(&input_set.dependencies);

        for path in &extra.response_files {
            digest.normalise_response_file(task, path);
        }

        let action = &task.action;
        let declared = action.environment.iter().map(|(name, _)| &**name);
        let mut variables: BTreeSet<&str> = declared.filter(|name| !is_personal(name)).collect();
        variables.extend(extra.variables.iter().map(String::as_str));
        variables.insert("LD_PRELOAD");
        for name in variables {
            if let Some(value) = action.variable(name) {
                digest.add_text(ItemKind::Variable, name, value.as_encoded_bytes());
            }
        }
        if extra.environment {
            let inherited = inherited_by(action);
            for (name, value) in &inherited {
                digest.add_hint(name, value);
            }
            digest.add_text(ItemKind::Environment, "", &as_text(&inherited));
        }
        if extra.processor {
            digest.add_text(ItemKind::Processor, "", processor().as_bytes());
        }
        if extra.build_folder {
            digest.add_prefix(ItemKind::BuildFolder, &Prefixes::of(task).build);
        }
        if extra.base_folder
            && let Some(base) = &Prefixes::of(task).base
        {
            digest.add_prefix(ItemKind::BaseFolder, base);
        }
        if extra.place_in_base
            && let Some(base) = &task.base
        {
            let places = [(&task.root, &base.written), (&task.real_root, &base.real)];
            let places = places.map(|(root, base)| root.strip_prefix(base).ok());
            digest.add_text(ItemKind::BuildFolder, "", format!("{places:?}").as_bytes());
        }
        if extra.output_name {
            digest.add_text(ItemKind::OutputName, "", &named_command_key(task).0);
        }
        if extra.inodes {
            digest.add_text(ItemKind::Inodes, "", inodes_in(task, input_set).as_bytes());
        }
        for (path, likeness) in duplicate_headers_in(task, input_set) {
            digest.add_text(ItemKind::DuplicateHeader, path, likeness.as_bytes());
        }
        if extra.image {
            digest.add_text(ItemKind::Image, "", image.as_bytes());
        }
        digest
    }

    fn add_files(&mut self, kind: ItemKind, files: &[FileDigest]) {
        for file in files {
            self.items.push(Item {
                kind,
                name: file.path.to_string(),
                folders: Vec::new(),
                // A copy has the mode of its input.
                is_program: kind == ItemKind::Input && file.kind == FileKind::Program,
                digest: Some(file.digest),
            });
        }
    }

    fn add_dependencies(&mut self, dependencies: &[Dependency]) {
        let mut positions: HashMap<&Word, u32> = HashMap::new();
        for dependency in dependencies {
            let mut folders = Vec::new();
            for folder in &dependency.folders {
                folders.push(*positions.entry(folder).or_insert_with(|| {
                    self.folders.push(folder.to_string());
                    self.folders.len() as u32 - 1
                }));
            }
            let mut digest = Some(dependency.digest);
            if dependency.digest == [0; 16] || dependency.kind == DependencyKind::SideOutput {
                digest = None;
            }
            self.items.push(Item {
                kind: ItemKind::Dependency(dependency.kind),
                name: dependency.subject.to_string(),
                folders,
                is_program: dependency.kind == DependencyKind::Content
                    && dependency.file_kind == FileKind::Program,
                digest,
            });
        }
    }

    /// Hashes a response file without the paths of the build folder and the base folder.
    fn normalise_response_file(&mut self, task: &Task, path: &str) {
        let Some(text) = read_response_file(&task.root.join(path)) else {
            return;
        };
        let as_it_is = FileDigest::digest_of(text.as_bytes());
        let normalised = FileDigest::digest_of(&Prefixes::of(task).normalise(&text));
        for item in &mut self.items {
            if item.name == path && item.digest == Some(as_it_is) {
                item.digest = Some(normalised);
            }
        }
    }

    /// One byte of a digest mostly tells which variable differs, and cannot confirm a guess at a secret.
    fn add_hint(&mut self, name: &OsStr, value: &OsStr) {
        let byte = FileDigest::digest_of(value.as_encoded_bytes())[0];
        self.add_text(ItemKind::Inherited, &name.to_string_lossy(), &[byte]);
    }

    fn add_prefix(&mut self, kind: ItemKind, prefix: &Prefix) {
        let both = format!("{}\0{}", prefix.written, prefix.real);
        self.add_text(kind, "", both.as_bytes());
    }

    fn add_text(&mut self, kind: ItemKind, name: &str, text: &[u8]) {
        self.items.push(Item {
            kind,
            name: name.to_owned(),
            folders: Vec::new(),
            is_program: false,
            digest: Some(FileDigest::digest_of(text)),
        });
    }

    /// The key of the entry.
    pub fn key(&self, command: Key) -> Key {
        let mut hasher = KeyHasher::new("result");
        hasher.add(command.0);
        hasher.add(postcard::to_allocvec(self).unwrap_or_default());
        hasher.finish()
    }

    /// What the run was seen to depend on, without the values.
    pub fn dependencies(&self) -> Vec<Dependency> {
        let folders: Vec<Word> = self.folders.iter().map(|path| (**path).into()).collect();
        let mut dependencies = Vec::new();
        for item in &self.items {
            if let ItemKind::Dependency(kind) = item.kind {
                let mut dependency = Dependency::new(kind, item.name.as_str());
                for &position in &item.folders {
                    let folder = folders.get(position as usize);
                    dependency.folders.extend(folder.cloned());
                }
                dependencies.push(dependency);
            }
        }
        dependencies
    }

    /// Whether it depends on the build folder or on file times there, which vouching may undo.
    pub fn may_gain_by_vouching(&self) -> bool {
        let mut items = self.items.iter();
        self.extra.build_folder
            || items.any(|item| {
                item.kind == ItemKind::Dependency(DependencyKind::Time)
                    && !item.name.starts_with('/')
            })
    }

    /// Whether both lead a lookup to the same key.
    pub fn has_same_dependencies(&self, other: &Self) -> bool {
        self.extra == other.extra && self.dependencies() == other.dependencies()
    }
}
