//! This process's environment, which the commands of a build inherit.
//!
//! It is changed in place, since giving each command its own would mean copying all of it each time.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use llvm_components_support::TOKEN_VARIABLE;

/// The value that the variable with the server's headers had.
static HEADERS: OnceLock<OsString> = OnceLock::new();

/// Keeps the server's token from every program that this one starts. `main` calls this first.
#[allow(unsafe_code)]
pub fn withhold_token() {
    if let Some(value) = std::env::var_os(TOKEN_VARIABLE) {
        HEADERS.get_or_init(|| value);
        // SAFETY: no other thread has been started yet.
        unsafe { std::env::remove_var(TOKEN_VARIABLE) };
    }
}

/// A variable, be it the one that is withheld.
pub fn variable(name: &str) -> Option<OsString> {
    if name == TOKEN_VARIABLE {
        return HEADERS.get().cloned();
    }
    std::env::var_os(name)
}

/// Sets what the commands of a `build.ninja` inherit. This comes before the build's first thread.
#[cfg(feature = "build")]
#[allow(unsafe_code)]
pub fn prepare_for_commands(
    root: &std::path::Path,
    nested: Option<&llvm_components_cache::NestedEnvironment>,
) {
    // SAFETY: no other thread has been started yet.
    unsafe { std::env::set_var("PWD", root) };
    if let Some(nested) = nested {
        for (name, value) in &nested.variables {
            // SAFETY: as above.
            unsafe { std::env::set_var(name, value) };
        }
    }
}

/// Where this program is.
pub fn this_program() -> Result<PathBuf> {
    std::env::current_exe().context("cannot tell where this program is")
}

/// Runs a program in the place of this one, so that it gets this one's signals. It returns only if
/// that fails, or where the system cannot do so.
pub fn hand_over(command: &mut Command) -> io::Result<ExitCode> {
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(command));
    #[cfg(not(unix))]
    std::process::exit(command.status()?.code().unwrap_or(1));
}
