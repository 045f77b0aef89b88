//! The ways in which a command can depend on a path or a name, and how to find each out again.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::digest::Digest;
use super::own_files::is_own_name;
use super::paths::text_of;
use super::root_spellings::RootPaths;
use super::stat::FileType;

/// What a command has found out about a path or a name, and so depends on.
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
    Session,
    /// That the user vouches for the programs of a name.
    Vouched,
}

/// The subject that stands for the whole environment.
pub(crate) const ALL_VARIABLES: &str = "=";

/// The value of a dependency now. `None` for a kind that takes the state or an action to tell.
pub(crate) fn current_value(
    root: &RootPaths,
    kind: DependencyKind,
    subject: &str,
) -> Option<Digest> {
    let path = root.location(subject);
    let bytes = match kind {
        DependencyKind::Presence => presence_at(&path),
        DependencyKind::Absence => path.exists().then(Vec::new),
        DependencyKind::Listing => names_in(&path),
        DependencyKind::LinkText => {
            let text = fs::read_link(path).ok();
            text.map(|text| text_of(&text).as_bytes().to_vec())
        }
        DependencyKind::RealPath => root.resolve(subject).map(String::into_bytes),
        DependencyKind::Session if subject == ALL_VARIABLES => Some(all_variables()),
        DependencyKind::Variable | DependencyKind::Session => {
            std::env::var_os(subject).map(|value| value.into_encoded_bytes())
        }
        _ => return None,
    };
    Some(bytes.map_or(Digest::NOTHING, |bytes| Digest::of(&bytes)))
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

/// Whether a hidden file of this name is there only while Vim or Emacs has another open.
fn is_editors(name: &str) -> bool {
    name.starts_with(".#") || (name.starts_with('.') && name.ends_with(".swp"))
}
