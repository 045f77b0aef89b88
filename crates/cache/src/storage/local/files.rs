//! Writes and locks files that other builds use at the same time.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use llvm_components_support::replace_through;

/// The name of a file that is being written ends in this.
pub(super) const PARTIAL: &str = "partial";

/// Another build holds a lock only for a moment, unless it is trimming or has been paused.
const LOCK_TRIES: u32 = 50;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

/// A reader finds the file whole, either old or new. It has the umask's mode, so that the cache's
/// other users can read it.
pub(super) fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Processes in different containers can have the same number.
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let ending = format!("{}-{}.{PARTIAL}", std::process::id(), now.as_nanos());
    let partial = path.with_extension(ending);
    replace_through(&partial, path, || write_new(&partial, bytes))
}

fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create_new(path);
    if file.is_err()
        && let Some(folder) = path.parent()
    {
        fs::create_dir_all(folder)?;
        file = File::create_new(path);
    }
    file?.write_all(bytes)
}

/// `None` if another process holds the lock.
pub(super) fn lock(path: &Path) -> io::Result<Option<File>> {
    let mut options = File::options();
    let file = options
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    for _ in 0..LOCK_TRIES {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
            // Some network file systems have no locks. A count that is a little low does no harm.
            Ok(()) | Err(TryLockError::Error(_)) => return Ok(Some(file)),
        }
    }
    Ok(None)
}
