//! Asks clang or one of LLVM's tools which release it is of.

use std::path::Path;
use std::process::{Command, Stdio};

/// Its version as it prints that, and the first number in it. `None` if it prints none.
pub(crate) fn release_of(tool: &Path) -> Option<(String, u64)> {
    let output = Command::new(tool)
        .arg("--version")
        .env_remove(llvm_components_support::TOKEN_VARIABLE)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let (_, after) = text
        .split_once("clang version ")
        .or(text.split_once("LLVM version "))?;
    let version = after.split_whitespace().next()?;
    let major = version.split('.').next()?.parse().ok()?;
    Some((version.to_owned(), major))
}
