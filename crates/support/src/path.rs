//! Looks for a file on `PATH`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Each file of this name in the folders of `search_path`, in order. They need not be executable,
/// since a caller may only want to know where one is, or may hand it to an interpreter.
pub fn files_on_path(search_path: &OsStr, name: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    let candidates = std::env::split_paths(search_path).map(move |folder| folder.join(&name));
    candidates.filter(|file| file.is_file())
}
