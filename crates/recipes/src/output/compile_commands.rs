//! Writes `compile_commands.json`, for editors.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use llvm_components_support::with_forward_slashes;
use serde::{Serialize, Serializer};

use super::write_file;
use crate::{Planned, Result};

const FILE: &str = "compile_commands.json";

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

impl Planned {
    /// The command of each `compile` step, as editors want it.
    pub fn compile_commands(&self) -> impl Iterator<Item = CompileCommand<'_>> {
        self.plan.actions.iter().filter_map(|action| {
            let output = self.compiled.get(action.outputs.first()?)?;
            let command = action.commands().next()?;
            let arguments = command.arguments.iter().skip(command.is_launcher.into());
            Some(CompileCommand {
                directory: &self.plan.root,
                file: action.inputs.first()?,
                output,
                arguments: arguments.map(|word| &**word).collect(),
            })
        })
    }

    /// The path of `compile_commands.json` in the output folder.
    pub fn compile_commands_file(&self) -> PathBuf {
        self.plan.root.join(FILE)
    }

    /// Writes [that file](Self::compile_commands_file), unless it is right already.
    pub fn write_compile_commands(&self) -> Result<()> {
        let path = self.compile_commands_file();
        if is_in(&path, self.compile_commands()) {
            return Ok(());
        }
        write_file(&path, |out| write_entries(out, self.compile_commands()))
    }
}

/// Whether the file has exactly these commands. It may be far larger than the plan.
fn is_in<'a>(path: &Path, commands: impl Iterator<Item = CompileCommand<'a>>) -> bool {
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
pub(super) fn remove_compile_commands(out: &Path) {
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
