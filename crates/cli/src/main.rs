//! The `llvm-components` command: parse, call a library, print.

mod build;
mod cache_flags;
mod cli;
mod environment;
mod host;
mod inspect;
mod link;
mod manual;
mod ninja;
mod output;
mod shim;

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
