//! Ninja's two files, `.ninja_log` and `.ninja_deps`, for a folder in which both tools build.
//!
//! What cannot be read in them is left out, which only costs a rebuild.

mod commands;
mod deps;
mod file;
mod keeper;

use std::path::Path;
use std::time::{Duration, SystemTime};

pub(crate) use commands::{CommandLog, append_withdrawal};
pub(crate) use deps::DepsLog;
pub(crate) use keeper::Keeper;

/// Both files have times as nanoseconds since 1970.
fn nanoseconds(time: SystemTime) -> u64 {
    let since = time.duration_since(SystemTime::UNIX_EPOCH);
    u64::try_from(since.unwrap_or_default().as_nanos()).unwrap_or(u64::MAX)
}

fn time_of(nanoseconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds)
}

/// The mtime of what a path leads to, as those files have it.
pub(crate) fn mtime(path: &Path) -> Option<u64> {
    Some(nanoseconds(path.metadata().ok()?.modified().ok()?))
}
