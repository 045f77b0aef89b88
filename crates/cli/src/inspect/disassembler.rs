//! What `--llvm` means for the commands that read code: whose `llvm-dis` they run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use llvm_components_compare::{Error, llvm_to_read};
use llvm_components_recipes::Host;

use crate::link::which::Which;

/// The `llvm-dis` of the chosen LLVM, or else of one that can read the bitcode.
pub fn find(choice: Option<&Path>, bitcode: &[PathBuf]) -> Result<PathBuf> {
    let which = Which {
        llvm: choice.map(Path::to_owned),
        ..Which::default()
    };
    let llvm = match choice {
        Some(_) => which.open(),
        None => llvm_to_read(bitcode, which.choice().search()?).map_err(Into::into),
    };
    let llvm = llvm.context("comparing code needs llvm-dis")?;
    let version = llvm.version().clone();
    let tool = Host::new(llvm, &|name| std::env::var_os(name)).tool("llvm-dis");
    let path = tool.map(|path| PathBuf::from(&*path));
    path.with_context(|| format!("LLVM {version} has no llvm-dis; choose another with --llvm"))
}

/// Names the flag that may help.
pub fn with_advice(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(Error::Refused { .. }) => {
            anyhow!("{error}\nif a later LLVM wrote it, choose that one with --llvm")
        }
        Some(Error::NoLibraries) => anyhow!("{error}; build first, or add --all"),
        _ => error,
    }
}
