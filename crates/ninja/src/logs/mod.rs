//! Ninja's two files, `.ninja_log` and `.ninja_deps`, for a folder in which both tools build.
//!
//! What cannot be read in them is left out, which only costs a rebuild.

mod build_log;
mod deps_log;
mod file;
mod times;

pub(crate) use build_log::{BuildLog, LogEntry};
pub(crate) use deps_log::DepsLog;
pub(crate) use times::{mtime, nanoseconds, time_of};
