//! `compile_commands.json`, for editors.

use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use llvm_components_recipes::pipeline::Plan;
use serde_json::json;

const FILE: &str = "compile_commands.json";

/// A changed command has run, so a file that is there is still right if nothing has.
pub fn write(plan: &Plan, has_run: bool) -> Result<()> {
    let path = plan.root.join(FILE);
    if !has_run && path.exists() {
        return Ok(());
    }
    write_to(&path, plan).with_context(|| format!("cannot write {}", path.display()))
}

fn write_to(path: &Path, plan: &Plan) -> Result<()> {
    let mut file = crate::output::temporary_beside(path, 0o666)?;
    let mut out = BufWriter::new(&mut file);
    let mut separator = "";
    write!(out, "[")?;
    for action in &plan.actions {
        let Some(command) = action.commands().next() else {
            continue;
        };
        if !action.label.starts_with("compile ") {
            continue;
        }
        let arguments: Vec<&str> = command.arguments.iter().map(|word| &**word).collect();
        let entry = json!({
            "directory": plan.root,
            "file": *action.inputs[0],
            "output": *action.outputs[0],
            "arguments": arguments,
        });
        write!(out, "{separator}\n{entry}")?;
        separator = ",";
    }
    writeln!(out, "\n]")?;
    out.flush()?;
    drop(out);
    file.persist(path)?;
    Ok(())
}

/// Removes the file if it has the layout of [`write`]. CMake and Meson lay theirs out otherwise.
pub fn remove(out: &Path) {
    let path = out.join(FILE);
    let mut start = Vec::new();
    if let Ok(file) = File::open(&path) {
        _ = file.take(16).read_to_end(&mut start);
    }
    if start.starts_with(b"[\n{\"directory\":") || start == b"[\n]\n" {
        _ = fs::remove_file(path);
    }
}
