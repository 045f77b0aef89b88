//! Cleans a path, and looks for a file on `PATH`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Each file of this name in the folders of `search_path`, in order. They need not be executable,
/// since a caller may only want to know where one is, or may hand it to an interpreter.
pub fn files_on_path(search_path: &OsStr, name: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    let candidates = std::env::split_paths(search_path).map(move |folder| folder.join(&name));
    candidates.filter(|file| file.is_file())
}

/// A path without `.`, empty parts or a `..` that follows a name. The disk is not asked.
///
/// This is Ninja's rule, and stored keys depend on it. It works on text with `/`, so that it gives
/// the same on every system, which the crates for this job do not.
///
/// ```
/// assert_eq!(llvm_components_support::clean_path("../a/./b//../c/"), "../a/c");
/// ```
pub fn clean_path(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    let text = parts.join("/");
    if path.starts_with('/') {
        format!("/{text}")
    } else if text.is_empty() {
        ".".into()
    } else {
        text
    }
}
