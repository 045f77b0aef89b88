//! Which programs are safe to fork.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use llvm_components_pipeline::Invocation;

/// These start no thread and read no argument before `main`.
const KNOWN_SAFE: [&str; 6] = [
    "clang",
    "clang++",
    "llvm-as",
    "llvm-dis",
    "llvm-link",
    "opt",
];

/// The server sets two of these for itself, and a user's own must stay as they are.
const LOADER_VARIABLES: [&str; 3] = ["LD_PRELOAD", "LD_AUDIT", "GLIBC_TUNABLES"];

/// Whether it is a known tool, with or without a version after its name.
pub(super) fn has_safe_name(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    KNOWN_SAFE.contains(&name.trim_end_matches('-'))
}

/// A script or a cache may go by a compiler's name.
pub(super) fn is_safe(invocation: &Invocation, program: &Path) -> bool {
    let is_set = |name: &str| invocation.variable(name).is_some();
    let declares_folder = invocation
        .environment
        .iter()
        .any(|(name, _)| &**name == "PWD");
    // A job sets `PWD` to its folder, which would undo a declared value.
    if LOADER_VARIABLES.into_iter().any(is_set) || declares_folder {
        return false;
    }
    let Ok(real) = program.canonicalize() else {
        return false;
    };
    let mut magic = [0; 4];
    let read = File::open(&real).and_then(|mut file| file.read_exact(&mut magic));
    read.is_ok() && magic == *b"\x7fELF" && has_safe_name(&real)
}
