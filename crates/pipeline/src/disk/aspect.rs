//! The things that a command can learn of a path or a name, and how to learn them again.

use std::fs;
use std::path::Path;

use llvm_components_support::real_path;
use serde::{Deserialize, Serialize};

use super::FileType;
use crate::paths::{below, joined, text_of};
use crate::state::Digest;

/// What a command has learnt of a path or a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DependencyKind {
    /// The content of a file that its depfile names.
    Header,
    /// The content of any other file.
    Content,
    /// The content of a file that it has written in the build folder without declaring it.
    SideOutput,
    /// The mtime and the size of a file.
    Time,
    /// What kind of thing is there, and for a file whether it is empty or can be run.
    Presence,
    /// That nothing is there.
    Absence,
    /// The names in a folder.
    Listing,
    /// The text of a link.
    LinkText,
    /// Where a path really leads.
    RealPath,
    /// The value of a variable that it has inherited.
    Variable,
    /// Which program the inherited `PATH` has under a name.
    OnPath,
    /// The same for a `PATH` that its action declares.
    OnOwnPath,
    /// The value of a variable that differs between sessions, or of all variables. A change in it
    /// reruns nothing by itself, but a touch then counts again.
    Surroundings,
    /// That the user vouches for the programs of a name.
    Vouched,
}

/// The subject that stands for the whole environment.
pub(crate) const ALL_VARIABLES: &str = "=";

/// The two spellings of a build folder.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    written: String,
    real: String,
}

impl Place {
    /// `root` is absolute.
    pub fn of(root: &Path) -> Self {
        let real = real_path(root).unwrap_or(root.to_owned());
        Self {
            written: joined("", &text_of(root)),
            real: joined("", &text_of(&real)),
        }
    }

    /// An absolute path that [`joined`] gave, from the root if it starts there.
    pub fn spell<'a>(&self, path: &'a str) -> &'a str {
        for root in [&self.real, &self.written] {
            match path.strip_prefix(root.as_str()) {
                Some("") => return ".",
                Some(rest) if rest.starts_with('/') => return &rest[1..],
                _ => {}
            }
        }
        path
    }

    /// Whether the root lies below an absolute folder.
    pub fn is_below(&self, folder: &str) -> bool {
        let is_in = |root: &String| Path::new(root).starts_with(folder);
        is_in(&self.real) || is_in(&self.written)
    }

    pub fn location(&self, path: &str) -> std::path::PathBuf {
        below(&crate::paths::path_of(&self.real), path)
    }

    /// The real path of something that exists.
    pub fn resolve(&self, path: &str) -> Option<String> {
        let real = real_path(self.location(path)).ok()?;
        Some(self.spell(&joined("", &text_of(&real))).to_owned())
    }

    /// An aspect as it is now. `None` for one that takes the state or an action to tell.
    pub fn learn(&self, aspect: DependencyKind, subject: &str) -> Option<Digest> {
        let path = self.location(subject);
        let bytes = match aspect {
            DependencyKind::Presence => presence_at(&path),
            DependencyKind::Absence => path.exists().then(Vec::new),
            DependencyKind::Listing => names_in(&path),
            DependencyKind::LinkText => {
                let text = fs::read_link(path).ok();
                text.map(|text| text_of(&text).as_bytes().to_vec())
            }
            DependencyKind::RealPath => self.resolve(subject).map(String::into_bytes),
            DependencyKind::Surroundings if subject == ALL_VARIABLES => Some(all_variables()),
            DependencyKind::Variable | DependencyKind::Surroundings => {
                std::env::var_os(subject).map(|value| value.into_encoded_bytes())
            }
            _ => return None,
        };
        Some(bytes.map_or(Digest::NOTHING, |bytes| Digest::of(&bytes)))
    }
}

/// Those that a shell changes by itself are left out.
fn all_variables() -> Vec<u8> {
    let mut variables = Vec::new();
    for (name, value) in std::env::vars_os() {
        if !["_", "OLDPWD", "PWD", "SHLVL"]
            .iter()
            .any(|own| name == *own)
            && !name.as_encoded_bytes().starts_with(b"LLVM_COMPONENTS_")
        {
            variables.push(
                [
                    name.as_encoded_bytes(),
                    b"=",
                    value.as_encoded_bytes(),
                    b"\0",
                ]
                .concat(),
            );
        }
    }
    variables.sort_unstable();
    variables.concat()
}

fn presence_at(path: &Path) -> Option<Vec<u8>> {
    let mut metadata = path.symlink_metadata().ok()?;
    let mut bytes = vec![FileType::of(&metadata) as u8];
    if metadata.is_symlink()
        && let Ok(target) = path.metadata()
    {
        bytes.push(FileType::of(&target) as u8);
        metadata = target;
    }
    bytes.push(u8::from(metadata.is_file() && metadata.len() == 0));
    Some(bytes)
}

fn names_in(folder: &Path) -> Option<Vec<u8>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).ok()?.flatten() {
        let name = entry.file_name();
        if is_own_name(&name.to_string_lossy()) || is_editors(&name.to_string_lossy()) {
            continue;
        }
        let mut name = name.into_encoded_bytes();
        // A listing also tells a folder from a file.
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        name.push(if is_folder { b'/' } else { 0 });
        names.push(name);
    }
    names.sort_unstable();
    Some(names.concat())
}

/// Whether a file of this name is a build tool's own, which comes and goes with any build.
pub(crate) fn is_own_name(name: &str) -> bool {
    let starts = [".llvm-components", ".ninja_", ".partial.", "__pycache__"];
    starts.iter().any(|start| name.starts_with(start))
}

/// Whether a hidden file of this name is there only while Vim or Emacs has another open.
fn is_editors(name: &str) -> bool {
    name.starts_with(".#") || (name.starts_with('.') && name.ends_with(".swp"))
}
