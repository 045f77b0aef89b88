//! The files that belong to a compiler though its program does not load them: the programs that
//! GCC's driver starts, and the configuration files beside clang.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use llvm_components_support::real_path;

use super::flags::is_compiler;
use super::libraries;
use crate::run::candidates_on_path;

const STARTED_BY_GCC: [&str; 3] = ["cc1", "cc1plus", "as"];

/// A text that is in GCC's driver. No other program is asked any question.
const MARK_OF_GCC: &[u8] = b"GCC_EXEC_PREFIX";

/// `search_path` is the `PATH` that the compiler gets.
pub(super) fn of_program(program: &Path, search_path: &OsStr) -> Vec<PathBuf> {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let Ok(real) = real_path(program) else {
        return Vec::new();
    };
    if !is_compiler(&name) {
        return Vec::new();
    }
    let real_name = real.file_name().unwrap_or_default().to_string_lossy();
    if real_name.contains("clang") {
        return configuration_files_beside(&real);
    }
    let bytes = fs::read(&real).unwrap_or_default();
    let mut pieces = bytes.windows(MARK_OF_GCC.len());
    if !pieces.any(|piece| piece == MARK_OF_GCC) {
        return Vec::new();
    }
    let mut companions = Vec::new();
    for name in STARTED_BY_GCC {
        if let Some(started) = started_by(program, name, search_path) {
            companions.extend(libraries::of_program(&started, &[]));
        }
    }
    companions
}

fn configuration_files_beside(program: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(program.with_file_name(""))
        .into_iter()
        .flatten();
    let mut files: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension() == Some(OsStr::new("cfg")));
    files.sort();
    files
}

/// GCC prints a bare name for a program that it leaves to `PATH`.
fn started_by(gcc: &Path, name: &str, search_path: &OsStr) -> Option<PathBuf> {
    let output = Command::new(gcc)
        .arg(format!("-print-prog-name={name}"))
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let path = String::from_utf8(output.stdout).ok()?;
    let path = path.trim_end();
    if Path::new(path).is_absolute() {
        return Some(path.into());
    }
    candidates_on_path(path, search_path).find(|candidate| candidate.is_file())
}
