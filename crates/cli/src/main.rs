//! The `llvm-components` command: parse, call a library, print.

mod classify;
mod cli;
mod export;
mod facts;
mod list;
mod manual;
mod output;
mod query;
mod shim;
mod stand_in;
mod which;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run(std::env::args_os().collect()).unwrap_or_else(|error| {
        output::report("error", format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}
