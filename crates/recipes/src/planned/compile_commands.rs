//! `compile_commands.json`, for editors.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use llvm_components_support::with_forward_slashes;
use serde::{Serialize, Serializer};

use crate::builtins::replace_through;
use crate::{Error, Result};

pub(super) const FILE: &str = "compile_commands.json";

/// One entry of `compile_commands.json`, which it serialises to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CompileCommand<'a> {
    /// The folder that it runs in.
    #[serde(serialize_with = "serialize_folder")]
    pub directory: &'a Path,
    /// The source.
    pub file: &'a str,
    /// What it writes.
    pub output: &'a str,
    /// The compiler, and then its arguments.
    pub arguments: Vec<&'a str>,
}

/// Editors join the folder and a file, so the two must have the same slashes.
fn serialize_folder<S: Serializer>(
    folder: &Path,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.serialize_str(&with_forward_slashes(folder))
}

pub(super) fn write<'a>(
    path: &Path,
    commands: impl Iterator<Item = CompileCommand<'a>>,
) -> Result<()> {
    // The folder is not locked now, so two builds may be writing this at once.
    let partial = path.with_file_name(format!(".partial.{}.{FILE}", std::process::id()));
    let written = replace_through(&partial, path, || {
        fs::create_dir_all(path.with_file_name(""))?;
        write_entries(BufWriter::new(File::create(&partial)?), commands)
    });
    written.map_err(|cause| Error::io("write", path, cause))
}

/// Whether the file has exactly these commands. It may be far larger than the plan.
pub(super) fn is_in<'a>(path: &Path, commands: impl Iterator<Item = CompileCommand<'a>>) -> bool {
    let mut old = blake3::Hasher::new();
    let mut new = blake3::Hasher::new();
    File::open(path)
        .and_then(|file| old.update_reader(file))
        .is_ok()
        && write_entries(BufWriter::with_capacity(1 << 16, &mut new), commands).is_ok()
        && old.finalize() == new.finalize()
}

fn write_entries<'a>(
    mut out: impl Write,
    commands: impl Iterator<Item = CompileCommand<'a>>,
) -> io::Result<()> {
    write!(out, "[")?;
    for (index, command) in commands.enumerate() {
        let separator = if index == 0 { "" } else { "," };
        writeln!(out, "{separator}")?;
        serde_json::to_writer(&mut out, &command)?;
    }
    writeln!(out, "\n]")?;
    out.flush()
}

/// Removes the `compile_commands.json` of an output folder, if this crate wrote it.
pub fn remove_compile_commands(out: &Path) {
    let path = out.join(FILE);
    let mut start = Vec::new();
    if let Ok(file) = File::open(&path) {
        _ = file.take(16).read_to_end(&mut start);
    }
    // CMake and Meson lay theirs out differently.
    if start.starts_with(b"[\n{\"directory\":") || start == b"[\n]\n" {
        _ = fs::remove_file(path);
    }
}
