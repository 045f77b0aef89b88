//! The `llvm-components` command: parse, call a library, print.

mod classify;
mod cli;
mod doctor;
mod export;
mod facts;
mod graph;
mod list;
mod manual;
mod needs;
mod output;
mod query;
mod shim;
mod stand_in;
mod which;
mod why;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run(std::env::args_os().collect()).unwrap_or_else(|error| {
        output::report("error", format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}
