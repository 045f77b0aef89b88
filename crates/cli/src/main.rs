//! The `llvm-components` command: parse, call a library, print.

mod answers;
mod building;
mod cli;
mod environment;
mod host;
mod linking;
mod manual;
mod ninja;
mod output;
mod shim_mark;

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
