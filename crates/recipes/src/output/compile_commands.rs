//! Writes `compile_commands.json`, for editors.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use llvm_components_support::with_forward_slashes;
use serde::Serialize;

use super::write_file;
use crate::plan::COMPILE_COMMANDS;
use crate::{Planned, Result};

/// One entry of that file.
#[derive(Serialize)]
struct CompileCommand<'a> {
    directory: &'a str,
    file: &'a str,
    output: &'a str,
    arguments: Vec<&'a str>,
}

impl Planned {
    /// Writes [that file](Self::compile_commands_file), unless it is right already.
    pub fn write_compile_commands(&self) -> Result<()> {
        let path = self.compile_commands_file();
        if self.has_compile_commands(&path) {
            return Ok(());
        }
        write_file(&path, |out| self.write_entries(out))
    }

    /// Whether the file has exactly these commands. It may be far larger than the plan.
    fn has_compile_commands(&self, path: &Path) -> bool {
        let mut old = blake3::Hasher::new();
        let mut new = blake3::Hasher::new();
        File::open(path)
            .and_then(|file| old.update_reader(file))
            .is_ok()
            && self
                .write_entries(BufWriter::with_capacity(1 << 16, &mut new))
                .is_ok()
            && old.finalize() == new.finalize()
    }

    /// Writes the command of each `compile` step.
    fn write_entries(&self, mut out: impl Write) -> io::Result<()> {
        // Editors join the folder and a file, so the two must have the same slashes.
        let directory = with_forward_slashes(&self.plan.root);
        let commands = self.plan.actions.iter().filter_map(|action| {
            let output = self.compiled.get(action.outputs.first()?)?;
            let command = action.commands().next()?;
            let arguments = command.arguments.iter().skip(command.is_launcher.into());
            Some(CompileCommand {
                directory: &directory,
                file: action.inputs.first()?,
                output,
                arguments: arguments.map(|word| &**word).collect(),
            })
        });
        write!(out, "[")?;
        for (index, command) in commands.enumerate() {
            let separator = if index == 0 { "" } else { "," };
            writeln!(out, "{separator}")?;
            serde_json::to_writer(&mut out, &command)?;
        }
        writeln!(out, "\n]")?;
        out.flush()
    }
}

/// Removes the `compile_commands.json` of an output folder, if this crate wrote it.
pub(super) fn remove_compile_commands(out: &Path) {
    let path = out.join(COMPILE_COMMANDS);
    let mut start = Vec::new();
    if let Ok(file) = File::open(&path) {
        _ = file.take(16).read_to_end(&mut start);
    }
    // CMake and Meson lay theirs out differently.
    if start.starts_with(b"[\n{\"directory\":") || start == b"[\n]\n" {
        _ = fs::remove_file(path);
    }
}
