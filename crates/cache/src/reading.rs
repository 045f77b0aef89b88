//! All that one run of a command depends on. The same list gives the key of its result, and says
//! why another run differs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};

use llvm_components_pipeline::{
    Action, Dependency, DependencyKind, FileDigest, FileKind, InputSet, Task, Word,
    describes_session,
};
use serde::{Deserialize, Serialize};

use crate::argument_files::read_argument_file;
use crate::identities::{inodes_in, twins_in};
use crate::key::{Key, KeyMaker};
use crate::roots::{Root, Roots};
use crate::ties::{Ties, processor};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub ties: Ties,
    /// The folders in which names were looked for. Hundreds of parts share a few.
    folders: Vec<String>,
    parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Part {
    role: Role,
    name: String,
    /// Positions in the reading's list.
    folders: Vec<u32>,
    is_program: bool,
    /// `None` if there is nothing. For a variable this is of its value, which is kept nowhere.
    digest: Option<[u8; 16]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Role {
    Tool,
    Input,
    Seen(DependencyKind),
    Variable,
    /// One of all variables, which is named only to explain a miss.
    Inherited,
    Environment,
    Processor,
    BuildFolder,
    BaseFolder,
    Name,
    Inodes,
    Twin,
    Image,
}

/// Whether a variable differs between users, and counts only where a tie names it.
pub(crate) fn is_personal(name: &str) -> bool {
    name == "HOME" || describes_session(name)
}

/// All of the variables that an action inherits but the personal ones.
fn inherited_by(action: &Action) -> BTreeMap<OsString, OsString> {
    let mut variables = BTreeMap::new();
    if action.inherits_environment {
        variables.extend(std::env::vars_os());
    }
    variables.retain(|name: &OsString, _| !is_personal(&name.to_string_lossy()));
    variables
}

/// The same as one text.
pub(crate) fn environment_of(action: &Action) -> Vec<u8> {
    as_text(&inherited_by(action))
}

fn as_text(variables: &BTreeMap<OsString, OsString>) -> Vec<u8> {
    let mut text = Vec::new();
    for (name, value) in variables {
        text.extend(
            [
                name.as_encoded_bytes(),
                b"=",
                value.as_encoded_bytes(),
                b"\0",
            ]
            .concat(),
        );
    }
    text
}

impl Reading {
    /// `image` names the workers' image, for a reading that is tied to it.
    pub fn new(task: &Task, input_set: &InputSet, ties: &Ties, image: &str) -> Self {
        let mut reading = Self {
            ties: ties.clone(),
            folders: Vec::new(),
            parts: Vec::new(),
        };
        reading.add_files(Role::Tool, &input_set.tools);
        reading.add_files(Role::Input, &input_set.inputs);
        reading.add_dependencies(&input_set.dependencies);

        for path in &ties.argument_files {
            reading.respell_argument_file(task, path);
        }

        let action = &task.action;
        let declared = action.environment.iter().map(|(name, _)| &**name);
        let mut variables: BTreeSet<&str> = declared.filter(|name| !is_personal(name)).collect();
        variables.extend(ties.variables.iter().map(String::as_str));
        variables.insert("LD_PRELOAD");
        for name in variables {
            if let Some(value) = action.variable(name) {
                reading.add_text(Role::Variable, name, value.as_encoded_bytes());
            }
        }
        if ties.to_environment {
            let inherited = inherited_by(action);
            for (name, value) in &inherited {
                reading.add_hint(name, value);
            }
            reading.add_text(Role::Environment, "", &as_text(&inherited));
        }
        if ties.to_processor {
            reading.add_text(Role::Processor, "", processor().as_bytes());
        }
        if ties.to_build_folder {
            reading.add_root(Role::BuildFolder, &Roots::of(task).build);
        }
        if ties.to_base_folder
            && let Some(base) = &Roots::of(task).base
        {
            reading.add_root(Role::BaseFolder, base);
        }
        if ties.to_place_in_base
            && let Some(base) = &task.base
        {
            let places = [(&task.root, &base.written), (&task.real_root, &base.real)];
            let places = places.map(|(root, base)| root.strip_prefix(base).ok());
            reading.add_text(Role::BuildFolder, "", format!("{places:?}").as_bytes());
        }
        if ties.to_name {
            reading.add_text(Role::Name, "", &Key::of_named_command(task).0);
        }
        if ties.to_inodes {
            reading.add_text(Role::Inodes, "", inodes_in(task, input_set).as_bytes());
        }
        for (path, likeness) in twins_in(task, input_set) {
            reading.add_text(Role::Twin, path, likeness.as_bytes());
        }
        if ties.to_image {
            reading.add_text(Role::Image, "", image.as_bytes());
        }
        reading
    }

    fn add_files(&mut self, role: Role, files: &[FileDigest]) {
        for file in files {
            self.parts.push(Part {
                role,
                name: file.path.to_string(),
                folders: Vec::new(),
                // A copy has the mode of its input.
                is_program: role == Role::Input && file.kind == FileKind::Program,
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
            if dependency.digest == [0; 16] || dependency.aspect == DependencyKind::SideOutput {
                digest = None;
            }
            self.parts.push(Part {
                role: Role::Seen(dependency.aspect),
                name: dependency.subject.to_string(),
                folders,
                is_program: dependency.aspect == DependencyKind::Content
                    && dependency.kind == FileKind::Program,
                digest,
            });
        }
    }

    /// Has a file count by what it would hold in every build folder.
    fn respell_argument_file(&mut self, task: &Task, path: &str) {
        let Some(text) = read_argument_file(&task.root.join(path)) else {
            return;
        };
        let as_it_is = FileDigest::digest_of(text.as_bytes());
        let respelt = FileDigest::digest_of(&Roots::of(task).without(&text));
        for part in &mut self.parts {
            if part.name == path && part.digest == Some(as_it_is) {
                part.digest = Some(respelt);
            }
        }
    }

    /// One byte of a digest mostly tells which variable differs, and cannot confirm a guess at a secret.
    fn add_hint(&mut self, name: &OsStr, value: &OsStr) {
        let byte = FileDigest::digest_of(value.as_encoded_bytes())[0];
        self.add_text(Role::Inherited, &name.to_string_lossy(), &[byte]);
    }

    fn add_root(&mut self, role: Role, root: &Root) {
        let both = format!("{}\0{}", root.written, root.real);
        self.add_text(role, "", both.as_bytes());
    }

    fn add_text(&mut self, role: Role, name: &str, text: &[u8]) {
        self.parts.push(Part {
            role,
            name: name.to_owned(),
            folders: Vec::new(),
            is_program: false,
            digest: Some(FileDigest::digest_of(text)),
        });
    }

    /// The key of the result.
    pub fn key(&self, command: Key) -> Key {
        let mut maker = KeyMaker::new("result");
        maker.add(command.0);
        maker.add(postcard::to_allocvec(self).unwrap_or_default());
        maker.finish()
    }

    /// What the run was seen to depend on, without the values.
    pub fn dependencies(&self) -> Vec<Dependency> {
        let folders: Vec<Word> = self
            .folders
            .iter()
            .map(|folder| folder.as_str().into())
            .collect();
        let mut dependencies = Vec::new();
        for part in &self.parts {
            if let Role::Seen(aspect) = part.role {
                let mut dependency = Dependency::new(aspect, part.name.as_str());
                let named = part
                    .folders
                    .iter()
                    .filter_map(|&position| folders.get(position as usize));
                dependency.folders = named.cloned().collect();
                dependencies.push(dependency);
            }
        }
        dependencies
    }

    /// Whether it has what keeps the result of an unknown program from serving a new folder.
    pub fn may_gain_by_vouching(&self) -> bool {
        let mut parts = self.parts.iter();
        self.ties.to_build_folder
            || parts.any(|part| {
                part.role == Role::Seen(DependencyKind::Time) && !part.name.starts_with('/')
            })
    }

    /// Whether both lead a lookup to the same key.
    pub fn leads_where(&self, other: &Self) -> bool {
        self.ties == other.ties && self.dependencies() == other.dependencies()
    }

    /// Why the result of a `kept` run does not serve for this one.
    pub fn difference_from(&self, kept: &Self) -> String {
        let ours = self.parts_by_name();
        let theirs = kept.parts_by_name();
        for part in &self.parts {
            match theirs.get(&(part.role, &*part.name)) {
                Some(old) if old.digest == part.digest && old.is_program == part.is_program => {}
                Some(_) => return part.as_changed(),
                None if part.role == Role::Inherited => return part.as_changed(),
                None => return format!("the kept run did not have {}", part.name),
            }
        }
        let mut gone = kept.parts.iter();
        match gone.find(|part| !ours.contains_key(&(part.role, &*part.name))) {
            Some(part) => format!("the kept run had {}, and this one has not", part.name),
            None if self == kept => "its result is no longer in the cache".into(),
            None => "its inputs are in another order".into(),
        }
    }

    fn parts_by_name(&self) -> HashMap<(Role, &str), &Part> {
        let parts = self.parts.iter();
        parts.map(|part| ((part.role, &*part.name), part)).collect()
    }
}

impl Part {
    fn as_changed(&self) -> String {
        let name = &self.name;
        match self.role {
            Role::BuildFolder => {
                "its outputs may show the build folder, and the kept run had another".into()
            }
            Role::BaseFolder => {
                "its outputs may show the base folder, and the kept run had another".into()
            }
            Role::Name => "it may depend on its output's name, and the kept run had another".into(),
            Role::Inodes => "the names of its OpenMP kernels hold the inodes of other files".into(),
            Role::Twin => {
                format!("{name} has `#pragma once`, and is not the same file as for the kept run")
            }
            Role::Seen(DependencyKind::Vouched) => {
                format!("the kept run had {name} vouched for, and this one has not")
            }
            Role::Image => "the kept run had another worker's image".into(),
            Role::Processor => "it depends on the processor, and the kept run had another".into(),
            Role::Inherited => {
                format!("it may read any variable, and {name} differs from the kept run's")
            }
            Role::Seen(DependencyKind::Listing) => {
                format!("the folder {name} has other names than for the kept run")
            }
            Role::Environment => "it may read any variable, and the kept run had others".into(),
            Role::Seen(DependencyKind::Absence) => {
                format!("{name} is new, and the kept run looked for it in vain")
            }
            Role::Seen(DependencyKind::Time) => {
                format!("{name} has another time than for the kept run")
            }
            Role::Seen(DependencyKind::OnPath | DependencyKind::OnOwnPath) => {
                format!("PATH has another {name} than for the kept run")
            }
            _ => format!("{name} differs from the kept run's"),
        }
    }
}
