//! The `llvm-components` command: parse, call a library, print.

mod classify;
mod cli;
mod facts;
mod list;
mod manual;
mod output;
mod query;
mod which;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run(std::env::args_os().collect()).unwrap_or_else(|error| {
        output::report("error", format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}
