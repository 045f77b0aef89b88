//! Records what a process does, by standing in for the C library's functions.
//!
//! From the top down: `hooks` has those functions, `lifecycle` records a program's start and end,
//! `record` turns a call into a record, `process` has this process's state, and `writer` appends
//! to the trace's file.

mod hooks;
mod lifecycle;
mod process;
mod record;
mod writer;

pub use lifecycle::start_job;
pub use process::is_server;
