//! What an action depends on without declaring it, as far as that can be told without a trace: its
//! tools, and the headers in its depfile.

mod depfile;
mod identity;
mod libraries;
mod programs;

use crate::Action;
use crate::disk::{FileType, Files};
use crate::paths::{FileId, text_of_bytes};
pub use depfile::depfile_text;
pub(crate) use identity::{Identities, real_place, without_steps_back};
pub(crate) use libraries::absent_libraries_of;
pub use libraries::files_of_program;
pub(crate) use programs::{Programs, Recency};

/// These name a stream of whichever process looks at them.
const STREAMS: [&str; 3] = ["/dev/std", "/dev/fd/", "/proc/self/"];

/// What an action's depfile holds.
pub(crate) enum Listed {
    /// The action has no depfile, or it is missing or empty.
    Nothing,
    Unreadable,
    /// The files, as the depfile spells them.
    Files(Vec<FileId>),
}

/// The files that the text of a depfile names as read. `None` if it is not a depfile.
pub fn prerequisites_in(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    Some(depfile::parse(text).ok()?.prerequisites)
}

pub(crate) fn read_depfile(action: &Action, files: &mut Files) -> Listed {
    let Some(path) = &action.depfile else {
        return Listed::Nothing;
    };
    // A look through `files` would put the depfile on the receipt, which needs only what is judged.
    let location = files.root().join(&**path);
    if !location.is_file() {
        return Listed::Nothing;
    }
    let Ok(text) = std::fs::read(location) else {
        return Listed::Unreadable;
    };
    let Ok(depfile) = depfile::parse(&text) else {
        return Listed::Unreadable;
    };
    if !depfile.has_target {
        return Listed::Nothing;
    }
    let folder = action.depfile_folder();
    let mut listed = Vec::with_capacity(depfile.prerequisites.len());
    for name in &depfile.prerequisites {
        let path = text_of_bytes(name);
        if STREAMS.iter().any(|start| path.starts_with(start)) {
            continue;
        }
        // The time of a device or a pipe says nothing of what comes out of it.
        let file = files.id_in(folder, &path);
        if files.target(file).map(|entry| entry.file_type) != Some(FileType::Special) {
            listed.push(file);
        }
    }
    Listed::Files(listed)
}
