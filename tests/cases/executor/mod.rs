//! The executor: when a command reruns, how it is started and traced, and how a build ends.

mod clean;
mod command_lines;
mod compiler_inputs;
pub mod depfiles;
pub mod dirty_check;
mod fork_server;
mod generators;
mod processes;
mod stored_formats;
mod strace_comparison;
mod traced_inputs;
mod traced_programs;
