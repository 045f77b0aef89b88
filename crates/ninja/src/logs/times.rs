//! Times as both logs have them: in nanoseconds since 1970.

use std::path::Path;
use std::time::{Duration, SystemTime};

pub(crate) fn nanoseconds(time: SystemTime) -> u64 {
    let since = time.duration_since(SystemTime::UNIX_EPOCH);
    u64::try_from(since.unwrap_or_default().as_nanos()).unwrap_or(u64::MAX)
}

pub(crate) fn time_of(nanoseconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds)
}

/// The mtime of what a path leads to.
pub(crate) fn mtime(path: &Path) -> Option<u64> {
    Some(nanoseconds(path.metadata().ok()?.modified().ok()?))
}
