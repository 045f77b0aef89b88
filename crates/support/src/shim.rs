//! What the `llvm-config` shim and the `ninja` shim share: the mark by which `shim` knows a file
//! that it may replace, and the script.
//!
//! Each error is a whole message.

use std::fs;
use std::io;
use std::path::Path;

/// One of the first two lines of each text file that `shim` writes.
pub const MARK: &str = "# Made by `llvm-components shim`, which may replace this file. Format 1.";

/// Windows runs no script under a name such as `llvm-config.exe`.
pub const RUNS_SCRIPTS: bool = cfg!(unix);

/// Whether the file has the [`MARK`], and is no symbolic link.
pub fn is_marked(path: &Path) -> bool {
    let text = fs::read_to_string(path).unwrap_or_default();
    !path.is_symlink() && text.lines().take(2).any(|line| line == MARK)
}

/// An error if something is at `path` that is not ours to replace.
pub fn check_is_free(path: &Path, is_ours: bool) -> io::Result<()> {
    if is_ours || path.symlink_metadata().is_err() {
        return Ok(());
    }
    let path = path.display();
    Err(io::Error::other(format!(
        "{path} exists and `shim` did not make it; choose another folder, or remove it"
    )))
}

/// A path as the text that a shim can hold.
pub fn text_of(path: &Path) -> io::Result<&str> {
    path.to_str()
        .ok_or_else(|| io::Error::other(format!("{} is not UTF-8; move it", path.display())))
}

/// A marked script that runs `program` with `words`, and then with its own arguments. The lines of
/// `preamble` come first.
#[cfg(feature = "shim")]
pub fn script(preamble: &str, program: &Path, words: &[&str]) -> io::Result<String> {
    let words = [&[text_of(program)?], words].concat();
    let line = shlex::try_join(words).map_err(io::Error::other)?;
    Ok(format!("#!/bin/sh\n{MARK}\n{preamble}exec {line} \"$@\"\n"))
}
