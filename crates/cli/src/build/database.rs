//! `compile_commands.json`, for editors.

use std::io::{BufWriter, Write};

use anyhow::{Context, Result};
use llvm_components_recipes::pipeline::Plan;
use serde_json::json;

pub const FILE: &str = "compile_commands.json";

/// A changed command has run, so a file that is there is still right if nothing has.
pub fn write(plan: &Plan, has_run: bool) -> Result<()> {
    let path = plan.root.join(FILE);
    if !has_run && path.exists() {
        return Ok(());
    }
    let write = || -> Result<()> {
        let mut file = crate::output::temporary_beside(&path, 0o666)?;
        let mut out = BufWriter::new(&mut file);
        write!(out, "[")?;
        let compiles = plan
            .actions
            .iter()
            .filter_map(|action| Some((action, action.commands().next()?)));
        let compiles = compiles.filter(|(action, _)| action.label.starts_with("compile "));
        for ((action, command), index) in compiles.zip(0..) {
            let arguments: Vec<&str> = command.arguments.iter().map(|word| &**word).collect();
            let entry = json!({
                "directory": plan.root,
                "file": *action.inputs[0],
                "output": *action.outputs[0],
                "arguments": arguments,
            });
            write!(out, "{}\n{entry}", if index == 0 { "" } else { "," })?;
        }
        writeln!(out, "\n]").and_then(|()| out.flush())?;
        drop(out);
        Ok(file.persist(&path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
