//! The executor: when a command reruns, how it is started and traced, and how a build ends.

mod clean;
mod command_lines;
mod compiler_inputs;
mod depfiles;
mod dirty_check;
mod failures;
mod fork_server;
mod generators;
mod mtime_propagation;
mod processes;
mod random_edits;
mod scheduling;
mod stored_formats;
mod strace_comparison;
mod traced_inputs;
mod traced_programs;
