//! `llvm-config`: prints what the library's stand-in answers.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use llvm_components_resolver::llvm_config::{self, Binding};
use llvm_components_support::shim::RUNS_SCRIPTS;

use super::which::base_search;
use crate::environment::this_program;
use crate::output;

/// `suffix` is what follows `llvm-config` in the name of this program, such as `-19`.
pub fn run(arguments: &[OsString], suffix: &str) -> Result<ExitCode> {
    // A shim that cannot be a script is a copy of this program.
    let mut binding = None;
    if !RUNS_SCRIPTS {
        binding = Binding::of_program(&this_program()?)?;
    }
    let answer = llvm_config::run(base_search(), arguments, suffix, binding);
    for diagnostic in answer.diagnostics {
        output::report(diagnostic.heading, diagnostic.text);
    }
    output::print(answer.text)?;
    match answer.error {
        Some(error) => Err(error.into()),
        None => Ok(output::status(answer.succeeded)),
    }
}
