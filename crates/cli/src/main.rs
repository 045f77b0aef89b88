//! The `llvm-components` command: parse, call a library, print.

mod build;
mod classify;
mod cli;
mod devices;
mod doctor;
mod export;
mod facts;
mod graph;
mod init;
mod list;
mod manual;
mod needs;
mod output;
mod project;
mod query;
mod shim;
mod sources;
mod stand_in;
mod which;
mod why;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run(std::env::args_os().collect()).unwrap_or_else(|error| {
        output::report("error", output::with_causes(&error));
        ExitCode::FAILURE
    })
}
