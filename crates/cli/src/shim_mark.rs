//! The mark by which `shim` knows the files that it may replace.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

pub const MARK: &str = "# Made by `llvm-components shim`, which may replace this file. Format 1.";

pub fn is_marked(path: &Path) -> bool {
    let text = fs::read_to_string(path).unwrap_or_default();
    !path.is_symlink() && text.lines().take(2).any(|line| line == MARK)
}

pub fn check_is_free(path: &Path, is_ours: bool) -> Result<()> {
    if !is_ours && path.symlink_metadata().is_ok() {
        let path = path.display();
        bail!("{path} exists and `shim` did not make it; choose another folder, or remove it");
    }
    Ok(())
}

pub fn text_of(path: &Path) -> Result<&str> {
    path.to_str()
        .with_context(|| format!("{} is not UTF-8; move it", path.display()))
}

/// A marked script that runs this program with `words`, and then with its own arguments. The
/// lines of `preamble` come first.
pub fn script(preamble: &str, words: &[&str]) -> Result<String> {
    let this_program = std::env::current_exe().context("cannot tell where this program is")?;
    let words = [&[text_of(&this_program)?], words].concat();
    let line = shlex::try_join(words)?;
    Ok(format!("#!/bin/sh\n{MARK}\n{preamble}exec {line} \"$@\"\n"))
}
