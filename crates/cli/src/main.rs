//! The `llvm-components` command: parse, call a library, print.

mod cli;
mod environment;
mod link;
mod manual;
mod output;
mod shim;
mod toolchain;

#[cfg(feature = "build")]
mod build;
#[cfg(feature = "build")]
mod build_commands;
#[cfg(feature = "build")]
mod cache_flags;
#[cfg(feature = "build")]
mod host;
#[cfg(feature = "build")]
mod inspect;
#[cfg(feature = "build")]
mod ninja;

use std::process::ExitCode;

fn main() -> ExitCode {
    environment::withhold_token();
    match cli::run(std::env::args_os().collect()) {
        Ok(status) => status,
        Err(error) => {
            output::error(output::with_causes(&error));
            ExitCode::FAILURE
        }
    }
}
