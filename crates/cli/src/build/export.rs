//! `export-ninja`: a recipe's plan as a `build.ninja`.

use std::path::Path;

use anyhow::{Result, bail};
use llvm_components_support::{FileKind, write_file};

use super::choice::Choice;
use crate::{environment, output};

const FILE: &str = "build.ninja";

pub fn run(choice: &Choice) -> Result<()> {
    let planned = choice.to_build()?.plan()?;
    for warning in &planned.warnings {
        output::warning(warning);
    }
    if let Some(reason) = &planned.skipped {
        bail!("there is nothing to export, because {reason}");
    }
    let this_program = environment::this_program()?;
    let builtin = [&this_program.to_string_lossy(), "step"];
    let text = llvm_components_ninja::export(&planned.plan, &builtin)?;
    let file = planned.plan.root.join(FILE);
    if has_foreign_manifest(&planned.plan.root) {
        bail!(
            "{} exists and was not exported; choose another --out",
            file.display()
        );
    }
    write_file(&file, &text, FileKind::Text)?;
    output::print_lines([file.display()])
}

/// Whether a folder has a manifest that this command did not write.
pub fn has_foreign_manifest(folder: &Path) -> bool {
    let file = folder.join(FILE);
    match std::fs::read_to_string(&file) {
        Ok(text) => !llvm_components_ninja::is_exported(&text),
        Err(_) => file.exists(),
    }
}
